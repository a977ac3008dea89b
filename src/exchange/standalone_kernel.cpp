#include "exchange/standalone_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/cpp_code.hpp"
#include "backend/cpp_text.hpp"
#include "implicit/step_code.hpp"
#include "passes/pipeline.hpp"
#include "runtime/start.hpp"

namespace orrery::embedded {
extern const std::string_view kTicker;
extern const std::string_view kKernelDriver;
}  // namespace orrery::embedded

namespace orrery::exchange {
namespace {

using integrators::Status;
using ir::Value;
using Lifetime = model::Variable::Lifetime;

/// The implicit step's dense matrices are part of each exported object.
constexpr std::size_t kMostImplicitStates = 200;

bool is_given(const model::Store& store, model::SystemSlot slot) {
  return store[slot].defined() && store[slot].value > 0;
}

bool suits_implicit_step(const model::Model& model) {
  std::size_t count = 0;
  for (const model::State& state : model.states) count += std::max<std::size_t>(state.size, 1);
  return count <= kMostImplicitStates;
}

/// The simulator's schedule, with no sampling points. DT alone does not choose a rule, since it also gives an
/// FMU's default step, and the multistep rules would need CVODE.
runtime::Schedule schedule_for(const syntax::Block& block, const model::Model& model,
                               const runtime::Traits& traits, model::Store store) {
  using model::Rule;
  check_exportable(block, model, store);
  const bool is_small = suits_implicit_step(model);
  if (store.rule == Rule::Unset || store.rule == Rule::None || is_multistep(store.rule) ||
      (store.rule == Rule::Stiff && !is_small))
    store.rule = Rule::Auto;
  if (!is_given(store, model::kSpan)) {
    store[model::kSpan].set(std::max(1.0, store[model::kStep].value));
    store[model::kSamples].set(2);
  }
  runtime::Schedule schedule = runtime::make_schedule(model, traits, store);
  integrators::Plan& plan = schedule.plan;
  plan.passes_samples = plan.samples_each_step = false;
  if (!is_small) plan.implicit = plan.switches_rule = false;
  plan.defers_last_instant = true;
  plan.has_host = false;
  return schedule;
}

/// The script's variables that the equations or the clocks read, other than t.
std::vector<Port> parameters_of(const model::Model& model, const model::Store& store) {
  std::vector<char> is_read(model.variables.size());
  const auto note = [&](const ir::Node& node) {
    if (node.reads_memory()) is_read[node.access.variable] = 1;
  };
  for (const model::Equation& equation : model.equations) equation.for_each_read(note);
  for (const model::Clock& clock : model.clocks) {
    for (const ir::Expr& time : {clock.period, clock.from})
      visit(time, [&](const ir::Expr& expr) { note(expr.node()); });
  }
  std::vector<Port> parameters;
  for (int i = 0; i < std::ssize(is_read); ++i) {
    if (is_read[i] != 0 && model.variables[i].is_named() && i != model.signals.time)
      parameters.push_back(parameter_of(i, model, store));
  }
  return parameters;
}

/// The numbers of a runtime::Schedule, as values of the IR.
struct Times {
  /// An importer may make up for the rounding of its times with a step of a few ulps. Error control must not
  /// try to divide that, nor start from it in the next run.
  void allow_for_slivers() {
    const Value shortest = 1e-13 * abs(start);
    step = select(step > 0.0, max(step, shortest), select(span < 1e3 * shortest, max(span, shortest), 0.0));
    largest_step = max(largest_step, shortest);
  }

  Value start;
  Value span;
  Value last_sample = 1.0;
  Value interval;
  Value step;
  Value largest_step;
  Value output_period = 1.0;
  Value relative_tolerance;
  Value absolute_tolerance;
  Value continued;
};

}  // namespace

StandaloneKernel::StandaloneKernel(const syntax::Block& block, frontend::Workspace& workspace)
    : StandaloneKernel(block, workspace, frontend::make_component(block, workspace)) {}

StandaloneKernel::StandaloneKernel(const syntax::Block& block, const model::Store& store,
                                   const frontend::Component& component)
    : traits_(component.model),
      schedule_(schedule_for(block, component.model, traits_, store)),
      kernel_(build_kernel(component.model)),
      module_(kernel_.module) {
  const std::vector<model::Variable>& variables = kernel_.model.variables;
  for (const int input : component.inputs) inputs.push_back({block.inputs[inputs.size()], input});
  for (const int output : component.outputs)
    outputs.push_back({block.outputs[outputs.size()], output, component.model.variables[output].size});
  parameters = parameters_of(component.model, store);

  add_buffer(variables.size());
  for (const model::Variable& variable : variables) add_buffer(variable.size, variable.table);
  add_implicit_step();
  add_set_controls(store);
}

integrators::Kernel StandaloneKernel::build_kernel(const model::Model& model) {
  const integrators::Plan& plan = schedule_.plan;
  model::Model prepared =
      passes::prepare(model, {.locates_switches = plan.named, .controls_error = plan.is_adaptive()});
  states_ = prepared.states;
  const integrators::Plan fitted = integrators::fitted(plan, prepared);
  return {std::move(prepared), fitted};
}

void StandaloneKernel::add_buffer(std::size_t size, const std::vector<double>& contents) {
  if (!contents.empty()) initial_values_[offsets_.back()] = contents;
  offsets_.push_back(offsets_.back() + size);
}

void StandaloneKernel::add_implicit_step() {
  if (!kernel_.plan.implicit || !suits_implicit_step(kernel_.model)) {
    // Only a slide in a large model asks for one.
    ir::Builder code("implicit_step");
    code.store({.id = 0}, Value::integer(place_of(kernel_.controls.status)),
               static_cast<double>(Status::StepTooSmall));
    return module_.functions.push_back(code.finish());
  }
  implicit::SolverCode solver = implicit::make_step_code(kernel_);
  solver.module.functions[implicit::kImplicitStep].name = "implicit_step";
  const auto first = std::ssize(module_.functions);
  for (ir::Function& function : solver.module.functions) {
    for (ir::Instruction& instruction : function.instructions) {
      if (instruction.kind == ir::Instruction::Kind::Call) instruction.subject += first;
    }
    module_.functions.push_back(std::move(function));
  }
  for (const implicit::SolverCode::Buffer& buffer : solver.buffers) add_buffer(buffer.size, buffer.contents);
}

/// Where the script leaves TMAX open, the span of each run stands in for it.
void StandaloneKernel::add_set_controls(const model::Store& store) {
  const model::Model& model = kernel_.model;
  const ir::Buffer buffer{.id = static_cast<int>(offsets_.size()) - 1};
  arguments_ = offsets_.back();
  add_buffer(kClocks + 2 * model.clocks.size(), {0, tolerance()});
  const bool has_span = is_given(store, model::kSpan);
  const bool has_step = schedule_.step > 0 && (has_span || is_given(store, model::kStep));
  if (has_step) initial_values_[place_of(model.signals.step)] = {schedule_.step};

  std::vector<ir::Storage> storage = kernel_.storage;
  for (ir::Storage& variable : storage) variable.written = variable.in_memory = true;
  ir::Builder code("set_controls");
  ir::Frame frame(code, storage);
  const auto argument = [&](Argument which) { return code.load(buffer, Value::integer(which)); };

  Times times{
      .start = frame.get(model.signals.time), .span = argument(kSpan), .continued = argument(kHasBegun)};
  times.interval = times.step = times.span;
  if (!model.states.empty()) {
    const Value step = has_step ? frame.get(model.signals.step) : 0.0;
    times.step = select(step > 0.0, step, kernel_.plan.is_adaptive() ? 0.0 : times.span / 2.0);
    times.largest_step = has_span || is_given(store, model::kLargestStep)
                             ? schedule_.largest_step
                             : max(times.span, store[model::kStep].value);
  }
  if (kernel_.plan.is_adaptive()) times.allow_for_slivers();
  times.relative_tolerance = max(argument(kTolerance), runtime::kFinestTolerance);
  times.absolute_tolerance = schedule_.absolute_tolerance;

  // As with a runtime::SolverMemory, an implicit solver that is at work carries on.
  const integrators::Controls& controls = kernel_.controls;
  const Value carries_on = argument(kHasSolved) > 0.0 && (Value::truth(kernel_.plan.tableau == nullptr) ||
                                                          frame.get(controls.is_stiff) > 0.0);
  const Value next_step = frame.get(controls.next_step);
  for (const int control : controls.solver_memory())
    frame.set(control, select(carries_on, frame.get(control), 0.0));
  runtime::set_controls(kernel_, times,
                        [&](int variable, const Value& value) { frame.set(variable, value); });
  frame.set(controls.next_step, select(carries_on, next_step, times.step));
  std::size_t next = kClocks;
  for (const model::Clock& clock : model.clocks) {
    for (const ir::Expr& time : {clock.period, clock.from})
      code.store(buffer, Value::integer(next++), frame.evaluate(time));
  }
  module_.functions.push_back(code.finish());
}

std::size_t StandaloneKernel::place_of(int variable, std::size_t element) const {
  const model::Model& model = kernel_.model;
  if (const auto packed = model.packed.find(variable); packed != model.packed.end())
    return offsets_[packed->second.variable + 1] + packed->second.offset;
  const model::Variable& array = model.variables[variable];
  if (array.size == 0) {
    const auto [buffer, index] = kernel_.storage[variable].scalar_address(variable);
    return offsets_[buffer] + index;
  }
  if (!array.layout) return offsets_[variable + 1] + element;
  const auto [row_stride, column_stride] = *array.layout;
  return offsets_[variable + 1] + element / array.columns * row_stride +
         element % array.columns * column_stride;
}

/// The statements that zero what lasts for one run, but for what `set_controls` may carry on.
std::string StandaloneKernel::clearing() const {
  const model::Model& model = kernel_.model;
  std::vector<char> is_cleared(size());
  // Backwards, so that the members of a packed array have the last word.
  for (auto i = static_cast<int>(model.variables.size()); i-- > 0;) {
    const model::Variable& variable = model.variables[i];
    const bool is_brief =
        variable.lifetime == Lifetime::Run || (variable.lifetime == Lifetime::Scratch && variable.size == 0);
    std::fill_n(&is_cleared[place_of(i)], std::max<std::size_t>(variable.size, 1),
                is_brief && !variable.is_named() && variable.table.empty());
    // An array leaves a gap among the scalars, and clearing that too joins the ranges.
    if (variable.size > 0) is_cleared[i] = 1;
  }
  for (const int control : kernel_.controls.solver_memory()) is_cleared[place_of(control)] = 0;
  std::string text;
  for (auto end = is_cleared.begin();;) {
    const auto begin = std::find(end, is_cleared.end(), 1);
    if (begin == is_cleared.end()) return text;
    end = std::find(begin, is_cleared.end(), 0);
    text += fmt::format("  std::fill_n(m + {}, {}, 0.0);\n", begin - is_cleared.begin(), end - begin);
  }
}

std::string StandaloneKernel::constants() const {
  const model::Model& model = kernel_.model;
  const model::Signals& s = model.signals;
  const integrators::Controls& c = kernel_.controls;
  std::string text = fmt::format(
      "constexpr std::size_t kSize = {}, kTime = {}, kEnd = {}, kFirst = {}, kFresh = {}, kFired = {};\n"
      "constexpr std::size_t kStatus = {}, kFault = {}, kBudget = {}, kSpan = {}, kTolerance = {};\n"
      "constexpr std::size_t kHasBegun = {}, kHasSolved = {}, kClocks = {};\n",
      size(), place_of(s.time), place_of(c.end), place_of(s.first), place_of(s.fresh), place_of(s.fired),
      place_of(c.status), place_of(s.fault), place_of(c.budget), arguments_ + kSpan, arguments_ + kTolerance,
      arguments_ + kHasBegun, arguments_ + kHasSolved, arguments_ + kClocks);
  text += fmt::format(
      "constexpr double kRunning = {}, kFinished = {}, kStepTooSmall = {}, kFaulted = {}, kNeedsImplicitStep "
      "= {};\n",
      fmt::underlying(Status::Running), fmt::underlying(Status::Finished),
      fmt::underlying(Status::StepTooSmall), fmt::underlying(Status::Faulted),
      fmt::underlying(Status::NeedsImplicitStep));
  text += fmt::format("constexpr std::size_t kModelFaults = {};\nconstexpr bool kHasSections = {};\n",
                      model.faults.size(), !model.clocks.empty() || !model.conditions.empty());

  text += "\n/// For an array of zeros.\ninline void initialise(double* m) {\n";
  for (const auto& [place, values] : initial_values_) {
    std::vector<std::string> numbers;
    std::ranges::transform(values, std::back_inserter(numbers), backend::cpp_number);
    text +=
        fmt::format("  static constexpr double kAt{0}[] = {{{1}}};\n  std::copy_n(kAt{0}, {2}, m + {0});\n",
                    place, fmt::join(numbers, ", "), values.size());
  }
  text += "}\n\ninline void clear_run(double* m) {\n" + clearing() + "}\n\n";

  if (c.tickers.empty()) return text + "inline std::size_t start_clocks(double*) { return 0; }\n";
  text += fmt::format(
      "{}\n/// Returns 0, or the number of a clock that cannot tick.\n"
      "inline std::size_t start_clocks(double* m) {{\n"
      "  const auto get = [m](int place) {{ return m[place]; }};\n"
      "  const auto set = [m](int place, double value) {{ m[place] = value; }};\n"
      "  const TickedRun run{{m[kTime], m[kSpan], m[kHasBegun] > 0}};\n",
      body_of(embedded::kTicker));
  for (std::size_t i = 0; const integrators::Ticker& t : c.tickers) {
    const std::array places = {place_of(t.anchor),      place_of(t.phase), place_of(t.numerator),
                               place_of(t.denominator), place_of(t.ticks), place_of(t.next)};
    text += fmt::format(
        "  if (!Ticker{{{}}}.start(m[kClocks + {}], m[kClocks + {}], run, get, set)) return {};\n",
        fmt::join(places, ", "), 2 * i, 2 * i + 1, i + 1);
    ++i;
  }
  return text + "  return 0;\n}\n";
}

std::string StandaloneKernel::source() const {
  return fmt::format("{}\n{}\n{}", backend::cpp_functions(module_, offsets_), constants(),
                     embedded::kKernelDriver);
}

std::string_view body_of(std::string_view header) {
  const std::size_t begin = header.find("{\n\n", header.find("\nnamespace ")) + 3;
  return header.substr(begin, header.rfind("\n}  // namespace") - begin);
}

}  // namespace orrery::exchange
