#include "integrators/kernel.hpp"

#include <algorithm>

#include "integrators/delay_recorder.hpp"
#include "integrators/stepper.hpp"
#include "integrators/taylor.hpp"
#include "passes/fusion.hpp"
#include "passes/layout.hpp"

namespace orrery::integrators {
namespace {

constexpr std::size_t kMostStatesInRegisters = 32;
constexpr std::size_t kMostStatesInShortCode = 5;

void emit_main_loop(Emitter& e, Instant& instant, Stepper& stepper) {
  ir::Builder& code = e.code();
  const ir::Local budget = code.local(e.get(e.controls.budget), true);
  code.repeat_together([&] {
    const bool has_delays = !e.model.delays.empty();
    if (has_delays) e.set_status(instant.can_go_on() && DelayRecorder::needs_room(e), Status::NeedsRoom);
    // Groups of lanes that divide their steps spend their budgets at different rates.
    const bool may_be_idle = e.plan.lanes > 1 && (!e.plan.lockstep || e.plan.check != Plan::Check::Never);
    e.when(has_delays || may_be_idle ? instant.can_go_on() : Value::truth(true), [&] {
      stepper.iterate(budget);
      if (!e.plan.lockstep) e.increase(e.controls.busy_passes);
    });
    budget.set(budget.get() - 1.0);
    return budget.get() > 0.0 && code.share(instant.can_go_on()) > e.get(e.controls.least_busy);
  });
  e.increase(e.controls.passes, e.get(e.controls.budget) - budget.get());
}

}  // namespace

void declare_step(Emitter& emitter, bool dense) {
  const auto lifetime = dense ? Emitter::Lifetime::Run : Emitter::Lifetime::Scratch;
  Controls& controls = emitter.controls;
  controls.origin = emitter.field(lifetime);
  if (dense) controls.destination = emitter.field(lifetime);
  if (!dense && !emitter.kernel.needs_polynomials) return;
  const Plan& plan = emitter.plan;
  const std::size_t implicit_degree = plan.named ? 4 : 7;
  const std::size_t degree = std::max(plan.tableau != nullptr && dense ? plan.tableau->dense.size() : 0,
                                      plan.implicit ? implicit_degree : 0);
  for (std::size_t power = 0; power < degree; ++power)
    controls.polynomial.push_back(emitter.field(Emitter::Lifetime::Run));
}

Plan fitted(Plan plan, const model::Model& model) {
  const Tableau* stages = tableau_of(model::Rule::Rk8);
  if (plan.tableau != nullptr && plan.tableau->is_series() && !suits_series(model, *plan.tableau, *stages))
    plan.tableau = stages;
  return plan;
}

Kernel::Kernel(model::Model source, const Plan& plan, const SlotOf& slot_of)
    : model(std::move(source)), plan(plan) {
  passes::fuse_matrices(model);
  if (!plan.is_brief) passes::choose_matrix_layouts(model);
  passes::pack_states(model, plan.prefers_short_code() ? kMostStatesInShortCode : kMostStatesInRegisters);

  Emitter emitter(*this);
  Instant instant(emitter);
  const auto stepper =
      plan.is_adaptive() ? make_adaptive_stepper(emitter, instant) : make_fixed_stepper(emitter, instant);
  if (slot_of) emitter.place_in_slots(slot_of);
  emitter.prepare();

  ir::Builder code("advance");
  code.lanes(plan.lanes, [&](const Value& lane) {
    ir::Frame frame(code, storage, plan.lanes, lane);
    emitter.frame = &frame;
    emit_main_loop(emitter, instant, *stepper);
    frame.save();
  });
  emitter.finish();
  module.functions[kAdvance] = code.finish();
}

}  // namespace orrery::integrators
