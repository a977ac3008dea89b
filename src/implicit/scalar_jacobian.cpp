#include "implicit/scalar_jacobian.hpp"

#include <algorithm>
#include <cmath>

#include "implicit/ode_code.hpp"

namespace orrery::implicit {
namespace {

constexpr int kZero = 0;
constexpr int kOne = 1;

/// Choosing the pivots takes time in its square.
constexpr std::size_t kMostStates = 2000;
/// The operations in each list, for each edge of the graph. Beyond that a multistep method, which seldom
/// needs them, is quicker.
constexpr std::size_t kMostPerEdge = 30;

struct Slope {
  int input;
  int place;
};

}  // namespace

std::optional<ScalarJacobian> ScalarJacobian::plan(const passes::Partials& graph) {
  const auto size = static_cast<int>(graph.rates.size());
  const std::size_t most = kMostPerEdge * graph.edges.size();
  if (graph.rates.size() > kMostStates) return std::nullopt;

  ScalarJacobian result;
  std::vector<std::vector<Slope>> gradients(graph.node_count);
  for (int input = 0; input <= size; ++input) gradients[input] = {{input, kOne}};
  // For each input, the last node that depends on it, and the place of that slope.
  std::vector<std::pair<int, int>> latest(size + 1, {-1, 0});
  int places = kOne + 1;
  for (const auto [source, target, element] : graph.edges) {
    for (const auto [input, place] : gradients[source]) {
      if (latest[input].first != target) {
        latest[input] = {target, places};
        gradients[target].push_back({input, places++});
      }
      result.terms_.push_back({element, place, latest[input].second});
    }
    if (result.terms_.size() > most) return std::nullopt;
  }

  result.results_.assign(2 * graph.rates.size(), kZero);
  for (int row = 0; row < size; ++row) result.positions_.push_back({row, row});
  for (int row = 0; row < size; ++row) {
    if (graph.rates[row] < 0) continue;
    for (const auto [input, place] : gradients[graph.rates[row]]) {
      if (input == size || input == row) {
        result.results_[input == row ? size + row : row] = place;
      } else {
        result.positions_.push_back({row, input});
        result.results_.push_back(place);
      }
    }
  }
  auto elimination = Elimination::plan(size, std::span(result.positions_).subspan(size), most);
  if (!elimination) return std::nullopt;
  result.elimination_ = std::move(*elimination);
  result.size_ = size;
  result.slope_count_ = places;
  return result;
}

template <class Number>
void ScalarJacobian::accumulate(const Number* partials, std::vector<Number>& work, Number* jacobian) const {
  using std::fma;
  work.assign(slope_count_, 0.0);
  work[kOne] = 1.0;
  for (const auto [element, source, target] : terms_)
    work[target] = fma(finite_or_zero(partials[element]), work[source], work[target]);
  for (const int place : results_) *jacobian++ = finite_or_zero(work[place]);
}

template <class Number>
void ScalarJacobian::multiply(const Number* jacobian, const Number* x, Number* product) const {
  using std::fma;
  std::fill_n(product, size_, 0.0);
  for (const Number* entry = jacobian + size_; const auto [row, column] : positions_)
    product[row] = fma(*entry++, x[column], product[row]);
}

template <class Number>
void ScalarJacobian::factor(const Number* jacobian, const Number& gamma, Number* factors) const {
  using std::fma;
  for (std::size_t i = 0; i < positions_.size(); ++i)
    factors[i] = fma(-gamma, jacobian[size_ + i], Number(i < size_ ? 1 : 0));
  std::fill(factors + positions_.size(), factors + factors_size(), 0.0);
  elimination_.factor(factors);
}

template void ScalarJacobian::accumulate(const double*, std::vector<double>&, double*) const;
template void ScalarJacobian::multiply(const double*, const double*, double*) const;
template void ScalarJacobian::factor(const double*, const double&, double*) const;
template void ScalarJacobian::accumulate(const ir::Value*, std::vector<ir::Value>&, ir::Value*) const;
template void ScalarJacobian::multiply(const ir::Value*, const ir::Value*, ir::Value*) const;
template void ScalarJacobian::factor(const ir::Value*, const ir::Value&, ir::Value*) const;

}  // namespace orrery::implicit
