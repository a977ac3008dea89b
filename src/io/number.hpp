#pragma once

#include <array>
#include <cstddef>
#include <string>

namespace orrery::io {

/// How far `write_number` may scribble, which is further than its text reaches.
inline constexpr std::size_t kNumberRoom = 48;

/// Writes the shortest text that reads back as exactly `value`, and returns its end.
char* write_number(char* text, double value);

inline void append_number(std::string& text, double value) {
  std::array<char, kNumberRoom> digits;
  text.append(digits.data(), write_number(digits.data(), value));
}

}  // namespace orrery::io
