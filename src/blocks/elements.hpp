#pragma once

#include <functional>

#include "ir/expr.hpp"

namespace orrery::blocks {

/// Unrolls an assignment: calls `visitor` with the target and the value of each element that it assigns.
void for_each_element(const ir::Assignment& assignment,
                      const std::function<void(const ir::Expr&, const ir::Expr&)>& visitor);

}  // namespace orrery::blocks
