#include "integrators/step_judge.hpp"

#include <algorithm>
#include <set>

namespace orrery::integrators {
namespace {

using Lifetime = Emitter::Lifetime;

/// What would show in a plot, as a share of a state's size: the error of one step, and the sum of all.
constexpr double kVisibleError = 0.015;
constexpr double kVisibleDrift = 0.04;
/// In a free motion an error of amplitude changes the period, so the true error outgrows the sum.
constexpr double kVisibleFreeDrift = 0.02;
/// A step whose bend is a smaller share of each size than this has a far smaller error, or else is unstable
/// and will soon bend more.
constexpr double kDoubtfulBend = 0.005;
/// A state that starts from rest is judged against the size that it will have after so many steps.
constexpr double kInfancy = 64;
constexpr double kForcedInfancy = 8;
/// Each state of a chain may add this many steps to the time in which the last one takes off.
constexpr double kTakeoffPerState = 32;
constexpr double kNegligibleError = 2e-6;
constexpr double kRounding = 1e-12;
constexpr double kTiny = 1e-300;

/// Whether the derivatives read the time, or what a sampling point or a clock changes.
bool is_driven(const Emitter& e) {
  std::vector<char> is_input(e.model.variables.size());
  is_input[e.signals.time] = is_input[e.signals.sampled] = is_input[e.signals.stream] = 1;
  for (const model::Clock& clock : e.model.clocks) is_input[clock.due] = 1;
  passes::spread(e.model.equations, is_input);
  return std::ranges::any_of(e.rate, [&](int rate) { return is_input[rate] != 0; });
}

}  // namespace

int cold_variable(Emitter& emitter, Lifetime lifetime, std::size_t size) {
  const bool has_lanes = emitter.plan.lanes > 1;
  // What lasts between runs is found by its name, and an ensemble's overview has its own.
  const int variable = emitter.model.add(has_lanes ? "lane_check" : "check", lifetime, size);
  emitter.model.variables[variable].per_lane = has_lanes;
  emitter.kernel.storage.push_back({.size = size,
                                    .written = true,
                                    .per_lane = has_lanes,
                                    .scratch = lifetime == Lifetime::Scratch,
                                    .in_memory = true});
  if (lifetime == Lifetime::Restarted) emitter.controls.remembered.push_back(variable);
  return variable;
}

Field cold_field(Emitter& emitter, Lifetime lifetime) {
  Field field;
  for (const model::State& block : emitter.model.states)
    field.push_back(cold_variable(emitter, lifetime, block.size));
  return field;
}

Value Trial::roughness() const { return abs(error()) / (abs(bend()) + kTiny); }

Value Trial::gathers_speed() const {
  const Value sign = copysign(1.0, middle + last);
  // Far down a chain, a change may reach the third stage alone. No mode does that.
  const Value is_overtaken =
      abs(last) <= 4.0 * abs(first) + kRounding * abs(middle) && abs(middle) >= 20.0 * abs(first);
  return is_overtaken ||
         (fma(last, kRounding, start) * sign >= 0.0 && min(middle * sign, last * sign) >= abs(first));
}

StepJudge::StepJudge(Emitter& emitter)
    : e_(emitter),
      size_(cold_field(e_, Lifetime::Restarted)),
      age_(cold_field(e_, Lifetime::Restarted)),
      drift_(cold_variable(e_, Lifetime::Restarted)),
      growth_(cold_variable(e_, Lifetime::Restarted)),
      is_driven_(is_driven(e_)) {
  for (const int variable : size_) e_.kernel.storage[variable].in_memory = e_.is_long;
  std::set<std::size_t> shifted;
  for (const ir::Assignment* equation : e_.slices.stage) {
    equation->for_each_read([&](const ir::Node& node) {
      if (node.access.is_shifted()) shifted.insert(e_.model.variables[node.access.variable].size);
    });
  }
  for (std::size_t block = 0; block < e_.state.size(); ++block) {
    roles_.push_back(role_of(block));
    if (shifted.contains(e_.model.states[block].size)) grids_.push_back(block);
    longest_takeoff_ +=
        kTakeoffPerState * static_cast<double>(std::max<std::size_t>(e_.model.states[block].size, 1));
  }
}

StepJudge::Role StepJudge::role_of(std::size_t block) const {
  std::vector<char> feeds(e_.model.variables.size());
  feeds[e_.rate[block]] = 1;
  passes::slice(e_.slices.stage, feeds);
  bool is_read = false;
  for (const ir::Assignment* equation : e_.slices.stage)
    equation->for_each_read(
        [&](const ir::Node& node) { is_read |= node.access.variable == e_.state[block]; });
  if (!is_read && !e_.model.noises.empty()) return Role::NoisyTotal;
  if (feeds[e_.signals.time] == 0) return Role::Follower;
  const auto is_other = [&](int state) { return feeds[state] != 0 && state != e_.state[block]; };
  const bool is_array = e_.model.states[block].size > 0 && feeds[e_.state[block]] != 0;
  return is_array || std::ranges::any_of(e_.state, is_other) ? Role::Forced : Role::Source;
}

void StepJudge::note_size(const Element& element, const Value& value) const {
  e_.set(size_, element, max(abs(value), e_.get(size_, element)));
}

void StepJudge::share_sizes() const {
  for (const std::size_t block : grids_) {
    const std::size_t count = e_.model.states[block].size;
    const Value largest = e_.code().reduce(ir::Op::Max, count, [&](const Value& i) {
      return e_.get(size_, {block, i});
    });
    e_.code().lanes(count, [&](const Value& i) { e_.set(size_, {block, i}, largest); });
  }
}

Value StepJudge::doubt(const Element& element, const Value& start, const Value& euler, const Value& heun) {
  note_size(element, start);
  // The factor on Euler's result puts the step in doubt in which a state leaves 0, however straight.
  const Value excess = fma(e_.get(size_, element), -kDoubtfulBend, abs(fma(euler, -1 - 1e-9, heun)));
  return excess + abs(excess);  // Unlike `max`, this keeps a NaN
}

Value StepJudge::size_of(const Element& element, const Trial& trial) const {
  return max(abs(trial.result()), e_.get(size_, element)) + kTiny;
}

/// A state's past understates its size while it grows from 0. But in a mode exp(z t/h) of amplitude A, the
/// bend is A z^2/2 and the error A z^3/6, which gives A. That fails for a state that starts from rest as a
/// power of t: its first steps are all error, and yet what follows dwarfs them.
Value StepJudge::relative_error(const Element& element, const Trial& trial) const {
  const Value third_of_z = trial.roughness();
  const Value error =
      min(4.5 * third_of_z * third_of_z * third_of_z, abs(trial.error()) / size_of(element, trial));
  const Role role = roles_[element.block];
  const Value age = e_.get(age_, element);
  Value is_taking_off = age > 0.0 && age < longest_takeoff_ && trial.gathers_speed();
  Value share = min(age * (1 / (role == Role::Forced ? kForcedInfancy : kInfancy)), 1.0);
  if (role == Role::Source) {
    // A power of t has a convex slope, and a switch has reached its new one by the middle.
    const Value has_switched = abs(trial.middle - trial.last) <= 0.05 * abs(trial.last);
    is_taking_off = is_taking_off && (trial.error() * trial.last < 0.0 || has_switched);
    share = 1.0;
  }
  const Value explodes =
      role == Role::NoisyTotal
          ? Value::truth(false)
          : error > 0.5 && abs(trial.error()) > 100.0 * (e_.get(size_, element) + abs(trial.first));
  const Value discount = select(age > 0.0 && !explodes, share * share, 1.0);
  return min(error * select(is_taking_off, 0.0, discount * (role == Role::NoisyTotal ? 0.1 : 1)), kUndefined);
}

/// A free motion keeps its error of phase for ever, so errors add up. A driven one forgets them as fast as it
/// is damped. The error is a third of the Jacobian times the bend, so their Rayleigh quotient gives that
/// rate. Only what is left after the growth before it counts.
void StepJudge::add_to_drift(const Trials& trials, const Value& weight) {
  // The errors at a switch fall either way.
  e_.increase(drift_, weight * e_.reduce(ir::Op::Max, [&](const Element& element) {
    const Trial trial = trials(element);
    return select(trial.roughness() < 0.25, relative_error(element, trial), 0.0);
  }));
  if (is_driven_) {
    const auto product_with_bend = [&](Value (Trial::*part)() const) {
      return e_.reduce(ir::Op::Add, [&](const Element& element) {
        const Trial trial = trials(element);
        const Value scale = 1.0 / size_of(element, trial);
        return ((trial.*part)() * scale) * (trial.bend() * scale);
      });
    };
    const Value rate = 3.0 * product_with_bend(&Trial::error) / (product_with_bend(&Trial::bend) + kTiny);
    const Value growth = fma(weight, clamp(rate, -1.0, 1.0), e_.get(growth_));
    e_.set(growth_, clamp(growth, 0.0, 1.0));
    e_.set(drift_, e_.get(drift_) / (1.0 - min(growth, 0.0)));
  }
}

StepJudge::Verdict StepJudge::judge(const Trials& trials, const Value& weight) {
  e_.for_each([&](const Element& element) {
    const Trial trial = trials(element);
    const Value age = e_.get(age_, element);
    // One that was at rest may have got a little slope meanwhile from a neighbour that started earlier.
    const Value starts_gently = abs(trial.first) <= select(age > 0.0, 0.5, 0.0) * trial.steepest();
    const Value is_from_rest = starts_gently || Value::truth(roles_[element.block] == Role::NoisyTotal);
    e_.set(
        age_, element,
        select(e_.get(size_, element) > 0.0, select(age > 0.0, age + weight, 0.0), indicator(is_from_rest)));
  });
  const Value error = e_.reduce(
      ir::Op::Max, [&](const Element& element) { return relative_error(element, trials(element)); });
  if (e_.model.noises.empty()) add_to_drift(trials, weight);
  const Value is_adequate =
      error <= kVisibleError && e_.get(drift_) <= (is_driven_ ? kVisibleDrift : kVisibleFreeDrift);
  e_.set(drift_, select(is_adequate, e_.get(drift_), 0.0));
  return {is_adequate, error < kNegligibleError};
}

Value StepJudge::error_of_part(const Trials& trials, const Value& width, const Value& spares_switches) {
  const Controls& c = e_.controls;
  return e_.reduce(ir::Op::Max, [&](const Element& element) {
    const Trial trial = trials(element);
    const Value size = max(abs(trial.start), abs(trial.result()));
    const Value travel = select(trial.gathers_speed(), trial.steepest() / width, 0.0);
    // Where it only passes through 0, a mode's slope is A z and its error A z^3/6.
    const Value slope = abs(trial.middle);
    const Value amplitude = slope * sqrt(slope / fma(abs(trial.error()), 6.0, kTiny));
    // A state that has become small keeps its relative accuracy for as long as it moves smoothly. The tail
    // of a front on a grid need not.
    const double least_share = std::ranges::count(grids_, element.block) > 0 ? 1e-6 : 1e-30;
    const Value share_of_size = e_.model.noises.empty() ? select(trial.roughness() < 0.1, least_share,
                                                                 min(1e-6 / (width * width), 1.0))
                                                        : 1.0;
    const Value largest = e_.get(size_, element);
    const Value floor = max(min(max(amplitude, share_of_size * largest), largest), travel);
    const Value tolerance = e_.plan.has_absolute_tolerance
                                ? fma(size, e_.get(c.relative_tolerance), e_.get(c.absolute_tolerance))
                                : fma(max(floor, size), e_.get(c.relative_tolerance), kTiny);
    // Across a switch, the slope in the middle is that at one end.
    const Value is_switch =
        min(abs(trial.middle - trial.first), abs(trial.middle - trial.last)) < 0.1 * abs(trial.bend());
    const Value is_spared = spares_switches && is_switch && width < 0.01;
    return min(select(is_spared, 0.0, abs(trial.error()) / tolerance), kUndefined);
  });
}

}  // namespace orrery::integrators
