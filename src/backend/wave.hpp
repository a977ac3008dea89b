#pragma once

#include <cstdint>
#include <span>

#include "ir/code.hpp"

namespace orrery::backend {

inline constexpr std::int64_t kWaveStrip = 512;

/// Long Lanes loops of one length, in which a lane depends only on lanes at most `lag` away in the loops
/// before. All can then go through one strip of their arrays before the next, each `lag` behind the last, and
/// find their operands in the cache (time skewing: Wolf and Lam 1991, Wonnacott 2000).
///
/// The loops may stand in a For or an If, among scalar code that gives the same results for every strip.
struct Wave {
  std::size_t instructions = 0;
  std::int64_t lanes = 0;
  std::int64_t lag = 0;
  std::int64_t sweeps = 0;  ///< How many loops it runs, at most
};

/// The wave that the leading instructions form. It has none of them if they do not.
Wave find_wave(const ir::Function& function, std::span<const int> ids);

}  // namespace orrery::backend
