#include "script/interpreter.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "runtime/breakdown.hpp"
#include "script/control/console_line.hpp"
#include "script/runs/stale_lines.hpp"
#include "script/session.hpp"
#include "script/statements.hpp"
#include "script/studies/study.hpp"

namespace orrery::script {
namespace {

constexpr std::string_view kConsole = "console";

Action resolve_command(const Context& context) {
  return std::visit(
      [&](const auto& node) -> Action {
        if constexpr (requires { resolve(node, context); }) {
          return resolve(node, context);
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

[[gnu::noinline]] void resolve_statement(const Context& context) {
  Session& session = context.session;
  Frame::Statement& statement = context.statement();
  statement.action = {};
  statement.assumptions = {};
  statement.operands.clear();
  session.assumptions = &statement.assumptions;
  try {
    statement.action = resolve_command(context);
    const auto* assign = context.command().as<syntax::command::Assign>();
    if (assign != nullptr && &context.frame.program != &session.program)
      statement.action = watched(std::move(statement.action), assign->target, context);
  } catch (...) {
    session.assumptions = nullptr;
    throw;
  }
  session.assumptions = nullptr;
  statement.epoch = session.epoch;
}

}  // namespace

struct Interpreter::State {
  State(syntax::Program program, Host& host, Options options)
      : session(std::move(program), host, std::move(options)) {}

  void restart() {
    paused_line.clear();
    position = {};
    session.restart();
  }

  /// Runs `stack`, or the script's if it jumps there.
  Status run(Stack& stack) {
    session.stack = &stack;
    // A console line, or the front end, may have changed what names mean.
    session.names_changed();
    session.signals = {};
    for (;;) {
      if (session.signals.jump) jump(*std::exchange(session.signals.jump, std::nullopt));
      if (session.signals.halt) return *session.signals.halt;
      Frame& frame = *session.stack->back();
      if (frame.current == frame.end) {
        if (session.stack->size() == 1) return finish();
        session.stack->pop_back();
      } else if (session.interrupted.load(std::memory_order_relaxed)) {
        session.forget_interruption();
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
      std::size_t index = frame.current;
      for (bool goes_on = true; goes_on && index != frame.end && stack.back().get() == &frame;) {
        const bool tracing = session.tracing;
        Frame::Statement& statement = frame.statement(index);
        if (tracing) [[unlikely]]
          trace_before({session, frame, index});
        if (!statement.revalidate(session.epoch, session.typed)) resolve_statement({session, frame, index});
        frame.next = index + 1;
        statement.action();
        if (tracing) [[unlikely]]
          trace_after({session, frame, index});
        goes_on = session.may_go_on();
        if (!goes_on && session.signals.halt) position = frame.program.script[frame.current].where;
        frame.current = index = frame.next;
      }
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

  /// Leaves procedures until the place is in the running frame.
  void jump(Session::Place place) {
    if (place.program == &session.program && session.stack != &script) {
      session.stack = &script;
      session.names_changed();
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
    if (session.stack != &script) return Status::Finished;
    session.channels.disconnect_all();
    warn_if_nothing_ran();
    return Status::Finished;
  }

  /// A host that steps the equations itself, or only wants the definitions, needs no `drun`.
  void warn_if_nothing_ran() {
    const syntax::Program& program = session.program;
    const auto uses_equations = [](const syntax::Command& command) {
      return std::visit(
          [](const auto& node) {
            return requires { node.label; };
          },
          command.node);
    };
    if (program.segments.empty() || program.segments[0].body.empty() || session.waits_at_run ||
        session.options.stops_at_drun || session.simulator.totals().runs > 0 ||
        std::ranges::any_of(program.script, uses_equations))
      return;
    session.host.warn(
        program.segments[0].where,
        "nothing ran, because the script has no `drun`; set TMAX and put `drun` above this line");
  }

  Session session;
  Stack& script = session.script;
  Stack paused_line;
  syntax::Location position;
  bool is_reviewed = false;
};

Interpreter::Interpreter(syntax::Program program, Host& host, Options options)
    : state_(std::make_unique<State>(std::move(program), host, std::move(options))) {}

Interpreter::~Interpreter() = default;

void Interpreter::restart(Options options) {
  state_->restart();
  // The script is left at its end, in case the new options are refused.
  state_->script.front()->current = state_->script.front()->end;
  state_->session.configure(std::move(options));
  state_->restart();
}

void Interpreter::restart_with(const std::map<std::string, double>& values) {
  auto forced = state_->session.overrides.begin();
  for (const auto& [name, value] : values) {
    while (forced->name != name) ++forced;
    forced->value = value;
  }
  state_->restart();
}

Status Interpreter::run() {
  if (!std::exchange(state_->is_reviewed, true)) warn_of_stale_lines(program(), state_->session.host);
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
  session.assigned.clear();
  check_reads_no_scattered(source, session);
  if (asks_for_value(source, session)) source.text.insert(0, "write ");
  const syntax::Program& parsed =
      state_->session.console_lines.emplace_back(syntax::parse_program(std::move(source), beside_program));
  if (!parsed.segments.empty())
    throw syntax::Error(parsed.segments.front().where, "a DYNAMIC segment belongs in a program");
  Stack stack{std::make_shared<Frame>(parsed)};
  stack.front()->scope = state_->script.back()->scope;
  state_->session.forget_interruption();
  return state_->run_line(std::move(stack));
}

void Interpreter::interrupt() { state_->session.interrupted = true; }

void Interpreter::set_speed(double speed) { state_->session.pace.set_speed(speed); }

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
