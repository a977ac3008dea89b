// The script's MATRIX statement. It is compiled to steps on fixed memory, so that a pass allocates nothing.

#include "algebra/matrix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "engines/tiered_code.hpp"
#include "runtime/breakdown.hpp"
#include "script/expressions/compiler.hpp"
#include "script/statements.hpp"

namespace orrery::script {
namespace {

using algebra::Index;
using algebra::Matrix;
using syntax::Error;
using syntax::Expr;
using Kind = Expr::Kind;

/// A vector is a column.
Matrix view(const Expr& name, const Context& context) {
  const model::Symbol& array = context.array(name);
  if (array.shape.size() > 2)
    throw Error(name.where, fmt::format("{} is not a matrix", declaration_of(array)));
  const auto rows = static_cast<Index>(array.shape[0]);
  return {array.elements().data(), rows, static_cast<Index>(array.size()) / rows};
}

std::span<double> elements_of(const Matrix& dense) { return {dense.data, dense.data + dense.size()}; }

std::string shape_of(const Matrix& matrix) { return fmt::format("{} by {}", matrix.rows, matrix.columns); }

bool have_one_shape(const Matrix& a, const Matrix& b) { return a.rows == b.rows && a.columns == b.columns; }

bool overlap(const Matrix& a, const Matrix& b) {
  return std::less()(a.data, b.data + b.size()) && std::less()(b.data, a.data + a.size());
}

Error mismatch(syntax::Location where, const Matrix& left, const Matrix& right) {
  return {where,
          fmt::format("these matrices do not fit: one is {}, the other {}", shape_of(left), shape_of(right))};
}

template <class Element>
void fill(const Matrix& dense, Element element) {
  double* const values = dense.data;
  const Index size = dense.size();
#pragma omp simd
  for (Index i = 0; i < size; ++i) values[i] = element(i);
}

/// All are dense, and an operand of one element stands for as many as the result has.
template <class Operation>
Action pairwise(const Matrix& left, const Matrix& right, const Matrix& result, Operation operation) {
  const double* const x = left.data;
  const double* const y = right.data;
  if (left.size() < result.size())
    return [=] { fill(result, [=, one = *x](Index i) { return operation(one, y[i]); }); };
  if (right.size() < result.size())
    return [=] { fill(result, [=, one = *y](Index i) { return operation(x[i], one); }); };
  return [=] { fill(result, [=](Index i) { return operation(x[i], y[i]); }); };
}

/// A scalar is a 1 by 1 matrix, which fits any other.
class MatrixCompiler {
 public:
  MatrixCompiler(const syntax::Assignment& node, const Context& context)
      : node_(node),
        context_(context),
        target_(view(node.target, context)),
        resources_{static_cast<int>(engines::wanted_threads(context.session.simulator.settings())),
                   context.session.simulator.settings().cpu.empty()} {}

  Action compile() && {
    if (is_scalar(node_.value)) {
      // So `MATRIX C = 1` is the unit matrix.
      return [target = target_, compute = Compiler(context_).real(node_.value)] {
        const double value = compute();
        std::ranges::fill(elements_of(target), 0.0);
        for (Index i = 0; i < std::min(target.rows, target.columns); ++i) target(i, i) = value;
      };
    }
    Matrix value = evaluate(node_.value);
    if (!have_one_shape(value, target_)) throw mismatch(node_.target.where, target_, value);
    if (value != target_) {
      if (overlap(value, target_)) value = copied(value);
      steps_.emplace_back([value, target = target_] { algebra::copy(value, target); });
    }
    return [steps = std::move(steps_), rooms = std::move(rooms_)] {
      for (const Action& step : steps) step();
    };
  }

 private:
  struct Room {
    std::shared_ptr<ir::Memory> memory;
    bool is_busy;
  };

  static bool is_draw(const Expr& expr) {
    return expr.kind == Kind::Call && (expr.name == "ran" || expr.name == "gauss");
  }
  static bool is_extreme(const Expr& call) {
    return (call.name == "min" || call.name == "max") && call.operands.size() == 1;
  }

  [[nodiscard]] bool is_scalar(const Expr& expr) const {
    if (expr.kind == Kind::Name) return !context_.variable(expr.name).is_array();
    if (expr.kind == Kind::Transpose || is_draw(expr)) return false;
    const bool statistic = expr.kind == Kind::Call && expr.name != "$In" &&
                           (frontend::find_builtin(expr.name) == nullptr || is_extreme(expr));
    // From the right, since a long sum leans to the left.
    return statistic || expr.kind == Kind::Element ||
           std::all_of(expr.operands.rbegin(), expr.operands.rend(),
                       [this](const Expr& operand) { return is_scalar(operand); });
  }

  /// Memory for a partial result. All statements share it, as none keeps anything there.
  Matrix temporary(Index rows, Index columns) {
    const double size = static_cast<double>(rows) * static_cast<double>(columns);
    const auto fits = [&](const Room& room) {
      return !room.is_busy && static_cast<double>(room.memory->size()) >= size;
    };
    auto room = std::ranges::find_if(rooms_, fits);
    if (room == rooms_.end()) {
      std::weak_ptr<ir::Memory>& shared = context_.session.matrix_rooms[rooms_.size()];
      room = rooms_.insert(room, {shared.lock(), false});
      if (room->memory == nullptr || !fits(*room))
        shared = room->memory = frontend::Workspace::allocate(size, context_.where());
    }
    room->is_busy = true;
    return {room->memory->data(), rows, columns};
  }

  void release(const Matrix& operand) {
    for (Room& room : rooms_) room.is_busy = room.is_busy && room.memory->data() != operand.data;
  }

  /// For a step that cannot fail. The last one may write straight to the target.
  Matrix result_of(const Expr& expr, Index rows, Index columns, bool spares_operands) {
    const bool is_last = &expr == &node_.value && have_one_shape({nullptr, rows, columns}, target_);
    return is_last && spares_operands ? target_ : temporary(rows, columns);
  }

  Matrix copied(const Matrix& matrix) {
    const Matrix result = temporary(matrix.rows, matrix.columns);
    steps_.emplace_back([matrix, result] { algebra::copy(matrix, result); });
    return result;
  }

  Matrix evaluate(const Expr& expr) {
    if (is_scalar(expr)) return filled(temporary(1, 1), expr);
    if (is_draw(expr)) return filled(result_of(expr, target_.rows, target_.columns, true), expr);
    if (expr.kind == Kind::Name) return view(expr, context_);
    if (expr.kind == Kind::Transpose) return view(expr, context_).transposed();
    std::vector<Matrix> operands;
    operands.reserve(expr.operands.size());
    for (const Expr& operand : expr.operands) operands.push_back(evaluate(operand));
    return combine(expr, operands);
  }

  /// From the last element to the first, as in a segment.
  Matrix filled(const Matrix& result, const Expr& expr) {
    steps_.emplace_back([result, compute = Compiler(context_).real(expr)] {
      for (Index i = result.size(); i-- > 0;) result.data[i] = compute();
    });
    return result;
  }

  [[gnu::noinline]] Matrix combine(const Expr& expr, std::vector<Matrix>& operands) {
    const bool is_product = expr.kind == Kind::Multiply && operands[0].size() > 1 && operands[1].size() > 1;
    for (Matrix& operand : operands) {
      if (!is_product && !operand.is_dense()) operand = copied(operand);
    }
    const Matrix result = is_product           ? product(expr, operands[0], operands[1])
                          : expr.name == "$In" ? inverse(expr, operands)
                                               : elementwise(expr, operands);
    for (const Matrix& operand : operands) release(operand);
    return result;
  }

  Matrix product(const Expr& expr, const Matrix& left, Matrix right) {
    if (left.columns == 1 && right.columns == 1) right = right.transposed();
    if (left.columns != right.rows) throw mismatch(expr.where, left, right);
    const Matrix result =
        result_of(expr, left.rows, right.columns, !overlap(left, target_) && !overlap(right, target_));
    steps_.emplace_back([=, resources = resources_] { algebra::multiply(left, right, result, resources); });
    return result;
  }

  Matrix inverse(const Expr& call, const std::vector<Matrix>& operands) {
    require_arguments(call, 1);
    const Matrix& matrix = operands[0];
    if (matrix.rows != matrix.columns)
      throw Error(call.where, fmt::format("a {} matrix has no inverse", shape_of(matrix)));
    const Matrix result = temporary(matrix.rows, matrix.rows);
    steps_.emplace_back([&call, matrix, result, resources = resources_] {
      if (algebra::invert(matrix, result, resources)) return;
      throw runtime::Breakdown(call.where, fmt::format("{} is singular, or too close to it to invert",
                                                       to_string(call.operands[0])));
    });
    return result;
  }

  Matrix elementwise(const Expr& expr, const std::vector<Matrix>& operands) {
    const Matrix& shape = *std::ranges::max_element(operands, {}, &Matrix::size);
    const auto result = [&](bool may_fail) {
      for (const Matrix& operand : operands) {
        if (operand.size() > 1 && !have_one_shape(operand, shape)) throw mismatch(expr.where, shape, operand);
      }
      const auto is_spared = [&](const Matrix& operand) {
        return operand == target_ || !overlap(operand, target_);
      };
      return result_of(expr, shape.rows, shape.columns,
                       !may_fail && std::ranges::all_of(operands, is_spared));
    };
    const auto each = [&](auto operation) {
      const Matrix values = result(false);
      steps_.push_back(pairwise(operands.front(), operands.back(), values, operation));
      return values;
    };
    switch (expr.kind) {
      case Kind::Negate: return each([](double x, double /*same*/) { return -x; });
      case Kind::Add: return each(std::plus());
      case Kind::Subtract: return each(std::minus());
      case Kind::Multiply: return each(std::multiplies());
      case Kind::Divide:
        steps_.emplace_back([&expr, divisors = elements_of(operands[1])] {
          if (std::ranges::count(divisors, 0.0) > 0) throw runtime::Breakdown(expr.where, "division by zero");
        });
        return each(std::divides());
      case Kind::Call: {
        const frontend::Builtin& builtin = builtin_of(expr, context_.session.workspace);
        return function(expr, builtin, operands, result(true));
      }
      default:
        throw Error(expr.where, "the script's MATRIX statement has no such operation",
                    "it has sums, products, functions of elements, A% and $In(A)");
    }
  }

  Matrix function(const Expr& call, const frontend::Builtin& builtin, const std::vector<Matrix>& operands,
                  const Matrix& result) {
    steps_.emplace_back(
        [&call, &builtin, operands, result, arguments = std::vector<double>(operands.size())]() mutable {
          for (Index i = 0; i < result.size(); ++i) {
            for (std::size_t k = 0; k < operands.size(); ++k)
              arguments[k] = operands[k].data[operands[k].size() == 1 ? 0 : i];
            result.data[i] = apply(builtin, arguments.data(), call.where);
          }
        });
    return result;
  }

  const syntax::Assignment& node_;
  const Context& context_;
  Matrix target_;
  algebra::Resources resources_;
  std::vector<Action> steps_;
  std::vector<Room> rooms_;
};

}  // namespace

Action compile_matrix(const syntax::Assignment& node, const Context& context) {
  if (node.mask || !node.limits.empty())
    throw Error(context.where(), "masks and limits belong in a DYNAMIC segment");
  return MatrixCompiler(node, context).compile();
}

}  // namespace orrery::script
