#include "analysis/frequency/bode.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "analysis/frequency/clocking.hpp"
#include "analysis/frequency/lifting.hpp"
#include "analysis/frequency/linear_model.hpp"
#include "analysis/frequency/reduction.hpp"
#include "analysis/modes.hpp"
#include "analysis/operating_point.hpp"

namespace orrery::analysis {
namespace {

using Kind = SignalFlow::Node::Kind;
using Nodes = std::vector<std::size_t>;

constexpr std::size_t kMostDenseNodes = 300;

bool has_delay(const SignalFlow& system, const Nodes& nodes) {
  return std::ranges::any_of(nodes,
                             [&](std::size_t node) { return system.nodes[node].kind == Kind::Delayed; });
}

bool loops_through_delay(const SignalFlow& system, const Sparse& links) {
  return std::ranges::any_of(feedback_loops(links),
                             [&](const Nodes& loop) { return has_delay(system, loop); });
}

/// The size of the fastest pole, roughly: Gershgorin's bound in the units that make the matrix symmetric.
double fastest_rate(const Sparse& matrix) {
  const Sparse products = matrix.cwiseProduct(Sparse(matrix.transpose())).cwiseAbs().cwiseSqrt();
  return (products * Vector::Ones(matrix.cols())).maxCoeff();
}

/// Adds the poles of the flow, and tells whether those are all. Within a loop, a delay is left out.
bool add_poles(const SignalFlow& system, syntax::Location where, std::vector<Complex>& poles) {
  bool is_complete = true;
  for (Nodes loop : feedback_loops(system.open_flow())) {
    const auto delays =
        std::erase_if(loop, [&](std::size_t node) { return system.nodes[node].kind == Kind::Delayed; });
    const Sparse part = submatrix(system.flow, loop, loop);
    is_complete = is_complete && delays == 0 && loop.size() <= kMostDenseNodes;
    if (loop.size() > kMostDenseNodes) {
      poles.emplace_back(-fastest_rate(part));
    } else {
      std::ranges::copy(modes_of(part, Plane::S, where), std::back_inserter(poles));
    }
  }
  return is_complete;
}

int count_growing(const Spectrum& modes, Plane plane) {
  return static_cast<int>(
      std::ranges::count_if(modes, [&](Complex mode) { return growth_of(mode, plane) > 0; }));
}

/// A response, and what evaluates it.
class Evaluation {
 public:
  Evaluation(SignalFlow original, Loop loop, const Subject& subject)
      : system_(std::move(original)), is_loop_(loop == Loop::Open), subject_(subject), where_(subject.where) {
    const SignalFlow& system = system_;
    if (add_poles(system, where_, response.poles)) unstable_poles = count_growing(response.poles, Plane::S);
    response.dead_time = system.dead_time();
    response.is_costly = system.nodes.size() > 10 * kMostDenseNodes;
    double delays = 0;
    for (const SignalFlow::Node& node : system.nodes) {
      delays += node.delay;
      if (node.delay > 0) response.poles.emplace_back(-1 / node.delay);
    }
    response.ripples =
        delays > response.dead_time * (1 + 1e-9) || loops_through_delay(system, system.open_flow());
    if (system.ticks.empty()) {
      resolvent_.emplace(system, false);
    } else {
      lift();
    }
    response.at = [this](double frequency) { return at(frequency); };
  }

  Response response;
  std::optional<int> unstable_poles;  ///< Without the feedback

 private:
  void poll() const {
    if (subject_.caller.is_interrupted()) throw Interruption();
  }

  /// Matrix exponentials are dense, so a large plant makes way for a small one. Returns whether it did.
  bool reduce() {
    constexpr Eigen::Index kMostReducedStates = 120;
    if (system_.port() <= kMostReducedStates) return false;
    const double fastest =
        std::abs(std::ranges::max(response.poles, {}, [](Complex pole) { return std::abs(pole); }));
    std::optional<SignalFlow> small =
        with_reduced_plant(system_, fastest, kMostReducedStates, [this] { poll(); });
    if (!small && system_.nodes.size() > kMostDenseNodes) {
      throw syntax::Error(
          where_, "this model is too large for `bode` to take its sampled sections",
          fmt::format("above {} states, the plant must respond as smoothly as diffusion does; "
                      "write a pure lag as `delayed`",
                      kMostDenseNodes));
    }
    if (small) system_ = std::move(*small);
    response.is_costly = !small;
    return small.has_value();
  }

  void lift() {
    if (loops_through_delay(system_, is_loop_ ? system_.flow : system_.open_flow())) {
      throw syntax::Error(where_,
                          "`bode` cannot take a sampled section together with a delay in a continuous loop",
                          "put `delay` in the place of `delayed`, which samples that loop too");
    }
    response.poles.emplace_back(-std::numbers::pi / system_.period);
    const bool is_reduced = reduce();
    lifting_.emplace(system_, is_loop_);
    SignalFlow flow = system_;
    flow.ticks.clear();
    const bool has_continuous_path = flow.pruned().flow.nonZeros() > 0;
    if (has_continuous_path) {
      response.ripples = true;
      response.is_costly = response.is_costly || is_loop_;
    } else {
      response.nyquist = lifting_->nyquist();
    }
    // Sampling folds each pole into the first band, and the sections have poles of their own.
    const Eigen::MatrixXd change = lifting_->period_change();
    if (!change.allFinite())
      throw syntax::Error(where_, "a small change of this model overflows within one period");
    const Spectrum modes =
        modes_of((change + Eigen::MatrixXd::Identity(change.rows(), change.cols())).sparseView(0, 0),
                 Plane::Z, where_);
    for (const Complex mode : modes) {
      if (std::abs(mode) > 0.01) response.poles.push_back(std::log(mode) / system_.period);
    }

    Sparse open = system_.links();
    open.prune(
        [&](Eigen::Index row, Eigen::Index /*column*/, double /*value*/) { return row != system_.port(); });
    const bool is_one_locus = response.nyquist * system_.period < 1.5 * std::numbers::pi;
    unstable_poles.reset();
    if (is_one_locus && !is_reduced && !loops_through_delay(system_, open))
      unstable_poles = count_growing(modes, Plane::Z);
  }

  Gain at(double frequency) {
    poll();
    if (lifting_) return is_loop_ ? lifting_->loop_gain(frequency) : lifting_->response(frequency);
    const Gain gain = (*resolvent_)({0, frequency}).output;
    return {is_loop_ ? -gain.value : gain.value, gain.error};
  }

  SignalFlow system_;
  bool is_loop_;
  const Subject& subject_;
  syntax::Location where_;
  std::optional<Resolvent> resolvent_;
  std::optional<Lifting> lifting_;
};

[[noreturn]] void refuse_zero_response(Linearisation& model, Loop loop) {
  const std::string message =
      loop == Loop::Open
          ? fmt::format("no small change of '{}' comes back to it", model.name_of(model.states().size()))
          : fmt::format("a small change of '{}' does not reach the output",
                        model.name_of(model.states().size()));
  const std::vector<Saturation> limiters = model.saturated(nudged_point(model));
  throw syntax::Error(
      model.subject().where, message,
      limiters.empty()
          ? "at the present state no path has a gain; a relay, a quantizer or a `when` has none"
          : fmt::format("the limiter in line {} is saturated at the present state", limiters[0].where.line));
}

void describe_transfer(const Sweep& sweep, Bode& result) {
  result.peak = sweep.peak();
  const std::vector<Sample>& samples = sweep.samples();
  result.first_slope = sweep.slope(false);
  if (std::abs(result.first_slope) > 0.01) return;
  result.static_gain = std::copysign(std::exp(samples[0].level), std::cos(samples[0].phase));
  const double goal = samples[0].level - std::numbers::ln2 / 2;
  const auto below = std::ranges::find_if(samples, [&](const Sample& sample) { return sample.level < goal; });
  if (below == samples.end()) return;
  if (const auto found = sweep.crossing(below[-1], *below, &Sample::level, goal))
    result.bandwidth = found->frequency;
}

}  // namespace

Bode analyse_frequencies(const Subject& subject, Loop loop, std::span<const double> frequencies) {
  const Subject clocked = on_clocks(subject);
  Linearisation model(clocked, loop);
  if (loop == Loop::Open && model.inputs()[0].is_parameter) {
    throw syntax::Error(subject.where,
                        fmt::format("'{}' is a parameter or changes only at events, so it is in no loop",
                                    model.name_of(model.states().size())),
                        "open the loop at a state, or at a variable that the segment computes");
  }
  Bode result{.saturated = opened_loops(model)};
  SignalFlow system = signal_flow_of(model, loop);
  if (system.links().nonZeros() == 0) refuse_zero_response(model, loop);
  result.period = system.period;
  const Evaluation evaluation(std::move(system), loop, subject);
  Sweep sweep(evaluation.response, loop == Loop::Open);
  if (sweep.samples().empty()) refuse_zero_response(model, loop);
  result.resolved = sweep.resolved();

  std::vector<double> marks;
  if (loop == Loop::Open) {
    result.margins = Margins(sweep, evaluation.response);
    for (const std::optional<Margin>& margin :
         {result.margins.rise, result.margins.fall, result.margins.phase}) {
      if (margin && std::isnormal(margin->frequency)) marks.push_back(margin->frequency);
    }
    const auto is_doubtful = [&](const Sample& sample) {
      return sample.frequency >= result.resolved && sample.level > -1;
    };
    if (evaluation.unstable_poles && *evaluation.unstable_poles + result.margins.encirclements >= 0 &&
        std::ranges::none_of(sweep.samples(), is_doubtful))
      result.unstable_poles = *evaluation.unstable_poles + result.margins.encirclements;
  } else {
    describe_transfer(sweep, result);
  }
  if (frequencies.empty()) {
    std::ranges::copy(sweep.features(marks), std::back_inserter(result.samples));
  } else {
    sweep.cover(std::ranges::min(frequencies), std::ranges::max(frequencies));
    for (const double frequency : frequencies) result.samples.push_back(sweep.at(frequency));
  }
  return result;
}

}  // namespace orrery::analysis
