// `eigenvalues`, `linspace` and `logspace`.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/spectrum.hpp"
#include "script/analysis/results.hpp"
#include "script/statements.hpp"

namespace orrery::script {

using syntax::Error;

void perform(const command::Eigenvalues& node, const Context& context) {
  const model::Symbol& matrix = context.array(node.matrix);
  if (matrix.shape.size() != 2 || matrix.shape[0] != matrix.shape[1])
    throw Error(node.matrix.where, fmt::format("{} is not a square matrix", declaration_of(matrix)));
  const std::size_t size = matrix.shape[0];
  if (size > analysis::kMostAnalysedStates) {
    throw Error(node.matrix.where, fmt::format("`eigenvalues` takes a matrix of at most {} rows",
                                               analysis::kMostAnalysedStates));
  }
  if (!std::ranges::all_of(matrix.elements(), [](double x) { return std::isfinite(x); }))
    throw Error(node.matrix.where,
                fmt::format("'{}' has an element that is missing or not finite", matrix.name));
  require_results(std::array{node.real, node.imaginary, node.matrix}, context);

  analysis::Columns transpose;
  for (auto row = matrix.elements().begin(); transpose.size() < size; row += size)
    transpose.emplace_back(row, row + size);
  analysis::Spectrum values = analysis::eigenvalues(transpose, size, context.where());
  analysis::sort_from_right(values);
  std::ranges::transform(values, result_array(node.real, {size}, context).begin(),
                         [](auto value) { return value.real(); });
  std::ranges::transform(values, result_array(node.imaginary, {size}, context).begin(),
                         [](auto value) { return value.imag(); });
}

void perform(const command::Spacing& node, const Context& context) {
  const std::span<double> values = context.array(node.array).elements();
  const double first = context.value(node.first);
  const double last = context.value(node.last);
  if (!std::isfinite(last - first) || (node.is_logarithmic && !(first > 0 && last > 0))) {
    throw Error(node.first.where, fmt::format("an array cannot be spaced from {:g} to {:g}", first, last),
                node.is_logarithmic ? "both ends must be positive" : "both ends must be finite");
  }
  if (values.empty()) return;
  const double low = node.is_logarithmic ? std::log10(first) : first;
  const double high = node.is_logarithmic ? std::log10(last) : last;
  for (std::size_t i = 1; i + 1 < values.size(); ++i) {
    // Dividing last makes the third of ten steps to 1 end at 0.3.
    const double value = low + static_cast<double>(i) * (high - low) / static_cast<double>(values.size() - 1);
    values[i] = node.is_logarithmic ? std::pow(10.0, value) : value;
  }
  values.back() = last;
  values.front() = first;
}

}  // namespace orrery::script
