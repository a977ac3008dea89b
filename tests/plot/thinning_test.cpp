#include "plot/thinning.hpp"

#include <gmock/gmock.h>

namespace orrery::plot {
namespace {

const Scale kTen = Scale::around({0, 10}, false, 0);
const Thinning kThinning(kTen, kTen, {10, 10});

TEST(Thinning, KeepsCornersAndTurns) {
  EXPECT_EQ(kThinning.straightened({{0, 0}, {1, 1}, {2, 2}, {3, 2}, {4, 2}, {4, 9}, {4, 5}, {4, 2}}),
            (Stroke{{0, 0}, {2, 2}, {4, 2}, {4, 9}, {4, 2}}));
}

TEST(Thinning, OutlinesDenseInkButNotTheLineAcrossAGap) {
  const Stroke stroke = {{0.1, 5}, {0.2, 9}, {0.3, 1}, {0.4, 8}, {0.5, 4}, {7, 6}};
  EXPECT_THAT(kThinning.outline(stroke), testing::Optional(Stroke{{0.1, 5},
                                                                  {0.2, 9},
                                                                  {0.5, 4},
                                                                  {7, 6},
                                                                  {7, 6},
                                                                  {7, 6},
                                                                  {7, 6},
                                                                  {7, 6},
                                                                  {7, 6},
                                                                  {0.5, 4},
                                                                  {0.3, 1},
                                                                  {0.1, 5}}));
  EXPECT_EQ(kThinning.outline({{0, 0}, {1, 9}, {2, 0}, {3, 9}}), std::nullopt);
  EXPECT_EQ(kThinning.outline(Stroke(stroke.rbegin(), stroke.rend())), std::nullopt);
}

}  // namespace
}  // namespace orrery::plot
