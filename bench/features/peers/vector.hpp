#pragma once

#include <algorithm>
#include <array>
#include <cmath>

/// A state of fixed length, which the compiler keeps in registers.
template <int N>
struct Vector : std::array<double, N> {
  friend Vector operator+(Vector a, const Vector& b) {
    for (int i = 0; i < N; ++i) a[i] += b[i];
    return a;
  }
  friend Vector operator*(double factor, Vector a) {
    for (int i = 0; i < N; ++i) a[i] *= factor;
    return a;
  }
};

/// Above 1 if a step's error is too large, by the same test as Orrery's.
template <int N>
double error_ratio(const Vector<N>& error, const Vector<N>& from, const Vector<N>& to, double tolerance) {
  double worst = 1e-10;
  for (int i = 0; i < N; ++i) {
    const double size = std::max(std::abs(from[i]), std::abs(to[i]));
    worst = std::max(worst, std::abs(error[i]) / (tolerance * (size + 1e-3)));
  }
  return worst;
}

inline double step_factor(double ratio, float order) {
  return std::clamp(0.9F * std::pow(static_cast<float>(ratio), -1 / order), 0.2F, 6.0F);
}
