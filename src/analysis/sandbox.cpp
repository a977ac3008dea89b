#include "analysis/sandbox.hpp"

#include <algorithm>
#include <cmath>

#include "implicit/ode_system.hpp"
#include "runtime/silent_observer.hpp"

namespace orrery::analysis {
namespace {

class StepLimit : public runtime::SilentObserver {
 public:
  StepLimit(const integrators::Arena& arena, double most, const runtime::Observer& caller)
      : arena_(arena), most_(most), caller_(caller) {}

  bool proceed(double /*time*/, double /*fraction_done*/) override {
    return !is_exceeded() && !caller_.is_interrupted();
  }
  [[nodiscard]] bool is_exceeded() const { return arena_.at(arena_.kernel().controls.steps) > most_; }

 private:
  const integrators::Arena& arena_;
  double most_;
  const runtime::Observer& caller_;
};

/// The Jacobian where a run stands, as its product with a vector.
class Jacobian {
 public:
  Jacobian(integrators::Arena& arena, const engines::Settings& settings, engines::Totals& totals)
      : system_(arena, settings, totals),
        time_(arena.at(system_.model().signals.time)),
        states_(system_.size()),
        rates_(system_.size()),
        direction_(system_.size() + 1) {
    system_.get_states(states_.data());
  }

  [[nodiscard]] std::size_t size() const { return states_.size(); }
  void operator()(const double* x, double* product) {
    std::copy_n(x, size(), direction_.begin());
    system_.tangents(time_, states_.data(), rates_.data(), direction_, product);
  }
  std::vector<double> rates() {
    system_.rates(time_, states_.data(), rates_.data());
    return rates_;
  }

 private:
  implicit::OdeSystem system_;
  double time_;
  std::vector<double> states_;
  std::vector<double> rates_;
  std::vector<double> direction_;
};

/// What a failed run has left infinite would spoil every later one.
double finite_or_zero(double value) { return std::abs(value) < 1e200 ? value : 0; }

/// An infinite slope counts as 0, but one that is merely huge would not.
bool has_singular_slope(const model::Model& model) {
  bool found = false;
  for (const model::Equation& equation : model.equations) {
    visit(equation.value, [&](const ir::Expr& expr) {
      found = found || expr->op == ir::Op::Sqrt || expr->op == ir::Op::Pow || expr->op == ir::Op::Atan2;
    });
  }
  return found;
}

/// Towards 0, or up from it. Equal states get unequal shifts.
double nudged(double value, std::size_t number) {
  const double shift = 2 + implicit::irregular(number);
  return value == 0 ? 1e-100 * shift : value * (1 - 1e-14 * shift);
}

}  // namespace

Sandbox::Sandbox(model::Model model, const integrators::Plan& plan, const runtime::Context& context,
                 const runtime::Observer& caller, std::span<const model::State> states_to_nudge)
    : caller_(caller),
      store_(context.store),
      hidden_(context.hidden),
      context_{store_, context.settings, totals_, hidden_} {
  context_.histories = &histories_;
  context_.timetables = context.timetables;
  model.outputs.clear();
  const model::Signals& s = model.signals;
  std::erase_if(model.equations, [&](const model::Equation& equation) {
    return equation.variable() == s.stop || equation.variable() == s.stepped ||
           equation.variable() == s.sampled;
  });
  std::vector<char> is_written(model.variables.size());
  for (const model::Equation& equation : model.equations) is_written[equation.variable()] = 1;
  for (const model::State& state : model.states) is_written[state.variable] = 1;
  std::vector<char> is_nudged(is_written.size());
  if (has_singular_slope(model)) states_to_nudge = {};
  for (const model::State& state : states_to_nudge)
    is_nudged[state.variable] = is_written[state.variable] = 1;
  for (std::size_t i = 0; i < model.variables.size(); ++i) {
    const model::Variable& variable = model.variables[i];
    model::Symbol* home = context_.home_of(variable);
    if (home == nullptr ||
        (variable.is_named() ? is_written[i] == 0 : !context.hidden.contains(variable.name)))
      continue;
    if (variable.lifetime == model::Variable::Lifetime::Restarted) home->undefine();
    detach(*home, is_nudged[i] != 0);
  }
  run_.emplace(std::move(model), plan, context_, runtime::Instance::Scalars::Copied);
}

/// Gives a symbol storage of its own, and the values from which each run starts.
void Sandbox::detach(model::Symbol& symbol, bool is_nudged) {
  const auto start_from = [&](double value) {
    return is_nudged ? nudged(finite_or_zero(value), ++nudges_) : finite_or_zero(value);
  };
  symbol.value = start_from(symbol.value);
  if (symbol.storage == nullptr) return;
  ir::Memory saved = *symbol.storage;
  std::ranges::transform(saved.span(), saved.data(), start_from);
  symbol.storage = std::make_shared<ir::Memory>(saved.size());
  arrays_.emplace_back(std::move(saved), symbol.storage->data());
}

/// A run changes arrays in place, but scalars only when it is ended, which never happens here.
void Sandbox::begin(const runtime::Schedule& schedule) {
  for (const auto& [saved, place] : arrays_) std::ranges::copy(saved.span(), place);
  histories_.clear();
  runtime::SilentObserver observer;
  run_->begin(schedule, observer);
}

bool Sandbox::finish(double most_steps) {
  StepLimit observer(arena(), most_steps, caller_);
  try {
    return !caller_.is_interrupted() && run_->advance(observer) && !observer.is_exceeded();
  } catch (const syntax::Error&) {
    if (arena().status() == integrators::Status::NotFinite ||
        arena().status() == integrators::Status::StepTooSmall)
      return false;
    throw;
  }
}

Spectrum Sandbox::modes(std::size_t most) {
  Jacobian multiply(arena(), context_.settings, totals_);
  const std::size_t size = multiply.size();
  const syntax::Location where = arena().kernel().model.where;
  if (size > most) return outer_eigenvalues(size, std::ref(multiply), where);
  Columns jacobian(size, std::vector<double>(size));
  for (std::size_t j = 0; j < size; ++j) {
    jacobian[j][j] = 1;
    multiply(jacobian[j].data(), jacobian[j].data());
  }
  return eigenvalues(jacobian, size, where);
}

std::complex<double> Sandbox::fastest_mode() {
  Jacobian multiply(arena(), context_.settings, totals_);
  return fastest_eigenvalue(multiply.rates(), std::ref(multiply));
}

runtime::Schedule with_span(runtime::Schedule schedule, double span) {
  schedule.span = span;
  schedule.last_sample = std::max(1.0, std::round(span / schedule.interval));
  schedule.continued = schedule.seamless = schedule.adjoins = false;
  return schedule;
}

runtime::Schedule with_error_control(runtime::Schedule schedule, double tolerance) {
  schedule.rule = model::Rule::Auto;
  schedule.plan = {.tableau = integrators::tableau_of(model::Rule::Rk8),
                   .implicit = true,
                   .switches_rule = true,
                   .named = true};
  schedule.relative_tolerance = tolerance;
  schedule.absolute_tolerance = 0;
  schedule.step = 0;
  return schedule;
}

}  // namespace orrery::analysis
