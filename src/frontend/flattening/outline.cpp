#include "frontend/flattening/outline.hpp"

#include <fmt/core.h>

#include "frontend/submodels.hpp"

namespace orrery::frontend {
namespace {

using syntax::Error;
using Assignment = syntax::Assignment;
using Kind = syntax::Expr::Kind;

/// Whether the signal `name` is added in a sum, as in a difference equation.
bool is_term_of(const std::string& name, const syntax::Expr& value) {
  const auto is_it = [&](const syntax::Expr& term) { return term.kind == Kind::Name && term.name == name; };
  const syntax::Expr* rest = &value;
  for (; rest->kind == Kind::Add || rest->kind == Kind::Subtract; rest = rest->operands.data()) {
    if (rest->kind == Kind::Add && is_it(rest->operands[1])) return true;
  }
  return is_it(*rest);
}

void check(const Assignment& assignment, syntax::Location where) {
  const std::string& name = assignment.target.name;
  if (assignment.effect == Assignment::Effect::Derivative) {
    throw Error(where, "a block has no d/dt equations",
                fmt::format("write {} = Integral(RATE, START)", name));
  }
  if (assignment.effect == Assignment::Effect::Increment || is_term_of(name, assignment.value)) {
    throw Error(where,
                fmt::format("'{}' is added to itself, but in a block a name means the present value", name),
                fmt::format("write Delay({}, 0) for its preceding value", name));
  }
  const bool is_sum =
      assignment.form == Assignment::Form::Dot || assignment.form == Assignment::Form::Average;
  if (is_sum || assignment.mask || !assignment.limits.empty() || assignment.winner) {
    throw Error(where, "a block has only plain equations", "use functions such as sum, mean, clamp and comp");
  }
}

bool is_plot(const syntax::Output& list) {
  using enum syntax::Output::Kind;
  return list.kind == Dispt || list.kind == Dispxy || list.kind == DispxyPairs;
}

std::string counted(const std::vector<std::string>& names, std::string_view noun) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? " (" : ", ") + name;
  return fmt::format("{} {}{}{}", names.size(), noun, names.size() == 1 ? "" : "s",
                     list.empty() ? "" : list + ")");
}

}  // namespace

void check_inputs(const syntax::Block& block, const syntax::Expr& call) {
  if (call.operands.size() == block.inputs.size()) return;
  throw Error(call.where, fmt::format("{} takes {}, not {}", call.name, counted(block.inputs, "input"),
                                      call.operands.size()));
}

void check_outputs(const syntax::Block& block, const syntax::Expr& call, std::size_t targets) {
  if (targets == block.outputs.size()) return;
  throw Error(call.where,
              fmt::format("{} has {}, not {}", call.name, counted(block.outputs, "output"), targets),
              "name them all on the left, as in a, b = Block(u)");
}

Outline::Outline(const syntax::Block& block, const Workspace& workspace)
    : block(block), statements_(expand_submodels(block.body, workspace)) {
  for (const std::string& input : block.inputs) add({input, block.where});
  for (const syntax::Statement& statement : statements_) add(statement, nullptr);
  add_scopes();
  for (const std::string& output : block.outputs) {
    if (!find(output))
      throw Error(block.where, fmt::format("block '{}' does not define its output '{}'", block.name, output));
  }
}

std::optional<std::size_t> Outline::find(std::string_view name) const {
  const auto found = places_.find(name);
  return found != places_.end() ? std::optional(found->second) : std::nullopt;
}

const SignalNames& Outline::signal_names() const {
  if (!signal_names_) signal_names_ = name_signals(statements_);
  return *signal_names_;
}

void Outline::add_scopes() {
  for (Scope& scope : scopes) {
    for (const syntax::Expr& item : scope.list->items) {
      if (item.kind == Kind::Name && find(item.name)) {
        scope.signals.emplace_back(item.name);
        continue;
      }
      const syntax::Expr& name = inventions_.emplace_back(syntax::Expr{
          .kind = Kind::Name, .where = item.where, .name = fmt::format("item {}", signals.size())});
      add(name, {.value = &item});
      scope.signals.emplace_back(name.name);
    }
  }
}

void Outline::add(const syntax::Statement& statement, const syntax::Statement* section) {
  if (const auto* invalid = std::get_if<syntax::Invalid>(&statement.node)) throw Error(invalid->error);
  if (const auto* single = std::get_if<Assignment>(&statement.node)) {
    check(*single, statement.where);
    add(single->target,
        {.value = &single->value, .section = section, .is_matrix = single->form == Assignment::Form::Matrix});
  } else if (const auto* several = std::get_if<syntax::MultipleAssignment>(&statement.node)) {
    for (std::size_t i = 0; i < several->targets.size(); ++i) {
      add(several->targets[i],
          {.value = &several->call, .output = i, .targets = several->targets.size(), .section = section});
    }
  } else if (const auto* solve = std::get_if<syntax::Solve>(&statement.node)) {
    add(*solve, section);
  } else if (const auto* list = std::get_if<syntax::Output>(&statement.node);
             list != nullptr && is_plot(*list) && section == nullptr) {
    scopes.push_back({list});
  } else if (const auto* body = body_of(statement); body != nullptr && section == nullptr) {
    sections.push_back(&statement);
    for (const syntax::Statement& inner : *body) add(inner, &statement);
  } else {
    throw Error(statement.where, "this statement cannot be here",
                "a block holds equations, plots, and `when`, `every` and `at` sections of equations");
  }
}

/// Each unknown is a function `solve` of the residuals.
void Outline::add(const syntax::Solve& solve, const syntax::Statement* section) {
  syntax::Expr call{.kind = Kind::Call, .where = solve.unknowns[0].name.where, .name = "solve"};
  for (const syntax::Expr& residual : solve.residuals) {
    call.operands.push_back(
        {.kind = Kind::Name, .where = residual.where, .name = fmt::format("residual {}", ++residuals_)});
  }
  const syntax::Expr& value = inventions_.emplace_back(std::move(call));
  std::size_t place = 0;
  for (const syntax::Solve::Unknown& unknown : solve.unknowns)
    add(unknown.name, {.value = &value, .section = section, .solve = &solve, .place = place++});
  for (std::size_t i = 0; i < solve.residuals.size(); ++i)
    add(value.operands[i],
        {.value = &solve.residuals[i], .section = section, .solve = &solve, .place = place++});
}

void Outline::add(const syntax::Expr& target, Definition definition) {
  if (target.kind != Kind::Name)
    throw Error(target.where, "a block defines whole signals, not their elements");
  if (target.name == "delta_t")
    throw Error(target.where, "delta_t cannot be assigned", "set DT in the script to choose the step");
  definition.name = target.name;
  definition.where = target.where;
  add(definition);
}

void Outline::add(const Definition& definition) {
  const auto [entry, is_new] = places_.try_emplace(definition.name, signals.size());
  if (is_new) return signals.push_back(definition);
  const Definition& earlier = signals[entry->second];
  throw Error(definition.where,
              earlier.value == nullptr
                  ? fmt::format("'{}' is an input of block '{}'", earlier.name, block.name)
                  : fmt::format("'{}' is already defined, on line {}", earlier.name, earlier.where.line),
              "each signal of a block is defined once");
}

}  // namespace orrery::frontend
