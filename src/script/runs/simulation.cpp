#include <fmt/format.h>

#include "integrators/tableau.hpp"
#include "script/expressions/export.hpp"
#include "script/open_ports.hpp"
#include "script/runs/sweep.hpp"
#include "script/statements.hpp"
#include "script/studies/study.hpp"

namespace orrery::script {
namespace {

using syntax::Error;
using syntax::Expr;

model::Rule rule_of(const Expr& choice, const Context& context) {
  const auto unknown = [&](std::string_view name) {
    return Error(choice.where, fmt::format("there is no integration rule {}", name),
                 fmt::format("choose {}, or a number from 0 to 16 other than 6",
                             fmt::join(integrators::rule_names(), ", ")));
  };
  if (choice.kind == Expr::Kind::Name && !context.variable(choice.name).symbol->defined()) {
    const std::optional<model::Rule> named = integrators::find_rule(choice.name);
    if (!named) throw unknown(choice.name);
    return *named;
  }
  const double number = model::whole(context.value(choice));
  const std::optional<model::Rule> numbered = model::numbered_rule(number);
  if (!numbered) throw unknown(fmt::format("{:g}", number));
  return *numbered;
}

/// What is left of a paused `drun`, should another statement take its run to the end.
std::function<void()> completion_of(const command::Run& node, const Context& context) {
  return [&session = context.session, &node, frame = context.frame.weak_from_this(), index = context.index] {
    if (node.reset) session.simulator.reset();
    if (const auto waiting = frame.lock(); waiting && waiting->current == index) ++waiting->current;
  };
}

}  // namespace

Action resolve(const command::Run& node, const Context& context) {
  // A frame that has made a call already stands at the command after it.
  const Stack& stack = *context.session.stack;
  const std::size_t reached = stack.front()->current - (stack.size() > 1 ? 1 : 0);
  if (const auto stop = context.session.options.stops_at_drun; stop && reached >= *stop)
    return [context] { perform(command::Stop(), context); };
  Recorder::Caller caller{context.where(), node.stash,
                          [context](const Expr& number) { return context.channel(number); }};
  const syntax::Segment& segment = context.session.segment(node.label, context.where());
  warn_of_open_ports(segment.body, context.session.host);
  return [&node, context, &segment, caller = std::move(caller)] {
    Session& session = context.session;
    if (node.label.empty() && std::exchange(session.waits_at_run, false)) {
      context.frame.next = context.index;
      session.signals.halt = Status::Paused;
      return;
    }
    // A replicated run turns what it assigns into arrays.
    if (session.workspace.replicas > 0) session.names_changed();
    session.renew_bridges();
    session.recorder.prepare(caller);
    const bool resumes = session.simulator.would_resume(segment);
    auto complete_paused = std::exchange(session.complete_paused, nullptr);
    const bool paused =
        session.simulator.run(segment, session.recorder, session.options.request) == runtime::Ending::Paused;
    session.recorder.finish(paused);
    session.host.heartbeat();
    if (paused) {
      context.frame.next = context.index;
      session.complete_paused = resumes ? std::move(complete_paused) : completion_of(node, context);
      return;
    }
    if (resumes) complete_paused();
    if (node.reset) session.simulator.reset();
  };
}

Action resolve(const command::Algebra& node, const Context& context) {
  const auto* assignment = std::get_if<syntax::Assignment>(&node.statement.node);
  if (assignment != nullptr && assignment->form == syntax::Assignment::Form::Matrix)
    return resolve_matrix(*assignment, context);
  const auto* solve = std::get_if<syntax::Solve>(&node.statement.node);
  return [statement = Export(node.statement, context.session, context.frame.scope),
          is_swept = solve != nullptr && varies_in_sweep(*solve, context)] { statement.execute(is_swept); };
}

void perform(const command::Reset& /*node*/, const Context& context) {
  reset_to_trial(context.session);
  // Replicas that were fetched from other ranks are out of date.
  if (context.session.workspace.replicas > 0) context.session.names_changed();
}

Action resolve(const command::Rule& node, const Context& context) {
  model::Rule& rule = context.session.workspace.rule;
  if (!node.rule)
    return [&rule, &host = context.session.host] {
      host.print(fmt::format("irule {}\n", integrators::name_of(rule)));
    };
  if (node.rule->kind == Expr::Kind::Number)
    return [&rule, chosen = rule_of(*node.rule, context)] { rule = chosen; };
  return [&rule, &node, context] { rule = rule_of(*node.rule, context); };
}

void perform(const command::Replicate& node, const Context& context) {
  context.session.names_changed();
  const std::size_t count = context.whole(node.count, 0, "a number of replicas");
  check_replicas(count, context);
  context.session.renew_bridges();
  context.session.simulator.replicate(count, node.body, context.where());
}

void perform(const command::Display& node, const Context& context) {
  context.session.graphics.set(node.option);
}

void perform(const syntax::Show& node, const Context& context) {
  if (!node.array) return;
  const model::Symbol& array = context.array(*node.array);
  context.session.graphics.show(array,
                                node.columns ? context.whole(*node.columns, 0, "a number of columns") : 0);
}

void perform(const command::Shell& node, const Context& context) {
  Host& host = context.session.host;
  const std::optional<int> status = host.shell(node.line, context.session.channels.folder());
  if (!status) {
    throw Error(context.where(), "this program wants to run a shell command",
                "if you trust it, run it with --allow-shell");
  }
  if (*status != 0) host.warn(context.where(), fmt::format("the command ended with status {}", *status));
}

}  // namespace orrery::script
