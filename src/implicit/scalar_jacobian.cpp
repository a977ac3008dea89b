#include "implicit/scalar_jacobian.hpp"

#include <algorithm>
#include <cmath>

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

/// An infinite slope, as that of sqrt at 0, would spoil the whole step.
double finite_or_zero(double slope) { return std::isfinite(slope) ? slope : 0; }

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

  result.entries_.assign(size, kZero);
  result.by_time_.assign(size, kZero);
  for (int row = 0; row < size; ++row) result.positions_.push_back({row, row});
  for (int row = 0; row < size; ++row) {
    if (graph.rates[row] < 0) continue;
    for (const auto [input, place] : gradients[graph.rates[row]]) {
      if (input == size || input == row) {
        (input == row ? result.entries_ : result.by_time_)[row] = place;
      } else {
        result.positions_.push_back({row, input});
        result.entries_.push_back(place);
      }
    }
  }
  auto elimination = Elimination::plan(size, std::span(result.positions_).subspan(size), most);
  if (!elimination) return std::nullopt;
  result.elimination_ = std::move(*elimination);
  result.size_ = size;
  result.slopes_.resize(places);
  result.time_derivative_.resize(size);
  result.factors_.resize(result.elimination_.entry_count());
  return result;
}

void ScalarJacobian::accumulate(const double* partials) {
  std::ranges::fill(slopes_, 0);
  slopes_[kOne] = 1;
  for (const auto [element, source, target] : terms_)
    slopes_[target] = std::fma(finite_or_zero(partials[element]), slopes_[source], slopes_[target]);
  std::ranges::transform(slopes_, slopes_.begin(), finite_or_zero);
  for (std::size_t row = 0; row < size_; ++row) time_derivative_[row] = slopes_[by_time_[row]];
}

void ScalarJacobian::multiply(const double* x, double* product) const {
  std::fill_n(product, size_, 0);
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    const auto [row, column] = positions_[i];
    product[row] = std::fma(slopes_[entries_[i]], x[column], product[row]);
  }
}

void ScalarJacobian::factor(double gamma) {
  for (std::size_t i = 0; i < entries_.size(); ++i)
    factors_[i] = std::fma(-gamma, slopes_[entries_[i]], i < size_ ? 1 : 0);
  std::fill(factors_.begin() + std::ssize(entries_), factors_.end(), 0);
  elimination_.factor(factors_.data());
}

}  // namespace orrery::implicit
