#include "passes/hybrid/domains.hpp"

#include <unordered_set>
#include <utility>

#include "passes/hybrid/switch.hpp"
#include "passes/marks.hpp"

namespace orrery::passes {
namespace {

using ir::Node;
using ir::Op;
using Timing = Equation::Timing;

/// An argument's error may be this many times the relative tolerance of its largest value so far.
constexpr double kMargin = 100;

class Domains {
 public:
  explicit Domains(Model& model)
      : model_(model), moving_(Marks::of_states(model, true).forward(model, continuous_part(model))) {}

  void add(Equation equation) {
    nodes_.clear();
    const int target = equation.variable();
    if (equation.timing == Timing::Continuous && equation.is_watched && equation.extents[1] == 1 &&
        !equation.in_order && moving_.has(target)) {
      equation.value = ir::Rewriter([&](const Expr& expr) {
        if (is_nonnegative(expr)) nodes_.insert(&expr.node());
        return expr->kind == Node::Kind::Apply ? guarded(expr, equation) : expr;
      })(equation.value);
    }
    if (nodes_.contains(&equation.value.node()) && overwrites(model_, equation)) {
      variables_.insert(target);
    } else {
      variables_.erase(target);
    }
    model_.equations.push_back(std::move(equation));
  }

 private:
  /// Sums of squares need no guard, which would slow the commonest roots. It takes a parameter's square too.
  [[nodiscard]] bool is_nonnegative(const Expr& expr) const {
    if (expr->kind == Node::Kind::Read) return variables_.contains(variable_of(expr));
    if (expr->kind != Node::Kind::Apply) return expr.number() >= 0.0;
    const std::vector<Expr>& in = expr->operands;
    const auto is_known = [&](int i) { return nodes_.contains(&in[i].node()); };
    const auto is_product_known = [&] {
      return (is_known(0) && is_known(1)) || in[0].is(in[1]) ||
             (in[0]->kind == Node::Kind::Read && same_element(in[0].node(), in[1].node()));
    };
    switch (expr->op) {
      case Op::Multiply:
      case Op::Divide: return is_product_known();
      case Op::Fma: return is_product_known() && is_known(2);
      case Op::Add: return is_known(0) && is_known(1);
      default: return expr->op == Op::Exp || expr->op == Op::Cosh || (expr->op == Op::Sqrt && is_known(0));
    }
  }

  Expr guarded(const Expr& call, const Equation& owner) {
    const Op op = call->op;
    const bool is_arc = op == Op::Asin || op == Op::Acos;
    if (!is_arc && op != Op::Sqrt && op != Op::Pow && op != Op::Log && op != Op::Log10) return call;
    std::vector<Expr> in = call->operands;
    if (!moving_.is_read_by(in[0]) || (!is_arc && nodes_.contains(&in[0].node()))) return call;

    const Expr x = in[0];
    Expr inside = is_arc ? clamp(x, -1.0, 1.0) : max(0.0, x);
    if (op == Op::Pow) inside = select(equal(floor(in[1]), in[1]), x, inside);
    Expr scale = abs(x) * Expr::read(model_.signals.tolerance);
    for (const Expr& term : x->operands)
      scale = term->type == ir::Type::Real ? fma(abs(term), kRounding, scale) : scale;

    const Writer out = Writer(model_, model_.equations, Timing::Latched).during(owner.guard);
    const std::size_t size = call->axes != 0 ? owner.extents[0] : 0;
    const Expr margin = out.variable(0, Variable::Lifetime::Restarted);
    const Expr is_outside = out.variable(size, Variable::Lifetime::Run);
    // The front of a vector that fills from 0 is only as accurate as its largest element.
    out.assign(margin, max(kMargin * out.reduced(Op::Max, scale, size), margin));
    out.assign(is_outside, indicator(abs(x - inside) > margin));
    model_.settles_each_step = true;
    in[0] = select(is_outside > 0.0, x, inside);
    return Expr::apply(op, in);
  }

  Model& model_;
  Marks moving_;
  // What is known not to be negative.
  std::unordered_set<int> variables_;
  std::unordered_set<const Node*> nodes_;
};

}  // namespace

void guard_domains(Model& model) {
  Domains domains(model);
  for (Equation& equation : std::exchange(model.equations, {})) domains.add(std::move(equation));
}

}  // namespace orrery::passes
