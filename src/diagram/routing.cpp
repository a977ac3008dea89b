#include "diagram/routing.hpp"

#include <array>
#include <cstdint>
#include <queue>
#include <utility>

#include "diagram/layout.hpp"
#include "diagram/symbol.hpp"

namespace orrery::diagram {
namespace {

// Costs
constexpr int kStep = 10;
constexpr int kBend = 45;
constexpr int kCrossing = 50;
constexpr int kBesidePart = 6;
constexpr int kOverCaption = 60;
constexpr int kAlongFrame = 25;
constexpr int kForbidden = 2000;  ///< Through a part or along another signal, if there is no other way

constexpr int kMargin = 80;
// Beyond these, wires take the plainest way.
constexpr double kMostCells = 2e6;
constexpr int kMostVisitsPerWire = 150'000;
constexpr int kMostVisits = 4'000'000;

enum Heading : std::uint8_t { kEast, kSouth, kWest, kNorth, kHeadings };
constexpr std::array<Point, kHeadings> kSteps = {{{kGrid, 0}, {0, kGrid}, {-kGrid, 0}, {0, -kGrid}}};

/// The ends of a wire. It is led from one step outside the first port to one step before the other.
struct Ends {
  Point from;
  Heading leaving;
  Point to;
  Heading arriving;
  int signal;

  [[nodiscard]] Point start() const { return from + kSteps[leaving]; }
  [[nodiscard]] Point goal() const { return to - kSteps[arriving]; }
  [[nodiscard]] int distance() const { return std::abs(to.x - from.x) + std::abs(to.y - from.y); }
};

std::vector<Point> plain_route(const Ends& ends) {
  const Point start = ends.start();
  const Point goal = ends.goal();
  const Point middle{snapped((start.x + goal.x) / 2), snapped((start.y + goal.y) / 2)};
  if (ends.leaving == ends.arriving && (goal.x >= start.x) == (ends.leaving == kEast))
    return {ends.from, {middle.x, start.y}, {middle.x, goal.y}, ends.to};
  return {ends.from, start, {start.x, middle.y}, {goal.x, middle.y}, goal, ends.to};
}

std::vector<Point> bends_of(const std::vector<Point>& path) {
  std::vector<Point> bends;
  for (const Point p : path) {
    const bool is_straight = bends.size() > 1 && ((bends.end()[-2].x == p.x && bends.back().x == p.x) ||
                                                  (bends.end()[-2].y == p.y && bends.back().y == p.y));
    if (is_straight) bends.pop_back();
    bends.push_back(p);
  }
  return bends;
}

/// A maze router: A* over the points of the grid and the heading at each.
class Maze {
 public:
  explicit Maze(Box bounds)
      : origin_{snapped(bounds.x), snapped(bounds.y)},
        columns_(bounds.width / kGrid + 1),
        rows_(bounds.height / kGrid + 1),
        cells_(static_cast<std::size_t>(columns_) * rows_),
        costs_(cells_.size() * kHeadings),
        earlier_(costs_.size()) {}

  void charge(const Box& box, int toll) {
    for (int y = snapped(box.y + kGrid / 2 - 1); y <= box.bottom(); y += kGrid) {
      for (int x = snapped(box.x + kGrid / 2 - 1); x <= box.right(); x += kGrid) {
        std::int16_t& own = cells_[cell_at({x, y})].toll;
        own = static_cast<std::int16_t>(std::max<int>(own, toll));
      }
    }
  }

  /// Keeps other signals from running through a point in front of a port.
  void reserve(Point p, int signal) { cells_[cell_at(p)].signals = {signal, signal}; }

  /// Every point of the way from port to port. It may branch off the `earlier` ways of its signal.
  std::vector<Point> find(const Ends& ends, const std::vector<std::vector<Point>>& earlier,
                          std::optional<Point>& junction) {
    open_ = {};
    for (const int state : std::exchange(touched_, {})) costs_[state] = 0;
    offer(ends.start(), ends.leaving, 1, kHeadings, ends);
    for (const std::vector<Point>& way : earlier) {
      for (std::size_t i = 2; i + 1 < way.size(); ++i)
        offer(way[i], heading_of(way[i] - way[i - 1]), 1, kHeadings, ends);
    }
    for (int visits = 0; !open_.empty() && visits < kMostVisitsPerWire && ++visits_ < kMostVisits; ++visits) {
      const auto [estimate, cost, state] = open_.top();
      open_.pop();
      if (-cost != costs_[state]) continue;
      if (point_of(state) == ends.goal()) return trace(state, ends, earlier, junction);
      expand(state, ends);
    }
    return {};
  }

 private:
  struct Cell {
    std::int16_t toll = 0;
    std::array<int, 2> signals{};  ///< That run across it, and up or down
  };
  /// An estimate of the whole cost, the negated cost so far, and the state.
  using Candidate = std::tuple<int, int, int>;

  static Heading heading_of(Point step) {
    return static_cast<Heading>(std::ranges::find(kSteps, step) - kSteps.begin());
  }
  [[nodiscard]] int cell_at(Point p) const {
    return (p.y - origin_.y) / kGrid * columns_ + (p.x - origin_.x) / kGrid;
  }
  [[nodiscard]] Point point_of(int state) const {
    return origin_ + Point{state / kHeadings % columns_ * kGrid, state / kHeadings / columns_ * kGrid};
  }

  void offer(Point p, Heading heading, int cost, Heading before, const Ends& ends) {
    const Point rest = ends.goal() - p;
    if (rest == Point() && heading != ends.arriving) cost += heading % 2 == 1 ? kBend : kForbidden;
    const int state = cell_at(p) * kHeadings + heading;
    if (costs_[state] != 0 && costs_[state] <= cost) return;
    if (costs_[state] == 0) touched_.push_back(state);
    costs_[state] = cost;
    earlier_[state] = before;
    const int bends = rest == Point() ? 0 : (heading % 2 == 1 ? 1 : (rest.y != 0 ? 2 : 0));
    // Overrating a long distance spares most of the search, for a slightly worse way.
    const int per_step = ends.distance() > 800 ? kStep * 3 / 2 : kStep;
    open_.emplace(cost + (std::abs(rest.x) + std::abs(rest.y)) / kGrid * per_step + bends * kBend, -cost,
                  state);
  }

  void expand(int state, const Ends& ends) {
    const Point here = point_of(state);
    const auto heading = static_cast<Heading>(state % kHeadings);
    const auto is_other = [&](int signal) { return signal != 0 && signal != ends.signal; };
    const bool is_on_other = std::ranges::any_of(cells_[state / kHeadings].signals, is_other);
    const Box all{origin_.x, origin_.y, (columns_ - 1) * kGrid, (rows_ - 1) * kGrid};
    for (const int turn : {0, 1, 3}) {
      const auto next = static_cast<Heading>((heading + turn) % kHeadings);
      const Point there = here + kSteps[next];
      if (!all.contains(there)) continue;
      const Cell& cell = cells_[cell_at(there)];
      const int cost = kStep + cell.toll + (turn == 0 ? 0 : (is_on_other ? kForbidden : kBend)) +
                       (is_other(cell.signals[next % 2]) ? kForbidden : 0) +
                       (is_other(cell.signals[1 - next % 2]) ? kCrossing : 0);
      offer(there, next, costs_[state] + cost, heading, ends);
    }
  }

  std::vector<Point> trace(int state, const Ends& ends, const std::vector<std::vector<Point>>& earlier,
                           std::optional<Point>& junction) {
    std::vector<Point> way = {ends.to, point_of(state)};
    for (; earlier_[state] != kHeadings; way.push_back(point_of(state))) {
      const int heading = state % kHeadings;
      const Point before = way.back() - kSteps[heading];
      for (const Point p : {way.back(), before}) cells_[cell_at(p)].signals[heading % 2] = ends.signal;
      state = cell_at(before) * kHeadings + earlier_[state];
    }
    for (const std::vector<Point>& trunk : earlier) {
      const auto fork = std::ranges::find(trunk, way.back());
      if (fork == trunk.end()) continue;
      junction = *fork;
      way.insert(way.end(), std::make_reverse_iterator(fork), trunk.rend());
      break;
    }
    if (!junction) way.push_back(ends.from);
    std::ranges::reverse(way);
    return way;
  }

  Point origin_;
  int columns_;
  int rows_;
  std::vector<Cell> cells_;
  std::vector<int> costs_;        ///< By state; 0 until it is reached
  std::vector<Heading> earlier_;  ///< By state: the heading at the point before
  std::vector<int> touched_;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> open_;
  int visits_ = 0;
};

Heading heading_through(const Part& part) { return part.place.is_flipped ? kWest : kEast; }

void add_obstacle(Maze& maze, const Part& part, const Symbol& symbol) {
  const Box& box = part.place.box;
  for (const Caption& caption : symbol.captions) maze.charge(caption.box().moved(box.corner()), kOverCaption);
  for (const Point port : symbol.inputs)
    maze.reserve(box.corner() + port - kSteps[heading_through(part)], kNone);
  for (const Point port : symbol.outputs)
    maze.reserve(box.corner() + port + kSteps[heading_through(part)], kNone);
  if (part.kind != Part::Kind::Frame) {
    maze.charge(box.grown(kGrid), kBesidePart);
    return maze.charge(box, kForbidden);
  }
  for (const Box& side : {Box{box.x, box.y, box.width, 0}, Box{box.x, box.bottom(), box.width, 0},
                          Box{box.x, box.y, 0, box.height}, Box{box.right(), box.y, 0, box.height}})
    maze.charge(side, kAlongFrame);
}

}  // namespace

void route(Sheet& sheet) {
  std::vector<Symbol> symbols;
  std::ranges::transform(sheet.parts, std::back_inserter(symbols), symbol_of);
  std::map<std::pair<int, int>, int> signals;
  std::vector<std::pair<Ends, Wire*>> tasks;
  for (Wire& wire : sheet.wires) {
    const Part& source = sheet.parts[wire.from.part];
    const Part& reader = sheet.parts[wire.to.part];
    const Ends ends{
        source.place.box.corner() + symbols[wire.from.part].outputs[wire.from.port], heading_through(source),
        reader.place.box.corner() + symbols[wire.to.part].inputs[wire.to.port], heading_through(reader),
        signals.try_emplace({wire.from.part, wire.from.port}, signals.size() + 1).first->second};
    wire.route = bends_of(plain_route(ends));
    tasks.emplace_back(ends, &wire);
  }
  const Box bounds = bounds_of(sheet).grown(kMargin);
  if (1.0 * bounds.width * bounds.height / (kGrid * kGrid) > kMostCells) return;

  Maze maze(bounds);
  for (std::size_t i = 0; i < symbols.size(); ++i) add_obstacle(maze, sheet.parts[i], symbols[i]);
  for (const auto& [ends, wire] : tasks) {
    maze.reserve(ends.start(), ends.signal);
    maze.reserve(ends.goal(), ends.signal);
  }
  // Level wires come first, so that they stay straight, and then the short ones.
  std::ranges::stable_sort(tasks, {}, [](const auto& task) {
    return std::pair(task.second->route.size() > 2, task.first.distance());
  });
  std::map<int, std::vector<std::vector<Point>>> ways;
  for (const auto& [ends, wire] : tasks) {
    // Ports that nearly touch leave no room for a search.
    if (ends.distance() < 2 * kGrid) continue;
    std::vector<Point> way = maze.find(ends, ways[ends.signal], wire->junction);
    if (way.empty()) continue;
    wire->route = bends_of(way);
    ways[ends.signal].push_back(std::move(way));
  }
}

}  // namespace orrery::diagram
