#include "io/date_column.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "io/data_file.hpp"
#include "io/text.hpp"

namespace orrery::io {
namespace {

constexpr const char* kAdvice = "write dates with the year first, as in 2024-03-01";

}  // namespace

syntax::DateText DateColumn::narrowed(syntax::DateText date) const {
  for (std::size_t order = 0; order < is_ruled_out_.size(); ++order) {
    if (is_ruled_out_[order]) date.days[order] = NAN;
  }
  return date;
}

void DateColumn::refuse(Column& column, std::string_view cell, std::string_view problem,
                        std::string hint) const {
  if (column.fault) return;
  column.fault.emplace(locate(*source_, cell),
                       fmt::format("{} in column {} {}", quoted_start(cell), number_, problem),
                       std::move(hint));
}

void DateColumn::add(std::string_view cell, Column& column) {
  using enum syntax::Quantity;
  double& value = column.values.emplace_back();
  const std::optional<syntax::DateText> read = syntax::read_date(cell);
  if (!column.is_date()) column.quantity = read && read->is_time_of_day ? TimeOfDay : Date;
  if (!read || !read->exists() || read->is_time_of_day != (column.quantity == TimeOfDay)) {
    return refuse(column, cell, column.quantity == Date ? "is not a date" : "is not a time of day",
                  "correct it, or leave the cell empty");
  }
  const bool lacks_day = std::ranges::count(cell, '-') == 1 && cell.size() <= std::size("2024-03") - 1;
  if (lacks_day && std::ranges::any_of(std::array{"week", "Week", "WEEK"}, [&](const char* word) {
        return column.header.find(word) != std::string::npos;
      }))
    return refuse(column, cell, "is ambiguous: it may be a week or a month",
                  "write the date of the week's first day");
  const syntax::DateText date = narrowed(*read);
  if (!date.exists())
    return refuse(column, cell, "has its day and month in another order than the dates above it", kAdvice);
  for (std::size_t order = 0; order < is_ruled_out_.size(); ++order)
    is_ruled_out_[order] = std::isnan(date.days[order]);
  const std::optional<double> only = date.only_value();
  if (!only) doubts_.push_back({column.values.size() - 1, cell});
  value = only.value_or(0);
}

void DateColumn::finish(Column& column) const {
  for (const auto& [row, cell] : doubts_) {
    const syntax::DateText date = narrowed(syntax::read_date(cell).value_or(syntax::DateText()));
    const std::optional<double> only = date.only_value();
    if (!only) {
      return refuse(column, cell,
                    std::isnan(date.days[syntax::DateText::kYearFirst])
                        ? "is ambiguous: its day and month cannot be told apart"
                        : "is ambiguous: its day, month and year cannot be told apart",
                    kAdvice);
    }
    column.values[row] = *only;
  }
}

}  // namespace orrery::io
