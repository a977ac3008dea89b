#include "analysis/modes.hpp"

#include <algorithm>
#include <random>

#include "analysis/frequency/resolvent.hpp"

namespace orrery::analysis {
namespace {

/// The accuracy of a map that was integrated through a period.
constexpr double kErrorOfMap = 1e-9;

Columns columns_of(const Sparse& matrix) {
  Columns columns(matrix.cols(), std::vector<double>(matrix.rows()));
  for (Eigen::Index j = 0; j < matrix.cols(); ++j) {
    for (Sparse::InnerIterator entry(matrix, j); entry; ++entry) columns[j][entry.row()] = entry.value();
  }
  return columns;
}

double distance_to(const Spectrum& others, Complex mode) {
  double least = HUGE_VAL;
  for (const Complex other : others) least = std::min(least, std::abs(other - mode));
  return least;
}

/// Rounding splits a repeated eigenvalue, but the mean of its parts stays accurate.
Complex on_edge(Complex mode, const Spectrum& modes, Plane plane, double error) {
  Complex sum = 0;
  double count = 0;
  for (const Complex other : modes) {
    if (std::abs(other - mode) > error) continue;
    sum += other;
    ++count;
  }
  const double imaginary = std::abs(mode.imag()) > error ? sum.imag() / count : 0;
  return plane == Plane::S ? Complex(0, imaginary)
                           : std::polar(1.0, std::atan2(imaginary, sum.real() / count));
}

/// The error of an eigenvalue is how far it moves when the entries change in their last digits (Vignes,
/// 1993). That is independent of the units, and suits stiff and defective matrices alike.
Spectrum modes_of_loop(const Sparse& matrix, Plane plane, syntax::Location where) {
  constexpr double kChange = 1e-13;
  Spectrum modes = eigenvalues(columns_of(matrix), SIZE_MAX, where);
  double scale = matrix.diagonal().cwiseAbs().maxCoeff();
  for (const Complex mode : modes) scale = std::max(scale, std::abs(mode));
  const auto is_doubtful = [&](Complex mode) { return std::abs(growth_of(mode, plane)) <= 1e-6 * scale; };
  if (std::ranges::none_of(modes, is_doubtful)) return modes;

  std::minstd_rand generator;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the result must repeat
  const auto disturbed = [&] {
    Sparse other = matrix;
    for (double& entry : other.coeffs())
      entry *= 1 + kChange * (std::generate_canonical<double, 30>(generator) - 0.5);
    return eigenvalues(columns_of(other), SIZE_MAX, where);
  };
  const Spectrum first = disturbed();
  const Spectrum second = disturbed();
  const Spectrum found = modes;
  for (Complex& mode : modes) {
    const double error = 2 * (distance_to(first, mode) + distance_to(second, mode)) +
                         (plane == Plane::Z ? kErrorOfMap : kChange * std::abs(mode));
    if (is_doubtful(mode) && std::abs(growth_of(mode, plane)) <= error)
      mode = on_edge(mode, found, plane, error);
  }
  return modes;
}

/// Whether some state's response grows as 1/distance^2 on the way to `mode`, beyond its rounding.
bool has_double_pole(const SignalFlow& driven, Complex mode, double distance) {
  Resolvent resolvent(driven, false);
  const auto sizes = [&](double share) { return resolvent(mode + share * distance).nodes.cwiseAbs().eval(); };
  const Vector far = sizes(16);
  const Vector middle = sizes(4);
  const Vector near = sizes(1);
  for (Eigen::Index i = 0; i < driven.port(); ++i) {
    if (!(middle[i] > 12 * far[i] && near[i] > 12 * middle[i])) continue;
    SignalFlow watched = driven;
    watched.flow.insert(driven.port(), i) = 1;
    if (Resolvent(watched, false)(mode + distance).output.error < near[i] / 100) return true;
  }
  return false;
}

bool are_alike(Complex a, Complex b) { return std::abs(a - b) <= 1e-7 * std::abs(a); }

}  // namespace

double growth_of(Complex mode, Plane plane) {
  if (plane == Plane::S) return mode.real();
  return std::abs(std::abs(mode) - 1) > 1e-15 ? std::abs(mode) - 1 : 0;
}

Spectrum modes_of(const Sparse& matrix, Plane plane, syntax::Location where, std::size_t first_optional) {
  Spectrum modes;
  std::size_t zeros = std::min<std::size_t>(matrix.rows(), first_optional);
  for (const std::vector<std::size_t>& loop : feedback_loops(matrix)) {
    std::ranges::copy(modes_of_loop(submatrix(matrix, loop, loop), plane, where), std::back_inserter(modes));
    zeros -= std::ranges::lower_bound(loop, first_optional) - loop.begin();
  }
  modes.resize(modes.size() + zeros);
  return modes;
}

/// Near a simple mode the resolvent grows as 1/distance, and near a defective one faster. Each loop is driven
/// alone and each state is judged alone, so that the units do not matter.
bool is_defective(const Sparse& matrix, const Spectrum& modes, Complex mode) {
  double gap = HUGE_VAL;
  for (const Complex other : modes)
    gap = are_alike(mode, other) ? gap : std::min(gap, std::abs(other - mode));
  if (std::isinf(gap)) gap = std::max(std::abs(mode), matrix.diagonal().cwiseAbs().maxCoeff());
  const double distance = 1e-3 * (gap > 0 ? gap : 1);

  const Eigen::Index size = matrix.rows();
  Sparse unit(size, size);
  unit.setIdentity();
  std::minstd_rand generator;  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (const std::vector<std::size_t>& loop : feedback_loops(matrix.cwiseAbs() + unit)) {
    const bool is_alone = loop.size() == 1;
    const auto first = static_cast<Eigen::Index>(loop[0]);
    if (is_alone && std::abs(matrix.coeff(first, first) - mode) > distance) continue;
    Vector input = Vector::Zero(size);
    for (double& weight : input(loop)) weight = 1 + std::generate_canonical<double, 30>(generator);
    for (const double share : {1.0, 1e-2, 1e-4}) {
      if (has_double_pole(driven_by(matrix, input), mode, share * distance)) return true;
    }
  }
  return false;
}

Verdict verdict_on(const Sparse& matrix, const Spectrum& modes, Plane plane) {
  Spectrum edge;
  for (const Complex mode : modes) {
    if (growth_of(mode, plane) > 0) return Verdict::Unstable;
    if (growth_of(mode, plane) == 0 && mode.imag() >= 0) edge.push_back(mode);
  }
  const Verdict unless_defective = edge.empty() ? Verdict::Stable : Verdict::Marginal;
  while (!edge.empty()) {
    const Complex mode = edge.back();
    const auto repeats = std::erase_if(edge, [&](Complex other) { return are_alike(mode, other); });
    if (repeats > 1 && is_defective(matrix, modes, mode)) return Verdict::Drifting;
  }
  return unless_defective;
}

}  // namespace orrery::analysis
