#include "sbml/basis.hpp"

#include <cmath>
#include <utility>

namespace orrery::sbml {
namespace {

/// Drops the elements that cancel to within rounding.
void add_multiple(Basis::Vector& sum, double factor, const Basis::Vector& vector) {
  for (const auto& [key, value] : vector) {
    const double total = sum[key] += factor * value;
    if (std::abs(total) <= 1e-12 * std::abs(factor * value)) sum.erase(key);
  }
}

}  // namespace

std::optional<Basis::Vector> Basis::add(const std::string& name, Vector vector) {
  std::erase_if(vector, [](const auto& element) { return element.second == 0; });
  Vector coefficients;
  for (const auto& [reduced, combination] : rows_) {
    const auto& [key, pivot] = *reduced.begin();
    const auto found = vector.find(key);
    if (found == vector.end()) continue;
    const double factor = found->second / pivot;
    add_multiple(vector, -factor, reduced);
    add_multiple(coefficients, factor, combination);
  }
  if (vector.empty()) return coefficients;
  Row& row = rows_.emplace_back(Row{std::move(vector), {{name, 1}}});
  add_multiple(row.combination, -1, coefficients);
  return std::nullopt;
}

}  // namespace orrery::sbml
