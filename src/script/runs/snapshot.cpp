#include "script/runs/snapshot.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "syntax/history.hpp"

namespace orrery::script {
namespace {

using model::Symbol;

std::size_t hash_of(const syntax::Program& program) {
  return std::hash<std::string>()(program.sources.front()->text);
}

/// Complex variables have storage even if they are scalars, and two numbers to an element.
std::span<double> numbers_of(const Variable& variable) {
  const Symbol& symbol = *variable.symbol;
  if (symbol.storage == nullptr) return {};
  return variable.type == Variable::Type::Complex || symbol.has_gaps() ? symbol.storage->span()
                                                                       : symbol.elements();
}

Symbol copy_of(const Variable& variable) {
  const Symbol& symbol = *variable.symbol;
  Symbol copy = symbol;
  copy.storage = nullptr;
  if (const std::span<double> numbers = numbers_of(variable); !numbers.empty()) {
    copy.storage = frontend::Workspace::allocate(static_cast<double>(numbers.size()), {});
    std::ranges::copy(numbers, copy.storage->data());
  }
  return copy;
}

}  // namespace

Snapshot::Snapshot(Session& session)
    : rule_(session.workspace.rule),
      random_(session.workspace.random),
      streams_(session.simulator.mark_streams()),
      carried_(session.simulator.save_state(session.program.segment(""))),
      program_(hash_of(session.program)) {
  for (const Symbol& symbol : session.workspace.symbols()) {
    if (!session.typed.contains(symbol.name) && !syntax::is_derived_name(symbol.name))
      variables_.push_back(copy_of(session.variable(symbol.name, {})));
  }
  for (const auto& [name, variable] : session.typed) variables_.push_back(copy_of(variable));
}

void Snapshot::restore(Session& session) const {
  if (program_ != hash_of(session.program)) throw syntax::Error({}, "this snapshot is of another program");
  for (const Symbol& saved : variables_) {
    const Variable variable = session.variable(saved.name, {});
    if (variable.symbol->shape == saved.shape &&
        numbers_of(variable).size() == (saved.storage ? saved.storage->size() : 0))
      continue;
    throw syntax::Error({}, fmt::format("'{}' has another shape than in the snapshot", saved.name),
                        "restore it where the script has made the same declarations, as after `start`");
  }
  for (const Symbol& saved : variables_) {
    const Variable variable = session.variable(saved.name, {});
    variable.symbol->kind = saved.kind;
    variable.symbol->value = saved.value;
    if (saved.storage) std::ranges::copy(saved.storage->span(), numbers_of(variable).begin());
  }
  session.workspace.rule = rule_;
  session.workspace.random = random_;
  session.simulator.rewind_streams(streams_);
  session.simulator.recall(session.program.segment(""), carried_);
  session.recorder.break_off();
}

}  // namespace orrery::script
