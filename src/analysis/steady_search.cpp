// Newton's method comes first, as it finds unstable states too. The model's own motion decides where that
// fails, where it ends among a continuum of roots, and where it takes a state to a sign that it cannot have.

#include "analysis/steady_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/homotopy.hpp"
#include "analysis/motion.hpp"
#include "runtime/breakdown.hpp"

namespace orrery::analysis {
namespace {

using Eigen::Index;

constexpr double kSpanFactor = 16;
constexpr int kSpans = 20;
constexpr int kMostRounds = 100;

/// The same equations, for the states alone.
class WithFixedInputs : public System {
 public:
  explicit WithFixedInputs(Balance& balance) : balance_(balance), size_(balance.states()) {}

  [[nodiscard]] Vector whole(const Vector& y) const { return balance_.with_inputs(y); }
  void move_to(const Vector& y) override { balance_.move_to(whole(y)); }
  Vector residual(const Vector& y) override { return balance_.residual(whole(y)).head(size_); }
  Sparse jacobian(const Vector& y) override {
    return balance_.jacobian(whole(y)).topLeftCorner(size_, size_);
  }
  Vector rounding(const Vector& y) override { return balance_.rounding(whole(y)).head(size_); }

 private:
  Balance& balance_;
  Index size_;
};

class Search {
 public:
  explicit Search(Balance& balance)
      : balance_(balance), model_(balance.model()), start_(model_.present()), sizes_(start_.cwiseAbs()) {}

  Rest run() {
    const std::optional<Vector> root = solve(start_);
    if (root && *root == start_) return {*root};
    const bool may_stick = root && !trims() && is_on_jump(*root);
    if (root && is_reachable(*root) &&
        (trims() || (keeps_signs(*root, true) && balance_.is_isolated(*root) && !may_stick)))
      return {*root};
    fallback_ = root;
    Motion motion(model_);
    ends_ = {start_};
    double span = model_.count(State::Kind::Integrated) > 0 ? 1 / balance_.fastest_rate() : 1;
    for (int i = 0; i < kSpans; ++i, span *= kSpanFactor) {
      const std::optional<Vector> end = motion.after(span);
      if (!end) break;
      sizes_ = sizes_.cwiseMax(end->cwiseAbs());
      ends_.push_back(*end);
      if (const std::optional<Vector> limit = limit_of_motion(span)) return {*limit};
      if (may_stick && i > 2 && are_near(*end, ends_[i], 1e-12)) return {*end, false};
    }
    if (!trims() && std::ssize(ends_) > kSpans && are_near(ends_.back(), ends_[kSpans - 2], 1e-9))
      return {ends_.back(), false};
    search_elsewhere();
    // Motion that stays bounded has a steady state of its own, for which one of other signs is no stand-in.
    if (fallback_ && (trims() || motion.has_failed() || !is_bounded() || keeps_signs(*fallback_) ||
                      may_fall_somewhere(*fallback_)))
      return {*fallback_};
    throw failure();
  }

 private:
  [[nodiscard]] bool trims() const { return model_.outputs() > 0; }

  std::optional<Vector> solve(const Vector& from, NewtonLimits limits = {}) {
    std::optional<Vector> root;
    if (trims()) {
      root = solve_by_newton(balance_, from, sizes_, limits);
    } else {
      WithFixedInputs system(balance_);
      root = solve_by_newton(system, from.head(balance_.states()), sizes_.head(balance_.states()), limits);
      if (root) root = system.whole(*root);
    }
    return root && balance_.admits(*root) ? root : std::nullopt;
  }

  [[nodiscard]] bool are_near(const Vector& a, const Vector& b, double tolerance) const {
    return ((a - b).array().abs() <= tolerance * sizes_.array().max(a.array().abs())).all();
  }

  [[nodiscard]] bool is_bounded() const {
    const auto size_of = [](const Vector& end) { return end.lpNorm<Eigen::Infinity>(); };
    return ends_.size() > 1 && size_of(ends_.back()) <= 2 * size_of(*std::ranges::max_element(
                                                                ends_.begin(), ends_.end() - 1, {}, size_of));
  }

  /// There a slide may hold the model anywhere nearby, as dry friction does. A jump does not shrink with the
  /// move.
  bool is_on_jump(const Vector& root) {
    const Index states = balance_.states();
    const Vector level = model_.results(root);
    const Vector noise = 1e-13 * model_.rounding(root, sizes_);
    const auto change_over = [&](double share) {
      Vector point = root;
      point.head(states).array() += share * (root.cwiseAbs().cwiseMax(sizes_).head(states).array() + 1e-60);
      return (model_.results(point) - level).cwiseAbs().eval();
    };
    return std::ranges::any_of(std::array{1e-9, -1e-9}, [&](double share) {
      return (change_over(1e-3 * share).array() > noise.cwiseMax(0.9 * change_over(share)).array()).any();
    });
  }

  bool is_reachable(const Vector& root) { return keeps_signs(root) && !is_false_extinction(root); }

  /// False if a state has become negative although it acts on itself and does not fall when it is 0, like a
  /// concentration. Those that do fall may take others with them. If `is_strict`, one must fall at the start.
  bool keeps_signs(const Vector& root, bool is_strict = false) {
    const auto states = static_cast<Index>(model_.count(State::Kind::Integrated));
    const Vector x = balance_.limited(root);
    Eigen::Array<bool, Eigen::Dynamic, 1> in_doubt = (x.array() < 0 && start_.array() >= 0).head(states);
    const Index crossed = in_doubt.count();
    if (crossed == 0) return true;
    in_doubt = in_doubt && Vector(model_.jacobian(x).diagonal()).head(states).array() != 0;
    const auto clear_at = [&](Vector border) {
      border.head(states) = in_doubt.select(0.0, border.head(states));
      in_doubt = in_doubt && !(model_.results(border).head(states).array() < 0);
    };
    clear_at(start_);
    if (is_strict && in_doubt.count() == crossed) return false;
    for (int round = 0; round < kMostRounds && in_doubt.any(); ++round) {
      const Index before = in_doubt.count();
      clear_at(x);
      if (in_doubt.count() == before) return false;
    }
    return true;
  }

  /// Whether one of the states that are negative at the root falls through 0 where the others are larger.
  bool may_fall_somewhere(const Vector& root) {
    std::vector<Vector> points = ends_;
    for (const double factor : {1.0, 1e3, 1e6}) points.push_back(scaled_start(factor, 0));
    int tried = 0;
    for (Index i = 0; i < balance_.states() && tried < kMostRounds; ++i) {
      if (!(root[i] < 0 && start_[i] >= 0)) continue;
      ++tried;
      for (Vector point : points) {
        if (point[i] < -1e-6 * sizes_[i]) return true;
        point[i] = 0;
        if (model_.results(point)[i] < -1e-6 * model_.rounding(point, sizes_)[i]) return true;
      }
    }
    return false;
  }

  /// Whether a population has died out although the least of it would grow.
  bool is_false_extinction(const Vector& root) {
    if (!(root.array() == 0 && start_.array() > 0).any()) return false;
    const Rows slopes = model_.jacobian(root).leftCols(balance_.states()).pruned();
    for (Index i = 0; i < balance_.states(); ++i) {
      const double neutral = model_.states()[i].kind == State::Kind::Integrated ? 0 : 1;
      if (root[i] == 0 && start_[i] > 0 && slopes.row(i).nonZeros() == 1 && slopes.coeff(i, i) > neutral)
        return true;
    }
    return false;
  }

  /// Keeps the root that Newton's method finds from there, if it is the best so far. True if it will do.
  bool try_from(const Vector& point) {
    if (fallback_ && is_reachable(*fallback_)) return true;
    const std::optional<Vector> root = solve(point, {.iterations = 60});
    if (!root || !balance_.is_isolated(*root)) return false;
    const bool will_do = is_reachable(*root);
    if (will_do || !fallback_) fallback_ = root;
    return will_do;
  }

  /// The root at which the motion has arrived, if it has. Any other is kept in case it never does.
  std::optional<Vector> limit_of_motion(double span) {
    const Vector& end = ends_.back();
    const bool has_slowed = are_near(end, ends_[ends_.size() - 2], 1e-3);
    if (balance_.totals() > 0 && !balance_.admits(end)) balance_.renew_totals(end);
    if (has_slowed && !trims()) {
      for (const double shift : {1 / span, 0.0}) {
        balance_.shift = shift;
        const std::optional<Vector> root = solve(end, {.iterations = 50, .least_damping = 1e-3});
        balance_.shift = 0;
        if (root && are_near(balance_.limited(*root), end, 1e-6)) return root;
      }
    }
    return try_from(end) && trims() ? fallback_ : std::nullopt;
  }

  /// The start may be a singular point, or far from the scale of the answer.
  void search_elsewhere() {
    if (try_from(scaled_start(1, 0))) return;
    follow_homotopy(balance_, [this](const Vector& point) { return try_from(point); });
    int number = 0;
    for (const double factor : {1.0, 10.0, 0.1, 1e3, 1e-3, -1.0}) try_from(scaled_start(factor, ++number));
  }

  [[nodiscard]] Vector scaled_start(double factor, int number) const {
    Vector point = balance_.generic_point(start_, number);
    point.head(balance_.states()) *= factor;
    return point;
  }

  /// Blames the state that has moved most in the last span.
  runtime::Breakdown failure() {
    const syntax::Location where = model_.subject().where;
    const Vector& end = ends_.back();
    if (trims()) {
      const bool is_determined = balance_.is_isolated(scaled_start(1, 0)) || balance_.is_isolated(end);
      return {where, "found no steady state at which the conditions hold",
              is_determined
                  ? "they may be out of reach; if not, start nearer to the answer"
                  : "the conditions do not determine the names after `over`; check that each acts on one"};
    }
    const Vector change = ends_.size() > 1 ? Vector(end - ends_[ends_.size() - 2]) : balance_.changes(end);
    const Index states = balance_.states();
    Index worst = 0;
    (change.head(states).array().abs() / (sizes_.head(states).array() + 1e-300)).maxCoeff(&worst);
    const std::string name = model_.name_of(worst);
    const bool grows = ends_.size() > 3 && std::abs(end[worst]) >= sizes_[worst] &&
                       std::abs(end[worst]) > 2 * std::abs(ends_[ends_.size() - 2][worst]);
    return {
        where,
        fmt::format("found no steady state: {} {}", name,
                    grows ? "grows without bound" : "does not come to rest"),
        grows
            ? fmt::format(
                  "if {} only adds something up, leave its equation out; else start nearer to a steady state",
                  name)
            : "there may be none; if there is one, start nearer to it"};
  }

  Balance& balance_;
  Linearisation& model_;
  const Vector& start_;
  Vector sizes_;
  std::vector<Vector> ends_;  ///< Of ever longer runs
  std::optional<Vector> fallback_;
};

}  // namespace

void require_no_rings(const Subject& subject) {
  if (subject.model.rings.empty()) return;
  throw syntax::Error(subject.where, "this statement cannot see through `delay` or `tdelay`",
                      "put `delayed`, or Delay blocks, in its place");
}

void require_states(const Linearisation& model) {
  require_no_rings(model.subject());
  if (model.states().size() + model.outputs() > 0) return;
  throw syntax::Error(model.subject().where, "this segment has no states",
                      "it needs d/dt, or a difference equation");
}

void require_parameters(const Linearisation& model, std::string_view verb) {
  for (std::size_t i = 0; i < model.inputs().size(); ++i) {
    if (model.inputs()[i].is_parameter) continue;
    throw syntax::Error(model.subject().where,
                        fmt::format("the segment computes '{}', so it cannot be {}",
                                    model.name_of(model.states().size() + i), verb),
                        "name a parameter, which only the script sets");
  }
}

Rest find_rest(Balance& balance) { return Search(balance).run(); }

}  // namespace orrery::analysis
