#include "rodas4.hpp"

extern "C" double run(int seconds) {
  using State = Vector<4>;
  const auto rates = [](const State& x) {
    const double a = x[0], b = x[1], c = x[2];
    return State{
        {77.27 * (b + a * (1 - 8.375e-6 * a - b)), (c - (1 + a) * b) * (1 / 77.27), 0.161 * (a - c), c}};
  };
  const auto jacobian = [](const State& x) {
    const double a = x[0], b = x[1];
    return std::array{State{{77.27 * (1 - 2 * 8.375e-6 * a - b), 77.27 * (1 - a), 0, 0}},
                      State{{-b / 77.27, -(1 + a) / 77.27, 1 / 77.27, 0}}, State{{0.161, 0, -0.161, 0}},
                      State{{0, 0, 1, 0}}};
  };
  return rodas4(State{{1, 2, 3, 0}}, seconds, 1e-6, rates, jacobian)[3];
}
