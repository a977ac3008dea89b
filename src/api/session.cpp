#include <algorithm>
#include <ranges>
#include <utility>

#include "api/errors.hpp"
#include "api/files.hpp"
#include "api/state.hpp"
#include "orrery/job.hpp"
#include "script/analysis/picture.hpp"
#include "script/session.hpp"

namespace orrery {
namespace {

engines::Engine engine_of(Engine engine) {
  switch (engine) {
    case Engine::Interpret: return engines::Engine::Interpret;
    case Engine::Compile: return engines::Engine::Compile;
    default: return engines::Engine::Auto;
  }
}

Status status_of(script::Status status) {
  switch (status) {
    case script::Status::Stopped: return Status::Stopped;
    case script::Status::Paused: return Status::Paused;
    default: return Status::Finished;
  }
}

syntax::Program parse(const syntax::Source& source, script::Host& host, const Callbacks& callbacks) {
  const auto filter = [&](const std::filesystem::path& path, syntax::Location where) {
    return host.resolve(path, script::Host::Access::Read, where);
  };
  return syntax::parse_program(source, filter, callbacks.included_text);
}

script::Options script_options(const Options& options, plot::Document& document, api::Samples& samples) {
  const bool drand48 = options.generator == Generator::Drand48;
  std::vector<std::string> recorded = options.record;
  std::vector<script::ExtraCurve> curves;
  for (const auto& [x, y, apart, start] : options.curves) {
    if (!start) recorded.insert(recorded.end(), {x, y});
    curves.push_back({x, y, apart, start});
  }
  std::map<std::string, double> overrides = options.parameters;
  for (const auto& [name, values] : options.sweep) overrides.try_emplace(name);
  return {.settings = {.engine = engine_of(options.engine),
                       .threads = options.threads,
                       .cpu = options.cpu,
                       .device = options.device == "cpu" ? "" : options.device,
                       .ranks = options.job != nullptr ? options.job->ranks() : nullptr,
                       .may_draw = options.figures,
                       .show_ir = options.callbacks.show_ir},
          .generator = drand48 ? model::Generator::Drand48 : model::Generator::SplitMix,
          .seed = options.seed,
          .overrides = std::move(overrides),
          .sweep = options.sweep,
          .request = {.histories = recorded, .all_if_no_list = options.record_unlisted},
          .columns = options.columns,
          .curves = curves,
          .figures = options.figures ? &document : nullptr,
          .history = samples.wanted() ? &samples : nullptr};
}

/// Only the first rank records. If it draws, all must, since a plot may need their replicas.
Options for_this_rank(Options options) {
  if (options.job == nullptr) return options;
  ranks::Ranks& ranks = *options.job->ranks();
  options.figures = ranks.from(0, options.figures ? 1.0 : 0.0) > 0;
  if (ranks.is_first()) return options;
  options.csv.clear();
  options.histories = false;
  return options;
}

}  // namespace

api::Experiment::Experiment(const syntax::Source& source, const Options& options)
    : ranks(options.job != nullptr ? options.job->ranks() : std::make_shared<ranks::Ranks>()),
      host(options.callbacks, *ranks),
      samples(options),
      interpreter(parse(source, host, options.callbacks), host, script_options(options, document, samples)) {
  const std::vector<std::size_t> programs = ranks->gather(std::hash<std::string>()(source.text));
  if (std::ranges::count(programs, programs[0]) != std::ssize(programs))
    throw syntax::Error({}, "the ranks were given different programs", "they share one program's replicas");
  if (!options.csv.empty()) check_spares_files(options.csv, interpreter.program());
  interpreter.set_speed(options.speed);
}

void api::Experiment::restart(const Options& options) {
  is_stepping = false;
  host.clear();
  samples.restart(options);
  document.clear();
  if (!has_other_options) return interpreter.restart_with(options.parameters);
  interpreter.restart(script_options(options, document, samples));
  has_other_options = false;
}

Session::State::State(syntax::Source program, Options chosen)
    : source(api::as_program(std::move(program), chosen.callbacks)),
      renamed(source),
      options(for_this_rank(renamed.of(std::move(chosen)))),
      experiment(std::make_unique<api::Experiment>(source, options)) {}

std::string_view version() { return ORRERY_VERSION; }

Session Session::load(const std::filesystem::path& file, Options options) {
  syntax::Source source = api::with_public_errors([&] { return api::read_program_or_model(file); });
  return from_text(std::move(source.text), std::move(options), std::move(source.name));
}

Session Session::from_text(std::string text, Options options, std::string name) {
  return api::with_public_errors([&] {
    return Session(
        std::make_unique<State>(syntax::Source{std::move(name), std::move(text)}, std::move(options)));
  });
}

Session::Session(std::unique_ptr<State> state) : state_(std::move(state)) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

void Session::set_parameter(const std::string& name, double value) {
  state_->experiment->has_other_options |=
      state_->options.parameters.insert_or_assign(state_->renamed.of_parameter(name), value).second;
  state_->fresh = false;
}

void Session::set_parameters(std::map<std::string, double> parameters) {
  parameters = state_->renamed.of_parameters(std::move(parameters));
  state_->experiment->has_other_options |=
      !std::ranges::equal(std::views::keys(parameters), std::views::keys(state_->options.parameters));
  state_->options.parameters = std::move(parameters);
  state_->fresh = false;
}

void Session::set_sweep(std::map<std::string, std::vector<double>> sweep) {
  state_->experiment->has_other_options |= !sweep.empty() || !state_->options.sweep.empty();
  state_->options.sweep = state_->renamed.of_parameters(std::move(sweep));
  state_->fresh = false;
}

void Session::set_curves(std::vector<Curve> curves) {
  state_->experiment->has_other_options |= !curves.empty() || !state_->options.curves.empty();
  state_->options.curves = std::move(curves);
  state_->fresh = false;
}

void Session::set_table(const std::string& file, std::vector<Column> columns) {
  api::Experiment& experiment = *state_->experiment;
  api::with_public_errors([&] {
    experiment.host.tables[file] = api::table_for(file, std::move(columns), experiment.interpreter.program());
  });
}

Status Session::run() {
  if (!state_->fresh) api::with_public_errors([&] { state_->experiment->restart(state_->options); });
  set_tracing(state_->tracing);
  return go();
}

Status Session::go() {
  state_->fresh = false;
  return api::with_public_errors([&] { return status_of(state_->experiment->interpreter.run()); });
}

Status Session::execute(std::string line) {
  state_->fresh = false;
  return api::with_public_errors([&] {
    script::Interpreter& interpreter = state_->experiment->interpreter;
    interpreter.session().watch_histories({"console", line});
    return status_of(interpreter.execute(std::move(line)));
  });
}

Status Session::steer(std::string line) {
  Status status = Status::Finished;
  script::with_pictures_following(state_->experiment->interpreter.session(),
                                  [&] { status = execute(std::move(line)); });
  return status;
}

void Session::interrupt() { state_->experiment->interpreter.interrupt(); }

void Session::set_speed(double speed) { state_->experiment->interpreter.set_speed(speed); }

void Session::set_progress_span(double span) { state_->experiment->interpreter.session().pace.confine(span); }

void Session::set_tracing(bool on) {
  state_->tracing = on;
  state_->experiment->interpreter.set_tracing(on);
}

bool Session::can_go() const { return state_->experiment->interpreter.can_resume(); }

PausedRun Session::paused_run() const {
  const simulator::Simulator& simulator = state_->experiment->interpreter.session().simulator;
  if (!simulator.is_paused()) return PausedRun::None;
  return simulator.is_scattered() ? PausedRun::Scattered : PausedRun::AtOneTime;
}

std::string Session::position() const {
  const syntax::Location where = state_->experiment->interpreter.position();
  if (where.source == nullptr) return state_->source.name;
  return where.source->name + ':' + std::to_string(where.line) + ':' + std::to_string(where.column);
}

void Session::close_files() {
  api::with_public_errors([&] {
    state_->experiment->interpreter.close_files();
    state_->experiment->samples.close_file();
  });
}

void Session::discard_files() { state_->experiment->interpreter.session().channels.discard_all(); }

}  // namespace orrery
