#pragma once

#include "script/session.hpp"

/// One function for each kind of statement. Those that belong in fast loops `resolve` to an Action, once.
/// The others simply `perform` their work each time.
namespace orrery::script {

namespace command = syntax::command;

// control/control.cpp
Action resolve(const command::If& node, const Context& context);
Action resolve(const command::Else& node, const Context& context);
Action resolve(const command::For& node, const Context& context);
Action resolve(const command::Next& node, const Context& context);
Action resolve(const command::While& node, const Context& context);
Action resolve(const command::EndWhile& node, const Context& context);
Action resolve(const command::Until& node, const Context& context);
Action resolve(const command::Exit& node, const Context& context);
Action resolve(const command::GoTo& node, const Context& context);
Action resolve(const command::Call& node, const Context& context);
void perform(const command::Procedure& node, const Context& context);
void perform(const command::End& node, const Context& context);
/// The command that a label or a line number stands for.
Session::Place find_place(const syntax::Expr& place, const Context& context);

// control/definitions.cpp
Action resolve(const command::Assign& node, const Context& context);
Action resolve(const command::Declare& node, const Context& context);
void perform(const command::Clear& node, const Context& context);
void perform(const syntax::Function& node, const Context& context);
void perform(const syntax::Submodel& node, const Context& context);
void perform(const syntax::Block& node, const Context& context);
/// Throws if `name` is in use.
void require_new(const syntax::Expr& name, const Context& context);

// input/reading.cpp
void perform(const command::Read& node, const Context& context);
void perform(const command::Restore& node, const Context& context);
void perform(const command::Input& node, const Context& context);
void perform(const command::Connect& node, const Context& context);
void perform(const command::Disconnect& node, const Context& context);

// output/writing.cpp
Action resolve(const command::Write& node, const Context& context);
void perform(const command::Note& node, const Context& context);
void perform(const command::Dump& node, const Context& context);
void perform(const command::Time& node, const Context& context);
/// What `write` would print, without the line's end.
std::string text_of(const command::Write& node, const Context& context);
/// Prints the command's line and, after an assignment to a number, its result.
void trace_before(const Context& context);
void trace_after(const Context& context);

// runs/simulation.cpp
Action resolve(const command::Run& node, const Context& context);
Action resolve(const command::Algebra& node, const Context& context);
void perform(const command::Reset& node, const Context& context);
Action resolve(const command::Rule& node, const Context& context);
void perform(const command::Replicate& node, const Context& context);
void perform(const command::Display& node, const Context& context);
void perform(const syntax::Show& node, const Context& context);
void perform(const command::Shell& node, const Context& context);

// analysis/analysis.cpp
void perform(const command::Analysis& node, const Context& context);

// analysis/arrays.cpp
void perform(const command::Eigenvalues& node, const Context& context);
void perform(const command::Spacing& node, const Context& context);

// plots/plotting.cpp
Action resolve(const command::Plot& node, const Context& context);
void perform(const command::ErrorBars& node, const Context& context);
void perform(const command::Contour& node, const Context& context);
void perform(const command::Caption& node, const Context& context);
void perform(const command::Axis& node, const Context& context);

// input/datasets.cpp
void perform(const command::Table& node, const Context& context);
void perform(const command::WriteTable& node, const Context& context);
void perform(const command::Grid& node, const Context& context);

// plots/distributions.cpp
void perform(const command::Distribution& node, const Context& context);

// studies/study.cpp
void perform(const command::Study& node, const Context& context);
/// At its `end`.
void end_pass(const command::Study& node, const Context& context);

// expressions/resolve_matrices.cpp
Action resolve_matrix(const syntax::Assignment& node, const Context& context);

// expressions/fft.cpp
Action resolve(const command::Fft& node, const Context& context);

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
