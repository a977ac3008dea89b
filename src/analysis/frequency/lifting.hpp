#pragma once

#include <Eigen/Core>

#include "analysis/frequency/resolvent.hpp"

namespace orrery::analysis {

/// The response of a sampled-data system, by lifting it over one period (Chen and Francis, 1995). Matrix
/// exponentials carry it from tick to tick, and the motion must come back times z = exp(j w period).
///
/// What lies before a delay is copied, and the copy repeats each jump that much later. That is the modified
/// z-transform, which is exact for any delay that is in no loop of the flow.
class Lifting {
 public:
  /// The system must outlive it, and have ticks.
  Lifting(const SignalFlow& system, bool is_loop);

  /// From an input exp(j w t) to the output at the ticks. `feedback` times the output is added to the input.
  Gain response(double frequency, Complex feedback = 0);
  /// The loop gain L, for which a feedback of -1/L sustains this frequency. If the signal passes more than
  /// one number in each period, this is one of the characteristic loci (MacFarlane and Postlethwaite, 1977).
  Gain loop_gain(double frequency);

  /// The output's Nyquist frequency.
  [[nodiscard]] double nyquist() const;
  /// The map through one period without feedback, less the unit matrix. Without the echoes of jumps, if there
  /// are delays.
  [[nodiscard]] Eigen::MatrixXd period_change() const;

 private:
  using Matrix = Eigen::MatrixXcd;

  /// A node as it was some time ago.
  struct Copy {
    Eigen::Index node = 0;
    double age = 0;
  };
  /// A jump that some copy repeats. Its size is one of the unknowns.
  struct Jump {
    std::size_t tick = 0;
    Eigen::Index node = 0;
  };
  /// A tick, or the echo of a jump in a copy.
  struct Event {
    double time = 0;
    std::size_t source = 0;  ///< The number of the tick, or of the jump
    Eigen::Index copy = -1;
    double periods = 0;   ///< How many earlier the jump was
    std::size_t gap = 0;  ///< The time up to the next event, among `gaps_`
  };
  /// What depends on the feedback, but not on the frequency.
  struct Flow {
    Matrix nodes;                 ///< The system's nodes, from the states
    std::vector<Matrix> changes;  ///< Of the states, over each of `gaps_`
  };
  struct Drive {
    double frequency = 0;
    Complex feedback;
    Eigen::VectorXcd forced;  ///< The nodes' motion without the ticks
  };
  struct Passage;

  void find_copies();
  void find_events();
  Eigen::Index copy_of(Eigen::Index node, double age);
  [[nodiscard]] Flow find_flow(Complex feedback) const;
  [[nodiscard]] Flow flow_under(Complex feedback) const;
  void tick(const Event& event, const Matrix& from_states, const Drive& drive, Passage& passage) const;
  void echo(const Event& event, double frequency, Passage& passage) const;
  [[nodiscard]] Passage pass(const Drive& drive) const;

  const SignalFlow& system_;
  bool is_loop_;
  double slack_;  ///< Times this close are one
  Resolvent resolvent_;
  std::vector<Copy> copies_;
  std::vector<Eigen::Triplet<double>> links_;  ///< The flow among the copies
  std::vector<Eigen::Index> states_;           ///< The copies that are integrated or held
  std::vector<Jump> jumps_;
  std::vector<Event> events_;
  std::vector<double> gaps_;
  std::vector<char> is_shown_;  ///< By tick: the output is taken there
  std::vector<Flow> known_;     ///< Without feedback, and with a feedback of 1 if all others lie on that line
};

}  // namespace orrery::analysis
