#pragma once

#include <array>
#include <vector>

#include "implicit/ode_code.hpp"

namespace orrery::implicit {

/// Under `auto`, this many Rosenbrock steps pass between tests of whether the model is still stiff.
inline constexpr double kStepsBetweenTests = 15;

/// Tests the stiffness at the end of an implicit step, on a System as rosenbrock.hpp describes it.
template <class System>
class StiffnessDetector {
 public:
  using Number = typename System::Number;

  struct Mode {
    Number rate;  ///< |lambda| h, for the next step
    Number oscillates;
  };

  explicit StiffnessDetector(System& system)
      : system_(system),
        c_(system.kernel().controls),
        y_(system.new_vector()),
        odd_power_(system.new_vector()) {
    std::vector<double> start(system.size());
    for (std::size_t i = 0; i < start.size(); ++i) start[i] = irregular(i);
    powers_ = {system.new_vector(start), system.new_vector(), system.new_vector()};
  }

  /// The Jacobian's dominant eigenvalue by the power method: lambda^2 is about J^4 v / J^2 v. It iterates
  /// with J^2, because J only exchanges an oscillator's position and speed, whose scales may differ greatly.
  Mode fastest_mode() {
    const Number t = system_.get(c_.step_finish);
    system_.get_states(y_);
    for (std::size_t k = 1; k < powers_.size(); ++k) {
      system_.times_jacobian(t, y_, powers_[k - 1], odd_power_);
      system_.times_jacobian(t, y_, odd_power_, powers_[k]);
    }
    const auto dot = [&](std::size_t a, std::size_t b, double least) {
      return system_.fold(least, [&](const Number& sum, const auto& i) {
        return fma(powers_[a].get(i), powers_[b].get(i), sum);
      });
    };
    const Number step = min(system_.get(c_.next_step), system_.get(c_.largest_step));
    return {sqrt(sqrt(dot(2, 2, 0) / dot(1, 1, 1e-300))) * step, dot(2, 1, 0) < 0.0};
  }

  /// Counts a step in Controls::is_stiff. After `period` of them, it hands back to the explicit rule if that
  /// would be stable at twice the step.
  void note_step(double period) {
    if (!system_.kernel().plan.switches_rule) return;
    const Number count = system_.get(c_.is_stiff);
    system_.set(c_.is_stiff, count + indicator(count > 0.0));
    system_.code().when(count >= period, [&] {
      const double bound = system_.kernel().plan.tableau->stiffness_bound;
      system_.set(c_.is_stiff, indicator(!(fastest_mode().rate < 0.5 * bound)));
    });
  }

 private:
  using Vector = typename System::Vector;

  System& system_;
  const integrators::Controls& c_;
  Vector y_;
  Vector odd_power_;
  std::array<Vector, 3> powers_;  ///< v, J^2 v and J^4 v
};

}  // namespace orrery::implicit
