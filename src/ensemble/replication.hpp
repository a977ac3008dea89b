#pragma once

#include "ensemble/share.hpp"
#include "model/model.hpp"

namespace orrery::ensemble {

/// Gives each script variable that the model marks `per_lane` a value for each replica. Returns whether any
/// had none yet, in which case models that were built on it are out of date.
bool replicate_symbols(const model::Model& model, model::Store& store, ranks::Ranks& ranks);

/// In a huge ensemble, drops the copies of variables that the segment defines and nothing else mentions.
/// The segment ends at `last_line`.
void forget_unread_variables(model::Model& model, const model::Store& store, int last_line);

/// Sets the number of replicas, and starts their random streams afresh. If the number changes, each
/// replicated variable goes back to one value: the first replica's.
void set_replicas(std::size_t count, model::Store& store, ranks::Ranks& ranks, syntax::Location where);

/// The first replica's part of `storage`, on every rank.
std::vector<double> first_replica(const ir::Memory& storage, const Share& share);

/// Gives each replica the state of its random stream, unless it has one.
void start_streams(model::Store& store, const Share& share, syntax::Location where);

}  // namespace orrery::ensemble
