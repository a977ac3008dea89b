#pragma once

#include <cstddef>

#include "syntax/expression.hpp"

/// A few lines that call each other can stand for more than fits in memory, or on the stack.
namespace orrery::frontend {

struct Extent {
  std::size_t operations = 0;
  int height = 0;
};

Extent extent_of(const syntax::Expr& expr);

/// Counts what functions, submodels and blocks put in place of their calls.
class Expansion {
 public:
  /// Throws if the total passes its limit, or this height does.
  void add(Extent extent, syntax::Location where);
  [[nodiscard]] bool is_exhausted() const;

 private:
  std::size_t operations_ = 0;
};

}  // namespace orrery::frontend
