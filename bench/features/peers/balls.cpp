#include "dopri5.hpp"

extern "C" double run(int balls) {
  using State = Vector<2>;
  const auto rates = [](const State& x) {
    return State{{x[1], -9.81 - 0.002 * x[1] * std::sqrt(1 + x[1] * x[1])}};
  };
  const auto height = [](const State& x) { return x[0]; };
  double total = 0;
  for (int i = 1; i <= balls; ++i) {
    const auto bounce = [&](State& x) { x = {{1e-12, -(0.85 + 0.1 * i / balls) * x[1]}}; };
    total += dopri5(State{{10, 0}}, 10, 1e-8, rates, height, bounce)[0];
  }
  return total / balls;
}
