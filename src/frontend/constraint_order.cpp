#include "frontend/constraint_order.hpp"

#include <algorithm>
#include <set>

#include "frontend/submodels.hpp"

namespace orrery::frontend {
namespace {

using syntax::Statement;
using Names = std::set<std::string>;
using Effect = syntax::Assignment::Effect;

bool meet(const Names& a, const Names& b) {
  return std::ranges::any_of(a, [&](const std::string& name) { return b.contains(name); });
}

struct Targets {
  std::vector<const syntax::Expr*> operator()(const auto& /*other*/) const { return {}; }
  std::vector<const syntax::Expr*> operator()(const syntax::Assignment& s) const {
    if (s.effect == Effect::Derivative) return {};
    return {&s.target};
  }
  std::vector<const syntax::Expr*> operator()(const syntax::Get& s) const { return {&s.target}; }
  std::vector<const syntax::Expr*> operator()(const syntax::Delay& s) const { return {&s.target}; }
  std::vector<const syntax::Expr*> operator()(const syntax::TrackHold& s) const { return {&s.target}; }
  std::vector<const syntax::Expr*> operator()(const syntax::Learn& s) const { return {&s.output}; }
  std::vector<const syntax::Expr*> operator()(const syntax::MultipleAssignment& s) const {
    std::vector<const syntax::Expr*> all;
    all.reserve(s.targets.size());
    for (const syntax::Expr& target : s.targets) all.push_back(&target);
    return all;
  }
  std::vector<const syntax::Expr*> operator()(const syntax::Solve& s) const {
    std::vector<const syntax::Expr*> all;
    all.reserve(s.unknowns.size());
    for (const syntax::Solve::Unknown& unknown : s.unknowns) all.push_back(&unknown.name);
    for (const Statement& definition : s.definitions)
      std::ranges::copy(std::visit(*this, definition.node), std::back_inserter(all));
    return all;
  }
};

/// A statement, with the names that it touches in the continuous part.
struct Line {
  Line(Statement text, const Workspace& workspace) : statement(std::move(text)) {
    const std::vector<const syntax::Expr*> targets = std::visit(Targets(), statement.node);
    for (const syntax::Expr* target : targets) {
      writes.insert(target->name);
      if (target->kind == syntax::Expr::Kind::Name) overwrites.insert(target->name);
    }
    if (const auto* when = std::get_if<syntax::When>(&statement.node)) {
      note(when->condition, workspace);
    } else if (!is<syntax::Every>() && !is<syntax::At>() && !is<syntax::Output>()) {
      for_each_expression(statement, [&](const syntax::Expr& expr) {
        if (std::ranges::count(targets, &expr) == 0) note(expr, workspace);
      });
    }
  }

  template <class Node>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Node>(statement.node);
  }

  void note(const syntax::Expr& root, const Workspace& workspace) {
    std::set<const syntax::Function*> called;
    for (std::vector<std::pair<const syntax::Expr*, const syntax::Function*>> open = {{&root, nullptr}};
         !open.empty();) {
      const auto [expr, scope] = open.back();
      open.pop_back();
      for (const syntax::Expr& operand : expr->operands) open.emplace_back(&operand, scope);
      if (expr->kind == syntax::Expr::Kind::Call) {
        const auto own = workspace.functions.find(expr->name);
        if (own != workspace.functions.end() && called.insert(&*own->second).second)
          open.emplace_back(&own->second->body, &*own->second);
      } else if (!expr->name.empty() &&
                 (scope == nullptr || std::ranges::count(scope->parameters, expr->name) == 0)) {
        reads.insert(expr->name);
      }
    }
  }

  Statement statement;
  Names reads;
  Names writes;
  Names overwrites;
};

void absorb(syntax::Solve& solve, Statement statement) {
  auto* other = std::get_if<syntax::Solve>(&statement.node);
  if (other == nullptr) return solve.definitions.push_back(std::move(statement));
  std::ranges::move(other->unknowns, std::back_inserter(solve.unknowns));
  std::ranges::move(other->residuals, std::back_inserter(solve.residuals));
  std::ranges::move(other->definitions, std::back_inserter(solve.definitions));
}

/// The last of the `lines` is a `solve`.
void hoist(std::vector<Line>& lines, const Workspace& workspace) {
  const std::size_t last = lines.size() - 1;
  Names dependent = lines[last].writes;
  const auto reads_unknown = [&](const Line& line) { return meet(line.reads, dependent); };
  const std::size_t first = std::ranges::find_if(lines, reads_unknown) - lines.begin();
  if (first >= last) return;

  std::vector<char> is_needed(last);
  Names needs = lines[last].reads;
  Names moved = dependent;
  for (std::size_t i = last; i-- > first;) {
    if (lines[i].is<syntax::Guard>()) return;
    if (!meet(lines[i].writes, needs)) continue;
    is_needed[i] = 1;
    needs.insert(lines[i].reads.begin(), lines[i].reads.end());
    moved.insert(lines[i].writes.begin(), lines[i].writes.end());
  }
  Names seen;
  for (const Line& line : lines) {
    for (const std::string& name : line.overwrites) {
      if (moved.contains(name) && !seen.insert(name).second) return;
    }
  }

  Statement solve = std::move(lines[last].statement);
  std::vector<Line> rest(std::make_move_iterator(lines.begin() + static_cast<std::ptrdiff_t>(first)),
                         std::make_move_iterator(lines.end() - 1));
  lines.erase(lines.begin() + static_cast<std::ptrdiff_t>(first), lines.end());
  for (std::size_t i = 0; i < rest.size(); ++i) {
    if (is_needed[first + i] == 0) continue;
    if (reads_unknown(rest[i])) {
      dependent.insert(rest[i].writes.begin(), rest[i].writes.end());
      absorb(std::get<syntax::Solve>(solve.node), std::move(rest[i].statement));
    } else {
      lines.push_back(std::move(rest[i]));
    }
  }
  lines.emplace_back(std::move(solve), workspace);
  for (std::size_t i = 0; i < rest.size(); ++i) {
    if (is_needed[first + i] == 0) lines.push_back(std::move(rest[i]));
  }
}

}  // namespace

std::vector<Statement> with_constraints_first(std::vector<Statement> statements, const Workspace& workspace) {
  const auto is_solve = [](const Statement& s) { return std::holds_alternative<syntax::Solve>(s.node); };
  const auto is_differential = [](const Statement& s) {
    const auto* assignment = std::get_if<syntax::Assignment>(&s.node);
    return assignment != nullptr && assignment->effect == Effect::Derivative;
  };
  if (std::ranges::none_of(statements, is_solve) || std::ranges::none_of(statements, is_differential))
    return statements;
  std::vector<Line> lines;
  bool is_continuous = true;
  for (Statement& statement : statements) {
    const auto* guard = std::get_if<syntax::Guard>(&statement.node);
    is_continuous = is_continuous && (guard == nullptr || guard->kind == syntax::Guard::Kind::If);
    if (lines.emplace_back(std::move(statement), workspace).is<syntax::Solve>() && is_continuous)
      hoist(lines, workspace);
  }
  statements.clear();
  for (Line& line : lines) statements.push_back(std::move(line.statement));
  return statements;
}

}  // namespace orrery::frontend
