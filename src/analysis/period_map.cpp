#include "analysis/period_map.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "analysis/sandbox.hpp"
#include "model/evaluator.hpp"
#include "passes/differentiate.hpp"

namespace orrery::analysis {
namespace {

using ir::Expr;
using Lifetime = model::Variable::Lifetime;
using Timing = model::Equation::Timing;

constexpr double kFinestTolerance = 1e-12;

/// The variables that carry a value from one instant to the next, and that value back into themselves.
std::vector<char> fed_back_variables(const model::Model& model) {
  const std::size_t count = model.variables.size();
  std::vector<std::vector<std::size_t>> sources(count);
  std::vector<char> is_read(count);
  std::vector<char> is_overwritten(count);
  for (const model::Equation& equation : model.equations) {
    const int written = equation.variable();
    equation.for_each_read([&](const ir::Node& node) {
      sources[written].push_back(node.access.variable);
      is_read[node.access.variable] = 1;
    });
    const ir::Footprint footprint(equation.target.node(), equation.extents);
    if (is_read[written] == 0 && equation.guard.is_true() && footprint.exact &&
        std::cmp_greater_equal(footprint.end - footprint.begin, model.variables[written].size)) {
      is_overwritten[written] = 1;
    }
  }
  for (const model::State& state : model.states) sources[state.variable].push_back(state.rate);

  std::vector<char> fed_back(count);
  for (const std::vector<std::size_t>& loop : passes::strong_components(sources)) {
    if (loop.size() == 1 && std::ranges::count(sources[loop[0]], loop[0]) == 0) continue;
    for (const std::size_t i : loop) {
      const Lifetime lifetime = model.variables[i].lifetime;
      fed_back[i] =
          is_overwritten[i] == 0 && (lifetime == Lifetime::Kept || lifetime == Lifetime::Rewound) ? 1 : 0;
    }
  }
  return fed_back;
}

}  // namespace

double common_period(double a, double b, syntax::Location where) {
  constexpr int kMostTicks = 10000;
  if (a < b) std::swap(a, b);
  if (b == 0) return a;
  for (int ticks = 1; ticks <= kMostTicks; ++ticks) {
    const double others = ticks * a / b;
    if (std::abs(others - std::round(others)) <= 1e-12 * others) return ticks * a;
  }
  throw syntax::Error(where,
                      fmt::format("the periods {:g} and {:g} have no common multiple to analyse", a, b),
                      fmt::format("the clocks must meet within {} ticks of the slower one", kMostTicks));
}

/// The tangent model, whose tangents are set from `seeds` at the start of the period.
struct PeriodMap::Probe {
  model::Model model;
  passes::Tangents tangents;
  std::map<int, int> seeds;
  std::vector<int> ring_starts;  ///< Each ring's position at that time
};

PeriodMap::PeriodMap(const model::Model& model, const runtime::Schedule& schedule, const model::Store& store)
    : model_(model), schedule_(schedule) {
  find_period(store);
  find_elements();
}

void PeriodMap::find_period(const model::Store& store) {
  model::Evaluator evaluate(model_, store);
  for (const model::Clock& clock : model_.clocks) {
    period_ = common_period(period_, evaluate(clock.period, "the period", clock.where), clock.where);
    lead_ = std::max(lead_, evaluate(clock.from, "the first tick", clock.where));
  }
  const auto writes_on_samples = [&](const model::Equation& equation) {
    std::vector<char> sampled(model_.variables.size());
    sampled[model_.signals.sampled] = 1;
    return std::ranges::count(model_.rings, equation.variable(), &model::Ring::position) > 0 &&
           passes::reads_any(equation.guard, sampled);
  };
  if (!model_.sample_counts.empty() || std::ranges::any_of(model_.equations, writes_on_samples)) {
    double samples = 1;
    for (const Expr& count : model_.sample_counts)
      samples *= model::whole(evaluate(count, "the count", model_.where));
    period_ = common_period(period_, samples * schedule_.interval, model_.where);
    lead_ = std::max(std::ceil(lead_ / schedule_.interval - 1e-9), samples - 1) * schedule_.interval;
  }
  is_clocked_ = period_ > 0;
  if (!is_clocked_) period_ = schedule_.step > 0 ? schedule_.step : schedule_.interval;
}

void PeriodMap::find_elements() {
  std::set<Element> known;
  const auto add = [&](int variable, std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < std::min(end, std::max<std::size_t>(model_.variables[variable].size, 1));
         ++i) {
      const Element element{variable, static_cast<std::int64_t>(i)};
      if (known.insert(element).second) elements_.push_back(element);
      if (elements_.size() <= kMostAnalysedStates) continue;
      throw syntax::Error(
          model_.where,
          fmt::format("stability analyses at most {} states and held values", kMostAnalysedStates),
          "analyse a smaller version of the model, such as one with a coarser grid");
    }
  };
  for (const model::State& state : model_.states)
    add(state.variable, state.offset, state.offset + std::max<std::size_t>(state.size, 1));
  integrated_ = elements_.size();
  const std::vector<char> fed_back = fed_back_variables(model_);
  for (const model::Equation& equation : model_.equations) {
    const ir::Footprint written(equation.target.node(), equation.extents);
    if (fed_back[written.variable] != 0) add(written.variable, written.begin, written.end);
  }
}

bool PeriodMap::is_plain() const {
  const auto assigns_state = [&](const model::State& state) {
    return std::ranges::count(model_.equations, state.variable, &model::Equation::variable) > 0;
  };
  return !is_clocked_ && elements_.size() == integrated_ &&
         std::ranges::none_of(model_.states, assigns_state);
}

PeriodMap::Probe PeriodMap::make_probe() const {
  Probe probe{.model = model_};
  model::Model& model = probe.model;
  std::vector<char> marked(model.variables.size());
  for (const Element& element : elements_) marked[element.variable] = 1;
  probe.tangents = passes::add_tangents(model, marked);
  model.states.erase(model.states.begin(), model.states.begin() + std::ssize(model_.states));

  const auto scalar = [&] { return model.add("probe", Lifetime::Run); };
  const auto assign = [&](int variable, const Expr& value, const Expr& guard) {
    model.equations.push_back(model::equation(model.whole(variable), value, model.variables[variable].size,
                                              Timing::Discrete, guard));
  };
  // Holds 1 at the instant that starts the period, and more afterwards.
  const int instants = scalar();
  const double start = schedule_.start + lead_;
  const Expr has_started = Expr::read(model.signals.time) >= start - 1e-9 * period_ - 2e-15 * std::abs(start);
  assign(instants, Expr::read(instants) + indicator(has_started), Expr::truth(true));
  const Expr is_start = equal(Expr::read(instants), 1.0);
  for (int variable = 0; variable < std::ssize(marked); ++variable) {
    if (marked[variable] == 0) continue;
    const int seed = probe.seeds[variable] = model.add("seed", Lifetime::Run, model.variables[variable].size);
    assign(probe.tangents[variable], model.whole(seed), is_start);
  }
  for (const model::Ring& ring : model.rings)
    assign(probe.ring_starts.emplace_back(scalar()), Expr::read(ring.position), is_start);
  return probe;
}

/// A ring's elements are counted from its position, which has moved on.
std::vector<double> PeriodMap::read_column(const Probe& probe, const integrators::Arena& arena) const {
  std::vector<double> column;
  for (auto [variable, index] : elements_) {
    for (std::size_t i = 0; i < model_.rings.size(); ++i) {
      const model::Ring& ring = model_.rings[i];
      const std::size_t place = index - ring.start.offset;
      if (ring.start.variable != variable || place >= ring.size) continue;
      const double turn =
          arena.at(ring.position) + static_cast<double>(ring.size) - arena.at(probe.ring_starts[i]);
      index =
          ring.start.offset + static_cast<std::int64_t>((place + static_cast<std::size_t>(turn)) % ring.size);
    }
    column.push_back(arena.at(probe.tangents[variable], 0, index));
  }
  return column;
}

/// Beside a plant, a held value on which nothing acts is a counter or a setting, rather than a state.
void PeriodMap::drop_bystanders(Columns& matrix) const {
  for (std::size_t i = integrated_; integrated_ > 0 && i < matrix.size(); ++i) {
    const auto inputs =
        std::ranges::count_if(matrix, [&](const std::vector<double>& column) { return column[i] != 0; });
    if (inputs == 1 && matrix[i][i] == 1) matrix[i][i] = 0;
  }
}

std::optional<Columns> PeriodMap::matrix(const runtime::Context& context,
                                         const runtime::Observer& caller) const {
  runtime::Schedule schedule = with_span(schedule_, lead_ + period_);
  if (schedule.plan.is_adaptive()) schedule = with_error_control(schedule, kFinestTolerance);
  const Probe probe = make_probe();
  Sandbox sandbox(probe.model, schedule.plan, context, caller, model_.states);
  Columns matrix;
  for (const Element& element : elements_) {
    sandbox.begin(schedule);
    sandbox.arena().at(probe.seeds.at(element.variable), 0, element.index) = 1;
    if (!sandbox.finish()) return std::nullopt;
    matrix.push_back(read_column(probe, sandbox.arena()));
    if (!std::ranges::all_of(matrix.back(), [](double entry) { return std::isfinite(entry); }))
      return std::nullopt;
  }
  drop_bystanders(matrix);
  return matrix;
}

}  // namespace orrery::analysis
