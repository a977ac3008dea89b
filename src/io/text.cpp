#include "io/text.hpp"

#include <iconv.h>
#include <utf8.h>

#include <algorithm>
#include <iterator>
#include <memory>
#include <span>

namespace orrery::io {
namespace {

/// A long table is ASCII below its header, and checking that part by characters would add half to its
/// reading.
bool is_utf8(std::string_view bytes) {
  constexpr std::size_t kBlock = 128;
  for (; bytes.size() >= kBlock; bytes.remove_suffix(kBlock)) {
    unsigned char bits = 0;
    for (const char byte : std::span(bytes).last<kBlock>()) bits |= byte;
    if (bits >= 0x80) break;
  }
  return utf8::is_valid(bytes.begin(), bytes.end());
}

}  // namespace

std::optional<std::string> to_utf8(std::string bytes) {
  if (is_utf8(bytes)) return bytes;
  iconv_t converter = iconv_open("UTF-8", is_utf16(bytes) ? "UTF-16" : "ISO-8859-1");
  if (converter == reinterpret_cast<iconv_t>(-1)) return std::nullopt;
  const std::unique_ptr<void, int (*)(iconv_t)> closer(converter, iconv_close);
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  if (iconv(converter, &from, &unread, &to, &room) != 0) return std::nullopt;
  text.resize(text.size() - room);
  return text;
}

std::string printable(std::string_view bytes) {
  const std::string text = to_utf8(std::string(bytes)).value_or("\uFFFD");
  std::string result;
  result.reserve(text.size());
  for (auto next = text.begin(); next != text.end();) {
    const char32_t code = utf8::unchecked::next(next);
    const bool is_control = code < ' ' || (code >= 0x7F && code < 0xA0);
    if (!is_control || code == '\t' || code == '\n')
      utf8::unchecked::append(code, std::back_inserter(result));
  }
  return result;
}

std::string printable_line(std::string_view bytes) {
  std::string line = printable(bytes);
  std::ranges::replace_if(
      line, [](char c) { return c == '\t' || c == '\n'; }, ' ');
  return line;
}

std::string quoted_start(std::string_view text) {
  std::size_t end = std::min<std::size_t>(text.size(), 40);
  while (end < text.size() && is_continuation(text[end])) ++end;
  return '`' + printable_line(text.substr(0, end)) + '`';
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
