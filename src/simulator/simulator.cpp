#include "simulator/simulator.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "analysis/stability.hpp"
#include "engines/tiered_code.hpp"
#include "ensemble/checkpoint.hpp"
#include "ensemble/device/assignment.hpp"
#include "ensemble/replication.hpp"
#include "runtime/breakdown.hpp"
#include "runtime/handover.hpp"
#include "runtime/resumption.hpp"
#include "runtime/silent_observer.hpp"
#include "simulator/assignments.hpp"
#include "simulator/segment.hpp"

namespace orrery::simulator {
namespace {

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

/// Gives the symbol storage of its own.
void detach(model::Symbol& symbol) {
  if (symbol.storage) symbol.storage = std::make_shared<ir::Memory>(*symbol.storage);
}

/// A copy of a block has another index, which takes the place of the old one.
void copy_delays(const SegmentState& from, const runtime::Context& to) {
  to.histories->clear();
  for (const std::string& name : from.delay_indices) {
    model::Symbol& symbol = to.hidden_symbol(name);
    for (double& index : symbol.storage ? symbol.storage->span() : std::span(&symbol.value, 1)) {
      const auto block = from.delay_blocks.find(index);
      index = block == from.delay_blocks.end() ? 0 : to.histories->adopt(block->second);
    }
  }
}

}  // namespace

struct Simulator::State {
  /// A DYNAMIC segment.
  struct Dynamic {
    const syntax::Segment* segment = nullptr;
    PreparedSegment* prepared = nullptr;
    bool recovers = false;
    runtime::Runner* runner = nullptr;  ///< Of its last run, unless it has been prepared since
    bool may_tile = false;
    bool is_tiled = false;
  };

  State(frontend::Workspace& workspace, engines::Settings settings)
      : workspace(workspace), settings(std::move(settings)) {
    if (this->settings.ranks == nullptr) this->settings.ranks = std::make_shared<ranks::Ranks>();
  }

  [[nodiscard]] ensemble::Share share() const { return {workspace.replicas, *settings.ranks}; }

  /// What has been built for the statements at `key`.
  template <class Translate>
  PreparedSegment& prepared(const void* key, Translate translate) {
    return segments.try_emplace(key, translate, workspace, settings, totals).first->second;
  }

  PreparedSegment& prepared(const syntax::Segment& segment) {
    if (latest.segment == &segment) return *latest.prepared;
    const auto translate = [this, &segment](const frontend::TranslationOptions& options) {
      return frontend::translate(segment.body, segment.where, workspace, options);
    };
    latest = {&segment, &prepared(&segment, translate), recovers(segment)};
    return *latest.prepared;
  }

  PreparedSegment& prepare(const syntax::Segment& segment, const Request& request) {
    PreparedSegment& result = prepared(segment);
    latest.runner = nullptr;
    options.replicated = workspace.replicas > 0;
    options.term_at_samples = model::is_multistep(workspace.rule);
    if (options.histories != request.histories) options.histories = request.histories;
    options.all_histories_if_no_list = request.all_if_no_list;
    options.samples =
        latest.recovers ? static_cast<std::size_t>(std::clamp(workspace[model::kSamples].value, 251.0, 1e12))
                        : 0;
    result.update(options);
    return result;
  }

  [[nodiscard]] const model::Model* continuable_model() const {
    return continuable != nullptr ? &segments.at(continuable).model() : nullptr;
  }

  void mark_continuation(const syntax::Segment& segment, runtime::Schedule& schedule) const {
    schedule.continued = continuable == &segment;
    schedule.seamless = schedule.continued && time.value == last_end;
    schedule.adjoins = last_run == &segment && time.value == last_end;
  }

  /// Whether the last run's model, schedule and runner serve this one as they are.
  bool is_ready(const syntax::Segment& segment, const runtime::Observer& observer, const Request& request,
                double span) const {
    if (latest.segment != &segment || latest.runner == nullptr) return false;
    PreparedSegment& built = *latest.prepared;
    return built.is_current() && request.all_if_no_list == options.all_histories_if_no_list &&
           request.histories == options.histories && built.scheduler().carry_over(span) &&
           !(latest.is_tiled && std::isfinite(observer.stretch()));
  }

  [[gnu::noinline]] void make_ready(const syntax::Segment& segment, runtime::Observer& observer,
                                    const Request& request, double span) {
    PreparedSegment& built = prepare(segment, request);
    built.warn_of_settings(observer);
    built.warn_of_recursions(observer);
    built.warn_of_idle_device(observer);
    runtime::Scheduler& scheduler = built.scheduler();
    if (!scheduler.carry_over(span)) scheduler.renew(span);
    integrators::Plan plan = scheduler.schedule().plan;
    // Tiles reach each time one after another, which would not keep pace with the wall clock.
    plan.may_tile = plan.may_tile && std::isinf(observer.stretch());
    latest.runner = &built.runner(plan);
    note_rule(scheduler.schedule(), *latest.runner);
    latest.may_tile = plan.may_tile;
    latest.is_tiled = plan.may_tile && latest.runner->has_members();
    if (checkpoint != built.checkpoint()) checkpoint = built.checkpoint();
  }

  void note_rule(const runtime::Schedule& schedule, const runtime::Runner& runner) {
    if (schedule.rule == model::Rule::None) return;
    totals.rule = runtime::describe_rule(schedule, runner.fitted);
    totals.reason = schedule.reason;
    totals.has_stiffened = false;
  }

  /// A run whose steps are checked. `auto` finishes it if they need too many parts.
  [[gnu::noinline]] runtime::Ending run_checked(PreparedSegment& built, runtime::Runner& runner,
                                                const runtime::Schedule& schedule,
                                                runtime::Observer& observer) {
    const std::uint64_t before = totals.extra_steps;
    try {
      const runtime::Ending ending = runner.run(schedule, observer);
      if (totals.extra_steps > before) built.warn_of_division(schedule, observer);
      return ending;
    } catch (const runtime::NeedsHandover&) {
      built.warn_of_division(schedule, observer);
    }
    const runtime::Schedule rest = runtime::handed_over(built.model(), workspace, schedule);
    runtime::Runner& successor = built.runner(rest.plan);
    note_rule(rest, successor);
    latest.runner = nullptr;
    return successor.run(rest, observer);
  }

  runtime::Ending start(const syntax::Segment& segment, runtime::Observer& observer, const Request& request,
                        double span) {
    paused.reset();
    if (!is_ready(segment, observer, request, span)) make_ready(segment, observer, request, span);
    PreparedSegment& built = *latest.prepared;
    while (built.model().has_timetables() && !built.choose_rows())
      make_ready(segment, observer, request, span);
    runtime::Schedule& schedule = built.scheduler().schedule();
    mark_continuation(segment, schedule);
    if (!schedule.continued) built.check_tables();
    checkpoint->take();
    has_checkpoint = true;
    run_before_checkpoint = schedule.adjoins ? &segment : nullptr;
    if (!schedule.continued) built.context().histories->clear();
    ++totals.runs;
    const runtime::Ending ending = run(segment, built, *latest.runner, schedule, schedule, observer);
    if (paused) paused->plan.may_tile = latest.may_tile;
    return ending;
  }

  /// Takes a paused run to its end, under the settings that are now in force.
  [[gnu::noinline]] runtime::Ending resume(const syntax::Segment& segment, runtime::Schedule before,
                                           runtime::Observer& observer, const Request& request, double span) {
    paused.reset();
    PreparedSegment& built = prepared(segment);
    if (runtime::Runner& runner = built.runner(before.plan); runner.is_under_way()) {
      before.continued = before.resumed = true;
      if (runtime::fingerprint(built.model(), workspace) != paused_values) {
        observer.warn(segment.where,
                      "this run's copies are at different times, so a parameter that was changed "
                      "takes effect only in the next run; `reset` starts one");
      }
      return run(segment, built, runner, before, before, observer);
    }
    prepare(segment, request);
    while (!built.has_chosen_rows() && !built.choose_rows()) prepare(segment, request);
    runtime::Scheduler& scheduler = built.scheduler();
    scheduler.renew(span);
    runtime::Schedule whole = scheduler.schedule();
    mark_continuation(segment, whole);
    whole.plan.may_tile = whole.plan.may_tile && before.plan.may_tile;
    const runtime::Schedule rest = runtime::remainder_of(before, whole);
    whole.start = before.start;
    return run(segment, built, built.runner(whole.plan), rest, whole, observer);
  }

  /// `part` is what is left of the `whole` run.
  runtime::Ending run(const syntax::Segment& segment, PreparedSegment& built, runtime::Runner& runner,
                      const runtime::Schedule& part, const runtime::Schedule& whole,
                      runtime::Observer& observer) {
    continuable = last_run = nullptr;
    const bool is_checked = part.plan.check != integrators::Plan::Check::Never;
    runtime::Ending ending = runtime::Ending::Complete;
    try {
      ending = is_checked ? run_checked(built, runner, part, observer) : runner.run(part, observer);
    } catch (const syntax::Error& failure) {
      if (!part.plan.is_adaptive() && has_checkpoint)
        analysis::blame_step(failure, built.model(), built.context(), part, *checkpoint, observer);
      throw;
    }
    if (ending == runtime::Ending::Paused) {
      paused = whole;
      is_scattered = runner.is_under_way();
      if (is_scattered) paused_values = runtime::fingerprint(built.model(), workspace);
    } else if (part.is_unchecked) {
      built.watch().note_run(whole, observer);
    }
    if (segment.label.empty() || paused) continuable = &segment;
    last_run = &segment;
    last_end = time.value;
    return ending;
  }

  void run_once(PreparedSegment& segment) const {
    segment.check_tables();
    // To the script, a replicated variable is one array.
    for (const model::Variable& variable : segment.model().variables) {
      if (variable.size > 0 && variable.is_named() && workspace[variable.slot].replicated &&
          !variable.per_lane)
        share().complete(*workspace[variable.slot].storage, segment.model().where);
    }
    Unobserved observer;
    const runtime::Schedule schedule = runtime::single_pass(time.value);
    segment.runner(schedule.plan).run(schedule, observer);
  }

  frontend::Workspace& workspace;
  engines::Settings settings;
  const model::Symbol& time = workspace[model::kTime];
  engines::Totals totals;
  std::unordered_map<const void*, PreparedSegment> segments;
  std::unordered_map<const syntax::Expr*, model::Symbol*> results;
  Dynamic latest;
  frontend::TranslationOptions options;              ///< Of the latest segment
  std::shared_ptr<ensemble::Checkpoint> checkpoint;  ///< Of the last run
  bool has_checkpoint = false;
  const syntax::Segment* continuable = nullptr;
  const syntax::Segment* last_run = nullptr;               ///< Of those that have not been reset
  const syntax::Segment* run_before_checkpoint = nullptr;  ///< If it ended just there
  double last_end = 0;
  std::optional<runtime::Schedule> paused;  ///< The whole of the last run, if it has yet to finish
  std::size_t paused_values = 0;
  bool is_scattered = false;  ///< Of that run
};

Simulator::Simulator(frontend::Workspace& workspace, engines::Settings settings)
    : state_(std::make_unique<State>(workspace, std::move(settings))) {
  if (!state_->settings.cpu.empty()) backend::check_processor(state_->settings.cpu);
  if (!state_->settings.device.empty()) ensemble::Assignment::of(state_->settings);
}

Simulator::~Simulator() = default;

const engines::Settings& Simulator::settings() const { return state_->settings; }

engines::Totals& Simulator::totals() const { return state_->totals; }

[[gnu::flatten]] runtime::Ending Simulator::run(const syntax::Segment& segment, runtime::Observer& observer,
                                                const Request& request, double span) {
  State& s = *state_;
  if (s.paused && would_resume(segment)) return s.resume(segment, *s.paused, observer, request, span);
  return s.start(segment, observer, request, span);
}

void Simulator::prepare(const syntax::Segment& segment, const Request& request) {
  const model::Model& model = state_->prepare(segment, request).model();
  for (const model::State& state : model.states) {
    const model::Variable& variable = model.variables[state.variable];
    if (variable.is_named() && !state_->workspace[variable.slot].defined())
      state_->workspace[variable.slot].set(0);
  }
}

SegmentState Simulator::save_state(const syntax::Segment* segment) const {
  State& s = *state_;
  if (s.paused) throw syntax::Error({}, "a paused run cannot be copied", "let it finish first");
  SegmentState carried;
  if (segment == nullptr) return carried;
  const PreparedSegment& prepared = s.prepared(*segment);
  for (const auto& [name, slot] : prepared.context().hidden)
    detach(carried.hidden.emplace_back(s.workspace[slot]));
  prepared.context().solver->drop_history();
  carried.solver = *prepared.context().solver;
  carried.delay_blocks = prepared.context().histories->blocks();
  for (const model::TransportDelay& delay : prepared.model().delays)
    carried.delay_indices.push_back(prepared.model().variables[delay.block].name);
  if (s.continuable == segment) carried.end = s.last_end;
  return carried;
}

void Simulator::recall(const syntax::Segment* segment, const SegmentState& carried) {
  State& s = *state_;
  if (segment != nullptr) {
    PreparedSegment& prepared = s.prepared(*segment);
    prepared.restart();
    for (const model::Symbol& saved : carried.hidden) {
      model::Symbol& symbol = prepared.context().hidden_symbol(saved.name);
      symbol.assign(saved);
      detach(symbol);
    }
    copy_delays(carried, prepared.context());
    *prepared.context().solver = carried.solver;
  }
  s.continuable = s.last_run = carried.end ? segment : nullptr;
  s.last_end = carried.end.value_or(0);
  s.has_checkpoint = false;
  s.paused.reset();
}

void Simulator::reset() {
  State& s = *state_;
  s.continuable = nullptr;
  s.last_run = s.has_checkpoint ? s.run_before_checkpoint : nullptr;
  if (!s.has_checkpoint) return;
  s.checkpoint->restore();
  s.last_end = s.time.value;
}

bool Simulator::would_resume(const syntax::Segment& segment) const {
  return state_->paused && state_->continuable == &segment && state_->time.value == state_->last_end;
}

bool Simulator::is_paused() const {
  return state_->continuable != nullptr && would_resume(*state_->continuable);
}

bool Simulator::is_scattered() const { return is_paused() && state_->is_scattered; }

bool Simulator::changes(const model::Symbol& variable) const {
  const model::Model* model = state_->continuable_model();
  return model != nullptr && assigns(*model, variable.slot);
}

std::optional<Replacement> Simulator::replacement_of(const model::Symbol& scalar) const {
  const model::Model* model = state_->continuable_model();
  return model != nullptr ? find_replacement(*model, scalar.slot) : std::nullopt;
}

void Simulator::restart() {
  State& s = *state_;
  for (auto& [key, segment] : s.segments) segment.restart();
  s.latest.runner = nullptr;
  s.totals = {.native = s.totals.native, .vector_width = s.totals.vector_width};
  s.has_checkpoint = false;
  s.continuable = s.last_run = nullptr;
  s.paused.reset();
}

void Simulator::execute(const syntax::Statement& statement, bool in_each_replica) {
  State& s = *state_;
  PreparedSegment& prepared =
      s.prepared(&statement, [&s, &statement](const frontend::TranslationOptions& options) {
        return frontend::translate(std::span(&statement, 1), statement.where, s.workspace, options);
      });
  prepared.update({.replicated = in_each_replica, .runs_once = in_each_replica});
  s.run_once(prepared);
}

ir::Memory Simulator::elements(const syntax::Expr& expression) {
  State& s = *state_;
  model::Symbol*& known = s.results[&expression];
  if (known == nullptr) known = &s.workspace.add_hidden(to_string(expression));
  model::Symbol& result = *known;
  PreparedSegment& prepared =
      s.prepared(&expression, [&s, &expression, &result](const frontend::TranslationOptions& /*options*/) {
        result.undefine();
        return frontend::translate(expression, s.workspace, result);
      });
  prepared.update({});
  s.run_once(prepared);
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
  frontend::Workspace& workspace = state_->workspace;
  PreparedSegment& prepared =
      state_->prepared(&body, [&workspace, &body, where](const frontend::TranslationOptions& options) {
        frontend::Translation translation = frontend::translate(body, where, workspace, options);
        const model::Model& model = translation.model;
        const auto step = std::ranges::find(model.equations, model.signals.step, &model::Equation::variable);
        if (step != model.equations.end()) {
          throw syntax::Error(step->where, "all replicas start with the same DT",
                              "set it in the script; under error control, each replica finds its own steps");
        }
        return translation;
      });
  prepared.update({.replicated = true, .runs_once = true});
  state_->run_once(prepared);
}

StreamMark Simulator::mark_streams() const {
  return {state_->workspace.stream_seed, copy_of_streams(state_->workspace.streams.storage.get(), share())};
}

void Simulator::rewind_streams(const StreamMark& mark) {
  state_->workspace.stream_seed = mark.seed;
  state_->workspace.streams.storage = copy_of_streams(mark.states.get(), share());
}

analysis::Subject Simulator::subject(const syntax::Segment& segment, std::vector<syntax::Expr> probes,
                                     std::size_t inputs, syntax::Location where,
                                     const runtime::Observer& caller) {
  const auto is_jacobian = [](const syntax::Statement& statement) {
    const auto* guard = std::get_if<syntax::Guard>(&statement.node);
    return guard != nullptr && guard->kind == syntax::Guard::Kind::Jacobian;
  };
  const PreparedSegment& prepared = state_->prepare(segment, {});
  prepared.check_tables();
  std::vector body(segment.body.begin(), std::ranges::find_if(segment.body, is_jacobian));
  body.push_back({where, syntax::Output{.items = std::move(probes)}});
  return {frontend::translate(body, segment.where, state_->workspace).model, inputs, where,
          prepared.context(), caller};
}

void Simulator::break_continuity() {
  state_->continuable = nullptr;
  state_->paused.reset();
}

}  // namespace orrery::simulator
