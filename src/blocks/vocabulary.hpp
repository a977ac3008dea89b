#pragma once

#include "model/model.hpp"

namespace orrery::blocks {

using ir::Expr;
using model::Equation;
using model::Model;
using model::Variable;

}  // namespace orrery::blocks
