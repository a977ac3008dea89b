#pragma once

#include <span>
#include <string>
#include <vector>

#include "backend/cpp_text.hpp"
#include "frontend/workspace.hpp"

namespace orrery::exchange {

/// A block as a C++ class with `step(dt, inputs...)` and `reset()`.
struct CppClass {
  /// An output, or a public member that holds one of the script's variables.
  struct Port {
    std::string name;  ///< As in the program
    backend::CppVariable member;
    std::vector<double> values;
  };

  std::string name;
  std::string text;
  bool has_time = false;  ///< Then `reset` takes the time at which to start
  bool is_timed = false;  ///< Then `step` is the protected `let_pass(dt)` and `take_inputs(inputs...)`
  std::vector<Port> outputs;
  std::vector<Port> parameters;
};

/// Parameters start with their values in `workspace`.
CppClass to_cpp_class(const syntax::Block& block, frontend::Workspace& workspace);

/// A header that needs only the standard library of C++17. `origin` says where the blocks are written.
std::string to_header(std::span<const CppClass> classes, const std::string& origin);

}  // namespace orrery::exchange
