// The class of a block whose equations simply run once in each call.

#include <fmt/format.h>

#include <cctype>
#include <map>

#include "exchange/class_interface.hpp"
#include "exchange/cpp_class.hpp"
#include "passes/slices.hpp"

namespace orrery::exchange {
namespace {

using ir::Expr;
using ir::Op;
using Lifetime = model::Variable::Lifetime;

/// Tidies the equations for a reader: `indicator(c) > 0` becomes `c`, and copies of delta_t go.
void simplify(model::Model& model) {
  std::map<int, Expr> copies;
  ir::Rewriter rewriter([&](const Expr& expr) {
    const auto copy = expr->reads_memory() ? copies.find(expr->access.variable) : copies.end();
    if (copy != copies.end()) return copy->second;
    if (expr->kind != ir::Node::Kind::Apply) return expr;
    if (expr->op == Op::Or && expr->operands[0].is_true()) return expr->operands[0];
    const Expr& last = expr->operands[expr->operands.size() - 1];
    const bool is_indicator =
        last->op == Op::Select && last->operands[1].number() == 1 && last->operands[2].number() == 0;
    if (expr->op == Op::Less && expr->operands[0].number() == 0 && is_indicator) return last->operands[0];
    return Expr::apply(expr->op, expr->operands);
  });
  // Every call is a new instant, at the end of a step.
  copies[model.signals.fresh] = copies[model.signals.stepped] = 1.0;
  for (model::Equation& equation : model.equations) {
    for (Expr* part : {&equation.value, &equation.guard}) *part = rewriter(*part);
    const model::Variable& target = model.variables[equation.variable()];
    if (target.name.starts_with("delta_t#") && target.lifetime == Lifetime::Scratch)
      copies[equation.variable()] = equation.value;
  }
}

/// Makes the equations keep the time, and note that the first run is over.
void add_timekeeping(model::Model& model) {
  const model::Signals& signals = model.signals;
  const auto once = [](const Expr& target, const Expr& value) {
    return model::equation(target, value, 0, model::Equation::Timing::Once);
  };
  const Expr time = Expr::read(signals.time);
  model.equations.insert(model.equations.begin(), once(time, select(model::is_set(signals.first), time,
                                                                    time + Expr::read(signals.stride))));
  model.equations.push_back(once(Expr::read(signals.first), 0.0));
}

std::string in_snake_case(std::string_view name) {
  std::string text;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && std::isupper(name[i]) != 0 && std::islower(name[i - 1]) != 0) text += '_';
    text += static_cast<char>(std::tolower(name[i]));
  }
  return text;
}

class PlainClass {
 public:
  PlainClass(const syntax::Block& block, frontend::Workspace& workspace)
      : block_(block),
        component_(frontend::make_plain_component(block, workspace)),
        model_(component_.model),
        interface_(block),
        is_used_(model_.variables.size()),
        variables_(model_.variables.size()) {
    check_exportable(block, model_, workspace);
    simplify(model_);
    add_timekeeping(model_);
    for (const model::Equation& equation : model_.equations) equations_.push_back(&equation);
    for (const int output : component_.outputs) is_used_[output] = 1;
    equations_ = passes::slice(equations_, is_used_);
    name_variables(workspace);
  }

  [[nodiscard]] CppClass write() const {
    std::string text = fmt::format("{}{}\n{}", interface_.opening(), step(), reset());
    if (!members_.empty()) text += "\n private:\n";
    for (const int member : members_) {
      text += fmt::format("  {} {} = {};\n", variables_[member].type(), variables_[member].name,
                          initial_value(member));
    }
    return {interface_.name, text + "};\n"};
  }

 private:
  [[nodiscard]] std::string wish_for(int variable) const {
    if (variable == model_.signals.time) return "time";
    if (variable == model_.signals.first) return "is_first";
    const std::string& unique = model_.variables[variable].name;
    std::string name = unique.substr(0, unique.find('#'));
    const std::size_t dot = name.find('.');
    if (dot == std::string::npos) return name;
    const std::string owner = name.substr(0, dot);
    return owner == block_.name ? name.substr(dot + 1) : in_snake_case(owner) + name.substr(dot);
  }

  void add_variable(int variable, bool is_member) {
    if (!variables_[variable].name.empty()) return;
    variables_[variable] = {interface_.names.claim(wish_for(variable), is_member ? "_" : ""),
                            model_.variables[variable].size, !is_member};
    if (is_member) members_.push_back(variable);
  }

  void name_variables(const model::Store& store) {
    const model::Signals& signals = model_.signals;
    for (std::size_t i = 0; i < component_.inputs.size(); ++i)
      variables_[component_.inputs[i]] = {interface_.arguments[i]};
    variables_[signals.stride] = {"dt"};
    for (const int signal : {signals.time, signals.first}) {
      if (is_used_[signal] != 0) add_variable(signal, true);
    }
    for (const int output : component_.outputs) {
      add_variable(output, false);
      interface_.add_output(variables_[output].size);
    }
    for (int i = 0; i < std::ssize(variables_); ++i) {
      if (is_used_[i] == 0 || !variables_[i].name.empty()) continue;
      if (model_.variables[i].is_named()) {
        variables_[i] = interface_.add_parameter(parameter_of(i, model_, store));
      } else {
        add_variable(i, model_.variables[i].lifetime == Lifetime::Rewound);
      }
    }
  }

  [[nodiscard]] std::string initial_value(int member) const {
    if (variables_[member].size > 0) return "{}";
    return member == model_.signals.first ? "1.0" : "0.0";
  }

  [[nodiscard]] std::string declaration(int argument) const {
    return fmt::format("{}double {}", is_used_[argument] != 0 ? "" : "[[maybe_unused]] ",
                       variables_[argument].name);
  }

  [[nodiscard]] std::string step() const {
    std::string arguments = declaration(model_.signals.stride);
    for (const int input : component_.inputs) arguments += ", " + declaration(input);
    std::vector<std::string> outputs;
    outputs.reserve(component_.outputs.size());
    for (const int output : component_.outputs) outputs.push_back(variables_[output].name);
    return fmt::format("  {} step({}) {{\n{}    {}  }}\n", interface_.result_type(), arguments,
                       backend::cpp_statements(equations_, variables_, interface_.names, 4),
                       ClassInterface::return_statement(outputs));
  }

  [[nodiscard]] std::string reset() const {
    const int time = model_.signals.time;
    std::string text = is_used_[time] != 0 ? "  void reset(double start = 0.0) {\n" : "  void reset() {\n";
    for (const int member : members_)
      text += fmt::format("    {} = {};\n", variables_[member].name,
                          member == time ? "start" : initial_value(member));
    return text + "  }\n";
  }

  const syntax::Block& block_;
  frontend::Component component_;
  model::Model& model_;
  ClassInterface interface_;
  passes::Slice equations_;
  std::vector<char> is_used_;
  std::vector<backend::CppVariable> variables_;
  std::vector<int> members_;
};

}  // namespace

CppClass to_plain_class(const syntax::Block& block, frontend::Workspace& workspace) {
  return PlainClass(block, workspace).write();
}

}  // namespace orrery::exchange
