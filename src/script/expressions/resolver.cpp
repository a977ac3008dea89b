#include "script/expressions/resolver.hpp"

#include <fmt/core.h>

#include <cmath>

#include "ensemble/share.hpp"
#include "script/expressions/nodes.hpp"
#include "syntax/limits.hpp"

namespace orrery::script {
namespace {

using syntax::Error;
using syntax::Expr;
using Kind = Expr::Kind;
using Number = std::complex<double>;

// FUNCTIONs are expanded in place, so a short text can stand for a large tree.
constexpr int kDepthLimit = syntax::limits::kExpressionHeight + 1000;
constexpr int kSizeLimit = 2'000'000;

/// The left operand goes first, which fixes the order of random draws.
template <class Operand, class Operation>
auto in_order(Operand left, Operand right, Operation operation) {
  return [left = std::move(left), right = std::move(right), operation] {
    const auto first = left();
    return operation(first, right());
  };
}

template <class Operation>
Real mapped(Real operand, Operation operation) {
  return Real(node::Unary<Operation>{operation, std::move(operand)});
}

/// Whole powers are multiplied out, so that j^2 is exactly -1.
Number complex_power(Number base, Number exponent) {
  const double count = std::abs(exponent.real());
  if (exponent.imag() != 0 || count != std::trunc(count) || count > 64) return std::pow(base, exponent);
  Number product = 1;
  for (int i = 0; i < count; ++i) product *= base;
  return exponent.real() < 0 ? 1.0 / product : product;
}

Scalar complex_operation(const Expr& expr, Complex left, Complex right) {
  const auto of = [&](auto operation) { return in_order(std::move(left), std::move(right), operation); };
  switch (expr.kind) {
    case Kind::Add: return Complex(of(std::plus()));
    case Kind::Subtract: return Complex(of(std::minus()));
    case Kind::Multiply: return Complex(of(std::multiplies()));
    case Kind::Divide:
      return Complex(of([&expr](Number dividend, Number divisor) {
        if (divisor == 0.0) node::divide_by_zero(expr);
        return dividend / divisor;
      }));
    case Kind::Power: return Complex(of(complex_power));
    case Kind::Equal: return Real(of(std::equal_to()));
    case Kind::NotEqual: return Real(of(std::not_equal_to()));
    default: throw Error(expr.where, "this operator needs real numbers", "take Re, Im, Cabs or Arg first");
  }
}

template <Kind kRelation>
constexpr auto kComparison =
    [](const auto& a, const auto& b) { return indicator(*model::formulas::compared(kRelation, a, b)); };

Real real_operation(const Expr& expr, Real left, Real right) {
  const auto of = [&](auto operation) {
    return Real(node::Binary<decltype(operation)>{operation, std::move(left), std::move(right)});
  };
  switch (expr.kind) {
    case Kind::Add: return of(std::plus());
    case Kind::Subtract: return of(std::minus());
    case Kind::Multiply: return of(std::multiplies());
    case Kind::Divide: return Real(node::Quotient{std::move(left), std::move(right), expr});
    case Kind::Less: return of(kComparison<Kind::Less>);
    case Kind::LessEqual: return of(kComparison<Kind::LessEqual>);
    case Kind::Greater: return of(kComparison<Kind::Greater>);
    case Kind::GreaterEqual: return of(kComparison<Kind::GreaterEqual>);
    case Kind::Equal: return of(kComparison<Kind::Equal>);
    case Kind::NotEqual: return of(kComparison<Kind::NotEqual>);
    case Kind::And:
    case Kind::Or: return Real(node::Connective{std::move(left), std::move(right), expr.kind == Kind::Or});
    case Kind::Power:
      if (const double exponent = expr.operands[1].number; model::formulas::multiplied_out(1.0, exponent))
        return mapped(std::move(left),
                      [exponent](const auto& x) { return *model::formulas::multiplied_out(x, exponent); });
      return Real(node::Call{
          keeping_missing(*frontend::find_builtin("pow")), {std::move(left), std::move(right)}, expr});
    default: throw Error(expr.where, "`&` belongs in a MATRIX statement", "join conditions with `and`");
  }
}

/// Out of line, since a long sum recurses through its caller once for each term.
[[gnu::noinline]] Scalar binary(const Expr& expr, Scalar& left, Scalar& right) {
  if (expr.kind == Kind::Complex) {
    return Complex(in_order(require_real(std::move(left), expr.operands[0]),
                            require_real(std::move(right), expr.operands[1]),
                            [](double x, double y) { return Number(x, y); }));
  }
  if (left.is_complex() || right.is_complex())
    return complex_operation(expr, std::move(left).as_complex(), std::move(right).as_complex());
  return real_operation(expr, std::move(left.real), std::move(right.real));
}

[[noreturn, gnu::noinline]] void too_large(const Expr& expr) {
  throw Error(expr.where, "with its functions expanded, this expression is too large",
              "split it into several statements");
}

Error needs_subscript(const Expr& name, const model::Symbol& array) {
  if (array.replicated) {
    return {name.where, fmt::format("'{}' has a value for each replica", name.name),
            fmt::format("take a statistic, as in mean({0}), or one replica, as in {0}[1]", name.name)};
  }
  return {name.where, fmt::format("'{}' is an array, and a single number is needed here", name.name),
          "give it a subscript, or use a Vector or MATRIX statement"};
}

Cell first_of(const model::Symbol& array) {
  return {array.storage->data(), static_cast<algebra::Index>(array.offset)};
}

}  // namespace

Complex Scalar::as_complex() && {
  if (is_complex()) return std::move(complex);
  return [part = std::move(real)] { return Number(part()); };
}

Real require_real(Scalar value, const Expr& expr) {
  if (value.is_complex()) {
    throw Error(expr.where, fmt::format("{} is complex, and a real number is needed here", to_string(expr)),
                "take Re, Im, Cabs or Arg of it, or declare its target COMPLEX");
  }
  return std::move(value.real);
}

Scalar Resolver::any(const Expr& expr) {
  if (++depth_ > kDepthLimit || ++size_ > kSizeLimit) too_large(expr);
  Scalar (Resolver::*part)(const Expr&) = expr.operands.size() == 2 ? &Resolver::operation : &Resolver::unary;
  if (expr.kind == Kind::Name) part = &Resolver::name;
  if (expr.kind == Kind::Element) part = &Resolver::element;
  if (expr.kind == Kind::Call) part = &Resolver::call;
  Scalar value = expr.kind == Kind::Number ? Real(expr.number) : (this->*part)(expr);
  --depth_;
  return value;
}

Real Resolver::real(const Expr& expr) { return require_real(any(expr), expr); }

Variable Resolver::defined(const Expr& name) {
  Variable found = variable(name);
  if (!found.symbol->defined() && found.symbol != target_ &&
      !frontend::Workspace::is_system(found.symbol->name)) {
    throw session_.workspace.undefined(found.symbol->name, name.where);
  }
  return found;
}

model::Symbol& Resolver::array(const Expr& name) {
  if (name.kind == Kind::Name || name.kind == Kind::Transpose) {
    const Variable found = defined(name);
    if (found.is_array() && found.type != Variable::Type::Complex) {
      if (found.symbol->has_gaps()) throw model::gaps_error(*found.symbol, name.where);
      session_.simulator.share().complete(*found.symbol->storage, name.where);
      return *found.symbol;
    }
  }
  throw Error(name.where, fmt::format("{} is not a real array", to_string(name)), "declare one with ARRAY");
}

Scalar Resolver::name(const Expr& expr) {
  if (const model::Symbol* own = expr.name == "eof" ? variable(expr).symbol : nullptr; own && !own->defined())
    return Real(
        [own, &eof = session_.eof] { return own->defined() ? own->value : static_cast<double>(eof); });
  const Variable found = defined(expr);
  if (found.is_array()) throw needs_subscript(expr, *found.symbol);
  if (found.type != Variable::Type::Complex) return Real(&found.symbol->value);
  return Complex([cell = found.complex_elements().data()] { return *cell; });
}

node::Subscripts Resolver::subscripts(const Expr& element, const Variable& array, std::size_t skipped) {
  const model::Symbol& symbol = *array.symbol;
  if (!array.is_array()) {
    throw Error(element.where, fmt::format("'{}' is not an array", element.name),
                fmt::format("declare it first, as in ARRAY {}[10]", element.name));
  }
  if (element.operands.size() + skipped != symbol.shape.size()) {
    throw Error(element.where,
                fmt::format("{} has the wrong number of subscripts for {}", to_string(element),
                            declaration_of(symbol)),
                symbol.replicated ? "the first subscript is the replica" : "");
  }
  node::Subscripts place{element, symbol};
  for (const Expr& subscript : element.operands)
    place.axes.push_back({real(subscript), symbol.shape[skipped++]});
  return place;
}

Scalar Resolver::element(const Expr& expr) {
  const Variable array = defined(expr);
  node::Subscripts place = subscripts(expr, array);
  if (array.type == Variable::Type::Complex) {
    return Complex([elements = array.complex_elements(), place = std::move(place)] {
      return elements[place.evaluate()];
    });
  }
  if (array.symbol->replicated) {
    return Real([&symbol = *array.symbol, share = session_.simulator.share(), place = std::move(place)] {
      return share.get(*symbol.storage, symbol.place_of(place.evaluate()));
    });
  }
  return Real(node::Element{first_of(*array.symbol), std::move(place)});
}

Scalar Resolver::operation(const Expr& expr) {
  Scalar left = any(expr.operands[0]);
  Scalar right = any(expr.operands[1]);
  return binary(expr, left, right);
}

Scalar Resolver::unary(const Expr& expr) {
  if (expr.kind == Kind::Not)
    return mapped(real(expr.operands[0]), [](const auto& x) { return indicator(!(x > 0.0)); });
  if (expr.kind != Kind::Negate) {
    throw Error(expr.where,
                fmt::format("{} is an array, and a single number is needed here", to_string(expr)),
                "use it in a Vector or MATRIX statement");
  }
  Scalar value = any(expr.operands[0]);
  if (value.is_complex()) return Complex([operand = std::move(value.complex)] { return -operand(); });
  return mapped(std::move(value.real), std::negate());
}

Action Resolver::assign(const Expr& target, const Expr& value) {
  const Variable found = variable(target);
  if (target.kind == Kind::Name) target_ = found.symbol;
  Scalar resolved = any(value);
  return store(target, found.type == Variable::Type::Complex ? std::move(resolved)
                                                             : require_real(std::move(resolved), value));
}

Action Resolver::store(const Expr& target, Scalar value) {
  const Variable found = variable(target);
  model::Symbol& symbol = *found.symbol;
  if (found.type == Variable::Type::Integer)
    value = mapped(std::move(value.real), [](const auto& x) { return model::formulas::rounded(x); });
  if (target.kind == Kind::Element || (symbol.replicated && symbol.shape.size() == 1)) {
    return store_element(target, std::move(value));
  }
  if (found.is_array()) throw needs_subscript(target, symbol);
  if (found.type == Variable::Type::Complex) {
    return [cell = found.complex_elements().data(), compute = std::move(value).as_complex()] {
      *cell = compute();
    };
  }
  return node::Assignment{symbol, std::move(value.real)};
}

Action Resolver::store_element(const Expr& target, Scalar value) {
  const Variable array = variable(target);
  const model::Symbol& symbol = *array.symbol;
  const bool every_replica = symbol.replicated && target.operands.size() + 1 == symbol.shape.size();
  node::Subscripts place = subscripts(target, array, every_replica ? 1 : 0);
  if (array.type == Variable::Type::Complex) {
    return [elements = array.complex_elements(), place = std::move(place),
            compute = std::move(value).as_complex()] { elements[place.evaluate()] = compute(); };
  }
  if (!symbol.replicated)
    return node::ElementAssignment{{first_of(symbol), std::move(place)}, std::move(value.real)};
  return [&symbol, every_replica, share = session_.simulator.share(), place = std::move(place),
          compute = std::move(value.real)] {
    const double number = compute();
    if (every_replica) return share.fill(*symbol.storage, {&number, 1}, symbol.offset + place.evaluate());
    share.set(*symbol.storage, symbol.place_of(place.evaluate()), number);
  };
}

Action Resolver::bind(const std::string& name, const Expr& argument, Scope& scope) {
  if (argument.kind == Kind::Name && variable(argument).is_array()) {
    scope[name] = variable(argument);
    return {};
  }
  Scalar value = any(argument);
  Variable& dummy = scope[name] =
      Variable::local(name, value.is_complex() ? Variable::Type::Complex : Variable::Type::Real);
  if (value.is_complex())
    return [dummy, compute = std::move(value.complex)] { dummy.complex_elements()[0] = compute(); };
  return node::Binding{dummy, std::move(value.real)};
}

}  // namespace orrery::script
