#include "rodas4.hpp"

extern "C" double run(int systems) {
  using State = Vector<3>;
  double total = 0;
  for (int i = 1; i <= systems; ++i) {
    const double slow = 0.02 + 0.04 * i / systems;
    const auto rates = [&](const State& x) {
      const double back = 1e4 * x[1] * x[2] - slow * x[0], fast = 3e7 * x[1] * x[1];
      return State{{back, -back - fast, fast}};
    };
    const auto jacobian = [&](const State& x) {
      const double b = x[1], c = x[2];
      return std::array{State{{-slow, 1e4 * c, 1e4 * b}}, State{{slow, -1e4 * c - 6e7 * b, -1e4 * b}},
                        State{{0, 6e7 * b, 0}}};
    };
    total += rodas4(State{{1, 0, 0}}, 1000, 1e-6, rates, jacobian)[0];
  }
  return total / systems;
}
