#include "analysis/steady_modes.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "analysis/sparse_lu.hpp"

namespace orrery::analysis {
namespace {

using Eigen::Index;

constexpr Index kMostStatesForAllModes = 200;
/// They give the modes of a delay to ten digits, up to two turns of phase.
constexpr Index kDelayNodes = 20;

/// The linear system diag(masses) x' = slopes x, where each mass is 0 or 1.
struct Pencil {
  Sparse slopes;
  Vector masses;
};

/// An entry of the matrix that differentiates a polynomial through the points cos(pi j/n).
double chebyshev_slope(Index i, Index j) {
  const auto node = [](Index k) { return std::cos(std::numbers::pi * static_cast<double>(k) / kDelayNodes); };
  const auto weight = [](Index k) { return (k % kDelayNodes == 0 ? 2.0 : 1.0) * (k % 2 == 0 ? 1 : -1); };
  if (i != j) return weight(i) / weight(j) / (node(i) - node(j));
  double sum = 0;
  for (Index k = 0; k <= kDelayNodes; ++k) sum += k != i ? chebyshev_slope(i, k) : 0;
  return -sum;
}

/// Each delay becomes a transport equation, collocated at Chebyshev points (Breda, Maset and Vermiglio,
/// 2005). Its row of the balance, signal - value = 0, becomes signal - first node = 0, and the value is the
/// last node.
void add_histories(Pencil& pencil, const Linearisation& model) {
  std::vector<Eigen::Triplet<double>> entries;
  Index size = pencil.masses.size();
  for (Index value = 0; value < std::ssize(model.states()); ++value) {
    const State& state = model.states()[value];
    if (state.kind != State::Kind::Delayed || !(model.duration_of(state) > 0)) continue;
    const Index first = std::exchange(size, size + kDelayNodes + 1);
    entries.emplace_back(value, value, 1);
    entries.emplace_back(value, first, -1);
    entries.emplace_back(first, value, 1);
    entries.emplace_back(first, first + kDelayNodes, -1);
    for (Index i = 1; i <= kDelayNodes; ++i) {
      for (Index j = 0; j <= kDelayNodes; ++j)
        entries.emplace_back(first + i, first + j, 2 * chebyshev_slope(i, j) / model.duration_of(state));
    }
    pencil.masses.conservativeResize(size);
    pencil.masses.tail(kDelayNodes).setOnes();
    pencil.masses[first] = 0;
  }
  Sparse histories(size, size);
  histories.setFromTriplets(entries.begin(), entries.end());
  pencil.slopes.conservativeResize(size, size);
  pencil.slopes += histories;
}

Spectrum all_modes(const Pencil& pencil, syntax::Location where) {
  std::vector<Index> free;
  std::vector<Index> tied;
  for (Index i = 0; i < pencil.masses.size(); ++i) (pencil.masses[i] != 0 ? free : tied).push_back(i);
  const Eigen::MatrixXd all = pencil.slopes;
  Eigen::MatrixXd reduced = all(free, free);
  if (!tied.empty()) {
    const Eigen::PartialPivLU<Eigen::MatrixXd> ties(all(tied, tied).eval());
    reduced -= all(free, tied) * ties.solve(all(tied, free).eval());
  }
  if (!reduced.allFinite()) return {};
  Columns columns;
  for (const auto& column : reduced.colwise()) columns.emplace_back(column.begin(), column.end());
  return eigenvalues(columns, columns.size(), where);
}

Spectrum slowest_modes(const Pencil& pencil, syntax::Location where) {
  const Index size = pencil.masses.size();
  const SparseLu inverse(pencil.slopes, Vector::Zero(size));
  if (inverse.is_singular()) return {0.0};
  const auto divide = [&](const double* x, double* product) {
    Vector::Map(product, size) = inverse.solve_roughly(pencil.masses.cwiseProduct(Vector::Map(x, size)));
  };
  return inner_eigenvalues(size, divide, where);
}

}  // namespace

bool has_modes(const Linearisation& model) {
  const std::size_t held = model.count(State::Kind::Held);
  return held == 0 || (held == model.states().size() && model.subject().model.clocks.size() < 2);
}

bool has_all_modes(const Balance& balance) {
  const auto delays = static_cast<Index>(balance.model().count(State::Kind::Delayed));
  return balance.states() - balance.totals() + delays * kDelayNodes <= kMostStatesForAllModes;
}

Spectrum modes_at(Balance& balance, const Vector& root) {
  const Linearisation& model = balance.model();
  Pencil pencil{.masses = balance.free_states(root)};
  pencil.slopes = balance.jacobian(root).topLeftCorner(balance.states(), balance.states());
  add_histories(pencil, model);
  Spectrum modes = (has_all_modes(balance) ? all_modes : slowest_modes)(pencil, model.subject().where);
  if (model.count(State::Kind::Held) > 0) {
    constexpr double kFastest = -700;
    for (std::complex<double>& mode : modes) mode = mode == -1.0 ? kFastest : std::log(1.0 + mode);
  }
  sort_from_right(modes);
  std::ranges::stable_partition(modes, grows);
  return modes;
}

}  // namespace orrery::analysis
