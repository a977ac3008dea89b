#include "diagram/layout.hpp"

#include <span>

#include "diagram/layers.hpp"
#include "diagram/symbol.hpp"

namespace orrery::diagram {
namespace {

using Kind = Part::Kind;

constexpr int kFrameMargin = 20;
constexpr int kFrameHeading = 10;
constexpr int kClearance = 20;
constexpr int kReach = 40;  ///< From a part to a neighbour that is placed by it

void measure(Part& part) {
  const Symbol symbol = symbol_of(part);
  part.place.box.width = symbol.width;
  part.place.box.height = symbol.height;
}

/// With the names on its wires, on the grid.
Box room_of(const Part& part) {
  const Box& box = part.place.box;
  const int overhang = rounded_up(std::max(0, symbol_of(part).extent().width - box.width - kGrid));
  return {box.x - (part.place.is_flipped ? overhang : 0), box.y, box.width + overhang, box.height};
}

void enclose_members(Sheet& sheet, int frame) {
  Part& own = sheet.parts[frame];
  for (const Part& part : sheet.parts) {
    if (part.frame != frame) continue;
    Box room = room_of(part).grown(own.is_placed ? kGrid : kFrameMargin);
    room = room.with(room.moved({0, -kFrameHeading}));
    own.place.box = own.place.box.width == 0 ? room : own.place.box.with(room);
  }
  measure(own);
}

void move_with_members(Sheet& sheet, int index, Point by) {
  for (int i = 0; i < std::ssize(sheet.parts); ++i) {
    Box& box = sheet.parts[i].place.box;
    if (i == index || sheet.parts[i].frame == index) box = box.moved(by);
  }
}

bool may_flip(const Part& part) { return part.kind != Kind::Frame && part.kind != Kind::Sum; }

/// The parts of one frame, or those of none. There a frame, with all in it, is one tile.
void lay_out_level(Sheet& sheet, int frame) {
  std::vector<int> members;
  for (int i = 0; i < std::ssize(sheet.parts); ++i) {
    if (sheet.parts[i].frame == frame) members.push_back(i);
  }
  std::vector<Tile> tiles;
  std::vector<int> tile_of(sheet.parts.size(), kNone);
  for (const int i : members) {
    tile_of[i] = static_cast<int>(tiles.size());
    tiles.push_back({{room_of(sheet.parts[i])}, may_flip(sheet.parts[i])});
  }
  std::vector<Symbol> symbols;
  for (int i = 0; i < std::ssize(sheet.parts); ++i) {
    symbols.push_back(symbol_of(sheet.parts[i]));
    if (frame == kNone && sheet.parts[i].frame != kNone) tile_of[i] = tile_of[sheet.parts[i].frame];
  }
  std::vector<Link> links;
  for (const auto& [from, to, route, junction, is_in_loop] : sheet.wires) {
    if (tile_of[from.part] == kNone || tile_of[to.part] == kNone) continue;
    const auto level = [&](int part, Point port) {
      return sheet.parts[part].place.box.y + port.y - tiles[tile_of[part]].place.box.y;
    };
    links.push_back({tile_of[from.part], tile_of[to.part],
                     level(from.part, symbols[from.part].outputs[from.port]),
                     level(to.part, symbols[to.part].inputs[to.port]), to.port == 0});
  }
  lay_out(tiles, links);
  for (const int i : members) {
    const Place& place = tiles[tile_of[i]].place;
    sheet.parts[i].place.is_flipped = place.is_flipped;
    move_with_members(sheet, i, place.box.corner() - room_of(sheet.parts[i]).corner());
  }
}

void lay_out_all(Sheet& sheet) {
  for (int i = 0; i < std::ssize(sheet.parts); ++i) {
    if (sheet.parts[i].kind != Kind::Frame) continue;
    lay_out_level(sheet, i);
    sheet.parts[i].place = {};
    enclose_members(sheet, i);
  }
  lay_out_level(sheet, kNone);
}

/// Beside a part that it is wired to, if one has a position.
std::optional<Point> position_by_neighbour(const Sheet& sheet, int index) {
  const Part& part = sheet.parts[index];
  std::optional<Point> position;
  for (const Wire& wire : sheet.wires) {
    const Part& source = sheet.parts[wire.from.part];
    const Part& reader = sheet.parts[wire.to.part];
    const bool follows = wire.to.part == index && source.is_placed;
    if (!follows && !(wire.from.part == index && reader.is_placed)) continue;
    const int rise = symbol_of(reader).inputs[wire.to.port].y - symbol_of(source).outputs[wire.from.port].y;
    position = follows ? Point{room_of(source).right() + kReach, source.place.box.y - rise}
                       : Point{reader.place.box.x - kReach - room_of(part).width, reader.place.box.y + rise};
    if (!follows && part.is_nested()) break;
  }
  return position;
}

struct Taken {
  Box room;
  int part;
};

/// Moves a part down until it is clear of all others but its own frame.
void slide_clear(Part& part, int index, std::span<const Taken> taken) {
  for (Box room = room_of(part);; part.place.box.y = room.y) {
    const auto clash = std::ranges::find_if(taken, [&](const Taken& other) {
      return other.part != index && other.part != part.frame && other.room.grown(kClearance).overlaps(room);
    });
    if (clash == taken.end()) return;
    room.y = clash->room.bottom() + kClearance;
  }
}

/// Keeps the user's layout, and finds room for what the text has gained.
void place_newcomers(Sheet& sheet) {
  std::vector<Taken> taken;
  std::vector<int> waiting;
  for (int i = 0; i < std::ssize(sheet.parts); ++i) {
    const Part& part = sheet.parts[i];
    const bool has_members = part.kind == Kind::Frame && std::ranges::count(sheet.parts, i, &Part::frame) > 0;
    if (part.is_placed) taken.push_back({room_of(part), i});
    if (!part.is_placed && !has_members) waiting.push_back(i);
  }
  for (const int i : waiting) {
    Part& part = sheet.parts[i];
    Box all = taken.front().room;
    for (const Taken& other : taken) all = all.with(other.room);
    Point at = position_by_neighbour(sheet, i).value_or(Point{all.x, all.bottom() + kReach});
    if (part.frame != kNone && sheet.parts[part.frame].is_placed) {
      const Box& frame = sheet.parts[part.frame].place.box;
      if (!frame.contains(at)) at = frame.corner() + Point{kFrameMargin, kFrameMargin + kFrameHeading};
    }
    part.place.box = part.place.box.moved(at);
    slide_clear(part, i, taken);
    part.is_placed = true;
    taken.push_back({room_of(part), i});
  }
}

/// A part that runs all the time must not seem to be sampled, so it moves down to a free place.
void clear_frames(Sheet& sheet) {
  std::vector<Taken> taken;
  taken.reserve(sheet.parts.size());
  for (int i = 0; i < std::ssize(sheet.parts); ++i) taken.push_back({sheet.parts[i].place.box, i});
  for (int i = 0; i < std::ssize(sheet.parts); ++i) {
    Part& part = sheet.parts[i];
    const auto covers_it = [&](const Part& frame) {
      return frame.kind == Kind::Frame && frame.place.box.contains(part.place.box.centre());
    };
    if (!part.fits_in_frame() || part.frame != kNone || std::ranges::none_of(sheet.parts, covers_it))
      continue;
    slide_clear(part, i, taken);
    taken[i].room = part.place.box;
  }
}

}  // namespace

void arrange(Sheet& sheet) {
  for (Part& part : sheet.parts) measure(part);
  if (std::ranges::none_of(sheet.parts, &Part::is_placed)) {
    lay_out_all(sheet);
  } else {
    place_newcomers(sheet);
    for (int i = 0; i < std::ssize(sheet.parts); ++i) {
      if (sheet.parts[i].kind != Kind::Frame) continue;
      if (!sheet.parts[i].is_placed) sheet.parts[i].place = {};
      enclose_members(sheet, i);
    }
    clear_frames(sheet);
  }
  for (Part& part : sheet.parts) part.is_placed = true;
}

Box bounds_of(const Sheet& sheet) {
  std::optional<Box> all;
  const auto include = [&](const Box& box) { all = all ? all->with(box) : box; };
  for (const Part& part : sheet.parts) include(symbol_of(part).extent().moved(part.place.box.corner()));
  for (const Wire& wire : sheet.wires) {
    for (const Point bend : wire.route) include({bend.x, bend.y, 0, 0});
  }
  return all.value_or(Box());
}

}  // namespace orrery::diagram
