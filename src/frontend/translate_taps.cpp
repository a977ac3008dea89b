// A tap makes a variable of a signal that has none, such as `y.e` within a block, if something asks for it.

#include <fmt/core.h>

#include "frontend/flattening/flattener.hpp"
#include "frontend/submodels.hpp"
#include "frontend/translator.hpp"
#include "syntax/traversal.hpp"

namespace orrery::frontend {
namespace {

/// Of an array, which has a variable such as `y.x[1]` for each.
constexpr std::int64_t kMostElements = 8;

}  // namespace

void Translator::note_taps(std::span<const syntax::Statement> statements) {
  statements_ = statements;
  for (const std::string& name : options_.histories) {
    if (name.find_first_of(".$") != std::string::npos) taps_[name] = false;
  }
  for (const syntax::Statement& statement : statements) {
    const char* const marks = std::holds_alternative<syntax::Output>(statement.node) ? ".$" : ".";
    for_each_expression(statement, [&](const syntax::Expr& whole) {
      syntax::for_each_node(whole, [&](const syntax::Expr& expr) {
        if (expr.kind == syntax::Expr::Kind::Name && expr.name.find_first_of(marks) != std::string::npos)
          taps_[expr.name] = false;
      });
    });
  }
}

std::string Translator::name_in_segment(const syntax::Expr& expr) {
  if (!signal_names_) signal_names_ = name_signals(statements_);
  const auto found = signal_names_->find(&expr);
  return found != signal_names_->end() ? found->second : "";
}

Operand Translator::operand(const syntax::Expr& expr) {
  Operand value = untapped(expr);
  if (taps_.empty()) return value;
  const std::string name = flattener_ != nullptr ? flattener_->name_of(expr) : name_in_segment(expr);
  // A whole right side is tapped as the signal that it defines.
  const std::size_t mark = name.find_last_of(".$");
  if (mark == std::string::npos || name[mark] == '.' || is_defined_signal(name)) return value;
  value = tapped(name, value);
  if (flattener_ == nullptr) declare_taps();
  return value;
}

bool Translator::is_defined_signal(const std::string& name) const {
  if (flattener_ == nullptr || !flattener_->is_in_block()) return targets_.contains(name);
  return flattener_->defines(name.substr(name.rfind('.') + 1));
}

Operand Translator::tapped(const std::string& name, const Operand& value) {
  const auto tap = taps_.find(name);
  if (tap == taps_.end()) return value;
  tap->second = value.rank == 0;
  if (value.rank > 0) {
    // Random numbers must be drawn only once.
    const Operand array = may_change(value.value) ? stored(value) : value;
    const ir::Access all = stored(array).value->access;
    for (std::int64_t i = 0; i < std::min<std::int64_t>(value.size(), kMostElements); ++i) {
      const std::string element = fmt::format("{}[{}]", name, i + 1);
      taps_[element] = true;
      tapped(element, {Expr::read({.variable = all.variable, .offset = i})});
    }
    return array;
  }
  const Expr variable = Expr::read(variable_of(workspace_.symbol(name)));
  assign(variable, value.value);
  // Readers go through the tap, so that a loop can be cut there. But sizes need their constants.
  return may_change(value.value) ? Operand{variable} : value;
}

void Translator::declare_taps() {
  for (const auto& [name, is_connected] : taps_) {
    if (is_connected) scalar_target({.kind = syntax::Expr::Kind::Name, .where = where_, .name = name});
  }
}

}  // namespace orrery::frontend
