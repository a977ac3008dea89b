#pragma once

#include <memory>
#include <span>
#include <vector>

#include "ensemble/groups.hpp"
#include "model/store.hpp"
#include "ranks/ranks.hpp"

namespace orrery::ensemble {

/// The members of an ensemble that this rank runs and holds. Groups are dealt out in turn, which spreads the
/// costly end of a sweep over all ranks.
///
/// A variable has an address for every member on every rank, but takes memory only where it is touched.
class Share {
 public:
  Share(std::size_t members, ranks::Ranks& ranks) : members_(members), groups_(members), ranks_(&ranks) {}

  [[nodiscard]] ranks::Ranks& ranks() const { return *ranks_; }
  [[nodiscard]] const Groups& groups() const { return groups_; }
  /// On all ranks together.
  [[nodiscard]] std::size_t members() const { return members_; }
  [[nodiscard]] std::size_t size() const;
  /// How many groups this rank has, and the one that it was dealt in each round.
  [[nodiscard]] std::size_t rounds() const;
  [[nodiscard]] Range dealt(std::size_t round) const {
    return groups_.members(round * ranks_->size() + ranks_->rank());
  }
  [[nodiscard]] std::size_t holder(std::size_t member) const {
    return groups_.group_of(member) % ranks_->size();
  }
  /// A member's place among those of its rank.
  [[nodiscard]] std::size_t packed(std::size_t member) const;
  /// The member at that place.
  [[nodiscard]] std::size_t unpacked(std::size_t place) const {
    return dealt(place / groups_.length()).begin + place % groups_.length();
  }
  /// How many of this rank's members come before that one, which may be any rank's.
  [[nodiscard]] std::size_t count_below(std::size_t member) const;
  /// Numbers the groups rank by rank, as Ranks::exchange wants them.
  [[nodiscard]] std::size_t slot(std::size_t group) const;
  [[nodiscard]] std::size_t slots() const;

  /// Zeroed storage with `width` numbers for each member.
  [[nodiscard]] std::shared_ptr<ir::Memory> allocate(std::size_t width, syntax::Location where) const;
  /// Gives `values` to each member that is held, from its element `offset` on.
  void fill(const ir::Memory& storage, std::span<const double> values, std::size_t offset = 0) const;
  /// Copies this rank's members. What `to` has of the others is then out of date.
  void copy(const ir::Memory& from, ir::Memory& to) const;
  /// The same for `count` elements of each, from `offset` on.
  void copy(const ir::Memory& from, ir::Memory& to, std::size_t offset, std::size_t count) const;
  /// This rank's members, end to end.
  [[nodiscard]] std::shared_ptr<ir::Memory> pack(const std::shared_ptr<ir::Memory>& storage,
                                                 syntax::Location where) const;

  // What the script does with a replicated variable. Places count within its storage.
  [[nodiscard]] double get(const ir::Memory& storage, std::size_t place) const;
  void set(const ir::Memory& storage, std::size_t place, double value) const;
  /// Fetches the other ranks' members, which stay valid until the next run or `reset`.
  void complete(ir::Memory& storage, syntax::Location where) const;

 private:
  [[nodiscard]] std::span<double> part(const ir::Memory& storage, Range members) const;

  std::size_t members_;
  Groups groups_;
  ranks::Ranks* ranks_;
};

}  // namespace orrery::ensemble
