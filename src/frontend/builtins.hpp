#pragma once

#include <span>
#include <string_view>

#include "frontend/workspace.hpp"
#include "ir/builder.hpp"
#include "ir/expr.hpp"
#include "syntax/expression.hpp"

namespace orrery::ir {
struct Word;
}

namespace orrery::frontend {

inline constexpr int kMostArguments = 3;

/// A pure function of real numbers, defined once for the script and for segments.
struct Builtin {
  std::string_view name;
  int arity;
  double (*evaluate)(const ir::Word* arguments);
  ir::Value (*build)(const ir::Value* arguments);
  ir::Expr (*expand)(const ir::Expr* arguments);
  bool draws = false;  ///< A uniform draw follows the `arity` arguments that are written
};

/// Includes "pow", which is the operator `^`.
std::span<const Builtin> builtins();
const Builtin* find_builtin(std::string_view name);
/// The same function, but missing where an argument is. The choices of `comp` are no such arguments.
const Builtin& keeping_missing(const Builtin& builtin);
/// Whether `call` applies a built-in to each element. `min(x)` is a statistic, and `poisson(x)` a draw.
bool is_elementwise(const syntax::Expr& call);

/// Linear interpolation in a table of rising abscissas, clamped at the ends. A repeated abscissa is a jump.
double interpolate(double x, std::span<const double> abscissas, std::span<const double> ordinates);

/// Throws if the abscissas fall anywhere. They are the first `count` elements, or all.
void require_rising(const model::Symbol& abscissas, syntax::Location where,
                    std::size_t count = std::dynamic_extent);

}  // namespace orrery::frontend
