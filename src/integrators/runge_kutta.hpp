#pragma once

#include <optional>

#include "integrators/emitter.hpp"

namespace orrery::integrators {

/// Expands a tableau around the model. A step starts with the derivatives in the model's rates.
class RungeKutta {
 public:
  /// With `keeps_stages`, it can also estimate its error, take a step back, and give dense output.
  RungeKutta(Emitter& emitter, bool keeps_stages);

  /// Leaves the states and the time at `finish`, which is `h` later. Returns the sum of the states.
  Value step(const Value& h, const Value& finish);
  /// Under a rule of one stage, a stencil's step ends in the other buffer. A second step brings the states
  /// back at no cost.
  [[nodiscard]] bool prefers_pairs() const;
  void step_pair(const Value& h, const Value& middle, const Value& finish, const Value& has_second);
  /// Evaluates the derivatives at the end of the step, once, and leaves them in the rates.
  void evaluate_at_finish();
  void keep_final_rate();
  void recall_final_rate();
  void take_back();
  /// At the start and at the finish.
  [[nodiscard]] std::pair<Value, Value> end_rates(const Emitter::Element& element) const;
  /// The largest error estimate, as a multiple of its tolerance.
  [[nodiscard]] Value error(const Tableau::Weights& weights, const Value& h) const;
  /// Whether the step times the fastest rate of decay exceeds `bound`. It needs `evaluate_at_finish`.
  [[nodiscard]] Value is_stiffer_than(double bound) const;
  /// Fills Controls::polynomial, and changes the states and rates on the way.
  void make_polynomial(const Value& h);

  /// If set, it sees each state's start and result while the state still holds the last stage. `step` then
  /// returns the sum of what it gives.
  std::function<Value(const Emitter::Element&, const Value& start, const Value& result)> watch;

 private:
  using Element = Emitter::Element;

  void defer_rates();
  void evaluate(std::size_t row, const Value& time);
  Value next_from_running_sum(std::size_t row, const Value& h, const Value& k, const Value& start,
                              const Element& element);
  Value combine(std::size_t row, const Value& h);
  Value take_stages(const Value& h, const Value& finish);
  [[nodiscard]] bool alternates(std::size_t block) const;
  void find_states_in(const Field& field);
  void bring_states_home();
  [[nodiscard]] Value weighted_sum(const Tableau::Weights& weights, const Element& element) const;

  Emitter& e_;
  const Tableau& rule_;
  bool keeps_stages_;
  std::vector<Field> stages_;
  Field sum_;

  /// A deferred derivative is computed in the loop that uses it, and never stored. The array states then
  /// alternate between two buffers, so that a stencil does not read what the same loop wrote.
  std::vector<std::optional<ir::Expr>> deferred_;
  std::array<Field, 2> buffers_;
  bool is_away_ = false;  ///< Whether they are in one of those, at this point of the code
};

}  // namespace orrery::integrators
