#include "passes/ensemble.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "passes/slices.hpp"

namespace orrery::passes {
namespace {

using Lifetime = Variable::Lifetime;
using Role = model::Output::Label::Role;
using Timing = Equation::Timing;

constexpr std::size_t kPathsDrawn = 5;
constexpr int kPercentBelowBand = 5;

bool is_statistic(const Equation& equation) { return equation.value->kind == ir::Node::Kind::Statistic; }

/// Each member has these for itself, but they do not make what reads them differ.
bool is_control(const Model& model, int variable) {
  const model::Signals& s = model.signals;
  return variable == s.stop || variable == s.stepped || variable == s.sampled || variable == s.fault ||
         variable == s.pending || variable == s.fired || variable == s.sliding || variable == s.step;
}

bool is_individual(const model::Clock& clock) { return clock.timetable && clock.timetable->is_individual; }

std::vector<char> marks_of(const Model& model) {
  std::vector<char> marks;
  marks.reserve(model.variables.size());
  for (const Variable& variable : model.variables)
    marks.push_back(static_cast<char>(variable.per_lane || variable.has_owners));
  return marks;
}

bool reads_marked(const Equation& equation, const std::vector<char>& marks) {
  bool found = false;
  equation.for_each_read([&](const ir::Node& node) { found = found || marks[node.access.variable] != 0; });
  return found;
}

/// What the members need, given that a statistic is handed to them.
std::vector<char> needed_by_members(const Model& model, std::vector<char> wanted) {
  const model::Signals& s = model.signals;
  for (const int signal : {s.stop, s.stepped, s.sampled, s.step, s.pending, s.fired, s.sliding})
    wanted[signal] = 1;
  // A switch on the time is the same for all, but each must stop its own steps there.
  for (const model::ZeroCrossing& zero_crossing : model.zero_crossings)
    wanted[zero_crossing.value] = wanted[zero_crossing.lower] = wanted[zero_crossing.upper] = 1;
  if (model.event_iteration) wanted[model.event_iteration->phase] = 1;
  Slice candidates;
  for (const Equation& equation : model.equations) {
    if (is_statistic(equation)) continue;
    if (equation.variable() != s.fault) {
      candidates.push_back(&equation);
    } else if (reads_marked(equation, marks_of(model))) {
      equation.for_each_read([&](const ir::Node& node) { wanted[node.access.variable] = 1; });
    }
  }
  // A state comes from its rate, though no equation says so.
  std::vector<Equation> integrations;
  integrations.reserve(model.states.size());
  for (const model::State& state : model.states) {
    candidates.push_back(&integrations.emplace_back(model::equation(
        Expr::read(state.variable), Expr::read(state.rate), 0, Timing::Continuous, Expr::truth(true))));
  }
  slice(candidates, wanted);
  return wanted;
}

/// The variables that may change in the course of a run, unless a statistic has a part in them.
std::vector<char> changing_variables(const Model& model) {
  std::vector<char> changing(model.variables.size());
  std::vector<char> is_read = changing;
  std::vector<char> is_written = changing;
  std::vector<char> summarised = changing;
  changing[model.signals.time] = 1;
  for (const model::Clock& clock : model.clocks)
    changing[clock.due] = clock.from.number() == 0 && !clock.timetable ? 0 : 1;
  std::vector<Equation> carriers;
  for (const Equation& equation : model.equations) {
    const int target = equation.variable();
    if (is_control(model, target)) continue;
    carriers.push_back(equation);
    equation.for_each_read([&](const ir::Node& node) { is_read[node.access.variable] = 1; });
    // What is read before it is written comes from an earlier instant.
    if (std::exchange(is_written[target], 1) == 0 && is_read[target] != 0) changing[target] = 1;
    if (is_statistic(equation)) summarised[target] = 1;
  }
  spread(carriers, changing);
  spread(carriers, summarised);
  std::ranges::transform(changing, summarised, changing.begin(), std::greater());
  return changing;
}

/// Adds equations at the end of the model to compute outputs from statistics.
class OutputSummariser {
 public:
  OutputSummariser(Model& model, std::size_t replicas, bool may_draw)
      : model_(model), replicas_(replicas), may_draw_(may_draw), marks_(marks_of(model)) {}

  void summarise(model::Output& output) {
    using enum model::Output::Use;
    const bool has_band = replicas_ > 1 && (output.use == Recorded || output.use == TimePlot);
    const bool has_paths = replicas_ > 1 && (output.use == TimePlot || output.use == PhasePlot);
    const std::vector<Expr> items = std::exchange(output.items, {});
    for (const model::Output::Label& label : std::exchange(output.labels, {})) {
      const auto add = [&](const Expr& value, const std::string& text, Role role) {
        output.items.push_back(value);
        output.labels.push_back({text, label.item, role});
      };
      const Expr& item = items[label.item];
      if (!reads_any(item, marks_)) {
        add(item, label.text, Role::Value);
        continue;
      }
      const Expr value = assigned(item, true);
      const Expr mean = assigned(model::statistic_of(model::Statistic::Mean, {value}));
      add(mean, fmt::format("mean({})", label.text), Role::Mean);
      if (has_band) {
        const Expr deviation = sqrt(assigned(model::statistic_of(model::Statistic::Variance, {value})));
        add(mean - deviation, fmt::format("mean({0}) - sd({0})", label.text), Role::Low);
        add(mean + deviation, fmt::format("mean({0}) + sd({0})", label.text), Role::High);
      }
      if (has_band && may_draw_) {
        const std::string text =
            fmt::format("{}% to {}% of {}", kPercentBelowBand, 100 - kPercentBelowBand, label.text);
        const auto percentile = [&](int percent) {
          return assigned(model::statistic_of(model::Statistic::SampleQuantile, {value, percent / 100.0}));
        };
        add(percentile(kPercentBelowBand), text, Role::BandBottom);
        add(percentile(100 - kPercentBelowBand), text, Role::BandTop);
      }
      const std::size_t paths = has_paths ? std::min(kPathsDrawn, replicas_) : 0;
      for (std::size_t path = 0; path < paths; ++path) {
        const std::size_t member = path * (replicas_ - 1) / (paths - 1);
        add(assigned(model::statistic_of(model::Statistic::Element, {value, static_cast<double>(member)})),
            fmt::format("{}[{}]", label.text, member + 1), Role::Path);
      }
    }
  }

 private:
  Expr assigned(const Expr& value, bool per_lane = false) {
    const int variable = model_.add("output", Lifetime::Run);
    model_.variables[variable].per_lane = per_lane;
    model_.equations.push_back(model::equation(Expr::read(variable), value, 0, Timing::Discrete,
                                               model::is_set(model_.signals.sampled)));
    return Expr::read(variable);
  }

  Model& model_;
  std::size_t replicas_;
  bool may_draw_;
  std::vector<char> marks_;
};

/// The longest chain of statistics, within one instant, that the members read.
int feedback_depth(const Model& model, const std::vector<char>& needed) {
  std::vector<int> depths(model.variables.size());
  int deepest = 0;
  for (const Equation& equation : model.equations) {
    int& depth = depths[equation.variable()];
    equation.for_each_read(
        [&](const ir::Node& node) { depth = std::max(depth, depths[node.access.variable]); });
    if (is_statistic(equation) && needed[equation.variable()] != 0) deepest = std::max(deepest, ++depth);
  }
  return deepest;
}

/// Gives every statistic its probes, its table and perhaps its feed.
void add_summaries(Model& model, const std::vector<char>& needed, Ensemble& ensemble) {
  std::map<int, std::size_t> probes;
  for (const Equation& equation : model.equations) {
    if (!is_statistic(equation)) continue;
    Summary& summary = ensemble.summaries.emplace_back();
    summary.kind = static_cast<model::Statistic>(equation.value->detail);
    summary.where = equation.where;
    summary.table = model.add("table", Lifetime::Scratch, ensemble.rows_per_batch);
    if (needed[equation.variable()] != 0) summary.feed = model.add("feed", Lifetime::Run);
    model.variables[equation.variable()].lifetime = Lifetime::Run;
    for (const Expr& operand : equation.value->operands) {
      if (!summary.probes.empty() && summary.kind != model::Statistic::Covariance) {
        summary.parameter = operand;
        continue;
      }
      const auto [entry, is_new] = probes.try_emplace(operand->access.variable, probes.size());
      summary.probes.push_back(entry->second);
      if (!is_new) continue;
      const Probe probe{operand->access.variable,
                        model.add("history", Lifetime::Scratch, ensemble.rows_per_batch)};
      model.variables[probe.latest].lifetime = Lifetime::Run;
      model.variables[probe.latest].per_lane = model.variables[probe.history].per_lane = true;
      ensemble.probes.push_back(probe);
    }
  }
}

}  // namespace

void mark_replicated(Model& model) {
  std::vector<char> marks = marks_of(model);
  marks[model.signals.stream] = marks[model.signals.replica] = 1;
  for (const model::State& state : model.states) marks[state.variable] = marks[state.rate] = 1;
  for (const int condition : model.conditions) marks[condition] = 1;
  for (const model::TransportDelay& delay : model.delays) {
    for (const int own :
         {delay.input, delay.duration, delay.output, delay.initial, delay.block, delay.capacity, delay.steps,
          delay.jumps, delay.began, delay.earliest, delay.longest})
      marks[own] = 1;
  }

  // Replicas take different steps, so whatever counts them differs too.
  const bool steps_differ = !model.states.empty() || std::ranges::any_of(model.clocks, is_individual);
  const Slices slices(model);
  std::vector<char> stepping(marks.size());
  std::vector<char> sampling(marks.size());
  stepping[model.signals.stepped] = sampling[model.signals.sampled] = 1;
  std::vector<Equation> carriers;
  for (const Equation& equation : model.equations) {
    if (is_statistic(equation) || is_control(model, equation.variable())) continue;
    carriers.push_back(equation);
    const bool counts_steps = slices.recursive[equation.variable()] != 0 ||
                              (reads_any(equation.guard, stepping) && !reads_any(equation.guard, sampling));
    if (steps_differ && counts_steps) marks[equation.variable()] = 1;
  }
  spread(carriers, marks);
  // What changes is left as it was when each replica ended, or at its last evaluation before an `if` closed.
  const bool end_apart = std::ranges::any_of(model.equations, [&](const Equation& equation) {
    return equation.variable() == model.signals.stop && reads_marked(equation, marks);
  });
  const std::vector<char> changing = changing_variables(model);
  for (const Equation& equation : carriers) {
    const int target = equation.variable();
    const bool is_left = end_apart || (steps_differ && equation.timing == Timing::Continuous &&
                                       reads_any(equation.guard, changing));
    if (is_left && changing[target] != 0 && model.variables[target].is_named()) marks[target] = 1;
  }
  spread(carriers, marks);
  // A lane cannot write to an array that all share.
  const auto apply = [&] {
    for (std::size_t i = 0; i < marks.size(); ++i)
      model.variables[i].per_lane = marks[i] != 0 && !model.variables[i].has_owners;
  };
  apply();
  const std::vector<char> needed = needed_by_members(model, marks);
  for (const Equation& equation : carriers) {
    if (needed[equation.variable()] != 0 && model.variables[equation.variable()].size > 0)
      marks[equation.variable()] = 1;
  }
  spread(carriers, marks);
  apply();
}

Ensemble split(Model model, std::size_t size) {
  // Between batches, every member's whole state is kept. A large ensemble had better not need that.
  constexpr std::size_t kLarge = 1 << 20;
  Ensemble ensemble{.size = size, .rows_per_batch = size < kLarge ? 64U : 1024U};
  ensemble.owned_arrays = hide_other_replicas(model);
  ensemble.share_a_clock = ensemble.owned_arrays.empty() && std::ranges::none_of(model.clocks, is_individual);
  std::vector<char> wanted = marks_of(model);
  for (const Equation& equation : model.equations) {
    if (!is_statistic(equation)) continue;
    const std::size_t probed =
        static_cast<model::Statistic>(equation.value->detail) == model::Statistic::Covariance ? 2 : 1;
    for (const Expr& operand : std::span(equation.value->operands).first(probed))
      wanted[operand->access.variable] = 1;
  }
  std::vector<char> needed = needed_by_members(model, wanted);
  ensemble.rehearsals = feedback_depth(model, needed);
  ensemble.row = model.add("row", Lifetime::Run);
  ensemble.row_limit = model.add("row", Lifetime::Run);
  ensemble.last_end = model.add("end", Lifetime::Run);
  add_summaries(model, needed, ensemble);
  needed.resize(model.variables.size());
  const std::vector<char> marks = ensemble.is_individual = marks_of(model);

  const model::Signals& s = model.signals;
  Expr makes_row = model::is_set(s.sampled) || model::is_set(s.first);
  for (const model::Clock& clock : model.clocks) {
    if (clock.timetable && !clock.timetable->has_statistic) continue;
    makes_row = makes_row || model::is_set(clock.due);
    ensemble.has_clocked_rows = true;
  }
  const Expr row = Expr::read(ensemble.row);
  const std::vector<Equation> equations = std::exchange(model.equations, {});
  Model& members = ensemble.members = model;
  Model& overview = ensemble.overview = std::move(model);

  auto summary = ensemble.summaries.begin();
  for (Equation equation : equations) {
    const int target = equation.variable();
    if (is_statistic(equation)) {
      equation.guard = Expr::truth(true);
      equation.value = Expr::read({.variable = summary->table, .lookup_stride = 1}, row);
      overview.equations.push_back(equation);
      equation.value = Expr::read(summary->feed);
      if ((summary++)->feed >= 0) members.equations.push_back(equation);
      continue;
    }
    const bool differs = marks[target] != 0 || reads_marked(equation, marks);
    if (differs || (needed[target] != 0 && target != s.fault)) members.equations.push_back(equation);
    if (!differs) overview.equations.push_back(equation);
    if (target == members.signals.sampled) {
      // The `term` that ends the last member makes a sampling point for the overview too.
      const Expr has_ended = Expr::read(members.signals.time) >= Expr::read(ensemble.last_end);
      overview.equations.push_back(model::equation(equation.target, 1.0, 0, equation.timing, has_ended));
      if (equation.loop >= 0 && !reads_any(overview.loops[equation.loop].goes_on, marks))
        overview.equations.back().loop = equation.loop;
    }
    if (differs && is_control(members, target) && target != s.fault) ensemble.share_a_clock = false;
    if (differs && target == s.fault) members.variables[target].per_lane = true;
  }
  for (const Probe& probe : ensemble.probes) {
    members.equations.push_back(
        model::equation(Expr::read({.variable = probe.history, .lookup_stride = 1}, row),
                        Expr::read(probe.latest), 0, Timing::Discrete, makes_row));
  }
  for (Model* part : {&members, &overview}) {
    if (ensemble.probes.empty()) break;
    part->equations.push_back(model::equation(row, row + 1.0, 0, Timing::Discrete, makes_row));
    part->equations.push_back(model::equation(Expr::read(part->signals.full),
                                              indicator(row >= Expr::read(ensemble.row_limit)), 0,
                                              Timing::Discrete, makes_row));
  }

  std::erase_if(members.states, [&](const model::State& state) {
    return needed[state.rate] == 0 && needed[state.variable] == 0;
  });
  members.outputs.clear();
  members.shows.clear();
  std::erase_if(overview.states, [&](const model::State& state) { return marks[state.variable] != 0; });
  std::erase_if(overview.shows,
                [&](const model::Show& show) { return marks[show.reached] != 0 || show.is_replicated; });
  if (overview.event_iteration && marks[overview.event_iteration->phase] != 0)
    overview.event_iteration.reset();
  std::erase_if(overview.clocks, is_individual);
  overview.conditions.clear();
  overview.terminators.clear();
  overview.delays.clear();
  overview.noises.clear();
  for (Variable& variable : overview.variables) {
    if (variable.per_lane) variable = {.name = variable.name, .lifetime = Lifetime::Scratch};
  }
  return ensemble;
}

Ensemble split_replicas(Model model, std::size_t replicas, bool may_draw) {
  OutputSummariser summariser(model, replicas, may_draw);
  for (model::Output& output : model.outputs) summariser.summarise(output);
  return split(std::move(model), replicas);
}

}  // namespace orrery::passes
