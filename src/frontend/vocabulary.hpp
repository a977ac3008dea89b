#pragma once

#include "model/model.hpp"

namespace orrery::frontend {

using ir::Expr;
using model::Equation;
using model::Model;
using model::Variable;

}  // namespace orrery::frontend
