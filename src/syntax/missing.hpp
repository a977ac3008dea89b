#pragma once

#include <bit>
#include <cstdint>

namespace orrery::syntax {

/// A missing value is a quiet NaN with a payload that no computation makes, as in R. Arithmetic passes it on.
inline constexpr std::uint64_t kMissingBits = 0x7FF80000000007A2;
inline constexpr double kMissing = std::bit_cast<double>(kMissingBits);

/// Of either sign, which negation changes.
constexpr bool is_missing(double x) { return std::bit_cast<std::uint64_t>(x) << 1U == kMissingBits << 1U; }

}  // namespace orrery::syntax
