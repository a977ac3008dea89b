#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/word.hpp"
#include "script/control/hot_loop.hpp"
#include "script/expressions/resolver.hpp"
#include "script/statements.hpp"
#include "syntax/limits.hpp"

namespace orrery::script {
namespace {

using syntax::Error;
using syntax::Expr;

Action jump(const Context& context, std::size_t target) {
  return [&frame = context.frame, target] { frame.next = target; };
}

/// A condition holds when it is positive, as in a segment's `if` and `term`.
bool holds(const Real& condition) { return condition() > 0; }

/// Hot loops emit these, and build the control flow themselves.
Real operand(const Real& tree, const Context& context) {
  return context.statement().operands.emplace_back(tree);
}

Action jump_unless(const Expr& condition, const Context& context, std::size_t target) {
  return [&frame = context.frame, target, test = operand(Resolver(context).real(condition), context)] {
    if (!holds(test)) frame.next = target;
  };
}

/// The command that opened the structure which `context` closes or leaves.
const syntax::Command& opener_of(const Context& context) {
  const syntax::Command& opener = context.frame.program.script[context.command().partner];
  if (const auto* invalid = opener.as<syntax::Invalid>()) throw Error(invalid->error);
  return opener;
}

model::Symbol& loop_variable(const command::For& node, const Context& context) {
  const Variable variable = context.variable(node.variable.name);
  if (variable.is_array() || variable.type == Variable::Type::Complex) {
    throw Error(node.variable.where,
                fmt::format("'{}' cannot count a loop, as it is no real scalar", node.variable.name));
  }
  return *variable.symbol;
}

void count_from(Loop& loop, double first) {
  loop.first = loop.value = first;
  loop.pass = 0;
  loop.last_pass = last_pass_of<ir::Word>(first, loop.last, loop.step).real();
}

/// The command that opened the loop which `context` closes.
Context loop_of(const Context& context) {
  return {context.session, context.frame, context.command().partner};
}

Session::Place find_label(const Expr& name, const Context& context) {
  std::vector<std::string> labels;
  for (const syntax::Program* program : {&context.frame.program, &std::as_const(context.session.program)}) {
    const Landmarks::Names& known = context.session.landmarks_of(*program).labels;
    if (const auto label = known.find(name.name); label != known.end()) return {program, label->second};
    for (const auto& [label, command] : known) labels.push_back(label);
  }
  const bool of_segment = context.session.program.segment(name.name) != nullptr;
  throw Error(name.where, fmt::format("the script has no label '{}'", name.name),
              of_segment ? fmt::format("run that segment with `drun {}`", name.name)
                         : syntax::suggest(name.name, labels));
}

bool is_label(const Expr& place) { return place.kind == Expr::Kind::Name && !place.parenthesized; }

void go_to(Session::Place place, const Context& context) {
  Frame& frame = context.frame;
  if (frame.contains(*place.program, place.command)) {
    frame.next = place.command;
  } else {
    context.session.signals.jump = place;
  }
}

/// Its program is null if there is none.
Session::Place procedure_named(const std::string& name, Session& session) {
  if (const auto known = session.procedures.find(name); known != session.procedures.end())
    return known->second;
  // A program may keep its procedures at its end, where the script never passes.
  const Landmarks::Names& all = session.landmarks_of(session.program).procedures;
  const auto found = all.find(name);
  return found != all.end() ? Session::Place{&session.program, found->second} : Session::Place();
}

Session::Place find_procedure(const command::Call& node, const Context& context) {
  Session& session = context.session;
  if (const Session::Place place = procedure_named(node.name, session); place.program != nullptr) {
    session.assume([&node, &session, place] { return procedure_named(node.name, session) == place; });
    return place;
  }
  std::vector<std::string> names;
  for (const auto& [name, command] : session.landmarks_of(session.program).procedures) names.push_back(name);
  throw Error(context.where(), fmt::format("there is no procedure '{}'", node.name),
              syntax::suggest(node.name, names));
}

}  // namespace

Session::Place find_place(const Expr& place, const Context& context) {
  if (is_label(place)) return find_label(place, context);
  const syntax::Program& program = context.session.program;
  const double number = model::whole(context.value(place));
  const auto& lines = context.session.landmarks_of(program).lines;
  const auto line = lines.find(number);
  if (line == lines.end() || std::isnan(number)) {
    throw Error(place.where, fmt::format("the script has no line numbered {:g}", number),
                "unnumbered lines count as 210, 220, ...; a `label` is safer");
  }
  return {&program, line->second};
}

Action resolve(const command::If& node, const Context& context) {
  return jump_unless(node.condition, context, context.command().partner + 1);
}

Action resolve(const command::Else& /*node*/, const Context& context) {
  return jump(context, context.command().partner + 1);
}

Action resolve(const command::While& node, const Context& context) {
  return jump_unless(node.condition, context, context.command().partner + 1);
}

Action resolve(const command::EndWhile& /*node*/, const Context& context) {
  return [loop = loop_of(context), &opener = loop_of(context).statement()] {
    loop.frame.next = loop.index;
    go_round(loop, opener);
  };
}

Action resolve(const command::Until& node, const Context& context) {
  return [loop = loop_of(context), &opener = loop_of(context).statement(),
          test = operand(Resolver(context).real(node.condition), context)] {
    if (holds(test)) return;
    loop.frame.next = loop.index + 1;
    go_round(loop, opener);
  };
}

Action resolve(const command::Exit& /*node*/, const Context& context) {
  // The end of a procedure is also the end of its frame.
  return jump(context, opener_of(context).partner + 1);
}

Action resolve(const command::For& node, const Context& context) {
  Resolver resolver(context);
  model::Symbol& variable = loop_variable(node, context);
  Real first = operand(resolver.real(node.first), context);
  Real last = operand(resolver.real(node.last), context);
  Real step = operand(node.step ? resolver.real(*node.step) : Real(1.0), context);
  return
      [&node, context, &variable, first = std::move(first), last = std::move(last), step = std::move(step)] {
        const double start = first();
        Loop loop{.last = last(), .step = step()};
        if (loop.step == 0) throw Error(node.step->where, "a loop's step must not be 0");
        count_from(loop, start);
        if (std::isnan(loop.last_pass)) throw Error(context.where(), "this loop's limits are not numbers");
        context.statement().loop = loop;
        variable.set(start);
        if (!loop.is_active()) context.frame.next = context.command().partner + 1;
      };
}

Action resolve(const command::Next& /*node*/, const Context& context) {
  return [context, start = loop_of(context), &opener = loop_of(context).statement(),
          &variable = loop_variable(*opener_of(context).as<command::For>(), context)] {
    Loop& loop = opener.loop;
    if (!loop.is_active()) {
      throw Error(context.where(), "this `next` was reached without its `for`",
                  "jump to the `for`, not into its loop");
    }
    if (variable.value != loop.value) count_from(loop, variable.value);
    ++loop.pass;
    if (!loop.is_active()) return;
    loop.value = value_in_pass<ir::Word>(loop.pass, loop.first, loop.last, loop.step).real();
    variable.set(loop.value);
    context.frame.next = start.index + 1;
    go_round(start, opener);
  };
}

Action resolve(const command::GoTo& node, const Context& context) {
  if (is_label(node.place) || node.place.kind == Expr::Kind::Number) {
    return [context, place = find_place(node.place, context)] { go_to(place, context); };
  }
  return [context, &node] { go_to(find_place(node.place, context), context); };
}

void perform(const command::Procedure& node, const Context& context) {
  Session& session = context.session;
  session.procedures[node.name] = {&context.frame.program, context.index};
  session.names_changed();
  context.frame.next = context.command().partner + 1;
}

void perform(const command::End& /*node*/, const Context& context) {
  if (const auto* study = opener_of(context).as<command::Study>()) return end_pass(*study, context);
  if (context.command().partner < context.frame.first) return;
  throw Error(context.where(), "this `end` was reached without a `call`", "do not jump into a procedure");
}

/// Procedures do not recurse, so each call keeps a frame of its own, with the body resolved for its
/// arguments.
Action resolve(const command::Call& node, const Context& context) {
  const Session::Place place = find_procedure(node, context);
  const auto& procedure = *(*place).as<command::Procedure>();
  if (node.values.size() != procedure.values.size() ||
      node.references.size() != procedure.references.size()) {
    throw Error(
        context.where(),
        fmt::format(
            "'{}' takes {} and {} arguments before and after the semicolon, but here it has {} and {}",
            node.name, procedure.values.size(), procedure.references.size(), node.values.size(),
            node.references.size()));
  }
  const auto callee = std::make_shared<Frame>(*place.program, place.command + 1, (*place).partner + 1);
  const Stack& callers = *context.session.stack;
  const auto is_callee = [&](const auto& frame) {
    return &frame->program == place.program && frame->first == callee->first;
  };
  if (std::ranges::any_of(callers, is_callee)) {
    throw Error(context.where(), fmt::format("'{}' calls itself", node.name), "use a loop instead");
  }
  if (callers.size() > syntax::limits::kNesting)
    throw Error(context.where(), "procedures call each other too deeply");

  std::vector<Action> bindings;
  bindings.reserve(node.values.size());
  for (std::size_t i = 0; i < node.values.size(); ++i) {
    if (Action binding = Resolver(context).bind(procedure.values[i], node.values[i], callee->scope))
      bindings.push_back(std::move(binding));
  }
  for (std::size_t i = 0; i < node.references.size(); ++i) {
    callee->scope[procedure.references[i]] = context.variable(node.references[i].name);
  }
  return [&session = context.session, callee, bindings = std::move(bindings),
          start = context.session.starts]() mutable {
    for (const Action& binding : bindings) binding();
    if (std::exchange(start, session.starts) != session.starts) callee->restart();
    callee->current = callee->first;
    session.stack->push_back(callee);
  };
}

}  // namespace orrery::script
