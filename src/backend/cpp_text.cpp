#include "backend/cpp_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <unordered_map>
#include <utility>

namespace orrery::backend {
namespace {

using ir::Expr;
using ir::Node;
using ir::Op;

/// Keywords, common macros and the loop indices, each between spaces.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t "
    "class"
    " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
    "decltype"
    " default delete do double dynamic_cast else enum explicit export extern false float for friend goto if "
    "inline"
    " int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public"
    " register reinterpret_cast requires return short signed sizeof static static_assert static_cast struct "
    "switch"
    " template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual "
    "void"
    " volatile wchar_t while xor xor_eq assert errno linux unix EOF INFINITY M_E M_PI NAN NULL std i j ";

enum class Binding { Choice, Or, And, Comparison, Sum, Product, Prefix, Atom };

struct Text {
  std::string text;
  Binding binding = Binding::Atom;

  [[nodiscard]] std::string at(Binding needed) const { return binding < needed ? '(' + text + ')' : text; }
};

Text infix(const Text& left, std::string_view sign, const Text& right, Binding binding) {
  // Compilers ask for brackets around && within ||.
  const auto tighter = static_cast<Binding>(static_cast<int>(binding) + (binding == Binding::Or ? 2 : 1));
  return {
      fmt::format("{} {} {}", left.at(left.binding == binding ? binding : tighter), sign, right.at(tighter)),
      binding};
}

bool is(const Expr& expr, Op op) { return expr->kind == Node::Kind::Apply && expr->op == op; }

class Writer {
 public:
  Writer(std::span<const CppVariable> variables, CppNames names, int indent)
      : variables_(variables), names_(std::move(names)), indent_(indent) {}

  std::string write(ir::Assignments assignments) {
    declare_locals(assignments);
    while (!assignments.empty()) {
      const std::size_t count = guarded_together(assignments);
      const Expr& guard = assignments[0]->guard;
      if (!guard.is_true()) open(fmt::format("if ({}) {{", text_of(guard).text));
      write_unguarded(assignments.first(count));
      if (!guard.is_true()) close("}");
      assignments = assignments.subspan(count);
    }
    return std::move(code_);
  }

 private:
  void line(std::string_view text) { code_ += fmt::format("{:{}}{}\n", "", indent_, text); }

  void open(std::string_view text) {
    line(text);
    indent_ += 2;
  }

  void close(std::string_view text) {
    indent_ -= 2;
    line(text);
  }

  /// A number that is assigned just once, outside all braces, is declared there.
  void declare_locals(ir::Assignments assignments) {
    std::unordered_map<int, int> writes;
    for (const ir::Assignment* assignment : assignments) ++writes[assignment->variable()];
    for (const ir::Assignment* assignment : assignments) {
      const CppVariable& variable = variables_[assignment->variable()];
      const int count = std::exchange(writes[assignment->variable()], 0);
      if (!variable.is_local || count == 0) continue;
      if (count == 1 && variable.size == 0 && assignment->guard.is_true() && !assignment->reduction &&
          !assignment->repeat_while) {
        constants_.insert(assignment->variable());
      } else {
        line(fmt::format("{} {}{{}};", variable.type(), variable.name));
      }
    }
  }

  void write_unguarded(ir::Assignments assignments) {
    while (!assignments.empty()) {
      const std::optional<Expr>& condition = assignments[0]->repeat_while;
      const std::size_t count = condition ? repeated_together(assignments) : 1;
      if (condition) open("do {");
      for (const ir::Assignment* assignment : assignments.first(count)) write(*assignment);
      if (condition) close(fmt::format("}} while ({});", text_of(*condition).text));
      assignments = assignments.subspan(count);
    }
  }

  void write(const ir::Assignment& assignment) {
    const auto open_loop = [&](int axis) {
      has_loop_[axis] = assignment.extents[axis] > 1;
      if (has_loop_[axis])
        open(fmt::format("for (int {0} = 0; {0} < {1}; ++{0}) {{", index_of(axis), assignment.extents[axis]));
    };
    open_loop(1);
    if (assignment.reduction) {
      line(fmt::format("{} = {};", text_of(assignment.target).text,
                       cpp_number(assignment.reduction == Op::Add ? 0 : -HUGE_VAL)));
    }
    open_loop(0);
    const Expr value = assignment.reduction
                           ? Expr::apply(*assignment.reduction, {assignment.target, assignment.value})
                           : assignment.value;
    name_shared_parts(value);
    line(fmt::format("{}{} = {};", constants_.contains(assignment.variable()) ? "const double " : "",
                     text_of(assignment.target).text, text_of(value).text));
    shared_.clear();
    for (bool& is_open : has_loop_) {
      if (std::exchange(is_open, false)) close("}");
    }
  }

  void name_shared_parts(const Expr& value) {
    constexpr std::size_t kLongestRepeated = 24;
    std::unordered_map<const Node*, int> uses;
    visit(value, [&](const Expr& expr) {
      for (const Expr& operand : expr->operands) ++uses[&operand.node()];
    });
    visit(value, [&](const Expr& expr) {
      if (uses[&expr.node()] < 2 || expr->operands.empty() || expr->type != ir::Type::Real) return;
      const std::string text = text_of(expr).text;
      if (text.size() <= kLongestRepeated) return;
      line(fmt::format("const double {} = {};", shared_[&expr.node()] = names_.claim("part"), text));
    });
  }

  [[nodiscard]] std::string index_of(std::size_t axis) const {
    return !has_loop_[axis] ? "0" : (axis == 0 ? "i" : "j");
  }

  [[nodiscard]] Text read(const Node& node) const {
    const ir::Access& access = node.access;
    const CppVariable& variable = variables_[access.variable];
    if (variable.size == 0) return {variable.name};
    std::string index;
    const auto add = [&](std::int64_t stride, const std::string& term) {
      if (stride != 0 && term != "0")
        index += (index.empty() ? "" : " + ") + (stride == 1 ? term : fmt::format("{} * {}", stride, term));
    };
    for (const int axis : {0, 1}) add(access.strides[axis], index_of(axis));
    for (const Expr& lookup : node.operands)
      add(access.lookup_stride, fmt::format("static_cast<int>({})", text_of(lookup).text));
    if (index.empty()) {
      index = std::to_string(access.offset);
    } else if (access.offset != 0) {
      index += fmt::format(" {} {}", access.offset < 0 ? '-' : '+', std::abs(access.offset));
    }
    const std::string element = fmt::format("{}[{}]", variable.name, index);
    if (!access.is_shifted()) return {element};
    std::string test;
    const auto require = [&](int axis, std::string_view relation, std::int64_t bound) {
      test += fmt::format("{}{} {} {}", test.empty() ? "" : " && ", index_of(axis), relation, bound);
    };
    for (const int axis : {0, 1}) {
      const auto [begin, end] = access.window(axis);
      if (begin > 0) require(axis, ">=", begin);
      if (end != ir::Access().end) require(axis, "<", end);
    }
    return {fmt::format("{} ? {} : 0.0", test, element), Binding::Choice};
  }

  [[nodiscard]] Text search(const Node& node) const {
    const std::string second =
        fmt::format("&{}[{}]", variables_[node.access.variable].name, node.access.offset + 1);
    return {fmt::format("static_cast<double>(std::upper_bound({0}, {0} + {1}, {2}) - {0})", second,
                        node.detail - 2, text_of(node.operands[0]).text)};
  }

  [[nodiscard]] Text text_of(const Expr& expr) const {
    if (const auto known = shared_.find(&expr.node()); known != shared_.end()) return {known->second};
    if (const auto number = expr.number())
      return {cpp_number(*number), std::signbit(*number) ? Binding::Prefix : Binding::Atom};
    switch (expr->kind) {
      case Node::Kind::Constant:
        return {expr->type == ir::Type::Int ? std::to_string(expr->detail)
                                            : (expr.is_true() ? "true" : "false")};
      case Node::Kind::Read: return read(expr.node());
      case Node::Kind::Index: return {index_of(expr->detail)};
      case Node::Kind::Search: return search(expr.node());
      default: return operation(expr);
    }
  }

  [[nodiscard]] Text product_and_sum(const ir::Operands& in) const {
    const bool subtracts = is(in[0], Op::Negate);
    const Text product =
        infix(text_of(subtracts ? in[0]->operands[0] : in[0]), "*", text_of(in[1]), Binding::Product);
    if (is(in[2], Op::Negate) && !subtracts)
      return infix(product, "-", text_of(in[2]->operands[0]), Binding::Sum);
    return infix(text_of(in[2]), subtracts ? "-" : "+", product, Binding::Sum);
  }

  [[nodiscard]] Text operation(const Expr& expr) const {
    const ir::Operands& in = expr->operands;
    const auto binary = [&](std::string_view sign, Binding binding) {
      return infix(text_of(in[0]), sign, text_of(in[1]), binding);
    };
    const auto comparison = [&](std::string_view sign, std::string_view mirrored) {
      return in[0].number() ? infix(text_of(in[1]), mirrored, text_of(in[0]), Binding::Comparison)
                            : binary(sign, Binding::Comparison);
    };
    // What `to_real` makes of an index.
    if (is(expr, Op::Subtract) && is(in[0], Op::FromBits) && is(in[0]->operands[0], Op::BitOr)) {
      return {fmt::format("static_cast<double>({})", text_of(in[0]->operands[0]->operands[0]).text)};
    }
    if (is(expr, Op::FromBits) && is(in[0], Op::Bits)) return text_of(in[0]->operands[0]);
    // What `missing` makes of a number. In C++, any NaN stands for no value.
    if (is(expr, Op::IntLess) && is(in[0], Op::BitXor) && is(in[0]->operands[0], Op::ShiftUp))
      return {fmt::format("std::isnan({})", text_of(in[0]->operands[0]->operands[0]->operands[0]).text)};
    switch (expr->op) {
      case Op::Add: return binary("+", Binding::Sum);
      case Op::Subtract: return binary("-", Binding::Sum);
      case Op::Multiply: return binary("*", Binding::Product);
      case Op::Divide: return binary("/", Binding::Product);
      case Op::Fma: return product_and_sum(in);
      case Op::Less: return comparison("<", ">");
      case Op::LessEqual: return comparison("<=", ">=");
      case Op::Equal: return comparison("==", "==");
      case Op::And: return binary("&&", Binding::And);
      case Op::Or: return binary("||", Binding::Or);
      case Op::Not: return {'!' + text_of(in[0]).at(Binding::Atom), Binding::Prefix};
      case Op::Negate: return {'-' + text_of(in[0]).at(Binding::Atom), Binding::Prefix};
      case Op::Select:
        return {fmt::format("{} ? {} : {}", text_of(in[0]).at(Binding::Or), text_of(in[1]).at(Binding::Or),
                            text_of(in[2]).at(Binding::Or)),
                Binding::Choice};
      default: return function_call(expr);
    }
  }

  /// The remaining operations on numbers have the names that the standard library gives them.
  [[nodiscard]] Text function_call(const Expr& expr) const {
    std::vector<Expr> in(expr->operands.begin(), expr->operands.end());
    if (expr->type != ir::Type::Real || in[0]->type != ir::Type::Real)
      throw std::invalid_argument("operations on bits have no C++ form");
    // std::min and std::max pass on a NaN in their first operand.
    if (expr->op == Op::Min || expr->op == Op::Max) std::swap(in[0], in[1]);
    std::string name(signature(expr->op).name);
    for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
    return {fmt::format("std::{}({}{})", name, text_of(in[0]).text,
                        in.size() > 1 ? ", " + text_of(in[1]).text : "")};
  }

  std::span<const CppVariable> variables_;
  CppNames names_;
  int indent_;
  std::string code_;
  std::set<int> constants_;
  std::array<bool, 2> has_loop_{};
  std::unordered_map<const Node*, std::string> shared_;
};

}  // namespace

std::string CppNames::claim(std::string_view wish, std::string_view suffix) {
  std::string stem;
  for (const char c : wish) {
    const bool is_plain = std::isalnum(static_cast<unsigned char>(c)) != 0;
    if (is_plain || (!stem.empty() && stem.back() != '_')) stem += is_plain ? c : '_';
  }
  if (stem.ends_with('_')) stem.pop_back();
  if (stem.empty() || std::isdigit(static_cast<unsigned char>(stem[0])) != 0) stem.insert(0, "x");
  int& copies = copies_[stem + std::string(suffix)];
  while (true) {
    const std::string name = fmt::format("{}{}{}", stem, ++copies == 1 ? "" : std::to_string(copies), suffix);
    if (kReserved.find(' ' + name + ' ') == std::string_view::npos && taken_.insert(name).second) return name;
  }
}

std::string CppVariable::type() const {
  return size == 0 ? "double" : fmt::format("std::array<double, {}>", size);
}

std::string cpp_number(double value) {
  if (std::isnan(value)) return "std::numeric_limits<double>::quiet_NaN()";
  if (std::isinf(value))
    return fmt::format("{}std::numeric_limits<double>::infinity()", value < 0 ? "-" : "");
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string cpp_statements(ir::Assignments assignments, std::span<const CppVariable> variables,
                           CppNames names, int indent) {
  return Writer(variables, std::move(names), indent).write(assignments);
}

}  // namespace orrery::backend
