// A step of the unlabelled segment, for a host's loop.

#include "script/interpreter.hpp"
#include "script/session.hpp"

namespace orrery::script {

namespace {

/// Since the last step, the script may have changed what is drawn.
[[gnu::noinline]] void begin_stepping(Session& session) {
  const syntax::Segment& segment = session.segment("", {});
  const auto channel = [&session](const syntax::Expr& number) {
    return Context{session, *session.script.front(), 0}.channel(number);
  };
  session.stepping = {.segment = &segment,
                      .caller = {segment.where, false, channel, session.stepping.caller.occasion + 1},
                      .epoch = session.epoch,
                      .scale = session.workspace[model::kScale].value};
}

}  // namespace

runtime::Ending Interpreter::step(double span) {
  Session& session = this->session();
  const Session::Stepping& last = session.stepping;
  if (last.epoch != session.epoch || last.scale != session.workspace.scalars()[model::kScale])
    begin_stepping(session);
  session.forget_interruption();
  session.renew_bridges();
  session.recorder.prepare(last.caller);
  const runtime::Ending ending =
      session.simulator.run(*last.segment, session.recorder, session.options.request, span);
  session.recorder.finish(ending == runtime::Ending::Paused);
  session.forget_interruption();
  return ending;
}

}  // namespace orrery::script
