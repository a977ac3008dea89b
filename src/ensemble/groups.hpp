#pragma once

#include <algorithm>
#include <cstddef>

namespace orrery::ensemble {

/// The members [begin, end) of an ensemble.
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
};

/// Cuts an ensemble into groups of whole tiles, by its size alone. Statistics are taken within groups and
/// merged in their order, so they do not depend on which thread or process ran which.
class Groups {
 public:
  static constexpr std::size_t kTile = 64;

  explicit Groups(std::size_t members)
      : members_(members), length_((members / (kMost * kTile) + 1) * kTile) {}

  [[nodiscard]] std::size_t count() const { return (members_ + length_ - 1) / length_; }
  /// Of every group but the last.
  [[nodiscard]] std::size_t length() const { return length_; }
  [[nodiscard]] std::size_t group_of(std::size_t member) const { return member / length_; }
  [[nodiscard]] Range members(std::size_t group) const {
    return {group * length_, std::min(members_, (group + 1) * length_)};
  }

 private:
  static constexpr std::size_t kMost = 1024;

  std::size_t members_;
  std::size_t length_;
};

}  // namespace orrery::ensemble
