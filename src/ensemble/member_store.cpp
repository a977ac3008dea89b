#include "ensemble/member_store.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "ensemble/replication.hpp"
#include "runtime/statistics.hpp"
#include "runtime/timetables.hpp"

namespace orrery::ensemble {

namespace {

using Lifetime = model::Variable::Lifetime;

void copy_spaced(const double* from, std::size_t from_stride, double* to, std::size_t to_stride,
                 std::size_t count) {
  if (count > 1 && from_stride == 1 && to_stride == 1) {
    std::copy_n(from, count, to);
    return;
  }
  for (std::size_t i = 0; i < count; ++i) to[i * to_stride] = from[i * from_stride];
}

}  // namespace

MemberStore::MemberStore(const passes::Ensemble& ensemble, const Share& share,
                         const integrators::Kernel& kernel, const runtime::Context& context)
    : ensemble_(ensemble),
      share_(share),
      kernel_(kernel),
      context_(context),
      prototype_(kernel),
      starter_(prototype_, context),
      owned_arrays_(ensemble.owned_arrays, kernel.model, context) {
  const model::Model& model = kernel.model;
  const auto is_packed_array = [&](int variable) {
    return std::ranges::any_of(model.packed,
                               [&](const auto& entry) { return entry.second.variable == variable; });
  };
  for (int i = 0; i < std::ssize(model.variables); ++i) {
    const model::Variable& variable = model.variables[i];
    const bool is_individual = i < std::ssize(ensemble.is_individual)
                                   ? ensemble.is_individual[i] != 0
                                   : std::ranges::binary_search(kernel.controls.remembered, i);
    const bool is_written = kernel.storage[i].written || model.packed.contains(i);
    if (variable.lifetime == Lifetime::Scratch || variable.has_owners || (!is_written && !is_individual) ||
        (variable.size > 0 && is_packed_array(i)))
      continue;
    const bool is_stream = i == model.signals.stream && is_individual;
    if (is_stream && !is_written) continue;
    model::Symbol* home = is_stream ? &context.store.streams : context.home_of(variable);
    entries_.push_back(
        {i, std::max<std::size_t>(variable.size, 1), is_individual ? home : nullptr, is_written});
  }
}

/// A hidden variable that single runs have used gives each member its value.
void MemberStore::prepare_home(const Entry& entry, bool is_cleared) const {
  const model::Variable& variable = kernel_.model.variables[entry.variable];
  model::Symbol& home = *entry.home;
  if (home.storage == nullptr || home.storage->size() != entry.size * ensemble_.size || is_cleared) {
    auto single = std::exchange(home.storage, nullptr);
    if (is_cleared || (single && single->size() != variable.size)) single = nullptr;
    home.storage = share_.allocate(entry.size, variable.where);
    if (single) share_.fill(*home.storage, single->span());
    if (!is_cleared && variable.size == 0 && home.value != 0) share_.fill(*home.storage, {&home.value, 1});
    home.replicated = kernel_.model.is_replicated;
  }
  if (entry.is_stored) home.storage->mark_partial();
}

void MemberStore::start_run(const runtime::Schedule& schedule, bool has_batches) {
  const model::Model& model = kernel_.model;
  const auto is_cleared = [&](const model::Variable& variable) {
    return variable.lifetime == Lifetime::Restarted && !schedule.continued;
  };
  for (int i = 0; i < std::ssize(model.variables); ++i) {
    const model::Variable& variable = model.variables[i];
    const model::Symbol* home = context_.home_of(variable);
    if (variable.size == 0) prototype_.fill(i, home != nullptr && !is_cleared(variable) ? home->value : 0);
  }
  prototype_.fill(model.signals.stream, std::bit_cast<double>(context_.store.random.state));
  starter_.start(schedule);

  for (Entry& entry : entries_) {
    const model::Variable& variable = model.variables[entry.variable];
    const std::size_t total = entry.size * ensemble_.size;
    entry.has_values = entry.home != nullptr || !variable.table.empty();
    if (entry.home == &context_.store.streams) start_streams(context_.store, share_, model.where);
    if (entry.home != nullptr) {
      prepare_home(entry, is_cleared(variable));
      entry.values = entry.home->storage->data();
      continue;
    }
    const bool is_kept = (has_batches && entry.is_stored && variable.per_lane) || !variable.table.empty();
    if (entry.between_batches.size() != (is_kept ? total : 0)) {
      entry.between_batches = is_kept ? std::move(*share_.allocate(entry.size, model.where)) : ir::Memory();
      std::ranges::copy(variable.table, entry.between_batches.data());
    }
    entry.values = entry.between_batches.data();
  }
  start_lists(schedule);
  owned_arrays_.start_run();
}

double* MemberStore::own_values(int variable) {
  Entry& entry = *std::ranges::find(entries_, variable, &Entry::variable);
  if (entry.between_batches.size() == 0)
    entry.between_batches = std::move(*share_.allocate(1, kernel_.model.where));
  entry.has_values = true;
  return entry.values = entry.between_batches.data();
}

void MemberStore::start_lists(const runtime::Schedule& schedule) {
  for (std::size_t i = 0; i < kernel_.model.clocks.size(); ++i) {
    const std::optional<model::Timetable>& timetable = kernel_.model.clocks[i].timetable;
    if (!timetable || !timetable->is_individual) continue;
    const runtime::ChosenRows& chosen = context_.timetables->rows_of(*timetable);
    const double past = starter_.last_past_time(schedule);
    double* places = own_values(kernel_.controls.tickers[i].ticks);
    double* times = own_values(kernel_.controls.tickers[i].next);
    for (std::size_t round = 0; round < share_.rounds(); ++round) {
      const Range members = share_.dealt(round);
      for (std::size_t member = members.begin; member < members.end; ++member) {
        const std::size_t first = chosen.first_after(past, member);
        places[member] = static_cast<double>(first);
        times[member] = chosen.times()[first];
      }
    }
  }
}

void MemberStore::next_batch(const integrators::Arena& last) {
  for (Entry& entry : entries_) {
    entry.has_values = entry.values != nullptr;
    if (!kernel_.model.variables[entry.variable].per_lane)
      prototype_.fill(entry.variable, last.at(entry.variable));
  }
}

void MemberStore::start_batch() {
  common_scalars_.clear();
  loaded_.clear();
  stored_.clear();
  for (const Entry& entry : entries_) {
    if (entry.has_values || entry.size > 1) {
      loaded_.push_back(&entry);
    } else {
      common_scalars_.emplace_back(entry.variable, prototype_.at(entry.variable));
    }
    if (entry.is_stored && entry.values != nullptr) stored_.push_back(&entry);
  }
}

void MemberStore::load_constants(integrators::Arena& arena) const {
  const model::Model& model = kernel_.model;
  for (int i = 0; i < std::ssize(model.variables); ++i) {
    const model::Variable& variable = model.variables[i];
    if (kernel_.storage[i].written || variable.per_lane) continue;
    if (variable.size == 0) arena.fill(i, prototype_.at(i));
    if (variable.size > 0 && variable.is_named()) arena.load_array(i, *context_.store[variable.slot].storage);
  }
  context_.timetables->lend(arena);
  owned_arrays_.lend(arena);
}

void MemberStore::load(Range members, const integrators::Arena& arena, std::size_t lane) const {
  const std::size_t count = members.size();
  if (count == 1) {
    for (const auto& [variable, value] : common_scalars_) arena.at(variable, lane) = value;
  } else {
    for (const auto& [variable, value] : common_scalars_)
      std::fill_n(&arena.at(variable, lane), count, value);
  }
  for (const Entry* entry : loaded_) {
    for (std::size_t element = 0; element < entry->size; ++element) {
      double* lanes = &arena.at(entry->variable, lane, element);
      if (entry->has_values) {
        copy_spaced(entry->values + members.begin * entry->size + element, entry->size, lanes, 1, count);
      } else {
        std::fill_n(lanes, count, prototype_.at(entry->variable, 0, element));
      }
    }
  }
  double* numbers = &arena.at(kernel_.model.signals.replica, lane);
  for (std::size_t i = 0; i < count; ++i) numbers[i] = static_cast<double>(members.begin + i + 1);
}

void MemberStore::store(Range members, const integrators::Arena& arena, std::size_t lane) const {
  for (const Entry* entry : stored_) {
    for (std::size_t element = 0; element < entry->size; ++element) {
      copy_spaced(&arena.at(entry->variable, lane, element), 1,
                  entry->values + members.begin * entry->size + element, entry->size, members.size());
    }
  }
}

void MemberStore::move(const integrators::Arena& from, std::size_t from_lane, const integrators::Arena& to,
                       std::size_t to_lane) const {
  const auto copy = [&](int variable, std::size_t size) {
    for (std::size_t element = 0; element < size; ++element)
      to.at(variable, to_lane, element) = from.at(variable, from_lane, element);
  };
  for (const Entry& entry : entries_) copy(entry.variable, entry.size);
  for (const passes::Probe& probe : ensemble_.probes) copy(probe.history, ensemble_.rows_per_batch);
}

const model::Equation* MemberStore::find_infinity() const {
  const model::Model& model = kernel_.model;
  const auto is_finite = [&](const Entry& entry) {
    // The kernel has tested the states.
    if (!model.variables[entry.variable].is_named() || entry.home == nullptr || !entry.is_stored ||
        std::ranges::count(model.states, entry.variable, &model::State::variable) > 0)
      return true;
    for (std::size_t round = 0; round < share_.rounds(); ++round) {
      const Range members = share_.dealt(round);
      const std::span values(entry.values + members.begin * entry.size, members.size() * entry.size);
      if (!std::isfinite(runtime::sum(values)) &&
          !std::ranges::all_of(values, [](double x) { return std::isfinite(x); }))
        return false;
    }
    return true;
  };
  std::size_t first = model.equations.size();
  for (const Entry& entry : entries_) {
    if (is_finite(entry)) continue;
    first = std::min<std::size_t>(
        first, std::ranges::find(model.equations, entry.variable, &model::Equation::variable) -
                   model.equations.begin());
  }
  first = std::ranges::min(share_.ranks().gather(first));
  return first < model.equations.size() ? &model.equations[first] : nullptr;
}

}  // namespace orrery::ensemble
