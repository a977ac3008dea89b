#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "ir/memory.hpp"

#include "algebra/cofactors.hpp"
#include "runtime/breakdown.hpp"
#include "script/expressions/nodes.hpp"

/// What each node of a MATRIX statement means. Its `result` is memory that was set aside for it.
namespace orrery::script::node {

using algebra::Index;
using View = algebra::Matrix;

/// A number for each element, from the last to the first, which is how a segment orders its draws.
struct Filled {
  auto operator()(auto& m) const {
    return m.generate(
        result, [&](Index /*k*/) { return m(element); }, /*backwards=*/true);
  }

  Real element;
  View result;
};

/// A multiple of the unit matrix.
struct Diagonal {
  auto operator()(auto& m) const {
    const auto value = m(factor);
    const Index end = std::min(result.rows, result.columns) * result.columns;
    return m.generate(result, [&, next = Index{0}](Index k) mutable {
      if (k != next || k >= end) return m.zero();
      next += result.columns + 1;
      return value;
    });
  }

  Real factor;
  View result;
};

struct Copy {
  auto operator()(auto& m) const { return m.copy(m(operand), result); }

  Matrix operand;
  View result;
};

/// A column as a row.
struct Row {
  auto operator()(auto& m) const {
    return m.generate(result, [x = m.elements(m(column))](Index k) { return x[k]; });
  }

  Matrix column;
  View result;
};

struct Product {
  auto operator()(auto& m) const {
    const auto& first = m(left);
    return m.multiply(first, m(right), result, resources);
  }

  Matrix left;
  Matrix right;
  algebra::Resources resources;
  View result;
};

struct Negation {
  auto operator()(auto& m) const { return m.map(m(operand), result, std::negate()); }

  Matrix operand;
  View result;
};

template <class Operation>
struct Elementwise {
  auto operator()(auto& m) const {
    const auto& x = m(left);
    const auto& y = m(right);
    if constexpr (std::same_as<Operation, std::divides<>>) {
      const auto divisors = m.elements(y);
      for (Index k = 0; k < right.place.size(); ++k)
        m.expect(!equal(divisors[k], 0.0), [this] { throw runtime::Breakdown(where, "division by zero"); });
    }
    return m.map(x, y, result, operation);
  }

  Operation operation;
  Matrix left;
  Matrix right;
  syntax::Location where;
  View result;
};

struct ElementwiseCall {
  template <class M>
  auto operator()(M& m) const {
    Arguments<typename M::Elements> all{};
    for (std::size_t i = 0; i < operands.size(); ++i) all[i] = m.elements(m(operands[i]));
    return m.generate(result, [&](Index k) {
      Arguments<Number<M>> values;
      for (std::size_t i = 0; i < operands.size(); ++i)
        values[i] = all[i][operands[i].place.size() == 1 ? 0 : k];
      return checked(m, builtin, values, text);
    });
  }

  const frontend::Builtin& builtin;
  std::vector<Matrix> operands;
  const syntax::Expr& text;
  View result;
};

/// By elimination with pivoting.
struct Inverse {
  void operator()() const {
    Evaluator()(operand);
    eliminate();
  }
  void eliminate() const {
    if (algebra::invert(operand.place, result, resources)) return;
    throw runtime::Breakdown(text.where,
                             to_string(text.operands[0]) + " is singular, or too close to it to invert");
  }

  Matrix operand;
  algebra::Resources resources;
  const syntax::Expr& text;
  View result;
};

/// By cofactors, where those are accurate.
template <int kSize>
struct TinyInverse {
  template <class M>
  auto operator()(M& m) const {
    const auto x = m.elements(m(general.operand));
    algebra::Square<Number<M>, kSize> matrix;
#pragma GCC unroll 16
    for (std::size_t k = 0; k < matrix.size(); ++k) matrix[k] = x[k];
    const auto adjugate = algebra::adjugate<kSize>(matrix);
    const auto values = [&] {
      const auto& cofactors = m.list(general.result, adjugate.elements);
      // Adding zero turns -0 into 0.
      return m.map(cofactors, general.result,
                   [scale = adjugate.scale, zero = m.zero()](const auto& y) { return fma(y, scale, zero); });
    };
    return m.either(adjugate.is_accurate, values, [this] { general.eliminate(); });
  }

  Inverse general;
};

struct MatrixAssignment {
  void operator()(auto& m) const { m.assign(target, m(value)); }

  Matrix target;
  Matrix value;
  std::vector<std::shared_ptr<ir::Memory>> rooms;  ///< Of its partial results
};

}  // namespace orrery::script::node
