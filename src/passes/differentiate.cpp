#include "passes/differentiate.hpp"

#include "ir/flat_map.hpp"
#include "ir/loops.hpp"
#include "passes/writer.hpp"

#include <algorithm>
#include <limits>
#include <numbers>
#include <ranges>
#include <utility>

namespace orrery::passes {
namespace {

using ir::Node;
using ir::Op;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool is_zero(const Expr& x) { return x.number() == 0; }
Expr plus(const Expr& a, const Expr& b) { return is_zero(a) ? b : (is_zero(b) ? a : a + b); }
Expr times(const Expr& slope, const Expr& tangent) { return is_zero(tangent) ? tangent : slope * tangent; }
Expr minus(const Expr& a, const Expr& b) { return is_zero(b) ? a : (is_zero(a) ? -b : a - b); }

/// An infinite slope, such as that of sqrt at 0, would turn the tangents of all other directions into NaN.
Expr finite(const Expr& slope) { return select(abs(slope) < kInfinity, slope, 0.0); }

/// The derivative of a function of one argument, whose value at `x` is `y`.
Expr slope_of(Op op, const Expr& x, const Expr& y) {
  switch (op) {
    case Op::Negate: return -1.0;
    case Op::Abs: return select(x < 0.0, -1.0, 1.0);
    case Op::Sqrt: return finite(0.5 / y);
    case Op::Exp: return y;
    case Op::Expm1: return y + 1.0;
    case Op::Log: return finite(1.0 / x);
    case Op::Log10: return finite(std::numbers::log10e / x);
    case Op::Sin: return cos(x);
    case Op::Cos: return -sin(x);
    case Op::Tan: return fma(y, y, 1.0);
    case Op::Asin: return finite(1.0 / sqrt(fma(-x, x, 1.0)));
    case Op::Acos: return finite(-1.0 / sqrt(fma(-x, x, 1.0)));
    case Op::Atan: return 1.0 / fma(x, x, 1.0);
    case Op::Sinh: return Expr::apply<Op::Cosh>(x);
    case Op::Cosh: return Expr::apply<Op::Sinh>(x);
    case Op::Tanh: return fma(-y, y, 1.0);
    default: return 0.0;
  }
}

/// The tangent of an operation, given those of its operands.
Expr chain(const Expr& y, const std::array<Expr, 3>& d) {
  const ir::Operands& x = y->operands;
  switch (y->op) {
    case Op::Add: return plus(d[0], d[1]);
    case Op::Subtract: return minus(d[0], d[1]);
    case Op::Multiply:
    case Op::Fma: return plus(plus(times(x[1], d[0]), times(x[0], d[1])), d[2]);
    case Op::Divide: return times(finite(1.0 / x[1]), minus(d[0], times(finite(y), d[1])));
    case Op::CopySign: return times(copysign(1.0, x[0]) * copysign(1.0, x[1]), d[0]);
    case Op::Min: return select(x[0] < x[1], d[0], d[1]);
    case Op::Max: return select(x[0] > x[1], d[0], d[1]);
    case Op::Select: return select(x[0], d[1], d[2]);
    case Op::Atan2:
      return times(finite(1.0 / fma(x[0], x[0], x[1] * x[1])), minus(times(x[1], d[0]), times(x[0], d[1])));
    case Op::Pow:
      return plus(times(finite(x[1] * pow(x[0], x[1] - 1.0)), d[0]), times(finite(y * log(x[0])), d[1]));
    default: {
      const Expr slope = slope_of(y->op, x[0], y);
      return is_zero(slope) ? slope : slope * d[0];
    }
  }
}

Expr chain_of_bounds(const Expr& y, const std::array<Expr, 3>& bounds, Expr sum) {
  if (y->op == Op::Select) return plus(sum, chain(y, bounds));
  // Near its corner, either operand may be the result.
  if (y->op == Op::Min || y->op == Op::Max) return plus(sum, max(bounds[0], bounds[1]));
  // The first operand comes last, so that a long sum gets no deeper.
  for (std::size_t k = bounds.size(); k-- > 0;) {
    std::array<Expr, 3> alone;
    alone[k] = bounds[k];
    const bool is_term = y->op == Op::Add || y->op == Op::Subtract || y->op == Op::Negate || k == 2;
    if (!is_zero(bounds[k])) sum = plus(sum, is_term ? bounds[k] : abs(chain(y, alone)));
  }
  return sum;
}

/// A first-order bound says nothing where the rounding of an operand reaches a pole.
Expr rounding_of(const Expr& y, const std::array<Expr, 3>& bounds) {
  constexpr double kReach = 0x1p-48;
  Expr bound = chain_of_bounds(y, bounds, abs(y));
  if (y->op == Op::Tan && !is_zero(bounds[0]))
    return select(kReach * bounds[0] * abs(y) < 1.0, bound, kInfinity);
  if (y->op != Op::Divide || is_zero(bounds[1])) return bound;
  const Expr divisor = abs(y->operands[1]);
  return select(divisor > 1e290, abs(y), select(kReach * bounds[1] < divisor, bound, kInfinity));
}

Expr tangent_of(const Expr& value, const Tangents& tangents, Propagation propagation) {
  const auto of_read = [&](const Expr& read) {
    const int tangent = tangents[read->access.variable];
    return tangent != kConstant ? with_variable(read, tangent) : Expr(0.0);
  };
  return derivative_of(value, of_read, propagation);
}

/// Appends an equation and its tangent.
template <class Assignment>
void append_with_tangent(const Assignment& equation, const Tangents& tangents, std::vector<Assignment>& list,
                         Propagation propagation = Propagation::Tangent,
                         const std::optional<Expr>& made = {}) {
  list.push_back(equation);
  if (tangents[equation.variable()] == kConstant || !carries_tangent(equation)) return;
  Assignment tangent = equation;
  static_cast<ir::Assignment&>(tangent) =
      tangent_assignment(equation, tangents[equation.variable()],
                         made ? *made : tangent_of(equation.value, tangents, propagation));
  list.insert(list.end() - (tangent_needs_result(equation) ? 0 : 1), tangent);
}

}  // namespace

ir::Assignment tangent_assignment(const ir::Assignment& equation, int tangent, const Expr& value) {
  ir::Assignment result = equation;
  result.target = with_variable(equation.target, tangent);
  result.value =
      equation.reduction == Op::Max ? select(equation.value < equation.target, -kInfinity, value) : value;
  return result;
}

Expr derivative_of(const Expr& value, const std::function<Expr(const Expr& read)>& tangent_of_read,
                   Propagation propagation) {
  ir::FlatMap<const Node*, std::optional<Expr>> known;
  const auto tangent_at = [&](const Expr& expr) {
    const std::optional<Expr>* found = known.find(&expr.node());
    return found != nullptr ? found->value_or(0.0) : 0.0;
  };
  visit(value, [&](const Expr& expr) {
    if (expr->kind == Node::Kind::Read) known[&expr.node()] = tangent_of_read(expr);
    if (expr->kind != Node::Kind::Apply || expr->type != ir::Type::Real) return;
    std::array<Expr, 3> of_operands;
    std::ranges::transform(expr->operands, of_operands.begin(), tangent_at);
    if (std::ranges::all_of(of_operands, is_zero)) return;
    std::optional<Expr>& tangent = known[&expr.node()];
    switch (propagation) {
      case Propagation::Tangent: tangent = chain(expr, of_operands); break;
      case Propagation::Bound: tangent = chain_of_bounds(expr, of_operands, 0.0); break;
      case Propagation::Rounding: tangent = rounding_of(expr, of_operands); break;
    }
  });
  return tangent_at(value);
}

std::vector<std::pair<Expr, Expr>> gradient_of(const Expr& value,
                                               const std::function<bool(const Expr& read)>& is_input) {
  struct Entry {
    Expr expr;
    Expr adjoint;
  };
  std::vector<Entry> moving;
  ir::FlatMap<const Node*, std::size_t> positions;
  const auto moves = [&](const Expr& expr) { return positions.find(&expr.node()) != nullptr; };
  bool has_choice = false;
  visit(value, [&](const Expr& expr) {
    const bool is_real_operation = expr->kind == Node::Kind::Apply && expr->type == ir::Type::Real;
    if (expr->kind == Node::Kind::Read ? !is_input(expr)
                                       : !is_real_operation || std::ranges::none_of(expr->operands, moves))
      return;
    has_choice = has_choice || expr->op == Op::Select || expr->op == Op::Min || expr->op == Op::Max;
    positions[&expr.node()] = moving.size();
    moving.push_back({expr, expr.is(value) ? 1.0 : 0.0});
  });

  std::vector<std::pair<Expr, Expr>> gradient;
  for (const auto& [expr, adjoint] : std::views::reverse(moving)) {
    if (is_zero(adjoint)) continue;
    if (expr->kind == Node::Kind::Read) gradient.emplace_back(expr, adjoint);
    for (std::size_t k = 0; k < expr->operands.size() && expr->kind == Node::Kind::Apply; ++k) {
      const std::size_t* operand = positions.find(&expr->operands[k].node());
      if (operand == nullptr) continue;
      std::array<Expr, 3> alone;
      alone[k] = adjoint;
      Expr share = chain(expr, alone);
      // What is not chosen may be undefined, and must add nothing.
      if (has_choice && !is_zero(share)) share = select(equal(adjoint, 0.0), 0.0, share);
      moving[*operand].adjoint = plus(moving[*operand].adjoint, share);
    }
  }
  return gradient;
}

TangentSlice differentiate(const Model& model, const Slice& pass, Tangents seeds,
                           const std::function<int(int variable)>& declare, Propagation propagation) {
  TangentSlice result{.tangents = std::move(seeds)};
  std::vector<ir::Assignment> clears;
  std::optional<Expr> made;  // The tangent that `give_tangent` has just looked at, if it still holds
  const auto give_tangent = [&](const ir::Assignment* assignment) {
    const int variable = assignment->variable();
    int& tangent = result.tangents[variable];
    if (tangent != kConstant || !carries_tangent(*assignment)) return;
    const Expr value = tangent_of(assignment->value, result.tangents, propagation);
    if (is_zero(value)) return;
    tangent = declare(variable);
    bool reads_itself = false;
    assignment->for_each_read([&](const Node& node) { reads_itself |= node.access.variable == variable; });
    if (!reads_itself) made = value;
    if (!overwrites(model, *assignment) || reads_itself) {
      clears.push_back(model::equation(with_variable(model.whole(variable), tangent), 0.0,
                                       model.variables[variable].size, Equation::Timing::Continuous));
    }
  };
  for (ir::Assignments rest = pass; !rest.empty();) {
    // The second pass through a loop sees the tangents that the first has left.
    const ir::Assignments part = rest.first(rest[0]->repeat_while ? ir::repeated_together(rest) : 1);
    if (rest[0]->repeat_while) std::ranges::for_each(part, give_tangent);
    for (const ir::Assignment* assignment : part) {
      made.reset();
      give_tangent(assignment);
      append_with_tangent(*assignment, result.tangents, result.equations, propagation, made);
    }
    rest = rest.subspan(part.size());
  }
  result.equations.insert(result.equations.begin(), clears.begin(), clears.end());
  return result;
}

Tangents add_tangents(Model& model, std::vector<char> marked) {
  for (const model::State& state : model.states) marked[state.variable] = marked[state.rate] = 1;
  spread(model.equations, marked);
  Tangents tangents(marked.size(), kConstant);
  for (std::size_t i = 0; i < marked.size(); ++i) {
    if (marked[i] == 0) continue;
    const bool is_scratch = model.variables[i].lifetime == Variable::Lifetime::Scratch;
    tangents[i] = model.add("tangent", is_scratch ? Variable::Lifetime::Scratch : Variable::Lifetime::Run,
                            model.variables[i].size);
  }
  for (const Equation& equation : std::exchange(model.equations, {}))
    append_with_tangent(equation, tangents, model.equations);
  for (model::State state : std::vector(model.states)) {
    state.variable = tangents[state.variable];
    state.rate = tangents[state.rate];
    model.states.push_back(state);
  }
  return tangents;
}

}  // namespace orrery::passes
