#include "dopri5.hpp"

extern "C" double run(int hours) {
  using State = Vector<3>;
  double burner = 1;
  const auto rates = [&](const State& x) {
    const double flow = x[0] - x[1];
    return State{{120 * burner - 3 * flow, 0.4 * flow - 0.05 * std::pow(x[1] - 5, 1.25), burner}};
  };
  const auto guard = [&](const State& x) { return burner > 0 ? 21 - x[1] : x[1] - 19; };
  return dopri5(State{{18, 18, 0}}, hours, 1e-8, rates, guard, [&](State&) { burner = 1 - burner; })[2];
}
