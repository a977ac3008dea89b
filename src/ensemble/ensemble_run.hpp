#pragma once

#include <mutex>

#include "ensemble/worker.hpp"
#include "runtime/instance.hpp"

namespace orrery::ensemble {

class DeviceWorker;

/// Runs the members of a model::Ensemble in tiles of lanes, on all threads or on a device, and its overview
/// after them.
class EnsembleRun : public runtime::Runner {
 public:
  /// `plan` is for one lane. `uses_device` means the one in the context's settings.
  EnsembleRun(passes::Ensemble ensemble, const integrators::Plan& plan, const runtime::Context& context,
              bool uses_device);

  runtime::Ending run(const runtime::Schedule& schedule, runtime::Observer& observer) override;
  [[nodiscard]] bool has_members() const override { return true; }
  [[nodiscard]] bool is_under_way() const override { return is_under_way_; }

 private:
  struct Solo {
    Solo(const model::Model& model, const integrators::Plan& plan, const runtime::Context& context);
    integrators::Kernel kernel;
    engines::TieredCode code;
  };

  void begin(const runtime::Schedule& schedule, runtime::Observer& observer);
  runtime::Ending run_batches(const runtime::Schedule& schedule, runtime::Observer& observer);
  void start_batch();
  /// False if it is paused first.
  bool work(runtime::Observer& observer);
  /// Whether the run goes on.
  bool finish_batch(runtime::Observer& observer);
  /// Of all threads on all ranks. Throws if a member has failed.
  Worker::Report combined_report();
  void warn_of_solos(const Worker::Report& report, runtime::Observer& observer);
  void finish(runtime::Observer& observer);

  runtime::Context context_;
  passes::Ensemble ensemble_;
  integrators::Plan solo_plan_;
  integrators::Kernel kernel_;
  engines::TieredCode code_;
  std::once_flag solo_built_;
  std::unique_ptr<Solo> solo_;
  engines::Totals overview_totals_;  ///< Its steps are not the members'
  runtime::Instance overview_;
  ranks::Ranks alone_;  ///< Every rank runs all the elements of a Vector model
  Share share_;
  MemberStore members_;
  Tally tally_;
  Batch batch_;
  std::vector<std::unique_ptr<Worker>> workers_;
  DeviceWorker* device_ = nullptr;  ///< The only worker, if there is one

  runtime::Schedule schedule_;
  bool has_warned_ = false;
  bool has_warned_of_solos_ = false;
  bool is_under_way_ = false;  ///< A paused run goes on with the parameters that it began with
  int rehearsals_left_ = 0;
  double covered_ = 0;  ///< Simulated time, summed over the members that the first thread ran
  double seconds_ = 0;  ///< That it took
  double latest_time_ = 0;
  double busy_passes_ = 0;
  double all_passes_ = 0;
};

}  // namespace orrery::ensemble
