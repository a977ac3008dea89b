#include "api/state.hpp"
#include "script/session.hpp"

namespace orrery {

std::optional<double> Session::find_number(std::string_view name) const {
  script::Interpreter& interpreter = state_->experiment->interpreter;
  const model::Symbol* symbol = interpreter.workspace().find(name);
  if (symbol == nullptr || symbol->kind != model::Symbol::Kind::Scalar) return std::nullopt;
  if (name.ends_with('\'') || interpreter.session().typed.contains(name)) return std::nullopt;
  return symbol->value;
}

}  // namespace orrery
