// Whether a subscript is read once, at the start of a run, or each time that its statement runs.

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "frontend/submodels.hpp"
#include "frontend/translator.hpp"
#include "model/formulas.hpp"

namespace orrery::frontend {
namespace {

void add_reads(const Expr& expr, std::set<int>& variables) {
  visit(expr, [&](const Expr& part) {
    if (part->reads_memory()) variables.insert(part->access.variable);
  });
}

bool draws(const Expr& expr) {
  bool found = false;
  visit(expr, [&](const Expr& part) { found = found || part->kind == ir::Node::Kind::Draw; });
  return found;
}

}  // namespace

/// Of the rarer statements, every name that stands alone is taken for a target.
void Translator::note_targets(std::span<const syntax::Statement> statements) {
  for (const syntax::Statement& statement : statements) {
    const auto* output = std::get_if<syntax::Output>(&statement.node);
    if (const auto* loop = std::get_if<syntax::Loop>(&statement.node)) targets_.insert(loop->variable.name);
    if (const auto* assignment = std::get_if<syntax::Assignment>(&statement.node)) {
      targets_.insert(assignment->target.name);
    } else if (const std::vector<syntax::Statement>* body = body_of(statement)) {
      note_targets(*body);
    } else if (output == nullptr || output->kind == syntax::Output::Kind::Recover) {
      syntax::Statement copy = statement;
      for_each_expression(copy, [&](const syntax::Expr& expr) { targets_.insert(expr.name); });
    }
  }
}

bool Translator::may_change(int variable) const {
  const Variable& own = model_.variables[variable];
  if (!own.is_named()) return std::ranges::count(model_.settings, variable, &model::Setting::variable) == 0;
  const model::Symbol& symbol = workspace_[own.slot];
  if (variable == model_.signals.time || variable == model_.signals.step || targets_.contains(own.name) ||
      assigned_.contains(&symbol))
    return true;
  return own.size > 0 && std::ranges::any_of(targets_, [&](const std::string& name) {
           const model::Symbol* other = workspace_.find(name);
           return other != nullptr && other->storage == symbol.storage;
         });
}

/// Whether it follows from the replica's number, perhaps through earlier lines, or from values that each
/// replica has of its own and keeps.
bool Translator::is_own_to_replica(const Expr& value) const {
  std::set<int> sources;
  add_reads(value, sources);
  const auto trace_back = [&](const std::vector<Equation>& equations) {
    for (const Equation& equation : std::views::reverse(equations)) {
      const int target = equation.variable();
      if (!sources.contains(target) || states_.contains(target)) continue;
      if (model_.variables[target].size == 0) sources.erase(target);
      add_reads(equation.value, sources);
    }
  };
  const auto changes = [&](int variable) { return may_change(variable); };
  if (std::ranges::any_of(sources, changes)) {
    std::ranges::for_each(std::views::reverse(discrete_), trace_back);
    trace_back(model_.equations);
  }
  return sources.contains(model_.signals.replica) ||
         (std::ranges::none_of(sources, changes) &&
          std::ranges::any_of(sources, [&](int variable) { return model_.variables[variable].per_lane; }));
}

bool Translator::may_change(const Expr& value) const {
  std::set<int> reads;
  add_reads(value, reads);
  return draws(value) || std::ranges::any_of(reads, [&](int variable) { return may_change(variable); });
}

Expr Translator::subscript(const syntax::Expr& expr, const std::string& array, std::size_t extent) {
  const std::string what = fmt::format("the subscript of '{}'", array);
  const auto last = static_cast<double>(extent);
  Expr value = scalar(expr);
  if (!(section_.follows_subscripts && may_change(value)) &&
      !(options_.replicated && is_own_to_replica(value))) {
    return setting({.value = value, .lowest = 1, .highest = last, .what = what, .where = expr.where},
                   options_.loose_subscripts);
  }
  const auto rows = row_counts_.find(value->kind == ir::Node::Kind::Read ? value->access.variable : -1);
  if (rows != row_counts_.end() && rows->second <= extent) return value;
  const Expr place = model::formulas::whole_count(draws(value) ? stored(value) : value);
  const Expr fits = place >= 1.0 && place <= last;
  fail_if(!fits, what + " is out of range", fmt::format("it must be from 1 to {}", extent));
  return select(fits, place, 1.0);
}

}  // namespace orrery::frontend
