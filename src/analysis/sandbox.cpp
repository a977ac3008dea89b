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
    : caller_(caller), context_{workspace_, context.settings, totals_, hidden_} {
  workspace_.random = context.workspace.random;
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
    model::Variable& variable = model.variables[i];
    const auto hidden = context.hidden.find(variable.name);
    if (variable.symbol != nullptr) {
      variable.symbol = copy(*variable.symbol, is_written[i] != 0, is_nudged[i] != 0);
    } else if (hidden != context.hidden.end() && variable.lifetime != model::Variable::Lifetime::Restarted) {
      hidden_[variable.name] = *copy(hidden->second, true, is_nudged[i] != 0);
    }
  }
  run_.emplace(std::move(model), plan, context_);
}

model::Symbol* Sandbox::copy(const model::Symbol& original, bool is_written, bool is_nudged) {
  Copy& copy = copies_.emplace_back(original, ir::Memory());
  if (!is_written) return &copy.symbol;
  const auto start_from = [&](double value) {
    return is_nudged ? nudged(finite_or_zero(value), ++nudges_) : finite_or_zero(value);
  };
  copy.symbol.value = start_from(original.value);
  if (original.storage != nullptr) {
    copy.saved = *original.storage;
    std::ranges::transform(copy.saved.span(), copy.saved.data(), start_from);
    copy.symbol.storage = std::make_shared<ir::Memory>(copy.saved.size());
  }
  return &copy.symbol;
}

/// A run changes arrays in place, but scalars only when it is ended, which never happens here.
void Sandbox::begin(const runtime::Schedule& schedule) {
  for (const Copy& copy : copies_) {
    if (copy.saved.size() > 0) std::ranges::copy(copy.saved.span(), copy.symbol.storage->data());
  }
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
  implicit::OdeSystem system(arena(), context_.settings, totals_);
  const std::size_t size = system.size();
  const double time = arena().at(system.model().signals.time);
  std::vector<double> states(size);
  std::vector<double> rates(size);
  std::vector<double> direction(size + 1);
  system.get_states(states.data());
  const auto multiply = [&](const double* x, double* product) {
    std::copy_n(x, size, direction.begin());
    system.tangents(time, states.data(), rates.data(), direction, product);
  };
  if (size > most) return outer_eigenvalues(size, multiply, system.model().where);
  Columns jacobian(size, std::vector<double>(size));
  for (std::size_t j = 0; j < size; ++j) {
    jacobian[j][j] = 1;
    multiply(jacobian[j].data(), jacobian[j].data());
  }
  return eigenvalues(jacobian, size, system.model().where);
}

runtime::Schedule with_span(runtime::Schedule schedule, double span) {
  schedule.span = span;
  schedule.last_sample = std::max(1.0, std::round(span / schedule.interval));
  schedule.continued = schedule.seamless = false;
  return schedule;
}

runtime::Schedule with_error_control(runtime::Schedule schedule, double tolerance) {
  schedule.rule = model::Rule::Auto;
  schedule.plan = {.tableau = integrators::tableau_of(model::Rule::Rk8),
                   .implicit = true,
                   .switches_rule = true,
                   .named = true};
  schedule.relative_tolerance = tolerance;
  schedule.absolute_tolerance = tolerance / 1000;
  schedule.step = 0;
  return schedule;
}

}  // namespace orrery::analysis
