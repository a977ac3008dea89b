#include "analysis/linearisation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/form_code.hpp"
#include "model/evaluator.hpp"
#include "runtime/breakdown.hpp"

namespace orrery::analysis {
namespace {

using Lifetime = model::Variable::Lifetime;

constexpr std::size_t kMostEntries = 25'000'000;

/// Where the program keeps a variable between runs, or null if it has not yet needed to.
model::Symbol* existing_home(const model::Variable& variable, const runtime::Context& context) {
  const bool lasts = variable.lifetime == Lifetime::Kept || variable.lifetime == Lifetime::Rewound;
  return variable.is_named() || (lasts && context.hidden.contains(variable.name)) ? context.home_of(variable)
                                                                                  : nullptr;
}

Vector to_vector(std::span<const double> values, std::size_t size) {
  return Eigen::Map<const Vector>(values.data(), static_cast<Eigen::Index>(size));
}

}  // namespace

Linearisation::Linearisation(const Subject& subject, Loop loop, Sums sums)
    : subject_(subject),
      form_(subject, loop, sums),
      code_(std::make_unique<FormCode>(form_, subject.context)) {
  load();
  start();
}

Linearisation::~Linearisation() = default;

std::size_t Linearisation::count(State::Kind kind) const {
  return std::ranges::count(form_.states, kind, &State::kind);
}

std::string Linearisation::name_of(std::size_t place) const {
  const bool is_state = place < states().size();
  if (is_state && states()[place].kind == State::Kind::Delayed) return "the delayed value";
  const Element element = is_state ? states()[place].element : inputs()[place - states().size()].element;
  const model::Variable& variable = form_.model.variables[element.variable];
  std::string name(variable.is_named() ? variable.name : purpose_of(variable));
  if (variable.size == 0) return name;
  if (!variable.is_named()) return fmt::format("{}[{}]", name, element.index + 1);
  // Of the arrays that share the storage, the shortest that has the element.
  const model::Store& store = subject_.context.store;
  const auto index = static_cast<std::size_t>(element.index);
  const model::Symbol* array = nullptr;
  for (const model::Symbol& other : store.symbols()) {
    if (other.storage == store[variable.slot].storage && index - other.offset < other.size() &&
        (array == nullptr || other.size() < array->size()))
      array = &other;
  }
  if (array == nullptr) return name;
  const std::size_t i = index - array->offset;
  if (array->shape.size() != 2) return fmt::format("{}[{}]", array->name, i + 1);
  return fmt::format("{}[{},{}]", array->name, i / array->shape[1] + 1, i % array->shape[1] + 1);
}

/// Takes the program's values, and makes every sampled section due, a nominal period after its last run.
void Linearisation::load() {
  constexpr double kFar = 1e100;
  const model::Model& model = form_.model;
  const runtime::Context& context = subject_.context;
  const auto set = [&](int variable, double value) { code_->initial(variable)[0] = value; };
  for (int i = 0; i < std::ssize(model.variables); ++i) {
    const model::Variable& variable = model.variables[i];
    const model::Symbol* home = existing_home(variable, context);
    if (home != nullptr && variable.size == 0) set(i, home->value);
    if (home != nullptr && home->storage != nullptr && home->storage->size() == variable.size)
      std::ranges::copy(home->storage->span(), code_->initial(i).begin());
    if (purpose_of(variable) == "last_run" || purpose_of(variable) == "samples") set(i, kFar);
  }
  for (const auto& [copy, original] : form_.copies)
    set(copy, code_->initial(original.variable)[original.index]);

  const model::Signals& s = model.signals;
  for (const int flag : {s.first, s.fresh, s.stepped, s.sampled}) set(flag, 1);
  for (std::size_t clock = 0; clock < model.clocks.size(); ++clock) set_due(clock, true);
  set(s.start, code_->initial(s.time)[0]);
  set(s.stream, std::bit_cast<double>(context.store.random.state));
  model::Evaluator evaluate(model, context.store);
  for (const model::Setting& setting : model.settings) {
    if (setting.variable >= 0) set(setting.variable, evaluate(setting));
  }
  const auto reads_period = [&](const model::Equation& equation) {
    bool found = false;
    visit(equation.value, [&](const ir::Expr& expr) {
      found = found || (expr->reads_memory() &&
                        (expr->access.variable == s.interval || expr->access.variable == s.step ||
                         expr->access.variable == s.stride));
    });
    return found && (model.uses_delta_t || model.counts_steps);
  };
  if (std::ranges::none_of(model.equations, reads_period)) return;
  const runtime::Schedule schedule = schedule_of(subject_);
  set(s.interval, schedule.interval);
  for (const int step : {s.step, s.stride}) set(step, schedule.step > 0 ? schedule.step : schedule.interval);
}

/// The point, from the variables before or after the last evaluation.
Vector Linearisation::gathered(bool is_initial) const {
  const auto value_of = [&](Element element) {
    return (is_initial ? code_->initial(element.variable) : code_->now(element.variable))[element.index];
  };
  Vector point(states().size() + inputs().size());
  double* next = point.data();
  for (const State& state : states()) *next++ = value_of(state.element);
  for (const Input& input : inputs()) *next++ = input.is_parameter ? value_of(input.element) : 0;
  return point;
}

/// Gives first values to what a run would set at its first instant.
void Linearisation::start() {
  const model::Model& model = form_.model;
  const auto keep = [&](int variable) {
    const bool differs = !std::ranges::equal(code_->now(variable), code_->initial(variable));
    if (differs) std::ranges::copy(code_->now(variable), code_->initial(variable).begin());
    return differs;
  };
  bool has_new_block = false;
  for (int i = 0; i < std::ssize(model.variables); ++i)
    has_new_block = has_new_block || (purpose_of(model.variables[i]) == "has_run" && code_->is_written(i) &&
                                      code_->initial(i)[0] == 0);
  present_ = gathered(true);
  run(code_->values, present_);
  const Vector after = gathered(false);
  for (std::size_t i = 0; i < states().size(); ++i) {
    const model::Variable& variable = model.variables[states()[i].element.variable];
    const bool is_unset = variable.is_named()
                              ? states()[i].kind == State::Kind::Held && !model.states.empty() &&
                                    !subject_.context.store[variable.slot].defined()
                              : has_new_block;
    if (is_unset && std::isfinite(after[i])) present_[i] = after[i];
  }
  for (int i = 0; i < std::ssize(model.variables); ++i) {
    if (purpose_of(model.variables[i]) == "has_run") keep(i);
  }
  // Each pass takes a value one link further along a chain of constants or of delays.
  const std::size_t delays = count(State::Kind::Delayed);
  bool has_changed = true;
  for (std::size_t pass = 0; has_changed && pass < form_.constants.size() + delays; ++pass) {
    has_changed = std::ranges::count_if(form_.constants, keep) > 0 || pass == 0;
    for (std::size_t i = states().size() - delays; i < states().size(); ++i) {
      const double signal = code_->now(form_.results)[i];
      if (std::isfinite(signal) && std::exchange(present_[i], signal) != signal) has_changed = true;
    }
    run(code_->values, present_);
  }
  settle(present_);
  iterate();
}

/// As the steps shrink, iterated values reach their limits at once, if they have any.
void Linearisation::iterate() {
  constexpr int kMostPasses = 1000;
  if (std::ranges::none_of(states(), &State::is_iterated)) return;
  Vector point = present_;
  for (int pass = 0; pass < kMostPasses; ++pass) {
    const Vector last = point;
    const Vector next = results(last);
    for (Eigen::Index i = 0; i < std::ssize(states()); ++i)
      point[i] = states()[i].is_iterated ? next[i] : last[i];
    if (!point.allFinite()) return;
    if (((point - last).array().abs() > 1e-15 * last.array().abs()).any()) continue;
    present_ = point;
    return;
  }
}

void Linearisation::run(int function, const Vector& point) {
  if (subject_.caller.is_interrupted()) throw Interruption();
  std::ranges::copy(point, code_->now(form_.point).begin());
  code_->run(function);
}

Vector Linearisation::results(const Vector& point) {
  run(code_->values, point);
  Vector values = to_vector(code_->now(form_.results), form_.result_count);
  if (code_->now(form_.model.signals.fault)[0] != 0) values.fill(NAN);
  return values;
}

void Linearisation::require_finite(const Vector& point) {
  const Vector values = results(point);
  if (const auto number = static_cast<std::size_t>(code_->now(form_.model.signals.fault)[0]); number > 0) {
    const model::Fault& fault = form_.model.faults[number - 1];
    throw runtime::Breakdown(fault.where, fault.message, fault.hint);
  }
  for (std::size_t i = 0; i < states().size() + outputs(); ++i) {
    if (std::isfinite(values[i])) continue;
    const char* hint = "look for a division by zero, or a function outside its domain";
    if (i >= states().size()) throw runtime::Breakdown(subject_.where, "an output is not finite here", hint);
    throw runtime::Breakdown(
        states()[i].where,
        fmt::format("{}{} is not finite here", states()[i].kind == State::Kind::Integrated ? "d/dt " : "",
                    name_of(i)),
        hint);
  }
}

/// One tangent gives all the columns of a colour (Curtis, Powell and Reid, 1974), unless some row is dense.
Sparse Linearisation::slopes(const Vector& point, bool of_magnitudes) {
  const FormCode::Companion& code = of_magnitudes ? code_->terms : code_->tangents;
  const passes::Sparsity& pattern = *code_->sparsity;
  const auto rows = static_cast<int>(form_.result_count);
  const std::span<double> seeds = code_->now(code.of_point);
  const std::span<const double> tangent = code_->now(code.of_results);
  std::vector<Eigen::Triplet<double>> entries;
  const auto differentiate = [&](std::span<const int> columns) {
    for (const int column : columns) seeds[column] = 1;
    run(code.function, point);
    for (const int column : columns) seeds[column] = 0;
  };
  const auto take = [&](int row, int column) {
    if (row < rows && column < point.size() && tangent[row] != 0 && std::isfinite(tangent[row]))
      entries.emplace_back(row, column, tangent[row]);
  };
  std::vector<int> dense_rows;
  for (int row = 0; row < rows; ++row) {
    if (pattern.is_dense_row[row] != 0) dense_rows.push_back(row);
  }
  const auto take_column = [&](int column) {
    for (int entry = pattern.column_starts[column]; entry < pattern.column_starts[column + 1]; ++entry) {
      if (pattern.is_dense_row[pattern.rows[entry]] == 0) take(pattern.rows[entry], column);
    }
    for (const int row : dense_rows) take(row, column);
    if (entries.size() <= kMostEntries) return;
    throw syntax::Error(subject_.where, "too many of this model's states act on each other to analyse it",
                        fmt::format("its Jacobian may have {} entries that are not 0", kMostEntries));
  };
  for (const std::vector<int>& colour : pattern.colours) {
    const std::size_t together = dense_rows.empty() ? colour.size() : 1;
    for (std::span rest(colour); !rest.empty(); rest = rest.subspan(together)) {
      differentiate(rest.first(together));
      std::ranges::for_each(rest.first(together), take_column);
    }
  }
  Sparse matrix(rows, point.size());
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

Vector Linearisation::rounding(const Vector& point, const Vector& sizes) {
  std::ranges::copy(sizes, code_->now(code_->bounds.of_point).begin());
  run(code_->bounds.function, point);
  return to_vector(code_->now(code_->bounds.of_results), form_.result_count);
}

double Linearisation::duration_of(const State& state) const { return code_->now(state.duration)[0]; }

std::vector<Saturation> Linearisation::saturated(const Vector& point) {
  for (const auto& [limiter, flag] : code_->limiters) code_->now(flag)[0] = 0;
  run(code_->values, point);
  std::vector<Saturation> found;
  for (const auto& [limiter, flag] : code_->limiters) {
    if (code_->now(flag)[0] > 0) found.push_back(limiter);
  }
  return found;
}

void Linearisation::set_due(std::size_t clock, bool is_due) {
  code_->initial(form_.model.clocks[clock].due)[0] = is_due ? 1 : 0;
}

void Linearisation::settle(const Vector& point) {
  if (form_.guesses.empty() || !results(point).allFinite()) return;
  for (const int guess : form_.guesses) std::ranges::copy(code_->now(guess), code_->initial(guess).begin());
}

void Linearisation::store(const Vector& point) {
  run(code_->values, point);
  const model::Model& model = form_.model;
  for (int i = 0; i < std::ssize(model.variables); ++i) {
    const model::Variable& variable = model.variables[i];
    const bool lasts = variable.lifetime == Lifetime::Kept || variable.lifetime == Lifetime::Rewound;
    if (!code_->is_written(i) || !lasts || i >= std::ssize(subject_.model.variables)) continue;
    model::Symbol& home = *subject_.context.home_of(variable);
    const std::span<const double> values =
        purpose_of(variable) == "last_run" ? code_->initial(i) : code_->now(i);
    if (variable.size == 0) {
      home.set(values[0]);
      continue;
    }
    if (home.storage == nullptr || home.storage->size() != variable.size)
      home.storage = model::Store::allocate(static_cast<double>(variable.size), variable.where);
    std::ranges::copy(values, home.storage->data());
  }
  // In a block, a delay remembers its first input as what came before.
  for (const model::TransportDelay& delay : model.delays) {
    const auto given = std::ranges::find(model.equations, delay.initial, &model::Equation::variable);
    if (given == model.equations.end() || given->value->kind != ir::Node::Kind::Read) continue;
    const model::Variable& memory = model.variables[given->value->access.variable];
    if (!memory.is_named() && memory.lifetime == Lifetime::Rewound)
      subject_.context.home_of(memory)->set(code_->now(delay.input)[0]);
  }
}

}  // namespace orrery::analysis
