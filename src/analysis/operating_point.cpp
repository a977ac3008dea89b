#include "analysis/operating_point.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "implicit/ode_code.hpp"

namespace orrery::analysis {

Vector nudged_point(Linearisation& model, double size) {
  Vector point = model.present();
  const Vector results = model.results(point);
  for (Eigen::Index i = 0; i < point.size(); ++i) {
    const State* state = i < std::ssize(model.states()) ? &model.states()[i] : nullptr;
    // A held value or a parameter may be a count, which must stay whole.
    if (state != nullptr ? state->kind == State::Kind::Held : point[i] != 0) continue;
    const bool is_pushed = state != nullptr && state->assigned && results[i] != 0;
    const double direction = is_pushed ? results[i] : (point[i] == 0 ? 1 : -point[i]);
    const double step = point[i] == 0 ? 1e-100 : 1e-14 * point[i];
    point[i] += size * (2 + implicit::irregular(i + 1)) * std::copysign(step, direction);
  }
  return point;
}

namespace {

/// A slope beside the point counts if it differs from that at the point, stays the same further out, and
/// belongs to a result that has not jumped.
Sparse one_sided_jacobian(Linearisation& model) {
  const auto is_close = [](double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(a); };
  model.require_finite(model.present());
  const Sparse here = model.jacobian(model.present());
  const Vector near = nudged_point(model, 1);
  const Vector far = nudged_point(model, 8);
  const Sparse beside = model.jacobian(near);
  Sparse slopes = here + 0 * beside;
  const Sparse further = model.jacobian(far);
  const Vector results = model.results(model.present());
  const Vector first_step = (model.results(near) - results).cwiseAbs();
  const Vector whole_step = (model.results(far) - results).cwiseAbs();
  for (Eigen::Index j = 0; j < slopes.cols(); ++j) {
    for (Sparse::InnerIterator slope(slopes, j); slope; ++slope) {
      const Eigen::Index i = slope.row();
      const double side = beside.coeff(i, j);
      const bool is_continuous = first_step[i] <= whole_step[i] / 2 + 1e-12 * std::abs(results[i]);
      if (is_continuous && !is_close(side, slope.value()) && is_close(side, further.coeff(i, j)))
        slope.valueRef() = side;
    }
  }
  slopes.prune(0.0, 0.0);
  return slopes;
}

/// The unit matrix of the point, in which some states have a row of the Jacobian instead.
Sparse with_rows(const Linearisation& model, const Sparse& jacobian,
                 const std::function<std::optional<std::size_t>(std::size_t state)>& row_of) {
  const Eigen::Index size = jacobian.cols();
  std::vector<Eigen::Triplet<double>> chosen;
  Vector is_kept = Vector::Ones(size);
  for (int i = 0; i < std::ssize(model.states()); ++i) {
    const std::optional<std::size_t> row = row_of(i);
    if (row) chosen.emplace_back(i, *row, std::exchange(is_kept[i], 0));
  }
  Sparse choice(size, jacobian.rows());
  choice.setFromTriplets(chosen.begin(), chosen.end());
  return Sparse(is_kept.asDiagonal()) + choice * jacobian;
}

}  // namespace

/// The limit of the iterated values is found by squaring the matrix of one evaluation.
Sparse present_jacobian(Linearisation& model) {
  constexpr int kMostSquarings = 30;
  const Sparse slopes = one_sided_jacobian(model);
  if (std::ranges::none_of(model.states(), &State::is_iterated)) return slopes;
  Sparse passes = with_rows(model, slopes, [&](std::size_t i) {
    return model.states()[i].is_iterated ? std::optional(i) : std::nullopt;
  });
  for (int i = 0; i < kMostSquarings && passes.coeffs().allFinite(); ++i) {
    const Sparse twice = (passes * passes).pruned();
    if (Sparse(twice - passes).cwiseAbs().sum() == 0) return (slopes * passes).pruned();
    passes = twice;
  }
  return slopes;
}

Sparse limits_of(const Linearisation& model, const Sparse& jacobian) {
  return with_rows(model, jacobian, [&](std::size_t i) { return model.states()[i].assigned; });
}

std::vector<syntax::Location> opened_loops(Linearisation& model) {
  std::vector<syntax::Location> places;
  for (const auto& [where, opens_loop] : model.saturated(nudged_point(model))) {
    if (opens_loop && std::ranges::count(places, where.line, &syntax::Location::line) == 0)
      places.push_back(where);
  }
  return places;
}

}  // namespace orrery::analysis
