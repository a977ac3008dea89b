#pragma once

#include <span>
#include <string>

#include "ir/code.hpp"

namespace orrery::backend {

/// A module as C++17, for a namespace of its own. Each function becomes `void NAME(double* m)`, and finds
/// buffer b at `m + offsets[b]`. Of several functions with one name, the first keeps it.
///
/// It needs <array>, <cmath>, <cstdint>, <cstring> and <limits>. Results have the bits of the other engines
/// unless the compiler fuses products and sums, except that the C library stands in for SLEEF.
std::string cpp_functions(const ir::Module& module, std::span<const std::size_t> offsets);

}  // namespace orrery::backend
