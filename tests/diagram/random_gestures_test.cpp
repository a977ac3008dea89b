// Any sequence of gestures leaves text that parses to the diagram that the user expects. What to expect is
// worked out here on a plain graph, which knows its parts by their positions and nothing of text.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "diagram/editing/palette.hpp"
#include "drawn.hpp"
#include "orrery/session.hpp"

namespace orrery::diagram {
namespace {

using Kind = Part::Kind;
using State = Input::State;
using Spot = std::pair<int, int>;

constexpr std::string_view kTidy = R"(-- note 1
k = 2
BLOCK Pair(u; a, b)
  a = 2*u | b = Integral(u, 1)
  end
-- note 2
BLOCK M(r, d; y, z)
  e = r - y              -- note 3
  -- note 4
  p, q = Pair(k*e + Integral(e/4, 0))
  y = Integral(-(p + q)*d - y^3 + sat(held), 0)
  every 0.25
    held = LowPass(-2*e, 3, 0)  -- note 5
    end
  z = clamp(e*q, -1, 1) + abs(Integral(e, 0))^1.5
  dispt e, y - q
  end
TMAX = 1 | ERMAX = 1e-10 | drun
DYNAMIC
y, z = M(1, 0.5)
)";

constexpr std::string_view kUntidy =
    "\xEF\xBB\xBF-- note 1 \xC3\xA4\r\nk=2\r\nBLOCK Pair(u;a,b)|a=2*u|b=Integral(u,1)|end\r\n-- note 2\r\n"
    "\tBLOCK  M ( r,d ; y , z ) -- note 3\r\n\t\te=(r)-((y))|VECTOR w = e*k |\r\n--note 4\r\n"
    "\t\tp ,q=Pair( k *w+Inte_\r\ngral((+e/4);0) )\r\n"
    "  when(e>.5)|held=Delay(held,0)+1|end -- note 5\r\n"
    "if t>.3 and e<9 then s=1 else s=-1\r\nsolve f from 1\r\n 0 = f*f*f + f - e\r\n end\r\n"
    "y=Integral(-y+p*q/"
    "9+held*s,0)|z=not(Step(.5))+f|end\r\nTMAX=1|ERMAX=1e-10|drun\r\nDYNAMIC\r\ny,z=M(1,.5)";

struct Node {
  Kind kind;
  std::string title;  ///< Of a block or a gain
  /// Each wire as the input, the source and its output. The ports of some kinds come and go, and have no
  /// number.
  std::set<std::tuple<int, Spot, int>> wires;

  bool operator==(const Node&) const = default;
};
using Graph = std::map<Spot, Node>;

std::ostream& operator<<(std::ostream& out, const Node& node) {
  return out << static_cast<int>(node.kind) << ' ' << node.title << ' '
             << ::testing::PrintToString(node.wires);
}

Spot spot_of(const Part& part) { return {part.place.box.x, part.place.box.y}; }

int number_of(const Part& part, int port) {
  return part.kind == Kind::Scope || part.kind == Kind::Formula ? 0 : port;
}

/// Frames grow, and so are left out.
Graph graph_of(const Sheet& sheet) {
  Graph graph;
  for (const Part& part : sheet.parts) {
    if (part.kind == Kind::Frame) continue;
    Node node{part.kind, part.kind == Kind::Block || part.kind == Kind::Gain ? part.title : ""};
    for (int i = 0; i < std::ssize(part.inputs); ++i) {
      const Terminal source = part.inputs[i].source;
      if (source.part != kNone)
        node.wires.emplace(number_of(part, i), spot_of(sheet.parts[source.part]), source.port);
    }
    EXPECT_TRUE(graph.emplace(spot_of(part), node).second) << part.id << " lies on another part";
  }
  return graph;
}

/// Gives each part the spot that `map` returns. Without one it goes, with its wires.
Graph mapped(const Graph& graph, const std::function<std::optional<Spot>(Spot)>& map) {
  Graph result;
  for (const auto& [spot, node] : graph) {
    if (!map(spot)) continue;
    Node& copy = result[*map(spot)] = {node.kind, node.title};
    for (const auto& [port, source, output] : node.wires) {
      if (map(source)) copy.wires.emplace(port, *map(source), output);
    }
  }
  return result;
}

/// Makes random gestures, and checks each.
class User {
 public:
  User(std::string_view text, unsigned seed) : text(text), random_(seed) {
    redraw();
    // This writes the positions down.
    make(gesture::Move{});
  }

  void change() {
    constexpr std::array kGestures = {&User::add,  &User::connect, &User::connect, &User::connect,
                                      &User::cut,  &User::set,     &User::remove,  &User::paste,
                                      &User::move, &User::rename,  &User::group,   &User::frame};
    (this->*any(kGestures))();
  }

  /// One that leaves the model as it is.
  void rearrange() { (this->*any(std::array{&User::move_within_frame, &User::rename, &User::group}))(); }

  std::string text;

 private:
  using Parts = std::vector<Part>;

  template <class List>
  typename List::value_type any(const List& list) {
    return list[random_() % list.size()];
  }
  int below(std::size_t count) { return static_cast<int>(random_() % count); }

  void redraw() { drawn_ = std::make_unique<Drawn>(text, "M"); }
  [[nodiscard]] const Sheet& sheet() const { return drawn_->sheet; }
  /// On a row of its own, far from any frame.
  Point free_spot() { return {10 * below(50), -3000 * ++moves_}; }

  Parts some(std::size_t most, const std::function<bool(const Part&)>& fits) {
    Parts parts;
    std::ranges::copy_if(sheet().parts, std::back_inserter(parts),
                         [&](const Part& part) { return part.kind != Kind::Frame && fits(part); });
    for (std::size_t i = parts.size(); i > 1; --i) std::swap(parts[i - 1], parts[below(i)]);
    parts.resize(std::min<std::size_t>(parts.size(), 1 + below(most)));
    return parts;
  }

  static std::vector<std::string> ids_of(const Parts& parts) {
    std::vector<std::string> ids;
    std::ranges::transform(parts, std::back_inserter(ids), &Part::id);
    return ids;
  }
  static bool is_among(const Parts& parts, Spot spot) { return std::ranges::count(parts, spot, spot_of) > 0; }

  Outcome make(const Gesture& gesture) {
    Outcome outcome = drawn_->after(gesture);
    text = outcome.text;
    redraw();
    for (const Part& part : sheet().parts) {
      EXPECT_EQ(part.problem, "") << text;
      if (!part.fits_in_frame()) continue;
      EXPECT_EQ(is_in_a_frame(part.place.box.centre()), part.frame != kNone) << part.id << '\n' << text;
    }
    return outcome;
  }

  [[nodiscard]] bool is_in_a_frame(Point point) const {
    return std::ranges::any_of(sheet().parts, [&](const Part& part) {
      return part.kind == Kind::Frame && part.place.box.contains(point);
    });
  }

  /// A frame that grows pushes other parts down.
  [[nodiscard]] Graph after_pushes(const Graph& expected, const Parts& before) const {
    Graph found = graph_of(sheet());
    std::map<Spot, Spot> pushes;
    for (const Part& part : before) {
      const Spot spot = spot_of(part);
      if (!expected.contains(spot) || found.contains(spot) || !is_in_a_frame(part.place.box.centre()))
        continue;
      const auto below = std::find_if(found.upper_bound(spot), found.end(),
                                      [&](const auto& entry) { return !expected.contains(entry.first); });
      if (below == found.end() || below->first.first != spot.first) continue;
      pushes[spot] = below->first;
      found.erase(below);
    }
    return mapped(expected, [&](Spot spot) { return pushes.contains(spot) ? pushes[spot] : spot; });
  }

  void expect(const Gesture& gesture, const Graph& expected) {
    const std::string before = text;
    const Parts parts = sheet().parts;
    make(gesture);
    ASSERT_EQ(graph_of(sheet()), after_pushes(expected, parts)) << "gesture " << gesture.index() << " on\n"
                                                                << before << "\ngave\n"
                                                                << text;
  }

  void add() {
    Graph expected = graph_of(sheet());
    const std::vector<Entry> entries = palette(drawn_->catalogue, "M");
    const Entry& entry = entries[below(below(2) == 0 ? 18 : entries.size())];
    const Point at = free_spot();
    const std::string id = make(gesture::Add{entry.name, at}).selection.at(0);
    const Part& added = (*drawn_)[id];
    EXPECT_EQ(added.kind, entry.kind);
    EXPECT_TRUE(added.place.box.contains(at));
    if (entry.kind != Kind::Frame)
      expected[spot_of(added)] = {entry.kind, graph_of(sheet())[spot_of(added)].title};
    EXPECT_EQ(graph_of(sheet()), expected) << text;
  }

  /// The graph without the wire at an input. A scope may have the same signal twice.
  [[nodiscard]] Graph without_wire(const Part& reader, int port) const {
    Sheet changed = sheet();
    changed.parts[changed.find(reader.id)].inputs[port].source = {};
    return graph_of(changed);
  }

  void connect() {
    for (const Part& reader : some(1, [](const Part& part) { return !part.inputs.empty(); })) {
      const auto is_source = [&](const Part& part) {
        return !part.outputs.empty() && !(part.is_opaque && part.id == reader.id);
      };
      for (const Part& source : some(1, is_source)) {
        const int port = below(reader.inputs.size());
        const int output = below(source.outputs.size());
        Graph expected = without_wire(reader, port);
        expected[spot_of(reader)].wires.emplace(number_of(reader, port), spot_of(source), output);
        expect(gesture::Connect{{source.id, output}, {reader.id, port}}, expected);
      }
    }
  }

  void cut() {
    if (sheet().wires.empty()) return;
    const Terminal end = any(sheet().wires).to;
    const Part& reader = sheet().parts[end.part];
    expect(gesture::Delete{{}, {{reader.id, end.port}}}, without_wire(reader, end.port));
  }

  void set() {
    for (const Part& part :
         some(1, [](const Part& one) { return one.kind == Kind::Gain || one.kind == Kind::Block; })) {
      const std::string value = any(std::array{"3", "-0.5", "k + 1", "1/k", "-k*2", "2^k"});
      if (part.kind == Kind::Gain) {
        Graph expected = graph_of(sheet());
        expected[spot_of(part)].title = value;
        expect(gesture::Set{{part.id, kNone}, value}, expected);
      } else if (!part.inputs.empty()) {
        const int port = below(part.inputs.size());
        const Graph expected = without_wire(part, port);
        expect(gesture::Set{{part.id, port}, value}, expected);
        EXPECT_EQ(at(spot_of(part)).inputs[port].text, value);
      }
    }
  }

  [[nodiscard]] const Part& at(Spot spot) const { return *std::ranges::find(sheet().parts, spot, spot_of); }

  void remove() {
    const auto outputs = std::ranges::count(sheet().parts, Kind::Output, &Part::kind);
    const Parts parts = some(2, [&](const Part& part) { return part.kind != Kind::Output || outputs > 2; });
    expect(gesture::Delete{ids_of(parts)}, mapped(graph_of(sheet()), [&](Spot spot) {
             return is_among(parts, spot) ? std::nullopt : std::optional(spot);
           }));
  }

  void paste() {
    const Parts parts = some(4, [](const Part& part) { return !part.is_port(); });
    if (parts.empty()) return;
    Box box = parts[0].place.box;
    for (const Part& part : parts) box = box.with(part.place.box);
    // In a column of its own, since the parts may be far apart.
    const Point corner{100'000 / 50 * ++moves_ + 20'000, box.y};
    if (box.width > 1500) return;
    Graph expected = graph_of(sheet());
    expected.merge(mapped(graph_of(sheet()), [&](Spot spot) {
      return is_among(parts, spot) ? std::optional(Spot(spot.first + corner.x - box.x, spot.second))
                                   : std::nullopt;
    }));
    expect(gesture::Paste{drawn_->after(gesture::Copy{ids_of(parts)}).clipboard, corner}, expected);
  }

  void move_to(const Part& part, Point goal) {
    const Spot spot = spot_of(part);
    expect(
        gesture::Move{{{part.id, {{goal.x, goal.y}, below(2) == 0}}}},
        mapped(graph_of(sheet()), [&](Spot other) { return other == spot ? Spot(goal.x, goal.y) : other; }));
  }

  void move() {
    for (const Part& part : some(1, [](const Part&) { return true; })) {
      const Point goal = free_spot();
      move_to(part, goal);
      EXPECT_EQ(at({goal.x, goal.y}).frame, kNone) << text;
    }
  }

  void move_within_frame() {
    for (const Part& part : some(1, [](const Part& one) { return one.frame == kNone; }))
      move_to(part, free_spot());
  }

  /// Moves a part to the middle of a frame, or deletes the frame.
  void frame() {
    const auto frame = std::ranges::find(sheet().parts, Kind::Frame, &Part::kind);
    if (frame == sheet().parts.end()) return;
    if (below(4) == 0) return expect(gesture::Delete{{frame->id}}, graph_of(sheet()));
    const Point centre = frame->place.box.centre();
    for (const Part& part :
         some(1, [](const Part& one) { return one.fits_in_frame() && one.frame == kNone; })) {
      const Point goal{snapped(centre.x - part.place.box.width / 2),
                       snapped(centre.y - part.place.box.height / 2)};
      if (graph_of(sheet()).contains({goal.x, goal.y}) || frame->place.box.contains(part.place.box.centre()))
        return;
      move_to(part, goal);
      EXPECT_NE(at({goal.x, goal.y}).frame, kNone) << text;
    }
  }

  void rename() {
    for (const Part& part : some(1, [](const Part& one) { return !one.outputs.empty(); })) {
      const std::string name = fmt::format("name_{}", ++moves_);
      const int output = below(part.outputs.size());
      expect(gesture::Rename{{part.id, output}, name}, graph_of(sheet()));
      EXPECT_EQ(at(spot_of(part)).outputs[output].signal, name);
    }
  }

  /// The new block holds the parts as they were, and the others are as they were but for their wires to it.
  void group() {
    // A copy that comes to feed only an output would be drawn as the wire to that.
    const Parts parts = some(4, [](const Part& one) {
      return one.fits_in_frame() && one.frame == kNone && one.kind != Kind::Copy;
    });
    if (parts.empty()) return;
    const auto only = [&](bool chosen) {
      return [&, chosen](Spot spot) {
        return is_among(parts, spot) == chosen ? std::optional(spot) : std::nullopt;
      };
    };
    const Graph before = graph_of(sheet());
    const std::string name = fmt::format("Group{}", ++moves_);
    const std::string call = make(gesture::Group{ids_of(parts), name}).selection.at(0);
    EXPECT_EQ((*drawn_)[call].block, name);
    make(gesture::Move{{{call, {{0, -3000 * moves_}}}}});
    Sheet inner = Drawn(text, name).sheet;
    for (Part& part : inner.parts) part.place.box.x += part.is_port() ? 1 + inner.find(part.id) % 9 : 0;
    EXPECT_EQ(mapped(graph_of(inner), only(true)), mapped(before, only(true))) << text;
    const Spot spot = spot_of((*drawn_)[call]);
    EXPECT_EQ(mapped(graph_of(sheet()),
                     [&](Spot other) { return other == spot ? std::nullopt : std::optional(other); }),
              mapped(before, only(false)))
        << text;
  }

  std::mt19937 random_;
  std::unique_ptr<Drawn> drawn_;
  int moves_ = 0;
};

unsigned seeds(unsigned usual) {
  const char* more = std::getenv("ORRERY_RANDOM_PROGRAMS");  // NOLINT(concurrency-mt-unsafe)
  return more != nullptr ? std::stoul(more) : usual;
}

TEST(RandomGestures, LeaveTextThatParsesToTheExpectedDiagram) {
  for (unsigned seed = 0; seed < seeds(60) && !HasFailure(); ++seed) {
    User user(seed % 2 == 0 ? kTidy : kUntidy, seed);
    for (int step = 0; step < 40 && !HasFailure(); ++step) {
      SCOPED_TRACE(fmt::format("seed {}, step {}", seed, step));
      const std::string before = user.text;
      ASSERT_NO_THROW(user.change()) << before;
    }
    for (int note = 1; note <= 5; ++note)
      EXPECT_THAT(user.text, ::testing::HasSubstr(fmt::format("note {}", note)));
    const auto count = [&](char c) { return std::ranges::count(user.text, c); };
    EXPECT_EQ(count('\r'), seed % 2 == 0 ? 0 : count('\n')) << user.text;
  }
}

TEST(RandomGestures, ThatOnlyRearrangeKeepTheResults) {
  const auto results = [](const std::string& text) {
    Session session = Session::from_text(text, {.engine = Engine::Interpret, .figures = false});
    session.run();
    return std::pair(session.get("y"), session.get("z"));
  };
  for (unsigned seed = 0; seed < seeds(20) && !HasFailure(); ++seed) {
    User user(seed % 2 == 0 ? kTidy : kUntidy, seed);
    const auto [y, z] = results(user.text);
    for (int step = 0; step < 12; ++step) user.rearrange();
    EXPECT_THAT(results(user.text),
                ::testing::Pair(::testing::DoubleNear(y, 1e-8), ::testing::DoubleNear(z, 1e-8)))
        << user.text;
  }
}

}  // namespace
}  // namespace orrery::diagram
