#include "script/control/console_line.hpp"

#include <fmt/core.h>

#include "syntax/lexer.hpp"

namespace orrery::script {
namespace {

void check_lasts(const model::Symbol& scalar, syntax::Location where, Session& session) {
  if (frontend::Workspace::is_system(scalar.name)) return;
  const std::optional<simulator::Replacement> replacement = session.simulator.replacement_of(scalar);
  if (!replacement) return;
  const int line = replacement->where.line;
  const bool is_paused = session.simulator.is_paused();
  if (replacement->is_immediate) {
    const std::string message =
        fmt::format("line {} works out '{}' afresh, so a run ignores this value", line, scalar.name);
    if (is_paused) throw syntax::Error(where, message, "change what it is worked out from");
    session.host.remark(where, message);
  } else if (is_paused) {
    session.host.remark(where,
                        fmt::format("'{}' keeps this value only until line {} next runs", scalar.name, line));
  }
}

}  // namespace

void check_reads_no_scattered(const syntax::Source& line, const Session& session) {
  if (!session.simulator.is_scattered()) return;
  syntax::Lexer lexer;
  for (const syntax::Token& token : lexer.scan(line)) {
    if (token.kind != syntax::Token::Kind::Name) continue;
    if (token.text == "reset" || token.text == "drun" || token.text == "drunr") return;
    const model::Symbol* symbol = session.workspace.find(token.text);
    if (symbol == nullptr || symbol->storage == nullptr || !session.simulator.changes(*symbol)) continue;
    throw syntax::Error(
        token.where, fmt::format("the paused run has left the copies of '{}' at different times", token.text),
        "`drun` takes them to its end, and `reset` back to its start");
  }
}

Action watched(Action assignment, const syntax::Expr& target, const Context& context) {
  if (target.kind != syntax::Expr::Kind::Name || context.frame.scope.contains(target.name)) return assignment;
  return [assignment = std::move(assignment), &session = context.session, where = target.where,
          &symbol = context.session.workspace.symbol(target.name), is_checked = false]() mutable {
    if (!is_checked) check_lasts(symbol, where, session);
    is_checked = true;
    assignment();
    if (symbol.kind == model::Symbol::Kind::Scalar) session.assigned[symbol.name] = symbol.value;
  };
}

}  // namespace orrery::script
