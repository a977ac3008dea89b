#include "analysis/balance.hpp"

#include <algorithm>
#include <cmath>

#include "implicit/ode_code.hpp"

namespace orrery::analysis {
namespace {

using Eigen::Index;
using Entries = std::vector<Eigen::Triplet<double>>;

Sparse matrix_of(Index rows, Index columns, const Entries& entries) {
  Sparse matrix(rows, columns);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

/// Ones on the diagonal where `picks` is 1.
Sparse picking(Index rows, Index columns, const Vector& picks) {
  Entries entries;
  for (Index i = 0; i < picks.size(); ++i) {
    if (picks[i] != 0) entries.emplace_back(i, i, picks[i]);
  }
  return matrix_of(rows, columns, entries);
}

void append_columns(Sparse& matrix, const Sparse& more) {
  matrix.conservativeResize(more.rows(), matrix.cols() + more.cols());
  matrix.rightCols(more.cols()) = more;
}

/// The geometric mean of a pair of entries does not depend on units.
double fastest_rate_of(const Sparse& jacobian, Index states) {
  const Sparse square = jacobian.topLeftCorner(states, states);
  const Sparse pairs = square.cwiseProduct(Sparse(square.transpose()));
  const double rate = pairs.nonZeros() > 0 ? std::sqrt(pairs.coeffs().abs().maxCoeff()) : 0;
  return std::isnormal(rate) ? rate : 1;
}

}  // namespace

Balance::Balance(Linearisation& model)
    : model_(model), rows_(states() + static_cast<Index>(model.outputs())) {
  const Vector& start = model.present();
  const Sparse slopes = model.jacobian(start);
  Vector is_own = Vector::Zero(states());
  is_limited_ = Vector::Zero(start.size());
  Entries limits;
  for (Index i = 0; i < states(); ++i) {
    const State& state = model.states()[i];
    is_own[i] = state.kind == State::Kind::Integrated ? 0 : 1;
    if (!state.assigned) continue;
    is_limited_[i] = 1;
    limits.emplace_back(i, *state.assigned, 1);
  }
  own_ = picking(rows_, start.size(), is_own);
  assigned_ = matrix_of(start.size(), slopes.rows(), limits);
  fastest_ = fastest_rate_of(slopes, static_cast<Index>(model.count(State::Kind::Integrated)));
  renew_totals(start);
}

Vector Balance::with_inputs(const Vector& states) const {
  Vector point = model_.present();
  point.head(states.size()) = states;
  return point;
}

/// 0 for each equation whose place a total has, and otherwise 1.
Vector Balance::kept_rows() const {
  Vector is_kept = Vector::Ones(rows_);
  for (const Index row : replaced_) {
    if (row >= 0) is_kept[row] = 0;
  }
  return is_kept;
}

Vector Balance::rate_scales() const {
  Vector scales = Vector::Ones(states());
  scales.head(static_cast<Index>(model_.count(State::Kind::Integrated))).fill(fastest_);
  return scales.cwiseProduct(kept_rows().head(states()));
}

Vector Balance::limited(const Vector& y) {
  if (assigned_.nonZeros() == 0) return y;
  return (is_limited_.array() > 0).select(assigned_ * model_.results(y), y);
}

Vector Balance::plain_residual(const Vector& y) {
  const Vector x = limited(y);
  Vector residual = model_.results(x).head(rows_) - own_ * x;
  residual.head(states()) += fastest_ * (x - y).head(states());
  return residual;
}

Sparse Balance::plain_jacobian(const Vector& y) {
  const Sparse slopes = Sparse(model_.jacobian(limited(y)).topRows(rows_)) - own_;
  if (assigned_.nonZeros() == 0) return slopes.pruned();
  const Index size = y.size();
  const Sparse cut = assigned_ * model_.jacobian(y) - picking(size, size, is_limited_);
  const Sparse of_limited = picking(size, size, Vector::Ones(size)) + cut;
  return (slopes * of_limited + picking(rows_, size, fastest_ * is_limited_.head(states())) * cut).pruned();
}

Vector Balance::plain_rounding(const Vector& y) {
  const Vector x = limited(y);
  Vector bounds = model_.rounding(x, x.cwiseAbs()).head(rows_) + own_ * x.cwiseAbs();
  for (Index i = 0; i < states(); ++i) bounds[i] += x[i] != y[i] ? fastest_ * std::abs(y[i]) : 0;
  return bounds;
}

Vector Balance::changes(const Vector& y) { return plain_residual(y).head(states()); }

Vector Balance::generic_point(const Vector& y, int number) const {
  double logarithms = 0;
  for (const double x : y.head(states())) logarithms += x != 0 ? std::log(std::abs(x)) : 0;
  const auto count = static_cast<double>((y.head(states()).array() != 0).count());
  const double typical = count > 0 ? std::exp(logarithms / count) : 1;
  Vector point = y;
  for (Index i = 0; i < y.size(); ++i) {
    const double factor = 0.75 + 0.2 * implicit::irregular(i + number * (y.size() + 7));
    // Totals of concentrations have volumes as weights, so an input that is 0 is the only one to move.
    point[i] = y[i] == 0 ? 0.1 * typical * factor : (i < states() ? y[i] * factor : y[i]);
  }
  return point;
}

void Balance::renew_totals(const Vector& y) {
  constexpr int kGenericPoints = 2;
  for (int i = 0; i < kGenericPoints; ++i)
    samples_.push_back(generic_point(y, static_cast<int>(samples_.size())));
  samples_.push_back(y);
  find_totals();
  amounts_ = weights_ * limited(y).head(states());
  move_to(y);
}

/// A total is w'x, where w'f is 0 everywhere. So w annihilates f and its Jacobian at all the samples.
void Balance::find_totals() {
  Sparse evidence;
  Sparse terms;
  for (const Vector& point : samples_) {
    const Vector residual = changes(point);
    if (!residual.allFinite()) continue;
    const bool is_first = evidence.cols() == 0;
    append_columns(evidence, plain_jacobian(point).topRows(states()));
    append_columns(terms, model_.jacobian_terms(limited(point)).topRows(states()));
    if (is_first && left_null_space(evidence, terms).rows() == 0) {
      weights_.resize(0, states());
      return;
    }
  }
  const Rows candidates = left_null_space(evidence, terms);
  // Each candidate changes at a constant rate, and those for which that is 0 are totals.
  Sparse drifts(candidates.rows(), candidates.rows());
  for (const Vector& point : samples_) {
    const Vector drift = candidates * changes(point);
    const Vector bound = candidates.cwiseAbs() * plain_rounding(point).head(states());
    append_columns(drifts,
                   Vector((drift.array().abs() > 1e-13 * bound.array()).select(drift, 0.0)).sparseView());
  }
  // What is under way in a delay, or held, counts by its duration, which these equations know only if it is
  // 0.
  Vector counts(states());
  std::ranges::transform(model_.states(), counts.begin(), [&](const State& state) {
    return state.kind == State::Kind::Delayed && model_.duration_of(state) == 0 ? 0 : 1;
  });
  const Rows found = Rows(left_null_space(drifts) * candidates * counts.asDiagonal()).pruned();
  const auto integrated = static_cast<Index>(model_.count(State::Kind::Integrated));
  Entries kept;
  for (Index k = 0; k < found.rows(); ++k) {
    const Index among_rates = Sparse(found.row(k).leftCols(integrated)).nonZeros();
    const Index among_all = found.row(k).nonZeros();
    if (among_all > 0 && (among_rates == 0 || among_rates == among_all)) kept.emplace_back(kept.size(), k, 1);
  }
  weights_ = matrix_of(std::ssize(kept), found.rows(), kept) * found;
}

/// A total replaces the equation with the largest terms, in whose rounding the errors of the others vanish.
void Balance::move_to(const Vector& y) {
  model_.settle(limited(y));
  if (totals() == 0) return replaced_.clear();
  Vector terms = plain_rounding(y).head(states());
  terms = terms.array().isFinite().select(terms, 0.0);
  const double largest = terms.maxCoeff();
  terms = largest > 0 ? Vector((terms / largest).cwiseMax(1e-100)) : Vector::Ones(states());
  replaced_ = pivot_columns(weights_ * terms.asDiagonal());
  if (std::ranges::count(replaced_, -1) > 0) replaced_ = pivot_columns(weights_);
}

Vector Balance::residual(const Vector& y) {
  Vector residual = plain_residual(y);
  const Vector excess = weights_ * y.head(states()) - amounts_;
  for (Index k = 0; k < totals(); ++k) {
    if (replaced_[k] >= 0 && std::isfinite(residual[replaced_[k]])) residual[replaced_[k]] = excess[k];
  }
  return residual;
}

Vector Balance::rounding(const Vector& y) {
  Vector bounds = plain_rounding(y);
  const Vector terms = weights_.cwiseAbs() * y.head(states()).cwiseAbs() + amounts_.cwiseAbs();
  for (Index k = 0; k < totals(); ++k) {
    if (replaced_[k] >= 0) bounds[replaced_[k]] = terms[k];
  }
  return bounds;
}

Sparse Balance::jacobian(const Vector& y) {
  Sparse slopes = plain_jacobian(y);
  if (shift != 0) {
    const auto integrated = static_cast<Index>(model_.count(State::Kind::Integrated));
    slopes -= picking(rows_, y.size(), Vector::Constant(integrated, shift));
  }
  if (totals() == 0) return slopes;
  Entries entries;
  for (Index k = 0; k < totals(); ++k) {
    if (replaced_[k] < 0) continue;
    for (Rows::InnerIterator entry(weights_, k); entry; ++entry)
      entries.emplace_back(replaced_[k], entry.col(), entry.value());
  }
  return picking(rows_, rows_, kept_rows()) * slopes + matrix_of(rows_, y.size(), entries);
}

bool Balance::admits(const Vector& root) {
  constexpr double kRounding = 1e-12;
  const Vector drift = weights_ * changes(root);
  const Vector bound = weights_.cwiseAbs() * plain_rounding(root).head(states());
  if ((drift.array().abs() > kRounding * bound.array()).any()) return false;
  const Vector x = limited(root);
  if (x == root) return true;
  const Sparse slopes = assigned_ * model_.jacobian(root);
  for (Index i = 0; i < states(); ++i) {
    if (std::abs(x[i] - root[i]) > kRounding * std::abs(x[i]) && slopes.coeff(i, i) != 0) return false;
  }
  return true;
}

bool Balance::is_isolated(const Vector& root) {
  return left_null_space(jacobian(root), kept_rows().asDiagonal() *
                                             Sparse(model_.jacobian_terms(limited(root)).topRows(rows_)))
             .rows() == 0;
}

Vector Balance::free_states(const Vector& root) {
  move_to(root);
  Vector is_free = (limited(root).array() == root.array()).cast<double>().head(states());
  is_free.tail(static_cast<Index>(model_.count(State::Kind::Delayed))).setZero();
  return is_free.cwiseProduct(kept_rows().head(states()));
}

}  // namespace orrery::analysis
