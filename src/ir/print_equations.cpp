#include <fmt/core.h>

#include <bit>
#include <unordered_map>

#include "ir/expr.hpp"

namespace orrery::ir {
namespace {

class Printer {
 public:
  explicit Printer(const std::function<std::string(int)>& name_of) : name_of_(name_of) {}

  /// Walks from the leaves up, since a long sum is too deep for recursion.
  std::string text_of(const Expr& root) {
    std::unordered_map<const Node*, int> uses;
    visit(root, [&](const Expr& expr) {
      for (const Expr& operand : expr->operands) ++uses[&operand.node()];
    });
    visit(root, [&](const Expr& expr) {
      std::string text = spelling(expr.node());
      if (!expr->operands.empty() && (uses[&expr.node()] > 1 || text.size() > kLongestTerm)) {
        definitions += fmt::format("${} = {}; ", ++defined_, text);
        text = fmt::format("${}", defined_);
      }
      texts_[&expr.node()] = std::move(text);
    });
    return texts_[&root.node()];
  }

  std::string definitions;

 private:
  static constexpr std::size_t kLongestTerm = 200;

  std::string spelling(const Node& node) {
    switch (node.kind) {
      case Node::Kind::Constant:
        if (node.type == Type::Bool) return node.detail != 0 ? "true" : "false";
        return node.type == Type::Real ? fmt::format("{}", std::bit_cast<double>(node.detail))
                                       : fmt::format("int {}", node.detail);
      case Node::Kind::Apply: return call(signature(node.op).name, node);
      case Node::Kind::Read: return element(node);
      case Node::Kind::Index: return node.detail == 0 ? "i" : "k";
      case Node::Kind::Search: return call(fmt::format("Search<{}>", name_of_(node.access.variable)), node);
      case Node::Kind::Draw: return fmt::format("Draw<{}>", node.detail);
      case Node::Kind::Statistic: return call(fmt::format("Statistic<{}>", node.detail), node);
    }
    return {};
  }

  std::string call(std::string_view name, const Node& node) {
    std::string arguments;
    for (const Expr& operand : node.operands)
      arguments += (arguments.empty() ? "" : ", ") + texts_[&operand.node()];
    return fmt::format("{}({})", name, arguments);
  }

  std::string element(const Node& node) {
    const Access& access = node.access;
    std::string place;
    const auto add = [&](std::int64_t factor, const std::string& term) {
      if (factor == 0) return;
      place += fmt::format("{}{}{}", place.empty() ? "" : " + ",
                           factor == 1 ? "" : fmt::format("{}*", factor), term);
    };
    add(access.strides[0], "i");
    add(access.strides[1], "k");
    if (!node.operands.empty()) add(access.lookup_stride, texts_[&node.operands[0].node()]);
    if (access.offset != 0) add(1, std::to_string(access.offset));
    return name_of_(access.variable) + (place.empty() ? "" : '[' + place + ']');
  }

  const std::function<std::string(int)>& name_of_;
  std::unordered_map<const Node*, std::string> texts_;
  int defined_ = 0;
};

}  // namespace

std::string to_string(const Assignment& assignment, const std::function<std::string(int variable)>& name_of) {
  Printer printer(name_of);
  std::string text = printer.text_of(assignment.target) + " = ";
  if (assignment.reduction) text += fmt::format("{} over i of ", signature(*assignment.reduction).name);
  text += printer.text_of(assignment.value);
  if (assignment.extents[0] > 1) text += fmt::format(" for i < {}", assignment.extents[0]);
  if (assignment.extents[1] > 1) text += fmt::format(" for k < {}", assignment.extents[1]);
  if (!assignment.guard.is_true()) text += " if " + printer.text_of(assignment.guard);
  if (assignment.repeat_while) text += " while " + printer.text_of(*assignment.repeat_while);
  return printer.definitions + text;
}

}  // namespace orrery::ir
