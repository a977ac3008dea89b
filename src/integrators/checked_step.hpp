#pragma once

#include "integrators/runge_kutta.hpp"
#include "integrators/stage_memory.hpp"
#include "integrators/step_judge.hpp"

namespace orrery::integrators {

/// Heun's step for as long as that is adequate, and from then on the same step in parts under error control.
///
/// A third stage makes Heun's rule into Fehlberg's pair of orders 2 and 3. It is evaluated for a step that is
/// in doubt, and now and then as an audit. The parts are halves of halves. So lanes that share a clock can
/// walk one tree, each taking its own nodes, and noise has a value on each node.
class CheckedStep {
 public:
  /// It must be made before the RungeKutta, which takes equations out of the slices. A `dense` step ends
  /// after one part, so that the stepper can look along it.
  CheckedStep(Emitter& emitter, bool dense);

  /// The parts from now on are those of a step of length `h`. Only for dense steps.
  void open(const Value& h);
  /// In place of `rule.step`. Counts its work off `budget`, and returns whether the steps must pause.
  Value step(RungeKutta& rule, const Value& h, const Value& finish, const ir::Local& budget);
  /// Follows a dense step, and the rule's polynomial for it.
  void conclude(const Value& finish);
  /// The part is to be taken again, or was cut short.
  void keep_width() const { e_.set(width_, e_.get(last_width_)); }

 private:
  using Element = Emitter::Element;

  /// The step that is divided, and how far each lane has come. Positions and widths are fractions of it.
  struct Walk {
    Value start;
    Value anchor;
    Value extent;
    Value finish;
    Value is_in_doubt;
    ir::Local position;
    ir::Local reached;  ///< The time, after a dense part
  };

  void examine(const Walk& walk, const ir::Local& budget);
  void try_part(const Walk& walk, const Value& position, const Value& width);
  void evaluate_stages(const Value& from, const Value& h);
  [[nodiscard]] Trial trial_of(const Element& element, const Value& h) const;
  [[nodiscard]] Value present_node(const Walk& walk) const;
  [[nodiscard]] Value is_divided() const;

  Emitter& e_;
  bool is_dense_;
  passes::Slice stage_;
  StageMemory memory_;
  StepJudge judge_;
  Field start_;
  Field heun_;
  Field first_slope_;
  Field second_slope_;
  int until_audit_;
  int audit_interval_;
  int inadequate_step_;  ///< The DT that was found so
  int width_;
  int last_width_;
  int tries_;
  int anchor_;
  int extent_;
  int fault_;
};

}  // namespace orrery::integrators
