#pragma once

#include <ctime>
#include <exception>
#include <memory>
#include <optional>

#include "call_forecast.hpp"
#include "gil.hpp"
#include "orrery/session.hpp"
#include "outcome.hpp"

namespace orrery::python {

/// A session that does long work without the GIL, yet hears signals, and that refuses a second user
/// meanwhile. Every member must be called with the GIL.
class GuardedSession {
 public:
  /// Without a `text`, `name` is the file to read.
  GuardedSession(const std::string& name, std::optional<std::string> text, Options options);
  GuardedSession(const GuardedSession&) = delete;
  GuardedSession& operator=(const GuardedSession&) = delete;

  /// For what leaves the variables and results as they are.
  Session& idle() {
    if (is_busy_) throw std::runtime_error("this model is running; give each thread a Model of its own");
    return session_;
  }
  /// For all else.
  Session& changing() {
    idle();
    if (promised_ != nullptr) keep_promise();
    return session_;
  }

  /// Puts the present outcome in `place` before it changes. Most Results are gone by then, and copy nothing.
  void promise_outcome(std::shared_ptr<Outcome>& place) {
    changing();
    promised_ = &place;
  }
  void withdraw_promise() { promised_ = nullptr; }
  void keep_promise();

  /// Replaces all parameters.
  void set_parameters(std::map<std::string, double> numbers,
                      std::map<std::string, std::vector<double>> sweep);
  /// Likewise, with `name(i)` and `value(i)`. It allocates nothing if the names are those of the last call.
  template <class Name, class Value>
  void set_numbers(std::size_t count, Name name, Value value) {
    Session& session = idle();
    bool is_same = names_ && names_->size() == count;
    for (std::size_t i = 0; is_same && i < count; ++i) is_same = (*names_)[i] == name(i);
    if (!is_same) {
      set_parameters({}, {});
      names_.emplace();
      for (std::size_t i = 0; i < count; ++i) names_->emplace_back(name(i));
    }
    for (std::size_t i = 0; i < count; ++i) session.set_parameter((*names_)[i], value(i));
  }

  Status run() {
    return drive([](Session& session) { return session.run(); }, runs_, rough_time());
  }
  Status step(double span) {
    // Only a long step has a heartbeat, so a short one need not read the clock.
    return drive([span](Session& session) { return session.step(span); }, steps_, kUnknownTime);
  }
  /// Calls `action` without the GIL.
  template <class Action>
  Status drive(Action action) {
    CallForecast unknown;
    return drive(action, unknown, rough_time());
  }

 private:
  static constexpr std::chrono::nanoseconds kUnknownTime{0};

  /// A call that is forecast to be short keeps the GIL until a heartbeat shows otherwise. What a signal
  /// handler raises pauses the call, and is raised from here.
  template <class Action>
  Status drive(Action action, CallForecast& forecast, std::chrono::nanoseconds start) {
    Session& session = changing();
    is_busy_ = true;
    last_poll_ = start;
    is_long_ = false;
    const bool keeps_gil = forecast.is_short();
    if (!keeps_gil) release_gil();
    Status status = Status::Paused;
    forecast.begin();
    try {
      status = action(session);
    } catch (const std::exception&) {
      if (!failure_) failure_ = std::current_exception();
    }
    forecast.end(is_long_);
    if (!keeps_gil || is_long_) take_gil();
    is_busy_ = false;
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    return status;
  }

  /// It ticks every few milliseconds, and is several times as quick to read as the fine clock.
  static std::chrono::nanoseconds rough_time() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
  }

  Options listening(Options options);
  void heartbeat();

  bool is_busy_ = false;  ///< The GIL guards it
  bool is_long_ = false;  ///< Whether the rough clock has ticked during this call
  std::chrono::nanoseconds last_poll_{};
  std::exception_ptr failure_;
  CallForecast runs_;
  CallForecast steps_;
  std::shared_ptr<Outcome>* promised_ = nullptr;
  std::optional<std::vector<std::string>> names_;  ///< Of the parameters, if `set_numbers` set them
  Session session_;
};

}  // namespace orrery::python
