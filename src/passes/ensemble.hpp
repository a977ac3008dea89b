#pragma once

#include <optional>
#include <vector>

#include "passes/ownership.hpp"

namespace orrery::passes {

/// A value that each member notes, a row at a time, for statistics over all of them.
struct Probe {
  int latest = 0;
  int history = 0;
};

struct Summary {
  model::Statistic kind = model::Statistic::Mean;
  std::vector<std::size_t> probes;
  Expr parameter;  ///< A quantile's probability, or an Element's member from 0
  int table = 0;   ///< Gives the overview its value in each row
  int feed = -1;   ///< Gives the members its value, if they need it
  syntax::Location where;
};

/// A model of many independent members, cut in two. Both parts have the same variables.
///
/// The members run through a batch of some rows, each in a lane of its own. The host then summarises the
/// rows, and the overview, an ordinary single run, goes over the same batch to compute what is shared and the
/// output.
struct Ensemble {
  Model members;
  Model overview;
  std::size_t size = 0;
  std::size_t rows_per_batch = 0;   ///< At most
  std::vector<char> is_individual;  ///< By variable: it has a value for each member
  std::vector<Probe> probes;
  std::vector<Summary> summaries;
  int row = 0;
  int row_limit = 0;
  int last_end = 0;  ///< Tells the overview when the last member ended
  /// The members must run each row this many times, without effect, to find the statistics that they read.
  int rehearsals = 0;
  bool share_a_clock = true;      ///< Under a fixed step, that is
  bool has_clocked_rows = false;  ///< Ticks make rows, besides the sampling points
  std::vector<Ownership> owned_arrays;
};

/// Marks the variables that differ between replicas as `per_lane`.
void mark_replicated(Model& model);

/// Cuts a marked model.
Ensemble split(Model model, std::size_t size);

/// The same, after turning its outputs of replicated values into their statistics.
Ensemble split_replicas(Model model, std::size_t replicas, bool may_draw);

/// Rewrites a Vector model whose elements do not feed each other as the replicated model of one element.
/// Returns how many there are. If that is 0, the model is spoilt.
std::size_t elements_to_replicas(Model& model, bool samples_each_step);

/// The same as `split`, for a Vector model whose elements do not feed each other, or nothing if they do.
std::optional<Ensemble> split_elements(Model model, bool samples_each_step);

}  // namespace orrery::passes
