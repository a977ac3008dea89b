#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

#include "experiment.hpp"

namespace orrery::studio {

/// One experiment on a thread of its own, which any other thread may direct. Whatever is asked of it breaks
/// into the work under way, so no program can keep it busy.
///
/// The page names each request, and the name comes back in the snapshots from then on. A run is known by the
/// name of the request that began it. What is meant for another run than the present one is refused.
class Workbench {
 public:
  explicit Workbench(const Folder& folder);

  // These two return once their work has begun.
  void start(const std::string& request, Record record, double speed);
  /// A line that is entered while the program asks for one is its answer.
  void perform(const std::string& run, const std::string& request, Act::Kind kind, const std::string& line);

  void set_speed(const std::string& run, double speed);
  /// What `look` makes of the run's session, without breaking into its work. Nothing if that run is over and
  /// gone.
  std::optional<std::string> inspect(const std::string& run,
                                     const std::function<std::string(const Session&)>& look);
  /// Waits for a snapshot later than `serial`, but after some seconds returns the latest anyway.
  [[nodiscard]] std::shared_ptr<const std::string> snapshot_after(std::uint64_t serial);

 private:
  using Clock = std::chrono::steady_clock;

  void check_is_present(const std::string& run) const;
  void submit(std::function<void()> job);
  [[noreturn]] void work();
  std::optional<std::string> ask();
  void publish();
  /// Waits until `is_ready`, and answers inspections meanwhile.
  void wait(std::unique_lock<std::mutex>& lock, const std::function<bool()>& is_ready);
  void beat();

  std::mutex submitting_;
  std::string present_run_;  ///< Under that lock

  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> job_;
  std::deque<std::packaged_task<std::optional<std::string>()>> inspections_;
  bool is_asking_ = false;
  std::optional<std::string> answer_;
  std::string answered_request_;
  std::uint64_t serial_ = 0;
  std::shared_ptr<const std::string> snapshot_;
  std::atomic<bool> is_watched_ = false;  ///< Someone has seen the latest snapshot

  // The worker's own.
  Experiment experiment_;
  std::string run_;
  std::string request_;
  Clock::time_point next_snapshot_;

  std::thread worker_;
};

}  // namespace orrery::studio
