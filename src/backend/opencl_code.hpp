#pragma once

#include "backend/c_writer.hpp"

namespace orrery::backend {

/// Starts every program. It turns on doubles, and keeps the compiler from fusing products and sums.
extern const std::string_view kOpenclPrelude;

/// What a module's functions call, in OpenCL C 1.2. It has the bits of the other engines.
std::string opencl_library(const ir::Module& module);

/// A function as a compound statement, for the body of a kernel. That lets the compiler keep a private array
/// in registers from the start, where a call would have it optimise everything twice.
///
/// It runs only the given `lane` of its `Lanes` loops, so that a lane can be a work item. It may not call
/// another.
std::string opencl_statement(const ir::Function& function, std::string_view lane,
                             const std::function<std::string(const Element&)>& element);

}  // namespace orrery::backend
