#pragma once

#include <span>
#include <string>

#include "frontend/workspace.hpp"

namespace orrery::exchange {

/// A block as a C++ class with `step(dt, inputs...)` and `reset()`.
struct CppClass {
  std::string name;
  std::string text;
  std::string kernel;  ///< If it has one: its namespace, and the definition of `step`, which calls it
};

/// For a block without an Integral or a section: its equations, as they read.
CppClass to_plain_class(const syntax::Block& block, frontend::Workspace& workspace);
/// For any block: a class around the simulator's kernel.
CppClass to_kernel_class(const syntax::Block& block, frontend::Workspace& workspace);
/// The plain class if there is one. Parameters start with their values in `workspace`.
CppClass to_cpp_class(const syntax::Block& block, frontend::Workspace& workspace);

/// A header that needs only the standard library of C++17. `origin` says where the blocks are written.
std::string to_header(std::span<const CppClass> classes, const std::string& origin);

}  // namespace orrery::exchange
