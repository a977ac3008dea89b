#include "passes/switches/blends.hpp"

#include <algorithm>
#include <utility>

#include "passes/slices.hpp"

namespace orrery::passes {
namespace {

using ir::Node;
using ir::Op;

/// Each one adds two evaluations of every nonlinear function downstream.
constexpr std::size_t kMostRamps = 4;

bool is_switch(Op op) { return op == Op::Less || op == Op::LessEqual || op == Op::Equal || op == Op::Floor; }

Expr folded(Op op, const std::vector<Expr>& operands) {
  if (op == Op::Select && operands[0]->kind == Node::Kind::Constant)
    return operands[operands[0].is_true() ? 1 : 2];
  return Expr::apply(op, operands);
}

}  // namespace

void Blends::add_ramp(const Expr& condition, const Expr& is_inside, const Expr& share) {
  const Ramp ramp{condition, is_inside, share};
  ramps_.try_emplace(&condition.node(), ramp);
  nodes_[&condition.node()] = {condition, extents_, {{ramp, Expr::truth(true), Expr::truth(false)}}};
}

void Blends::oppose(const Expr& condition, const Expr& other) {
  nodes_[&condition.node()].sides = {{ramps_.at(&other.node()), Expr::truth(false), Expr::truth(true)}};
}

void Blends::begin(const Equation& equation) {
  extents_ = equation.extents;

  // A table is searched at its argument's mean, and that interval is wrong for both sides of the switch.
  looks_up_ramp_ = false;
  equation.for_each_read([&](const Node& node) {
    if (node.kind != Node::Kind::Search) return;
    visit(node.operands[0], [&](const Expr& part) {
      looks_up_ramp_ = looks_up_ramp_ || (part->reads_memory() && variables_.contains(part->access.variable));
    });
  });
}

void Blends::end(const Equation& equation, const Store& store) {
  variables_.erase(equation.variable());
  const auto known = nodes_.find(&equation.value.node());
  if (known != nodes_.end() && equation.guard.is_true() && !equation.reduction && !equation.in_order) {
    for (Sides& sides : known->second.sides) {
      for (Expr* side : {&sides.high, &sides.low}) *side = reads_any(*side, moving_) ? store(*side) : *side;
    }
    variables_[equation.variable()] = {equation.target, extents_, std::move(known->second.sides)};
  }
  nodes_.clear();
}

const Blends::Sides* Blends::sides_of(const Expr& value, const Ramp& ramp) const {
  const auto known = nodes_.find(&value.node());
  if (known == nodes_.end()) return nullptr;
  const auto sides = std::ranges::find_if(
      known->second.sides, [&](const Sides& some) { return some.ramp.condition.is(ramp.condition); });
  return sides != known->second.sides.end() ? &*sides : nullptr;
}

std::vector<Blends::Ramp> Blends::ramps_among(const std::vector<Expr>& operands) const {
  std::vector<Ramp> ramps;
  for (const Expr& operand : operands) {
    const auto known = nodes_.find(&operand.node());
    if (known == nodes_.end()) continue;
    for (const Sides& sides : known->second.sides) {
      const auto is_same = [&](const Ramp& ramp) { return ramp.condition.is(sides.ramp.condition); };
      if (ramps.size() < kMostRamps && std::ranges::none_of(ramps, is_same)) ramps.push_back(sides.ramp);
    }
  }
  return ramps;
}

std::vector<Expr> Blends::operands_on(Expr Sides::*side, const Expr& node, const Ramp& ramp) const {
  std::vector<Expr> operands = node->operands;
  for (Expr& operand : operands) {
    if (const Sides* sides = sides_of(operand, ramp)) operand = sides->*side;
  }
  return operands;
}

bool Blends::is_linear(const Expr& node, const Ramp& ramp) const {
  const auto varies = [&](int operand) { return sides_of(node->operands[operand], ramp) != nullptr; };
  switch (node->op) {
    case Op::Add:
    case Op::Subtract:
    case Op::Negate: return true;
    case Op::Multiply:
    case Op::Fma: return !varies(0) || !varies(1);
    case Op::Divide: return !varies(1);
    case Op::Select: return !varies(0) || (!varies(1) && !varies(2));
    default: return false;
  }
}

bool Blends::follows(const Expr& node) const {
  if (node->kind != Node::Kind::Apply || !is_switch(node->op)) return false;
  const std::vector<Ramp> ramps = ramps_among(node->operands);
  const auto moves = [&](const Expr& operand) { return reads_any(operand, moving_); };
  return ramps.size() == 1 && std::ranges::none_of(operands_on(&Sides::high, node, ramps[0]), moves) &&
         std::ranges::none_of(operands_on(&Sides::low, node, ramps[0]), moves);
}

Expr Blends::blend(const Ramp& ramp, const Expr& high, const Expr& low, const Expr& otherwise) {
  Expr mean = select(ramp.is_inside, fma(ramp.share, high - low, low), otherwise);
  scales_.note_ramp(mean, select(ramp.is_inside, abs(high - low), 0.0));
  return mean;
}

/// The duty cycle of a logical operation, from those of its operands, p and q, taken as independent: 1 - p
/// for `not`, p q for `and`, and p + q - p q for `or`.
void Blends::join(const Expr& logic) {
  Expr is_inside = Expr::truth(false);
  std::vector<Expr> shares;
  bool has_ramp = false;
  for (const Expr& operand : logic->operands) {
    shares.push_back(indicator(operand));
    const auto ramp = ramps_.find(&operand.node());
    if (ramp == ramps_.end()) continue;
    has_ramp = true;
    is_inside = is_inside || ramp->second.is_inside;
    shares.back() = select(ramp->second.is_inside, ramp->second.share, shares.back());
  }
  if (!has_ramp) return;
  const Expr both = shares.front() * shares.back();
  const Expr share =
      logic->op == Op::Not ? 1.0 - shares[0] : (logic->op == Op::And ? both : shares[0] + shares[1] - both);
  ramps_.try_emplace(&logic.node(), Ramp{logic, is_inside, share});
}

void Blends::note_read(const Expr& read) {
  const auto found = variables_.find(read->access.variable);
  if (looks_up_ramp_ || found == variables_.end()) return;
  const auto& [place, extents, all] = found->second;
  if (same_element(read.node(), place.node())) {
    if (read->axes == 0 || extents == extents_) nodes_[&read.node()] = {read, extents_, all};
    return;
  }
  const std::int64_t element = read->access.offset - place->access.offset;
  if (read->axes != 0 || !read->operands.empty() || place->access.strides[0] != 1 || element < 0 ||
      element >= extents[0])
    return;
  ir::Rewriter pick([&](const Expr& expr) {
    if (expr->kind != Node::Kind::Read) return expr;
    ir::Access access = expr->access;
    access.offset += element * std::exchange(access.strides[0], 0);
    return with_access(expr, access);
  });
  std::vector<Sides> own = all;
  bool is_whole = true;
  for (auto& [ramp, high, low] : own) {
    for (Expr* part : {&ramp.condition, &ramp.is_inside, &ramp.share, &high, &low}) {
      *part = pick(*part);
      is_whole = is_whole && (*part)->axes == 0;
    }
  }
  if (is_whole) nodes_[&read.node()] = {read, extents_, std::move(own)};
}

/// A comparison c of a value that depends on a sliding switch with duty cycle p has the duty cycle
/// p c(high) + (1 - p) c(low), unless it slides itself.
void Blends::blend_within_others(const Expr& comparison, const Expr& held) {
  const auto own = ramps_.find(&held.node());
  if (own == ramps_.end()) return;
  for (const Ramp& ramp : ramps_among(comparison->operands)) {
    const Expr high = indicator(folded(comparison->op, operands_on(&Sides::high, comparison, ramp)));
    const Expr low = indicator(folded(comparison->op, operands_on(&Sides::low, comparison, ramp)));
    Ramp& joint = own->second;
    joint.share = select(joint.is_inside, joint.share, fma(ramp.share, high - low, low));
    joint.is_inside = joint.is_inside || ramp.is_inside;
  }
}

Expr Blends::mean_of(const Expr& node, const Expr& held) {
  if (node->kind == Node::Kind::Read) note_read(node);
  if (node->kind != Node::Kind::Apply || node->type == ir::Type::Int) return held;
  const Op op = node->op;
  const std::vector<Expr>& in = node->operands;
  if (is_switch(op) && !follows(node)) {
    if (op != Op::Floor) blend_within_others(node, held);
    return held;
  }
  if (op == Op::And || op == Op::Or || op == Op::Not) join(node);
  Expr mean = held;
  if (const auto ramp = op == Op::Select ? ramps_.find(&in[0].node()) : ramps_.end(); ramp != ramps_.end())
    mean = blend(ramp->second, in[1], in[2], mean);

  std::vector<Sides> sides;
  for (const Ramp& ramp : ramps_among(in)) {
    const Expr high = folded(op, operands_on(&Sides::high, node, ramp));
    const Expr low = folded(op, operands_on(&Sides::low, node, ramp));
    sides.push_back({ramp, high, low});
    if (node->type == ir::Type::Real) {
      if (!is_linear(node, ramp)) mean = blend(ramp, high, low, mean);
    } else if (is_switch(op)) {
      const Expr share = fma(ramp.share, indicator(high) - indicator(low), indicator(low));
      ramps_.try_emplace(&mean.node(), Ramp{mean, ramp.is_inside, share});
    }
  }
  if (!sides.empty()) nodes_[&mean.node()] = {mean, extents_, std::move(sides)};
  return mean;
}

}  // namespace orrery::passes
