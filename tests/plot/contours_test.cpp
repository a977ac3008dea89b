#include "plot/contours.hpp"

#include <gmock/gmock.h>

#include <cmath>

namespace orrery::plot {
namespace {

template <class Height>
Grid grid_of(Height height) {
  Grid grid;
  for (int i = -20; i <= 20; ++i) grid.x.push_back(i / 10.0);
  for (int i = -30; i <= 30; ++i) grid.y.push_back(i / 20.0);
  for (const double y : grid.y) {
    for (const double x : grid.x) grid.heights.push_back(height(x, y));
  }
  return grid;
}

TEST(Contours, OfAConeAreClosedCircles) {
  const std::vector<Stroke> curves =
      contour(grid_of([](double x, double y) { return std::hypot(x, y); }), 1.03);
  ASSERT_EQ(curves.size(), 1);
  EXPECT_EQ(curves[0].front(), curves[0].back());
  double twice_the_area = 0;
  for (std::size_t i = 1; i < curves[0].size(); ++i) {
    const auto [from, to] = std::pair(curves[0][i - 1], curves[0][i]);
    EXPECT_NEAR(std::hypot(to.x, to.y), 1.03, 2e-3);
    twice_the_area += from.x * to.y - to.x * from.y;
  }
  EXPECT_NEAR(std::abs(twice_the_area) / 2, M_PI * 1.03 * 1.03, 0.01);
}

TEST(Contours, KeepTheBranchesOfASaddleApart) {
  const auto saddle = [](double x, double y) { return (x - 0.05) * (y - 0.025); };
  for (const double level : {-1e-4, 1e-4}) {
    const std::vector<Stroke> curves = contour(grid_of(saddle), level);
    ASSERT_EQ(curves.size(), 2);
    for (const Stroke& curve : curves) {
      for (const Point& point : curve) EXPECT_EQ(point.x > 0.05, curve[0].x > 0.05);
    }
  }
}

TEST(Contours, BreakOffAtMissingHeights) {
  EXPECT_EQ(contour(grid_of([](double x, double y) { return y == 0 ? NAN : x; }), 0.33).size(), 2);
}

}  // namespace
}  // namespace orrery::plot
