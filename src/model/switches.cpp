#include "model/switches.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "model/blends.hpp"
#include "model/passes.hpp"
#include "model/scales.hpp"
#include "model/switch_roles.hpp"

namespace orrery::model {
namespace {

using ir::Node;
using ir::Op;
using Timing = Equation::Timing;

constexpr double kFar = std::numeric_limits<double>::infinity();
/// What rounding builds up to in a state over some thousands of steps, relative to its size.
constexpr double kRounding = 0x1p-44;

bool has_table(const Equation& equation) {
  bool found = false;
  equation.for_each_read([&](const Node& node) { found = found || node.kind == Node::Kind::Search; });
  return found;
}

class Watcher {
 public:
  Watcher(Model& model, SwitchRoles::Scope scope)
      : model_(model),
        scope_(scope),
        roles_(model, scope),
        from_ramps_(model.variables.size()),
        is_state_(from_ramps_) {
    for (const State& state : model.states) is_state_[state.variable] = 1;
  }

  void watch() {
    for (const Equation& equation : std::exchange(model_.equations, {})) {
      const bool is_watched = equation.timing == Timing::Continuous &&
                              roles_.watched[equation.variable()] != 0 && equation.extents[1] == 1 &&
                              equation.is_watched;
      add(kept_in_domain(is_watched ? held(equation) : equation, equation));
    }
    drop_unused_sides();
  }

 private:
  void add(const Equation& equation) {
    model_.equations.push_back(equation);
    scales_.note_last_equation();
  }

  [[nodiscard]] Expr magnitude(const Expr& x) const { return scales_.magnitude(x, *owner_); }
  [[nodiscard]] bool has_role(const std::vector<char>& marks) const { return marks[owner_->variable()] != 0; }

  Equation held(const Equation& original) {
    owner_ = &original;
    checks_turns_ = has_role(roles_.to_rates) && !has_role(is_state_) && !has_table(original);
    holds_abs_ = has_role(roles_.to_switches) || has_in_argument(original.value, {Op::Abs});
    checks_phases_ = scope_ == SwitchRoles::Scope::All &&
                     (has_role(roles_.to_switches) || has_in_argument(original.value, {Op::Sin, Op::Cos}));
    Equation equation = original;
    blends_.begin(original);
    equation.value = ir::Rewriter([this](const Expr& expr) {
      return blends_.mean_of(expr, blends_.follows(expr) ? expr : held(expr));
    })(original.value);
    blends_.end(equation, [this](const Expr& side) {
      Expr kept = computed(side);
      roles_.moving[kept->access.variable] = 1;
      sides_.push_back(kept->access.variable);
      return kept;
    });
    if (reads_any(equation.value, from_ramps_)) from_ramps_[equation.variable()] = 1;
    return equation;
  }

  /// A held switch keeps a branch in use a little past its end, where a root or a logarithm may be undefined.
  /// The switch as it was written then decides.
  Equation kept_in_domain(Equation equation, const Equation& original) {
    const bool has_switch = !equation.value.is(original.value);
    if (has_switch && original.is_scalar()) as_written_[original.variable()] = original.value;
    if (roles_.from_partial[original.variable()] == 0 || original.timing != Timing::Continuous ||
        has_table(original))
      return equation;
    const auto is_defined = [&] { return equal(equation.value, equation.value); };
    if (has_switch) equation.value = select(is_defined(), equation.value, original.value);
    const Expr guard = ir::Rewriter([&](const Expr& expr) {
      const auto flag = expr->reads_memory() ? as_written_.find(expr->access.variable) : as_written_.end();
      return flag != as_written_.end() ? flag->second : expr;
    })(original.guard);
    if (!guard.is(original.guard) && original.is_scalar())
      equation.guard = original.guard && (guard || is_defined());
    return equation;
  }

  void drop_unused_sides() {
    std::vector<char> used(model_.variables.size(), 1);
    for (const int side : sides_) used[side] = 0;
    Pass all;
    for (const Equation& equation : model_.equations) all.push_back(&equation);
    slice(all, used);
    std::erase_if(model_.equations, [&](const Equation& equation) { return used[equation.variable()] == 0; });
    for (const int side : sides_) {
      if (used[side] == 0) model_.variables[side].size = 0;
    }
  }

  Expr held(const Expr& expr) {
    const std::vector<Expr>& in = expr->operands;
    if (expr->kind == Node::Kind::Search && reads_any(in[0], roles_.moving)) return held_interval(expr);
    if (expr->kind != Node::Kind::Apply) return expr;
    const Op op = expr->op;
    if (op == Op::Equal && has_role(roles_.to_rates) && reads_any(expr, from_ramps_))
      return is_positive(abs(in[0] - in[1]), true, 0);
    if (op == Op::Exp && checks_turns_ && roles_.may_turn(in[0])) add_turn(Turn::Kind::Exponent, in[0]);
    if ((op == Op::Sin || op == Op::Cos) && checks_phases_ && reads_any(expr, roles_.moving))
      add_turn(Turn::Kind::Phase, in[0]);
    const bool is_corner = op == Op::Min || op == Op::Max || op == Op::Abs;
    if ((!is_corner && op != Op::Less && op != Op::LessEqual && op != Op::Floor) ||
        !reads_any(expr, roles_.moving))
      return expr;
    if (is_corner && reads_any(expr, roles_.from_states)) return corner_of_states(expr);
    switch (op) {
      case Op::Less: return is_positive(in[1] - in[0], false);
      case Op::LessEqual: return is_positive(in[0] - in[1], true);
      case Op::Min: return select(is_positive(in[1] - in[0], false), in[0], in[1]);
      case Op::Max: return select(is_positive(in[0] - in[1], false), in[0], in[1]);
      case Op::Abs: return select(is_positive(in[0], false), in[0], -in[0]);
      default:
        if (resets(in[0])) return resetting_floor(in[0]);
        return slides(in[0]) ? sliding_floor(in[0]) : held_floor(in[0]);
    }
  }

  /// Events would be too many for the corners of a long vector, and would let `sqrt(lim(x))` see a negative
  /// number. So error control deals with them, and is kept from stepping over one unawares. That needs smooth
  /// arguments, as does the search for events, so an `abs` within one is held.
  Expr corner_of_states(const Expr& corner) {
    const std::vector<Expr>& in = corner->operands;
    if (corner->op == Op::Abs) {
      if (!holds_abs_ || resets(in[0])) return corner;
      return select(steady_side(add_watch(in[0]), magnitude(in[0]), false), in[0], -in[0]);
    }
    if (checks_turns_) add_turn(Turn::Kind::Corner, in[0] - in[1]);
    return corner;
  }

  void add_turn(Turn::Kind kind, const Expr& value) {
    model_.turns.push_back(
        {kind, computed(value)->access.variable, computed(magnitude(value), value)->access.variable});
  }

  [[nodiscard]] bool slides(const Expr& x) const {
    return has_role(roles_.to_rates) && !has_role(is_state_) && reads_any(x, roles_.from_states);
  }
  /// Whether the switch changes the state that it looks at, as in `x = mod(x, 1)`.
  [[nodiscard]] bool resets(const Expr& x) const {
    return has_role(roles_.to_assignments) && reads_any(x, roles_.from_assigned);
  }

  Expr variable(const Expr& like, Variable::Lifetime lifetime = Variable::Lifetime::Run) {
    const int added = model_.add("switch", lifetime, like->axes != 0 ? owner_->extents[0] : 0);
    model_.variables[added].where = owner_->where;
    roles_.resize(model_.variables.size());
    from_ramps_.resize(model_.variables.size());
    return model_.whole(added);
  }

  void assign(const Expr& target, const Expr& value, Timing timing = Timing::Latched) {
    add(equation(target, value, model_.variables[target->access.variable].size, timing, owner_->guard));
    model_.equations.back().where = owner_->where;
  }

  /// A new variable with the shape of `like`, which has `value` at every evaluation.
  Expr computed(const Expr& value, const std::optional<Expr>& like = {}) {
    Expr target = variable(like.value_or(value));
    assign(target, value, Timing::Continuous);
    return target;
  }

  struct Bounds {
    Expr value;
    Expr lower;
    Expr upper;
  };

  Bounds add_watch(const Expr& value) {
    Bounds bounds{computed(value), variable(value), variable(value)};
    model_.watches.push_back(
        {bounds.value->access.variable, bounds.lower->access.variable, bounds.upper->access.variable});
    return bounds;
  }

  Expr held_floor(const Expr& x) {
    const Bounds bounds = add_watch(-x);
    Expr stair = variable(x);
    assign(stair, floor(-bounds.value));
    confine(bounds, x, stair, stair + 1.0);
    return stair;
  }

  /// Bounds the watch of `-x`. An end that `x` only touches would be crossed by rounding again and again.
  void confine(const Bounds& bounds, const Expr& x, const Expr& from, const Expr& to) {
    const Expr noise = kRounding * magnitude(x);
    assign(bounds.upper, select(-bounds.value - from < noise, noise, 0.0) - from);
    assign(bounds.lower, select(to + bounds.value < noise, -noise, 0.0) - to);
  }

  /// The stair that `x` crossed last is a switch like any other, and so can slide.
  Expr sliding_floor(const Expr& x) {
    const Bounds bounds = add_watch(-x);
    const Expr stair = variable(x);
    const Expr now = -bounds.value;
    assign(stair, select(now < stair - 1.0, floor(now) + 1.0, select(now < stair + 1.0, stair, floor(now))));
    assign(bounds.upper, 1.0 - stair);
    assign(bounds.lower, -1.0 - stair);
    const Expr chosen = select(is_positive(stair - x, true), stair, stair - 1.0);
    return blends_.mean_of(chosen, chosen);
  }

  /// A state that has been put right on its own switch would cross it again at once, and for ever. So the
  /// switch is neither held nor watched in the step that follows, for which this gives it equal bounds.
  Expr is_held_unless(const Expr& is_on_switch, const Bounds& bounds, const Expr& lower, const Expr& upper) {
    model_.resets_states = true;
    assign(bounds.lower, select(is_on_switch, 0.0, lower));
    assign(bounds.upper, select(is_on_switch, 0.0, upper));
    return bounds.lower < bounds.upper;
  }

  Expr resetting_floor(const Expr& x) {
    const Bounds bounds = add_watch(-x);
    const Expr now = -bounds.value;
    const Expr stair = variable(x);
    assign(stair, floor(now));
    // Just below 0, `mod` would round up to its divisor. So the step ends a little further on.
    const Expr noise = kRounding * max(magnitude(x), 1.0);
    const Expr is_on_edge = min(now - stair, stair + 1.0 - now) <= 0.5 * noise;
    return select(is_held_unless(is_on_edge, bounds, -1.0 - stair - noise, noise - stair), stair, floor(now));
  }

  Expr resetting_side(const Bounds& bounds, const Expr& magnitude) {
    const Expr is_above = bounds.value > 0.0;
    const Expr is_held = is_held_unless(abs(bounds.value) <= kRounding * magnitude, bounds,
                                        select(is_above, 0.0, -kFar), select(is_above, kFar, 0.0));
    return (is_held && bounds.lower > -kFar) || (!is_held && is_above);
  }

  Expr held_interval(const Expr& search) {
    const Expr& x = search->operands[0];
    const auto abscissa = [&](const Expr& j) { return Expr::read(search->access, j); };
    const Bounds bounds = add_watch(-x);
    const Expr reach = slides(x) ? 8.0 * chatter_width(bounds, x) : 0.0;
    Expr interval = variable(search);
    assign(interval, search);
    confine(bounds, x, select(interval > 0.0, abscissa(interval), -kFar),
            select(interval < static_cast<double>(search->detail - 2), abscissa(interval + 1.0), kFar));
    if (!slides(x)) return interval;

    // At a jump that chatters, the empty interval between the equal abscissas is held. Its own switch slides.
    const Expr jump = variable(search);
    assign(jump, Expr::search(search->access, search->detail, x + reach));
    assign(jump, select(abscissa(jump) < abscissa(jump + 1.0), max(jump - 1.0, 0.0), jump));
    const Expr place = abscissa(jump);
    const Expr is_there = equal(place, abscissa(jump + 1.0)) && abs(x - place) < reach;
    assign(interval, select(is_there, jump, interval));
    assign(bounds.upper, select(is_there, 2.0 * reach - place, bounds.upper));
    assign(bounds.lower, select(is_there, -2.0 * reach - place, bounds.lower));
    return interval;
  }

  Expr plain_side(const Bounds& bounds, bool negated) {
    assign(bounds.lower, select(bounds.value > 0.0, 0.0, -kFar));
    assign(bounds.upper, select(bounds.value > 0.0, kFar, 0.0));
    return negated ? bounds.lower <= -kFar : bounds.lower > -kFar;
  }

  /// A motion along the switch changes sides by rounding. So a value that has crossed and come back without
  /// leaving its rounding error stays on that side until it does leave it, in either direction.
  Expr steady_side(const Bounds& bounds, const Expr& magnitude, bool negated) {
    const Expr& value = bounds.value;
    const auto remembered = [&] { return variable(value, Variable::Lifetime::Restarted); };
    const Expr side = remembered();
    const Expr flips = remembered();
    const Expr noise = remembered();
    assign(noise, max(kRounding * magnitude, select(flips > 0.0, noise, 0.0)));
    const Expr is_lost = -noise < value && value <= noise;
    const Expr sign = indicator(value > 0.0);
    assign(flips, select(is_lost, flips + abs(sign - side), 0.0));
    assign(side, select(flips > 2.0, side, sign));
    assign(flips, min(flips, 2.0));
    assign(bounds.lower, select(flips > 1.0, -noise, select(side > 0.0, 0.0, -kFar)));
    assign(bounds.upper, select(flips > 1.0, noise, select(side > 0.0, kFar, 0.0)));
    return negated ? side <= 0.0 : side > 0.0;
  }

  /// False if `x` only compares one term with 0, so that its sign is exact.
  [[nodiscard]] bool may_cancel(const Expr& x) const {
    const Expr size = magnitude(x);
    return size->kind != Node::Kind::Apply || size->op != Op::Abs;
  }

  /// `below` is the part of its ramp that lies below 0. Centred ramps on one surface agree, whichever way
  /// they face.
  Expr is_positive(const Expr& x, bool negated, double below = 0.5) {
    const Bounds bounds = add_watch(x);
    if (resets(x))
      return negated ? !resetting_side(bounds, magnitude(x)) : resetting_side(bounds, magnitude(x));
    if (!slides(x)) {
      // A state that a `when` puts back on its condition is not there by rounding.
      const bool is_plain = !may_cancel(x) || reads_any(x, roles_.from_jumping);
      return is_plain ? plain_side(bounds, negated) : steady_side(bounds, magnitude(x), negated);
    }
    const Expr width = chatter_width(bounds, x);
    const Expr& value = bounds.value;
    // A ramp is entered and left a little past its ends, so that rounding cannot take the value straight
    // back.
    const Expr overrun = 1e-4 * width;
    const Expr foot = -below * width;
    const Expr top = (1 - below) * width;
    assign(bounds.lower, select(value > top, top - overrun, select(value > foot, foot - overrun, -kFar)));
    assign(bounds.upper, select(value > top, kFar, select(value > foot, top + overrun, foot + overrun)));
    Expr result = negated ? bounds.lower <= -kFar : bounds.lower > -kFar;

    const Expr is_on_ramp = bounds.lower > -kFar && bounds.upper < kFar;
    Equation any = equation(variable(0.0), indicator(is_on_ramp),
                            model_.variables[value->access.variable].size, Timing::Latched, owner_->guard);
    any.reduction = Op::Max;
    add(any);
    const Expr sliding = Expr::read(model_.signals.sliding);
    assign(sliding, max(sliding, any.target));
    // What is on the ramp moves with the states, so a further switch on it must be watched too.
    for (std::vector<char>* marks : {&roles_.moving, &roles_.from_states, &from_ramps_})
      (*marks)[value->access.variable] = 1;
    const Expr share = value / width + below;
    blends_.add_ramp(result, is_on_ramp, negated ? 1.0 - share : share);
    return result;
  }

  /// A switch that flips straight back is sliding. It becomes a ramp about as narrow as the tolerance, on
  /// which the implicit rule finds Filippov's motion. The ramp widens if rounding is coarser than that.
  Expr chatter_width(const Bounds& bounds, const Expr& x) {
    Expr width = variable(bounds.value);
    const Expr last_flip = variable(bounds.value);
    const Expr time = Expr::read(model_.signals.time);
    const Expr age = (time - last_flip) / Expr::read(model_.signals.span);
    const Expr is_live = bounds.lower < bounds.upper;
    const Expr stays = bounds.lower < bounds.value && bounds.value <= bounds.upper;
    const Expr narrowest =
        max(Expr::read(model_.signals.tolerance) * clamp(scales_.gain(x), 1e-100, 1.0), 1e-10 * magnitude(x));
    const Expr widened = max(narrowest, select(age < 1e-13, 1.5, 1.0) * width);
    // A ramp that came and went in each cycle of an oscillation would act as hysteresis, and keep that going.
    const Expr is_quick = age < select(width > 0.0, 1e-3, 1e-5);
    assign(width, select(stays, width, select(is_live && is_quick, widened, 0.0)));
    assign(last_flip, select(stays, last_flip, select(is_live, time, -kFar)));
    return width;
  }

  Model& model_;
  SwitchRoles::Scope scope_;
  SwitchRoles roles_;
  std::vector<char> from_ramps_;
  std::vector<char> is_state_;
  Scales scales_{model_, roles_.moving, roles_.from_states};
  Blends blends_{scales_, roles_.moving};
  std::vector<int> sides_;          ///< The variables that `blends_` asked for
  std::map<int, Expr> as_written_;  ///< The values of scalars whose switches are held
  // Of the present equation.
  const Equation* owner_ = nullptr;
  bool checks_turns_ = false;
  bool checks_phases_ = false;
  bool holds_abs_ = false;
};

}  // namespace

void watch_conditions(Model& model) {
  if (!model.conditions.empty()) Watcher(model, SwitchRoles::Scope::Conditions).watch();
}

void watch_all_switches(Model& model) { Watcher(model, SwitchRoles::Scope::All).watch(); }

}  // namespace orrery::model
