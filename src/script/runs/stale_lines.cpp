#include "script/runs/stale_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "frontend/submodels.hpp"

namespace orrery::script {
namespace {

namespace command = syntax::command;
using syntax::Command;
using syntax::Expr;
using syntax::Statement;
using Names = std::set<std::string>;

void add_names(const Expr& expr, Names& names) {
  if (!expr.name.empty()) names.insert(expr.name);
  for (const Expr& operand : expr.operands) add_names(operand, names);
}

void add_names(std::span<const Statement> statements, Names& names) {
  for (Statement statement : statements) {
    if (const auto* invoke = std::get_if<syntax::Invoke>(&statement.node)) names.insert(invoke->name);
    if (const auto* body = body_of(statement)) add_names(*body, names);
    frontend::for_each_expression(statement, [&](const Expr& expr) { add_names(expr, names); });
  }
}

template <class... Nodes>
bool is_one_of(const Command& command) {
  return (std::holds_alternative<Nodes>(command.node) || ...);
}

template <class Node>
const Node* statement_of(const Command& command) {
  const auto* algebra = command.as<command::Algebra>();
  return algebra != nullptr ? std::get_if<Node>(&algebra->statement.node) : nullptr;
}

/// The target and the value, if it is an assignment.
std::pair<const Expr*, const Expr*> sides_of(const Command& command) {
  if (const auto* assign = command.as<command::Assign>()) return {&assign->target, &assign->value};
  const auto* assignment = statement_of<syntax::Assignment>(command);
  if (assignment == nullptr) return {};
  return {&assignment->target, &assignment->value};
}

/// Which names each name is computed from, in a stretch of the script, whatever the order.
class DataFlow {
 public:
  /// Starts from the definitions, and the arrays that share their elements.
  explicit DataFlow(const syntax::Program& program) : program_(program) {
    for (const Command& command : program.script) {
      if (const auto* f = command.as<syntax::Function>()) add_names(f->body, sources_[f->name]);
      if (const auto* block = command.as<syntax::Block>()) add_names(block->body, sources_[block->name]);
      if (const auto* sub = command.as<syntax::Submodel>()) add_names(sub->body, sources_[sub->name]);
      if (const auto* declaration = command.as<command::Declare>()) add_views(*declaration);
    }
  }

  /// False if a command might pass values on in a way that it cannot follow.
  bool add(std::span<const Command> commands) {
    return std::ranges::all_of(commands, [&](const Command& command) { return add(command); });
  }
  void add_result(const Expr& expr) { add_names(expr, results_); }

  [[nodiscard]] Names behind(Names names) const {
    for (std::vector<std::string> open(names.begin(), names.end()); !open.empty();) {
      const auto found = sources_.find(open.back());
      open.pop_back();
      if (found == sources_.end()) continue;
      std::ranges::copy_if(found->second, std::back_inserter(open),
                           [&](const std::string& source) { return names.insert(source).second; });
    }
    return names;
  }
  /// What the runs, and the other results, depend on.
  [[nodiscard]] Names effective() const { return behind(results_); }
  [[nodiscard]] const Names& assigned() const { return assigned_; }

  void add_replicated(std::span<const Statement> body) {
    for (const Statement& statement : body) {
      if (const auto* assignment = std::get_if<syntax::Assignment>(&statement.node)) {
        add_assignment(assignment->target, assignment->value);
      } else if (const auto* loop = std::get_if<syntax::Loop>(&statement.node)) {
        for (const Expr& limit : {loop->first, loop->last, loop->step.value_or(Expr())}) add_result(limit);
        add_replicated(loop->body);
      } else {
        add_names({&statement, 1}, results_);
      }
    }
  }

 private:
  void add_views(const command::Declare& declaration) {
    for (const auto& [parts, whole] : declaration.items) {
      if (!whole) continue;
      for (const Expr& part : parts) {
        sources_[part.name].insert(whole->name);
        sources_[whole->name].insert(part.name);
      }
    }
  }

  void add_assignment(const Expr& target, const Expr& value) {
    assigned_.insert(target.name);
    for (const Expr* side : {&target, &value}) add_names(*side, sources_[target.name]);
  }

  void add_run(const syntax::Segment& segment) {
    add_names(segment.body, results_);
    for (const Statement& statement : segment.body) {
      const auto* assignment = std::get_if<syntax::Assignment>(&statement.node);
      if (assignment != nullptr && assignment->effect == syntax::Assignment::Effect::Assign)
        assigned_.insert(assignment->target.name);
    }
    results_.insert({"t", "TMAX", "DT", "NN", "ERMAX", "ERABS", "DTMAX", "iRow"});
  }

  /// Its arguments count as results, and its body as part of the stretch.
  bool add_call(const command::Call& call) {
    for (const auto* list : {&call.values, &call.references})
      std::ranges::for_each(*list, [&](const Expr& argument) { add_result(argument); });
    for (const Expr& reference : call.references) assigned_.insert(reference.name);
    if (!called_.insert(call.name).second) return true;
    const std::span script = program_.script;
    for (std::size_t i = 0; i < script.size(); ++i) {
      const auto* procedure = script[i].as<command::Procedure>();
      if (procedure == nullptr || procedure->name != call.name) continue;
      results_.insert(procedure->references.begin(), procedure->references.end());
      if (!add(script.subspan(i + 1, script[i].partner - i))) return false;
    }
    return true;
  }

  bool add(const Command& command) {
    using namespace command;  // NOLINT(google-build-using-namespace): a list of them follows
    if (const auto [target, value] = sides_of(command); target != nullptr) add_assignment(*target, *value);
    if (const auto* replicate = command.as<Replicate>()) add_replicated(replicate->body);
    if (const auto* algebra = command.as<Algebra>(); algebra != nullptr && sides_of(command).first == nullptr)
      add_names({&algebra->statement, 1}, results_);
    if (const auto* call = command.as<Call>()) return add_call(*call);
    if (const auto* loop = command.as<For>()) {
      for (const Expr& limit : {loop->first, loop->last, loop->step.value_or(Expr())}) add_result(limit);
    }
    std::visit(
        [&](const auto& node) {
          if constexpr (requires { add_result(node.condition); }) add_result(node.condition);
          if constexpr (requires { node.objective; }) add_result(node.objective);
          if constexpr (requires { program_.segment(node.label); }) {
            if (const syntax::Segment* segment = program_.segment(node.label)) add_run(*segment);
          }
        },
        command.node);
    return is_one_of<Assign, Algebra, Replicate, Run, Analysis, command::Study, End, Reset, Rule, Seed,
                     Declare, If, Else, Proceed, For, Next, While, EndWhile, Repeat, Until, Exit, Label,
                     Write, Note, Plot, ErrorBars, Contour, Caption, Axis, Display, Distribution, WriteTable,
                     Table, Procedure, syntax::Function, syntax::Block, syntax::Submodel>(command);
  }

  const syntax::Program& program_;
  std::map<std::string, Names> sources_;
  Names results_;
  Names assigned_;
  Names called_;
};

/// For each name that the commands leave computed from `varied`, the commands that do it.
std::map<std::string, std::set<const Command*>> derived_from(const std::string& varied,
                                                             std::span<const Command> commands,
                                                             const DataFlow& definitions) {
  std::map<std::string, std::set<const Command*>> derived;
  for (const Command& command : commands) {
    std::vector<const Expr*> targets;
    Names reads;
    if (const auto [target, value] = sides_of(command); target != nullptr) {
      targets.push_back(target);
      add_names(*value, reads);
    } else if (const auto* solve = statement_of<syntax::Solve>(command)) {
      for (const syntax::Solve::Unknown& unknown : solve->unknowns) targets.push_back(&unknown.name);
      for (const Expr& residual : solve->residuals) add_names(residual, reads);
    }
    std::set<const Command*> lines;
    for (const std::string& name : definitions.behind(reads)) {
      const auto earlier = derived.find(name);
      if (earlier != derived.end()) lines.insert(earlier->second.begin(), earlier->second.end());
      if (earlier != derived.end() || name == varied) lines.insert(&command);
    }
    for (const Expr* target : targets) {
      if (target->name == varied) continue;
      if (target->kind == Expr::Kind::Name) derived.erase(target->name);
      if (!lines.empty()) derived[target->name].insert(lines.begin(), lines.end());
    }
  }
  return derived;
}

/// The commands that see what the one at `opener` varies.
std::span<const Command> stretch_of(std::span<const Command> script, std::size_t opener) {
  if (script[opener].as<command::Study>() != nullptr)
    return script.subspan(opener, script[opener].partner - opener);
  std::size_t end = opener + 1;
  for (std::size_t i = end; i < script.size() && script[i].as<command::Replicate>() == nullptr; ++i) {
    if (is_one_of<command::Run, command::Call, command::GoTo>(script[i])) end = i + 1;
  }
  return script.subspan(opener, end - opener);
}

Names varied_by(const Command& opener, DataFlow flow) {
  if (const auto* replicate = opener.as<command::Replicate>()) flow.add_replicated(replicate->body);
  Names names = flow.assigned();
  if (const auto* search = opener.as<command::Study>()) {
    for (const command::Study::Variable& variable : search->variables) names.insert(variable.name.name);
  }
  return names;
}

std::string complaint(const std::string& stale, const std::string& varied,
                      const std::set<const Command*>& lines, const Command& opener) {
  std::set<int> numbers;
  for (const Command* line : lines) numbers.insert(line->where.line);
  const auto* study = opener.as<command::Study>();
  const bool replicates = study == nullptr;
  return fmt::format(
      "'{0}' is computed from '{1}' only once, so the {2} on line {3} varies '{1}' to no effect; move "
      "line{4} "
      "{5} into its body{6}, or into the equations",
      stale, varied, replicates ? "REPLICATE" : fmt::format("`{}`", study->word()), opener.where.line,
      numbers.size() > 1 ? "s" : "", fmt::join(numbers, ", "),
      replicates ? fmt::format(", below '{}'", varied) : "");
}

void add_parameters(const Expr& expr, Names& names) {
  if (expr.kind == Expr::Kind::Call && expr.name == "sensitivity" && expr.operands.size() == 2)
    names.insert(expr.operands[1].name);
  for (const Expr& operand : expr.operands) add_parameters(operand, names);
}

void add_parameters(std::span<const Statement> statements, Names& names) {
  for (Statement statement : statements) {
    if (const auto* body = body_of(statement)) add_parameters(*body, names);
    frontend::for_each_expression(statement, [&](const Expr& expr) { add_parameters(expr, names); });
  }
}

/// `sensitivity` differentiates the segment alone.
void warn_of_partial_derivatives(const syntax::Program& program, const syntax::Segment& segment, Host& host) {
  Names parameters;
  add_parameters(segment.body, parameters);
  if (parameters.empty()) return;
  const DataFlow definitions(program);
  Names read;
  add_names(segment.body, read);
  read = definitions.behind(read);
  const std::span script = program.script;
  const std::span prelude(script.begin(), std::ranges::find_if(script, is_one_of<command::Run>));
  for (const std::string& parameter : parameters) {
    for (const auto& [name, lines] : derived_from(parameter, prelude, definitions)) {
      if (!read.contains(name)) continue;
      host.warn((*lines.rbegin())->where,
                fmt::format(
                    "'{0}' is computed from '{1}' in the script, so the sensitivity by '{1}' holds it fixed; "
                    "move this line into the equations, or add the sensitivity by '{0}'",
                    name, parameter));
    }
  }
}

}  // namespace

void warn_of_stale_lines(const syntax::Program& program, Host& host) {
  const std::span script = program.script;
  // Going through a long model takes time.
  if (std::ranges::any_of(program.sources, [](const auto& one) {
        return one->text.find("sensitivity") != std::string::npos;
      })) {
    for (const syntax::Segment& segment : program.segments)
      warn_of_partial_derivatives(program, segment, host);
  }
  if (std::ranges::none_of(script, is_one_of<command::Replicate, command::Study>)) return;
  const DataFlow definitions(program);
  std::set<const Command*> reported;
  for (std::size_t opener = 0; opener < script.size(); ++opener) {
    if (!is_one_of<command::Replicate, command::Study>(script[opener])) continue;
    DataFlow flow = definitions;
    if (!flow.add(stretch_of(script, opener))) continue;
    const Names effective = flow.effective();
    for (const std::string& varied : varied_by(script[opener], definitions)) {
      if (effective.contains(varied)) continue;
      for (const auto& [name, lines] : derived_from(varied, script.first(opener), definitions)) {
        if (!effective.contains(name) || flow.assigned().contains(name)) continue;
        const Command* first = *lines.begin();
        if (reported.insert(first).second)
          host.warn(first->where, complaint(name, varied, lines, script[opener]));
      }
    }
  }
}

}  // namespace orrery::script
