#pragma once

#include "analysis/linearisation.hpp"
#include "analysis/sandbox.hpp"

namespace orrery::analysis {

/// Where a model goes by itself from its present state, while t stands still in its equations.
class Motion {
 public:
  explicit Motion(Linearisation& model);

  /// The point after that time, or for difference equations after that many passes. Nothing if the run fails
  /// or takes too many steps.
  std::optional<Vector> after(double span);
  /// Whether the last run failed, rather than took too many steps.
  [[nodiscard]] bool has_failed() const { return has_failed_; }

 private:
  std::optional<Vector> iterated(double passes);

  Linearisation& model_;
  model::Store store_;
  runtime::Schedule schedule_;
  bool has_samples_ = false;
  bool has_failed_ = false;
  std::optional<Sandbox> sandbox_;
};

}  // namespace orrery::analysis
