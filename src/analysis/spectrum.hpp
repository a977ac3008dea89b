#pragma once

#include <complex>
#include <functional>
#include <span>
#include <vector>

#include "integrators/tableau.hpp"
#include "syntax/source.hpp"

namespace orrery::analysis {

using Spectrum = std::vector<std::complex<double>>;

/// The most numbers that an analysis takes as states.
inline constexpr std::size_t kMostAnalysedStates = 1000;

/// A square matrix, by columns.
using Columns = std::vector<std::vector<double>>;

/// Leaves out the zeros of the elements from `first_optional` on that are in no loop of feedback.
Spectrum eigenvalues(const Columns& matrix, std::size_t first_optional, syntax::Location where);

/// By falling real part, and then by falling imaginary part.
void sort_from_right(Spectrum& values);

/// Estimates of the outermost eigenvalues of a large matrix, by Arnoldi's method.
Spectrum outer_eigenvalues(std::size_t size,
                           const std::function<void(const double* x, double* product)>& multiply,
                           syntax::Location where);

/// Those eigenvalues of a large matrix that are nearest to 0, from products with its inverse.
Spectrum inner_eigenvalues(std::size_t size,
                           const std::function<void(const double* x, double* product)>& divide,
                           syntax::Location where);

/// The outermost eigenvalue that `start` excites, by the power method. If it is not real, only its magnitude
/// is found, and it is placed where explicit rules are most stable.
std::complex<double> fastest_eigenvalue(
    std::span<const double> start, const std::function<void(const double* x, double* product)>& multiply);

/// What one step of a rule adds to the solution 1 of x' = lambda x, where z is lambda times the step.
std::complex<double> change_in_step(const integrators::Tableau& rule, std::complex<double> z);

/// The largest step up to which a rule keeps all decaying modes from growing. Infinite if none decays.
double largest_stable_step(const integrators::Tableau& rule, const Spectrum& modes);

/// To three digits.
double rounded_down(double step);

}  // namespace orrery::analysis
