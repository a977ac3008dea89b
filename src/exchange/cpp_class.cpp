#include "exchange/cpp_class.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "exchange/routines.hpp"
#include "io/text.hpp"

namespace orrery::embedded {
extern const std::string_view kIntegrationRule;
}  // namespace orrery::embedded

namespace orrery::exchange {
namespace {

using backend::CppVariable;
using Lifetime = model::Variable::Lifetime;

/// The names that the class's own text uses.
constexpr std::array kOwnNames = {"dt", "step", "reset", "Outputs", "start"};
constexpr std::array kTimedNames = {"cascade", "settle",   "evaluate",   "advance_to",  "State",
                                    "state",   "slope",    "moved",      "runge_kutta", "tolerance",
                                    "end",     "let_pass", "take_inputs"};

/// A backslash at its end would take the next line into the comment.
std::string comment(std::string_view marker, std::string_view text) {
  std::string line = io::printable_line(text);
  std::ranges::replace(line, '\\', '/');
  return fmt::format("{} {}\n", marker, line);
}

/// The comment lines right above the block.
std::string description_of(const syntax::Block& block) {
  std::string text;
  for (syntax::Location above = block.where; --above.line > 0 && line_at(above).starts_with("-- ");) {
    text.insert(0, comment("///", line_at(above).substr(3)));
  }
  return text;
}

std::string in_snake_case(std::string_view name) {
  std::string text;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && std::isupper(name[i]) != 0 && std::islower(name[i - 1]) != 0) text += '_';
    text += static_cast<char>(std::tolower(name[i]));
  }
  return text;
}

template <class Items, class Format>
std::string joined(const Items& items, Format format) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + format(item);
  return text;
}

class ClassWriter {
 public:
  ClassWriter(const syntax::Block& block, frontend::Workspace& workspace)
      : block_(block),
        workspace_(workspace),
        routines_(block, workspace),
        model_(routines_.component.model),
        is_plain_(routines_.component.is_plain()),
        variables_(model_.variables.size()) {
    for (const char* name : kOwnNames) names_.claim(name);
    if (!is_plain_) {
      for (const char* name : kTimedNames) names_.claim(name);
    }
    result_.name = names_.claim(block.name);
    result_.has_time = routines_.is_used[model_.signals.time] != 0;
    result_.is_timed = !is_plain_;
    name_variables();
  }

  CppClass write() {
    std::string& text = result_.text;
    text = fmt::format("{}class {} {{\n public:\n{}{}\n{}", description_of(block_), result_.name,
                       public_data(), step(), reset());
    if (!is_plain_) text += "\n protected:\n" + halves_of_step();
    if (!members_.empty()) text += "\n private:\n";
    if (!is_plain_) text += timed_functions() + '\n';
    for (const int member : members_) {
      text += fmt::format("  {} {} = {};\n", variables_[member].type(), variables_[member].name,
                          initial_value(member));
    }
    text += "};\n";
    return std::move(result_);
  }

 private:
  [[nodiscard]] std::string wish_for(int variable) const {
    if (variable == model_.signals.time) return "time";
    if (variable == model_.signals.first) return "is_first";
    if (variable == model_.signals.stride) return "dt";
    if (variable == model_.signals.start) return "start";
    const std::string& unique = model_.variables[variable].name;
    std::string name = unique.substr(0, unique.find('#'));
    const std::size_t dot = name.find('.');
    if (dot == std::string::npos) return name;
    const std::string owner = name.substr(0, dot);
    return owner == block_.name ? name.substr(dot + 1) : in_snake_case(owner) + name.substr(dot);
  }

  void add_variable(int variable, bool is_member) {
    if (!variables_[variable].name.empty()) return;
    variables_[variable] = {names_.claim(wish_for(variable), is_member ? "_" : ""),
                            model_.variables[variable].size, !is_member};
    if (is_member) members_.push_back(variable);
  }

  void add_parameter(int variable) {
    add_variable(variable, false);
    variables_[variable].is_local = false;
    const model::Symbol& symbol = workspace_[model_.variables[variable].slot];
    const std::span<const double> values =
        symbol.storage ? symbol.storage->span() : std::span(&symbol.value, 1);
    result_.parameters.push_back({symbol.name, variables_[variable], {values.begin(), values.end()}});
  }

  void name_variables() {
    const frontend::Component& component = routines_.component;
    const model::Signals& signals = model_.signals;
    for (std::size_t i = 0; i < component.inputs.size(); ++i) {
      arguments_.push_back(names_.claim(block_.inputs[i]));
      if (is_plain_) variables_[component.inputs[i]] = {arguments_.back()};
    }
    if (is_plain_) variables_[signals.stride] = {"dt"};
    for (const int signal : {signals.time, signals.first, signals.stride, signals.start}) {
      if (routines_.is_used[signal] != 0) add_variable(signal, true);
    }
    backend::CppNames fields;
    fields.claim("Outputs");
    for (std::size_t i = 0; i < component.outputs.size(); ++i) {
      add_variable(component.outputs[i], !is_plain_);
      result_.outputs.push_back(
          {block_.outputs[i], {fields.claim(block_.outputs[i]), variables_[component.outputs[i]].size}});
    }
    for (int i = 0; i < std::ssize(variables_); ++i) {
      const model::Variable& variable = model_.variables[i];
      if (routines_.is_used[i] == 0 || !variables_[i].name.empty()) continue;
      const bool lasts =
          is_plain_ ? variable.lifetime == Lifetime::Rewound : variable.lifetime != Lifetime::Scratch;
      variable.is_named() ? add_parameter(i) : add_variable(i, lasts);
    }
  }

  [[nodiscard]] std::string initial_value(int member) const {
    if (variables_[member].size > 0) return "{}";
    return member == model_.signals.first ? "1.0" : "0.0";
  }

  [[nodiscard]] std::string public_data() const {
    std::string text;
    if (result_.outputs.size() > 1) {
      text = "  struct Outputs {\n";
      for (const CppClass::Port& output : result_.outputs)
        text += fmt::format("    {} {};\n", output.member.type(), output.member.name);
      text += "  };\n\n";
    }
    for (const CppClass::Port& parameter : result_.parameters) {
      const std::string values = joined(parameter.values, backend::cpp_number);
      text += fmt::format("  {} {} = {};\n", parameter.member.type(), parameter.member.name,
                          parameter.member.size > 0 ? '{' + values + '}' : values);
    }
    if (!model_.states.empty()) text += "  double tolerance = 1e-9;  ///< Of the integration, relative\n";
    return text.empty() || text.ends_with("\n\n") ? text : text + '\n';
  }

  [[nodiscard]] std::string statements(const passes::Slice& pass) const {
    return backend::cpp_statements(pass, variables_, names_, 4);
  }

  [[nodiscard]] std::string result_type() const {
    return result_.outputs.size() == 1 ? result_.outputs[0].member.type() : "Outputs";
  }

  [[nodiscard]] std::string return_statement() const {
    const std::vector<int>& outputs = routines_.component.outputs;
    const std::string list = joined(outputs, [&](int output) { return variables_[output].name; });
    return fmt::format("    return {};\n", outputs.size() == 1 ? list : '{' + list + '}');
  }

  [[nodiscard]] std::string declaration(int variable, const std::string& name) const {
    return fmt::format("{}double {}", routines_.is_used[variable] != 0 ? "" : "[[maybe_unused]] ", name);
  }

  [[nodiscard]] std::vector<std::string> input_declarations() const {
    std::vector<std::string> list;
    std::ranges::transform(routines_.component.inputs, arguments_, std::back_inserter(list),
                           [&](int input, const std::string& name) { return declaration(input, name); });
    return list;
  }

  [[nodiscard]] std::string step() const {
    std::vector<std::string> arguments = input_declarations();
    arguments.insert(arguments.begin(), declaration(model_.signals.stride, "dt"));
    return fmt::format("  {} step({}) {{\n{}  }}\n", result_type(), fmt::join(arguments, ", "),
                       is_plain_ ? statements(routines_.instant) + return_statement()
                                 : fmt::format("    let_pass(dt);\n    return take_inputs({});\n",
                                               fmt::join(arguments_, ", ")));
  }

  /// An FMU calls them apart, since its parameters may change between them.
  [[nodiscard]] std::string halves_of_step() const {
    std::string text =
        "  void let_pass(double dt) {\n    const double end = is_first_ > 0.0 ? time_ : time_ + dt;\n    dt_ "
        "= dt;\n";
    if (routines_.next_tick) {
      text += fmt::format(
          "    while (is_first_ == 0.0 && time_ < {0} && {0} + {1} * dt < end) {{\n"
          "      advance_to({0});\n      settle();\n    }}\n",
          variables_[*routines_.next_tick].name, Routines::kSlack);
    }
    text += fmt::format("    advance_to(end);\n  }}\n\n  {} take_inputs({}) {{\n", result_type(),
                        fmt::join(input_declarations(), ", "));
    for (std::size_t i = 0; i < arguments_.size(); ++i) {
      const std::string& member = variables_[routines_.component.inputs[i]].name;
      if (!member.empty()) text += fmt::format("    {} = {};\n", member, arguments_[i]);
    }
    return text + "    settle();\n" + return_statement() + "  }\n";
  }

  [[nodiscard]] std::string reset() const {
    std::string text = result_.has_time ? "  void reset(double start = 0.0) {\n" : "  void reset() {\n";
    for (const int member : members_) {
      const bool is_time = member == model_.signals.time || member == model_.signals.start;
      text +=
          fmt::format("    {} = {};\n", variables_[member].name, is_time ? "start" : initial_value(member));
    }
    return text + "  }\n";
  }

  /// What a section assigns may set off a `when` at the same instant.
  [[nodiscard]] std::string settling() const {
    constexpr int kMostRounds = 100;
    if (!routines_.sections_run) return statements(routines_.instant);
    return fmt::format(
        "    for (int cascade = 0; cascade < {}; ++cascade) {{\n{}      if ({} == 0.0) break;\n    }}\n",
        kMostRounds, backend::cpp_statements(routines_.instant, variables_, names_, 6),
        variables_[*routines_.sections_run].name);
  }

  [[nodiscard]] std::string timed_functions() const {
    std::string text = fmt::format(
        "  /// Computes the continuous signals.\n  void evaluate() {{\n{}  }}\n\n"
        "  /// Runs all that is due at this instant.\n  void settle() {{\n{}    evaluate();\n  }}\n\n",
        statements(routines_.continuous), settling());
    if (model_.states.empty()) return text + "  void advance_to(double end) { time_ = end; }\n";
    std::size_t count = 0;
    std::string gather;
    std::string scatter;
    std::string rates;
    for (const model::State& state : model_.states) {
      for (std::size_t i = 0; i < std::max<std::size_t>(state.size, 1); ++i, ++count) {
        const std::string element = state.size > 0 ? fmt::format("[{}]", i) : "";
        gather += (count > 0 ? ", " : "") + variables_[state.variable].name + element;
        rates += (count > 0 ? ", " : "") + variables_[state.rate].name + element;
        scatter += fmt::format("    {}{} = x[{}];\n", variables_[state.variable].name, element, count);
      }
    }
    return text +
           fmt::format(
               "  using State = std::array<double, {}>;\n\n  State state() const {{ return {{{}}}; }}\n\n"
               "  State slope(double t, const State& x) {{\n    time_ = t;\n{}    evaluate();\n    return "
               "{{{}}};\n  }}\n\n{}",
               count, gather, scatter, rates,
               embedded::kIntegrationRule.substr(0, embedded::kIntegrationRule.size() - 1));
  }

  const syntax::Block& block_;
  const frontend::Workspace& workspace_;
  Routines routines_;
  const model::Model& model_;
  bool is_plain_;
  backend::CppNames names_;
  std::vector<CppVariable> variables_;
  std::vector<std::string> arguments_;
  std::vector<int> members_;
  CppClass result_;
};

}  // namespace

CppClass to_cpp_class(const syntax::Block& block, frontend::Workspace& workspace) {
  return ClassWriter(block, workspace).write();
}

std::string to_header(std::span<const CppClass> classes, const std::string& origin) {
  std::string text =
      comment("//", fmt::format("Generated by `orrery export` from {}. Change the blocks there, not here.",
                                origin)) +
      R"(//
// Call `step` once for each frame or sample, with the time since the call before. The first call is at time
// 0, and takes `dt` as the nominal period. Nothing allocates, and a copy of an object is a snapshot.

#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

// clang-format off
// NOLINTBEGIN
namespace orrery::blocks {
)";
  for (const CppClass& block : classes) text += '\n' + block.text;
  return text + "\n}  // namespace orrery::blocks\n// NOLINTEND\n// clang-format on\n";
}

}  // namespace orrery::exchange
