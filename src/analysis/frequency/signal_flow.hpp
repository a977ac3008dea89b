#pragma once

#include <Eigen/SparseCore>
#include <vector>

namespace orrery::analysis {

/// A linear system with one input and one output, as a signal-flow graph. Its matrices are square, with a row
/// and a column for each node. The last node is the port: its column takes the input and its row gives the
/// output, so that a loop is closed there.
struct SignalFlow {
  using Matrix = Eigen::SparseMatrix<double>;

  struct Node {
    enum class Kind { Integrated, Held, Delayed, Port };

    Kind kind = Kind::Port;
    double delay = 0;
  };

  /// An instant at which sampled sections run.
  struct Tick {
    double time = 0;  ///< From 0 to below the period
    Matrix jumps;  ///< Of integrated and held nodes. The port's row has the output as the sections leave it
  };

  std::vector<Node> nodes;
  Matrix flow;  ///< Gives rates, the signals that go into delays, and the output
  double period = 0;
  std::vector<Tick> ticks;  ///< Those of one period, in order

  [[nodiscard]] Eigen::Index port() const { return std::ssize(nodes) - 1; }
  /// Nonzero wherever the flow or a tick is.
  [[nodiscard]] Matrix links() const;
  /// The nodes that lie on some path from input to output, and the port.
  [[nodiscard]] std::vector<std::size_t> on_paths() const;
  /// With those nodes alone.
  [[nodiscard]] SignalFlow pruned() const;
  /// The least sum of delays on such a path.
  [[nodiscard]] double dead_time() const;
  /// The flow without the port's row.
  [[nodiscard]] Matrix open_flow() const;
};

/// x' = rates x + input u, without an output.
SignalFlow driven_by(const SignalFlow::Matrix& rates, const Eigen::VectorXd& input);

/// The sets of nodes that feed each other through a square matrix, each in rising order.
std::vector<std::vector<std::size_t>> feedback_loops(const SignalFlow::Matrix& links);

/// The given rows and columns.
SignalFlow::Matrix submatrix(const SignalFlow::Matrix& matrix, const std::vector<std::size_t>& rows,
                             const std::vector<std::size_t>& columns);

}  // namespace orrery::analysis
