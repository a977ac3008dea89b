#pragma once

#include "model/model.hpp"

namespace orrery::passes {

using ir::Expr;
using model::Equation;
using model::Model;
using model::Variable;

}  // namespace orrery::passes
