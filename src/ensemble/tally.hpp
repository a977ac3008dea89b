#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "ensemble/member_sample.hpp"
#include "ensemble/share.hpp"
#include "passes/ensemble.hpp"
#include "runtime/statistics.hpp"

namespace orrery::ensemble {

/// Gathers an ensemble's statistics for each row of a batch.
class Tally {
 public:
  /// The values of a probe in one row, for a run of members.
  using Values = std::function<const double*(std::size_t probe, std::size_t row)>;

  /// As much of a group's values in one row as a statistic needs: their sum, their least or greatest, or the
  /// sum of the squares or products of their deviations.
  struct Reduction {
    double count;
    double mean_x;
    double mean_y;
    double value;
  };

  /// Where a summary keeps the values themselves, of some members.
  struct Selection {
    std::optional<std::vector<std::size_t>> places;  ///< Among this rank's members, in order; or all of them
    double* values = nullptr;                        ///< By row and place
    std::size_t width = 0;                           ///< Of a row
  };

  Tally(const passes::Ensemble& ensemble, const Share& share);

  /// Fewer than usual if the members read statistics, or if a quantile must keep every value.
  [[nodiscard]] std::size_t most_rows() const;
  void start_run(std::size_t rows_per_batch, const model::Store& store);
  /// Without this, the run leaves out the statistics that only a plot needs.
  void start_drawing();
  [[nodiscard]] std::size_t rows_per_batch() const { return rows_; }
  /// A group's members must come in order, a tile at a time, from one thread.
  void add(Range members, std::size_t rows, const Values& values);

  // In place of `add`, for values that are elsewhere. A summary takes one of the two, or nothing.
  [[nodiscard]] bool takes_reductions(std::size_t summary) const;
  /// By round, and then by row.
  void set_reductions(std::size_t summary, std::span<const Reduction> reductions);
  [[nodiscard]] std::optional<Selection> selection_of(std::size_t summary);

  /// A summary's values over all ranks, in the batch's first rows.
  void pool(std::size_t summary, std::span<double> results);

 private:
  struct Partial {
    runtime::Total total;
    runtime::Moments moments;
    runtime::CoMoments co_moments;
  };

  /// What is known of one summary.
  struct Account {
    double parameter = 0;
    std::vector<Partial> partials;  ///< By a group's slot, then by row
    ir::Memory kept;                ///< By row: this rank's values for a quantile, or one member's
    std::unique_ptr<MemberSample> sample;
  };

  [[nodiscard]] static double result(model::Statistic kind, const Partial& all);

  /// Quantiles of one value share the first one's copy of it.
  [[nodiscard]] std::size_t keeper_of(std::size_t summary) const;

  const passes::Ensemble& ensemble_;
  const Share& share_;
  std::size_t rows_ = 0;
  bool is_drawing_ = false;
  std::vector<Account> accounts_;
};

}  // namespace orrery::ensemble
