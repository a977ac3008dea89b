#pragma once

#include <span>
#include <vector>

#include "ensemble/share.hpp"

namespace orrery::ensemble {

/// The values of a few thousand members, a row at a time: enough for quantiles that are only drawn. The
/// sample is stratified, and follows from the ensemble's size alone.
class MemberSample {
 public:
  static constexpr std::size_t kSize = 4096;

  MemberSample(const Share& share, std::size_t rows);

  [[nodiscard]] std::size_t rows() const { return rows_; }
  /// This rank's members, and the rows of `width()` numbers that take their values.
  [[nodiscard]] std::span<const std::size_t> own_members() const { return own_; }
  [[nodiscard]] double* own_values() { return &values_[share_.ranks().rank() * rows_ * width_]; }
  [[nodiscard]] std::size_t width() const { return width_; }
  /// Takes those of `members` that are in the sample. `row_of` gives the values of all of them.
  template <class RowOf>
  void add(Range members, std::size_t rows, RowOf row_of) {
    const Range chosen = places_of(members);
    for (std::size_t row = 0; row < rows && chosen.size() > 0; ++row) {
      const double* values = row_of(row);
      double* kept = own_values() + row * width_;
      for (std::size_t i = chosen.begin; i < chosen.end; ++i) kept[i] = values[own_[i] - members.begin];
    }
  }
  /// Over all ranks, in the first rows.
  void quantiles(double probability, std::span<double> results);

 private:
  [[nodiscard]] Range places_of(Range members) const;

  const Share& share_;
  std::size_t rows_;
  std::vector<std::size_t> own_;     ///< This rank's members, in order
  std::vector<std::size_t> counts_;  ///< By rank
  std::size_t width_ = 0;            ///< The largest of those
  std::vector<double> values_;       ///< By rank, row and member
};

}  // namespace orrery::ensemble
