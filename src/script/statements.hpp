#pragma once

#include "script/session.hpp"

/// One function for each kind of statement. Those that belong in fast loops `compile` to an Action, once.
/// The others simply `perform` their work each time.
namespace orrery::script {

namespace command = syntax::command;

// control.cpp
Action compile(const command::If& node, const Context& context);
Action compile(const command::Else& node, const Context& context);
Action compile(const command::For& node, const Context& context);
Action compile(const command::Next& node, const Context& context);
Action compile(const command::While& node, const Context& context);
Action compile(const command::EndWhile& node, const Context& context);
Action compile(const command::Until& node, const Context& context);
Action compile(const command::Exit& node, const Context& context);
Action compile(const command::GoTo& node, const Context& context);
Action compile(const command::Call& node, const Context& context);
void perform(const command::Procedure& node, const Context& context);
void perform(const command::End& node, const Context& context);
/// The command that a label or a line number stands for.
Session::Place find_place(const syntax::Expr& place, const Context& context);

// definitions.cpp
Action compile(const command::Assign& node, const Context& context);
void perform(const command::Declare& node, const Context& context);
void perform(const command::Clear& node, const Context& context);
void perform(const syntax::Function& node, const Context& context);
void perform(const syntax::Submodel& node, const Context& context);
void perform(const syntax::Block& node, const Context& context);
/// Throws if `name` is in use.
void require_new(const syntax::Expr& name, const Context& context);

// reading.cpp
void perform(const command::Read& node, const Context& context);
void perform(const command::Restore& node, const Context& context);
void perform(const command::Input& node, const Context& context);
void perform(const command::Connect& node, const Context& context);
void perform(const command::Disconnect& node, const Context& context);

// writing.cpp
Action compile(const command::Write& node, const Context& context);
void perform(const command::Note& node, const Context& context);
void perform(const command::Dump& node, const Context& context);
void perform(const command::Time& node, const Context& context);
/// What `write` would print, without the line's end.
std::string text_of(const command::Write& node, const Context& context);
/// Prints the command's line and, after an assignment to a number, its result.
void trace_before(const Context& context);
void trace_after(const Context& context);

// simulation.cpp
Action compile(const command::Run& node, const Context& context);
Action compile(const command::Algebra& node, const Context& context);
void perform(const command::Reset& node, const Context& context);
void perform(const command::Rule& node, const Context& context);
void perform(const command::Replicate& node, const Context& context);
void perform(const command::Stability& node, const Context& context);
void perform(const command::Display& node, const Context& context);
void perform(const syntax::Show& node, const Context& context);
void perform(const command::Shell& node, const Context& context);

// plotting.cpp
Action compile(const command::Plot& node, const Context& context);
void perform(const command::Caption& node, const Context& context);
void perform(const command::Axis& node, const Context& context);

// datasets.cpp
void perform(const command::Table& node, const Context& context);
void perform(const command::WriteTable& node, const Context& context);
void perform(const command::Grid& node, const Context& context);

// distributions.cpp
void perform(const command::Distribution& node, const Context& context);

// minimize.cpp
void perform(const command::Minimize& node, const Context& context);
/// At its `end`.
void end_pass(const command::Minimize& node, const Context& context);

// matrix.cpp
Action compile_matrix(const syntax::Assignment& node, const Context& context);

// fft.cpp
Action compile(const command::Fft& node, const Context& context);

inline void perform(const command::Stop& /*node*/, const Context& context) {
  context.session.signals.halt = Status::Stopped;
}
inline void perform(const command::Trace& /*node*/, const Context& context) {
  context.session.tracing = !context.session.tracing;
}
inline void perform(const command::Seed& node, const Context& context) {
  frontend::Workspace& workspace = context.session.workspace;
  workspace.random.seed(context.whole(node.value, 0, "a seed"));
  workspace.restart_streams();
}
inline void perform(const command::Housekeeping& node, const Context& context) {
  if (node.replacement.empty()) return;
  throw syntax::Error(context.where(), "`" + node.word + "` is a command of DESIRE's editor",
                      node.replacement);
}
inline void perform(const syntax::Invalid& node, const Context& /*context*/) {
  throw syntax::Error(node.error);
}

/// Statements that only mark a place.
template <class Node>
concept Marker = std::same_as<Node, command::Label> || std::same_as<Node, command::Proceed> ||
    std::same_as<Node, command::Repeat> || std::same_as<Node, command::Data>;
void perform(const Marker auto& /*node*/, const Context& /*context*/) {}

}  // namespace orrery::script
