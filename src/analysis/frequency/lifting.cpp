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

/// The states at the start of a period and the echoed jumps are unknown. Each row here is a linear function
/// of some coordinates for those, and last of the input's 1.
struct Lifting::Passage {
  Passage(Index state_count, Index jump_count)
      : states(state_count), size(states + jump_count), rows(Matrix::Zero(2 * size + 1, size + 1)) {
    unknowns().setIdentity();
  }

  Eigen::Block<Matrix> unknowns() { return rows.topRows(size); }
  /// What the period makes of them: the change of the states, and the jumps.
  Eigen::Block<Matrix> results() { return rows.middleRows(size, size); }
  Eigen::Block<Matrix> change() { return rows.middleRows(size, states); }
  Matrix::RowXpr output() { return rows.row(2 * size); }
  Matrix present() { return rows.topRows(states) + change(); }

  /// Chooses new coordinates, before one growing mode swamps the others (Godunov, 1961).
  void orthonormalise() {
    const auto part = [&](Index column) { return rows.col(column).head(size + states); };
    for (Index j = 0; j <= size; ++j) {
      for (Index i = 0; i < j; ++i) rows.col(j) -= part(i).dot(part(j)) * rows.col(i);
      if (j < size) rows.col(j) /= part(j).norm();
    }
  }

  Index states;
  Index size;
  Matrix rows;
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

void Lifting::tick(const Event& event, const Matrix& from_states, const Drive& drive,
                   Passage& passage) const {
  const SignalFlow::Matrix& rule = system_.ticks[event.source].jumps;
  const Index port = system_.port();
  const Complex phasor = std::polar(1.0, drive.frequency * event.time);
  Matrix nodes = from_states * passage.present();
  nodes.col(passage.size) += phasor * drive.forced;
  // The input that the sections see is fed back from the output as they leave it.
  nodes.row(port).setZero();
  nodes(port, passage.size) = phasor;
  Matrix jumps = rule * nodes;
  const Eigen::RowVectorXcd output = jumps.row(port) / (1.0 - drive.feedback * rule.coeff(port, port));
  jumps += Eigen::VectorXd(rule.col(port)) * (drive.feedback * output);
  if (is_shown_[event.source] != 0) passage.output() += output / phasor;
  for (Index i = 0; i < passage.states && states_[i] < port; ++i)
    passage.change().row(i) += jumps.row(states_[i]);
  for (Index i = 0; i < std::ssize(jumps_); ++i) {
    const auto [source, node] = jumps_[i];
    if (source != event.source) continue;
    passage.results().row(passage.states + i) = jumps.row(node);
    if (system_.nodes[node].kind == Kind::Held) passage.results().row(passage.states + i) += nodes.row(node);
  }
}

/// A held copy takes the new value, which is more accurate than a sum of jumps.
void Lifting::echo(const Event& event, double frequency, Passage& passage) const {
  if (system_.nodes[jumps_[event.source].node].kind == Kind::Held)
    passage.change().row(event.copy) = -passage.unknowns().row(event.copy);
  passage.change().row(event.copy) +=
      std::polar(1.0, -frequency * system_.period * event.periods) *
      passage.unknowns().row(passage.states + static_cast<Index>(event.source));
}

Lifting::Passage Lifting::pass(const Drive& drive) const {
  constexpr std::size_t kEventsBetweenChecks = 8;
  const Flow flow = flow_under(drive.feedback);
  Passage passage(std::ssize(states_), std::ssize(jumps_));
  double last_size = 0;
  for (std::size_t i = 0; i < events_.size(); ++i) {
    const Event& event = events_[i];
    if (event.copy >= 0) {
      echo(event, drive.frequency, passage);
    } else {
      tick(event, flow.nodes, drive, passage);
    }
    if (gaps_[event.gap] > 0) passage.change() += flow.changes[event.gap] * passage.present();
    // A trial gain may make a fast inner loop very unstable.
    if (drive.feedback == 0.0 || (i + 1) % kEventsBetweenChecks != 0) continue;
    if (last_size == 0) last_size = passage.change().leftCols(passage.size).norm();
    if (passage.change().leftCols(passage.size).norm() <= 100 * last_size) continue;
    passage.orthonormalise();
    last_size = 1;
  }
  passage.output() /= static_cast<double>(std::ranges::count(is_shown_, 1));
  return passage;
}

/// The motion is the forced one of the flow alone, plus a free one that the jumps keep up.
Gain Lifting::response(double frequency, Complex feedback) {
  Passage passage = pass({frequency, feedback, resolvent_({0, frequency}, feedback).nodes});
  const Index size = passage.size;
  // The states must change by z - 1 times their first values.
  const double angle = frequency * system_.period;
  passage.unknowns().topRows(passage.states) *=
      std::polar(1.0, angle / 2) * Complex(0, 2 * std::sin(angle / 2));
  const Matrix mismatch = passage.unknowns() - passage.results();
  Matrix matrix = mismatch.leftCols(size);
  // Each row is scaled by the size of its terms, so that the units do not choose the pivots (Skeel, 1979).
  Eigen::VectorXcd right = -mismatch.col(size);
  const Eigen::VectorXcd rough = matrix.partialPivLu().solve(right);
  const Eigen::VectorXd scales = (matrix.cwiseAbs() * rough.cwiseAbs()).unaryExpr([](double sum) {
    return std::isnormal(sum) ? std::ldexp(1.0, -std::ilogb(sum)) : 1;
  });
  matrix = scales.asDiagonal() * matrix;
  right = scales.asDiagonal() * right;
  const Eigen::PartialPivLU<Matrix> lu(matrix);
  const Eigen::VectorXcd unknowns = lu.solve(right);
  const Eigen::VectorXcd weights = passage.output().head(size).transpose();
  const Eigen::VectorXcd adjoint = lu.transpose().solve(weights);
  const Eigen::VectorXd sizes = unknowns.cwiseAbs();
  const double terms = adjoint.cwiseAbs().dot(matrix.cwiseAbs() * sizes) + weights.cwiseAbs().dot(sizes);
  return {passage.output()[size] + weights.cwiseProduct(unknowns).sum(), 4 * kEpsilon * terms};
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
    if (step > 0 && !(closed.error < std::abs(closed.value))) return gain_at(feedback, error);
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

Eigen::MatrixXd Lifting::period_change() const {
  const auto own = std::ranges::count_if(system_.nodes, is_state);
  return pass({.forced = Eigen::VectorXcd::Zero(system_.port() + 1)}).change().topLeftCorner(own, own).real();
}

}  // namespace orrery::analysis
