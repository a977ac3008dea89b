#pragma once

#include <map>
#include <vector>

#include "ir/frame.hpp"
#include "passes/slices.hpp"

namespace orrery::integrators {

/// LLVM's time grows faster than the length of a function, so long slices are cut into pieces of this weight.
inline constexpr std::size_t kHeaviestFunction = 600;

/// Roughly, the instructions that it compiles to.
std::size_t weight_of(const ir::Assignment& assignment);
std::size_t weight_of(const passes::Slice& pass);

/// Makes long slices into functions of a module. All the scalars that they use must be in memory.
class Pieces {
 public:
  /// The array `table_variable` must be given the contents of `table()` once all calls are made.
  Pieces(ir::Module& module, const std::vector<ir::Storage>& storage, int table_variable)
      : module_(module), storage_(storage), table_variable_(table_variable) {}

  void call(ir::Builder& caller, const passes::Slice& pass);
  [[nodiscard]] const std::vector<double>& table() const { return table_; }

 private:
  int function_of(const passes::Slice& piece, bool is_loop);

  ir::Module& module_;
  const std::vector<ir::Storage>& storage_;
  int table_variable_;
  std::vector<double> table_;
  std::map<passes::Slice, int> functions_;
  std::map<passes::Slice, std::vector<int>> calls_;
};

}  // namespace orrery::integrators
