#include "implicit/solver_code.hpp"

#include <algorithm>
#include <utility>

namespace orrery::implicit {

int SolverCode::declare(std::vector<ir::Storage>& storage, const ir::Storage& variable) {
  storage.resize(kernel_->storage.size() + buffers.size());
  storage.push_back(variable);
  buffers.push_back({.size = variable.size * variable.pitch(kernel_->plan.lanes)});
  return static_cast<int>(storage.size()) - 1;
}

int SolverCode::add(ir::Function function) {
  module.functions.push_back(std::move(function));
  return static_cast<int>(module.functions.size()) - 1;
}

SolverBuffers::SolverBuffers(const SolverCode& code) : addresses_(code.kernel().storage.size() + 1) {
  for (const SolverCode::Buffer& buffer : code.buffers) {
    addresses_.push_back(memory_.emplace_back(buffer.size).data());
    std::ranges::copy(buffer.contents, addresses_.back());
  }
}

void SolverBuffers::bind(const integrators::Arena& arena) {
  std::copy_n(arena.buffers(), addresses_.size() - memory_.size(), addresses_.begin());
}

}  // namespace orrery::implicit
