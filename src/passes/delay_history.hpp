#pragma once

#include "passes/vocabulary.hpp"

namespace orrery::passes {

/// A delay's history is a block of memory that the host grows on request. With a capacity of C steps it holds
/// C starting times, then C times at which the signal jumped, then C records.
///
/// A record is a time t0, a factor f, and a polynomial in f (t - t0), which is within [-1, 1] during its
/// step.
inline constexpr int kHistoryDegree = 7;
inline constexpr int kRecordSize = kHistoryDegree + 3;

/// The delayed signal at `time`, from the step in which `probe` lies. The history must not be empty.
Expr recall(const Model& model, const model::TransportDelay& delay, const Expr& time, const Expr& probe);

/// Replaces each `delayed` by a look into its history. With `locates_jumps`, steps end where a jump of its
/// input reaches its output.
void expand_delays(Model& model, bool locates_jumps);

}  // namespace orrery::passes
