#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <set>

#include "api/state.hpp"
#include "script/session.hpp"

namespace orrery {
namespace {

using Kind = syntax::Expr::Kind;

/// The value of arithmetic on numbers and PI, or else NaN.
double fold(const syntax::Expr& expr) {
  const auto operand = [&](std::size_t i) { return fold(expr.operands[i]); };
  switch (expr.kind) {
    case Kind::Number: return expr.number;
    case Kind::Name: return expr.name == "PI" ? std::numbers::pi : NAN;
    case Kind::Negate: return -operand(0);
    case Kind::Add: return operand(0) + operand(1);
    case Kind::Subtract: return operand(0) - operand(1);
    case Kind::Multiply: return operand(0) * operand(1);
    case Kind::Divide: return operand(0) / operand(1);
    case Kind::Power: {
      const double base = operand(0);
      const double exponent = operand(1);
      return std::isnan(base + exponent) ? NAN : std::pow(base, exponent);
    }
    default: return NAN;
  }
}

using Names = std::set<std::string>;

/// The names of which `expr` is a sum or a product.
void add_terms(const syntax::Expr& expr, Names& names) {
  if (expr.kind == Kind::Name) names.insert(expr.name);
  if (expr.kind != Kind::Add && expr.kind != Kind::Subtract && expr.kind != Kind::Multiply) return;
  // As in 100*TMAX, a large factor may be what makes it whole.
  if (expr.kind == Kind::Multiply && std::ranges::count(expr.operands, Kind::Number, &syntax::Expr::kind) > 0)
    return;
  for (const syntax::Expr& operand : expr.operands) add_terms(operand, names);
}

void add_subscripts(const syntax::Expr& expr, Names& names) {
  for (const syntax::Expr& operand : expr.operands)
    expr.kind == Kind::Element ? add_terms(operand, names) : add_subscripts(operand, names);
}

void add_whole_numbers(const syntax::Command& next, Names& names) {
  namespace command = syntax::command;
  if (const auto* node = next.as<command::Assign>()) {
    add_subscripts(node->target, names);
    add_subscripts(node->value, names);
    if (node->target.name == "NN" || node->target.name == "MM") add_terms(node->value, names);
  }
  if (const auto* node = next.as<command::Declare>()) {
    for (const command::Declare::Item& item : node->items) {
      for (const syntax::Expr& part : item.parts) {
        add_subscripts(part, names);
        if (node->type == command::Declare::Type::Integer) add_terms(part, names);
      }
    }
  }
  if (const auto* node = next.as<command::For>(); node != nullptr && !node->step)
    add_terms(node->last, names);
  if (const auto* node = next.as<command::Replicate>()) add_terms(node->count, names);
  if (const auto* node = next.as<command::Seed>()) add_terms(node->value, names);
}

}  // namespace

std::set<std::string> Session::whole_numbers() const {
  Names names = {"NN", "MM"};
  for (const syntax::Command& command : state_->experiment->interpreter.program().script)
    add_whole_numbers(command, names);
  return names;
}

const std::map<std::string, double>& Session::fitted() const {
  return state_->experiment->interpreter.session().fitted;
}

const std::map<std::string, double>& Session::assigned() const {
  return state_->experiment->interpreter.session().assigned;
}

std::vector<Constant> Session::constants() const {
  const syntax::Program& program = state_->experiment->interpreter.program();
  std::vector<Constant> found;
  std::set<std::string_view> seen;
  for (const syntax::Command& command : program.script) {
    const auto* assign = command.as<syntax::command::Assign>();
    if (assign == nullptr || assign->target.kind != Kind::Name) continue;
    const syntax::Expr& name = assign->target;
    const double value = fold(assign->value);
    if (!seen.insert(name.name).second || !std::isfinite(value)) continue;
    found.push_back({name.name, value, name.where.source->name, name.where.line, name.where.column});
  }
  return found;
}

}  // namespace orrery
