#include "script/expressions/compiler.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "ensemble/share.hpp"
#include "ir/word.hpp"
#include "model/formulas.hpp"
#include "runtime/breakdown.hpp"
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

[[noreturn]] void divide_by_zero(const Expr& quotient) {
  throw runtime::Breakdown(quotient.where, "division by zero",
                           fmt::format("{} is 0 here", to_string(quotient.operands[1])));
}

/// The left operand goes first, which fixes the order of random draws.
template <class Result, class Operand, class Operation>
Result combine(Operand left, Operand right, Operation operation) {
  return Result([left = std::move(left), right = std::move(right), operation] {
    const auto first = left();
    return operation(first, right());
  });
}

/// What real and complex numbers have in common. Nothing for other operators.
template <class T>
std::optional<Value> arithmetic(const Expr& expr, T& left, T& right) {
  const auto of = [&](auto operation) { return combine<T>(std::move(left), std::move(right), operation); };
  const auto test = [&](auto relation) { return combine<Real>(std::move(left), std::move(right), relation); };
  switch (expr.kind) {
    case Kind::Add: return of(std::plus());
    case Kind::Subtract: return of(std::minus());
    case Kind::Multiply: return of(std::multiplies());
    case Kind::Divide:
      return of([&expr](auto dividend, auto divisor) {
        if (divisor == 0.0) divide_by_zero(expr);
        return dividend / divisor;
      });
    case Kind::Equal: return test(std::equal_to());
    case Kind::NotEqual: return test(std::not_equal_to());
    default: return std::nullopt;
  }
}

/// Whole powers are multiplied out, so that j^2 is exactly -1.
Number complex_power(Number base, Number exponent) {
  const double count = std::abs(exponent.real());
  if (exponent.imag() != 0 || count != std::trunc(count) || count > 64) return std::pow(base, exponent);
  Number product = 1;
  for (int i = 0; i < count; ++i) product *= base;
  return exponent.real() < 0 ? 1.0 / product : product;
}

Value complex_operation(const Expr& expr, Complex left, Complex right) {
  if (std::optional<Value> result = arithmetic(expr, left, right)) return std::move(*result);
  if (expr.kind == Kind::Power) return combine<Complex>(std::move(left), std::move(right), complex_power);
  throw Error(expr.where, "this operator needs real numbers", "take Re, Im, Cabs or Arg first");
}

Value real_operation(const Expr& expr, Real left, Real right, const frontend::Workspace& workspace) {
  if (std::optional<Value> result = arithmetic(expr, left, right)) return std::move(*result);
  const auto of = [&](auto operation) { return combine<Real>(std::move(left), std::move(right), operation); };
  switch (expr.kind) {
    case Kind::Less: return of(std::less());
    case Kind::LessEqual: return of(std::less_equal());
    case Kind::Greater: return of(std::greater());
    case Kind::GreaterEqual: return of(std::greater_equal());
    case Kind::And:
      return Real([a = std::move(left), b = std::move(right)] { return holds(a()) && holds(b()); });
    case Kind::Or:
      return Real([a = std::move(left), b = std::move(right)] { return holds(a()) || holds(b()); });
    case Kind::Power:
      if (const double exponent = expr.operands[1].number; model::formulas::multiplied_out(1.0, exponent))
        return Real([base = std::move(left), exponent] {
          return *model::formulas::multiplied_out(base(), exponent);
        });
      return of([&expr, &power = builtin_of(expr, workspace)](double base, double exponent) {
        return apply(power, std::array{base, exponent}.data(), expr.where);
      });
    default: throw Error(expr.where, "`&` belongs in a MATRIX statement", "join conditions with `and`");
  }
}

/// Out of line, since a long sum recurses through its caller once for each term.
[[gnu::noinline]] Value binary(const Expr& expr, Value& left, Value& right,
                               const frontend::Workspace& workspace) {
  if (expr.kind == Kind::Complex) {
    return combine<Complex>(require_real(std::move(left), expr.operands[0]),
                            require_real(std::move(right), expr.operands[1]),
                            [](double x, double y) { return Number(x, y); });
  }
  if (left.is_complex() || right.is_complex()) {
    return complex_operation(expr, std::move(left).as_complex(), std::move(right).as_complex());
  }
  return real_operation(expr, std::move(left.real), std::move(right.real), workspace);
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

}  // namespace

class Compiler::Index {
 public:
  struct Subscript {
    Real value;
    std::size_t extent;
  };

  std::size_t operator()() const {
    std::size_t place = 0;
    for (const Subscript& subscript : subscripts) {
      const double value = subscript.value();
      const std::size_t offset = offset_of<ir::Word>(value).raw;
      if (offset >= subscript.extent) out_of_range(subscript, model::whole(value));
      place = place * subscript.extent + offset;
    }
    return place;
  }

  const Expr& element;
  const model::Symbol& array;
  std::vector<Subscript> subscripts;

 private:
  [[noreturn]] void out_of_range(const Subscript& subscript, double value) const {
    throw Error(element.operands[&subscript - subscripts.data()].where,
                fmt::format("subscript {} is outside {}", value, declaration_of(array)),
                fmt::format("this subscript goes from 1 to {}", subscript.extent));
  }
};

Complex Value::as_complex() && {
  if (is_complex()) return std::move(complex);
  return [part = std::move(real)] { return Number(part()); };
}

Real require_real(Value value, const Expr& expr) {
  if (value.is_complex()) {
    throw Error(expr.where, fmt::format("{} is complex, and a real number is needed here", to_string(expr)),
                "take Re, Im, Cabs or Arg of it, or declare its target COMPLEX");
  }
  return std::move(value.real);
}

Value Compiler::any(const Expr& expr) {
  if (++depth_ > kDepthLimit || ++size_ > kSizeLimit) too_large(expr);
  Value (Compiler::*part)(const Expr&) = expr.operands.size() == 2 ? &Compiler::operation : &Compiler::unary;
  if (expr.kind == Kind::Name) part = &Compiler::name;
  if (expr.kind == Kind::Element) part = &Compiler::element;
  if (expr.kind == Kind::Call) part = &Compiler::call;
  Value value = expr.kind == Kind::Number ? Real(expr.number) : (this->*part)(expr);
  --depth_;
  return value;
}

Real Compiler::real(const Expr& expr) { return require_real(any(expr), expr); }

Variable Compiler::defined(const Expr& name) {
  Variable found = variable(name);
  if (!found.symbol->defined() && found.symbol != target_ &&
      !frontend::Workspace::is_system(found.symbol->name)) {
    throw session_.workspace.undefined(found.symbol->name, name.where);
  }
  return found;
}

model::Symbol& Compiler::array(const Expr& name) {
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

Value Compiler::name(const Expr& expr) {
  if (expr.name == "eof" && !variable(expr).symbol->defined())
    return Real([&eof = session_.eof] { return eof; });
  const Variable found = defined(expr);
  if (found.is_array()) throw needs_subscript(expr, *found.symbol);
  if (found.type != Variable::Type::Complex) return Real(&found.symbol->value);
  return Complex([cell = found.complex_elements().data()] { return *cell; });
}

Compiler::Index Compiler::index(const Expr& element, const Variable& array, std::size_t skipped) {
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
  Index place{element, symbol};
  for (const Expr& subscript : element.operands)
    place.subscripts.push_back({real(subscript), symbol.shape[skipped++]});
  return place;
}

Value Compiler::element(const Expr& expr) {
  const Variable array = defined(expr);
  Index place = index(expr, array);
  if (array.type == Variable::Type::Complex) {
    return Complex(
        [elements = array.complex_elements(), place = std::move(place)] { return elements[place()]; });
  }
  if (array.symbol->replicated) {
    return Real([&symbol = *array.symbol, share = session_.simulator.share(), place = std::move(place)] {
      return share.get(*symbol.storage, symbol.place_of(place()));
    });
  }
  return Real([elements = array.symbol->elements(), place = std::move(place)] { return elements[place()]; });
}

Value Compiler::operation(const Expr& expr) {
  Value left = any(expr.operands[0]);
  Value right = any(expr.operands[1]);
  return binary(expr, left, right, session_.workspace);
}

Value Compiler::unary(const Expr& expr) {
  if (expr.kind == Kind::Not) return Real([operand = real(expr.operands[0])] { return !holds(operand()); });
  if (expr.kind != Kind::Negate) {
    throw Error(expr.where,
                fmt::format("{} is an array, and a single number is needed here", to_string(expr)),
                "use it in a Vector or MATRIX statement");
  }
  Value value = any(expr.operands[0]);
  if (value.is_complex()) return Complex([operand = std::move(value.complex)] { return -operand(); });
  return Real([operand = std::move(value.real)] { return -operand(); });
}

Action Compiler::assign(const Expr& target, const Expr& value) {
  const Variable found = variable(target);
  if (target.kind == Kind::Name) target_ = found.symbol;
  Value compiled = any(value);
  return store(target, found.type == Variable::Type::Complex ? std::move(compiled)
                                                             : require_real(std::move(compiled), value));
}

Action Compiler::store(const Expr& target, Value value) {
  const Variable found = variable(target);
  model::Symbol& symbol = *found.symbol;
  if (found.type == Variable::Type::Integer) {
    value = Real([found, exact = std::move(value.real)] { return found.convert(exact()); });
  }
  if (target.kind == Kind::Element || (symbol.replicated && symbol.shape.size() == 1)) {
    return store_element(target, std::move(value));
  }
  if (found.is_array()) throw needs_subscript(target, symbol);
  if (found.type == Variable::Type::Complex) {
    return [cell = found.complex_elements().data(), compute = std::move(value).as_complex()] {
      *cell = compute();
    };
  }
  return [&symbol, compute = std::move(value.real)] { symbol.set(compute()); };
}

Action Compiler::store_element(const Expr& target, Value value) {
  const Variable array = variable(target);
  const model::Symbol& symbol = *array.symbol;
  const bool every_replica = symbol.replicated && target.operands.size() + 1 == symbol.shape.size();
  Index place = index(target, array, every_replica ? 1 : 0);
  if (array.type == Variable::Type::Complex) {
    return [elements = array.complex_elements(), place = std::move(place),
            compute = std::move(value).as_complex()] { elements[place()] = compute(); };
  }
  if (!symbol.replicated) {
    return [elements = symbol.elements(), place = std::move(place), compute = std::move(value.real)] {
      elements[place()] = compute();
    };
  }
  return [&symbol, every_replica, share = session_.simulator.share(), place = std::move(place),
          compute = std::move(value.real)] {
    const double number = compute();
    if (every_replica) return share.fill(*symbol.storage, {&number, 1}, symbol.offset + place());
    share.set(*symbol.storage, symbol.place_of(place()), number);
  };
}

Action Compiler::bind(const std::string& name, const Expr& argument, Scope& scope) {
  if (argument.kind == Kind::Name && variable(argument).is_array()) {
    scope[name] = variable(argument);
    return [] {};
  }
  Value value = any(argument);
  // The action holds the dummy, which so lives as long as the closures that read it.
  Variable& dummy = scope[name] =
      Variable::local(name, value.is_complex() ? Variable::Type::Complex : Variable::Type::Real);
  if (value.is_complex())
    return [dummy, compute = std::move(value.complex)] { dummy.complex_elements()[0] = compute(); };
  return [dummy, compute = std::move(value.real)] { dummy.symbol->value = compute(); };
}

}  // namespace orrery::script
