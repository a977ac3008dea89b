#include "ir/enclosure.hpp"

#include <algorithm>
#include <optional>

namespace orrery::ir {
namespace {

/// The least magnitude in the range.
Expr nearest(const Enclosure& x) { return max(0.0, max(x.low, -x.high)); }
Expr farthest(const Enclosure& x) { return x.is_point() ? abs(x.low) : max(-x.low, x.high); }
Expr width(const Enclosure& x) { return x.high - x.low; }

bool is_exact(const Enclosure& x) { return x.remainder.number() == 0; }

Expr either(const Enclosure& a, const Enclosure& b) {
  return is_exact(a) ? b.remainder : (is_exact(b) ? a.remainder : a.remainder + b.remainder);
}

Enclosure between(const Expr& a, const Expr& b, const Expr& remainder = 0.0) {
  return {min(a, b), max(a, b), remainder};
}

Enclosure chosen(const Expr& condition, const Enclosure& a, const Enclosure& b) {
  return {select(condition, a.low, b.low), select(condition, a.high, b.high),
          is_exact(a) && is_exact(b) ? 0.0 : select(condition, a.remainder, b.remainder)};
}

Enclosure negated(const Enclosure& x) {
  return x.is_point() ? Enclosure::point(-x.low) : Enclosure{-x.high, -x.low, x.remainder};
}

Enclosure sum(const Enclosure& a, const Enclosure& b) {
  if (a.is_point() && b.is_point()) return Enclosure::point(a.low + b.low);
  return {a.low + b.low, a.high + b.high, either(a, b)};
}

Enclosure product(const Enclosure& a, const Enclosure& b, bool is_square) {
  if (a.is_point() && b.is_point()) return Enclosure::point(a.low * b.low);
  const auto scaled = [](const Enclosure& x, const Enclosure& factor) {
    return Enclosure{0.0, 0.0, is_exact(x) ? 0.0 : x.remainder * farthest(factor)};
  };
  const Expr remainder = either(scaled(a, b), scaled(b, a));
  if (is_square) return {nearest(a) * nearest(a), farthest(a) * farthest(a), remainder};
  if (a.is_point() || b.is_point()) return between(a.low * b.low, a.high * b.high, remainder);
  const Enclosure alike = between(a.low * b.low, a.high * b.high);
  const Enclosure unlike = between(a.low * b.high, a.high * b.low);
  return {min(alike.low, unlike.low), max(alike.high, unlike.high), remainder};
}

/// A function's row in the table of enclosures.
struct Function {
  enum class Shape { Monotonic, Even, Wave };

  Op op;
  Shape shape;
  /// It is smooth over a range as wide as `reach` plus `reach_per_distance` times the distance from 0.
  double reach;
  double reach_per_distance;
  /// Its domain, or as much as neither overflows nor, since it may be a divisor, underflows.
  double least = -1e300;
  double most = 1e300;
};

/// Near a pole or a branch point, the argument may change by a factor of 8.
constexpr double kNearSingularity = 7;

constexpr auto kFunctions = [] {
  using enum Function::Shape;
  return std::array<Function, 13>{{
      {Op::Exp, Monotonic, 4, 0, -300, 300},
      {Op::Expm1, Monotonic, 4, 0, -1e300, 300},
      {Op::Sinh, Monotonic, 4, 0, -300, 300},
      {Op::Cosh, Even, 4, 0, -300, 300},
      {Op::Tanh, Monotonic, 2.5, 0},
      {Op::Atan, Monotonic, 2.5, kNearSingularity},
      {Op::Asin, Monotonic, 2, 0, -1, 1},
      {Op::Acos, Monotonic, 2, 0, -1, 1},
      {Op::Sin, Wave, 4, 0},
      {Op::Cos, Wave, 4, 0},
      {Op::Sqrt, Monotonic, 0, kNearSingularity, 0},
      {Op::Log, Monotonic, 0, kNearSingularity, 1e-300},
      {Op::Log10, Monotonic, 0, kNearSingularity, 1e-300},
  }};
}();

/// Gives the range of a function of `x` its remainder. That of a smooth one follows from its mean slope.
Enclosure with_remainder(Enclosure y, const Enclosure& x, const Expr& reach,
                         const EnclosureContext& context) {
  const Expr is_smooth = width(x) <= reach;
  context.note(is_smooth);
  const Expr share = is_exact(x) ? 0.0 : select(x.remainder > 0.0, min(x.remainder / width(x), 1.0), 0.0);
  y.remainder = width(y) * select(is_smooth, share, 1.0);
  return y;
}

Enclosure applied(const Function& function, const Expr& argument, const Enclosure& plain,
                  const EnclosureContext& context) {
  const Enclosure x = context.narrow(argument, plain).enclosure;
  const auto at = [&](const Expr& point) {
    const Expr raised = function.least > -1e300 ? max(function.least, point) : point;
    return Expr::apply(function.op, {function.most < 1e300 ? min(function.most, raised) : raised});
  };
  Enclosure y = function.shape == Function::Shape::Even ? between(at(nearest(x)), at(farthest(x)))
                                                        : between(at(x.low), at(x.high));
  if (function.shape == Function::Shape::Wave) {
    // It stays within w^2/8 of its chord, as its curvature is at most 1.
    const Expr bulge = 0.125 * width(x) * width(x);
    y = {max(y.low - bulge, -1.0), min(y.high + bulge, 1.0)};
  }
  const Expr reach = function.reach_per_distance > 0
                         ? fma(nearest(x), function.reach_per_distance, function.reach)
                         : function.reach;
  return with_remainder(y, x, reach, context);
}

/// A divisor that passes through 0 either blows up, which samples show, or cancels, as in sin(x)/x.
Enclosure reciprocal(const Expr& argument, const Enclosure& plain, const EnclosureContext& context) {
  if (plain.is_point()) return Enclosure::point(1.0 / plain.low);
  const auto [x, changes_sign] = context.narrow(argument, plain);
  const Expr side = copysign(1.0, x.low + x.high);
  const Enclosure y =
      between(side / select(nearest(x) > 0.0, nearest(x), 1e-30 * farthest(x)), side / farthest(x));
  return chosen(changes_sign, Enclosure::unknown(),
                with_remainder(y, x, kNearSingularity * nearest(x), context));
}

Enclosure power(const Expr& operation, std::span<const Enclosure> in, const EnclosureContext& context) {
  const Operands& x = operation->operands;
  if (!in[1].is_point()) {
    const Expr logarithm = log(x[0]);
    const Expr exponent = x[1] * logarithm;
    const Enclosure factor =
        in[0].is_point() ? Enclosure::point(logarithm) : enclose(logarithm, in.first(1), context);
    return enclose(exp(exponent), std::array{product(in[1], factor, false)}, context);
  }
  const Enclosure base = context.narrow(x[0], in[0]).enclosure;
  const Expr is_whole = equal(floor(x[1]), x[1]);
  const auto at = [&](const Expr& point) {
    return clamp(pow(select(is_whole, point, max(0.0, point)), x[1]), -1e150, 1e150);
  };
  const Enclosure ends = between(at(base.low), at(base.high));
  const Expr inner = at(clamp(0.0, base.low, base.high));
  const Expr is_polynomial = is_whole && x[1] >= 0.0 && x[1] <= 16.0;
  const Expr reach = nearest(base) * min(kNearSingularity, 2 * kNearSingularity / abs(x[1]));
  return with_remainder({min(ends.low, inner), max(ends.high, inner)}, base,
                        select(is_polynomial, 1e300, reach), context);
}

/// max(a, b) is within the lesser reach of a - b, to either side of 0, of one of its operands.
Enclosure larger(const Expr& gap, const Enclosure& a, const Enclosure& b, const EnclosureContext& context) {
  const Enclosure lead = context.narrow(gap, sum(a, negated(b))).enclosure;
  const Expr depth = max(min(lead.high, -lead.low), 0.0);
  context.note(depth <= 0.0);
  const Expr inherited =
      select(lead.low > 0.0, a.remainder, select(lead.high < 0.0, b.remainder, either(a, b)));
  return {max(a.low, b.low), max(a.high, b.high), fma(depth, context.corner_weight, inherited)};
}

}  // namespace

Enclosure enclose(const Expr& operation, std::span<const Enclosure> in, const EnclosureContext& context) {
  const Operands& x = operation->operands;
  const auto is_square = [&] {
    return x[0].is(x[1]) || (x[0]->kind == Node::Kind::Read && same_element(x[0].node(), x[1].node()));
  };
  switch (operation->op) {
    case Op::Negate: return negated(in[0]);
    case Op::Add: return sum(in[0], in[1]);
    case Op::Subtract: return sum(in[0], negated(in[1]));
    case Op::Multiply: return product(in[0], in[1], is_square());
    case Op::Fma: return sum(product(in[0], in[1], is_square()), in[2]);
    case Op::Divide: return product(in[0], reciprocal(x[1], in[1], context), false);
    case Op::Pow: return power(operation, in, context);
    case Op::Max: return larger(x[0] - x[1], in[0], in[1], context);
    case Op::Min: return negated(larger(x[1] - x[0], negated(in[0]), negated(in[1]), context));
    case Op::Abs:
      return {nearest(in[0]), farthest(in[0]), larger(2.0 * x[0], in[0], negated(in[0]), context).remainder};
    case Op::Select:
      if (in[0].is_point()) return chosen(x[0], in[1], in[2]);
      return {min(in[1].low, in[2].low), max(in[1].high, in[2].high), either(in[1], in[2])};
    default: break;
  }
  const auto* const function = std::ranges::find(kFunctions, operation->op, &Function::op);
  return function != kFunctions.end() ? applied(*function, x[0], in[0], context) : Enclosure::unknown();
}

}  // namespace orrery::ir
