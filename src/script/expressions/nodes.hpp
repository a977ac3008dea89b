#pragma once

#include <bit>
#include <cmath>
#include <vector>

#include "frontend/missing.hpp"
#include "model/formulas.hpp"
#include "script/expressions/emitter.hpp"
#include "script/expressions/evaluator.hpp"
#include "script/expressions/variable.hpp"

/// What each real node means, on a machine `m`. Operands go from left to right, which fixes the order of
/// random draws. A truth value is 0 or 1, and a condition holds when it is positive.
namespace orrery::script::node {

template <class Machine>
using Number = typename Machine::Number;

[[noreturn]] void divide_by_zero(const syntax::Expr& quotient);
/// After a result that is not finite: throws if an argument is outside the function's domain.
void check_domain(const frontend::Builtin& builtin, const Arguments<ir::Word>& arguments, double result,
                  const syntax::Expr& call);

template <class Operation>
struct Unary {
  auto operator()(auto& m) const { return operation(m(operand)); }

  Operation operation;
  Real operand;
};

template <class Operation>
struct Binary {
  auto operator()(auto& m) const {
    const auto first = m(left);
    return operation(first, m(right));
  }

  Operation operation;
  Real left;
  Real right;
};

struct Quotient {
  auto operator()(auto& m) const {
    const auto dividend = m(left);
    const auto divisor = m(right);
    m.expect(!equal(divisor, 0.0), [this] { divide_by_zero(text); });
    return dividend / divisor;
  }

  Real left;
  Real right;
  const syntax::Expr& text;
};

/// `and` or `or`. The right side counts only if the left one does not decide.
struct Connective {
  auto operator()(auto& m) const {
    const auto first = m(left) > 0.0;
    const auto second = m.only_if(is_or ? !first : first, [&] { return m(right) > 0.0; });
    return indicator(is_or ? first || second : first && second);
  }

  Real left;
  Real right;
  bool is_or;
};

/// `comp`. Only the side that is chosen counts, so the other may be undefined.
struct Choice {
  auto operator()(auto& m) const {
    const auto x = m(selector);
    const auto is_plus = x > 0.0;
    const auto if_minus = m.only_if(!is_plus, [&] { return m(minus); });
    const auto chosen = select(is_plus, m.only_if(is_plus, [&] { return m(plus); }), if_minus);
    return keeps_missing ? frontend::unless_missing(std::span(&x, 1), chosen) : chosen;
  }

  Real selector;
  Real minus;
  Real plus;
  bool keeps_missing;
};

template <class M>
Number<M> checked(M& m, const frontend::Builtin& builtin, const Arguments<Number<M>>& arguments,
                  const syntax::Expr& call) {
  const Number<M> result = m.apply(builtin, arguments);
  m.expect(
      abs(result) < HUGE_VAL,
      [&](const auto& given, auto y) { check_domain(builtin, given, y.real(), call); }, arguments, result);
  return result;
}

struct Call {
  template <class M>
  auto operator()(M& m) const {
    Arguments<Number<M>> values;
    for (std::size_t i = 0; i < arguments.size(); ++i) values[i] = m(arguments[i]);
    return checked(m, builtin, values, text);
  }

  const frontend::Builtin& builtin;
  std::vector<Real> arguments;
  const syntax::Expr& text;
};

/// `ran()` or `gauss()`
struct Draw {
  auto operator()(auto& m) const {
    const auto first = m.uniform(random);
    return is_normal ? model::formulas::normal(first, m.uniform(random)) : model::formulas::symmetric(first);
  }

  model::Random& random;
  bool is_normal;
};

/// The last argument of a built-in that `draws`.
struct Uniform {
  auto operator()(auto& m) const { return m.uniform(random); }

  model::Random& random;
};

/// The node holds the dummy argument, which so lives as long as the tree that reads it.
struct Binding {
  void operator()(auto& m) const { m.bind(&dummy.symbol->value, m(argument)); }

  Variable dummy;
  Real argument;
};

/// A FUNCTION in place of its call.
struct Expansion {
  auto operator()(auto& m) const {
    for (const Action& binding : bindings) m(binding);
    return m(body);
  }

  std::vector<Action> bindings;
  Real body;
};

/// The Int that counts from 0 where `subscript` counts from 1. It is truncated, unless it is within rounding
/// of a whole number. Below 1, or if it is not a number, the result is beyond any array's end.
template <class T>
T offset_of(const T& subscript) {
  const T whole = fma(subscript, 1 + 1e-13, -0.5) + 0x1p52;
  return int_add(bits(whole), T::integer(-std::bit_cast<ir::Int>(0x1p52 + 1)));
}

/// The place of an element in its array, in row-major order.
struct Subscripts {
  struct Axis {
    Real subscript;
    std::size_t extent;
  };

  template <class M>
  auto operator()(M& m) const {
    using T = Number<M>;
    T index = T::integer(0);
    for (const Axis& axis : axes) {
      const T subscript = m(axis.subscript);
      const T offset = offset_of(subscript);
      const T extent = T::integer(axis.extent);
      m.expect(
          T::template apply<ir::Op::IntLess>(offset, extent), [&](auto x) { out_of_range(axis, x.real()); },
          subscript);
      // Compiled code loads the element before it tests the bounds.
      index = int_add(int_times(index, extent),
                      T::template apply<ir::Op::IntMin>(offset, T::integer(axis.extent - 1)));
    }
    return index;
  }

  [[nodiscard]] std::size_t evaluate() const {
    Evaluator m;
    return (*this)(m).raw;
  }
  [[noreturn]] void out_of_range(const Axis& axis, double subscript) const;

  const syntax::Expr& text;
  const model::Symbol& array;
  std::vector<Axis> axes;
};

struct Element {
  auto operator()(auto& m) const { return m.load(first, subscripts(m)); }

  Cell first;
  Subscripts subscripts;
};

struct Assignment {
  void operator()(auto& m) const { m.assign(target, m(value)); }

  model::Symbol& target;
  Real value;
};

struct ElementAssignment {
  void operator()(auto& m) const {
    const auto number = m(value);
    m.assign(target.first, target.subscripts(m), number);
  }

  Element target;
  Real value;
};

}  // namespace orrery::script::node
