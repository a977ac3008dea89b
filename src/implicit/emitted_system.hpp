#pragma once

#include "integrators/kernel.hpp"

namespace orrery::implicit {

/// What the Systems of rosenbrock.hpp that emit code have in common.
class EmittedSystem {
 public:
  using Number = ir::Value;

  explicit EmittedSystem(const integrators::Kernel& kernel) : kernel_(kernel) {}

  /// All later calls emit code in this frame.
  void emit_in(ir::Frame& frame) { frame_ = &frame; }

  [[nodiscard]] ir::Builder& code() const { return frame_->builder(); }
  [[nodiscard]] const integrators::Kernel& kernel() const { return kernel_; }
  [[nodiscard]] Number get(int variable) const { return frame_->get(variable); }
  void set(int variable, const Number& value) const { frame_->set(variable, value); }

 protected:
  [[nodiscard]] ir::Frame& frame() const { return *frame_; }

 private:
  const integrators::Kernel& kernel_;
  ir::Frame* frame_ = nullptr;
};

}  // namespace orrery::implicit
