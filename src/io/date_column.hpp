#pragma once

#include <array>
#include <string_view>

#include "io/table.hpp"

namespace orrery::io {

/// Fills a column with dates. The order of day and month is the one that fits all of its cells.
class DateColumn {
 public:
  DateColumn(const syntax::Source& source, std::size_t number) : source_(&source), number_(number) {}

  /// Appends a value for a cell that is not missing.
  void add(std::string_view cell, Column& column);
  /// Settles the values that waited for a later cell to show the order.
  void finish(Column& column) const;

 private:
  struct Doubt {
    std::size_t row;
    std::string_view cell;
  };

  /// Without the orders that other cells have ruled out.
  [[nodiscard]] syntax::DateText narrowed(syntax::DateText date) const;
  void refuse(Column& column, std::string_view cell, std::string_view problem, std::string hint) const;

  const syntax::Source* source_;
  std::size_t number_;  ///< From 1
  std::array<bool, syntax::DateText::kOrders> is_ruled_out_{};
  std::vector<Doubt> doubts_;
};

}  // namespace orrery::io
