#include "ensemble/share.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace orrery::ensemble {

std::size_t Share::rounds() const {
  return (groups_.count() + ranks_->size() - 1 - ranks_->rank()) / ranks_->size();
}

std::size_t Share::size() const {
  return rounds() == 0 ? 0 : (rounds() - 1) * groups_.length() + dealt(rounds() - 1).size();
}

std::size_t Share::packed(std::size_t member) const {
  return groups_.group_of(member) / ranks_->size() * groups_.length() + member % groups_.length();
}

std::size_t Share::count_below(std::size_t member) const {
  if (holder(member) == ranks_->rank()) return packed(member);
  return (groups_.group_of(member) + ranks_->size() - 1 - ranks_->rank()) / ranks_->size() * groups_.length();
}

std::size_t Share::slots() const {
  return (groups_.count() + ranks_->size() - 1) / ranks_->size() * ranks_->size();
}

std::size_t Share::slot(std::size_t group) const {
  return group % ranks_->size() * (slots() / ranks_->size()) + group / ranks_->size();
}

std::span<double> Share::part(const ir::Memory& storage, Range members) const {
  const std::size_t width = storage.size() / members_;
  return storage.span().subspan(members.begin * width, members.size() * width);
}

std::shared_ptr<ir::Memory> Share::allocate(std::size_t width, syntax::Location where) const {
  const auto times_width = [&](std::size_t count) {
    return static_cast<double>(count) * static_cast<double>(width);
  };
  if (ranks_->size() == 1) return model::Store::allocate(times_width(members_), where);
  // This refuses a share that is too large, and costs nothing otherwise.
  model::Store::allocate(times_width(std::max(size(), members_ / ranks_->size())), where);
  return std::make_shared<ir::Memory>(members_ * width, size() * width);
}

void Share::fill(const ir::Memory& storage, std::span<const double> values, std::size_t offset) const {
  const std::size_t width = storage.size() / members_;
  const auto fill_part = [&](std::span<double> part) {
    for (std::size_t k = 0; k < values.size(); ++k) {
      const double value = values[k];
      for (std::size_t i = offset + k; i < part.size(); i += width) part[i] = value;
    }
  };
  if (!storage.is_partial()) return fill_part(storage.span());
  for (std::size_t round = 0; round < rounds(); ++round) fill_part(part(storage, dealt(round)));
}

void Share::copy(const ir::Memory& from, ir::Memory& to) const {
  for (std::size_t round = 0; round < rounds(); ++round)
    std::ranges::copy(part(from, dealt(round)), part(to, dealt(round)).begin());
  to.mark_partial();
}

void Share::copy(const ir::Memory& from, ir::Memory& to, std::size_t offset, std::size_t count) const {
  const std::size_t width = from.size() / members_;
  if (count >= width) return copy(from, to);
  for (std::size_t round = 0; round < rounds(); ++round) {
    const std::span<const double> source = part(from, dealt(round));
    const std::span<double> target = part(to, dealt(round));
    for (std::size_t i = offset; i + count <= source.size(); i += width)
      std::copy_n(&source[i], count, &target[i]);
  }
  to.mark_partial();
}

std::shared_ptr<ir::Memory> Share::pack(const std::shared_ptr<ir::Memory>& storage,
                                        syntax::Location where) const {
  if (ranks_->size() == 1) return storage;
  const std::size_t elements = storage->size() / members_ * size();
  auto packed = model::Store::allocate(static_cast<double>(elements), where);
  double* end = packed->data();
  for (std::size_t round = 0; round < rounds(); ++round)
    end = std::ranges::copy(part(*storage, dealt(round)), end).out;
  return packed;
}

double Share::get(const ir::Memory& storage, std::size_t place) const {
  if (!storage.is_partial()) return storage[place];
  return ranks_->from(holder(place / (storage.size() / members_)), storage[place]);
}

void Share::set(const ir::Memory& storage, std::size_t place, double value) const {
  if (!storage.is_partial() || holder(place / (storage.size() / members_)) == ranks_->rank())
    storage[place] = value;
}

void Share::complete(ir::Memory& storage, syntax::Location where) const {
  if (!storage.is_partial()) return;
  if (!storage.mark_complete()) {
    throw syntax::Error(
        where, fmt::format("this needs all {} replicas on one rank, which has no room for them", members_),
        "use statistics, or single replicas");
  }
  for (std::size_t group = 0; group < groups_.count(); ++group) {
    const Range members = groups_.members(group);
    ranks_->broadcast(part(storage, members), holder(members.begin));
  }
}

}  // namespace orrery::ensemble
