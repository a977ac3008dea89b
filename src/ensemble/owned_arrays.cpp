#include "ensemble/owned_arrays.hpp"

#include <algorithm>

#include "runtime/timetables.hpp"

namespace orrery::ensemble {
namespace {

void copy(const ir::Memory& from, ir::Memory& to) {
  if (to.size() != from.size()) to = ir::Memory(from.size());
  std::ranges::copy(from.span(), to.data());
}

}  // namespace

OwnedArrays::OwnedArrays(const std::vector<passes::Ownership>& arrays, const model::Model& model,
                         const runtime::Context& context)
    : timetables_(context.timetables) {
  for (const passes::Ownership& variables : arrays)
    arrays_.push_back({variables, &context.store[model.variables[variables.array].slot]});
}

void OwnedArrays::start_run() {
  for (Array& array : arrays_) {
    if (array.variables.before >= 0) copy(*array.symbol->storage, array.before_run);
  }
}

void OwnedArrays::lend(integrators::Arena& arena) const {
  for (const Array& array : arrays_) {
    const auto [variable, owners, before] = array.variables;
    arena.load_array(variable, *array.symbol->storage);
    if (owners < 0) continue;
    arena.load_array(owners, timetables_->owners_of(variable));
    arena.load_array(before, array.before_run);
  }
}

void OwnedArrays::start_rehearsal() {
  for (Array& array : arrays_) copy(*array.symbol->storage, array.before_rehearsal);
}

void OwnedArrays::end_rehearsal() const {
  for (const Array& array : arrays_) copy(array.before_rehearsal, *array.symbol->storage);
}

void OwnedArrays::collect(const Share& share) const {
  ranks::Ranks& ranks = share.ranks();
  if (ranks.size() == 1) return;
  for (const Array& array : arrays_) {
    const ir::Memory& values = *array.symbol->storage;
    const ir::Memory& owners = timetables_->owners_of(array.variables.array);
    std::vector<std::vector<std::size_t>> elements(ranks.size());
    for (std::size_t i = 0; i < owners.size(); ++i) {
      if (owners[i] > 0) elements[share.holder(static_cast<std::size_t>(owners[i]) - 1)].push_back(i);
    }
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
      std::vector<double> part(elements[rank].size());
      std::ranges::transform(elements[rank], part.begin(), [&](std::size_t i) { return values[i]; });
      ranks.broadcast(part, rank);
      for (std::size_t k = 0; k < part.size(); ++k) values[elements[rank][k]] = part[k];
    }
  }
}

}  // namespace orrery::ensemble
