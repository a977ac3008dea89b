#pragma once

#include "ensemble/backlog.hpp"
#include "ensemble/worker.hpp"
#include "runtime/pacer.hpp"

namespace orrery::ensemble {

/// One thread's tile of vector lanes.
class ThreadWorker : public Worker {
 public:
  explicit ThreadWorker(Batch& batch);

  void start_batch() override;
  void work(const Poll& poll, const Heed& heed) override;

 private:
  static constexpr std::size_t kIdle = ~std::size_t{0};

  bool take_block();
  void load_block();
  bool fill_lanes();
  void empty_lanes(const Heed& heed);
  void retire(Range members, std::size_t lane);
  void take_implicit_steps();
  [[nodiscard]] double time_sum() const;

  std::size_t lanes_;
  runtime::Pacer pacer_;

  Range rest_of_group_;
  Range block_;  ///< Members whose statistics are taken together
  std::size_t next_member_ = 0;
  std::vector<std::size_t> occupants_;
  std::size_t occupied_ = 0;
  Backlog backlog_;

  std::optional<implicit::SolverBuffers> unrolled_buffers_;
};

}  // namespace orrery::ensemble
