#include "runtime/solver_memory.hpp"

#include <algorithm>

namespace orrery::runtime {
namespace {

std::vector<double> states_and_rates(const integrators::Arena& arena) {
  std::vector<double> point;
  for (const model::State& state : arena.kernel().model.states) {
    for (const double* first : {&arena.at(state.variable, 0, state.offset), &arena.at(state.rate)})
      point.insert(point.end(), first, first + std::max<std::size_t>(state.size, 1));
  }
  return point;
}

}  // namespace

void SolverMemory::keep(const integrators::Arena& arena, model::Rule rule, bool has_history) {
  const integrators::Kernel& kernel = arena.kernel();
  if (kernel.plan.tableau != nullptr && arena.at(kernel.controls.is_stiff) == 0) return;
  rule_ = rule;
  std::ranges::transform(kernel.controls.solver_memory(), controls_.begin(),
                         [&](int control) { return arena.at(control); });
  last_step_ = arena.at(kernel.model.signals.step);
  historian_ = has_history && arena.at(kernel.controls.restarted) == 0 ? &arena : nullptr;
  if (historian_ != nullptr) point_ = states_and_rates(arena);
}

bool SolverMemory::restore(const integrators::Arena& arena, double step) const {
  // A new DT asks for a fresh start with that step.
  if (step != 0 && step != last_step_) return false;
  const std::array controls = arena.kernel().controls.solver_memory();
  for (std::size_t i = 0; i < controls.size(); ++i) arena.at(controls[i]) = controls_[i];
  return historian_ == &arena;
}

bool SolverMemory::is_unchanged(const integrators::Arena& arena) const {
  return point_ == states_and_rates(arena);
}

}  // namespace orrery::runtime
