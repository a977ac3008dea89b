#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <string>
#include <vector>

#include "orrery/session.hpp"

namespace orrery {
namespace {

/// A cube of cells cools from random temperatures, which are measured in `unit`. BiCGSTAB serves it.
std::vector<double> cooled_cube(int seed, double unit) {
  Session session = Session::from_text(fmt::format(R"(SEED {} | unit = {}
n = 12 | irule stiff | TMAX = 0.1 | NN = 2 | ERMAX = 1e-4 | ERABS = 1e-6/unit
STATE u[n^3]
Vector u = (2 + ran())/unit
drun
Vector u = u*unit
DYNAMIC
Vectr d/dt u = u{{1}} + u{{-1}} + u{{n}} + u{{-n}} + u{{n*n}} + u{{-n*n}} - 6*u
)",
                                                   seed, unit),
                                       {.engine = Engine::Interpret});
  session.run();
  const auto values = session.variable("u").values;
  return {values.begin(), values.end()};
}

// Scaling by a power of 2 rounds nothing.
TEST(Bdf, DoesNotDependOnTheUnitOfTheStates) {
  for (int seed = 1; seed <= 3; ++seed) {
    for (const double unit : {0x1p-20, 0x1p20})
      EXPECT_TRUE(cooled_cube(seed, unit) == cooled_cube(seed, 1)) << "seed " << seed << ", unit " << unit;
  }
}

}  // namespace
}  // namespace orrery
