#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "engines/tiered_code.hpp"
#include "ensemble/member_store.hpp"
#include "ensemble/tally.hpp"
#include "implicit/rule.hpp"
#include "implicit/unrolled.hpp"

namespace orrery::ensemble {

/// What the workers share while they take an ensemble's members through one batch.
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
  double start = 0;  ///< In t, as is the next
  double length = 0;
  std::atomic<std::size_t> next_round = 0;
  std::atomic<std::size_t> members_done = 0;
  double partly_done = 0;  ///< The members' worth that those under way on a device have covered
  std::atomic<std::size_t> first_failure = 0;  ///< No member after this one is worth running
  std::atomic<bool> is_paused = false;

  std::once_flag unrolled_built;
  engines::Totals unrolled_totals;
  std::optional<implicit::UnrolledRosenbrock> unrolled;

  void note_failure(std::size_t member);
};

/// The variables that each member starts each batch with at 0.
std::vector<int> counters_of(const passes::Ensemble& ensemble, const integrators::Kernel& kernel);

/// Takes members through a batch, on a thread or on a device. Its work can be left and taken up again.
class Worker {
 public:
  struct Report {
    std::size_t rows = 0;
    double latest_time = -HUGE_VAL;
    bool has_waiting = false;  ///< Some member has further to go
    bool has_run = false;
    bool has_stiffened = false;
    bool has_run_solo = false;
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
  virtual ~Worker() = default;

  using Poll = std::function<void(double seconds, double covered)>;
  using Heed = std::function<void(double seconds)>;

  virtual void start_batch();
  /// Works until no member is left, or the batch is paused. After each call of the processor's kernel it
  /// calls `poll`, with the seconds that it took and the simulated time that it covered, summed over the
  /// lanes. During other work it calls `heed` now and then.
  virtual void work(const Poll& poll, const Heed& heed) = 0;

  [[nodiscard]] const Report& report() const { return report_; }
  [[nodiscard]] const Failure& failure() const { return failure_; }
  [[nodiscard]] const integrators::Arena& arena() const { return tile_; }

 protected:
  static bool is_under_way(integrators::Status status) {
    return status == integrators::Status::Running || status == integrators::Status::NeedsImplicitStep;
  }

  /// Lets members that waited at the end of the last batch go on.
  void wake(std::size_t lane, std::size_t count);
  /// If the member in that lane has failed.
  void note_failure(std::size_t member, std::size_t lane);
  /// Takes a member to the end of the batch in one lane, where the host can step it.
  void run_solo(std::size_t lane, const Heed& heed);

  Batch& batch_;
  const integrators::Controls& controls_;
  integrators::Arena tile_;
  Report report_;

 private:
  std::vector<int> counters_;
  Failure failure_;
  std::optional<integrators::Arena> solo_;
  engines::Totals solo_totals_;
  std::unique_ptr<implicit::ImplicitRule> implicit_;
};

}  // namespace orrery::ensemble
