#include "model/switches.hpp"

#include <algorithm>
#include <limits>
#include <unordered_map>
#include <utility>

#include "model/limited_states.hpp"
#include "model/passes.hpp"
#include "model/scales.hpp"

namespace orrery::model {
namespace {

using ir::Node;
using ir::Op;
using Timing = Equation::Timing;

constexpr double kFar = std::numeric_limits<double>::infinity();
/// What rounding builds up to in a state over some thousands of steps, relative to its size.
constexpr double kRounding = 0x1p-44;

/// What the continuous part computes from `sources`. Held values do not count, as they rest within a step.
std::vector<char> driven_by(const Model& model, const std::vector<int>& sources) {
  std::vector<char> marked(model.variables.size());
  for (const int source : sources) marked[source] = 1;
  std::vector<Equation> continuous = model.equations;
  std::erase_if(continuous, [](const Equation& equation) { return equation.timing != Timing::Continuous; });
  spread(continuous, marked);
  return marked;
}

class Watcher {
 public:
  explicit Watcher(Model& model) : model_(model), from_ramps_(model.variables.size()) {
    std::vector<int> sources;
    sources.reserve(model.states.size() + model.lags.size() + 1);
    for (const State& state : model.states) sources.push_back(state.variable);
    from_states_ = driven_by(model, sources);
    sources.push_back(model.signals.time);
    for (const Lag& lag : model.lags) sources.push_back(lag.output);
    moving_ = driven_by(model, sources);
  }

  void watch(const std::vector<char>& chosen, const std::vector<char>& may_slide) {
    for (Equation& equation : std::exchange(model_.equations, {})) {
      if (equation.timing == Timing::Continuous && chosen[equation.variable()] != 0 &&
          equation.extents[1] == 1 && equation.is_watched) {
        owner_ = &equation;
        may_slide_ = may_slide[equation.variable()] != 0;
        equation.value = ir::Rewriter([this](const Expr& expr) { return held(expr); })(equation.value);
        if (reads_any(equation.value, from_ramps_)) from_ramps_[equation.variable()] = 1;
      }
      add(equation);
    }
  }

 private:
  void add(const Equation& equation) {
    model_.equations.push_back(equation);
    scales_.note_last_equation();
  }

  [[nodiscard]] Expr magnitude(const Expr& x) const { return scales_.magnitude(x, *owner_); }

  Expr held(const Expr& expr) {
    const std::vector<Expr>& in = expr->operands;
    if (expr->kind == Node::Kind::Search && reads_any(in[0], moving_)) return held_interval(expr);
    if (expr->kind != Node::Kind::Apply) return expr;
    const Op op = expr->op;
    if (op == Op::Select) return ramped(expr);
    if (op == Op::And || op == Op::Or || op == Op::Not) join_layers(expr);
    if (op == Op::Equal && may_slide_ && reads_any(expr, from_ramps_))
      return is_positive(abs(in[0] - in[1]), true);
    const bool is_kink = op == Op::Min || op == Op::Max || op == Op::Abs;
    if ((!is_kink && op != Op::Less && op != Op::LessEqual && op != Op::Floor) || !reads_any(expr, moving_))
      return expr;
    // Error control sees a kink that the states run into, but could step over a pulse in time.
    if (is_kink && reads_any(expr, from_states_)) return expr;
    switch (op) {
      case Op::Less: return is_positive(in[1] - in[0], false);
      case Op::LessEqual: return is_positive(in[0] - in[1], true);
      case Op::Min: return select(is_positive(in[1] - in[0], false), in[0], in[1]);
      case Op::Max: return select(is_positive(in[0] - in[1], false), in[0], in[1]);
      case Op::Abs: return select(is_positive(in[0], false), in[0], -in[0]);
      default: return slides(in[0]) ? sliding_floor(in[0]) : held_floor(in[0]);
    }
  }

  [[nodiscard]] bool slides(const Expr& x) const { return may_slide_ && reads_any(x, from_states_); }

  /// A selection passes gradually from one value to the other while its switch is a ramp.
  Expr ramped(const Expr& selection) {
    const std::vector<Expr>& in = selection->operands;
    const auto layer = layers_.find(&in[0].node());
    if (layer == layers_.end()) return selection;
    Expr ramp = select(layer->second.is_inside, fma(layer->second.share, in[1] - in[2], in[2]), selection);
    scales_.note_ramp(ramp, select(layer->second.is_inside, abs(in[1] - in[2]), 0.0));
    return ramp;
  }

  /// Logic on ramps follows the rules of independent chances.
  void join_layers(const Expr& logic) {
    Expr is_inside = Expr::truth(false);
    std::vector<Expr> shares;
    bool has_layer = false;
    for (const Expr& operand : logic->operands) {
      shares.push_back(indicator(operand));
      const auto layer = layers_.find(&operand.node());
      if (layer == layers_.end()) continue;
      has_layer = true;
      is_inside = is_inside || layer->second.is_inside;
      shares.back() = select(layer->second.is_inside, layer->second.share, shares.back());
    }
    if (!has_layer) return;
    const Expr both = shares.front() * shares.back();
    const Expr share =
        logic->op == Op::Not ? 1.0 - shares[0] : (logic->op == Op::And ? both : shares[0] + shares[1] - both);
    layers_.try_emplace(&logic.node(), Layer{logic, is_inside, share});
  }

  Expr variable(const Expr& like, Variable::Lifetime lifetime = Variable::Lifetime::Run) {
    const int added = model_.add("switch", lifetime, like->axes != 0 ? owner_->extents[0] : 0);
    model_.variables[added].where = owner_->where;
    for (std::vector<char>* marks : {&moving_, &from_states_, &from_ramps_})
      marks->resize(model_.variables.size());
    return model_.whole(added);
  }

  void assign(const Expr& target, const Expr& value, Timing timing = Timing::Latched) {
    add(equation(target, value, model_.variables[target->access.variable].size, timing, owner_->guard));
    model_.equations.back().where = owner_->where;
  }

  struct Bounds {
    Expr value;
    Expr lower;
    Expr upper;
  };

  Bounds add_watch(const Expr& value) {
    Bounds bounds{variable(value), variable(value), variable(value)};
    assign(bounds.value, value, Timing::Continuous);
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
    return ramped(select(is_positive(stair - x, true), stair, stair - 1.0));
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

  Expr is_positive(const Expr& x, bool negated) {
    const Bounds bounds = add_watch(x);
    if (!slides(x))
      return may_cancel(x) ? steady_side(bounds, magnitude(x), negated) : plain_side(bounds, negated);
    const Expr width = chatter_width(bounds, x);
    const Expr& value = bounds.value;
    // A ramp is entered and left a little past its ends, so that rounding cannot take the value straight
    // back.
    const Expr overrun = 1e-4 * width;
    assign(bounds.lower, select(value > width, width - overrun, select(value > 0.0, -overrun, -kFar)));
    assign(bounds.upper, select(value > width, kFar, select(value > 0.0, width + overrun, overrun)));
    Expr result = negated ? bounds.lower <= -kFar : bounds.lower > -kFar;

    const Expr is_in_layer = bounds.lower > -kFar && bounds.upper < kFar;
    Equation any = equation(variable(0.0), indicator(is_in_layer),
                            model_.variables[value->access.variable].size, Timing::Latched, owner_->guard);
    any.reduction = Op::Max;
    add(any);
    const Expr sliding = Expr::read(model_.signals.sliding);
    assign(sliding, max(sliding, any.target));
    // What is on the ramp moves with the states, so a further switch on it must be watched too.
    for (std::vector<char>* marks : {&moving_, &from_states_, &from_ramps_})
      (*marks)[value->access.variable] = 1;
    const Expr share = value / width;
    layers_.try_emplace(&result.node(), Layer{result, is_in_layer, negated ? 1.0 - share : share});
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

  struct Layer {
    Expr condition;
    Expr is_inside;
    Expr share;
  };

  Model& model_;
  std::vector<char> moving_;
  std::vector<char> from_states_;
  std::vector<char> from_ramps_;
  Scales scales_{model_, moving_, from_states_};
  const Equation* owner_ = nullptr;
  bool may_slide_ = false;
  std::unordered_map<const Node*, Layer> layers_;
};

}  // namespace

void watch_conditions(Model& model) {
  std::vector<char> chosen(model.variables.size());
  const std::vector<char> none = chosen;
  for (const int condition : model.conditions) chosen[condition] = 1;
  // A guard that closed within a step would leave its conditions half searched.
  for (const Equation& equation : model.equations) {
    if (chosen[equation.variable()] == 0) continue;
    visit(equation.guard, [&](const Expr& part) {
      if (part->reads_memory()) chosen[part->access.variable] = 1;
    });
  }
  if (!model.conditions.empty()) Watcher(model).watch(chosen, none);
}

void watch_all_switches(Model& model) {
  const Pass instant = Passes(model).instant;
  std::vector<char> chosen(model.variables.size());
  for (const State& state : model.states) chosen[state.rate] = 1;
  for (const Lag& lag : model.lags) chosen[lag.input] = 1;
  slice(instant, chosen);
  const std::vector<char> may_slide = chosen;
  for (const int condition : model.conditions) chosen[condition] = 1;
  for (const int condition : model.terminators) chosen[condition] = 1;
  slice(instant, chosen);
  Watcher(model).watch(chosen, may_slide);
  watch_limits(model);
}

}  // namespace orrery::model
