#include "vector.hpp"

extern "C" double run(int steps) {
  using State = Vector<4>;
  // Data, as in the program, so that the compiler cannot drop the zeros.
  static volatile double given[4][4] = {{0, 1, 0, 0}, {-2, -0.1, 1, 0}, {0, 0, 0, 1}, {1, 0, -3, -0.2}};
  std::array<State, 4> columns{};
  for (int i = 0; i < 16; ++i) columns[i % 4][i / 4] = given[i / 4][i % 4];
  const auto rates = [&](const State& x) {
    return (1 - 0.5 * x[2]) * State{{0, 1, 0, 0}} + x[0] * columns[0] + x[1] * columns[1] +
           (x[2] * columns[2] + x[3] * columns[3]);
  };
  const double h = 1. / 64;
  State x{};
  for (int i = 0; i < steps; ++i) {
    const State a = rates(x), b = rates(x + h / 2 * a), c = rates(x + h / 2 * b), d = rates(x + h * c);
    x = x + h / 6 * (a + 2 * (b + c) + d);
  }
  return x[0];
}
