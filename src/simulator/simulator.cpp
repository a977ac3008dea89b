#include "simulator/simulator.hpp"

#include <algorithm>
#include <ctime>
#include <unordered_map>
#include <utility>

#include "analysis/stability.hpp"
#include "engines/tiered_code.hpp"
#include "ensemble/checkpoint.hpp"
#include "ensemble/replication.hpp"
#include "runtime/breakdown.hpp"
#include "runtime/resumption.hpp"
#include "runtime/silent_observer.hpp"
#include "runtime/stepping.hpp"
#include "simulator/segment.hpp"

namespace orrery::simulator {
namespace {

/// Later ones are timed by a clock that is far quicker to read. Its errors cancel over so many runs.
constexpr std::uint64_t kFinelyTimedRuns = 1000;

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

/// For statements that the script runs once.
class Unobserved : public runtime::SilentObserver {
 public:
  void warn(syntax::Location where, const std::string& message) override {
    throw runtime::Breakdown(where, message.substr(0, message.find(" at the end")),
                             "look for a division by zero, or a function outside its domain");
  }
};

/// While it lives, replicated scalars have only this rank's replicas.
class PackedVariables {
 public:
  PackedVariables(const std::vector<model::Symbol*>& variables, const ensemble::Share& share,
                  syntax::Location where)
      : variables_(variables) {
    for (const model::Symbol* variable : variables) others_.push_back(share.pack(variable->storage, where));
    swap();
  }
  PackedVariables(const PackedVariables&) = delete;
  PackedVariables& operator=(const PackedVariables&) = delete;
  ~PackedVariables() { swap(); }

 private:
  void swap() {
    for (std::size_t i = 0; i < variables_.size(); ++i) {
      std::swap(variables_[i]->storage, others_[i]);
      variables_[i]->shape[0] = variables_[i]->storage->size();
    }
  }

  const std::vector<model::Symbol*>& variables_;
  std::vector<std::shared_ptr<ir::Memory>> others_;
};

/// Null unless there is a state for each replica.
std::shared_ptr<ir::Memory> copy_of_streams(const ir::Memory* states, const ensemble::Share& share) {
  if (states == nullptr || states->size() != share.members()) return nullptr;
  auto copy = share.allocate(1, {});
  share.copy(*states, *copy);
  return copy;
}

bool recovers(const syntax::Segment& segment) {
  return std::ranges::any_of(segment.body, [](const syntax::Statement& statement) {
    const auto* output = std::get_if<syntax::Output>(&statement.node);
    return output != nullptr && output->kind == syntax::Output::Kind::Recover;
  });
}

/// Kernels find a hidden symbol by its address, so those that `to` has stay in place.
void copy_hidden(const runtime::HiddenSymbols& from, runtime::HiddenSymbols& to) {
  for (auto& [name, symbol] : to) symbol = {};
  for (const auto& [name, symbol] : from) {
    model::Symbol& copy = to[name] = symbol;
    if (symbol.storage) copy.storage = std::make_shared<ir::Memory>(*symbol.storage);
  }
}

/// A copy of a block has another index, which takes the place of the old one.
void copy_delays(const SegmentState& from, const runtime::Context& to) {
  to.histories->clear();
  for (const std::string& name : from.delay_indices) {
    model::Symbol& symbol = to.hidden[name];
    for (double& index : symbol.storage ? symbol.storage->span() : std::span(&symbol.value, 1)) {
      const auto block = from.delay_blocks.find(index);
      index = block == from.delay_blocks.end() ? 0 : to.histories->adopt(block->second);
    }
  }
}

}  // namespace

struct Simulator::State {
  State(model::Workspace& workspace, engines::Settings settings)
      : workspace(workspace), settings(std::move(settings)), system(workspace) {
    if (this->settings.ranks == nullptr) this->settings.ranks = std::make_shared<ranks::Ranks>();
  }

  [[nodiscard]] ensemble::Share share() const { return {workspace.replicas, *settings.ranks}; }

  PreparedSegment& prepared(const void* key) {
    return segments.try_emplace(key, workspace, settings, totals).first->second;
  }

  PreparedSegment& prepare(const syntax::Segment& segment, const Request& request) {
    const frontend::TranslationOptions options{
        .replicated = workspace.replicas > 0,
        .term_at_samples = model::is_multistep(workspace.rule),
        .histories = request.histories,
        .all_histories_if_no_list = request.all_if_no_list,
        .samples =
            recovers(segment) ? static_cast<std::size_t>(std::clamp(system.samples.value, 251.0, 1e12)) : 0};
    PreparedSegment& result = prepared(&segment);
    result.update(options, [this, &segment](const frontend::TranslationOptions& final) {
      return frontend::translate(segment.body, segment.where, workspace, final);
    });
    return result;
  }

  runtime::Schedule schedule_for(const PreparedSegment& segment, std::optional<double> span) {
    if (span && !system.span.defined()) {
      system.span.set(std::max(*span, system.step.value));
      if (!system.samples.defined()) system.samples.set(2);
    }
    const runtime::Schedule schedule =
        runtime::make_schedule(segment.model(), segment.traits(), workspace.rule, system);
    return span ? runtime::portion_of(schedule, *span, segment.model(), segment.traits()) : schedule;
  }

  void run_once(PreparedSegment& segment) const {
    // To the script, a replicated variable is one array.
    for (const model::Variable& variable : segment.model().variables) {
      if (variable.size > 0 && variable.symbol != nullptr && variable.symbol->replicated &&
          !variable.per_lane)
        share().complete(*variable.symbol->storage, segment.model().where);
    }
    Unobserved observer;
    const runtime::Schedule schedule = runtime::single_pass(system.time.value);
    segment.runner(schedule.plan).run(schedule, observer);
  }

  model::Workspace& workspace;
  engines::Settings settings;
  runtime::SystemVariables system;
  engines::Totals totals;
  std::unordered_map<const void*, PreparedSegment> segments;
  std::unordered_map<const syntax::Expr*, model::Symbol> results;
  ensemble::Checkpoint checkpoint;
  const syntax::Segment* continuable = nullptr;
  double last_end = 0;
  std::optional<runtime::Schedule> paused;  ///< The whole of the last run, if it has yet to finish
  std::size_t paused_values = 0;
};

Simulator::Simulator(model::Workspace& workspace, engines::Settings settings)
    : state_(std::make_unique<State>(workspace, std::move(settings))) {
  if (!state_->settings.cpu.empty()) backend::check_processor(state_->settings.cpu);
}

Simulator::~Simulator() = default;

const engines::Settings& Simulator::settings() const { return state_->settings; }

engines::Totals& Simulator::totals() const { return state_->totals; }

runtime::Ending Simulator::run(const syntax::Segment& segment, runtime::Observer& observer,
                               const Request& request, std::optional<double> span) {
  State& s = *state_;
  const bool resumes = would_resume(segment);
  const std::optional<runtime::Schedule> paused = std::exchange(s.paused, std::nullopt);
  const bool is_committed = resumes && s.prepared(&segment).runner(paused->plan).is_under_way();
  PreparedSegment& prepared = is_committed ? s.prepared(&segment) : s.prepare(segment, request);
  prepared.warn_of_settings(observer);
  runtime::Schedule schedule = is_committed ? *paused : s.schedule_for(prepared, span);
  schedule.continued = s.continuable == &segment;
  schedule.seamless = schedule.continued && schedule.start == s.last_end;
  // Tiles reach each time one after another, which would not keep pace with the wall clock.
  schedule.plan.may_tile &= resumes ? paused->plan.may_tile : std::isinf(observer.stretch());
  runtime::Runner& runner = prepared.runner(schedule.plan);
  runtime::Schedule whole = schedule;
  if (is_committed) {
    schedule.resumed = true;
    if (runtime::fingerprint(prepared.model()) != s.paused_values) {
      observer.warn(segment.where,
                    "this run's copies are at different times, so a parameter that was changed "
                    "takes effect only in the next run; `reset` starts one");
    }
  } else if (resumes) {
    whole.start = paused->start;
    schedule = runtime::remainder_of(*paused, schedule);
  } else {
    s.checkpoint.take(prepared.model(), prepared.context().hidden, s.system, s.share());
    if (!schedule.continued) prepared.context().histories->clear();
    ++s.totals.runs;
  }

  s.continuable = nullptr;
  const clockid_t clock = s.totals.runs < kFinelyTimedRuns ? CLOCK_MONOTONIC : CLOCK_MONOTONIC_COARSE;
  const double started = seconds_on(clock);
  runtime::Ending ending = runtime::Ending::Complete;
  try {
    ending = runner.run(schedule, observer);
  } catch (const syntax::Error& failure) {
    if (!schedule.plan.is_adaptive())
      analysis::blame_step(failure, prepared.model(), prepared.context(), schedule, s.checkpoint, observer);
    throw;
  }
  s.totals.run_seconds += seconds_on(clock) - started;
  if (ending == runtime::Ending::Paused) s.paused = whole;
  if (runner.is_under_way()) s.paused_values = runtime::fingerprint(prepared.model());
  if (segment.label.empty() || ending == runtime::Ending::Paused) s.continuable = &segment;
  s.last_end = s.system.time.value;
  return ending;
}

void Simulator::prepare(const syntax::Segment& segment, const Request& request) {
  const model::Model& model = state_->prepare(segment, request).model();
  for (const model::State& state : model.states) {
    model::Symbol* symbol = model.variables[state.variable].symbol;
    if (symbol != nullptr && !symbol->defined()) symbol->set(0);
  }
}

SegmentState Simulator::save_state(const syntax::Segment* segment) const {
  State& s = *state_;
  if (s.paused) throw syntax::Error({}, "a paused run cannot be copied", "let it finish first");
  SegmentState carried;
  if (segment == nullptr) return carried;
  const PreparedSegment& prepared = s.prepared(segment);
  copy_hidden(prepared.context().hidden, carried.hidden);
  carried.delay_blocks = prepared.context().histories->blocks();
  for (const model::TransportDelay& delay : prepared.model().delays)
    carried.delay_indices.push_back(prepared.model().variables[delay.block].name);
  if (s.continuable == segment) carried.end = s.last_end;
  return carried;
}

void Simulator::recall(const syntax::Segment* segment, const SegmentState& carried) {
  State& s = *state_;
  if (segment != nullptr) {
    const runtime::Context& context = s.prepared(segment).context();
    copy_hidden(carried.hidden, context.hidden);
    copy_delays(carried, context);
  }
  s.continuable = carried.end ? segment : nullptr;
  s.last_end = carried.end.value_or(0);
  s.checkpoint = {};
  s.paused.reset();
}

void Simulator::reset() {
  state_->checkpoint.restore(share());
  state_->continuable = nullptr;
}

bool Simulator::would_resume(const syntax::Segment& segment) const {
  return state_->paused && state_->continuable == &segment && state_->system.time.value == state_->last_end;
}

void Simulator::restart() {
  State& s = *state_;
  for (auto& [key, segment] : s.segments) segment.restart();
  s.totals = {.native = s.totals.native, .vector_width = s.totals.vector_width};
  s.checkpoint.forget();
  s.continuable = nullptr;
  s.paused.reset();
}

void Simulator::execute(const syntax::Statement& statement) {
  PreparedSegment& prepared = state_->prepared(&statement);
  prepared.update({}, [&](const frontend::TranslationOptions& options) {
    return frontend::translate(std::span(&statement, 1), statement.where, state_->workspace, options);
  });
  state_->run_once(prepared);
}

ir::Memory Simulator::elements(const syntax::Expr& expression) {
  model::Symbol& result = state_->results[&expression];
  PreparedSegment& prepared = state_->prepared(&expression);
  prepared.update({}, [&](const frontend::TranslationOptions& /*options*/) {
    result = {.name = to_string(expression)};
    return frontend::translate(expression, state_->workspace, result);
  });
  state_->run_once(prepared);
  if (result.storage) return std::move(*std::exchange(result.storage, nullptr));
  ir::Memory single(1);
  single[0] = result.value;
  return single;
}

ir::Memory Simulator::own_elements(const syntax::Expr& expression,
                                   const std::vector<model::Symbol*>& variables) {
  const ensemble::Share own = share();
  ir::Memory values;
  std::optional<syntax::Error> failure;
  try {
    const PackedVariables packed(variables, own, expression.where);
    if (own.size() > 0) values = elements(expression);
  } catch (const syntax::Error& error) {
    failure = error;
  }
  own.ranks().throw_first(failure, 0);
  return values;
}

ensemble::Share Simulator::share() const { return state_->share(); }

void Simulator::replicate(std::size_t count, const std::vector<syntax::Statement>& body,
                          syntax::Location where) {
  state_->continuable = nullptr;
  if (count != state_->workspace.replicas) {
    for (auto& [key, segment] : state_->segments) segment.forget_replicas();
  }
  ensemble::set_replicas(count, state_->workspace, *state_->settings.ranks, where);
  if (count == 0) return;
  PreparedSegment& prepared = state_->prepared(&body);
  prepared.update({.replicated = true}, [&](const frontend::TranslationOptions& options) {
    model::Model model = frontend::translate(body, where, state_->workspace, options);
    const auto step = std::ranges::find(model.equations, model.signals.step, &model::Equation::variable);
    if (step != model.equations.end()) {
      throw syntax::Error(step->where, "all replicas start with the same DT",
                          "set it in the script; under error control, each replica finds its own steps");
    }
    return model;
  });
  state_->run_once(prepared);
}

StreamMark Simulator::mark_streams() const {
  return {state_->workspace.stream_seed, copy_of_streams(state_->workspace.streams.storage.get(), share())};
}

void Simulator::rewind_streams(const StreamMark& mark) {
  state_->workspace.stream_seed = mark.seed;
  state_->workspace.streams.storage = copy_of_streams(mark.states.get(), share());
}

std::optional<analysis::Stability> Simulator::stability(const syntax::Segment& segment,
                                                        const runtime::Observer& observer) {
  PreparedSegment& prepared = state_->prepare(segment, {});
  return analysis::analyse_stability(
      prepared.model(), prepared.context(),
      runtime::make_schedule(prepared.model(), prepared.traits(), state_->workspace.rule, state_->system),
      observer);
}

}  // namespace orrery::simulator
