#include "io/text.hpp"

#include <utf8.h>

#include <algorithm>
#include <iterator>

namespace orrery::io {

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  const auto keep = [&](char32_t code) {
    const bool is_control = code < ' ' || (code >= 0x7F && code < 0xA0);
    if (!is_control || code == '\t' || code == '\n')
      utf8::unchecked::append(code, std::back_inserter(result));
  };
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end;) {
    for (const char* stray = utf8::find_invalid(next, end); next != stray;) keep(utf8::unchecked::next(next));
    if (next != end) keep(static_cast<unsigned char>(*next++));
  }
  return result;
}

std::string printable_line(std::string_view text) {
  std::string line = printable(text);
  std::ranges::replace_if(
      line, [](char c) { return c == '\t' || c == '\n'; }, ' ');
  return line;
}

std::string escaped_markup(std::string_view text) {
  std::string html;
  for (const char c : printable(text)) {
    switch (c) {
      case '&': html += "&amp;"; break;
      case '<': html += "&lt;"; break;
      case '>': html += "&gt;"; break;
      default: html += c;
    }
  }
  return html;
}

std::size_t length(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, is_continuation));
}

}  // namespace orrery::io
