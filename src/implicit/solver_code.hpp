#pragma once

#include <vector>

#include "integrators/arena.hpp"

namespace orrery::implicit {

/// A module that works on a kernel's buffers, followed by some of its own.
class SolverCode {
 public:
  struct Buffer {
    std::size_t size = 0;          ///< In doubles. One of size 0 only holds a place in the list
    std::vector<double> contents;  ///< Its first elements at the start. The rest start at 0
  };

  /// The kernel must outlive it.
  explicit SolverCode(const integrators::Kernel& kernel) : kernel_(&kernel) {}

  [[nodiscard]] const integrators::Kernel& kernel() const { return *kernel_; }

  /// Numbers a variable after the kernel's and those declared so far, and enters it in `storage`.
  int declare(std::vector<ir::Storage>& storage, const ir::Storage& variable);
  Buffer& buffer_of(int variable) { return buffers[variable - kernel_->storage.size()]; }
  /// Returns its number in the module.
  int add(ir::Function function);

  ir::Module module;
  std::vector<Buffer> buffers;

 private:
  const integrators::Kernel* kernel_;
};

/// The memory of a SolverCode for one thread, and the argument of its functions.
class SolverBuffers {
 public:
  explicit SolverBuffers(const SolverCode& code);

  /// Takes the kernel's buffers from an arena. They may move between runs.
  void bind(const integrators::Arena& arena);
  /// Where one of the SolverCode's own variables is. It may be pointed elsewhere.
  double*& address_of(int variable) { return addresses_[variable + 1]; }
  [[nodiscard]] double* const* data() const { return addresses_.data(); }

 private:
  std::vector<ir::Memory> memory_;
  std::vector<double*> addresses_;
};

}  // namespace orrery::implicit
