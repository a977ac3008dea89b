#include "passes/hybrid/factors.hpp"

#include <cmath>
#include <unordered_map>

#include "passes/marks.hpp"
#include "passes/writer.hpp"

namespace orrery::passes {
namespace {

using ir::Node;
using ir::Op;

/// The operations that are looked through for one comparison.
constexpr int kMostParts = 64;

/// How one value lies to another.
struct Order {
  Expr is_below;
  Expr is_above;
  bool is_degenerate = false;  ///< The gradient of their difference vanishes somewhere on its surface

  [[nodiscard]] Order reversed() const { return {is_above, is_below, is_degenerate}; }
};

class Factoriser {
 public:
  explicit Factoriser(const Model& model)
      : model_(model), moving_(Marks::of_states(model, true).forward(model, continuous_part(model))) {}

  Expr factored(const Expr& expr) {
    if (!applies(expr, {Op::Less, Op::LessEqual, Op::Equal}) || !moving_.is_read_by(expr)) return expr;
    parts_ = 0;
    const Order order = order_of(expr->operands[0], expr->operands[1]);
    if (!order.is_degenerate) return expr;
    if (expr->op == Op::Less) return order.is_below;
    return expr->op == Op::Equal ? !(order.is_below || order.is_above) : !order.is_above;
  }

  void note(const Equation& equation) {
    const bool defines = equation.timing == Equation::Timing::Continuous && overwrites(model_, equation) &&
                         equation.extents[1] == 1 && !equation.reduction && !equation.in_order &&
                         equation.is_watched;
    latest_.insert_or_assign(equation.variable(), Assigned{++position_, defines ? &equation : nullptr});
  }

 private:
  struct Assigned {
    int position;
    const Equation* definition;
  };

  /// What a name stands for, unless something in that has been assigned since.
  [[nodiscard]] Expr resolved(const Expr& expr) const {
    const auto found = expr->kind == Node::Kind::Read ? latest_.find(variable_of(expr)) : latest_.end();
    const Equation* definition = found != latest_.end() ? found->second.definition : nullptr;
    if (definition == nullptr || !same_element(expr.node(), definition->target.node())) return expr;
    bool is_current = true;
    visit(definition->value, [&](const Expr& part) {
      const auto input = part->reads_memory() ? latest_.find(variable_of(part)) : latest_.end();
      if (input != latest_.end() && input->second.position >= found->second.position) is_current = false;
      if (part->kind == Node::Kind::Draw || part->kind == Node::Kind::Statistic) is_current = false;
    });
    return is_current ? resolved(definition->value) : expr;
  }

  Order order_of(const Expr& first, const Expr& second) {
    const Expr a = resolved(first);
    const Expr b = resolved(second);
    if (are_same(a, b)) return {Expr::truth(false), Expr::truth(false), true};
    if (++parts_ <= kMostParts) {
      if (const auto order = by_parts(a, b); order && order->is_degenerate) return *order;
      if (const auto order = by_parts(b, a); order && order->is_degenerate) return order->reversed();
    }
    return {a<b, a> b};
  }

  std::optional<Order> by_parts(const Expr& a, const Expr& b) {
    if (a->kind != Node::Kind::Apply || !moving_.is_read_by(a)) return std::nullopt;
    const ir::Operands& in = a->operands;
    if (a->op != Op::Min && a->op != Op::Max) return b.number() == 0 ? sign_of(a) : std::nullopt;
    const Order p = order_of(in[0], b);
    const Order q = order_of(in[1], b);
    const bool is_degenerate = p.is_degenerate || q.is_degenerate;
    return a->op == Op::Max ? Order{p.is_below && q.is_below, p.is_above || q.is_above, is_degenerate}
                            : Order{p.is_below || q.is_below, p.is_above && q.is_above, is_degenerate};
  }

  std::optional<Order> sign_of(const Expr& x) {
    const ir::Operands& in = x->operands;
    switch (x->op) {
      case Op::Subtract: return order_of(in[0], in[1]);
      case Op::Negate: return order_of(0.0, in[0]);
      case Op::Tanh:
      case Op::Atan: return order_of(in[0], 0.0);
      case Op::Sqrt:
      case Op::Abs: {
        const Order p = order_of(in[0], 0.0);
        return Order{Expr::truth(false), x->op == Op::Abs ? p.is_below || p.is_above : p.is_above, true};
      }
      case Op::Pow: {
        const double power = in[1].number().value_or(0);
        if (power <= 0 || power == std::floor(power)) return std::nullopt;
        return Order{Expr::truth(false), order_of(in[0], 0.0).is_above, true};
      }
      case Op::Multiply:
      case Op::Divide: {
        const Order p = order_of(in[0], 0.0);
        const Order q = order_of(in[1], 0.0);
        const bool both_move =
            x->op == Op::Multiply && moving_.is_read_by(in[0]) && moving_.is_read_by(in[1]);
        return Order{(p.is_below && q.is_above) || (p.is_above && q.is_below),
                     (p.is_below && q.is_below) || (p.is_above && q.is_above),
                     both_move || p.is_degenerate || q.is_degenerate};
      }
      default: return std::nullopt;
    }
  }

  const Model& model_;
  Marks moving_;
  std::unordered_map<int, Assigned> latest_;  ///< By variable
  int position_ = 0;
  int parts_ = 0;
};

}  // namespace

void factor_surfaces(Model& model) {
  Marks to_rates;
  for (const model::State& state : model.states) to_rates.add(state.rate);
  to_rates = to_rates.backward(model, continuous_part(model));
  Factoriser factoriser(model);
  for (Equation& equation : model.equations) {
    if (equation.timing == Equation::Timing::Continuous && equation.is_watched &&
        to_rates.has(equation.variable()))
      equation.value =
          ir::Rewriter([&](const Expr& expr) { return factoriser.factored(expr); })(equation.value);
    factoriser.note(equation);
  }
}

}  // namespace orrery::passes
