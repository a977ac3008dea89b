#include "integrators/step_group.hpp"

#include <utility>

namespace orrery::integrators {

StepGroup::StepGroup(Emitter& emitter)
    : e_(emitter), sweep_(e_.controls.sweep), counted_(e_.control()), steps_(e_.control()) {
  for (int& part : stretch_) part = e_.control();
  sweep_.window = e_.data(Emitter::Lifetime::Scratch, Controls::Sweep::kVerdict + 1);
  for (int* variable : {&sweep_.team, &sweep_.is_shared}) *variable = e_.data(Emitter::Lifetime::Scratch, 1);
}

ir::Function StepGroup::write_function(RungeKutta& rule) {
  ir::Builder code("sweep");
  ir::Frame frame(code, e_.kernel.storage);
  ir::Frame* const caller = std::exchange(e_.frame, &frame);
  Stretch stretch;
  for (std::size_t i = 0; i < kParts.size(); ++i) stretch.*kParts[i] = e_.get(stretch_[i]);
  const Value start = e_.get(e_.signals.time);
  const Value counted = e_.get(counted_);
  const Value steps = e_.get(steps_);
  const std::size_t stride = rule.prefers_pairs() ? 2 : 1;
  code.count(kMostSteps / stride, [&](const Value& index) {
    const Value taken = to_real(index) * static_cast<double>(stride);
    e_.when(taken < steps, [&] {
      e_.set(e_.signals.time, select(taken > 0.0, stretch.time_at(counted + taken), start));
      const Value point = counted + taken + stretch.increment;
      if (stride == 1) {
        rule.step(stretch.step, stretch.time_at(point));
      } else {
        rule.step_pair(stretch.step, stretch.time_at(point), stretch.time_at(point + 1.0),
                       taken + 1.0 < steps);
      }
    });
  });
  const Value verdict = e_.reduce(
      ir::Op::Add, [&](const Emitter::Element& element) { return 0.0 * e_.get(e_.state, element); });
  frame.set(sweep_.window, verdict, Value::integer(Controls::Sweep::kVerdict));
  e_.frame = caller;
  ir::Function function = code.finish();
  function.window = sweep_.window + 1;
  return function;
}

Value StepGroup::take(RungeKutta& rule, const Stretch& stretch, const Value& counted, const Value& steps) {
  ir::Function function = write_function(rule);
  sweep_.function = static_cast<int>(e_.kernel.module.functions.size());
  e_.kernel.module.functions.push_back(std::move(function));

  for (std::size_t i = 0; i < kParts.size(); ++i) e_.set(stretch_[i], stretch.*kParts[i]);
  e_.set(counted_, counted);
  e_.set(steps_, steps);
  e_.frame->publish();
  const Value is_shared = e_.kernel.plan.has_host ? e_.is_set(sweep_.is_shared) : Value::truth(false);
  e_.when(is_shared, [&] { e_.code().call_back({.id = sweep_.team + 1}); });
  e_.when(!is_shared, [&] { e_.code().call(sweep_.function); });
  e_.set(e_.signals.time, stretch.time_at(counted + steps * stretch.increment));
  return !equal(e_.frame->get(sweep_.window, Value::integer(Controls::Sweep::kVerdict)), 0.0);
}

}  // namespace orrery::integrators
