#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace orrery::io {

/// Whether a byte of UTF-8 belongs to the character before it.
inline bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; }

/// Valid UTF-8 with no control characters but tabs and line ends. Stray bytes are read as Latin-1.
std::string printable(std::string_view text);
/// The same, with spaces for tabs and line ends.
std::string printable_line(std::string_view text);

/// Printable text for the content of an HTML or XML element.
std::string escaped_markup(std::string_view text);

/// The number of characters in UTF-8 text.
std::size_t length(std::string_view text);

}  // namespace orrery::io
