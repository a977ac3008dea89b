#include "dopri5.hpp"

extern "C" double run(int patients) {
  using State = Vector<3>;
  double total = 0;
  for (int i = 1; i <= patients; ++i) {
    const double absorption = 1 + 0.5 * std::sin(i), capacity = 15 + 4 * std::cos(2 * i);
    const auto rates = [&](const State& x) {
      const double uptake = absorption * x[0], exchange = 0.3 * x[1] - 0.1 * x[2];
      return State{{-uptake, uptake - capacity * x[1] / (40 + x[1]) - exchange, exchange}};
    };
    State x{};
    for (int dose = 0; dose < 56; ++dose) {
      x[0] += 100;
      x = dopri5(
          x, dose < 55 ? 12 : 11, 1e-6, rates, [](const State&) { return 1.0; }, [](State&) {});
    }
    total += x[1];
  }
  return total / patients;
}
