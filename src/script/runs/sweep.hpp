#pragma once

#include "script/session.hpp"

namespace orrery::script {

/// Throws unless `options.sweep` can become one ensemble.
void check_sweep(const Options& options);
/// Throws if the script's own REPLICATE would lose the sweep.
void check_replicas(std::size_t count, const Context& context);

/// Gives `target` the value of its override or, if it is swept, one value for each replica.
Action store_override(const syntax::Expr& target, Override& forced, const Context& context);
/// An assignment. In a sweep, what is computed from values that vary by replica varies too.
Action resolve_assignment(const syntax::command::Assign& node, const Context& context);
/// Whether each replica of a sweep has equations or guesses of its own, and so must solve by itself.
bool varies_in_sweep(const syntax::Solve& solve, const Context& context);

}  // namespace orrery::script
