#pragma once

#include <vector>

#include "analysis/contours.hpp"
#include "simulator/simulator.hpp"

namespace orrery::script {

/// The variables of a model as an analysis found them, with what it asked.
struct OperatingPoint {
  OperatingPoint(const frontend::Workspace& present, const syntax::Segment& segment,
                 std::vector<syntax::Expr> probes, const analysis::Subject& subject);

  frontend::Workspace workspace;
  const syntax::Segment& segment;
  std::vector<syntax::Expr> probes;
  std::size_t inputs;
  syntax::Location where;
  const runtime::Observer& caller;
  engines::Settings settings;
  runtime::HiddenSlots hidden;
  std::vector<int> slots;  ///< Of the model's variables
};

/// A model at an operating point. Nothing that is done to it touches that point, or the program.
class ModelCopy {
 public:
  /// The point must outlive it. What it does throws analysis::Interruption if the point's `caller` is
  /// interrupted.
  explicit ModelCopy(const OperatingPoint& point);

  analysis::Subject subject();
  /// The path of the two probes, which are states, in a run that starts with them at `start`. It lasts for
  /// TMAX, or else for `span`, unless it breaks down before.
  analysis::Curve run_from(analysis::Place start, double span);

 private:
  const OperatingPoint& point_;
  frontend::Workspace workspace_;
  simulator::Simulator simulator_;
};

}  // namespace orrery::script
