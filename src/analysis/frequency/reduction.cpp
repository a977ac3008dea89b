// The rational Krylov method (Ruhe, 1984): the plant is projected on its forced motions at some frequencies.
// One is added wherever the projection's response is wrong, until that holds between those frequencies too.

#include "analysis/frequency/reduction.hpp"

#include <Eigen/LU>
#include <algorithm>

#include "analysis/frequency/resolvent.hpp"

namespace orrery::analysis {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Matrix = SignalFlow::Matrix;
using Nodes = std::vector<std::size_t>;

class Projection {
 public:
  /// `readings` has a row for each combination of the states that matters.
  Projection(const Matrix& rates, const Matrix& readings)
      : rates_(rates), readings_(readings), basis_(rates.rows(), 0) {}

  [[nodiscard]] const MatrixXd& basis() const { return basis_; }

  /// Makes it right for one input. False if that takes too many states.
  bool fit(const Eigen::VectorXd& input, double period, double fastest_rate, Index most_states,
           const std::function<void()>& poll) {
    const SignalFlow driven = driven_by(rates_, input);
    Resolvent resolvent(driven, false);
    std::vector<Trial> trials;
    Eigen::VectorXd peaks = Eigen::VectorXd::Zero(readings_.rows());
    const auto add_trial = [&](double frequency, double ratio) {
      poll();
      const Eigen::VectorXcd motion = resolvent({0, frequency}).nodes.head(rates_.rows());
      if (!motion.allFinite()) return;
      trials.push_back({frequency, ratio, motion});
      peaks = peaks.cwiseMax((readings_ * motion).cwiseAbs() * std::min(1.0, frequency * period));
    };
    constexpr double kRatio = 3;
    for (double frequency = 1e-8 / period; frequency < 10 * std::max(fastest_rate, 1 / period);
         frequency *= kRatio)
      add_trial(frequency, kRatio);
    for (bool has_grown = true; has_grown && basis_.cols() <= most_states;) {
      has_grown = false;
      for (std::size_t i = 0; i < trials.size() && basis_.cols() <= most_states; ++i) {
        if (is_right(trials[i], input, peaks) || !extend(trials[i].motion)) continue;
        has_grown = true;
        const double ratio = std::sqrt(trials[i].ratio);
        for (const double factor : {ratio, 1 / ratio}) add_trial(trials[i].frequency * factor, ratio);
      }
    }
    return basis_.cols() <= most_states;
  }

 private:
  struct Trial {
    double frequency;
    double ratio;  ///< To its neighbours
    Eigen::VectorXcd motion;
  };

  [[nodiscard]] bool is_right(const Trial& trial, const Eigen::VectorXd& input,
                              const Eigen::VectorXd& peaks) const {
    if (basis_.cols() == 0) return false;
    Eigen::MatrixXcd matrix = -projected_.cast<Complex>();
    matrix.diagonal().array() += Complex(0, trial.frequency);
    const Eigen::VectorXcd weights =
        matrix.partialPivLu().solve((basis_.transpose() * input).cast<Complex>());
    const Eigen::VectorXcd truth = readings_ * trial.motion;
    const Eigen::VectorXcd error = MatrixXd(readings_ * basis_).cast<Complex>() * weights - truth;
    return (error.array().abs() <= 1e-7 * (truth.array().abs() + 0.01 * peaks.array())).all();
  }

  /// By Gram and Schmidt's method, twice over. False if the basis holds the motion already.
  bool extend(const Eigen::VectorXcd& motion) {
    const Index before = basis_.cols();
    for (Eigen::VectorXd part : {Eigen::VectorXd(motion.real()), Eigen::VectorXd(motion.imag())}) {
      for (int pass = 0; pass < 2; ++pass) part -= basis_ * (basis_.transpose() * part);
      if (!(part.norm() > 1e-11 * motion.norm())) continue;
      basis_.conservativeResize(Eigen::NoChange, basis_.cols() + 1);
      basis_.rightCols(1) = part.normalized();
    }
    if (basis_.cols() > before) projected_ = basis_.transpose() * (rates_ * basis_);
    return basis_.cols() > before;
  }

  Matrix rates_;
  Matrix readings_;
  MatrixXd basis_;  ///< Orthonormal
  MatrixXd projected_;
};

}  // namespace

std::optional<SignalFlow> with_reduced_plant(const SignalFlow& system, double fastest_rate, Index most_states,
                                             const std::function<void()>& poll) {
  const Index size = system.port() + 1;
  Eigen::VectorXd jumps = Eigen::VectorXd::Zero(size);
  for (const SignalFlow::Tick& tick : system.ticks)
    jumps += tick.jumps.cwiseAbs() * Eigen::VectorXd::Ones(size);
  Nodes plant;
  Nodes others;
  for (Index i = 0; i < size; ++i)
    (system.nodes[i].kind == SignalFlow::Node::Kind::Integrated && jumps[i] == 0 ? plant : others)
        .push_back(i);
  if (std::ssize(others) > most_states) return std::nullopt;

  // Ticks that read the plant differently have weights that do not cancel.
  Matrix readings = submatrix(system.flow, others, plant);
  for (std::size_t i = 0; i < system.ticks.size(); ++i)
    readings += std::sqrt(static_cast<double>(i + 2)) * submatrix(system.ticks[i].jumps, others, plant);
  Projection projection(submatrix(system.flow, plant, plant), readings);
  const Matrix inputs = submatrix(system.flow, plant, others);
  for (Index j = 0; j < inputs.cols(); ++j) {
    if (inputs.col(j).nonZeros() > 0 &&
        !projection.fit(inputs.col(j), system.period, fastest_rate, most_states, poll))
      return std::nullopt;
  }

  const Index count = projection.basis().cols();
  MatrixXd basis = MatrixXd::Zero(size, count + std::ssize(others));
  basis(plant, Eigen::seqN(0, count)) = projection.basis();
  SignalFlow result{.nodes = {static_cast<std::size_t>(count), {SignalFlow::Node::Kind::Integrated}},
                    .period = system.period};
  for (const std::size_t node : others) {
    basis(static_cast<Index>(node), std::ssize(result.nodes)) = 1;
    result.nodes.push_back(system.nodes[node]);
  }
  const auto project = [&](const Matrix& matrix) {
    return Matrix(MatrixXd(basis.transpose() * (matrix * basis)).sparseView(0, 0));
  };
  result.flow = project(system.flow);
  for (const SignalFlow::Tick& tick : system.ticks) result.ticks.push_back({tick.time, project(tick.jumps)});
  return result;
}

}  // namespace orrery::analysis
