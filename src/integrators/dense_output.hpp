#pragma once

#include <vector>

#include "integrators/emitter.hpp"

/// Looking along the polynomial of the step under way.
namespace orrery::integrators {

/// Sets the time and the states to those at a fraction of the step. `only` may mark the variables that
/// matter.
void move_along_step(Emitter& emitter, const Value& fraction, const std::vector<char>& only = {});

/// The fractions, from 0 to 1, at which samples best determine a polynomial of that degree.
std::vector<double> chebyshev_points(std::size_t degree);

/// Row m gives the m-th Bernstein coefficient of the polynomial through samples at `points`. Those
/// coefficients enclose it.
std::vector<std::vector<double>> bernstein_weights(const std::vector<double>& points);

}  // namespace orrery::integrators
