#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace orrery::io {

/// Whether a byte of UTF-8 belongs to the character before it.
inline bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; }

/// Whether the bytes start with a byte-order mark of UTF-16.
inline bool is_utf16(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

/// The text of bytes in UTF-8, in UTF-16 with a byte-order mark, or else in Latin-1. Broken UTF-16 has none.
std::optional<std::string> to_utf8(std::string bytes);

/// The text of the bytes, with no control characters but tabs and line ends.
std::string printable(std::string_view bytes);
/// The same, with spaces for tabs and line ends.
std::string printable_line(std::string_view bytes);
/// As much of UTF-8 text as suits a message, in backquotes.
std::string quoted_start(std::string_view text);

/// Printable text for the content of an HTML or XML element.
std::string escaped_markup(std::string_view text);

/// The number of characters in UTF-8 text.
std::size_t length(std::string_view text);

}  // namespace orrery::io
