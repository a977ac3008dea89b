#include "passes/switches.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "passes/slices.hpp"
#include "passes/switches/domains.hpp"
#include "passes/switches/latches.hpp"

namespace orrery::passes {
namespace {

using ir::Node;
using ir::Op;
using Scope = SwitchRoles::Scope;
using Timing = Equation::Timing;

/// Of a vector. Each is an event, which stops all the others.
constexpr std::int64_t kMostHeldCorners = 16;

/// Goes through the equations, and decides for each node whether it is held, checked along the step, or left.
class SwitchHolder {
 public:
  SwitchHolder(Model& model, Scope scope) : d_(model, scope), has_value_(model.variables.size()) {}

  void hold() {
    for (Equation& equation : std::exchange(d_.model.equations, {})) {
      d_.owner = &equation;
      select_in_place_of_guard(equation);
      const bool is_watched = equation.timing == Timing::Continuous && d_.has_role(roles_.watched) &&
                              equation.extents[1] == 1 && equation.is_watched;
      if (is_watched && roles_.scope == Scope::All)
        equation.value = domains_.with_spared_roots(equation.value);
      d_.add(domains_.kept_in_domain(is_watched ? held(equation) : equation, equation));
    }
    drop_unused_sides();
  }

 private:
  /// An `if` cannot be a ramp. But where it only replaces a value from above, a selection does the same.
  void select_in_place_of_guard(Equation& equation) {
    if (equation.timing != Timing::Continuous || d_.model.variables[equation.variable()].size > 0) return;
    char& has_value = has_value_[equation.variable()];
    if (equation.guard.is_true()) has_value = 1;
    if (has_value == 0 || equation.repeat_while || equation.reduction ||
        !reads_any(equation.guard, roles_.from_ramps))
      return;
    equation.value =
        select(std::exchange(equation.guard, Expr::truth(true)), equation.value, equation.target);
  }

  Equation held(const Equation& original) {
    const bool feeds_switch = d_.has_role(roles_.to_switches);
    checks_extrema_ = d_.has_role(roles_.to_rates) && !d_.has_role(roles_.is_state);
    checks_phases_ =
        roles_.scope == Scope::All && (feeds_switch || has_in_argument(original.value, {Op::Sin, Op::Cos}));
    holds_abs_ = feeds_switch || has_in_argument(original.value, {Op::Abs});
    if (reads_any(original.value, roles_.may_overrun)) note_overrun();
    latches_.begin_equation();
    blends_.begin(original);

    Equation equation = original;
    equation.value = ir::Rewriter([this](const Expr& expr) {
      return blends_.mean_of(expr, blends_.follows(expr) ? expr : held(expr));
    })(original.value);
    blends_.end(equation, [this](const Expr& side) {
      Expr kept = d_.computed(side);
      roles_.moving[kept->access.variable] = 1;
      sides_.push_back(kept->access.variable);
      return kept;
    });
    if (reads_any(equation.value, roles_.from_ramps)) roles_.from_ramps[equation.variable()] = 1;
    return equation;
  }

  Expr held(const Expr& expr) {
    const std::vector<Expr>& in = expr->operands;
    if (expr->kind == Node::Kind::Search && reads_any(in[0], roles_.moving)) {
      note_overrun();
      return latches_.held_interval(expr);
    }
    if (expr->kind != Node::Kind::Apply || !is_of_interest(expr->op) || !reads_any(expr, roles_.moving))
      return expr;
    switch (expr->op) {
      case Op::Less: return latches_.is_less(in[0], in[1]);
      case Op::LessEqual: return latches_.is_positive(in[0] - in[1], true);
      case Op::Equal: return may_stay_equal(expr) ? latches_.is_positive(abs(in[0] - in[1]), true) : expr;
      case Op::Floor: return latches_.stair_of(in[0]);
      case Op::Exp:
        if (checks_extrema_ && may_make_pulse(in[0])) add_extremum(model::Extremum::Kind::Exponent, in[0]);
        return expr;
      case Op::Sin:
      case Op::Cos:
        if (checks_phases_) add_extremum(model::Extremum::Kind::Phase, in[0]);
        return expr;
      default: return reads_any(expr, roles_.from_states) ? corner_of_states(expr) : corner_in_time(expr);
    }
  }

  static bool is_of_interest(Op op) {
    using enum Op;
    return std::ranges::count(std::array{Less, LessEqual, Equal, Floor, Exp, Sin, Cos, Min, Max, Abs}, op) >
           0;
  }

  [[nodiscard]] bool may_stay_equal(const Expr& equality) const {
    return d_.has_role(roles_.to_rates) &&
           (reads_any(equality, roles_.from_ramps) || roles_.may_rest(equality));
  }

  /// An exponent that only follows the states is resolved with them.
  [[nodiscard]] bool may_make_pulse(const Expr& exponent) const {
    return !reads_any(exponent, roles_.from_states) || roles_.may_turn(exponent) || roles_.may_rest(exponent);
  }

  Expr corner_in_time(const Expr& corner) {
    const std::vector<Expr>& in = corner->operands;
    note_overrun();
    if (corner->op == Op::Abs) return select(latches_.is_positive(in[0], false), in[0], -in[0]);
    return select(latches_.is_positive(corner->op == Op::Min ? in[1] - in[0] : in[0] - in[1], false), in[0],
                  in[1]);
  }

  /// Events would be too many for the corners of a long vector. So error control deals with them, and is kept
  /// from stepping over one unawares. That needs smooth arguments, as does the search for events, so an `abs`
  /// within one is held.
  Expr corner_of_states(const Expr& corner) {
    const std::vector<Expr>& in = corner->operands;
    if (corner->op != Op::Abs) {
      if (checks_extrema_) add_extremum(model::Extremum::Kind::Corner, in[0] - in[1]);
      return corner;
    }
    const bool is_long = corner->axes != 0 && d_.owner->extents[0] > kMostHeldCorners;
    if (!holds_abs_ || is_long || latches_.resets(in[0])) return corner;
    note_overrun();
    return latches_.held_abs(in[0]);
  }

  void note_overrun() { roles_.may_overrun[d_.owner->variable()] = 1; }

  void add_extremum(model::Extremum::Kind kind, const Expr& value) {
    d_.model.extrema.push_back({kind, d_.computed(value)->access.variable,
                                d_.computed(d_.magnitude(value), value)->access.variable,
                                reads_any(value, roles_.from_ramps)});
  }

  void drop_unused_sides() {
    std::vector<char> used(d_.model.variables.size(), 1);
    for (const int side : sides_) used[side] = 0;
    Slice all;
    for (const Equation& equation : d_.model.equations) all.push_back(&equation);
    slice(all, used);
    std::erase_if(d_.model.equations,
                  [&](const Equation& equation) { return used[equation.variable()] == 0; });
    for (const int side : sides_) {
      if (used[side] == 0) d_.model.variables[side].size = 0;
    }
  }

  Draft d_;
  SwitchRoles& roles_ = d_.roles;
  Blends blends_{d_.scales, roles_.moving};
  Latches latches_{d_, blends_};
  Domains domains_{d_};
  std::vector<char> has_value_;  ///< From an equation so far that no guard governs
  std::vector<int> sides_;       ///< The variables that `blends_` asked for
  // Of the present equation.
  bool checks_extrema_ = false;
  bool checks_phases_ = false;
  bool holds_abs_ = false;
};

}  // namespace

void hold_conditions(Model& model) {
  if (!model.conditions.empty()) SwitchHolder(model, Scope::Conditions).hold();
}

void hold_all_switches(Model& model) { SwitchHolder(model, Scope::All).hold(); }

}  // namespace orrery::passes
