#include "script/interpreter.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "runtime/breakdown.hpp"
#include "script/runs/minimize.hpp"
#include "script/session.hpp"
#include "script/statements.hpp"

namespace orrery::script {
namespace {

constexpr std::string_view kConsole = "console";

Action compile_command(const Context& context) {
  return std::visit(
      [&](const auto& node) -> Action {
        if constexpr (requires { compile(node, context); }) {
          return compile(node, context);
        } else {
          return [&node, context] { perform(node, context); };
        }
      },
      context.command().node);
}

/// Whether a console line is a bare expression, and neither an assignment nor a statement such as `drun`.
bool asks_for_value(const syntax::Source& line, Session& session) {
  using Kind = syntax::Expr::Kind;
  try {
    const syntax::Expr expr = syntax::parse_expression(line);
    const syntax::Expr* first = &expr;
    while (first->name.empty() && !first->operands.empty()) first = &first->operands.front();
    const bool is_keyword = std::ranges::count(syntax::keywords(), first->name, &syntax::Keyword::word) > 0;
    if (expr.kind == Kind::Name) {
      return !is_keyword &&
             (session.variable(expr.name, {}).symbol->defined() || frontend::Workspace::is_system(expr.name));
    }
    return !is_keyword && line.text.find('=') == std::string::npos;
  } catch (const syntax::Error&) {
    return false;
  }
}

void discard_actions(const Stack& stack) {
  for (const auto& frame : stack) {
    for (const std::size_t command : std::exchange(frame->compiled, {})) {
      // What is known of a loop is kept by the command that opens it.
      for (const std::size_t index : {command, frame->program.script[command].partner}) {
        if (frame->contains(frame->program, index)) frame->slot(index) = {.loop = frame->slot(index).loop};
      }
    }
  }
}

}  // namespace

struct Interpreter::State {
  State(Lasting& lasting, Host& host, Options options) : session(lasting, host, std::move(options)) {}

  /// Runs `stack`, or the script's if it jumps there.
  Status run(Stack& stack) {
    session.stack = &stack;
    // A console line, or the front end, may have changed what names mean.
    session.signals = {.names_changed = true};
    for (;;) {
      if (const std::optional<Status> status = obey_signals()) return *status;
      Frame& frame = *session.stack->back();
      if (frame.current == frame.end) {
        if (session.stack->size() == 1) return finish();
        session.stack->pop_back();
      } else if (session.lasting.interrupted.load(std::memory_order_relaxed)) {
        session.lasting.forget_interruption();
        position = frame.program.script[frame.current].where;
        return Status::Paused;
      } else {
        run_statements(frame);
      }
    }
  }

  /// At least one, and more until the loop in `run` has something to do.
  void run_statements(Frame& frame) {
    const Stack& stack = *session.stack;
    try {
      do {
        const bool tracing = session.tracing;
        Action& action = frame.slot(frame.current).action;
        if (tracing) trace_before({session, frame, frame.current});
        if (!action) {
          frame.compiled.push_back(frame.current);
          action = compile_command({session, frame, frame.current});
        }
        const std::size_t index = frame.current;
        frame.next = index + 1;
        action();
        if (tracing) trace_after({session, frame, index});
        if (session.signals.halt) position = frame.program.script[index].where;
        frame.current = frame.next;
      } while (--session.statements_to_heartbeat > 0 && frame.current != frame.end &&
               !session.signals.any() && stack.back().get() == &frame &&
               !session.lasting.interrupted.load(std::memory_order_relaxed));
    } catch (const runtime::Breakdown&) {
      position = frame.program.script[frame.current].where;
      if (!abandon_trial(session)) throw;
    } catch (const std::bad_alloc&) {
      position = frame.program.script[frame.current].where;
      throw syntax::Error(position, "there is not enough memory for this statement");
    } catch (...) {
      position = frame.program.script[frame.current].where;
      throw;
    }
    if (session.statements_to_heartbeat > 0) return;
    session.statements_to_heartbeat = Session::kHeartbeat;
    session.host.heartbeat();
  }

  std::optional<Status> obey_signals() {
    Session::Signals& signals = session.signals;
    if (signals.jump) jump(*std::exchange(signals.jump, std::nullopt));
    if (signals.names_changed) discard_actions(*session.stack);
    signals.names_changed = false;
    return signals.halt;
  }

  /// Leaves procedures until the place is in the running frame.
  void jump(Session::Place place) {
    if (place.program == &session.program && session.stack != &script) {
      session.stack = &script;
      session.signals.names_changed = true;
    }
    Stack& stack = *session.stack;
    while (stack.size() > 1 && !stack.back()->contains(*place.program, place.command)) stack.pop_back();
    if (&stack.back()->program != place.program) {
      throw syntax::Error((*place).where, "this label is on a line that is no longer running");
    }
    stack.back()->current = place.command;
  }

  Status run_line(Stack line) {
    const Status status = run(line);
    if (status == Status::Paused && session.stack == &line) paused_line = std::move(line);
    return status;
  }

  static bool has_more(const Stack& stack) {
    return stack.size() > 1 || (stack.size() == 1 && stack.front()->current < stack.front()->end);
  }

  Status finish() {
    if (session.stack == &script) session.channels.disconnect_all();
    return Status::Finished;
  }

  Session session;
  Stack& script = session.script;
  Stack paused_line;
  syntax::Location position;
};

Interpreter::Interpreter(syntax::Program program, Host& host, Options options)
    : lasting_(std::make_unique<Lasting>(std::move(program), options.settings)),
      state_(std::make_unique<State>(*lasting_, host, std::move(options))) {}

Interpreter::~Interpreter() = default;

void Interpreter::restart(Options options) {
  lasting_->forget_interruption();
  lasting_->workspace.clear();
  lasting_->workspace.rule = model::Rule::Unset;
  lasting_->simulator.restart();
  // The script is left at its end, in case the new options are refused.
  state_->paused_line.clear();
  state_->script.resize(1);
  state_->script.front()->current = state_->script.front()->end;
  state_ = std::make_unique<State>(*lasting_, state_->session.host, std::move(options));
}

Status Interpreter::run() {
  if (State::has_more(state_->paused_line)) return state_->run_line(std::exchange(state_->paused_line, {}));
  return state_->run(state_->script);
}

Status Interpreter::execute(std::string line) {
  Session& session = state_->session;
  const auto beside_program = [&](const std::filesystem::path& path, syntax::Location where) {
    // The files that an included file names are already joined to its folder.
    const bool typed = where.source->name == kConsole;
    return session.host.resolve(typed ? session.channels.folder() / path : path, Host::Access::Read, where);
  };
  syntax::Source source{std::string(kConsole), std::move(line)};
  if (asks_for_value(source, session)) source.text.insert(0, "write ");
  const syntax::Program& parsed =
      lasting_->console_lines.emplace_back(syntax::parse_program(std::move(source), beside_program));
  if (!parsed.segments.empty())
    throw syntax::Error(parsed.segments.front().where, "a DYNAMIC segment belongs in a program");
  Stack stack{std::make_shared<Frame>(parsed)};
  stack.front()->scope = state_->script.back()->scope;
  lasting_->forget_interruption();
  return state_->run_line(std::move(stack));
}

void Interpreter::interrupt() { lasting_->interrupted = true; }

void Interpreter::set_speed(double speed) { lasting_->pace.set_speed(speed); }

void Interpreter::set_tracing(bool on) { state_->session.tracing = on; }

void Interpreter::close_files() { state_->session.channels.disconnect_all(); }

syntax::Location Interpreter::position() const { return state_->position; }

bool Interpreter::can_resume() const {
  return State::has_more(state_->paused_line) || State::has_more(state_->script);
}

const syntax::Program& Interpreter::program() const { return state_->session.program; }

Session& Interpreter::session() { return state_->session; }

frontend::Workspace& Interpreter::workspace() { return state_->session.workspace; }

const engines::Totals& Interpreter::totals() const { return state_->session.simulator.totals(); }

}  // namespace orrery::script
