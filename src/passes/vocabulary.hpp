#pragma once

#include "model/model.hpp"

namespace orrery::passes {

using ir::Expr;
using model::Equation;
using model::Model;
using model::Variable;

using Equations = std::vector<Equation>;

}  // namespace orrery::passes
