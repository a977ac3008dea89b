#pragma once

#include <span>

#include "ir/expr.hpp"

namespace orrery::ir {

/// Beyond this many elements a matrix is walked in the order of memory, rather than to keep sums in
/// registers.
inline constexpr std::int64_t kCachedElements = std::int64_t{1} << 15;

using Assignments = std::span<const Assignment* const>;

bool changes_guard(const Assignment& assignment);

/// Whether it reads or writes the variable.
bool touches(const Assignment& assignment, int variable);

/// How many of the leading assignments one test of their guard serves.
std::size_t guarded_together(Assignments assignments);

/// How many of the leading reductions go through one loop, in which they share the terms that they compute.
std::size_t reduced_together(Assignments assignments);

/// How many of the leading assignments share the first one's `repeat_while`.
std::size_t repeated_together(Assignments assignments);

}  // namespace orrery::ir
