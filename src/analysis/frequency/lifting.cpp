#include "analysis/frequency/lifting.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <limits>
#include <numbers>
#include <utility>

namespace orrery::analysis {
namespace {

using Eigen::Index;
using Kind = SignalFlow::Node::Kind;
using Rows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

/// exp(M) - 1, by scaling and squaring. Leaving out the 1 keeps the slow modes of a stiff system.
Eigen::MatrixXcd exponential_change(Eigen::MatrixXcd matrix) {
  constexpr int kTerms = 10;
  const double norm = matrix.size() > 0 ? matrix.cwiseAbs().colwise().sum().maxCoeff() : 0;
  const int squarings = std::isnormal(norm) ? std::max(0, std::ilogb(norm) + 5) : 0;
  matrix *= std::ldexp(1.0, -squarings);
  Eigen::MatrixXcd change = matrix / kTerms;
  for (int term = kTerms - 1; term > 0; --term) change = (matrix + matrix * change) / term;
  for (int i = 0; i < squarings; ++i) change = 2 * change + change * change;
  return change;
}

bool is_state(const SignalFlow::Node& node) {
  return node.kind == Kind::Integrated || node.kind == Kind::Held;
}

}  // namespace

/// One period, as linear in the unknowns: the states at its start, the jumps, and last the input's 1.
struct Lifting::Passage {
  Matrix results;  ///< The change of the states, and the jumps
  Eigen::RowVectorXcd output;
};

Lifting::Lifting(const SignalFlow& system, bool is_loop)
    : system_(system), is_loop_(is_loop), slack_(1e-10 * system.period), resolvent_(system, is_loop) {
  find_copies();
  find_events();
  known_.push_back(find_flow(0));
  const auto has_port = [&](const std::vector<std::size_t>& loop) {
    return loop.back() + 1 == system.nodes.size();
  };
  if (is_loop && std::ranges::none_of(feedback_loops(system.flow), has_port)) known_.push_back(find_flow(1));

  // An output that is held is taken where it changes.
  const Eigen::VectorXd reads = Rows(system.flow).row(system.port()).cwiseAbs().transpose();
  bool is_held = true;
  for (Index i = 0; i < reads.size(); ++i)
    is_held = is_held && (reads[i] == 0 || system.nodes[i].kind == Kind::Held);
  for (const SignalFlow::Tick& tick : system.ticks)
    is_shown_.push_back(!is_held || (reads.transpose() * tick.jumps.cwiseAbs()).sum() > 0 ? 1 : 0);
  if (std::ranges::count(is_shown_, 1) == 0) std::ranges::fill(is_shown_, 1);
}

Index Lifting::copy_of(Index node, double age) {
  const auto known = std::ranges::find_if(
      copies_, [&](const Copy& copy) { return copy.node == node && std::abs(copy.age - age) <= slack_; });
  if (known != copies_.end()) return known - copies_.begin();
  copies_.push_back({node, age});
  return std::ssize(copies_) - 1;
}

/// The first copies are the nodes themselves.
void Lifting::find_copies() {
  const Rows flow = is_loop_ ? system_.flow : system_.open_flow();
  for (Index node = 0; node < flow.rows(); ++node) copies_.push_back({node});
  for (Index i = 0; i < std::ssize(copies_); ++i) {
    const auto [node, age] = copies_[i];
    if (is_state(system_.nodes[node])) states_.push_back(i);
    for (Rows::InnerIterator link(flow, node); link; ++link)
      links_.emplace_back(i, copy_of(link.col(), age + system_.nodes[node].delay), link.value());
  }
}

/// An echo at the time of a tick comes first, as a delayed jump does in a run.
void Lifting::find_events() {
  const double period = system_.period;
  for (std::size_t tick = 0; tick < system_.ticks.size(); ++tick) {
    const double time = system_.ticks[tick].time;
    events_.push_back({time, tick});
    const Rows jumps = system_.ticks[tick].jumps;
    for (Index node = 0; node < system_.port(); ++node) {
      if (jumps.row(node).nonZeros() == 0) continue;
      const std::size_t earlier = events_.size();
      for (Index i = 0; i < std::ssize(states_); ++i) {
        const Copy& copy = copies_[states_[i]];
        if (copy.node != node || copy.age == 0) continue;
        const double periods = std::floor((time + copy.age + slack_) / period);
        events_.push_back({time + copy.age - periods * period, jumps_.size(), i, periods});
      }
      if (events_.size() > earlier) jumps_.push_back({tick, node});
    }
  }
  std::ranges::stable_sort(
      events_, {}, [&](const Event& event) { return event.time + (event.copy < 0 ? 2 * slack_ : 0); });
  for (std::size_t i = 0; i < events_.size(); ++i) {
    const double next = i + 1 < events_.size() ? events_[i + 1].time : events_[0].time + period;
    const double gap = next - events_[i].time > 2 * slack_ ? next - events_[i].time : 0;
    events_[i].gap =
        std::ranges::find_if(gaps_, [&](double known) { return std::abs(known - gap) <= 1e-4 * slack_; }) -
        gaps_.begin();
    if (events_[i].gap == gaps_.size()) gaps_.push_back(gap);
  }
}

Lifting::Flow Lifting::find_flow(Complex feedback) const {
  const auto size = std::ssize(copies_);
  Matrix flow = Matrix::Zero(size, size);
  for (const Eigen::Triplet<double>& link : links_)
    flow(link.row(), link.col()) +=
        link.value() * (copies_[link.row()].node == system_.port() ? feedback : 1);
  // Delays and the port pass on what they are given.
  Matrix ties = Matrix::Identity(size, size) - flow;
  const Matrix units = Matrix::Identity(size, size)(Eigen::all, states_);
  ties(states_, Eigen::all) = units.transpose();
  const Matrix values = ties.partialPivLu().solve(units);
  const Matrix rates = flow(states_, Eigen::all) * values;
  Flow result{values.topRows(system_.port() + 1)};
  for (const double gap : gaps_) result.changes.push_back(exponential_change(rates * gap));
  return result;
}

Lifting::Flow Lifting::flow_under(Complex feedback) const {
  if (feedback == 0.0) return known_[0];
  if (known_.size() == 1) return find_flow(feedback);
  Flow flow = known_[0];
  flow.nodes += feedback * (known_[1].nodes - flow.nodes);
  for (std::size_t i = 0; i < gaps_.size(); ++i)
    flow.changes[i] += feedback * (known_[1].changes[i] - flow.changes[i]);
  return flow;
}

Lifting::Passage Lifting::pass(double frequency, Complex feedback, const Eigen::VectorXcd& forced) const {
  const Flow flow = flow_under(feedback);
  const Index port = system_.port();
  const Index states = std::ssize(states_);
  const Index input = states + std::ssize(jumps_);
  const Matrix start = Matrix::Identity(states, input + 1);
  Passage passage{Matrix::Zero(input, input + 1), Eigen::RowVectorXcd::Zero(input + 1)};
  auto change = passage.results.topRows(states);
  for (const Event& event : events_) {
    if (event.copy >= 0) {
      change(event.copy, states + static_cast<Index>(event.source)) +=
          std::polar(1.0, -frequency * system_.period * event.periods);
    } else {
      const SignalFlow::Matrix& tick = system_.ticks[event.source].jumps;
      const Complex phasor = std::polar(1.0, frequency * event.time);
      Matrix nodes = flow.nodes * (start + change);
      nodes.col(input) += phasor * forced;
      // The input that the sections see is fed back from the output as they leave it.
      nodes.row(port).setZero();
      nodes(port, input) = phasor;
      Matrix jumps = tick * nodes;
      const Eigen::RowVectorXcd output = jumps.row(port) / (1.0 - feedback * tick.coeff(port, port));
      jumps += Eigen::VectorXd(tick.col(port)) * (feedback * output);
      if (is_shown_[event.source] != 0) passage.output += output / phasor;
      for (Index i = 0; i < states && states_[i] < port; ++i) change.row(i) += jumps.row(states_[i]);
      for (Index i = 0; i < std::ssize(jumps_); ++i) {
        if (jumps_[i].tick == event.source) passage.results.row(states + i) = jumps.row(jumps_[i].node);
      }
    }
    if (gaps_[event.gap] > 0) change += flow.changes[event.gap] * (start + change);
  }
  passage.output /= static_cast<double>(std::ranges::count(is_shown_, 1));
  return passage;
}

/// The motion is the forced one of the flow alone, plus a free one that the jumps keep up.
Gain Lifting::response(double frequency, Complex feedback) {
  const Passage passage = pass(frequency, feedback, resolvent_({0, frequency}, feedback).nodes);
  const Index size = passage.results.rows();
  const double angle = frequency * system_.period;
  Matrix matrix = -passage.results.leftCols(size);
  matrix.diagonal().head(std::ssize(states_)).array() +=
      std::polar(1.0, angle / 2) * Complex(0, 2 * std::sin(angle / 2));
  matrix.diagonal().tail(std::ssize(jumps_)).array() += 1;
  // Each row is scaled by the size of its terms, so that the units do not choose the pivots (Skeel, 1979).
  Eigen::VectorXcd right = passage.results.col(size);
  const Eigen::VectorXcd rough = matrix.partialPivLu().solve(right);
  const Eigen::VectorXd scales = (matrix.cwiseAbs() * rough.cwiseAbs()).unaryExpr([](double sum) {
    return std::isnormal(sum) ? std::ldexp(1.0, -std::ilogb(sum)) : 1;
  });
  matrix = scales.asDiagonal() * matrix;
  right = scales.asDiagonal() * right;
  const Eigen::PartialPivLU<Matrix> lu(matrix);
  const Eigen::VectorXcd unknowns = lu.solve(right);
  const Eigen::VectorXcd weights = passage.output.head(size).transpose();
  const Eigen::VectorXcd adjoint = lu.transpose().solve(weights);
  const Eigen::VectorXd sizes = unknowns.cwiseAbs();
  const double terms = adjoint.cwiseAbs().dot(matrix.cwiseAbs() * sizes) + weights.cwiseAbs().dot(sizes);
  return {passage.output[size] + weights.cwiseProduct(unknowns).sum(), 4 * kEpsilon * terms};
}

/// Finds the feedback at which 1/response is 0, by the secant method. If the signal passes one number in each
/// period, that function is a line.
Gain Lifting::loop_gain(double frequency) {
  constexpr int kMostSteps = 30;
  const Gain open = response(frequency);
  if (!std::isnormal(std::abs(open.value))) return open;
  Complex last = 0;
  Complex at_last = 1.0 / open.value;
  Complex feedback = at_last / 2.0;
  double error = open.error / std::abs(open.value);
  double last_change = HUGE_VAL;
  const auto gain_at = [](Complex root, double share) { return Gain{-1.0 / root, share / std::abs(root)}; };
  for (int step = 0; step < kMostSteps; ++step) {
    const Gain closed = response(frequency, feedback);
    const Complex at_feedback = 1.0 / closed.value;
    // At the root itself, the response is infinite or lost in rounding.
    if (step > 0 && !(closed.error < std::abs(closed.value)))
      return gain_at(feedback, error);
    const Complex slope = at_feedback / (at_last - at_feedback);
    if (step == 0) error = (error + closed.error / std::abs(closed.value)) * (1 + std::abs(slope));
    const Complex move = (feedback - last) * slope;
    const double change = std::abs(move / feedback);
    // The steps stop shrinking when rounding is all that is left.
    if (step > 1 && last_change < 1e-4 && change > last_change / 2) return gain_at(feedback, error + change);
    last = std::exchange(feedback, feedback + move);
    at_last = at_feedback;
    last_change = change;
    if (change < 1e-9 + error) return gain_at(feedback, error);
  }
  return {NAN};
}

double Lifting::nyquist() const {
  // Sections that share a rate but not their times add no frequencies.
  Eigen::VectorXd turns = Eigen::VectorXd::Zero(system_.port() + 1);
  for (std::size_t i = 0; i < system_.ticks.size(); ++i) {
    const Eigen::VectorXd sums = system_.ticks[i].jumps.cwiseAbs() * Eigen::VectorXd::Ones(turns.size());
    if (is_shown_[i] != 0) turns += sums.cwiseSign();
  }
  return std::numbers::pi * std::max(1.0, turns.head(system_.port()).maxCoeff()) / system_.period;
}

Eigen::MatrixXd Lifting::period_change(double feedback) {
  const Passage passage = pass(0, feedback, Eigen::VectorXcd::Zero(system_.port() + 1));
  const auto own = std::ranges::count_if(system_.nodes, is_state);
  return passage.results.topLeftCorner(own, own).real();
}

}  // namespace orrery::analysis
