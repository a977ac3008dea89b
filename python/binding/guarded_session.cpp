#include "guarded_session.hpp"

namespace orrery::python {

GuardedSession::GuardedSession(const std::string& name, std::optional<std::string> text, Options options)
    : session_(text ? Session::from_text(std::move(*text), listening(std::move(options)), name)
                    : Session::load(name, listening(std::move(options)))) {}

void GuardedSession::keep_promise() {
  *promised_ = std::make_shared<Outcome>(session_);
  promised_ = nullptr;
}

void GuardedSession::set_parameters(std::map<std::string, double> numbers,
                                    std::map<std::string, std::vector<double>> sweep) {
  idle().set_parameters(std::move(numbers));
  session_.set_sweep(std::move(sweep));
  names_.reset();
}

Options GuardedSession::listening(Options options) {
  options.callbacks.heartbeat = [this] { heartbeat(); };
  return options;
}

void GuardedSession::heartbeat() {
  // Taking the GIL from a busy thread costs 5 ms, so it is done rarely.
  constexpr std::chrono::milliseconds kBetweenPolls{100};
  const std::chrono::nanoseconds now = rough_time();
  // `restore` may start the script too, and does so with the GIL.
  if (!is_busy_ || now == last_poll_) return;
  if (last_poll_ == kUnknownTime) last_poll_ = now;
  is_long_ = true;
  release_gil();
  if (failure_ || now - last_poll_ < kBetweenPolls) return;
  const HeldGil held;
  last_poll_ = rough_time();
  if (or_sleep_at_exit(PyErr_CheckSignals) == 0) return;
  failure_ = std::make_exception_ptr(pybind11::error_already_set());
  session_.interrupt();
}

}  // namespace orrery::python
