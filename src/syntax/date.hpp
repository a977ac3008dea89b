#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// Dates and times are days since 1970-01-01, in UTC and the Gregorian calendar.
namespace orrery::syntax {

/// What a number stands for.
enum class Quantity : std::uint8_t { Number, Date, TimeOfDay };

/// Text in the shape of a date or time. In `03/04/2024` the fields have two possible orders.
struct DateText {
  enum Order : std::uint8_t { kDayFirst, kMonthFirst, kYearFirst, kOrders };

  /// The value under each order. It is NaN where there is no such date, or the shape rules that order out.
  double days[kOrders] = {};  // NOLINT(modernize-avoid-c-arrays)
  bool is_time_of_day = false;

  [[nodiscard]] bool exists() const;
  /// The value, if all the orders that are possible agree on it.
  [[nodiscard]] std::optional<double> only_value() const;
};

/// Reads ISO 8601, and the usual forms with slashes, dots or English month names, each perhaps with a time.
std::optional<DateText> read_date(std::string_view text);

/// How much of a date is written.
enum class DateDetail : std::uint8_t { Year, Month, Day, Minute, Second, Millisecond, Microsecond };

/// Whether it lies in the years 1 to 9999.
bool is_in_calendar(double days);
/// The least detail, from Day on, that loses nothing of a value in the calendar.
DateDetail detail_of(double days);
/// As in `2024-03-01 12:30`, for a value in the calendar.
std::string date_text(double days, DateDetail detail);
/// As in `12:30`, for a value that is not negative. The hours go on past 24.
std::string time_text(double days, DateDetail detail);

}  // namespace orrery::syntax
