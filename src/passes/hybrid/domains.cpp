#include "passes/hybrid/domains.hpp"

#include <unordered_set>
#include <utility>

#include "passes/marks.hpp"

namespace orrery::passes {
namespace {

using ir::Node;
using ir::Op;
using Timing = Equation::Timing;

/// An argument's error may be this many times the relative tolerance of its largest value so far.
constexpr double kMargin = 100;

/// The front of a chain that fills from 0 is not followed far below this share of the largest state.
constexpr double kFront = 1e-20;

/// What is known not to be negative. A parameter's square counts too.
class Nonnegatives {
 public:
  explicit Nonnegatives(std::span<const Switch> switches = {}) {
    for (const Switch& s : switches) {
      for (const Expr& condition : s.rectifiers) rectifiers_.insert(&condition.node());
    }
  }

  [[nodiscard]] bool has(const Expr& expr) const { return nodes_.contains(&expr.node()); }

  /// After its operands.
  void consider(const Expr& expr) {
    if (follows(expr)) nodes_.insert(&expr.node());
  }

  void conclude(const Model& model, const Equation& equation) {
    if (has(equation.value) && overwrites(model, equation)) {
      variables_.insert(equation.variable());
    } else {
      variables_.erase(equation.variable());
    }
    nodes_.clear();
  }

 private:
  [[nodiscard]] bool follows(const Expr& expr) const {
    if (expr->kind == Node::Kind::Read) return variables_.contains(variable_of(expr));
    if (expr->kind != Node::Kind::Apply) return expr.number() >= 0.0;
    const ir::Operands& in = expr->operands;
    const auto is_known = [&](int i) { return nodes_.contains(&in[i].node()); };
    const auto is_product_known = [&] { return (is_known(0) && is_known(1)) || are_same(in[0], in[1]); };
    switch (expr->op) {
      case Op::Multiply:
      case Op::Divide: return is_product_known();
      case Op::Fma: return is_product_known() && is_known(2);
      case Op::Select: return rectifiers_.contains(&in[0].node());
      case Op::Add: return is_known(0) && is_known(1);
      default: return expr->op == Op::Exp || expr->op == Op::Cosh || (expr->op == Op::Sqrt && is_known(0));
    }
  }

  std::unordered_set<const Node*> rectifiers_;
  std::unordered_set<int> variables_;
  std::unordered_set<const Node*> nodes_;  ///< Of the present equation
};

/// How much x may change where one of its switches does, which is held a little past its surface.
std::optional<Expr> jump_in(const Expr& x, int depth = 5) {
  if (depth == 0 || !applies(x, {Op::Select, Op::Add, Op::Subtract, Op::Multiply, Op::Divide, Op::Fma}))
    return std::nullopt;
  const ir::Operands& in = x->operands;
  if (x->op == Op::Select) return abs(in[1] - in[2]);
  std::optional<Expr> total;
  for (std::size_t i = 0; i < (x->op == Op::Divide ? 1 : in.size()); ++i) {
    std::optional<Expr> part = jump_in(in[i], depth - 1);
    if (!part) continue;
    if (x->op == Op::Divide) part = *part / abs(in[1]);
    if (applies(x, {Op::Multiply, Op::Fma}) && i < 2) part = *part * abs(in[1 - i]);
    total = total ? *total + *part : *part;
  }
  return total;
}

class Domains {
 public:
  Domains(Model& model, std::span<const Switch> switches)
      : model_(model),
        moving_(Marks::of_states(model, true).forward(model, continuous_part(model))),
        as_written_(switches) {}

  void add(Equation equation) {
    if (equation.timing == Timing::Continuous && equation.is_watched && equation.extents[1] == 1 &&
        !equation.in_order && moving_.has(equation.variable())) {
      equation.value = ir::Rewriter([&](const Expr& expr) {
        Expr result = expr->kind == Node::Kind::Apply ? guarded(expr, equation) : expr;
        for (Nonnegatives* known : {&as_held_, &as_written_}) known->consider(result);
        return result;
      })(equation.value);
    }
    for (Nonnegatives* known : {&as_held_, &as_written_}) known->conclude(model_, equation);
    model_.equations.push_back(std::move(equation));
  }

 private:
  /// Of those that are scalars.
  Expr largest_state() {
    if (largest_state_) return *largest_state_;
    Expr largest = 0.0;
    const Writer always(model_, model_.equations, Timing::Latched);
    for (const model::State& state : model_.states) {
      if (state.size == 0) largest = always.stored(max(abs(elements_of(state, state.variable)), largest), 0);
    }
    return *(largest_state_ = largest);
  }

  /// Sums of squares need no guard, which would slow the commonest roots.
  Expr guarded(const Expr& call, const Equation& owner) {
    const Op op = call->op;
    const bool is_arc = op == Op::Asin || op == Op::Acos;
    if (!is_arc && op != Op::Sqrt && op != Op::Pow && op != Op::Log && op != Op::Log10) return call;
    ir::Operands in = call->operands;
    if (!moving_.is_read_by(in[0]) || (!is_arc && as_held_.has(in[0]))) return call;

    const Expr x = in[0];
    Expr inside = is_arc ? clamp(x, -1.0, 1.0) : max(0.0, x);
    if (op == Op::Pow) inside = select(equal(floor(in[1]), in[1]), x, inside);
    if (!is_arc && as_written_.has(x)) {
      in[0] = inside;
      return Expr::apply(op, in);
    }
    const std::optional<Expr> jump = jump_in(x);
    Expr scale = (jump ? max(*jump, abs(x)) : abs(x)) * Expr::read(model_.signals.tolerance);
    for (const Expr& term : x->operands)
      scale = term->type == ir::Type::Real ? fma(abs(term), kRounding, scale) : scale;

    const Writer out = Writer(model_, model_.equations, Timing::Latched).during(owner.guard);
    const std::size_t size = call->axes != 0 ? owner.extents[0] : 0;
    const Expr margin = out.variable(0, Variable::Lifetime::Restarted);
    const Expr is_outside = out.variable(size, Variable::Lifetime::Run);
    // The front of a vector that fills from 0 is only as accurate as its largest element.
    out.assign(margin, max(kMargin * out.reduced(Op::Max, scale, size), margin));
    out.assign(is_outside, indicator(abs(x - inside) > fma(largest_state(), kFront, margin)));
    model_.settles_each_step = true;
    in[0] = select(is_outside > 0.0, x, inside);
    return Expr::apply(op, in);
  }

  Model& model_;
  Marks moving_;
  std::optional<Expr> largest_state_;
  Nonnegatives as_held_;
  Nonnegatives as_written_;  ///< Also those that only a mode held past its surface makes negative
};

}  // namespace

void guard_domains(Model& model, std::span<const Switch> switches) {
  Domains domains(model, switches);
  for (Equation& equation : std::exchange(model.equations, {})) domains.add(std::move(equation));
}

}  // namespace orrery::passes
