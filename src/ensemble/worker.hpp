#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "engines/tiered_code.hpp"
#include "ensemble/backlog.hpp"
#include "ensemble/member_store.hpp"
#include "ensemble/tally.hpp"
#include "implicit/rule.hpp"
#include "implicit/unrolled.hpp"
#include "runtime/pacer.hpp"

namespace orrery::ensemble {

/// What the threads share while they take an ensemble's members through one batch.
struct Batch {
  const passes::Ensemble& ensemble;
  const Share& share;
  const MemberStore& members;
  Tally& tally;
  const integrators::Kernel& kernel;
  engines::TieredCode& code;
  /// The same model in one lane, for the members that need implicit steps.
  std::function<std::pair<const integrators::Kernel*, engines::TieredCode*>()> solo;
  const engines::Settings& settings;
  runtime::DelayHistories& histories;

  model::Rule rule = model::Rule::None;
  bool is_rehearsal = false;
  std::atomic<std::size_t> next_round = 0;
  std::atomic<std::size_t> members_done = 0;
  std::atomic<std::size_t> first_failure = 0;  ///< No member after this one is worth running
  std::atomic<bool> is_paused = false;

  std::once_flag unrolled_built;
  engines::Totals unrolled_totals;
  std::optional<implicit::UnrolledRosenbrock> unrolled;

  void note_failure(std::size_t member);
};

/// One thread's tile of lanes. Its work can be left and taken up again.
class Worker {
 public:
  struct Report {
    std::size_t rows = 0;
    double latest_time = -HUGE_VAL;
    bool has_waiting = false;  ///< Some member has further to go
    bool has_run = false;
    double steps = 0;
    double rejections = 0;
    double events = 0;
    double divisions = 0;
    double busy_passes = 0;
    double all_passes = 0;

    void merge(const Report& other);
  };

  /// A member, and its error.
  using Failure = std::optional<std::pair<std::size_t, syntax::Error>>;

  explicit Worker(Batch& batch);

  using Heed = std::function<void(double seconds)>;

  void start_batch();
  /// Works until no group is left, or the batch is paused. It calls `poll` after each call of the kernel,
  /// with the seconds that it took and the simulated time that it covered, summed over the lanes. A member
  /// that runs alone may take far longer than such a call, so it calls `heed` now and then.
  void work(const std::function<void(double seconds, double covered)>& poll, const Heed& heed);

  [[nodiscard]] const Report& report() const { return report_; }
  [[nodiscard]] const Failure& failure() const { return failure_; }
  [[nodiscard]] const integrators::Arena& arena() const { return tile_; }

 private:
  static constexpr std::size_t kIdle = ~std::size_t{0};

  bool take_block();
  bool fill_lanes();
  void wake(std::size_t lane, std::size_t count);
  void empty_lanes(const Heed& heed);
  void retire(Range members, std::size_t lane);
  void take_implicit_steps();
  void run_solo(std::size_t lane, const Heed& heed);
  [[nodiscard]] double time_sum() const;

  Batch& batch_;
  const integrators::Controls& controls_;
  std::size_t lanes_;
  integrators::Arena tile_;
  runtime::Pacer pacer_;
  Report report_;
  Failure failure_;

  Range rest_of_group_;
  Range block_;  ///< Members whose statistics are taken together
  std::size_t next_member_ = 0;
  std::vector<std::size_t> occupants_;
  std::size_t occupied_ = 0;
  Backlog backlog_;

  std::optional<implicit::SolverBuffers> unrolled_buffers_;
  std::optional<integrators::Arena> solo_;
  engines::Totals solo_totals_;
  std::unique_ptr<implicit::ImplicitRule> implicit_;
};

}  // namespace orrery::ensemble
