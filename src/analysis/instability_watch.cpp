#include "analysis/instability_watch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "analysis/sandbox.hpp"
#include "passes/ensemble.hpp"
#include "passes/time_base.hpp"
#include "ranks/ranks.hpp"

namespace orrery::analysis {
namespace {

constexpr std::size_t kMostStatesForAllModes = 40;
/// Beyond this, elements that do not feed each other are looked at as replicas are: one stands for all.
constexpr std::size_t kMostStatesOfElements = 1000;
constexpr std::int64_t kNever = std::numeric_limits<std::int64_t>::max();

std::size_t count_states(const model::Model& model) {
  std::size_t count = 0;
  for (const model::State& state : model.states) count += std::max<std::size_t>(state.size, 1);
  return count;
}

/// The modes that do not grow, but that the rule at least doubles in so many steps.
Spectrum amplified(Spectrum modes, const runtime::Schedule& schedule, double steps) {
  std::erase_if(modes, [&](std::complex<double> mode) {
    const double growth = std::abs(1.0 + change_in_step(*schedule.plan.tableau, mode * schedule.step));
    return mode.real() > 1e-9 * std::abs(mode) || !(std::pow(growth, steps) >= 2);
  });
  return modes;
}

/// Turns copies of a replicated model and of its store into the single run of the replica that has gone
/// furthest from 0.
void single_out_replica(model::Model& model, const runtime::Context& copy, std::size_t replicas) {
  const bool are_elements = !model.is_replicated;
  const auto values_of = [&](const model::Symbol* home) {
    if (home == nullptr || home->storage == nullptr) return std::span<double>();
    return are_elements ? home->elements() : home->replicated ? home->storage->span() : std::span<double>();
  };
  std::size_t replica = 0;
  if (const auto values = values_of(copy.home_of(model.variables[model.states[0].variable]));
      !values.empty()) {
    const auto largest = std::ranges::max_element(values, {}, [](double x) { return std::abs(x); });
    replica = static_cast<std::size_t>(largest - values.begin()) * replicas / values.size();
  }
  for (model::Variable& variable : model.variables) {
    model::Symbol* home = std::exchange(variable.per_lane, false) ? copy.home_of(variable) : nullptr;
    const std::span<const double> values = values_of(home);
    if (values.empty()) continue;
    const std::shared_ptr<ir::Memory> all = std::exchange(home->storage, nullptr);
    home->replicated = false;
    if (variable.size == 0) {
      home->set(values[replica]);
    } else {
      home->storage = std::make_shared<ir::Memory>(variable.size);
      std::ranges::copy(values.subspan(replica * variable.size, variable.size), home->storage->data());
    }
  }
  std::erase_if(model.equations, [](const model::Equation& equation) {
    return equation.value->kind == ir::Node::Kind::Statistic;
  });
  model.rewrite(ir::Rewriter([&](const ir::Expr& expr) {
    const bool is_number =
        expr->kind == ir::Node::Kind::Read && expr->access.variable == model.signals.replica;
    return is_number ? static_cast<double>(replica + 1) : expr;
  }));
}

/// Where the run has ended, and a step later, since an instability may settle into a cycle of two steps.
Spectrum unstable_modes(model::Model model, const runtime::Context& context, runtime::Schedule schedule,
                        const runtime::Observer& caller, double steps) {
  const bool is_small = count_states(model) <= kMostStatesForAllModes;
  schedule.start = schedule.direction() * context.store[model::kTime].value;
  if (schedule.plan.is_backward) passes::reverse_time(model);
  Sandbox sandbox(std::move(model), schedule.plan, context, caller);
  Spectrum found;
  for (int ahead = 0; ahead <= (is_small ? 1 : 0) && found.empty(); ++ahead) {
    sandbox.begin(with_span(schedule, ahead * schedule.step));
    if (!sandbox.finish()) break;
    found = amplified(is_small ? sandbox.modes(kMostStatesForAllModes) : Spectrum{sandbox.fastest_mode()},
                      schedule, steps);
  }
  return found;
}

}  // namespace

/// Arrays may move between runs, so only scalars serve.
void InstabilityWatch::set_gauges() {
  auto gauge = gauges_.begin();
  for (const model::State& state : model_.states) {
    const model::Symbol* home = context_.home_of(model_.variables[state.variable]);
    if (home == nullptr || home->storage != nullptr || gauge == gauges_.end()) continue;
    *gauge = {&home->value, std::max(gauge->bound, 2 * std::abs(home->value))};
    ++gauge;
  }
}

/// The analysis builds the model once more, and evaluates it a few dozen times.
bool InstabilityWatch::is_affordable(double steps) const {
  return steps >= 2000 || (model_.equations.size() <= 200 && count_states(model_) <= 1000);
}

void InstabilityWatch::review(const runtime::Schedule& schedule, runtime::Observer& observer) {
  constexpr int kMostReviews = 24;
  if (runs_left_ <= 0) runs_left_ = std::exchange(interval_, 8 * interval_);
  step_ = std::max(step_, schedule.step);
  const auto retire = [&] {
    gauges_ = {};
    runs_left_ = kNever;
    step_ = HUGE_VAL;
  };
  const bool is_spread = model_.is_replicated && context_.settings.ranks->size() > 1;
  if (is_spread || !model_.delays.empty() || ++reviews_ > kMostReviews) return retire();
  set_gauges();
  const double steps = elapsed_ / schedule.step;
  if (!is_affordable(steps)) return;

  Spectrum modes;
  try {
    model::Model model = model_;
    model::Store store = context_.store;
    runtime::HiddenSlots hidden = context_.hidden;
    const engines::Settings& own = context_.settings;
    const bool interprets = own.engine == engines::Engine::Interpret;
    const engines::Settings quiet{
        .engine = interprets ? own.engine : engines::Engine::Auto, .cpu = own.cpu, .ranks = own.ranks};
    const runtime::Context copy{store, quiet, context_.totals, hidden};
    if (model.is_replicated) {
      single_out_replica(model, copy, store.replicas);
    } else if (model::Model element = model; count_states(model) > kMostStatesOfElements) {
      if (const std::size_t count = passes::elements_to_replicas(element, false); count > 0) {
        single_out_replica(element, copy, count);
        model = std::move(element);
      }
    }
    modes = unstable_modes(std::move(model), copy, schedule, observer, steps);
  } catch (const syntax::Error&) {
    return;  // A fault beyond the end of the run is none of the run's
  }
  if (modes.empty()) return;
  retire();
  const double stable = largest_stable_step(*schedule.plan.tableau, modes);
  observer.warn(
      model_.where,
      fmt::format(
          "DT = {:g} is unstable under irule {}, so the results may be wrong; use {}, or irule auto",
          schedule.step, integrators::name_of(schedule.rule),
          std::isfinite(stable) ? fmt::format("a DT below {:.3g}", rounded_down(stable)) : "a smaller DT"));
}

}  // namespace orrery::analysis
