#include "io/number.hpp"

#include <dragonbox/dragonbox.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace orrery::io {
namespace {

using Sixteen = __uint128_t;

constexpr auto kPowers = [] {
  std::array<std::uint64_t, 18> powers = {1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

/// Eight digits as text, the first in the lowest byte. All halves, then all pairs, are divided at once.
std::uint64_t spread_digits(std::uint64_t number) {
  static_assert(std::endian::native == std::endian::little);
  const std::uint64_t halves = number / 10000 | (number % 10000) << 32U;
  const std::uint64_t hundreds = (halves * 10486 >> 20U) & 0x0000007F0000007FU;
  const std::uint64_t pairs = hundreds | (halves - 100 * hundreds) << 16U;
  const std::uint64_t tens = (pairs * 103 >> 10U) & 0x000F000F000F000FU;
  return tens | (pairs - 10 * tens) << 8U | 0x3030303030303030U;
}

}  // namespace

/// The text is that of std::to_chars. Most results need no exponent, and take half the time here.
[[gnu::flatten]] char* write_number(char* text, double value) {
  const double magnitude = std::abs(value);
  if (!(magnitude >= 1e-3 && magnitude < 1e15)) return std::to_chars(text, text + kNumberRoom, value).ptr;
  const auto decimal = jkj::dragonbox::to_decimal(magnitude, jkj::dragonbox::policy::sign::ignore);
  if (decimal.exponent > 4) return std::to_chars(text, text + kNumberRoom, value).ptr;

  int length = static_cast<int>(std::bit_width(decimal.significand)) * 1233 >> 12U;
  length += decimal.significand >= kPowers[length] ? 1 : 0;
  const int before_point = length + decimal.exponent;

  // As 17 digits, which stay in registers: to read them back from memory at another offset would stall.
  const std::uint64_t padded = decimal.significand * kPowers[17 - length];
  const auto first = static_cast<char>('0' + padded / kPowers[16]);
  Sixteen rest = spread_digits(padded / kPowers[8] % kPowers[8]) | Sixteen{spread_digits(padded % kPowers[8])}
                                                                       << 64U;

  *text = '-';
  text += value < 0 ? 1 : 0;
  if (before_point <= 0) {
    text = std::ranges::copy(std::array{'0', '.', '0', '0'}, text).out - 2 - before_point;
  }
  *text = first;
  std::memcpy(text + 1, &rest, sizeof rest);
  if (before_point <= 0 || before_point >= length) return text + std::max(length, before_point);
  text[before_point] = '.';
  rest >>= 8 * (before_point - 1);
  std::memcpy(text + before_point + 1, &rest, sizeof rest);
  return text + length + 1;
}

}  // namespace orrery::io
