#include "ir/expr.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace orrery::ir {

using Kind = Node::Kind;

Expr::Expr(double number) {
  // Every Expr that is yet to be set is a 0.
  static const auto zero = std::make_shared<const Node>();
  const auto bits = std::bit_cast<Int>(number);
  node_ = bits == 0 ? zero : std::make_shared<const Node>(Node{.detail = bits});
}

Expr::Expr(Node node) {
  node.axes = 0;
  for (const Expr& operand : node.operands) node.axes |= operand->axes;
  if (node.kind == Kind::Index) node.axes |= 1U << node.detail;
  if (node.kind == Kind::Draw) node.axes = 3;
  if (node.kind == Kind::Read) {
    if (node.access.strides[0] != 0 || node.access.is_shifted(0)) node.axes |= 1;
    if (node.access.strides[1] != 0 || node.access.is_shifted(1)) node.axes |= 2;
  }
  node_ = std::make_shared<const Node>(std::move(node));
}

Expr Expr::integer(Int value) { return Expr(Node{.type = Type::Int, .detail = value}); }

Expr Expr::truth(bool value) {
  // Every equation starts with a guard that is true.
  static const Expr yes(Node{.type = Type::Bool, .detail = ~Int{0}});
  return value ? yes : Expr(Node{.type = Type::Bool});
}

Expr Expr::read(const Access& access) { return Expr(Node{.kind = Kind::Read, .access = access}); }

Expr Expr::read(const Access& access, const Expr& lookup) {
  return Expr(Node{.kind = Kind::Read, .operands = {lookup}, .access = access});
}

Expr Expr::index(int axis) {
  return Expr(Node{.kind = Kind::Index, .type = Type::Int, .detail = static_cast<Int>(axis)});
}

Expr Expr::search(const Access& table, std::int64_t count, const Expr& x) {
  return Expr(
      Node{.kind = Kind::Search, .detail = static_cast<Int>(count), .operands = {x}, .access = table});
}

Expr Expr::search(int variable, const Expr& start, const Expr& count, const Expr& x) {
  return Expr(Node{.kind = Kind::Search, .operands = {x, start, count}, .access = {.variable = variable}});
}

Expr Expr::apply(Op op, Operands operands) {
  if (op == Op::And && operands[0].is_true()) return operands[1];
  if (op == Op::And && operands[1].is_true()) return operands[0];
  if (!std::ranges::all_of(operands, [](const Expr& operand) { return operand->kind == Kind::Constant; })) {
    return Expr(
        Node{.kind = Kind::Apply, .op = op, .type = signature(op).result, .operands = std::move(operands)});
  }
  while (operands.size() < 3) operands.push_back(operands[0]);
  return Expr(Node{.type = signature(op).result,
                   .detail = evaluate(op, operands[0]->detail, operands[1]->detail, operands[2]->detail)});
}

namespace {

/// The nodes that a walk has met. Most walks are short, and find room for all without allocating.
class Seen {
 public:
  /// Only a node that is shared can come again.
  bool is_new(const Expr& expr) {
    if (!expr.is_shared()) return true;
    const Node* node = &expr.node();
    const Node*& slot = few_[(std::bit_cast<std::uintptr_t>(node) * 0x9E3779B97F4A7C15) >> 59];
    if (slot == nullptr) return slot = node, true;
    return slot != node && rest_.try_emplace(node).second;
  }

 private:
  std::array<const Node*, 32> few_{};
  FlatMap<const Node*, bool> rest_;
};

void visit_new(const Expr& expr, const std::function<void(const Expr&)>& visitor, Seen& seen) {
  for (const Expr& operand : expr->operands) {
    if (seen.is_new(operand)) visit_new(operand, visitor, seen);
  }
  visitor(expr);
}

void visit_reads(const Expr& expr, const std::function<void(const Node&)>& visitor, Seen& seen) {
  for (const Expr& operand : expr->operands) {
    if (operand->operands.empty()) {
      if (operand->reads_memory()) visitor(operand.node());
    } else if (seen.is_new(operand)) {
      visit_reads(operand, visitor, seen);
    }
  }
  if (expr->reads_memory()) visitor(expr.node());
}

}  // namespace

void visit(const Expr& expr, const std::function<void(const Expr&)>& visitor) {
  Seen seen;
  visit_new(expr, visitor, seen);
}

Expr Rewriter::operator()(const Expr& expr) { return rewrite(expr, true); }

Expr Rewriter::rewrite(const Expr& expr, bool may_return) {
  if (const std::size_t* place = may_return ? places_.find(&expr.node()) : nullptr)
    return done_[*place].second;
  std::optional<Node> changed;
  for (std::size_t i = 0; i < expr->operands.size(); ++i) {
    const Expr& operand = expr->operands[i];
    Expr rewritten = rewrite(operand, operand.is_shared());
    if (rewritten.is(operand)) continue;
    if (!changed) changed = expr.node();
    changed->operands[i] = std::move(rewritten);
  }
  Expr result = rule_(changed ? Expr(std::move(*changed)) : expr);
  if (may_return && places_.try_emplace(&expr.node(), done_.size()).second) done_.emplace_back(expr, result);
  return result;
}

Expr with_access(const Expr& expr, const Access& access) {
  Node node = expr.node();
  node.access = access;
  return Expr(std::move(node));
}

Expr with_axes_swapped(const Expr& expr) {
  return Rewriter([](const Expr& node) {
    if (node->kind == Kind::Index) return Expr::index(node->detail == 0 ? 1 : 0);
    if (node->kind != Kind::Read) return node;
    Access access = node->access;
    std::swap(access.strides[0], access.strides[1]);
    std::swap(access.begin, access.column_begin);
    std::swap(access.end, access.column_end);
    return with_access(node, access);
  })(expr);
}

double evaluate(const Expr& expr, const std::function<double(int variable, std::int64_t element)>& read) {
  if (expr->kind == Kind::Constant) return std::bit_cast<double>(expr->detail);
  std::array<double, 3> in{};
  std::ranges::transform(expr->operands, in.begin(),
                         [&](const Expr& operand) { return evaluate(operand, read); });
  const Access& access = expr->access;
  if (expr->kind == Kind::Read) {
    return read(access.variable, access.offset + access.lookup_stride * static_cast<std::int64_t>(in[0]));
  }
  if (expr->kind != Kind::Apply) throw std::invalid_argument("it must be known before the run starts");
  const auto words = std::bit_cast<std::array<Int, 3>>(in);
  return std::bit_cast<double>(evaluate(expr->op, words[0], words[1], words[2]));
}

void Assignment::for_each_read(const std::function<void(const Node&)>& visitor) const {
  Seen seen;
  visit_reads(value, visitor, seen);
  visit_reads(guard, visitor, seen);
  if (repeat_while) visit_reads(*repeat_while, visitor, seen);
  for (const Expr& lookup : target->operands) visit_reads(lookup, visitor, seen);
}

void Assignment::rewrite(Rewriter& rewriter) {
  for (Expr* part : {&target, &value, &guard}) *part = rewriter(*part);
  if (repeat_while) repeat_while = rewriter(*repeat_while);
}

Footprint::Footprint(const Node& node, const std::array<std::int64_t, 2>& extents)
    : variable(node.access.variable), begin(0), end(std::numeric_limits<std::int64_t>::max()), exact(false) {
  if (!node.operands.empty()) return;
  const Access& access = node.access;
  begin = access.offset + access.strides[0] * access.begin + access.strides[1] * access.column_begin;
  end = access.offset + access.strides[0] * (std::min(access.end, extents[0]) - 1) +
        access.strides[1] * (std::min(access.column_end, extents[1]) - 1) + 1;
  exact =
      end - begin == (access.strides[0] != 0 ? extents[0] : 1) * (access.strides[1] != 0 ? extents[1] : 1);
}

bool same_element(const Node& a, const Node& b) {
  return a.kind == b.kind && a.access == b.access &&
         std::ranges::equal(a.operands, b.operands, [](const Expr& x, const Expr& y) { return x.is(y); });
}

}  // namespace orrery::ir
