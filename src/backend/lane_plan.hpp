#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ir/code.hpp"

namespace orrery::backend {

/// Four vectors in flight, and one for what is left over.
inline constexpr int kMostParts = 5;

/// A stretch of a Lanes loop, covered in groups of `parts` vectors.
struct Stretch {
  std::int64_t begin = 0;
  std::int64_t groups = 1;
  int parts = 1;
  bool ragged = false;  ///< Some access falls off an end, so it needs a mask
};

struct LanePlan {
  int width = 1;
  std::vector<Stretch> stretches;
};

/// Whether it reads for few of the lanes, as at a periodic edge. It is 0 in any stretch that is not ragged.
bool is_edge_load(const ir::Instruction& instruction, std::int64_t lanes);

/// Covers a Lanes loop with at most three stretches, so that code does not grow with an array's length.
LanePlan plan_lanes(const ir::Function& function, const ir::Instruction& loop, int widest);

/// The lanes [first, second) in which an instruction holds, if it compares the lane's number with a constant.
std::optional<std::pair<std::int64_t, std::int64_t>> lanes_that_pass(const ir::Function& function,
                                                                     const ir::Instruction& instruction);

/// About how many machine instructions one pass through a region makes, at one vector per value.
std::size_t weight_of(const ir::Function& function, int region);

}  // namespace orrery::backend
