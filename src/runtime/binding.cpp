#include "runtime/binding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "runtime/statistics.hpp"

namespace orrery::runtime {
namespace {

using Lifetime = model::Variable::Lifetime;

/// Whether an equation or the integration gives each variable a value.
std::vector<char> assigned_variables(const model::Model& model) {
  std::vector<char> is_assigned(model.variables.size());
  for (const model::Equation& equation : model.equations) is_assigned[equation.variable()] = 1;
  for (const model::State& state : model.states) is_assigned[state.variable] = 1;
  for (const auto& [variable, access] : model.packed) is_assigned[variable] = 1;
  return is_assigned;
}

}  // namespace

Binding::Binding(integrators::Arena& arena, const Context& context)
    : arena_(arena),
      model_(arena.kernel().model),
      store_(context.store),
      stream_(arena.at(model_.signals.stream)) {
  const std::vector<char> is_assigned = assigned_variables(model_);
  for (int i = 0; i < std::ssize(model_.variables); ++i) {
    const model::Variable& variable = model_.variables[i];
    const Link link{i, context.home_of(variable), arena.kernel().storage[i].written || is_assigned[i] != 0};
    if (variable.lifetime == Lifetime::Restarted) restarted_.push_back(i);
    if (link.home == nullptr) {
      if (variable.size > 0 && variable.lifetime != Lifetime::Scratch && variable.table.empty())
        zeroed_arrays_.push_back(i);
    } else if (variable.size > 0) {
      arrays_.push_back(link);
    } else {
      if (&arena.at(i) != &link.home->value) copied_scalars_.push_back(link);
      // DT shows an adaptive rule's step without counting as set.
      if (is_assigned[i] != 0 && variable.is_named()) assigned_scalars_.push_back(link.home);
    }
  }

  has_links_ = !arrays_.empty() || !copied_scalars_.empty() || !zeroed_arrays_.empty();

  std::vector<char> is_listed(model_.variables.size());
  for (const model::Equation& equation : model_.equations) {
    const model::Variable& variable = model_.variables[equation.variable()];
    // A store touches one element of what may be a long array, in each of many short runs.
    if (!variable.is_named() || (equation.is_scalar() && variable.size > 1)) continue;
    if (std::exchange(is_listed[equation.variable()], 1) == 0)
      results_.push_back({variable.size == 0 ? &arena.at(equation.variable()) : nullptr, &equation});
  }
}

void Binding::clear(const std::vector<int>& variables) const {
  for (const int variable : variables)
    std::fill_n(&arena_.at(variable), std::max<std::size_t>(model_.variables[variable].size, 1), 0.0);
}

/// An array of packed states is cleared before its members are loaded.
void Binding::start_links() {
  clear(zeroed_arrays_);
  load();
}

void Binding::load() {
  for (const Link& link : arrays_) {
    const model::Variable& array = model_.variables[link.variable];
    std::shared_ptr<ir::Memory>& storage = link.home->storage;
    if (storage == nullptr || (!array.layout && storage->size() != array.size))
      storage = model::Store::allocate(static_cast<double>(array.size), array.where);
    arena_.load_array(link.variable, *storage);
  }
  for (const Link& link : copied_scalars_) arena_.at(link.variable) = link.home->value;
  stream_ = std::bit_cast<double>(store_.random.state);
}

void Binding::store_links() const {
  for (const Link& link : arrays_) {
    if (link.is_written) arena_.store_array(link.variable, *link.home->storage);
  }
  for (const Link& link : copied_scalars_) {
    if (link.is_written) link.home->value = arena_.at(link.variable);
  }
}

/// The sum is the quicker test, and a statement of the script may do no more work than this.
bool Binding::is_finite(int array) const {
  const std::span<const double> values(&arena_.at(array), model_.variables[array].size);
  return std::isfinite(sum(values)) || std::ranges::all_of(values, is_sound);
}

}  // namespace orrery::runtime
