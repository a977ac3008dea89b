#include "analysis/frequency/linear_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/operating_point.hpp"
#include "analysis/period_map.hpp"
#include "model/evaluator.hpp"

namespace orrery::analysis {
namespace {

using Kind = SignalFlow::Node::Kind;
using Dues = std::vector<char>;  ///< By clock

class Reader {
 public:
  Reader(Linearisation& model, Loop loop)
      : model_(model),
        clocks_(model.subject().model.clocks),
        size_(std::ssize(model.states()) + 1),
        has_rates_(model.count(State::Kind::Integrated) > 0),
        // A loop is closed on what the sections read, unless they compute the signal themselves.
        takes_output_after_(loop == Loop::Closed || model.inputs()[0].is_sampled) {}

  SignalFlow read() {
    SignalFlow system;
    model_.require_finite(model_.present());
    for (const State& state : model_.states()) system.nodes.push_back(node_of(state));
    system.nodes.emplace_back();

    const Sparse resting = jacobian(Dues(clocks_.size()));
    limits_ = limits_of(model_, resting);
    system.flow =
        has_rates_
            ? Sparse((rows(resting, Kind::Integrated) + rows(resting, Kind::Delayed) + output_row(resting)) *
                     limits_)
            : Sparse(size_, size_);
    flow_output_ = unit([&](std::size_t i) { return i == model_.states().size(); }) * system.flow;
    resting_ = resting;
    if (has_rates_) refuse_recursions(system);
    add_ticks(system);
    for (std::size_t clock = 0; clock < clocks_.size(); ++clock) model_.set_due(clock, true);
    refuse_counters(system.on_paths());
    return system.pruned();
  }

 private:
  SignalFlow::Node node_of(const State& state) const {
    if (state.kind != State::Kind::Delayed)
      return {state.kind == State::Kind::Held ? Kind::Held : Kind::Integrated};
    if (!has_rates_) {
      throw syntax::Error(state.where, "`bode` takes `delayed` only among differential equations",
                          "put Delay blocks in its place");
    }
    if (!std::isfinite(model_.duration_of(state)))
      throw syntax::Error(state.where, "the delay is not finite");
    return {Kind::Delayed, model_.duration_of(state)};
  }

  Sparse jacobian(const Dues& dues) {
    for (std::size_t clock = 0; clock < dues.size(); ++clock) model_.set_due(clock, dues[clock] != 0);
    const Sparse slopes = present_jacobian(model_);
    return model_.inputs()[0].stays_closed ? opened(slopes) : slopes;
  }

  /// Takes the signal with the input added, u = y + d, as the input in place of d. With y = r x + D d, that
  /// gives d = (u - r x)/(1 + D).
  [[nodiscard]] Sparse opened(const Sparse& closed) const {
    const Eigen::Index port = size_ - 1;
    Sparse signal = output_row(closed);
    if (has_rates_ && model_.inputs()[0].is_sampled) signal = signal * rows(closed, Kind::Held);
    const Sparse correction = closed * signal / (1 + signal.coeff(port, port));
    Sparse open = closed - correction;
    open.prune([&](Eigen::Index i, Eigen::Index j, double value) {
      return std::abs(value) > 1e-14 * std::abs(correction.coeff(i, j));
    });
    return open;
  }

  /// For each node, the row of `matrix` that `source` names, or zeros if that is negative.
  [[nodiscard]] Sparse gather(const Sparse& matrix,
                              const std::function<int(std::size_t node)>& source) const {
    std::vector<Eigen::Triplet<double>> ones;
    for (int node = 0; node < size_; ++node) {
      if (const int row = source(node); row >= 0) ones.emplace_back(node, row, 1);
    }
    Sparse choice(size_, matrix.rows());
    choice.setFromTriplets(ones.begin(), ones.end());
    return choice * matrix;
  }
  [[nodiscard]] Sparse unit(const std::function<bool(std::size_t node)>& has) const {
    Sparse all(size_, size_);
    all.setIdentity();
    return gather(all, [&](std::size_t node) { return has(node) ? static_cast<int>(node) : -1; });
  }
  [[nodiscard]] bool is(std::size_t node, Kind kind) const {
    return node < model_.states().size() && node_of(model_.states()[node]).kind == kind;
  }
  [[nodiscard]] Sparse rows(const Sparse& jacobian, Kind kind) const {
    return gather(jacobian, [&](std::size_t node) { return is(node, kind) ? static_cast<int>(node) : -1; });
  }
  [[nodiscard]] Sparse output_row(const Sparse& jacobian) const {
    const std::size_t port = model_.states().size();
    return gather(jacobian, [&](std::size_t node) {
      return node == port ? static_cast<int>(port + model_.outputs() - 1) : -1;
    });
  }

  [[nodiscard]] Sparse held_jumps(const Sparse& jacobian) const {
    return rows(jacobian, Kind::Held) - unit([&](std::size_t node) { return is(node, Kind::Held); });
  }

  /// What changes a held value while no section runs is a difference equation of the continuous part.
  void refuse_recursions(SignalFlow system) {
    const Sparse changes = held_jumps(resting_);
    system.ticks = {{0, changes}, {0, jumps_when(Dues(clocks_.size(), 1))}};
    const Vector amounts = changes.cwiseAbs() * Vector::Ones(size_);
    for (const std::size_t node : system.on_paths()) {
      if (amounts[static_cast<Eigen::Index>(node)] == 0) continue;
      throw syntax::Error(model_.states()[node].where,
                          fmt::format("'{}' changes at each evaluation, so it has no frequency response",
                                      model_.name_of(node)),
                          "put it in an `every` section, or between `solve` and `end`");
    }
  }

  /// A count that goes round, and switches the equations as it does, is a clock that the model does not
  /// declare.
  void refuse_counters(const std::vector<std::size_t>& nodes) {
    constexpr std::size_t kLongestCycle = 1000;
    const Vector& start = model_.present();
    std::vector<Eigen::Index> counts;
    for (Eigen::Index i = 0; i + 1 < size_; ++i) {
      if (is(i, Kind::Held) && start[i] == std::round(start[i]) &&
          !std::ranges::binary_search(nodes, static_cast<std::size_t>(i)))
        counts.push_back(i);
    }
    std::vector<Vector> cycle = {start};
    while (!counts.empty() && cycle.size() < kLongestCycle && (cycle.size() == 1 || cycle.back() != start)) {
      Vector next = start;
      next(counts) = model_.results(cycle.back())(counts);
      cycle.push_back(next);
    }
    if (cycle.size() <= 2 || cycle.back() != start) return;
    // Such a count may have hidden some paths, so all slopes of the nodes on the others are compared.
    const auto slopes_at = [&](const Vector& point) {
      return Sparse(unit([&](std::size_t i) { return std::ranges::binary_search(nodes, i); }) *
                    Sparse(model_.jacobian(point).topRows(size_)));
    };
    const Sparse first = slopes_at(start);
    if (std::ranges::all_of(
            cycle, [&](const Vector& point) { return Sparse(slopes_at(point) - first).norm() == 0; }))
      return;
    const Eigen::Index count =
        *std::ranges::find_if(counts, [&](Eigen::Index i) { return cycle[1][i] != start[i]; });
    throw syntax::Error(
        model_.states()[count].where,
        fmt::format("'{}' changes the equations from tick to tick, so they have no one response",
                    model_.name_of(count)),
        "use a slower `every` or a Delay in place of counting ticks");
  }

  const Sparse& jumps_when(const Dues& dues) {
    const auto [known, is_new] = jumps_.try_emplace(dues);
    if (!is_new) return known->second;
    const Sparse slopes = jacobian(dues);
    const Sparse jumps = (held_jumps(slopes) + limits_of(model_, slopes) - limits_) * limits_;
    Sparse output = has_rates_ ? flow_output_ : output_row(slopes);
    if (has_rates_ && takes_output_after_) output += Sparse(flow_output_ * jumps);
    return known->second = jumps + output;
  }

  /// The clocks whose sections change something between the input and the output.
  std::vector<std::size_t> clocks_that_matter(SignalFlow system) {
    const Dues all(clocks_.size(), 1);
    system.ticks = {{0, jumps_when(all)}};
    const auto only = [&](std::size_t clock, char is_due) {
      Dues dues(clocks_.size(), is_due != 0 ? 0 : 1);
      dues[clock] = is_due;
      return jumps_when(dues);
    };
    for (std::size_t clock = 0; clock < clocks_.size(); ++clock) system.ticks.push_back({0, only(clock, 1)});
    const std::vector<std::size_t> nodes = system.on_paths();
    std::vector<std::size_t> found;
    for (std::size_t clock = 0; clock < clocks_.size(); ++clock) {
      const bool is_segment = !has_rates_ && clock + 1 == clocks_.size();
      const bool acts =
          submatrix(jumps_when(all) - only(clock, 0), nodes, nodes).nonZeros() > 0 ||
          submatrix(only(clock, 1) - jumps_when(Dues(clocks_.size())), nodes, nodes).nonZeros() > 0;
      if (!clocks_[clock].timetable && (is_segment || acts)) found.push_back(clock);
    }
    return found;
  }

  void add_ticks(SignalFlow& system) {
    const std::vector<std::size_t> clocks = clocks_that_matter(system);
    model::Evaluator evaluate(model_.subject().model, model_.subject().context.store);
    const auto period_of = [&](const model::Clock& clock) {
      const double period = evaluate(clock.period, "the period", clock.where);
      if (!(period > 0))
        throw syntax::Error(clock.where, "a sampled section needs a fixed, positive period",
                            "a `step` section takes it from DT");
      return period;
    };
    for (const std::size_t i : clocks)
      system.period = common_period(system.period, period_of(clocks_[i]), clocks_[i].where);

    const double slack = 1e-10 * system.period;
    std::map<double, Dues> instants;
    for (const std::size_t i : clocks) {
      const double period = period_of(clocks_[i]);
      const double from = evaluate(clocks_[i].from, "the first tick", clocks_[i].where);
      const double first = from - period * std::floor((from + slack) / period);
      for (int tick = 0; tick < std::round(system.period / period); ++tick) {
        const double time = std::max(first + tick * period, 0.0);
        auto instant = instants.lower_bound(time - slack);
        if (instant == instants.end() || instant->first > time + slack)
          instant = instants.emplace(time, Dues(clocks_.size())).first;
        instant->second[i] = 1;
      }
    }
    for (const auto& [time, dues] : instants) system.ticks.push_back({time, jumps_when(dues)});
  }

  Linearisation& model_;
  const std::vector<model::Clock>& clocks_;
  Eigen::Index size_;
  bool has_rates_;
  bool takes_output_after_;
  Sparse resting_;      ///< The Jacobian while no section runs
  Sparse limits_;       ///< The nodes as the continuous part's assignments leave them
  Sparse flow_output_;  ///< The flow's last row, in its place
  std::map<Dues, Sparse> jumps_;
};

}  // namespace

SignalFlow signal_flow_of(Linearisation& model, Loop loop) { return Reader(model, loop).read(); }

}  // namespace orrery::analysis
