#include "syntax/date.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <span>

namespace orrery::syntax {
namespace {

namespace chrono = std::chrono;
using chrono::microseconds;

constexpr double kMicrosecondsPerDay = 86400e6;
constexpr auto kMonths =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                     "september", "october", "november", "december"});
constexpr auto kWeekdays = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});

bool is_digit(char c) { return c >= '0' && c <= '9'; }
char lowered(char c) { return static_cast<char>(c | 0x20); }
bool is_letter(char c) { return lowered(c) >= 'a' && lowered(c) <= 'z'; }

struct Field {
  int value = 0;
  int digits = 0;

  [[nodiscard]] bool is_short() const { return digits == 1 || digits == 2; }
  [[nodiscard]] bool is_year() const { return digits == 2 || digits == 4; }
  /// Two digits stand for 1969 to 2068, as in POSIX.
  [[nodiscard]] int year() const { return digits == 4 ? value : value + (value < 69 ? 2000 : 1900); }
};

struct Civil {
  int year = 0;
  int month = 0;  ///< 0 if the shape rules this order out
  int day = 0;
};
using Readings = std::array<Civil, DateText::kOrders>;

Readings in_any_order(Civil date) { return {date, date, date}; }

/// Neither strptime, which follows the locale, nor chrono::parse tells which orders are possible.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool is_done() const { return rest_.empty(); }

  bool skip(std::string_view any_of) {
    if (rest_.empty() || std::ranges::find(any_of, rest_[0]) == any_of.end()) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::optional<Readings> date() {
    if (name_among(kWeekdays) > 0) skip_punctuation();
    if (const int month = name_among(kMonths)) return after_leading_month(month);
    const Field first = field();
    const std::string_view separator = rest_.substr(0, 1);
    const bool is_separated = skip("-/. ");
    if (separator == ".") skip(" ");
    if (const int month = name_among(kMonths)) return after_second_month(first, month);
    if (!is_separated || separator == " ") return std::nullopt;
    const Field second = field();
    if (!second.is_short()) return std::nullopt;
    if (!skip(separator)) {
      const bool is_month = first.digits == 4 && separator == "-" && second.digits == 2 && is_done();
      return is_month ? std::optional(in_any_order({first.value, second.value, 1})) : std::nullopt;
    }
    return of_numbers(first, second, field(), separator[0]);
  }

  /// Since midnight in UTC. It is NaN for a time that no clock shows.
  std::optional<double> time(int most_hours) {
    const Field hour = field();
    if (hour.digits < 1 || hour.digits > 3 || !skip(":")) return std::nullopt;
    const Field minute = field();
    const Field second = skip(":") ? field() : Field{0, 2};
    if (minute.digits != 2 || second.digits != 2) return std::nullopt;
    const double part = skip(".,") ? fraction() : 0;
    skip_blanks();
    const bool is_pm = accept("pm");
    const bool has_half = is_pm || accept("am");
    skip_blanks();
    const std::optional<int> zone = minutes_east();
    if (!zone) return std::nullopt;
    if (hour.value > (has_half ? 12 : most_hours) || minute.value > 59 || second.value > 60) return NAN;
    const int hours = has_half ? hour.value % 12 + (is_pm ? 12 : 0) : hour.value;
    return ((hours * 60 + minute.value - *zone) * 60 + second.value) * 1e6 + std::round(part * 1e6);
  }

  void skip_punctuation() {
    skip(".,-/");
    skip_blanks();
  }

 private:
  void skip_blanks() {
    while (skip(" ") || accept("\u202F") || accept("\u00A0")) continue;
  }

  /// In either case.
  bool accept(std::string_view word) {
    if (!std::ranges::equal(rest_.substr(0, word.size()), word,
                            [](char a, char b) { return a == b || (is_letter(a) && lowered(a) == b); }))
      return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  Field field() {
    Field result;
    for (; result.digits < 5 && !rest_.empty() && is_digit(rest_[0]); rest_.remove_prefix(1))
      result = {10 * result.value + (rest_[0] - '0'), result.digits + 1};
    return result;
  }

  double fraction() {
    double value = 0;
    for (double unit = 0.1; !rest_.empty() && is_digit(rest_[0]); rest_.remove_prefix(1)) {
      value += unit * (rest_[0] - '0');
      unit /= 10;
    }
    return value;
  }

  /// The number, from 1, of the name that the next word spells or abbreviates. Else 0.
  int name_among(std::span<const std::string_view> names) {
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_letter) - rest_.begin());
    for (std::size_t i = 0; length >= 3 && i < names.size(); ++i) {
      if (length <= names[i].size() && accept(names[i].substr(0, length))) return static_cast<int>(i) + 1;
    }
    return 0;
  }

  std::optional<int> minutes_east() {
    if (!accept("z") && !accept("utc")) accept("gmt");
    const int sign = rest_.starts_with('-') ? -1 : 1;
    if (!skip("+-")) return 0;
    const Field first = field();
    if (first.digits == 4) return sign * (first.value / 100 * 60 + first.value % 100);
    const Field minutes = skip(":") ? field() : Field{0, 2};
    if (!first.is_short() || minutes.digits != 2) return std::nullopt;
    return sign * (first.value * 60 + minutes.value);
  }

  /// `March 1, 2024` or `Mar 2024`
  std::optional<Readings> after_leading_month(int month) {
    skip_punctuation();
    const Field day = field();
    if (day.digits == 4) return in_any_order({day.value, month, 1});
    skip_punctuation();
    const Field year = field();
    if (!day.is_short() || !year.is_year()) return std::nullopt;
    return in_any_order({year.year(), month, day.value});
  }

  /// `1 March 2024`, `01-Mar-24`, `01MAR2024` or `2024-Mar-01`
  std::optional<Readings> after_second_month(Field first, int month) {
    skip_punctuation();
    const Field last = field();
    if (first.digits == 4 && last.is_short()) return in_any_order({first.value, month, last.value});
    if (!first.is_short() || !last.is_year()) return std::nullopt;
    return in_any_order({last.year(), month, first.value});
  }

  static std::optional<Readings> of_numbers(Field first, Field second, Field third, char separator) {
    if (first.digits == 4 && third.is_short()) return in_any_order({first.value, second.value, third.value});
    if (!first.is_short() || !third.is_year()) return std::nullopt;
    const bool is_three_pairs = first.digits + second.digits + third.digits == 6 && third.digits == 2;
    const Civil day_first{third.year(), second.value, first.value};
    if (separator == '.') {
      // Where dots are the custom the day comes first, and `1.2.10` is a version.
      return third.digits == 4 || is_three_pairs ? std::optional(in_any_order(day_first)) : std::nullopt;
    }
    const Civil year_first{first.year(), second.value, third.value};
    return Readings{day_first, Civil{third.year(), first.value, second.value},
                    separator == '-' && is_three_pairs ? year_first : Civil()};
  }

  std::string_view rest_;
};

/// Exact until the one division, so that equal instants are equal however they are written.
double days_of(Civil date, double microseconds_after_midnight) {
  const chrono::year_month_day day = chrono::year(date.year) / date.month / date.day;
  if (!day.ok()) return NAN;
  const auto whole = static_cast<double>(chrono::sys_days(day).time_since_epoch().count());
  return (whole * kMicrosecondsPerDay + microseconds_after_midnight) / kMicrosecondsPerDay;
}

/// Far from 1970 a double resolves only milliseconds.
microseconds since_1970(double days) {
  constexpr double kFine = 0x1p15;
  if (std::abs(days) < kFine) return microseconds(std::llround(days * kMicrosecondsPerDay));
  return chrono::milliseconds(std::llround(days * kMicrosecondsPerDay / 1000));
}

std::string clock_text(microseconds time, DateDetail detail) {
  const chrono::hh_mm_ss parts(time);
  std::string text = fmt::format("{:02}:{:02}", parts.hours().count(), parts.minutes().count());
  if (detail >= DateDetail::Second) text += fmt::format(":{:02}", parts.seconds().count());
  if (detail == DateDetail::Millisecond) text += fmt::format(".{:03}", parts.subseconds().count() / 1000);
  if (detail == DateDetail::Microsecond) text += fmt::format(".{:06}", parts.subseconds().count());
  return text;
}

}  // namespace

bool DateText::exists() const {
  return std::ranges::any_of(days, [](double value) { return !std::isnan(value); });
}

std::optional<double> DateText::only_value() const {
  std::optional<double> only;
  for (const double value : days) {
    if (std::isnan(value)) continue;
    if (only && *only != value) return std::nullopt;
    only = value;
  }
  return only;
}

std::optional<DateText> read_date(std::string_view text) {
  if (Scanner clock(text); const std::optional<double> time = clock.time(999)) {
    const double days = *time / kMicrosecondsPerDay;
    return clock.is_done() ? std::optional(DateText{{days, days, days}, true}) : std::nullopt;
  }
  Scanner scanner(text);
  const std::optional<Readings> readings = scanner.date();
  if (!readings) return std::nullopt;
  std::optional<double> time = 0;
  if (scanner.skip("T ,:_")) {
    scanner.skip_punctuation();
    time = scanner.time(24);
  }
  if (!time || !scanner.is_done()) return std::nullopt;
  DateText date;
  for (std::size_t order = 0; order < readings->size(); ++order)
    date.days[order] = days_of((*readings)[order], *time);
  return date;
}

bool is_in_calendar(double days) {
  return days >= days_of({1, 1, 1}, 0) && days < days_of({9999, 12, 31}, 0) + 1;
}

DateDetail detail_of(double days) {
  const microseconds time = since_1970(days);
  const auto is_whole = [&](auto unit) { return (time % unit).count() == 0; };
  if (is_whole(chrono::days(1))) return DateDetail::Day;
  if (is_whole(chrono::minutes(1))) return DateDetail::Minute;
  if (is_whole(chrono::seconds(1))) return DateDetail::Second;
  return is_whole(chrono::milliseconds(1)) ? DateDetail::Millisecond : DateDetail::Microsecond;
}

std::string date_text(double days, DateDetail detail) {
  const microseconds time = since_1970(days);
  const auto midnight = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date{chrono::sys_days(midnight)};
  std::string text = fmt::format("{:04}", static_cast<int>(date.year()));
  if (detail >= DateDetail::Month) text += fmt::format("-{:02}", static_cast<unsigned>(date.month()));
  if (detail >= DateDetail::Day) text += fmt::format("-{:02}", static_cast<unsigned>(date.day()));
  return detail >= DateDetail::Minute ? text + ' ' + clock_text(time - midnight, detail) : text;
}

std::string time_text(double days, DateDetail detail) { return clock_text(since_1970(days), detail); }

}  // namespace orrery::syntax
