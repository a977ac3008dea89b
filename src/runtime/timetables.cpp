#include "runtime/timetables.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "passes/marks.hpp"
#include "passes/ownership.hpp"
#include "runtime/row_formula.hpp"

namespace orrery::runtime {
namespace {

std::span<const double> values_of(const model::Symbol& symbol) {
  return symbol.storage ? symbol.storage->span() : std::span(&symbol.value, 1);
}

}  // namespace

std::vector<model::Symbol*> Timetables::inputs_of(const model::Model& model, const model::Store& store) {
  passes::Marks read;
  for (const model::Clock& clock : model.clocks) {
    if (!clock.timetable) continue;
    const model::Timetable& timetable = *clock.timetable;
    for (const ir::Expr& part : {timetable.time, timetable.is_chosen, timetable.fault}) read.add_reads(part);
    for (const model::Equation& equation : timetable.preparations) read.add_reads(equation.value);
  }
  for (const model::Equation& equation : model.equations) {
    if (model.variables[equation.variable()].has_owners)
      read.add_reads(passes::element_assigned_by(equation));
  }
  for (const model::Setting& setting : model.settings) {
    if (setting.variable >= 0 && read.has(setting.variable)) read.add_reads(setting.value);
  }
  std::vector<model::Symbol*> inputs;
  for (int i = 0; i < std::ssize(model.variables); ++i) {
    if (read.has(i) && model.variables[i].is_named()) inputs.push_back(&store[model.variables[i].slot]);
  }
  return inputs;
}

bool Timetables::is_current() const {
  return has_chosen_ && std::ranges::all_of(inputs_, [](const Input& input) {
           const std::span<const double> now = values_of(*input.symbol);
           return now.size() == input.values.size() &&
                  std::memcmp(now.data(), input.values.data(), now.size_bytes()) == 0;
         });
}

bool Timetables::claim_elements(const model::Equation& equation, const model::Model& model,
                                const model::Store& store) {
  const model::Timetable& timetable = *passes::listed_clock_of(equation, model)->timetable;
  const ir::Memory& owners =
      owners_.try_emplace(equation.variable(), model.variables[equation.variable()].size).first->second;
  const ir::Expr element = passes::element_assigned_by(equation);
  RowFormula formula(model, timetable, store, {&element, 1});
  bool is_apart = true;
  const auto take_batch = [&] {
    for (std::size_t pair = 0, pairs = formula.run(); pair < pairs; ++pair) {
      const double replica = formula.replica(pair);
      const double other = std::exchange(owners[static_cast<std::size_t>(formula.result(0, pair))], replica);
      is_apart = is_apart && (other == 0 || other == replica);
    }
  };
  const ChosenRows& chosen = rows_of(timetable);
  for (std::size_t list = 0; list < chosen.lists() && is_apart; ++list) {
    for (const double row : chosen.rows_of(list)) {
      if (formula.add(row, static_cast<double>(list + 1))) take_batch();
    }
  }
  take_batch();
  return is_apart;
}

std::set<int> Timetables::choose(const model::Model& model, const model::Store& store) {
  forget();
  for (const model::Clock& clock : model.clocks) {
    if (clock.timetable) chosen_.try_emplace(clock.timetable->row, model, clock, store);
  }
  std::set<int> contested;
  for (const model::Equation& equation : model.equations) {
    const model::Variable& array = model.variables[equation.variable()];
    if (array.has_owners && !claim_elements(equation, model, store)) contested.insert(array.slot);
  }
  for (const model::Symbol* symbol : inputs_of(model, store)) {
    const std::span<const double> values = values_of(*symbol);
    std::ranges::copy(values, inputs_.emplace_back(Input{symbol, ir::Memory(values.size())}).values.data());
  }
  has_chosen_ = contested.empty();
  return contested;
}

void Timetables::lend(integrators::Arena& arena) const {
  for (const model::Clock& clock : arena.kernel().model.clocks) {
    if (!clock.timetable) continue;
    const ChosenRows& chosen = rows_of(*clock.timetable);
    arena.load_array(clock.timetable->times, chosen.times());
    arena.load_array(clock.timetable->rows, chosen.rows());
  }
}

}  // namespace orrery::runtime
