#include "analysis/frequency/resolvent.hpp"

#include <Eigen/SparseLU>
#include <limits>

namespace orrery::analysis {

using Kind = SignalFlow::Node::Kind;
using ComplexMatrix = Eigen::SparseMatrix<Complex>;

struct Resolvent::Factors {
  ComplexMatrix matrix;
  Eigen::SparseLU<ComplexMatrix> lu;
};

Resolvent::Resolvent(const SignalFlow& system, bool has_feedback)
    : system_(system), flow_(system.flow.rows(), system.flow.cols()), factors_(std::make_unique<Factors>()) {
  flow_.setIdentity();
  flow_ = 0 * flow_ + (has_feedback ? system.flow : system.open_flow());
  output_ = Eigen::VectorXd(system.flow.row(system.port()).transpose()).cast<Complex>();
  factors_->matrix = flow_.cast<Complex>();
  factors_->lu.analyzePattern(factors_->matrix);
}

Resolvent::~Resolvent() = default;

/// Solves M x = b for s x = flow x, or x = exp(-s delay) flow x, row by row. Iterative refinement makes the
/// result independent of the units (Skeel, 1980). With y M = c, rounding changes c x by at most eps
/// |y||M||x|.
Resolvent::Motion Resolvent::operator()(Complex s, Complex feedback) {
  constexpr int kRefinements = 2;
  auto& [matrix, lu] = *factors_;
  const Eigen::Index size = matrix.rows();
  const auto size_of = [](Complex z) { return std::abs(z.real()) + std::abs(z.imag()); };
  Eigen::VectorXd largest = Eigen::VectorXd::Constant(size, std::numeric_limits<double>::min());
  for (Eigen::Index j = 0, k = 0; j < size; ++j) {
    for (SignalFlow::Matrix::InnerIterator entry(flow_, j); entry; ++entry, ++k) {
      const SignalFlow::Node& node = system_.nodes[entry.row()];
      Complex& value = matrix.valuePtr()[k] = -entry.value();
      if (node.kind == Kind::Delayed) value *= std::exp(-s * node.delay);
      if (node.kind == Kind::Port) value *= feedback;
      if (entry.row() == j) value += node.kind == Kind::Integrated ? s : 1;
      largest[entry.row()] = std::max(largest[entry.row()], size_of(value));
    }
  }
  const Eigen::VectorXd scales = largest.unaryExpr([](double x) { return std::ldexp(1.0, -std::ilogb(x)); });
  for (Eigen::Index k = 0; k < matrix.nonZeros(); ++k)
    matrix.valuePtr()[k] *= scales[matrix.innerIndexPtr()[k]];

  lu.factorize(matrix);
  if (lu.info() != Eigen::Success) return {Eigen::VectorXcd::Constant(size, NAN), {NAN}};
  const Eigen::VectorXcd input = Eigen::VectorXcd::Unit(size, system_.port()) * scales[system_.port()];
  Eigen::VectorXcd nodes = Eigen::VectorXcd::Zero(size);
  Eigen::VectorXcd residual = input;
  for (int pass = 0; pass <= kRefinements; ++pass) {
    const Eigen::VectorXcd correction = lu.solve(residual);
    nodes += correction;
    residual = input - matrix * nodes;
  }
  const Eigen::VectorXcd adjoint = lu.transpose().solve(output_);
  double terms = 0;
  for (Eigen::Index j = 0; j < size; ++j) {
    double weight = size_of(output_[j]);
    for (ComplexMatrix::InnerIterator entry(matrix, j); entry; ++entry)
      weight += size_of(adjoint[entry.row()]) * size_of(entry.value());
    terms += weight * size_of(nodes[j]);
  }
  const double unsolved = adjoint.cwiseAbs().dot(residual.cwiseAbs());
  return {nodes, {output_.dot(nodes), unsolved + terms * std::numeric_limits<double>::epsilon() / 4}};
}

}  // namespace orrery::analysis
