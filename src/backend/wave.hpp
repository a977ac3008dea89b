#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "ir/code.hpp"

namespace orrery::backend {

inline constexpr std::int64_t kWaveStrip = 512;
inline constexpr std::int64_t kWaveGrain = 16;  ///< So that strips start on whole groups of lanes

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
  /// The last lanes are neighbours of the first. Each loop then starts `lag` further on, and goes round.
  bool is_ring = false;

  /// The lanes, with some that do not exist, up to the next place at which a strip may start.
  [[nodiscard]] std::int64_t circumference() const {
    return (lanes + kWaveGrain - 1) / kWaveGrain * kWaveGrain;
  }
};

/// The part of a wave that one call covers, in the buffer ir::Function::window. Threads first take
/// trapezoids, which need nothing of each other, and then the triangles between those (split tiling). Edges
/// are multiples of kWaveGrain, and the lanes count round the circumference. The order of a reduction must
/// not matter.
struct Window {
  static constexpr double kWhole = 0;
  static constexpr double kShrinking = 1;  ///< Each loop gives up `lag` lanes at either edge
  static constexpr double kGrowing = -1;

  double shape = kWhole;
  double begin = 0;
  double end = 0;
};

/// The wave that the leading instructions form. It has none of them if they do not.
Wave find_wave(const ir::Function& function, std::span<const int> ids);

/// The wave that holds all loops of a function with a window, if there is one.
std::optional<Wave> windowed_wave(const ir::Function& function);

}  // namespace orrery::backend
