#pragma once

#include <pybind11/pybind11.h>

#include <ctime>
#include <exception>
#include <optional>
#include <utility>

#include "orrery/session.hpp"

namespace orrery::python {

/// A session that works without the GIL, yet hears signals, and that refuses a second user meanwhile.
class GuardedSession {
 public:
  /// Without a `text`, `name` is the file to read.
  GuardedSession(const std::string& name, std::optional<std::string> text, Options options)
      : session_(text ? Session::from_text(std::move(*text), listening(std::move(options)), name)
                      : Session::load(name, listening(std::move(options)))) {}
  GuardedSession(const GuardedSession&) = delete;
  GuardedSession& operator=(const GuardedSession&) = delete;

  Session& idle() {
    if (is_busy_) throw std::runtime_error("this model is running; give each thread a Model of its own");
    return session_;
  }

  /// Calls `action` without the GIL. What a signal handler raises pauses it, and is raised from here.
  template <class Action>
  Status drive(Action action) {
    Session& session = idle();
    is_busy_ = true;
    last_poll_ = rough_seconds();
    Status status = Status::Paused;
    std::exception_ptr failure;
    try {
      const pybind11::gil_scoped_release unlocked;
      status = action(session);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    is_busy_ = false;
    if (raised_) failure = std::exchange(raised_, nullptr);
    if (failure) std::rethrow_exception(failure);
    return status;
  }

 private:
  /// Taking the GIL from a busy thread costs 5 ms, so it is done rarely.
  static constexpr double kBetweenPolls = 0.1;

  /// The fine clock would add a tenth to a short step.
  static double rough_seconds() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
  }

  Options listening(Options options) {
    options.callbacks.heartbeat = [this] { poll_signals(); };
    return options;
  }

  void poll_signals() {
    if (raised_ || rough_seconds() - last_poll_ < kBetweenPolls) return;
    const pybind11::gil_scoped_acquire locked;
    last_poll_ = rough_seconds();
    if (PyErr_CheckSignals() == 0) return;
    raised_ = std::make_exception_ptr(pybind11::error_already_set());
    session_.interrupt();
  }

  bool is_busy_ = false;  ///< The GIL guards it
  double last_poll_ = 0;
  std::exception_ptr raised_;
  Session session_;
};

}  // namespace orrery::python
