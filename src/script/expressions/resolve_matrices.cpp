// The script's MATRIX statement. Each partial result has its memory set aside, so a pass allocates nothing.

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "engines/tiered_code.hpp"
#include "script/expressions/matrix_nodes.hpp"
#include "script/expressions/resolver.hpp"
#include "script/statements.hpp"

namespace orrery::script {
namespace {

using algebra::Index;
using node::View;
using syntax::Error;
using syntax::Expr;
using Kind = Expr::Kind;

std::string shape_of(const View& matrix) { return fmt::format("{} by {}", matrix.rows, matrix.columns); }

bool have_one_shape(const View& a, const View& b) { return a.rows == b.rows && a.columns == b.columns; }

bool overlap(const View& a, const View& b) {
  return std::less()(a.data, b.data + b.size()) && std::less()(b.data, a.data + a.size());
}

Error mismatch(syntax::Location where, const View& left, const View& right) {
  return {where,
          fmt::format("these matrices do not fit: one is {}, the other {}", shape_of(left), shape_of(right))};
}

template <class Node>
Matrix matrix_of(Node node) {
  return {node.result, std::move(node)};
}

template <int kSize = 1>
Matrix tiny_inverse(node::Inverse inverse) {
  if constexpr (kSize < algebra::kLargestForCofactors) {
    if (inverse.result.rows > kSize) return tiny_inverse<kSize + 1>(std::move(inverse));
  }
  return {inverse.result, node::TinyInverse<kSize>{std::move(inverse)}};
}

/// A scalar is a 1 by 1 matrix, which fits any other.
class MatrixResolver {
 public:
  MatrixResolver(const syntax::Assignment& text, const Context& context)
      : text_(text),
        context_(context),
        resources_{static_cast<int>(engines::wanted_threads(context.session.simulator.settings())),
                   context.session.simulator.settings().cpu.empty()},
        target_(array(text.target)) {}

  Action resolve() && {
    Matrix value = is_scalar(text_.value)
                       ? matrix_of(node::Diagonal{Resolver(context_).real(text_.value), target_.place})
                       : matrix(text_.value);
    if (!have_one_shape(value.place, target_.place))
      throw mismatch(text_.target.where, target_.place, value.place);
    if (value.place != target_.place && overlap(value.place, target_.place)) value = copied(std::move(value));
    node::MatrixAssignment assignment{target_, std::move(value)};
    for (const Room& room : rooms_) assignment.rooms.push_back(room.memory);
    return assignment;
  }

 private:
  struct Room {
    std::shared_ptr<ir::Memory> memory;
    bool is_busy;
  };

  [[nodiscard]] bool is_draw(const Expr& expr) const {
    if (expr.kind != Kind::Call) return false;
    if (expr.name == "ran" || expr.name == "gauss") return true;
    const frontend::Builtin* builtin = frontend::find_builtin(expr.name);
    return builtin != nullptr && builtin->draws && context_.session.function(expr.name) == nullptr;
  }

  /// `poisson(3)` draws for each element of the target, and `poisson(A)` for each of `A`.
  [[nodiscard]] bool fills_target(const Expr& expr) const {
    return is_draw(expr) &&
           std::ranges::all_of(expr.operands, [this](const Expr& x) { return is_scalar(x); });
  }

  [[nodiscard]] bool is_scalar(const Expr& expr) const {
    if (expr.kind == Kind::Name) return !context_.variable(expr.name).is_array();
    if (expr.kind == Kind::Transpose || expr.kind == Kind::Shift || is_draw(expr)) return false;
    const bool is_extreme = (expr.name == "min" || expr.name == "max") && expr.operands.size() == 1;
    const bool is_statistic = expr.kind == Kind::Call && expr.name != "$In" &&
                              (frontend::find_builtin(expr.name) == nullptr || is_extreme);
    // From the right, since a long sum leans to the left.
    return is_statistic || expr.kind == Kind::Element ||
           std::all_of(expr.operands.rbegin(), expr.operands.rend(),
                       [this](const Expr& operand) { return is_scalar(operand); });
  }

  [[nodiscard]] Matrix array(const Expr& name, bool is_transposed = false) const {
    const model::Symbol& symbol = context_.array(name);
    if (symbol.shape.size() > 2)
      throw Error(name.where, fmt::format("{} is not a matrix", declaration_of(symbol)));
    const auto rows = static_cast<Index>(symbol.shape[0]);
    const View whole{symbol.elements().data(), rows, static_cast<Index>(symbol.size()) / rows};
    return {.place = is_transposed ? whole.transposed() : whole, .storage = symbol.storage->data()};
  }

  /// Memory for a partial result. All statements share it, as none keeps anything there.
  View temporary(Index rows, Index columns) {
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

  void release(const View& operand) {
    for (Room& room : rooms_) room.is_busy = room.is_busy && room.memory->data() != operand.data;
  }

  /// For a node that cannot fail once it has begun to write. The root may write straight to the target.
  View result_of(const Expr& expr, Index rows, Index columns, bool spares_operands) {
    const bool is_root = &expr == &text_.value && have_one_shape({nullptr, rows, columns}, target_.place);
    return is_root && spares_operands ? target_.place : temporary(rows, columns);
  }

  Matrix copied(Matrix operand) {
    const View result = temporary(operand.place.rows, operand.place.columns);
    return matrix_of(node::Copy{std::move(operand), result});
  }

  Matrix dense(Matrix operand) {
    return operand.place.is_dense() ? std::move(operand) : copied(std::move(operand));
  }

  Matrix matrix(const Expr& expr) {
    if (expr.kind == Kind::Shift)
      throw Error(expr.where, "the script's MATRIX statement has no shifts", "write `Vector` in its place");
    if (is_scalar(expr) || fills_target(expr)) return filled(expr);
    if (expr.kind == Kind::Name || expr.kind == Kind::Transpose)
      return array(expr, expr.kind == Kind::Transpose);
    std::vector<Matrix> operands;
    operands.reserve(expr.operands.size());
    for (const Expr& operand : expr.operands) {
      operands.push_back(matrix(operand));
      if (expr.kind != Kind::Multiply) operands.back() = dense(std::move(operands.back()));
    }
    return combine(expr, operands);
  }

  // These two are out of line, since a long sum recurses through their caller once for each term.

  [[gnu::noinline]] Matrix filled(const Expr& expr) {
    // An argument may read the target.
    const View result =
        is_draw(expr) ? result_of(expr, target_.place.rows, target_.place.columns, expr.operands.empty())
                      : temporary(1, 1);
    return matrix_of(node::Filled{Resolver(context_).real(expr), result});
  }

  [[gnu::noinline]] Matrix combine(const Expr& expr, std::vector<Matrix>& operands) {
    if (is_draw(expr)) operands.push_back(uniforms_for(operands));
    Matrix result = expr.kind == Kind::Multiply ? product(expr, operands)
                    : expr.name == "$In"        ? inverse(expr, operands)
                                                : elementwise(expr, operands);
    for (const Matrix& operand : operands) release(operand.place);
    return result;
  }

  static const View& largest(const std::vector<Matrix>& operands) {
    const auto size_of = [](const Matrix& operand) { return operand.place.size(); };
    return std::ranges::max_element(operands, {}, size_of)->place;
  }

  /// They are drawn after the operands are computed, so may share memory that those have used.
  Matrix uniforms_for(const std::vector<Matrix>& operands) {
    const View& shape = largest(operands);
    return matrix_of(node::Filled{Real(node::Uniform{context_.session.workspace.random}),
                                  temporary(shape.rows, shape.columns)});
  }

  Matrix product(const Expr& expr, std::vector<Matrix>& factors) {
    Matrix& left = factors[0];
    Matrix& right = factors[1];
    if (left.place.size() == 1 || right.place.size() == 1) {
      // A copy is made last, as it may take memory that the other factor has used.
      if (!left.place.is_dense()) std::swap(left, right);
      right = dense(std::move(right));
      return elementwise(expr, factors);
    }
    if (left.place.columns == 1 && right.place.columns == 1) {
      const View row = right.place.transposed();
      right = right.tree ? matrix_of(node::Row{right, row}) : Matrix{.place = row, .storage = right.storage};
    }
    if (left.place.columns != right.place.rows) throw mismatch(expr.where, left.place, right.place);
    const bool is_spared = !overlap(left.place, target_.place) && !overlap(right.place, target_.place);
    return matrix_of(node::Product{left, right, resources_,
                                   result_of(expr, left.place.rows, right.place.columns, is_spared)});
  }

  Matrix inverse(const Expr& call, const std::vector<Matrix>& operands) {
    require_arguments(call, 1);
    const View& shape = operands[0].place;
    if (shape.rows != shape.columns)
      throw Error(call.where, fmt::format("a {} matrix has no inverse", shape_of(shape)));
    node::Inverse general{operands[0], resources_, call, temporary(shape.rows, shape.rows)};
    return shape.rows <= algebra::kLargestForCofactors ? tiny_inverse(std::move(general))
                                                       : matrix_of(std::move(general));
  }

  Matrix elementwise(const Expr& expr, const std::vector<Matrix>& operands) {
    const View& shape = largest(operands);
    const auto result = [&](bool may_fail) {
      bool is_spared = !may_fail;
      for (const Matrix& operand : operands) {
        const View& place = operand.place;
        if (place.size() > 1 && !have_one_shape(place, shape)) throw mismatch(expr.where, shape, place);
        is_spared = is_spared && (place == target_.place || !overlap(place, target_.place));
      }
      return result_of(expr, shape.rows, shape.columns, is_spared);
    };
    const auto each = [&]<class Operation>(Operation operation) {
      return matrix_of(
          node::Elementwise<Operation>{operation, operands[0], operands[1], expr.where, result(false)});
    };
    switch (expr.kind) {
      case Kind::Negate: return matrix_of(node::Negation{operands[0], result(false)});
      case Kind::Add: return each(std::plus());
      case Kind::Subtract: return each(std::minus());
      case Kind::Multiply: return each(std::multiplies());
      case Kind::Divide: return each(std::divides());
      case Kind::Call:
        return matrix_of(node::ElementwiseCall{builtin_of(expr, context_.session.workspace), operands, expr,
                                               result(true)});
      default:
        throw Error(expr.where, "the script's MATRIX statement has no such operation",
                    "it has sums, products, functions of elements, A% and $In(A)");
    }
  }

  const syntax::Assignment& text_;
  const Context& context_;
  algebra::Resources resources_;
  Matrix target_;
  std::vector<Room> rooms_;
};

}  // namespace

Action resolve_matrix(const syntax::Assignment& node, const Context& context) {
  if (node.mask || !node.limits.empty())
    throw Error(context.where(), "masks and limits belong in a DYNAMIC segment");
  return MatrixResolver(node, context).resolve();
}

}  // namespace orrery::script
