#include "runtime/resumption.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "backend/executable.hpp"
#include "passes/slices.hpp"

namespace orrery::runtime {

Schedule remainder_of(const Schedule& paused, Schedule now) {
  const auto settings = [](const Schedule& s) {
    const bool keeps_step = !s.plan.is_adaptive() && !s.plan.step_may_change;
    return std::tuple(s.rule, s.plan, s.span, s.last_sample, s.output_period, s.relative_tolerance,
                      s.absolute_tolerance, s.largest_step, keeps_step ? s.step : 0);
  };
  now.resumed = settings(paused) == settings(now);
  now.span = std::max(paused.start + now.span - now.start, 0.0);
  now.last_sample = std::clamp(std::round(now.span / now.interval), 1.0, now.last_sample);
  if (now.span > 0) now.interval = now.span / now.last_sample;
  return now;
}

std::size_t fingerprint(const model::Model& model, const model::Store& store) {
  std::size_t hash = 0;
  for (const model::Variable& variable : model.variables) {
    if (!variable.is_named()) continue;
    const model::Symbol* symbol = &store[variable.slot];
    const auto bytes =
        std::as_bytes(symbol->storage ? symbol->storage->span() : std::span(&symbol->value, 1));
    hash = 31 * hash +
           std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }
  return hash;
}

void absorb_changes(const integrators::Arena& arena) {
  const integrators::Kernel& kernel = arena.kernel();
  if (kernel.model.states.empty()) return;
  arena.fill(kernel.controls.is_open, 0);
  arena.fill(kernel.controls.restarted, 1);

  // This is rare and runs once, so it has no place in the compiled kernel.
  ir::Builder code("refresh");
  ir::Frame frame(code, kernel.storage);
  const passes::Slices slices(kernel.model);
  frame.run(slices.refresh);
  frame.save();
  ir::Module module;
  module.functions.push_back(code.finish());
  backend::interpret(module)->run(0, arena.buffers());
}

}  // namespace orrery::runtime
