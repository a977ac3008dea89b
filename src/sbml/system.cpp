#include "sbml/system.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace orrery::sbml {

Variable& System::add(Variable variable) {
  numbers_[variable.name] = variables.size();
  return variables.emplace_back(std::move(variable));
}

const Variable* System::find(const Expr& expr) const {
  const auto known = expr.kind == Expr::Kind::Name ? numbers_.find(expr.name) : numbers_.end();
  return known != numbers_.end() ? &variables[known->second] : nullptr;
}

std::vector<std::size_t> System::reads(const Expr& expr) const {
  std::vector<std::size_t> found;
  for_each_name(expr, [&](const std::string& name) {
    if (const auto known = numbers_.find(name); known != numbers_.end()) found.push_back(known->second);
  });
  return found;
}

std::vector<const Variable*> System::sources(const Expr& expr) const {
  std::vector<const Variable*> found;
  std::unordered_set<std::size_t> seen;
  const auto add_reads = [&](const Expr& reader) {
    for (const std::size_t read : reads(reader)) {
      if (seen.insert(read).second) found.push_back(&variables[read]);
    }
  };
  add_reads(expr);
  for (std::size_t next = 0; next < found.size();) {
    const Variable& source = *found[next++];
    if (source.formula) add_reads(*source.formula);
    if (source.residual) add_reads(*source.residual);
  }
  return found;
}

bool System::reads_time(const Expr& expr) const {
  return contains(expr, is_time) || std::ranges::any_of(sources(expr), [](const Variable* source) {
           return source->formula && contains(*source->formula, is_time);
         });
}

bool System::moves(const Expr& expr) const {
  const auto runs_on = [](const Expr& part) { return is_time(part) || is_call(part, "delayed"); };
  return contains(expr, runs_on) || std::ranges::any_of(sources(expr), [&](const Variable* source) {
           return source->rate || source->residual ||
                  (source->formula && contains(*source->formula, runs_on));
         });
}

bool System::jumps(const Expr& expr) const { return std::ranges::any_of(sources(expr), &Variable::jumps); }

void System::for_each_expression(const std::function<void(Expr&, Place)>& action) {
  for (When& when : whens) {
    for (Expr* part : {&when.condition, &when.delay}) action(*part, when.place);
    if (when.priority) action(*when.priority, when.place);
    for (std::vector<Statement>* list : {&when.captures, &when.body}) {
      for (Statement& statement : *list) action(statement.value, when.place);
    }
  }
  for (Requirement& requirement : requirements) action(requirement.condition, requirement.place);
  for (std::size_t next = 0; next < variables.size();) {
    Variable& variable = variables[next++];
    for (std::optional<Expr>* part :
         {&variable.start, &variable.formula, &variable.rate, &variable.residual}) {
      if (*part) action(**part, variable.place);
    }
  }
}

}  // namespace orrery::sbml
