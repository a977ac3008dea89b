#pragma once

#include <span>
#include <vector>

#include "ir/frame.hpp"
#include "passes/slices.hpp"

/// A model with thousands of scalar equations was written by a program, from a few patterns. Equations of one
/// pattern are rolled into a loop, which finds their numbers and variables in a table. That compiles at once,
/// and runs as vector code.
namespace orrery::integrators {

inline constexpr std::size_t kShortestLoop = 16;

struct Section {
  passes::Slice assignments;
  bool is_loop = false;  ///< They share a pattern and a guard, and none depends on another
};

/// The slice in an order that has the same effect, with all the loops that are worth having.
std::vector<Section> find_loops(const passes::Slice& pass, std::span<const ir::Storage> storage);

/// Appends what the loop needs to `table`, which will be the contents of the array `table_variable`. Scalars
/// must be in memory.
void emit_loop(const passes::Slice& loop, ir::Frame& frame, std::span<const ir::Storage> storage,
               int table_variable, std::vector<double>& table);

}  // namespace orrery::integrators
