#include "passes/hybrid/modes.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

#include "passes/hybrid/limits.hpp"
#include "passes/hybrid/sliding.hpp"

namespace orrery::passes {
namespace {

using Lifetime = Variable::Lifetime;
using Phase = model::EventIteration::Phase;
using Timing = Equation::Timing;

/// Copies each state that the continuous part assigns, ahead of it.
std::map<int, int> keep_entries(Model& model, Scope scope) {
  std::map<int, int> entries;
  Equations copies;
  const Marks states = scope != Scope::Conditions ? Marks::of_states(model, false) : Marks();
  for (const Equation& equation : model.equations) {
    const int state = equation.variable();
    if (equation.timing != Timing::Continuous || !states.has(state) || entries.contains(state)) continue;
    entries[state] = add_like(model, state);
    Writer(model, copies, Timing::Continuous).assign(model.whole(entries[state]), model.whole(state));
  }
  model.equations.insert(model.equations.begin(), copies.begin(), copies.end());
  return entries;
}

/// Element k of a fixed vector with sizes in [0.25, 1], to which no surface is likely to be parallel.
Expr irregular(const Expr& k) {
  const Expr turns = (k + 1.0) * (k + 1.0) * std::numbers::phi;
  const Expr share = turns - floor(turns);
  return copysign(fma(abs(share - 0.5), 1.5, 0.25), share - 0.5);
}

class Modes {
 public:
  Modes(Model& model, std::vector<Switch> switches, std::map<int, int> entries)
      : model_(model),
        switches_(std::move(switches)),
        analyser_(model, std::move(entries)),
        sliding_(model, switches_, analyser_),
        limits_(model, analyser_) {}

  void write() {
    const bool iterates = sliding_.is_possible() || !analyser_.entries().empty();
    Equations continuous = continuous_part(model_);
    // The entries are inputs to every later evaluation.
    continuous.erase(continuous.begin(), continuous.begin() + std::ssize(analyser_.entries()));
    continuous = analyser_.repeatable(continuous);
    if (iterates) declare_iteration();

    const Expr is_still = write_latches();
    write_bounds(continuous);
    if (!iterates) return;
    if (sliding_.is_possible()) sliding_.write_motion(continuous, is_still, iteration_, model_.equations);
    limits_.write_motion(continuous, model_.equations);
    if (sliding_.is_possible()) sliding_.write_latches(iteration_, latched_);
    write_review(continuous);
  }

  [[nodiscard]] Switching switching() const {
    Switching made{switches_};
    sliding_.describe(made);
    return made;
  }

 private:
  [[nodiscard]] Expr is_in(Phase phase) const {
    return equal(Expr::read(iteration_.phase), static_cast<double>(phase));
  }

  void declare_iteration() {
    for (int* variable : {&iteration_.phase, &iteration_.drift, &iteration_.is_tangled, &iteration_.chatters})
      *variable = variable_of(latched_.variable(0, Lifetime::Run));
    model_.event_iteration = iteration_;
    model_.settles_each_step = true;
    for (Switch& s : switches_) {
      if (s.feeds_memory && !releases_.contains(s.size))
        releases_[s.size] = latched_.variable(s.size, Lifetime::Run);
      if (s.feeds_memory) {
        s.release = releases_[s.size];
        s.has_just_changed = latched_.variable(s.size, Lifetime::Run);
      }
      if (sliding_.has_two_sides(s)) s.is_on_trial = is_in(Phase::Trial);
      if (sliding_.is_possible() && !s.release && s.follows_states) {
        s.is_projected = is_in(Phase::Projected);
        s.is_unheld = model::is_set(iteration_.chatters);
      }
      if (sliding_.has_two_sides(s) || (s.follows_states && (s.feeds_memory || sliding_.is_possible())))
        s.band = latched_.variable(s.size, Lifetime::Restarted);
    }
  }

  /// Latches each mode right after its argument. Returns whether time stands still.
  Expr write_latches() {
    Equations equations = std::exchange(model_.equations, {});
    const Expr time = Expr::read(model_.signals.time);
    const Expr last_time = latched_.variable(0, Lifetime::Run);
    const Expr is_still =
        latched_.stored(indicator(equal(time, last_time) || model::is_set(model_.signals.first)), 0) > 0.0;
    latched_.assign(last_time, time);

    auto next = switches_.begin();
    for (Equation& equation : equations) {
      // A `when` must not take the modes of a trial for real.
      if (model_.event_iteration && equation.timing == Timing::Latched)
        equation.guard = equation.guard && !is_in(Phase::Trial);
      model_.equations.push_back(equation);
      if (next != switches_.end() && variable_of(next->argument) == equation.variable())
        (next++)->latch(is_still, latched_.during(equation.guard));
    }
    return is_still;
  }

  void write_bounds(const Equations& continuous) {
    std::vector<int> arguments;
    arguments.reserve(switches_.size());
    for (const Switch& s : switches_) arguments.push_back(variable_of(s.argument));
    const std::vector<Expr> magnitudes =
        analyser_.magnitudes_of(continuous, arguments, latched_, kRounding / kOneOperation);
    for (std::size_t j = 0; j < switches_.size(); ++j) {
      Switch& s = switches_[j];
      // Just below 0, `mod` would round up to its divisor.
      s.noise =
          fma(s.kind == Switch::Kind::Floor ? magnitudes[j] + 1.0 : magnitudes[j], kOneOperation, kUnderflow);
      s.confine(latched_);
    }
  }

  /// How far the probes lie from the states: their tolerance, and what they move while t is within rounding.
  std::map<int, int> write_distances(const Equations& cone, const Expr& blur, const Writer& out) {
    Marks is_read;
    for (const Equation& equation : cone)
      equation.for_each_read([&](const ir::Node& node) { is_read.add(node.access.variable); });
    std::map<int, int> distances;
    double position = 0;
    for (model::State state : model_.states) {
      if (!is_read.has(state.variable) && !analyser_.entries().contains(state.variable)) continue;
      const Expr x = abs(elements_of(state, state.variable));
      const Expr peak = latched_.variable(state.size, Lifetime::Restarted);
      latched_.assign(peak, max(x, peak));
      const Expr tolerance = 4.0 * max(Expr::read(model_.signals.tolerance), 1e-10) * fma(peak, 1e-3, x);
      // A rate may be 0 on one side of a surface.
      const Expr speed = out.variable(state.size, Lifetime::Run);
      out.assign(speed, max(abs(model_.whole(state.rate)), 0.7 * speed));
      const Expr distance = tolerance + fma(speed, blur, 1e-100);
      const int variable = distances[state.variable] = add_like(model_, state.variable);
      if (state.size != model_.variables[variable].size) out.assign(model_.whole(variable), 0.0);
      state.variable = variable;
      out.assign(state, distance * irregular(state.size > 0 ? position + to_real(Expr::index(0)) : position));
      position += static_cast<double>(std::max<std::size_t>(state.size, 1));
    }
    return distances;
  }

  /// Evaluates the arguments a little to either side of the states. A switch whose cells differ there is on
  /// its surface, and those cells are its two sides, however the surface is written. Returns whether any is.
  Expr write_probes(const Equations& continuous, const Writer& out) {
    // Corners follow the probes too, so that an argument which is flat on one side shows that.
    Equations source;
    std::vector<int> arguments;
    auto next = switches_.begin();
    for (const Equation& equation : continuous) {
      source.push_back(equation);
      if (next == switches_.end() || variable_of(next->argument) != equation.variable()) continue;
      const Switch& s = *next++;
      if (s.kind == Switch::Kind::Corner || sliding_.has_two_sides(s))
        Writer(model_, source, Timing::Continuous).assign(s.mode, s.cell_of(s.argument));
      if (!s.band.number()) arguments.push_back(equation.variable());
    }
    for (const auto& [state, entry] : analyser_.entries()) arguments.push_back(state);
    const Equations cone = analyser_.cone(source, arguments);

    const Expr time = Expr::read(model_.signals.time);
    const Expr elapsed = time - Expr::read(model_.signals.start) + Expr::read(model_.signals.stride);
    const Expr blur = fma(abs(time), 0x1p-46, 0x1p-40 * elapsed);
    const std::map<int, int> distances = write_distances(cone, blur, out);
    Equations copies;
    std::array<Shadow, 2> probes = {Shadow(model_, copies), Shadow(model_, copies)};
    for (double side = -1; Shadow & probe : probes) {
      probe.bind(model_.signals.time, variable_of(out.stored(fma(blur, side * 0.125, time), 0)));
      for (const auto& [state, distance] : distances)
        probe.bind(state, variable_of(out.stored(fma(model_.whole(distance), side, model_.whole(state)),
                                                 model_.variables[state].size)));
      for (const Equation& equation : cone) probe.add(equation);
      side = 1;
    }
    out.append(copies);
    limits_.note_probes(probes, distances, out);

    const auto ends_of = [&](const Switch& s) {
      std::array ends = {probes[0](s.argument), probes[1](s.argument)};
      // A limit may fold both probes to the same side.
      if (!analyser_.entries().empty() && !s.feeds_memory)
        ends[1] = select(equal(s.cell_of(ends[0]), s.cell_of(ends[1])), s.argument, ends[1]);
      return ends;
    };
    Expr any = 0.0;
    for (const Switch& s : switches_) {
      if (s.band.number()) continue;
      const std::array ends = ends_of(s);
      const Expr is_near = abs(s.cell_of(ends[1]) - s.cell_of(ends[0])) > 0.0;
      out.assign(s.band, select(is_near, abs(ends[1] - ends[0]), s.band));
      any = out.stored(max(any, out.reduced(ir::Op::Max, s.band, s.size)), 0);
    }
    const Expr proposes = any > 0.0 && !model::is_set(iteration_.chatters);
    const Writer proposing = out.when(proposes);
    for (const Switch& s : switches_) {
      if (sliding_.has_two_sides(s)) sliding_.propose(s, ends_of(s), proposing);
    }
    return proposes;
  }

  void write_review(const Equations& continuous) {
    constexpr double kMostAssignments = 8;
    Equations review;
    const Writer out(model_, review, Timing::Review);
    const Expr phase = Expr::read(iteration_.phase);
    const auto go = [&](const Writer& writer, const Expr& condition, Phase next, Phase otherwise) {
      writer.assign(phase, select(condition, static_cast<double>(next), static_cast<double>(otherwise)));
    };
    const Expr always = Expr::truth(true);
    const Expr rounds = out.variable(0, Lifetime::Run);
    for (const auto& [size, flag] : releases_) out.assign(flag, 0.0);

    const Writer starting = out.when(is_in(Phase::Probing));
    const Writer trial = out.when(is_in(Phase::Trial));
    const Writer releasing = out.when(is_in(Phase::Releasing));
    const Writer projecting = out.when(is_in(Phase::Projecting));
    go(out.when(is_in(Phase::Projected)), always, Phase::Settled, Phase::Settled);
    sliding_.write_projection(Expr::read(iteration_.drift), projecting);
    go(projecting, always, Phase::Projected, Phase::Projected);

    starting.assign(rounds,
                    select(limits_.has_moved(starting) && rounds < kMostAssignments, rounds + 1.0, 0.0));
    const Expr is_at_rest = out.stored(indicator(is_in(Phase::Probing) && rounds <= 0.0), 0) > 0.0;
    const Writer probing = out.during(is_at_rest);
    const Expr is_near = write_probes(continuous, probing);
    const bool has_limits = !analyser_.entries().empty();
    go(probing, is_near && Expr::truth(sliding_.is_possible()), Phase::Trial,
       has_limits ? Phase::Releasing : Phase::Settled);

    Expr is_split = Expr::truth(false);
    if (sliding_.is_possible()) {
      sliding_.write_kinks(Expr::read(iteration_.is_tangled), trial);
      is_split = sliding_.write_verdict(trial);
    }
    limits_.write_undoing(trial);
    // A slide may have held only beside one that was dropped. The next events would end it, but sensitivities
    // need the final rates at this one.
    go(trial, is_split && Expr::truth(!model_.sensitivities.empty()), Phase::Trial, Phase::Releasing);

    const Expr has_released = limits_.write_release(releases_, releasing);
    go(releasing, model::is_set(iteration_.drift) && !model::is_set(iteration_.is_tangled), Phase::Projecting,
       has_limits ? Phase::Projected : Phase::Settled);
    releasing.assign(phase, select(has_released, static_cast<double>(Phase::Probing), phase));
    model_.equations.insert(model_.equations.end(), review.begin(), review.end());
  }

  Model& model_;
  std::vector<Switch> switches_;
  Analyser analyser_;
  Sliding sliding_;
  Limits limits_;
  Writer latched_{model_, model_.equations, Timing::Latched};
  model::EventIteration iteration_;
  std::map<std::size_t, Expr> releases_;  ///< By size
};

}  // namespace

Switching add_modes(Model& model, std::vector<Switch> switches, Scope scope) {
  std::map<int, int> entries = keep_entries(model, scope);
  if (switches.empty() && entries.empty()) return {};
  Modes modes(model, std::move(switches), std::move(entries));
  modes.write();
  return modes.switching();
}

}  // namespace orrery::passes
