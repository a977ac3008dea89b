#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backend/executable.hpp"
#include "model/model.hpp"
#include "model/store.hpp"

namespace orrery::runtime {

/// Works out expressions of a timetable's row and of the replica, from the present values in a Store. It
/// takes a batch of such pairs at a time through the interpreter's lanes.
class RowFormula {
 public:
  static constexpr std::size_t kBatch = 1024;

  RowFormula(const model::Model& model, const model::Timetable& timetable, const model::Store& store,
             std::span<const ir::Expr> expressions);

  /// Both numbers count from 1. Returns whether the batch is now full.
  bool add(double row, double replica) {
    columns_[count_] = row;
    columns_[kBatch + count_] = replica;
    return ++count_ == kBatch;
  }
  /// Evaluates the pairs that were added since the last call, and returns how many there were.
  std::size_t run();

  [[nodiscard]] double row(std::size_t pair) const { return columns_[pair]; }
  [[nodiscard]] double replica(std::size_t pair) const { return columns_[kBatch + pair]; }
  [[nodiscard]] double result(std::size_t expression, std::size_t pair) const {
    return columns_[(2 + expression) * kBatch + pair];
  }

 private:
  ir::Memory columns_;  ///< The rows, the replicas, and then each result
  ir::Memory scalars_;
  std::vector<ir::Memory> prepared_;
  std::vector<double*> buffers_;
  ir::Module module_;
  std::unique_ptr<backend::Executable> code_;
  std::size_t count_ = 0;
};

/// The values of one expression for the rows 1 to `count` in replica 1, or for those replicas in row 1.
enum class Along { Rows, Replicas };
std::vector<double> tabulate(RowFormula& formula, Along along, std::size_t count);

}  // namespace orrery::runtime
