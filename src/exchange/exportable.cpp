#include "exchange/exportable.hpp"

#include <fmt/core.h>

#include <span>

#include "model/evaluator.hpp"

namespace orrery::exchange {

void check_exportable(const syntax::Block& block, const model::Model& model, const model::Store& store) {
  constexpr std::size_t kMostElements = 100'000;
  const auto refuse = [&](syntax::Location where, const std::string& reason, const std::string& hint) {
    throw syntax::Error(where, fmt::format("{} cannot be exported, because it {}", block.name, reason), hint);
  };
  for (const model::Equation& equation : model.equations) {
    if (equation.variable() == model.signals.stream)
      refuse(equation.where, "draws random numbers", "make the noise an input");
  }
  if (!model.delays.empty())
    refuse(model.delays[0].where, "uses `delayed`", "use Delay in an `every` section");
  for (const model::Variable& variable : model.variables) {
    if (variable.size > kMostElements)
      refuse(variable.where, fmt::format("has an array of more than {} elements", kMostElements), "");
  }
  model::Evaluator evaluate(model, store);
  for (const model::Clock& clock : model.clocks) {
    if (clock.timetable) refuse(clock.where, "has an `at` section", "use `every`, or `when` on an input");
    if (!(evaluate(clock.period, "the period", clock.where) > 0))
      throw syntax::Error(clock.where, "the period must be positive");
    if (!(evaluate(clock.from, "the first tick", clock.where) >= 0))
      throw syntax::Error(clock.where, "the first tick must not be negative");
  }
}

Port parameter_of(int variable, const model::Model& model, const model::Store& store) {
  const model::Symbol& symbol = store[model.variables[variable].slot];
  const std::span<const double> values =
      symbol.storage ? symbol.storage->span() : std::span(&symbol.value, 1);
  return {symbol.name, variable, symbol.storage ? values.size() : 0, {values.begin(), values.end()}};
}

}  // namespace orrery::exchange
