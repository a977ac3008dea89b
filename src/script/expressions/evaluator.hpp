#pragma once

#include <array>

#include "frontend/builtins.hpp"
#include "ir/word.hpp"
#include "model/random.hpp"
#include "script/expressions/tree.hpp"

namespace orrery::script {

template <class Number>
using Arguments = std::array<Number, frontend::kMostArguments>;

/// The machine that computes a node at once. The Emitter has the same members.
struct Evaluator {
  using Number = ir::Word;

  Number operator()(const Real& x) const { return x(); }
  void operator()(const Action& action) const { action(); }

  static Number zero() { return 0.0; }
  static Number uniform(model::Random& random) { return random.uniform(); }
  static Number apply(const frontend::Builtin& builtin, const Arguments<Number>& arguments) {
    return builtin.evaluate(arguments.data());
  }

  /// Unless `condition` holds, calls `otherwise` with the `values`. That usually throws.
  template <class Otherwise, class... Numbers>
  static void expect(Number condition, Otherwise otherwise, const Numbers&... values) {
    if (condition.raw == 0) [[unlikely]]
      otherwise(values...);
  }

  /// The same for a `usual` way that need not be taken otherwise.
  template <class Usual, class Otherwise>
  static void either(Number condition, Usual usual, Otherwise otherwise) {
    condition.raw != 0 ? usual() : otherwise();
  }

  /// A value whose faults and draws count only if `condition` holds. Otherwise it may be any.
  template <class Value>
  static Number only_if(Number condition, Value value) {
    return condition.raw != 0 ? value() : condition;
  }

  static Number load(Cell first, Number index) { return first.storage[first.offset + index.raw]; }
  /// Gives a dummy argument its value for the rest of the statement.
  static void bind(double* dummy, Number value) { *dummy = value.real(); }

  // A statement ends with one `assign`.
  static void assign(model::Symbol& scalar, Number value) { scalar.set(value.real()); }
  static void assign(Cell first, Number index, Number value) {
    first.storage[first.offset + index.raw] = value.real();
  }
  static void assign(const Matrix& target, const algebra::Matrix& value) {
    if (value != target.place) algebra::copy(value, target.place);
  }

  // Matrices. Each operation leaves its value at `result`. Only `copy` and `multiply` take a transpose.

  using View = algebra::Matrix;

  struct Elements {
    Number operator[](algebra::Index k) const { return data[k]; }
    const double* data;
  };

  const View& operator()(const Matrix& matrix) const {
    if (matrix.tree) matrix.tree();
    return matrix.place;
  }

  /// Row after row.
  static Elements elements(const View& matrix) { return {matrix.data}; }
  static void copy(const View& matrix, const View& result) { algebra::copy(matrix, result); }
  static void multiply(const View& left, const View& right, const View& result,
                       algebra::Resources resources) {
    algebra::multiply(left, right, result, resources);
  }

  template <std::size_t kCount>
  static const View& list(const View& result, const std::array<Number, kCount>& elements) {
    double* const values = result.data;
#pragma GCC unroll 16
    for (std::size_t k = 0; k < kCount; ++k) values[k] = elements[k].real();
    return result;  // NOLINT(bugprone-return-const-ref-from-parameter): the tree owns the view
  }

  template <class Element>
  static void generate(const View& result, Element element, bool backwards = false) {
    for (algebra::Index size = result.size(), i = 0; i < size; ++i) {
      const algebra::Index k = backwards ? size - 1 - i : i;
      result.data[k] = element(k).real();
    }
  }

  template <class Operation>
  static void map(const View& operand, const View& result, Operation operation) {
    fill(result, [=, x = elements(operand)](auto k) { return operation(x[k]); });
  }

  /// An operand of one element stands for as many as the result has.
  template <class Operation>
  static void map(const View& left, const View& right, const View& result, Operation operation) {
    const Elements x = elements(left);
    const Elements y = elements(right);
    if (left.size() < result.size())
      return map(right, result, [=, a = x[0]](auto b) { return operation(a, b); });
    if (right.size() < result.size())
      return map(left, result, [=, b = y[0]](auto a) { return operation(a, b); });
    fill(result, [=](auto k) { return operation(x[k], y[k]); });
  }

 private:
  template <class Element>
  static void fill(const View& result, Element element) {
    double* const values = result.data;
    const algebra::Index size = result.size();
#pragma omp simd
    for (algebra::Index k = 0; k < size; ++k) values[k] = element(k).real();
  }
};

}  // namespace orrery::script
