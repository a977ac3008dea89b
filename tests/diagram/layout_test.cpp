// Diagrams without positions are readable, and those with positions keep them.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "blocks/library.hpp"
#include "diagram/routing.hpp"
#include "diagram/symbol.hpp"
#include "drawn.hpp"

namespace orrery::diagram {
namespace {

using Kind = Part::Kind;

/// Each step of the grid that a wire takes.
std::vector<std::pair<Point, Point>> steps_of(const Wire& wire) {
  std::vector<std::pair<Point, Point>> steps;
  for (std::size_t i = 1; i < wire.route.size(); ++i) {
    const Point way = wire.route[i] - wire.route[i - 1];
    EXPECT_TRUE(way.x == 0 || way.y == 0);
    const Point step{std::clamp(way.x, -kGrid, kGrid), std::clamp(way.y, -kGrid, kGrid)};
    for (Point p = wire.route[i - 1]; p != wire.route[i]; p = p + step) steps.emplace_back(p, p + step);
  }
  return steps;
}

/// Nothing hides anything else: no part another, no part a wire, and no signal another.
void expect_clear(Sheet sheet) {
  SCOPED_TRACE(sheet.name);
  route(sheet);
  std::vector<Box> extents;
  extents.reserve(sheet.parts.size());
  for (const Part& part : sheet.parts)
    extents.push_back(symbol_of(part).extent().moved(part.place.box.corner()));
  for (int i = 0; i < std::ssize(extents); ++i) {
    for (int k = 0; k < i; ++k)
      EXPECT_EQ(extents[i].overlaps(extents[k]), sheet.parts[i].frame == k)
          << sheet.parts[i].id << ' ' << sheet.parts[k].id;
  }
  std::map<std::pair<int, int>, Terminal> signals;
  for (const Wire& wire : sheet.wires) {
    const Part& source = sheet.parts[wire.from.part];
    const Part& reader = sheet.parts[wire.to.part];
    EXPECT_EQ(wire.route.front(), source.place.box.corner() + symbol_of(source).outputs[wire.from.port]);
    EXPECT_EQ(wire.route.back(), reader.place.box.corner() + symbol_of(reader).inputs[wire.to.port]);
    for (const auto& [from, to] : steps_of(wire)) {
      const Point middle{(from.x + to.x) / 2, (from.y + to.y) / 2};
      const auto hides = [&](const Part& part) {
        return part.kind != Kind::Frame && part.place.box.contains(middle);
      };
      ASSERT_TRUE(std::ranges::none_of(sheet.parts, hides)) << source.id << " to " << reader.id;
      ASSERT_EQ(signals.try_emplace({middle.x, middle.y}, wire.from).first->second, wire.from) << source.id;
    }
  }
}

/// On a screen of 1366 by 768, letters of 12 pixels are still 9 high.
void expect_readable(const Catalogue& catalogue, const std::string& name) {
  Sheet sheet = read_sheet(catalogue, name);
  arrange(sheet);
  expect_clear(sheet);
  EXPECT_LE(bounds_of(sheet).width, 1366 * 12 / 9) << name;
  EXPECT_LE(bounds_of(sheet).height, 768 * 12 / 9) << name;
}

TEST(Layout, EveryBlockOfTheLibraryIsReadable) {
  const syntax::Program empty = syntax::parse_program({"empty", ""});
  for (const syntax::Block* block : blocks::library_blocks()) expect_readable(Catalogue(empty), block->name);
}

TEST(Layout, EveryBlockOfTheExamplesIsReadableAndEverySegmentClear) {
  int blocks = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(ORRERY_SOURCE_DIR "/examples")) {
    if (file.path().extension() != ".src") continue;
    SCOPED_TRACE(file.path());
    const syntax::Program program = syntax::parse_program(syntax::read_source(file));
    const Catalogue catalogue(program);
    for (const std::string& name : catalogue.sheets()) {
      if (catalogue.segment(name) != nullptr) {
        expect_clear(Drawn(program.sources[0]->text, name).sheet);
      } else {
        expect_readable(catalogue, name);
        ++blocks;
      }
    }
  }
  EXPECT_GE(blocks, 7);
}

std::string ladder(int stages) {
  std::string text = "BLOCK M(x0; y)\n  y = x1\n";
  for (int i = 1; i <= stages; ++i) text += fmt::format("  x{0} = Integral(2*(x{1} - x{0}), 0)\n", i, i - 1);
  return text + "  end\n";
}

TEST(Layout, ALongChainIsFolded) {
  const Drawn drawn(ladder(100), "M");
  expect_clear(drawn.sheet);
  const Box bounds = bounds_of(drawn.sheet);
  EXPECT_LT(bounds.width, 4 * bounds.height);
}

TEST(Layout, TooManyPartsAreRefused) {
  EXPECT_THAT([] { Drawn(ladder(700), "M"); },
              ::testing::ThrowsMessage<syntax::Error>(::testing::HasSubstr("2000 parts")));
}

TEST(Layout, APartFromTheTextFindsRoomAmongPlacedOnes) {
  const Drawn drawn(
      "BLOCK M(u; y)\n  y = 2*u\n  z = 3*u\n  -- layout: is a word\n  -- layout: u 0 10, y 100 0 flipped, "
      "gone 5 5\n  end\n",
      "M");
  EXPECT_EQ(drawn["y"].place, (Place{{100, 0, 40, 40}, true}));
  EXPECT_EQ(drawn["u"].place.box.corner(), (Point{0, 10}));
  expect_clear(drawn.sheet);
  EXPECT_THAT(drawn.after(gesture::Tidy{}).text, ::testing::EndsWith("3*u\n  -- layout: is a word\n  end\n"));
}

}  // namespace
}  // namespace orrery::diagram
