#include "api/state.hpp"
#include "script/session.hpp"

namespace orrery {

std::optional<double> Session::find_number(std::string_view name) const {
  name = state_->renamed.of_variable(name);
  const script::Session& script = state_->experiment->interpreter.session();
  const model::Symbol* symbol = script.workspace.find(name);
  if (symbol == nullptr || symbol->kind != model::Symbol::Kind::Scalar) return std::nullopt;
  if (name.ends_with('\'') || (!script.typed.empty() && script.typed.contains(name))) return std::nullopt;
  return symbol->value;
}

}  // namespace orrery
