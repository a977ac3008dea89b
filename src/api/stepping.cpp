// A model under the control of a host's loop.

#include <cmath>

#include "api/errors.hpp"
#include "api/state.hpp"
#include "script/runs/snapshot.hpp"

namespace orrery {
namespace {

[[gnu::noinline]] void begin_stepping(Session& session, api::Experiment& experiment) {
  const script::Interpreter& interpreter = experiment.interpreter;
  if (interpreter.position().source == nullptr && interpreter.can_resume()) session.start();
  experiment.is_stepping = true;
}

}  // namespace

void Session::start() {
  api::with_public_errors([&] {
    state_->experiment->restart(state_->options);
    set_tracing(state_->tracing);
    script::Session& script = state_->experiment->interpreter.session();
    const syntax::Segment& segment = script.segment("", {});
    script.waits_at_run = true;
    bool paused = false;
    try {
      paused = go() == Status::Paused;
    } catch (...) {
      script.waits_at_run = false;
      throw;
    }
    if (std::exchange(script.waits_at_run, false) && paused) api::fail("the start was interrupted");
    script.simulator.prepare(segment, script.options.request);
  });
}

Status Session::step(double span) {
  if (!(span > 0) || std::isinf(span)) api::fail("a step must be positive and finite");
  if (!state_->experiment->is_stepping) begin_stepping(*this, *state_->experiment);
  state_->fresh = false;
  return api::with_public_errors([&] {
    const runtime::Ending ending = state_->experiment->interpreter.step(span);
    if (ending == runtime::Ending::Paused) return Status::Paused;
    return ending == runtime::Ending::Terminated ? Status::Stopped : Status::Finished;
  });
}

Snapshot Session::snapshot() const {
  return api::with_public_errors([&] {
    return Snapshot(std::make_shared<script::Snapshot>(state_->experiment->interpreter.session()));
  });
}

void Session::restore(const Snapshot& snapshot) {
  begin_stepping(*this, *state_->experiment);
  state_->fresh = false;
  api::with_public_errors([&] { snapshot.copy_->restore(state_->experiment->interpreter.session()); });
}

}  // namespace orrery
