#include "passes/hybrid/blending.hpp"

#include <algorithm>
#include <utility>

namespace orrery::passes {
namespace {

using ir::Node;
using ir::Op;

/// Duties or sides that agree to this are equal but for rounding.
constexpr double kAgreement = 1e-9;

Expr as_number(const Expr& x) { return x->type == ir::Type::Bool ? indicator(x) : x; }

TwoSided steady(const Expr& x) { return {x, x, as_number(x)}; }

bool is_steady(const TwoSided& x) { return x.first.is(x.second); }

Expr differs(const TwoSided& x) {
  const Expr first = as_number(x.first);
  return abs(as_number(x.second) - first) > kAgreement * abs(first);
}

Expr with_operands(const Expr& expr, const std::vector<TwoSided>& in, Expr TwoSided::*part) {
  Node node = expr.node();
  for (std::size_t i = 0; i < in.size(); ++i) node.operands[i] = in[i].*part;
  return Expr(std::move(node));
}

/// The mean of the operation if its operands are independent, or else its value at their means.
Expr of_means(const Expr& expr, const std::vector<TwoSided>& in) {
  const bool takes_numbers =
      std::ranges::none_of(expr->operands, [](const Expr& x) { return x->type == ir::Type::Int; });
  if (expr->kind != Node::Kind::Apply || !takes_numbers || expr->type == ir::Type::Int)
    return as_number(with_operands(expr, in, &TwoSided::first));
  switch (expr->op) {
    case Op::Not: return 1.0 - in[0].mean;
    case Op::And: return in[0].mean * in[1].mean;
    case Op::Or: return in[0].mean + in[1].mean - in[0].mean * in[1].mean;
    case Op::Select: {
      Expr chosen = select(in[0].first, in[1].mean, in[2].mean);
      if (is_steady(in[0])) return chosen;
      // A condition on two surfaces may be the same on both sides, and still chatter.
      const Expr chatters = differs(in[0]) || !equal(in[0].mean, as_number(in[0].first));
      return select(chatters, fma(in[0].mean, in[1].mean - in[2].mean, in[2].mean), chosen);
    }
    default: return as_number(with_operands(expr, in, &TwoSided::mean));
  }
}

bool is_linear(const Expr& expr, const std::vector<TwoSided>& in) {
  if (expr->kind != Node::Kind::Apply) return false;
  switch (expr->op) {
    case Op::Add:
    case Op::Subtract:
    case Op::Negate:
    case Op::Not: return true;
    case Op::Multiply:
    case Op::Fma: return is_steady(in[0]) || is_steady(in[1]);
    case Op::Divide: return is_steady(in[1]);
    case Op::Select: return is_steady(in[0]);
    default: return false;
  }
}

TwoSided combined(const Expr& expr, const std::vector<TwoSided>& in) {
  const Expr first = with_operands(expr, in, &TwoSided::first);
  const Expr second = with_operands(expr, in, &TwoSided::second);
  if (expr->type == ir::Type::Int) return {first, second, first};
  std::vector<TwoSided> varying;
  std::ranges::copy_if(in, std::back_inserter(varying),
                       [](const TwoSided& x) { return !is_steady(x) && x.first->type != ir::Type::Int; });
  if (varying.empty()) return TwoSided::inferred(first, second, as_number(first));

  const auto shares_duty = [&](const TwoSided& x) { return x.duty.is(varying[0].duty); };
  const bool has_one_duty = std::ranges::all_of(varying, shares_duty);
  if (has_one_duty && !varying[0].is_inferred) return TwoSided::between(first, second, varying[0].duty);
  const Expr independent = of_means(expr, in);
  if (is_linear(expr, in))
    return has_one_duty ? TwoSided{first, second, independent, varying[0].duty, true}
                        : TwoSided::inferred(first, second, independent);

  Expr duty = varying[0].duty;
  Expr chatters = differs(varying[0]);
  Expr agree = Expr::truth(true);
  for (const TwoSided& next : std::span(varying).subspan(1)) {
    agree = agree && !(chatters && differs(next) && abs(next.duty - duty) > kAgreement);
    duty = select(chatters, duty, next.duty);
    chatters = chatters || differs(next);
  }
  TwoSided result = TwoSided::inferred(
      first, second, select(chatters && agree, TwoSided::between(first, second, duty).mean, independent));
  if (varying.size() > 1) result.is_tangled = !agree;
  return result;
}

void list_conjuncts(const Expr& guard, std::vector<Expr>& conjuncts) {
  if (guard->kind != Node::Kind::Apply || guard->op != Op::And) return conjuncts.push_back(guard);
  for (const Expr& part : guard->operands) list_conjuncts(part, conjuncts);
}

}  // namespace

TwoSided TwoSided::between(const Expr& first, const Expr& second, const Expr& duty) {
  return {first, second, fma(duty, as_number(second) - as_number(first), as_number(first)), duty};
}

TwoSided TwoSided::inferred(const Expr& first, const Expr& second, const Expr& mean) {
  TwoSided result{first, second, mean, 0.0, true};
  result.duty =
      select(differs(result), (mean - as_number(first)) / (as_number(second) - as_number(first)), 0.0);
  return result;
}

std::optional<TwoSided> Blender::read(const Expr& expr) const {
  if (expr->kind != Node::Kind::Read) return std::nullopt;
  if (const auto mode = modes_.find(variable_of(expr)); mode != modes_.end()) return mode->second;
  const auto home = homes_.find(variable_of(expr));
  if (home == homes_.end()) return std::nullopt;
  return TwoSided::inferred(first_(expr), second_(expr), with_variable(expr, home->second));
}

TwoSided Blender::sides_of(const Expr& value) const {
  std::unordered_map<const Node*, TwoSided> known;
  visit(value, [&](const Expr& expr) {
    std::vector<TwoSided> in;
    for (const Expr& operand : expr->operands) in.push_back(known.at(&operand.node()));
    std::optional<TwoSided> sides = read(expr);
    if (!sides) sides = std::ranges::all_of(in, is_steady) ? steady(expr) : combined(expr, in);
    for (const TwoSided& operand : in) {
      if (operand.is_tangled)
        sides->is_tangled =
            sides->is_tangled ? *sides->is_tangled || *operand.is_tangled : operand.is_tangled;
    }
    known.try_emplace(&expr.node(), *sides);
  });
  return known.at(&value.node());
}

TwoSided Blender::add(const Equation& equation, int home) {
  // A guard that chatters becomes a choice between the new value and the old.
  Equation part = equation;
  std::vector<Expr> conjuncts;
  list_conjuncts(std::exchange(part.guard, Expr::truth(true)), conjuncts);
  for (const Expr& conjunct : conjuncts) {
    if (is_steady(sides_of(conjunct))) {
      part.guard = part.guard && conjunct;
    } else if (!part.reduction) {
      part.value = select(conjunct, part.value, part.target);
    }
  }

  // All three read the old value of the target, so those that come first wait in temporaries.
  TwoSided value = sides_of(part.value);
  if (value.is_tangled && part.extents[1] == 1) {
    const Writer out = Writer(model_, list_, Equation::Timing::Latched).during(part.guard && reports_);
    const Expr any =
        out.reduced(Op::Max, indicator(*value.is_tangled), part.is_scalar() ? 0 : part.extents[0]);
    out.assign(is_tangled_, max(any, is_tangled_));
  }
  Marks target;
  target.add(equation.variable());
  if (target.is_read_by(part.value) && part.extents[1] == 1 && !part.reduction) {
    const Writer out = Writer(model_, list_, Equation::Timing::Continuous).during(part.guard);
    value.mean = out.stored(value.mean, part.is_scalar() ? 0 : part.extents[0]);
  }
  part.value = value.first;
  first_.add_translated(part);
  part.value = value.second;
  second_.add_translated(part);
  part.value = value.mean;
  part.target = with_variable(part.target, home);
  list_.push_back(part);
  homes_[equation.variable()] = home;
  const Expr whole = model_.whole(equation.variable());
  return TwoSided::inferred(first_(whole), second_(whole), model_.whole(home));
}

}  // namespace orrery::passes
