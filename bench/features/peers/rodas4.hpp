#pragma once

#include <boost/numeric/odeint/stepper/rosenbrock4.hpp>

#include "vector.hpp"

/// Rodas4 with Odeint's coefficients. Odeint's own stepper allocates in every step, and is several times
/// slower. This one is unrolled, and does not pivot.
template <int N, class Rates, class Jacobian>
Vector<N> rodas4(Vector<N> x, double end, double tolerance, Rates rates, Jacobian jacobian) {
  const boost::numeric::odeint::default_rosenbrock_coefficients<double> r;
  for (double t = 0, h = 1e-6; t < end;) {
    h = std::min(h, end - t);
    const double per_h = 1 / h;
    std::array<Vector<N>, N> lu = jacobian(x);
    for (int i = 0; i < N; ++i) {
      lu[i] = -1 * lu[i];
      lu[i][i] += per_h / r.gamma;
    }
    for (int k = 0; k < N; ++k) {
      lu[k][k] = 1 / lu[k][k];
      for (int i = k + 1; i < N; ++i) {
        lu[i][k] *= lu[k][k];
        for (int j = k + 1; j < N; ++j) lu[i][j] -= lu[i][k] * lu[k][j];
      }
    }
    const auto solve = [&](Vector<N> b) {
      for (int i = 0; i < N; ++i) {
        for (int j = 0; j < i; ++j) b[i] -= lu[i][j] * b[j];
      }
      for (int i = N - 1; i >= 0; --i) {
        for (int j = N - 1; j > i; --j) b[i] -= lu[i][j] * b[j];
        b[i] *= lu[i][i];
      }
      return b;
    };
    const auto g1 = solve(rates(x));
    const auto g2 = solve(rates(x + r.a21 * g1) + per_h * r.c21 * g1);
    const auto g3 = solve(rates(x + r.a31 * g1 + r.a32 * g2) + per_h * (r.c31 * g1 + r.c32 * g2));
    const auto g4 = solve(rates(x + r.a41 * g1 + r.a42 * g2 + r.a43 * g3) +
                          per_h * (r.c41 * g1 + r.c42 * g2 + r.c43 * g3));
    const auto y = x + r.a51 * g1 + r.a52 * g2 + r.a53 * g3 + r.a54 * g4;
    const auto g5 = solve(rates(y) + per_h * (r.c51 * g1 + r.c52 * g2 + r.c53 * g3 + r.c54 * g4));
    const auto error =
        solve(rates(y + g5) + per_h * (r.c61 * g1 + r.c62 * g2 + r.c63 * g3 + r.c64 * g4 + r.c65 * g5));
    const auto next = y + g5 + error;
    const double ratio = error_ratio(error, x, next, tolerance);
    if (ratio <= 1) t += h, x = next;
    h *= step_factor(ratio, 4);
  }
  return x;
}
