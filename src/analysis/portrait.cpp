#include "analysis/portrait.hpp"

#include <fmt/core.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>

#include "analysis/balance.hpp"
#include "analysis/motion.hpp"
#include "analysis/steady_search.hpp"
#include "runtime/statistics.hpp"

namespace orrery::analysis {
namespace {

using Pair = Eigen::Vector2d;
using Box = Eigen::AlignedBox2d;

constexpr int kCells = 150;
constexpr int kArrowsAcross = 22;

Place place_of(const Pair& pair) { return {pair[0], pair[1]}; }
Pair within(const Box& box, Place share) {
  return box.min() + box.sizes().cwiseProduct(Pair(share[0], share[1]));
}

/// The rates of two states, as functions of those.
class Plane : public System {
 public:
  explicit Plane(Linearisation& model) : model_(model) {
    const model::Output& list = model.subject().model.outputs.back();
    for (const int axis : {0, 1}) {
      const ir::Expr& item = list.items[axis];
      const auto state = std::ranges::find_if(model.states(), [&](const State& one) {
        return one.kind == State::Kind::Integrated && one.element.variable == item->access.variable &&
               one.element.index == item->access.offset && item->reads_memory() && item->operands.empty();
      });
      if (state == model.states().end())
        throw syntax::Error(model.subject().where,
                            fmt::format("'{}' has no differential equation", list.labels[axis].text),
                            "`portrait` takes two states");
      places_[axis] = state - model.states().begin();
    }
    if (places_[0] == places_[1])
      throw syntax::Error(model.subject().where, "`portrait` takes two different states");
  }

  [[nodiscard]] Linearisation& model() const { return model_; }
  [[nodiscard]] Pair part_of(const Vector& point) const { return point(places_); }
  Vector residual(const Vector& y) override { return part_of(model_.results(whole(y))); }
  Vector rounding(const Vector& y) override {
    return part_of(model_.rounding(whole(y), whole(y).cwiseAbs()));
  }
  Sparse jacobian(const Vector& y) override {
    const Sparse all = model_.jacobian(whole(y));
    return Eigen::Matrix2d::NullaryExpr(
               [&](Eigen::Index i, Eigen::Index j) { return all.coeff(places_[i], places_[j]); })
        .eval()
        .sparseView();
  }

  /// Adds the root that Newton's method finds from there, if it is new. False if it is one of a continuum.
  bool search(const Pair& start, const Pair& sizes, std::vector<Pair>& roots) {
    const std::optional<Vector> root = solve_by_newton(*this, start, sizes, {.least_damping = 1e-4});
    if (!root) return true;
    const auto is_near = [&](const Pair& other) {
      return ((other - *root).array().abs() <= 1e-5 * sizes.array()).all();
    };
    if (std::ranges::any_of(roots, is_near)) return true;
    if (is_in_continuum(*root, sizes)) return false;
    roots.emplace_back(*root);
    return true;
  }

 private:
  [[nodiscard]] Vector whole(const Vector& y) const {
    Vector point = model_.present();
    point(places_) = y;
    return point;
  }

  /// At an isolated root that is singular, the rates still leave 0 along the null direction.
  bool is_in_continuum(const Pair& root, const Pair& sizes) {
    const Sparse slopes = jacobian(root);
    const Rows null = left_null_space(slopes.transpose());
    for (Eigen::Index k = 0; k < null.rows(); ++k) {
      const Pair direction = Eigen::MatrixXd(null).row(k).transpose();
      const Pair near = root + 1e-3 * direction / direction.cwiseQuotient(sizes).norm();
      if (residual(near).isZero(0)) return true;
      const Eigen::Matrix2d there = jacobian(near);
      const Pair rates = residual(near);
      const double terms = std::abs(there(0, 0) * there(1, 1)) + std::abs(there(0, 1) * there(1, 0));
      const bool are_rates_alike = (there.transpose() * Pair(rates[1], -rates[0])).isZero(0);
      if (std::abs(there.determinant()) <= 1e-13 * terms && are_rates_alike) return true;
      const std::optional<Vector> other = solve_by_newton(*this, near, sizes);
      if (other && (*other - root).cwiseQuotient(sizes).norm() > 3e-4 &&
          (*other - near).cwiseQuotient(sizes).norm() < 7e-4)
        return true;
    }
    return false;
  }

  Linearisation& model_;
  std::array<Eigen::Index, 2> places_{};
};

/// Around the present state, and the motion from there unless that runs away.
Box box_of_motion(Plane& plane) {
  constexpr int kRuns = 40;
  Linearisation& model = plane.model();
  const Box start(plane.part_of(model.present()));
  if (model.states().size() > 100) return start;
  Motion motion(model);
  Box box = start;
  Box earlier = start;
  double span = 0.2 / Balance(model).fastest_rate();
  for (int run = 0; run < kRuns; ++run, span *= 1.2) {
    const std::optional<Vector> end = motion.after(span);
    if (!end) return start;
    box.extend(plane.part_of(*end));
    if (run == kRuns - 8) earlier = box;
  }
  return (box.sizes().array() > 3 * earlier.sizes().array()).any() ? start : box;
}

Pair reach_of(const Box& box) {
  const Pair reach = box.min().cwiseAbs().cwiseMax(box.max().cwiseAbs());
  return (reach.array() > 0).select(reach, reach.maxCoeff() > 0 ? reach.maxCoeff() : 1);
}

Box chosen_box(Plane& plane) {
  constexpr std::size_t kFewRoots = 5;
  constexpr double kFurthest = 30;
  constexpr std::array kStarts = {0.0, 0.3, -0.3, 1.0, -1.0, 3.0, -3.0, 10.0, -10.0};
  Box box = box_of_motion(plane);
  const Pair reach = reach_of(box);
  // A state that does not fall when it is 0, like a population, needs no room below that.
  Pair floor = Pair::Constant(-HUGE_VAL);
  for (const int axis : {0, 1}) {
    const auto falls = [&](double other) {
      Pair edge = box.center() + other * box.sizes();
      edge[axis] = 0;
      return !(plane.residual(edge)[axis] >= 0);
    };
    if (box.min()[axis] >= 0 && box.max()[axis] > 0 && !falls(-0.5) && !falls(0.5)) floor[axis] = 0;
  }
  std::vector<Pair> roots;
  for (const double x : kStarts) {
    for (const double y : kStarts) plane.search(reach.cwiseProduct(Pair(x, y)), reach, roots);
  }
  const auto distance = [&, centre = Pair(box.center())](const Pair& root) {
    return (root - centre).cwiseQuotient(reach).norm();
  };
  std::erase_if(roots, [&](const Pair& root) { return (root.array() < floor.array()).any(); });
  std::ranges::sort(roots, {}, distance);
  // Of an endless row, the nearest and its two neighbours will do.
  if (roots.size() > kFewRoots) roots.resize(3);
  for (std::size_t i = 0; i < roots.size(); ++i) {
    if (i == 0 || distance(roots[i]) < kFurthest * std::max(1.0, distance(roots[0]))) box.extend(roots[i]);
  }
  const Pair size = reach_of(box);
  const Pair margin = (box.sizes().array() > 1e-6 * size.array()).select(0.25 * box.sizes(), size);
  const Pair high = box.max() + margin;
  return {(box.min() - margin).cwiseMax(floor - 0.03 * high.cwiseAbs()), high};
}

/// Arrows are of one length in the picture, whatever the speed.
std::vector<Curve> arrows_in(Plane& plane, const Box& box) {
  std::vector<Curve> arrows;
  const Pair cell = box.sizes() / kArrowsAcross;
  for (int i = 0; i < kArrowsAcross; ++i) {
    for (int k = 0; k < kArrowsAcross; ++k) {
      const Pair centre = box.min() + cell.cwiseProduct(Pair(i + 0.5, k + 0.5));
      const Pair along = 0.3 * Pair(plane.residual(centre)).cwiseQuotient(cell).stableNormalized();
      if (!along.allFinite() || along.isZero(0)) continue;
      const Pair across = 0.3 * Pair(-along[1], along[0]);
      const auto at = [&](const Pair& offset) { return place_of(centre + cell.cwiseProduct(offset)); };
      arrows.push_back(
          {at(-along), at(along), at(0.4 * along + across), at(along), at(0.4 * along - across)});
    }
  }
  return arrows;
}

double crossing_time_of(Plane& plane, const Box& box) {
  constexpr int kAcross = 5;
  std::vector<double> speeds;
  for (int i = 0; i < kAcross; ++i) {
    for (int k = 0; k < kAcross; ++k) {
      const Pair rates = plane.residual(within(box, {(i + 0.5) / kAcross, (k + 0.5) / kAcross}));
      if (const double speed = rates.cwiseQuotient(box.sizes()).norm(); std::isnormal(speed))
        speeds.push_back(speed);
    }
  }
  return speeds.empty() ? 1 : 1 / runtime::quantile(speeds, 0.5);
}

/// Searches from where the second rate changes sign along the first's nullcline, and from a coarse grid for
/// the roots at which no sign changes.
void find_fixed_points(Plane& plane, const Box& box, Portrait& portrait) {
  constexpr int kCoarse = 6;
  std::vector<Pair> starts;
  for (const Curve& curve : portrait.nullclines[0]) {
    double before = 0;
    for (const Place& place : curve) {
      const double rate = plane.residual(Pair(place[0], place[1]))[1];
      if (!(rate * std::exchange(before, rate) > 0)) starts.emplace_back(place[0], place[1]);
    }
  }
  for (int i = 0; i <= kCoarse; ++i) {
    for (int k = 0; k <= kCoarse; ++k) starts.push_back(within(box, {1.0 * i / kCoarse, 1.0 * k / kCoarse}));
  }
  std::vector<Pair> roots;
  for (const Pair& start : starts) portrait.has_continuum |= !plane.search(start, box.sizes(), roots);
  const Box closed(box.min() - 1e-9 * box.sizes(), box.max() + 1e-9 * box.sizes());
  for (const Pair& root : roots) {
    if (!closed.contains(root)) continue;
    const Eigen::Matrix2d slopes = plane.jacobian(root);
    Spectrum modes = eigenvalues({{slopes(0, 0), slopes(1, 0)}, {slopes(0, 1), slopes(1, 1)}}, 2,
                                 plane.model().subject().where);
    sort_from_right(modes);
    portrait.fixed_points.push_back({place_of(root), {modes[0], modes[1]}});
  }
  std::ranges::sort(portrait.fixed_points, {}, &Portrait::FixedPoint::place);
}

}  // namespace

const char* Portrait::FixedPoint::kind() const {
  constexpr double kRounding = 1e-12;
  const auto [right, left] = modes;
  if (right == 0.0 || left == 0.0) return "degenerate";
  if (std::abs(right.real()) <= kRounding * std::abs(right)) return "centre";
  if (right.real() > 0 && left.real() < 0) return "saddle";
  // Rounding splits a double eigenvalue by its square root.
  if (std::abs(right.imag()) > 1e-7 * std::abs(right))
    return right.real() < 0 ? "stable focus" : "unstable focus";
  return right.real() < 0 ? "stable node" : "unstable node";
}

Portrait portray(const Subject& subject, std::optional<Portrait::Box> given) {
  require_no_rings(subject);
  Linearisation model(subject);
  Plane plane(model);
  const Box box = given ? Box(Pair(given->low.data()), Pair(given->high.data())) : chosen_box(plane);
  Portrait portrait{.box = {place_of(box.min()), place_of(box.max())},
                    .arrows = arrows_in(plane, box),
                    .has_other_states = model.states().size() > 2,
                    .crossing_time = crossing_time_of(plane, box)};
  for (const int axis : {0, 1}) {
    portrait.nullclines[axis] =
        zero_contours([&](Place share) { return plane.residual(within(box, share))[axis]; }, kCells);
    for (Curve& curve : portrait.nullclines[axis]) {
      for (Place& place : curve) place = place_of(within(box, place));
    }
  }
  find_fixed_points(plane, box, portrait);
  return portrait;
}

}  // namespace orrery::analysis
