#include "passes/hybrid/extraction.hpp"

#include <algorithm>
#include <utility>

#include "passes/marks.hpp"

namespace orrery::passes {
namespace {

using ir::Node;
using ir::Op;
using Timing = Equation::Timing;

/// An event stops all the states, so its cost grows with the model. Beyond this many corners, those that only
/// feed derivatives are left to error control, which passes many in one step.
constexpr std::int64_t kMostHeldCorners = 64;

bool is_jump(const Expr& expr) {
  return expr->kind == Node::Kind::Search || applies(expr, {Op::Less, Op::LessEqual, Op::Equal, Op::Floor});
}

bool contains(const Expr& value, bool (*matches)(const Expr&)) {
  bool found = false;
  visit(value, [&](const Expr& expr) { found = found || matches(expr); });
  return found;
}

/// sqrt(x^2) is |x|.
bool is_corner(const Expr& expr) {
  if (!applies(expr, {Op::Sqrt})) return applies(expr, {Op::Min, Op::Max, Op::Abs});
  const Expr& radicand = expr->operands[0];
  return applies(radicand, {Op::Multiply}) && are_same(radicand->operands[0], radicand->operands[1]);
}

class Extractor {
 public:
  Extractor(Model& model, Scope scope) : model_(model), scope_(scope) {
    const Equations continuous = continuous_part(model);
    from_states_ = Marks::of_states(model, false).forward(model, continuous);
    moving_ = Marks::of_states(model, true).forward(model, continuous);
    for (const Equation& equation : continuous) {
      const bool is_piecewise = contains(equation.value, is_jump) || contains(equation.value, is_corner);
      if (is_piecewise && moving_.has(equation.variable())) may_rest_.add(equation.variable());
    }
    may_rest_ = may_rest_.forward(model, continuous);
    for (const int condition : model.conditions) watched_.add(condition);
    if (scope != Scope::Conditions) find_roles(continuous);
    // A guard that closed within a step would leave its conditions half searched, and stale values behind.
    for (const Equation& equation : continuous) {
      const bool lasts = scope == Scope::All && model.variables[equation.variable()].is_named();
      if (lasts || watched_.has(equation.variable())) watched_.add_reads(equation.guard);
    }
    if (scope == Scope::All) watched_ = watched_.backward(model, continuous);
  }

  std::vector<Switch> extract() {
    for (Equation& equation : std::exchange(model_.equations, {})) {
      if (is_watched(equation)) {
        signs_.clear();
        const int target = equation.variable();
        const bool holds_corners = has_few_corners_ || to_memories_.has(target) || to_jumps_.has(target);
        equation.value = ir::Rewriter([&](const Expr& expr) {
          const bool is_held = is_corner(expr) ? holds_corners && feeds_states(target) : is_jump(expr);
          return is_held && moving_.is_read_by(expr) ? held(expr, equation) : expr;
        })(equation.value);
      }
      model_.equations.push_back(std::move(equation));
    }
    return std::move(switches_);
  }

 private:
  void find_roles(const Equations& continuous) {
    const Marks states = Marks::of_states(model_, false);
    if (scope_ == Scope::All) to_memories_ = Marks(Slices(model_).recursive);
    Equations definitions;
    for (const Equation& equation : continuous) {
      states.has(equation.variable()) ? to_memories_.add(equation.variable())
                                      : definitions.push_back(equation);
    }
    to_memories_ = to_memories_.backward(model_, continuous);
    if (scope_ != Scope::All) {
      for (const Equation& equation : continuous) {
        if (to_memories_.has(equation.variable())) watched_.add(equation.variable());
      }
      return;
    }
    for (const model::State& state : model_.states) to_rates_.add(state.rate);
    for (const model::TransportDelay& delay : model_.delays) to_rates_.add(delay.input);
    to_rates_ = to_rates_.backward(model_, definitions);
    for (const int condition : model_.terminators) watched_.add(condition);

    std::int64_t corners = 0;
    for (const Equation& equation : continuous) {
      if (!feeds_states(equation.variable())) continue;
      watched_.add(equation.variable());
      visit(equation.value, [&](const Expr& expr) {
        if (is_corner(expr)) corners += expr->axes != 0 ? equation.extents[0] : 1;
        if (!is_jump(expr) || !from_states_.is_read_by(expr)) return;
        to_jumps_.add_reads(expr);
        if (contains(expr, is_corner)) to_jumps_.add(equation.variable());
      });
    }
    to_jumps_ = to_jumps_.backward(model_, continuous);
    has_few_corners_ = corners <= kMostHeldCorners;
  }

  [[nodiscard]] bool feeds_states(int variable) const {
    return to_rates_.has(variable) || to_memories_.has(variable);
  }

  [[nodiscard]] bool is_watched(const Equation& equation) const {
    return equation.timing == Timing::Continuous && watched_.has(equation.variable()) &&
           equation.extents[1] == 1 && equation.is_watched && !equation.in_order;
  }

  Expr held(const Expr& expr, const Equation& owner) {
    const ir::Operands& in = expr->operands;
    if (expr->kind == Node::Kind::Search) return mode_of(Switch::Kind::Interval, in[0], owner, expr);
    using enum Switch::Kind;
    switch (expr->op) {
      case Op::Floor: return mode_of(Floor, in[0], owner, 0.0);
      case Op::Less: return is_below(Comparison, in[0], in[1], owner);
      case Op::LessEqual: return sign_of(Comparison, in[0], in[1], -1, owner) <= 0.0;
      // Smooth values are equal only in passing, as where `sinc` avoids 0/0.
      case Op::Equal:
        return may_rest_.is_read_by(expr) ? equal(sign_of(Comparison, in[0], in[1], 0, owner), 0.0) : expr;
      case Op::Min: return select(is_below(Corner, in[0], in[1], owner), in[0], in[1]);
      case Op::Max: {
        const Expr is_first = is_below(Corner, in[1], in[0], owner);
        return select(in[0].number() >= 0.0 || in[1].number() >= 0.0 ? rectifier(is_first) : is_first, in[0],
                      in[1]);
      }
      default: {
        const Expr x = expr->op == Op::Sqrt ? in[0]->operands[0] : in[0];
        return select(rectifier(is_below(Corner, x, 0.0, owner)), -x, x);
      }
    }
  }

  Expr rectifier(const Expr& condition) { return switches_[latest_].rectifiers.emplace_back(condition); }

  Expr is_below(Switch::Kind kind, const Expr& a, const Expr& b, const Equation& owner) {
    return sign_of(kind, a, b, 1, owner) < 0.0;
  }

  /// The sign of a - b, for a use that cannot tell 0 from `zero`. One surface serves both comparisons of
  /// `sgn`.
  Expr sign_of(Switch::Kind kind, const Expr& a, const Expr& b, double zero, const Equation& owner) {
    for (const Sign& known : signs_) {
      Switch& shared = switches_[known.number];
      const bool is_same = are_same(known.a, a) && are_same(known.b, b);
      if (shared.kind != kind || !(is_same || (are_same(known.a, b) && are_same(known.b, a)))) continue;
      if (shared.zero != (is_same ? zero : -zero)) shared.zero = 0;
      latest_ = known.number;
      return is_same ? shared.mode : -shared.mode;
    }
    latest_ = switches_.size();
    signs_.push_back({a, b, latest_});
    const Expr mode = mode_of(kind, a - b, owner, 0.0);
    switches_.back().zero = zero;
    return mode;
  }

  Expr mode_of(Switch::Kind kind, const Expr& x, const Equation& owner, const Expr& search) {
    // Where a guard is closed on one side of a slide, the other side still needs the mode.
    const Writer out = Writer(model_, model_.equations, Timing::Continuous)
                           .during(scope_ == Scope::All ? Expr::truth(true) : owner.guard);
    Switch& added =
        switches_.emplace_back(kind, out.stored(x, x->axes != 0 ? owner.extents[0] : 0), search, out);
    added.follows_states = from_states_.is_read_by(x);
    added.feeds_rates = to_rates_.has(owner.variable());
    added.feeds_memory = to_memories_.has(owner.variable());
    added.may_rest = kind != Switch::Kind::Corner && !added.feeds_memory &&
                     (may_rest_.is_read_by(x) || contains(x, is_corner));
    may_rest_.add(variable_of(added.mode));
    return added.mode;
  }

  struct Sign {
    Expr a;
    Expr b;
    std::size_t number;  ///< Of its switch
  };

  Model& model_;
  Scope scope_;
  Marks moving_;
  Marks from_states_;
  Marks may_rest_;  ///< It follows from a jump or a corner
  Marks to_rates_;  ///< Other than through an assignment to a state
  Marks to_memories_;
  Marks to_jumps_;  ///< Those that may slide, for which the corners in their arguments must be held
  Marks watched_;
  bool has_few_corners_ = false;
  std::vector<Switch> switches_;
  std::size_t latest_ = 0;   ///< The switch that `sign_of` last used
  std::vector<Sign> signs_;  ///< Of the present equation
};

}  // namespace

std::vector<Switch> extract_switches(Model& model, Scope scope) {
  if (scope == Scope::Conditions && model.conditions.empty()) return {};
  return Extractor(model, scope).extract();
}

}  // namespace orrery::passes
