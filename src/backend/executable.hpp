#pragma once

#include <memory>
#include <string>

#include "ir/code.hpp"

namespace orrery::backend {

/// A Module made ready by one of the engines. Any number of threads may run it at once.
class Executable {
 public:
  virtual ~Executable() = default;
  virtual void run(int function, double* const* buffers) const = 0;
  [[nodiscard]] virtual int vector_width() const { return 1; }
};

std::unique_ptr<Executable> interpret(const ir::Module& module);

// `cpu` names the processor to write code for, or is empty for this machine's.

/// Native code that takes about as long to make as the interpreter's steps. Only x86-64 has it; elsewhere
/// this interprets.
std::unique_ptr<Executable> assemble(const ir::Module& module, const std::string& cpu);

/// Native code from LLVM, which takes a hundred times as long to make, and runs up to twice as fast.
std::unique_ptr<Executable> compile(const ir::Module& module, const std::string& cpu);

int vector_width_of(const std::string& cpu);

/// Throws std::invalid_argument if this machine cannot run code for `cpu`.
void check_processor(const std::string& cpu);

/// A rough forecast of how long `compile` takes.
double compile_seconds(const ir::Module& module);

}  // namespace orrery::backend
