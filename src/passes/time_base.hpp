#pragma once

#include "passes/vocabulary.hpp"

namespace orrery::passes {

/// Puts what runs after each step on a clock of period DT, which comes last among the clocks. Unless the run
/// `takes_over` from one under way, its first instant counts as the end of a step too.
void clock_steps(Model& model, bool takes_over);

/// Gives a rule with error control another variable in which to show its steps, so that DT stays as it is.
void keep_nominal_step(Model& model);

/// Substitutes t = -s, so that a run forwards in s goes backwards in t. The time signal then holds s.
void reverse_time(Model& model);

}  // namespace orrery::passes
