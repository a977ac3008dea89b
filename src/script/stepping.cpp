// A step of the unlabelled segment, for a host's loop.

#include "script/interpreter.hpp"
#include "script/session.hpp"

namespace orrery::script {

runtime::Ending Interpreter::step(double span) {
  Session& session = this->session();
  const syntax::Segment& segment = session.segment("", {});
  const Context context{session, *session.script.front(), 0};
  const Recorder::Caller caller{segment.where, false,
                                [&context](const syntax::Expr& number) { return context.channel(number); }};
  session.forget_interruption();
  session.recorder.prepare(caller);
  const runtime::Ending ending =
      session.simulator.run(segment, session.recorder, session.options.request, span);
  session.recorder.finish(ending == runtime::Ending::Paused);
  session.forget_interruption();
  return ending;
}

}  // namespace orrery::script
