#include "workbench.hpp"

#include <algorithm>
#include <utility>

#include "snapshot.hpp"

namespace orrery::studio {

using namespace std::chrono_literals;

Workbench::Workbench(const Folder& folder)
    : experiment_(folder, {.heartbeat = std::bind_front(&Workbench::beat, this),
                           .ask = std::bind_front(&Workbench::ask, this)}) {
  publish();
  worker_ = std::thread([this] { work(); });
}

void Workbench::start(const std::string& request, Record record, double speed) {
  const std::scoped_lock one_at_a_time(submitting_);
  present_run_ = request;
  submit([this, request, speed, record = std::move(record)]() mutable {
    run_ = request_ = request;
    experiment_.set_speed(speed);
    experiment_.start(std::move(record));
  });
}

void Workbench::perform(const std::string& run, const std::string& request, Act::Kind kind,
                        const std::string& line) {
  const std::scoped_lock one_at_a_time(submitting_);
  check_is_present(run);
  if (const std::scoped_lock lock(mutex_); is_asking_ && !answer_ && kind == Act::Kind::Enter) {
    answer_ = line;
    answered_request_ = request;
    changed_.notify_all();
    return;
  }
  submit([this, request, kind, line] {
    request_ = request;
    experiment_.perform(kind, line);
    if (experiment_.is_busy()) publish();
  });
}

void Workbench::set_speed(const std::string& run, double speed) {
  const std::scoped_lock one_at_a_time(submitting_);
  if (run == present_run_) experiment_.set_speed(speed);
}

std::optional<std::string> Workbench::inspect(const std::string& run,
                                              const std::function<std::string(const Session&)>& look) {
  std::unique_lock lock(mutex_);
  auto answer = inspections_
                    .emplace_back([&] {
                      return run == run_ ? std::optional(look(experiment_.session())) : std::nullopt;
                    })
                    .get_future();
  changed_.notify_all();
  lock.unlock();
  return answer.get();
}

void Workbench::check_is_present(const std::string& run) const {
  if (run != present_run_) throw Refusal(409, "Another window is using the studio. Run takes it back.");
}

void Workbench::submit(std::function<void()> job) {
  std::unique_lock lock(mutex_);
  job_ = std::move(job);
  changed_.notify_all();
  // A session forgets an interruption when it starts afresh, so one is not enough.
  while (!changed_.wait_for(lock, 1ms, [&] { return !job_; })) experiment_.interrupt();
}

void Workbench::wait(std::unique_lock<std::mutex>& lock, const std::function<bool()>& is_ready) {
  do {
    changed_.wait(lock, [&] { return !inspections_.empty() || is_ready(); });
    if (inspections_.empty()) return;
    auto due = std::exchange(inspections_, {});
    lock.unlock();
    for (auto& inspection : due) inspection();
    lock.lock();
  } while (!is_ready());
}

void Workbench::beat() {
  if (is_watched_ && Clock::now() >= next_snapshot_) publish();
  std::unique_lock lock(mutex_);
  wait(lock, [] { return true; });
}

void Workbench::work() {
  for (;;) {
    std::unique_lock lock(mutex_);
    wait(lock, [&] { return job_ || experiment_.is_busy(); });
    const std::function<void()> job = std::exchange(job_, nullptr);
    changed_.notify_all();
    lock.unlock();
    if (job) next_snapshot_ = Clock::now() + 30ms;
    job ? job() : experiment_.advance();
    // A run that was only broken into has nothing new to say.
    if (!experiment_.is_busy()) publish();
  }
}

std::optional<std::string> Workbench::ask() {
  std::unique_lock lock(mutex_);
  is_asking_ = true;
  lock.unlock();
  publish();
  lock.lock();
  wait(lock, [&] { return job_ || answer_; });
  is_asking_ = false;
  if (answer_) request_ = answered_request_;
  return std::exchange(answer_, std::nullopt);
}

void Workbench::publish() {
  const Clock::time_point start = Clock::now();
  auto snapshot =
      std::make_shared<const std::string>(snapshot_of(experiment_, {serial_ + 1, run_, request_}));
  // Watching is to cost a run no more than a fifth of its time.
  const Clock::time_point now = Clock::now();
  next_snapshot_ = now + std::max<Clock::duration>(25ms, 4 * (now - start));
  const std::scoped_lock lock(mutex_);
  ++serial_;
  snapshot_ = std::move(snapshot);
  is_watched_ = false;
  changed_.notify_all();
}

std::shared_ptr<const std::string> Workbench::snapshot_after(std::uint64_t serial) {
  std::unique_lock lock(mutex_);
  if (serial == serial_) is_watched_ = true;
  changed_.wait_for(lock, 10s, [&] { return serial != serial_; });
  return snapshot_;
}

}  // namespace orrery::studio
