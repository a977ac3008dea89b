#include "runtime/failure.hpp"

#include <fmt/core.h>

#include <cmath>

#include "runtime/diagnosis.hpp"
#include "syntax/missing.hpp"

namespace orrery::runtime {
namespace {

struct Culprit {
  std::string name;
  syntax::Location where;
  double value = 0;
  double rate = 0;
};

std::string element_name(const model::Variable& variable, std::size_t position) {
  if (!variable.is_named()) return variable.name.substr(0, variable.name.find('#'));
  const std::size_t element = position - variable.named_offset;
  if (variable.size == 0 || position < variable.named_offset || element >= variable.named_size)
    return variable.name;
  return fmt::format("{}[{}]", variable.name, element + 1);
}

Culprit find_culprit(const integrators::Arena& arena, std::size_t lane) {
  const model::Model& model = arena.kernel().model;
  const model::State* worst_state = nullptr;
  std::size_t worst_element = 0;
  double worst_speed = -1;
  double rate = 0;
  for (const model::State& state : model.states) {
    for (std::size_t i = 0; i < std::max<std::size_t>(state.size, 1); ++i) {
      const double value = arena.at(state.variable, lane, state.offset + i);
      const double speed = suspicion_of(value, arena.at(state.rate, lane, i));
      if (speed <= worst_speed) continue;
      worst_state = &state;
      worst_element = state.offset + i;
      worst_speed = speed;
      rate = arena.at(state.rate, lane, i);
    }
  }
  if (worst_state == nullptr) return {"t", model.where};
  const double value = arena.at(worst_state->variable, lane, worst_element);
  for (const auto& [variable, access] : model.packed) {
    if (access.variable == worst_state->variable &&
        static_cast<std::size_t>(access.offset) == worst_element) {
      return {element_name(model.variables[variable], 0), model.variables[variable].where, value, rate};
    }
  }
  return {element_name(model.variables[worst_state->variable], worst_element), worst_state->where, value,
          rate};
}

/// A constraint that fails within each step, however short, shows only as a stall. Returns its number, or 0.
std::size_t fault_ahead(const integrators::Arena& arena, std::size_t lane) {
  const model::Model& model = arena.kernel().model;
  for (std::size_t i = 0; i < model.faults.size() && !arena.kernel().plan.is_backward; ++i) {
    const double noted = model.faults[i].time >= 0 ? arena.at(model.faults[i].time, lane) : 0;
    if (noted != 0 && noted > arena.at(model.signals.time, lane)) return i + 1;
  }
  return 0;
}

}  // namespace

void warn_of_infinity(const model::Model& model, const model::Equation& culprit, Observer& observer) {
  observer.warn(culprit.where, fmt::format("'{}' is not finite at the end of the run",
                                           model.variables[culprit.variable()].name));
}

std::optional<syntax::Error> failure_of(const integrators::Arena& arena, std::size_t lane,
                                        std::size_t number) {
  const model::Model& model = arena.kernel().model;
  const integrators::Status status = arena.status(lane);
  if (status != integrators::Status::Faulted && status != integrators::Status::NotFinite &&
      status != integrators::Status::StepTooSmall)
    return std::nullopt;
  const bool is_replicated = model.is_replicated;
  auto fault = static_cast<std::size_t>(arena.at(model.signals.fault, lane));
  const double now = arena.at(model.signals.time, lane);
  if (fault == 0 && status == integrators::Status::StepTooSmall) fault = fault_ahead(arena, lane);
  const int noted = fault > 0 ? model.faults[fault - 1].time : -1;
  const std::string when =
      fmt::format("at t = {:.6g}{}",
                  noted >= 0 ? arena.at(noted, lane) : (arena.kernel().plan.is_backward ? 0 - now : now),
                  number > 0 && is_replicated ? fmt::format(" in replica {}", number) : "");
  if (fault > 0) {
    const model::Fault& problem = model.faults[fault - 1];
    return syntax::Error(problem.where, fmt::format("{} {}", problem.message, when), problem.hint);
  }
  Culprit culprit = find_culprit(arena, lane);
  if (number > 0 && !is_replicated) culprit.name += fmt::format("[{}]", number);
  const bool has_stalled = status == integrators::Status::StepTooSmall && std::isfinite(culprit.value);
  // The kernel tests the sum of the states, which may overflow just before any of them does.
  if (!has_stalled && std::abs(culprit.value) < kHuge) return std::nullopt;
  if (syntax::is_missing(culprit.value) || syntax::is_missing(culprit.rate)) {
    return syntax::Error(culprit.where, fmt::format("'{}' depends on a missing value {}", culprit.name, when),
                         "test the data with missing(x), or bridge its gaps with interp");
  }
  const Diagnosis diagnosis = has_stalled ? diagnose_stall(culprit.name, fmt::format("{:g}", culprit.value),
                                                           when, arena.kernel().plan.named)
                                          : diagnose_blow_up(culprit.name, culprit.value, when);
  return syntax::Error(culprit.where, diagnosis.message, diagnosis.hint);
}

}  // namespace orrery::runtime
