#include "integrators/runge_kutta.hpp"

#include <algorithm>

#include "integrators/step_size.hpp"
#include "integrators/tolerances.hpp"
#include "passes/array_rate.hpp"

namespace orrery::integrators {

using Lifetime = Emitter::Lifetime;

namespace {

/// The part of the stage slice that must run again after the states have changed, and perhaps the time.
passes::Slice stale_part(const Emitter& e, bool time_has_moved) {
  // Another long slice would be compiled apart, and an iteration runs whole.
  if (e.is_long || e.model.event_iteration) return e.slices.stage;
  std::vector<char> stale = e.slices.recursive;
  stale.resize(e.model.variables.size());
  for (const int state : e.state) stale[state] = 1;
  stale[e.signals.time] |= static_cast<char>(time_has_moved);
  // What is read before its last assignment does not hold the same value for all readers.
  std::vector<char> is_read(stale.size());
  std::vector<model::Equation> equations;
  for (const ir::Assignment* equation : e.slices.stage) {
    const int target = equation->variable();
    stale[target] |= is_read[target];
    equation->for_each_read([&](const ir::Node& node) {
      if (node.access.variable != target) is_read[node.access.variable] = 1;
    });
    equations.push_back({*equation});
  }
  passes::spread(equations, stale);
  passes::Slice part = e.slices.stage;
  std::erase_if(part, [&](const ir::Assignment* equation) { return stale[equation->variable()] == 0; });
  return part;
}

/// The kernel may return between an instant and the first stage, which reads what that instant computed.
void keep_operands(Emitter& e, const ir::Expr& rate) {
  visit(rate, [&](const ir::Expr& part) {
    const int variable = part->access.variable;
    if (!part->reads_memory() || e.model.variables[variable].lifetime != Lifetime::Scratch) return;
    e.model.variables[variable].lifetime = Lifetime::Run;
    e.kernel.storage[variable].scratch = false;
  });
}

bool is_stencil(const std::optional<ir::Expr>& rate) {
  bool is_shifted = false;
  if (rate) visit(*rate, [&](const ir::Expr& part) { is_shifted = is_shifted || part->access.is_shifted(); });
  return is_shifted;
}

}  // namespace

RungeKutta::RungeKutta(Emitter& emitter, bool keeps_stages)
    : e_(emitter),
      rule_(*emitter.plan.tableau),
      keeps_stages_(keeps_stages),
      deferred_(emitter.state.size()) {
  if (keeps_stages) {
    for (std::size_t stage = 0; stage < rule_.a.size(); ++stage)
      stages_.push_back(e_.field(Lifetime::Scratch));
    return;
  }
  sum_ = e_.field(Lifetime::Scratch);
  if (!e_.is_long) defer_rates();
}

void RungeKutta::defer_rates() {
  const passes::Slice whole = e_.evaluates_first ? e_.slices.stage : e_.slices.instant;
  for (std::size_t block = 0; block < deferred_.size(); ++block) {
    deferred_[block] =
        passes::rate_as_expression(e_.model, whole, e_.model.states[block], e_.plan.lanes == 1);
  }
  const auto is_partial = [&](const model::State& state) {
    return state.size != e_.model.variables[state.variable].size;
  };
  // A rule of one stage must copy its result back, which pays only if it spares a stencil a loop.
  const bool gains = rule_.stages > 1 || (e_.plan.lanes == 1 && e_.plan.check == Plan::Check::Never &&
                                          std::ranges::any_of(deferred_, is_stencil));
  if (!gains || std::ranges::any_of(e_.model.states, is_partial))
    deferred_.assign(deferred_.size(), std::nullopt);
  for (std::size_t block = 0; block < deferred_.size(); ++block) {
    if (!deferred_[block]) continue;
    if (!e_.evaluates_first) keep_operands(e_, *deferred_[block]);
    if (buffers_[0].empty()) buffers_ = {e_.field(Lifetime::Scratch), e_.field(Lifetime::Scratch)};
    for (passes::Slice* pass : {&e_.slices.instant, &e_.slices.stage, &e_.slices.refresh}) {
      std::erase_if(*pass,
                    [&](const ir::Assignment* equation) { return equation->variable() == e_.rate[block]; });
    }
  }
}

void RungeKutta::evaluate(std::size_t row, const Value& time) {
  e_.set(e_.signals.time, time);
  const bool is_first = row == (e_.evaluates_first ? 0 : 1);
  const bool follows_stage = row > 0 && row <= rule_.stages;
  const auto fraction = [&](std::size_t of) { return of == rule_.stages ? 1 : rule_.c[of]; };
  e_.run(is_first ? e_.slices.stage : stale_part(e_, !follows_stage || fraction(row) != fraction(row - 1)));
}

Value RungeKutta::weighted_sum(const Tableau::Weights& weights, const Element& element) const {
  Value sum = 0.0;
  for (std::size_t j = 0; j < weights.size(); ++j) {
    if (weights[j] != 0) sum = fma(weights[j], e_.get(stages_[j], element), sum);
  }
  return sum;
}

/// Each stage of a fixed-step rule needs only the one before it, so a running sum is all that is kept. It is
/// in units of the weight that most of its terms have, which saves their multiplications.
Value RungeKutta::next_from_running_sum(std::size_t row, const Value& h, const Value& k, const Value& start,
                                        const Element& element) {
  const Tableau::Weights& weights = rule_.a[rule_.stages];
  const double unit = weights[rule_.stages > 2 ? 1 : 0];
  // A constant factor of the derivative goes into the step, where it costs nothing.
  const auto [factor, slope] = e_.evaluates_first ? k.factors() : std::pair<Value, Value>(1.0, k);
  Value base = start;
  if (row == rule_.stages) {
    if (row > 1) base = fma(h * unit * factor, e_.get(sum_, element), start);
  } else if (row == 1) {
    e_.set(sum_, element, slope);
  } else {
    const Value sum = e_.get(sum_, element);
    e_.set(sum_, element,
           row == 2 ? fma(weights[0] / unit, sum, slope) : fma(weights[row - 1] / unit, slope, sum));
  }
  return fma(h * rule_.a[row][row - 1] * factor, slope, base);
}

/// Takes in the newest derivative, and sets the states to those of `row`.
Value RungeKutta::combine(std::size_t row, const Value& h) {
  const std::size_t newest = row - 1;
  Tableau::Weights earlier = rule_.a[row];
  earlier.resize(row);
  const double newest_weight = earlier.back();
  earlier.pop_back();
  const bool is_last = row == rule_.stages;
  const Field& origin = e_.controls.origin;
  const bool goes_home = is_last && is_away_;

  const auto update = [&](const Element& element) {
    const std::optional<ir::Expr>& deferred = deferred_[element.block];
    const Value k = deferred ? e_.frame->evaluate(*deferred, element.index) : e_.get(e_.rate, element);
    const bool in_place = !alternates(element.block);
    const Value start = newest == 0 ? e_.get(e_.state, element)
                        : in_place  ? e_.get(origin, element)
                                    : e_.frame->get_at_home(e_.state[element.block], element.index);
    if (in_place && newest == 0 && (keeps_stages_ || !is_last)) e_.set(origin, element, start);

    Value next = start;
    if (keeps_stages_) {
      e_.set(stages_[newest], element, k);
      const Value rest = weighted_sum(earlier, element);
      next = fma(h * newest_weight, k, rest.is(0.0) ? start : fma(h, rest, start));
    } else {
      next = next_from_running_sum(row, h, k, start, element);
    }
    const Value term = is_last && watch ? watch(element, start, next) : next;
    if (!in_place && goes_home) {
      e_.frame->set_at_home(e_.state[element.block], next, element.index);
    } else {
      e_.set(in_place ? e_.state : buffers_[row % 2], element, next);
    }
    return term;
  };
  const Value total = e_.reduce(ir::Op::Add, update);
  find_states_in(goes_home ? e_.state : buffers_[row % 2]);
  return total;
}

bool RungeKutta::alternates(std::size_t block) const {
  return !buffers_[0].empty() && e_.model.states[block].size > 0;
}

void RungeKutta::find_states_in(const Field& field) {
  is_away_ = !field.empty() && &field != &e_.state;
  for (std::size_t block = 0; block < e_.state.size(); ++block) {
    if (alternates(block)) e_.frame->redirect(e_.state[block], field[block]);
  }
}

void RungeKutta::bring_states_home() {
  find_states_in(e_.state);
  e_.for_each([&](const Element& element) {
    if (alternates(element.block)) e_.set(e_.state, element, e_.get(buffers_[1], element));
  });
}

Value RungeKutta::take_stages(const Value& h, const Value& finish) {
  const Value start = e_.get(e_.signals.time);
  if (e_.evaluates_first) evaluate(0, start);
  for (std::size_t row = 1; row < rule_.stages; ++row) {
    combine(row, h);
    evaluate(row, rule_.c[row] == 1 ? finish : start + h * rule_.c[row]);
  }
  const Value total = combine(rule_.stages, h);
  e_.set(e_.signals.time, finish);
  return total;
}

Value RungeKutta::step(const Value& h, const Value& finish) {
  const Value total = take_stages(h, finish);
  if (is_away_) bring_states_home();
  return total;
}

bool RungeKutta::prefers_pairs() const { return rule_.stages == 1 && !buffers_[0].empty(); }

void RungeKutta::step_pair(const Value& h, const Value& middle, const Value& finish,
                           const Value& has_second) {
  take_stages(h, middle);
  e_.when(has_second, [&] { take_stages(h, finish); });
  e_.when(!has_second, [&] { bring_states_home(); });
}

void RungeKutta::evaluate_at_finish() {
  evaluate(rule_.stages, e_.get(e_.signals.time));
  keep_final_rate();
}

void RungeKutta::keep_final_rate() { e_.copy(e_.rate, stages_[rule_.stages]); }

void RungeKutta::recall_final_rate() { e_.copy(stages_[rule_.stages], e_.rate); }

std::pair<Value, Value> RungeKutta::end_rates(const Element& element) const {
  return {e_.get(stages_[0], element), e_.get(stages_[rule_.stages], element)};
}

void RungeKutta::take_back() {
  e_.copy(e_.controls.origin, e_.state);
  e_.copy(stages_[0], e_.rate);
}

Value RungeKutta::error(const Tableau::Weights& weights, const Value& h) const {
  return e_.reduce(ir::Op::Max, [&](const Element& element) {
    const Value tolerance = tolerance_of(e_, element);
    // What is not a number counts as a huge error.
    return min(fma(abs(weighted_sum(weights, element)), h / tolerance, tolerance * 0.0), 1e60);
  });
}

/// The last stage and the solution are both at the end of the step. Their difference lies along the fastest
/// mode.
Value RungeKutta::is_stiffer_than(double bound) const {
  const std::size_t last = rule_.stages;
  Tableau::Weights between = rule_.a[last];
  for (std::size_t j = 0; j < rule_.a[last - 1].size(); ++j) between[j] -= rule_.a[last - 1][j];
  Tableau::Weights change(last + 1);
  change[last] = 1;
  change[last - 1] = -1;
  const auto squared_norm = [&](const Tableau::Weights& weights) {
    return e_.reduce(ir::Op::Add, [&](const Element& element) {
      const Value scaled = weighted_sum(weights, element) * rough_inverse(tolerance_of(e_, element));
      return scaled * scaled;
    });
  };
  return squared_norm(change) > bound * bound * squared_norm(between);
}

void RungeKutta::make_polynomial(const Value& h) {
  const Controls& c = e_.controls;
  for (std::size_t row = rule_.stages + 1; row < rule_.a.size(); ++row) {
    e_.for_each([&](const Element& element) {
      e_.set(e_.state, element, fma(h, weighted_sum(rule_.a[row], element), e_.get(c.origin, element)));
    });
    evaluate(row, fma(h, rule_.c[row], e_.get(c.step_start)));
    e_.copy(e_.rate, stages_[row]);
  }
  e_.for_each([&](const Element& element) {
    for (std::size_t power = 0; power < c.polynomial.size(); ++power) {
      e_.set(c.polynomial[power], element,
             power < rule_.dense.size() ? h * weighted_sum(rule_.dense[power], element) : 0.0);
    }
  });
}

}  // namespace orrery::integrators
