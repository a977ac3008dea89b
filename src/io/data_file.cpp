#include "io/data_file.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

#include "io/reserve.hpp"
#include "io/text.hpp"

namespace orrery::io {
namespace {

using syntax::Error;
constexpr std::size_t kNowhere = std::string_view::npos;

std::string read_bytes(const std::string& name, syntax::Location where) {
  const auto refuse = [&](std::string_view reason, std::string hint) {
    return Error(where, fmt::format("cannot read '{}': {}", name, reason), std::move(hint));
  };
  const auto failure = [&] {
    return refuse(std::generic_category().message(errno), "file names are relative to the program's folder");
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(name.c_str(), "rb"), std::fclose);
  if (!file) throw failure();
  std::error_code unknown;
  const std::uintmax_t size = std::filesystem::file_size(name, unknown);
  const std::size_t expected = unknown ? 0 : size;

  std::string bytes;
  std::array<char, 1U << 16U> chunk{};
  while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    if (std::max(expected, bytes.size() + count) > kDataFileBytes) {
      throw refuse("it is larger than the limit of 1 GiB", "split it, or leave out columns");
    }
    if (bytes.empty()) reserve(bytes, expected);
    bytes.append(chunk.data(), count);
    if (!is_utf16(bytes) && bytes.find('\0', bytes.size() - count) != kNowhere) {
      throw refuse("it is not a text file", "export it as text, such as CSV");
    }
  }
  if (std::ferror(file.get()) != 0) throw failure();
  return bytes;
}

void unify_line_ends(std::string& text) {
  if (text.find('\n') == kNowhere) {
    std::ranges::replace(text, '\r', '\n');
  } else if (text.find('\r') != kNowhere) {
    std::erase(text, '\r');
  }
  text.erase(text.find_last_not_of('\x1A') + 1);  // DOS editors end a file with Ctrl-Z
}

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::optional<double> finite_number(std::string_view text) {
  double value = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool is_whole = fault == std::errc() && end == text.data() + text.size();
  return is_whole && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

bool is_date_or_time(std::string_view text) {
  const auto joins_digits = [](char a, char b) { return is_digit(a) && (b == '-' || b == '/' || b == ':'); };
  return std::ranges::adjacent_find(text, joins_digits) != text.end();
}

/// Whether `digits` are in threes, as in 12,345,678.
bool is_grouped(std::string_view digits, char separator) {
  if (digits.size() < 5 || digits.size() % 4 == 0 || digits[0] == '0') return false;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    if ((digits.size() - i) % 4 == 0 ? digits[i] != separator : !is_digit(digits[i])) return false;
  }
  return true;
}

/// Digits with a decimal comma, or with thousands in groups.
std::optional<Numeral> read_regional(std::string text) {
  for (const std::string_view space : {"\u00A0", "\u202F", "\u2009", "\u2019", "'"}) {
    for (std::size_t at = 0; (at = text.find(space, at)) != kNowhere;) text.replace(at, space.size(), 1, ' ');
  }
  Numeral numeral;
  std::size_t point = text.find_last_of(".,");
  if (point != kNowhere) numeral.mark = text[point];
  if (point != kNowhere && text.find(numeral.mark) != point) {
    numeral.mark = numeral.mark == '.' ? ',' : '.';  // What repeats is no decimal mark
    point = kNowhere;
  }
  if (point != kNowhere) text[point] = '.';
  const std::string_view whole = std::string_view(text).substr(0, point);
  if (const std::size_t gap = whole.find_first_of(" .,"); gap != kNowhere) {
    const char separator = whole[gap];
    if (!is_grouped(whole, separator)) return std::nullopt;
    const auto end = text.begin() + static_cast<std::ptrdiff_t>(whole.size());
    text.erase(std::remove(text.begin(), end, separator), end);
  }
  const std::optional<double> value = finite_number(text);
  if (!value) return std::nullopt;
  numeral.value = *value;
  return numeral;
}

}  // namespace

syntax::Source read_data_file(const std::filesystem::path& path, syntax::Location where) {
  std::optional<std::string> text = to_utf8(read_bytes(path.string(), where));
  if (!text)
    throw Error(where, fmt::format("cannot convert '{}' to UTF-8", path.string()), "save it as UTF-8");
  syntax::Source source{path.string(), std::move(*text)};
  if (source.text.starts_with(syntax::kByteOrderMark)) source.text.erase(0, syntax::kByteOrderMark.size());
  unify_line_ends(source.text);
  return source;
}

syntax::Location Locator::operator()(std::string_view part) {
  const std::string_view passed(reached_, part.data() - reached_);
  reached_ += passed.size();
  const std::size_t line_start = passed.rfind('\n') + 1;
  place_.line += static_cast<int>(std::ranges::count(passed, '\n'));
  place_.column = (line_start > 0 ? 1 : place_.column) + static_cast<int>(passed.size() - line_start);
  return place_;
}

[[gnu::flatten]] const char* read_plain_number(std::string_view text, char mark, double& value) {
  // Signs are hard to predict, so they take no branch.
  const int minus = text.starts_with('-') ? 1 : 0;
  text.remove_prefix(minus);
  if (text.empty() || !is_digit(text[0])) return nullptr;
  const fast_float::parse_options options(fast_float::general, mark);
  const auto [end, fault] = fast_float::from_chars_advanced(text.begin(), text.end(), value, options);
  // A tiny number has become 0 here, but is refused elsewhere.
  const bool is_in_range = std::isnormal(value) || finite_number({text.begin(), end});
  value *= 1 - 2 * minus;
  return fault == std::errc() && is_in_range && is_digit(end[-1]) ? end : nullptr;
}

std::optional<Numeral> read_numeral(std::string_view text) {
  constexpr std::size_t kLongest = 400;
  constexpr std::string_view kTypographicMinus = "\u2212";
  const bool is_negative = text.starts_with('-') || text.starts_with(kTypographicMinus);
  if (is_negative || text.starts_with('+'))
    text.remove_prefix(text[0] == '\xE2' ? kTypographicMinus.size() : 1);
  if (text.empty() || text.size() > kLongest || text.back() == ',') return std::nullopt;
  if (!is_digit(text[0]) && text[0] != '.') return std::nullopt;

  std::optional<Numeral> numeral;
  if (const std::optional<double> value = finite_number(text)) {
    numeral = Numeral{*value, text.find('.') != kNowhere ? '.' : '\0'};
  } else if (!is_date_or_time(text)) {
    numeral = read_regional(std::string(text));
  }
  if (!numeral) return std::nullopt;
  numeral->is_ambiguous = is_grouped(text, numeral->mark);
  if (is_negative) numeral->value = -numeral->value;
  return numeral;
}

std::optional<std::string_view> doubtful_comma(std::string_view text) {
  constexpr std::string_view kSeparators = " \t\r\n;\"";
  std::optional<std::string_view> first;
  for (std::size_t comma = 0; (comma = text.find(',', comma)) != kNowhere;) {
    const std::size_t start = text.find_last_of(kSeparators, comma) + 1;
    comma = text.find_first_of(kSeparators, comma);
    const std::string_view cell = text.substr(start, comma - start);
    if (!read_numeral(cell)) return std::nullopt;
    first = first.value_or(cell);
  }
  return first;
}

std::string_view other_meaning(std::string_view entry) {
  if (entry.starts_with('(') && entry.ends_with(')')) {
    const std::string_view inside = entry.substr(1, entry.size() - 2);
    if (!inside.starts_with('-') && read_numeral(inside)) return "a negative number";
  }
  const auto digits = std::ranges::count_if(entry, is_digit);
  const bool has_three_parts = std::ranges::count(entry, '-') == 2 || std::ranges::count(entry, '/') == 2;
  return has_three_parts && digits + 2 == std::ssize(entry) && is_digit(entry[0]) ? "a date" : "";
}

}  // namespace orrery::io
