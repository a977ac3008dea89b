#include "integrators/dense_output.hpp"

#include <cmath>
#include <numbers>
#include <ranges>

namespace orrery::integrators {

void move_along_step(Emitter& emitter, const Value& fraction, const std::vector<char>& only) {
  const Controls& c = emitter.controls;
  const Value start = emitter.get(c.step_start);
  const Value finish = emitter.get(c.step_finish);
  const Value is_inside = fraction < 1.0;
  emitter.set(emitter.signals.time, select(is_inside, fma(fraction, finish - start, start), finish));
  emitter.for_each([&](const Emitter::Element& element) {
    if (!only.empty() && only[emitter.state[element.block]] == 0) return;
    Value sum = 0.0;
    for (const Field& term : std::views::reverse(c.polynomial)) {
      sum = sum.is(0.0) ? emitter.get(term, element) : fma(sum, fraction, emitter.get(term, element));
    }
    const Value inside = fma(sum, fraction, emitter.get(c.origin, element));
    emitter.set(emitter.state, element, select(is_inside, inside, emitter.get(c.destination, element)));
  });
}

std::vector<double> chebyshev_points(std::size_t degree) {
  std::vector<double> points;
  for (std::size_t j = 0; j <= degree; ++j)
    points.push_back(0.5 -
                     0.5 * std::cos(std::numbers::pi * static_cast<double>(j) / static_cast<double>(degree)));
  return points;
}

std::vector<std::vector<double>> bernstein_weights(const std::vector<double>& points) {
  std::vector<std::vector<double>> weights(points.size(), std::vector<double>(points.size()));
  for (std::size_t j = 0; j < points.size(); ++j) {
    // Lagrange's polynomial for point j, multiplied up one linear factor at a time.
    std::vector<double> basis = {1};
    for (const double other : points) {
      if (other == points[j]) continue;
      const auto degree = static_cast<double>(basis.size());
      std::vector<double> raised(basis.size() + 1);
      for (std::size_t m = 0; m < basis.size(); ++m) {
        const double scaled = basis[m] / (points[j] - other) / degree;
        raised[m] -= scaled * other * (degree - static_cast<double>(m));
        raised[m + 1] += scaled * (1 - other) * static_cast<double>(m + 1);
      }
      basis = std::move(raised);
    }
    for (std::size_t m = 0; m < points.size(); ++m) weights[m][j] = basis[m];
  }
  return weights;
}

}  // namespace orrery::integrators
