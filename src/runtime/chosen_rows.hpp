#pragma once

#include <vector>

#include "model/model.hpp"
#include "model/store.hpp"

namespace orrery::runtime {

/// The rows that an `at` section has chosen, with their times. There is one list for each replica, or one for
/// all, and each ends with an infinite time.
class ChosenRows {
 public:
  /// Throws unless the times of each list are numbers in order.
  ChosenRows(const model::Model& model, const model::Clock& clock, const model::Store& store);

  [[nodiscard]] const ir::Memory& times() const { return times_; }
  [[nodiscard]] const ir::Memory& rows() const { return rows_; }
  [[nodiscard]] std::size_t lists() const { return starts_.size() - 1; }
  /// The rows of a list, without its end.
  [[nodiscard]] std::span<const double> rows_of(std::size_t list) const {
    return rows_.span().subspan(starts_[list], starts_[list + 1] - starts_[list] - 1);
  }
  /// The place in `times` of a list's first time that is later than `time`.
  [[nodiscard]] std::size_t first_after(double time, std::size_t list) const;

 private:
  void append(double time, double row);
  /// Ends the lists until there are `count`.
  void end_lists(std::size_t count);

  ir::Memory times_;
  ir::Memory rows_;
  std::size_t size_ = 0;
  std::vector<std::size_t> starts_ = {0};
};

}  // namespace orrery::runtime
