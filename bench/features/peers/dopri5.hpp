#pragma once

#include "vector.hpp"

/// Dormand and Prince's pair. When `guard` is negative at the end of a step, its root is found on the dense
/// output and `jump` acts there. Unlike Orrery, this misses a guard that crosses and returns within a step.
template <int N, class Rates, class Guard, class Jump>
Vector<N> dopri5(Vector<N> x, double end, double tolerance, Rates rates, Guard guard, Jump jump) {
  Vector<N> k1 = rates(x);
  for (double t = 0, h = 1e-3; t < end;) {
    h = std::min(h, end - t);
    const auto k2 = rates(x + h / 5 * k1);
    const auto k3 = rates(x + h * (3. / 40 * k1 + 9. / 40 * k2));
    const auto k4 = rates(x + h * (44. / 45 * k1 + -56. / 15 * k2 + 32. / 9 * k3));
    const auto k5 =
        rates(x + h * (19372. / 6561 * k1 + -25360. / 2187 * k2 + 64448. / 6561 * k3 + -212. / 729 * k4));
    const auto k6 = rates(x + h * (9017. / 3168 * k1 + -355. / 33 * k2 + 46732. / 5247 * k3 + 49. / 176 * k4 +
                                   -5103. / 18656 * k5));
    const auto rise =
        h * (35. / 384 * k1 + 500. / 1113 * k3 + 125. / 192 * k4 + -2187. / 6784 * k5 + 11. / 84 * k6);
    const auto next = x + rise;
    const auto k7 = rates(next);
    const auto error = h * (71. / 57600 * k1 + -71. / 16695 * k3 + 71. / 1920 * k4 + -17253. / 339200 * k5 +
                            22. / 525 * k6 + -1. / 40 * k7);
    const double ratio = error_ratio(error, x, next, tolerance);
    if (ratio <= 1 && guard(next) >= 0) {
      t += h, x = next, k1 = k7;
    } else if (ratio <= 1) {
      const auto a = h * k1 + -1 * rise;
      const auto b = rise + -h * k7 + -1 * a;
      const auto c = h * (-12715105075. / 11282082432 * k1 + 87487479700. / 32700410799 * k3 +
                          -10690763975. / 1880347072 * k4 + 701980252875. / 199316789632 * k5 +
                          -1453857185. / 822651844 * k6 + 69997945. / 29380423 * k7);
      const auto at = [&](double s) { return x + s * (rise + (1 - s) * (a + s * (b + (1 - s) * c))); };
      // The Illinois method.
      double s0 = 0, s1 = 1, g0 = guard(x), g1 = guard(next);
      while (std::abs(g1) > 1e-13) {
        const double s = (s0 * g1 - s1 * g0) / (g1 - g0), g = guard(at(s));
        if (g * g1 < 0) {
          s0 = s1, g0 = g1;
        } else {
          g0 /= 2;
        }
        s1 = s, g1 = g;
      }
      t += s1 * h, x = at(s1);
      jump(x);
      k1 = rates(x);
    }
    h *= step_factor(ratio, 5);
  }
  return x;
}
