#include "analysis/continuation.hpp"

#include <cmath>
#include <map>

#include "analysis/sparse_lu.hpp"
#include "implicit/ode_code.hpp"

namespace orrery::analysis {
namespace {

using Eigen::Index;

constexpr double kFirstLength = 1e-3;

constexpr double kShortest = 1e-11;
/// How far a step may turn, in radians.
constexpr double kLargestTurn = 0.15;
/// The parameter's range is at least this long, so that a straight branch has some eighty knots.
constexpr double kParameterLengths = 6;

/// A system, and one more equation: y lies on a plane.
class OnPlane : public System {
 public:
  OnPlane(System& system, const Vector& point, const Vector& normal)
      : system_(system), point_(point), normal_(normal) {}

  void move_to(const Vector& y) override { system_.move_to(y); }
  Vector residual(const Vector& y) override { return joined(system_.residual(y), normal_.dot(y - point_)); }
  Vector rounding(const Vector& y) override {
    return joined(system_.rounding(y), normal_.cwiseAbs().dot(y.cwiseAbs() + point_.cwiseAbs()));
  }
  Sparse jacobian(const Vector& y) override {
    Eigen::SparseMatrix<double, Eigen::RowMajor> rows = system_.jacobian(y);
    rows.conservativeResize(y.size(), y.size());
    rows.bottomRows(1) = normal_.transpose().sparseView();
    return rows;
  }

 private:
  static Vector joined(const Vector& head, double last) {
    return (Vector(head.size() + 1) << head, last).finished();
  }

  System& system_;
  const Vector& point_;
  const Vector& normal_;
};

Vector along_parameter(Index size) { return Vector::Unit(size, size - 1); }

/// For each state, the greatest of the values of all elements of its array.
Vector greatest_of_arrays(const Vector& values, const std::vector<State>& states) {
  std::map<int, double> greatest;
  for (Index i = 0; i < std::ssize(states); ++i) {
    double& known = greatest[states[i].element.variable];
    known = std::max(known, values[i]);
  }
  return Vector::NullaryExpr(std::ssize(states),
                             [&](Index i) { return greatest[states[i].element.variable]; });
}

/// Whether the cubic with these slopes at its ends, which rises by `rise`, turns twice in between.
bool hides_turns(double first, double last, double rise) {
  const double a = 3 * (first + last) - 6 * rise;
  const double b = 6 * rise - 4 * first - 2 * last;
  const double vertex = -b / (2 * a);
  return first * last > 0 && vertex > 0 && vertex < 1 &&
         (first + b * vertex / 2) / first < 0.5 * std::min(1.0, last / first);
}

}  // namespace

std::optional<Vector> root_on_plane(System& system, const Vector& guess, const Vector& normal,
                                    const Vector& sizes, NewtonLimits limits) {
  OnPlane on_plane(system, guess, normal);
  return solve_by_newton(on_plane, guess, sizes, limits);
}

Continuation::Continuation(System& system, const Linearisation& model, const Vector& root, double goal)
    : system_(system),
      states_(model.states()),
      origin_(root),
      peaks_(root.cwiseAbs()),
      travels_(Vector::Zero(root.size())),
      noise_(Vector::Zero(root.size())),
      length_(kFirstLength) {
  const double start = root[root.size() - 1];
  span_ = std::abs(goal - start);
  // Over many decades, the parameter is measured against itself.
  least_parameter_scale_ =
      std::max(std::min(std::abs(start), std::abs(goal)), start * goal > 0 ? 0 : 1e-3 * span_);
  const Vector heading = along_parameter(root.size()) * (goal > start ? 1 : -1);
  accept({root, heading});
  accept({root, any_tangent(root, heading).value_or(heading)});
}

/// If the branch lies in the plane of that normal, as at a fold, any other plane cuts it.
std::optional<Vector> Continuation::any_tangent(const Vector& y, Vector normal) {
  if (std::optional<Vector> tangent = tangent_at(y, normal)) return tangent;
  for (Index i = 0; i < y.size(); ++i)
    normal[i] = (2 + implicit::irregular(i)) / (scales_[i] > 0 ? scales_[i] : 1);
  return tangent_at(y, normal);
}

double Continuation::length_of(const Vector& change) const {
  return (scales_.array() > 0).select(change.array().abs() / scales_.array(), 0.0).maxCoeff();
}

/// The states together weigh as much as the parameter, however many they are.
Vector Continuation::normal_to(const Vector& direction) const {
  Vector normal = (scales_.array() > 0).select(direction.array() / scales_.array() / scales_.array(), 0.0);
  const Index states = normal.size() - 1;
  const double largest = length_of(direction - along_parameter(states + 1) * direction[states]);
  const double squares = normal.head(states).dot(direction.head(states));
  if (squares > 0) normal.head(states) *= largest * largest / squares;
  return normal;
}

std::optional<Vector> Continuation::tangent_at(const Vector& y, const Vector& normal) {
  OnPlane system(system_, y, normal);
  system.move_to(y);
  const SparseLu matrix(system.jacobian(y), y.cwiseAbs().cwiseMax(1e-3 * peaks_));
  if (matrix.is_singular()) return std::nullopt;
  Vector tangent = matrix.solve(along_parameter(y.size()));
  if (!tangent.allFinite()) return std::nullopt;
  Vector errors = system.rounding(y);
  for (Index i = 0; i < errors.size(); ++i)
    errors[i] *= std::isfinite(errors[i]) ? 1e-16 * implicit::irregular(i) : 0;
  noise_ = matrix.solve(errors.array().isFinite().select(errors, 0.0)).cwiseAbs();
  return tangent;
}

std::optional<Knot> Continuation::corrected(const Vector& guess, const Vector& normal) {
  const std::optional<Vector> root =
      root_on_plane(system_, guess, normal, knot_.y.cwiseAbs(), {.iterations = 15, .least_damping = 0.2});
  if (!root || !system_.admits(*root)) return std::nullopt;
  const std::optional<Vector> tangent = tangent_at(*root, normal);
  if (!tangent) return std::nullopt;
  return Knot{*root, *tangent / length_of(*tangent)};
}

/// A state's scale is its size, but not far below its own peak or that of its array. It is less if the state
/// has travelled less, as one with a large offset does.
void Continuation::accept(Knot next) {
  const Index states = std::ssize(states_);
  peaks_ = peaks_.cwiseMax(next.y.cwiseAbs());
  travels_ = travels_.cwiseMax((next.y - origin_).cwiseAbs());
  const Vector array_peaks = greatest_of_arrays(peaks_, states_);
  const Vector array_travels = greatest_of_arrays(travels_, states_);
  scales_ = next.y.cwiseAbs().cwiseMax(0.2 * peaks_);
  for (Index i = 0; i < states; ++i) {
    const double noise = std::max(noise_[i], 1e-16 * peaks_[i]);
    double scale = std::max(scales_[i], 0.02 * array_peaks[i]);
    if (array_travels[i] > 1e3 * noise) scale = std::min(scale, 2 * array_travels[i]);
    scales_[i] = peaks_[i] > 1e3 * noise ? std::max(scale, 1e7 * noise) : 0;
  }
  const double own_size = std::max(std::abs(next.parameter()), least_parameter_scale_);
  scales_[states] = std::min(span_ / kParameterLengths, 2 * own_size);
  // From a fold at 0, nothing moves that has a size yet.
  if (length_of(next.tangent) == 0) scales_ = scales_.cwiseMax(next.tangent.cwiseAbs());
  next.tangent /= length_of(next.tangent);
  knot_ = std::move(next);
}

/// Above 1 if the step is too long to be sure that it has stayed on the branch, and passed over no two folds.
double Continuation::roughness_of(const Knot& next, double length) const {
  const Vector normal = normal_to(knot_.tangent);
  const Vector tangent = next.tangent * (normal.dot(knot_.tangent) / normal.dot(next.tangent));
  const Index last = tangent.size() - 1;
  const double rise = next.parameter() - knot_.parameter();
  const bool is_resolved = std::abs(rise) > 1e3 * noise_[last] + 1e-12 * std::abs(next.parameter());
  if (is_resolved && length > 1e-6 && hides_turns(length * knot_.advance(), length * tangent[last], rise))
    return 2;
  const double miss = length_of(next.y - knot_.y - length * knot_.tangent);
  return std::max(length_of(tangent - knot_.tangent), 2 * miss / std::max(length, 1e-4)) / kLargestTurn;
}

bool Continuation::step(double longest) {
  has_turned_corner_ = false;
  for (length_ = std::min(length_, longest); length_ >= kShortest;) {
    std::optional<Knot> next = corrected(knot_.y + length_ * knot_.tangent, normal_to(knot_.tangent));
    const double roughness = next ? roughness_of(*next, length_) : HUGE_VAL;
    const double tried = std::exchange(length_, length_ * std::clamp(0.7 / roughness, 0.3, 2.0));
    if (!(roughness <= 1)) {
      length_ = std::min(0.5 * tried, length_);
      continue;
    }
    last_length_ = tried;
    accept(std::move(*next));
    return true;
  }
  return turn_corner();
}

/// Just past a corner the equations have other slopes. The branch leaves along their tangent, one way or the
/// other, even if that leads backwards.
bool Continuation::turn_corner() {
  const Vector past = knot_.y + 100 * kShortest * knot_.tangent;
  std::optional<Vector> heading = any_tangent(past, normal_to(knot_.tangent));
  if (!heading) return false;
  *heading /= length_of(*heading);
  for (const double length : {1e-6, -1e-6, 1e-3, -1e-3}) {
    const Vector direction = std::copysign(1, length) * *heading;
    std::optional<Knot> next = corrected(past + length * *heading, normal_to(direction));
    if (!next || length_of(next->tangent - direction) > 0.5 ||
        length_of(next->tangent + knot_.tangent) < 1e-3 ||
        length_of(next->y - knot_.y) > 2 * std::abs(length))
      continue;
    last_length_ = std::abs(length);
    length_ = kFirstLength;
    has_turned_corner_ = true;
    accept(std::move(*next));
    return true;
  }
  return false;
}

Knot Continuation::between(const Knot& a, const Knot& b, double share) {
  const Vector chord = b.y - a.y;
  const double length = length_of(chord);
  // Hermite's cubic.
  const Vector bend = (1 - share) * (a.tangent * (length / length_of(a.tangent)) - chord) -
                      share * (b.tangent * (length / length_of(b.tangent)) - chord);
  const Knot estimate{a.y + share * chord + share * (1 - share) * bend,
                      (1 - share) * a.tangent + share * b.tangent};
  return corrected(estimate.y, normal_to(chord)).value_or(estimate);
}

std::optional<Knot> Continuation::at_parameter(const Knot& guess) {
  std::optional<Knot> knot =
      corrected(guess.y, along_parameter(guess.y.size()) * (guess.advance() < 0 ? -1 : 1));
  if (knot) knot->y.tail(1) = guess.y.tail(1);
  return knot;
}

}  // namespace orrery::analysis
