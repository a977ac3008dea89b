#include "integrators/checked_step.hpp"

#include <algorithm>

namespace orrery::integrators {
namespace {

using Lifetime = Emitter::Lifetime;

/// A prime keeps clear of the periods of sampling, and its multiple keeps lanes auditing together.
constexpr double kStepsPerAudit = 31;
constexpr double kStepsPerCalmAudit = 8 * kStepsPerAudit;
constexpr double kNarrowest = 0x1p-40;
/// Tries in one step. After the first number, a switch that chatters is no longer followed closely.
constexpr double kTriesForSwitches = 100;
constexpr double kTriesBeforeHandover = 2000;
constexpr double kMostTries = 2e5;

/// The width of the largest node that starts at `position`, which is its lowest bit.
Value widest_at(const Value& position) {
  const Value number = to_int(position * (1 / kNarrowest));
  return to_real(number & int_times(number, Value::integer(~ir::Int{0}))) * kNarrowest;
}

}  // namespace

CheckedStep::CheckedStep(Emitter& emitter, bool dense)
    : e_(emitter),
      is_dense_(dense),
      stage_(e_.slices.stage),
      memory_(e_),
      judge_(e_),
      start_(e_.field(Lifetime::Scratch)),
      heun_(cold_field(e_, Lifetime::Scratch)),
      first_slope_(cold_field(e_, Lifetime::Scratch)),
      second_slope_(cold_field(e_, Lifetime::Scratch)),
      until_audit_(cold_variable(e_, Lifetime::Restarted)),
      audit_interval_(cold_variable(e_, Lifetime::Restarted)),
      inadequate_step_(cold_variable(e_, Lifetime::Restarted)),
      width_(cold_variable(e_, Lifetime::Restarted)),
      last_width_(cold_variable(e_, dense ? Lifetime::Run : Lifetime::Scratch)),
      tries_(cold_variable(e_, dense ? Lifetime::Run : Lifetime::Scratch)),
      anchor_(dense ? e_.control() : 0),
      extent_(dense ? e_.control() : 0),
      fault_(static_cast<int>(e_.model.faults.size()) + 1) {
  e_.kernel.storage[until_audit_].in_memory = false;
  e_.controls.divisions = cold_variable(e_, Lifetime::Run);
  e_.controls.stiffness_fault = fault_;
  e_.model.faults.push_back({e_.model.where, "the model is too stiff or too fast for Heun's rule",
                             e_.model.noises.empty() ? "use irule auto" : "use a much smaller DT"});
  e_.mark_written(e_.signals.fault);
  if (e_.plan.lanes > 1)
    e_.model.variables[e_.signals.fault].per_lane = e_.kernel.storage[e_.signals.fault].per_lane = true;
}

Value CheckedStep::is_divided() const {
  return e_.plan.check == Plan::Check::Always
             ? Value::truth(true)
             : equal(e_.get(inadequate_step_), e_.get(e_.controls.next_step));
}

void CheckedStep::open(const Value& h) {
  e_.set(anchor_, e_.get(e_.signals.time));
  e_.set(extent_, h);
  e_.set(tries_, 0.0);
}

Value CheckedStep::step(RungeKutta& rule, const Value& h, const Value& finish, const ir::Local& budget) {
  ir::Builder& code = e_.code();
  const Value start = e_.get(e_.signals.time);
  memory_.note_start();
  rule.watch = [&](const Element& element, const Value& from, const Value& to) {
    e_.set(start_, element, from);
    return judge_.doubt(element, from, e_.get(e_.state, element), to);
  };
  const Value is_in_doubt = !(rule.step(h, finish) <= 0.0);
  rule.watch = nullptr;
  e_.increase(until_audit_, -1.0);

  const ir::Local pauses = code.local(Value::truth(false), true);
  e_.when(is_in_doubt || e_.get(until_audit_) < 0.0, [&] {
    const Walk walk{start,
                    is_dense_ ? e_.get(anchor_) : start,
                    is_dense_ ? e_.get(extent_) : h,
                    finish,
                    is_in_doubt,
                    code.local(0.0),
                    code.local(finish)};
    examine(walk, budget);
    const Value sum =
        e_.reduce(ir::Op::Add, [&](const Element& element) { return e_.get(e_.state, element); });
    const Value gives_up = equal(e_.get(e_.signals.fault), fault_);
    e_.set_status(e_.plan.lockstep ? code.any(gives_up) : gives_up, Status::Faulted);
    pauses.set(code.any(gives_up || !equal(sum * 0.0, 0.0)) || budget.get() <= 0.0);
  });
  return pauses.get();
}

/// A dense step may start anywhere within a node.
Value CheckedStep::present_node(const Walk& walk) const {
  const Value width = e_.get(width_);
  const Value elapsed = fma(max(abs(walk.anchor), abs(walk.finish)), 0x1p-50, walk.start - walk.anchor);
  return min(floor(elapsed / (walk.extent * width)) * width, 1.0 - width);
}

/// Walks the tree depth first. A node is passed over once no lane has anything left to do in it.
void CheckedStep::examine(const Walk& walk, const ir::Local& budget) {
  ir::Builder& code = e_.code();
  e_.copy(e_.state, heun_);
  memory_.note_finish();
  judge_.share_sizes();
  e_.set(width_, select(is_divided() && e_.is_set(width_), e_.get(width_), 1.0));
  if (is_dense_) walk.position.set(present_node(walk));
  if (!is_dense_) e_.set(tries_, 0.0);

  const ir::Local node = code.local(0.0, true);
  const ir::Local node_width = code.local(1.0, true);
  code.repeat_together([&] {
    const Value position = node.get();
    const Value width = node_width.get();
    e_.when(equal(walk.position.get(), position) && equal(e_.get(width_), width), [&] {
      try_part(walk, position, width);
      budget.set(budget.get() - 1.0);
    });
    const Value next = position + width;
    const Value descends = code.any(walk.position.get() < next);
    node.set(select(descends, position, next));
    node_width.set(select(descends, 0.5 * width, widest_at(next)));
    return code.any(walk.position.get() < 1.0);
  });

  const Value has_parts = is_divided();
  e_.set(e_.signals.time, e_.plan.lanes > 1 && e_.plan.lockstep ? walk.finish : walk.reached.get());
  e_.for_each([&](const Element& element) {
    e_.set(e_.state, element, select(has_parts, e_.get(start_, element), e_.get(heun_, element)));
  });
  // This is the evaluation that recursions count in place of Heun's second.
  if (is_dense_ || memory_.has_recursion()) {
    memory_.rewind();
    e_.run(stage_);
    e_.when(!has_parts, [&] { e_.copy(heun_, e_.state); });
  }
  e_.when(!has_parts, [&] { memory_.return_to_finish(); });
  if (!is_dense_) memory_.restore_noise();
  e_.set(until_audit_, select(has_parts, 0.0, e_.get(until_audit_)));
}

/// Leaves the third slope in the rates. A loop keeps the code short. Recursions need two passes before the
/// stages.
void CheckedStep::evaluate_stages(const Value& from, const Value& h) {
  const ir::Local stage = e_.code().local(memory_.has_recursion() ? -2.0 : 0.0, true);
  e_.copy(start_, e_.state);
  e_.code().repeat_together([&] {
    const Value number = stage.get();
    e_.set(e_.signals.time, fma(h, select(number < 2.0, max(number, 0.0), 0.5), from));
    e_.when(!equal(number, -1.0), [&] { memory_.rewind(); });
    e_.run(stage_);
    if (memory_.has_recursion()) {
      e_.when(equal(number, -2.0), [&] { memory_.note_first_result(); });
      e_.when(equal(number, -1.0), [&] { memory_.keep_what_has_settled(); });
      e_.when(number < 0.0, [&] { e_.copy(start_, e_.state); });
    }
    e_.when(equal(number, 0.0), [&] {
      e_.for_each([&](const Element& element) {
        const Value slope = e_.get(e_.rate, element);
        const Value start = e_.get(e_.state, element);  // The model may have limited it
        e_.set(start_, element, start);
        e_.set(first_slope_, element, slope);
        e_.set(e_.state, element, fma(h, slope, start));
      });
    });
    e_.when(equal(number, 1.0), [&] {
      e_.for_each([&](const Element& element) {
        const Value slope = e_.get(e_.rate, element);
        e_.set(second_slope_, element, slope);
        e_.set(e_.state, element,
               fma(0.25 * h, e_.get(first_slope_, element) + slope, e_.get(start_, element)));
      });
    });
    stage.set(number + 1.0);
    return number < 2.0;
  });
}

Trial CheckedStep::trial_of(const Element& element, const Value& h) const {
  return {e_.get(start_, element), h * e_.get(first_slope_, element), h * e_.get(e_.rate, element),
          h * e_.get(second_slope_, element)};
}

void CheckedStep::try_part(const Walk& walk, const Value& position, const Value& width) {
  const Value next = position + width;
  const Value from = is_dense_ ? walk.start : fma(position, walk.extent, walk.anchor);
  const Value to = select(next < 1.0, fma(next, walk.extent, walk.anchor), walk.finish);
  const Value h = is_dense_ ? to - from : width * walk.extent;
  memory_.refine_noise(position, width);
  evaluate_stages(from, h);
  const auto trial = [&](const Element& element) { return trial_of(element, h); };
  e_.set(last_width_, width);

  const Value was_divided = is_divided();
  e_.when(!was_divided, [&] {
    const StepJudge::Verdict verdict =
        judge_.judge(trial, select(walk.is_in_doubt, 1.0, max(e_.get(audit_interval_), 1.0)));
    e_.when(e_.get(until_audit_) < 0.0, [&] {
      e_.set(audit_interval_,
             select(verdict.is_calm && e_.is_set(audit_interval_), kStepsPerCalmAudit, kStepsPerAudit));
      e_.set(until_audit_, e_.get(audit_interval_) - 1.0);
    });
    walk.position.set(indicator(verdict.is_adequate));
    e_.when(!verdict.is_adequate, [&] {
      e_.set(inadequate_step_, e_.get(e_.controls.next_step));
      e_.set(width_, 0.5);
      if (is_dense_) walk.position.set(present_node(walk));
      e_.increase(e_.controls.divisions);
    });
  });
  e_.when(was_divided, [&] {
    e_.increase(tries_);
    const Value error = judge_.error_of_part(trial, width, e_.get(tries_) > kTriesForSwitches);
    const Value narrowest =
        is_dense_ ? max(kNarrowest, 0x1p-46 * max(abs(walk.anchor), abs(walk.finish)) / walk.extent)
                  : kNarrowest;
    // Parts that narrow close in on a singularity, as where a tank runs dry.
    const Value gives_up = e_.plan.may_hand_over ? e_.get(tries_) > kTriesBeforeHandover || width < 0x1p-20
                                                 : e_.get(tries_) > kMostTries;
    const Value stands = (error <= 1.0 || width <= narrowest) && !gives_up;
    e_.when(stands, [&] {
      e_.for_each([&](const Element& element) {
        const Value result = trial(element).result();
        e_.set(start_, element, result);
        judge_.note_size(element, result);
      });
      walk.reached.set(to);
      // What is not a number even in the narrowest part ends the run.
      walk.position.set(is_dense_ ? 1.0 : select(error < StepJudge::kUndefined, next, 1.0));
      e_.set(width_, select(error < 0.1, min(2.0 * width, widest_at(next)), width));
      e_.increase(e_.controls.divisions, indicator(next < 1.0));
    });
    e_.when(!stands, [&] {
      e_.set(width_, 0.5 * width);
      if (is_dense_) walk.position.set(present_node(walk));
    });
    e_.when(gives_up, [&] {
      e_.set(e_.signals.fault, fault_);
      walk.reached.set(from);
      walk.position.set(1.0);
    });
  });
}

/// Hermite's cubic, on the part's own slopes.
void CheckedStep::conclude(const Value& finish) {
  const Controls& c = e_.controls;
  e_.when(is_divided(), [&] {
    const Value time = e_.get(e_.signals.time);
    const Value h = time - e_.get(c.step_start);
    e_.set(c.step_finish, time);
    e_.for_each([&](const Element& element) {
      const Value change = e_.get(c.destination, element) - e_.get(c.origin, element);
      const Value first = h * e_.get(first_slope_, element);
      const Value cubic = first + h * e_.get(e_.rate, element) - 2.0 * change;
      e_.set(c.polynomial[0], element, first);
      e_.set(c.polynomial[1], element, change - first - cubic);
      e_.set(c.polynomial[2], element, cubic);
    });
    memory_.restore_noise();
    e_.when(time < finish, [&] { memory_.rewind(); });
  });
}

}  // namespace orrery::integrators
