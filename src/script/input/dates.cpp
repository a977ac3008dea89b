#include "script/input/dates.hpp"

#include <algorithm>
#include <array>

#include "script/session.hpp"
#include "syntax/history.hpp"

namespace orrery::script {
namespace {

namespace command = syntax::command;
using syntax::Expr;
using syntax::Quantity;

bool names_days(const syntax::Program& program) {
  return std::ranges::any_of(
      program.sources, [](const auto& source) { return source->text.find("days") != std::string::npos; });
}

}  // namespace

Dates::Dates(const Session& session) : session_(session), names_days_(names_days(session.program)) {}

void Dates::restart() {
  if (!quantities_.empty()) quantities_.clear();
  calls_.clear();
  next_command_ = 0;
  next_line_ = session_.console_lines.size();
}

void Dates::set(const std::string& name, Quantity quantity) {
  catch_up();
  if (quantity == Quantity::Number) {
    quantities_.erase(name);
  } else {
    quantities_[name] = quantity;
  }
}

Quantity Dates::quantity_of(const Expr& expr) {
  catch_up();
  return infer(expr);
}

Quantity Dates::infer(const Expr& expr) const {
  constexpr auto kKeepingFunctions = std::to_array<std::string_view>(
      {"min", "max", "mean", "quantile", "floor", "ceil", "round", "trnc", "clamp", "slice"});
  const auto operand = [&](std::size_t i) { return infer(expr.operands[i]); };
  switch (expr.kind) {
    case Expr::Kind::Number: return expr.name.empty() ? Quantity::Number : Quantity::Date;
    case Expr::Kind::Name:
    case Expr::Kind::Element:
    case Expr::Kind::Shift: {
      // `history(x)` is what x is.
      const auto found = quantities_.find(syntax::is_history_name(expr.name)
                                              ? std::string(syntax::subject_of_history(expr.name))
                                              : expr.name);
      return found != quantities_.end() ? found->second : Quantity::Number;
    }
    case Expr::Kind::Add: {
      const Quantity left = operand(0);
      const Quantity right = operand(1);
      if (left == right) return left == Quantity::Date ? Quantity::Number : left;
      return left == Quantity::Date || right == Quantity::Date ? Quantity::Date : Quantity::TimeOfDay;
    }
    case Expr::Kind::Subtract: {
      const Quantity left = operand(0);
      return left == operand(1) ? Quantity::Number : left;
    }
    case Expr::Kind::Call:
      if (expr.operands.size() == 3 && expr.name == "interp") return operand(2);
      if (expr.operands.size() == 3 && expr.name == "comp") return std::max(operand(1), operand(2));
      return !expr.operands.empty() && std::ranges::count(kKeepingFunctions, expr.name) > 0
                 ? operand(0)
                 : Quantity::Number;
    default: return Quantity::Number;
  }
}

void Dates::catch_up() {
  const std::vector<syntax::Command>& script = session_.program.script;
  // A frame that has made a call already stands at the command after it.
  const std::size_t end =
      std::min(session_.script.front()->current + (session_.script.size() > 1 ? 0 : 1), script.size());
  if (!names_days_ && quantities_.empty()) next_command_ = std::max(next_command_, end);
  follow(script, next_command_, end);
  for (; next_line_ < session_.console_lines.size(); ++next_line_) {
    const std::vector<syntax::Command>& line = session_.console_lines[next_line_].script;
    std::size_t next = 0;
    follow(line, next, line.size());
  }
}

/// A plain number leaves an array of dates as it is, but what is computed from dates decides.
void Dates::assign(const Expr& target, const Expr& value) {
  const auto reads_date = [this](const auto& self, const Expr& expr) -> bool {
    return (expr.kind != Expr::Kind::Call && !expr.name.empty() && infer(expr) != Quantity::Number) ||
           std::ranges::any_of(expr.operands, [&](const Expr& part) { return self(self, part); });
  };
  if (const Quantity quantity = infer(value); quantity != Quantity::Number) {
    quantities_[target.name] = quantity;
  } else if (target.kind == Expr::Kind::Name || reads_date(reads_date, value)) {
    quantities_.erase(target.name);
  }
}

void Dates::follow(const std::vector<syntax::Command>& script, std::size_t& next, std::size_t end) {
  for (; next < end; ++next) {
    const syntax::Command& present = script[next];
    if (present.as<command::Procedure>() != nullptr) next = present.partner;
    if (const auto* node = present.as<command::Assign>()) assign(node->target, node->value);
    if (const auto* node = present.as<command::For>()) assign(node->variable, node->first);
    if (const auto* node = present.as<command::Algebra>()) follow({node->statement});
    if (const auto* node = present.as<command::Replicate>()) follow(node->body);
    if (const auto* node = present.as<command::Call>()) follow(*node);
    if (const auto* node = present.as<command::Run>()) {
      if (const syntax::Segment* segment = session_.program.segment(node->label)) follow(segment->body);
    }
  }
}

void Dates::follow(const command::Call& call) {
  const auto found = session_.procedures.find(call.name);
  if (found == session_.procedures.end() || std::ranges::count(calls_, call.name) > 0) return;
  calls_.push_back(call.name);
  const Session::Place& place = found->second;
  const auto bind = [&](const std::vector<std::string>& dummies, const std::vector<Expr>& arguments) {
    for (std::size_t i = 0; i < std::min(dummies.size(), arguments.size()); ++i)
      assign({.kind = Expr::Kind::Name, .name = dummies[i]}, arguments[i]);
  };
  const auto& procedure = std::get<command::Procedure>((*place).node);
  bind(procedure.values, call.values);
  bind(procedure.references, call.references);
  std::size_t next = place.command + 1;
  follow(place.program->script, next, (*place).partner);
}

void Dates::follow(const std::vector<syntax::Statement>& body) {
  for (const syntax::Statement& statement : body) {
    std::visit(
        [this]<class Node>(const Node& node) {
          if constexpr (std::same_as<Node, syntax::Assignment>) {
            if (node.effect == syntax::Assignment::Effect::Assign) assign(node.target, node.value);
          } else if constexpr (std::same_as<Node, syntax::Store>) {
            assign(node.array, node.value);
          } else if constexpr (std::same_as<Node, syntax::Get>) {
            assign(node.target, node.array);
          } else if constexpr (requires { this->follow(node.body); }) {
            follow(node.body);
          }
        },
        statement.node);
  }
}

}  // namespace orrery::script
