#pragma once

#include <memory>

#include "analysis/frequency/response.hpp"
#include "analysis/frequency/signal_flow.hpp"

namespace orrery::analysis {

/// The motion that an input exp(s t) forces on the flow of a system, while its held nodes stay 0.
class Resolvent {
 public:
  struct Motion {
    Eigen::VectorXcd nodes;
    Gain output;  ///< NaN at a pole
  };

  /// The system must outlive it.
  Resolvent(const SignalFlow& system, bool has_feedback);
  ~Resolvent();

  /// `feedback` times the output is added to the input.
  Motion operator()(Complex s, Complex feedback = 0);

 private:
  struct Factors;

  const SignalFlow& system_;
  SignalFlow::Matrix flow_;  ///< With a place for each diagonal entry
  Eigen::VectorXcd output_;
  std::unique_ptr<Factors> factors_;
};

}  // namespace orrery::analysis
