#include "script/session.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "script/expressions/resolver.hpp"
#include "script/runs/sweep.hpp"
#include "script/studies/study.hpp"
#include "syntax/history.hpp"

namespace orrery::script {
namespace {

/// The names that an assignment, `read` or `input` gives a number.
std::vector<std::string> assigned_names(const syntax::Program& program) {
  std::vector<std::string> names;
  const auto add = [&](const syntax::Expr& target) {
    if (target.kind == syntax::Expr::Kind::Name) names.push_back(target.name);
  };
  for (const syntax::Command& command : program.script) {
    if (const auto* assign = command.as<syntax::command::Assign>()) add(assign->target);
    if (const auto* read = command.as<syntax::command::Read>()) std::ranges::for_each(read->targets, add);
    if (const auto* input = command.as<syntax::command::Input>()) std::ranges::for_each(input->targets, add);
  }
  return names;
}

bool chooses_its_plots(const syntax::Program& program) {
  const auto draws = [](const syntax::Command& command) {
    const auto* grid = command.as<syntax::command::Grid>();
    return command.as<syntax::command::Plot>() != nullptr ||
           command.as<syntax::command::ErrorBars>() != nullptr ||
           command.as<syntax::command::Contour>() != nullptr ||
           command.as<syntax::command::Distribution>() != nullptr || command.as<syntax::Show>() != nullptr ||
           (grid != nullptr && grid->write);
  };
  const auto has_display = [](const syntax::Segment& segment) {
    return std::ranges::any_of(segment.body, [](const syntax::Statement& statement) {
      using enum syntax::Output::Kind;
      const auto* list = std::get_if<syntax::Output>(&statement.node);
      return list != nullptr && (list->kind == Dispt || list->kind == Dispxy || list->kind == DispxyPairs);
    });
  };
  return std::ranges::any_of(program.script, draws) || std::ranges::any_of(program.segments, has_display);
}

}  // namespace

Session::Session(syntax::Program parsed, Host& host, Options chosen)
    : program(std::move(parsed)),
      host(host),
      simulator(workspace, chosen.settings),
      channels(host, path),
      graphics(
          workspace.symbol("scale"), [this] { return is_in_trial(); },
          [this](const syntax::Expr& expr) { return dates.quantity_of(expr) == syntax::Quantity::Date; }),
      recorder(host, channels, graphics, interrupted, pace, last_run, epoch) {
  graphics.omits_default_plot = [this] {
    return recorder.selection.chosen.empty() && is_in_pictured_study(*this);
  };
  configure(std::move(chosen));
  restart();
}

void Session::configure(Options chosen) {
  check_sweep(chosen);
  const std::vector<std::string> names =
      chosen.overrides.empty() ? std::vector<std::string>() : assigned_names(program);
  std::vector<Override> checked;
  for (const auto& [name, value] : chosen.overrides) {
    const bool is_assigned = std::ranges::find(names, name) != names.end();
    if (!is_assigned && !frontend::Workspace::is_system(name)) {
      throw syntax::Error({}, fmt::format("cannot set '{}': the script never assigns it", name),
                          syntax::suggest(name, names));
    }
    checked.push_back(
        {.name = name, .value = value, .preset = is_assigned ? nullptr : &workspace.symbol(name)});
  }
  chosen.columns = checked_choice(chosen.columns, program);
  std::ranges::copy(chosen.columns, std::back_inserter(chosen.request.histories));
  // Such a program's other runs, such as a network's training, would only clutter its plots.
  bool& records_all = chosen.request.all_if_no_list;
  if (records_all && chosen.history == nullptr && chooses_its_plots(program)) records_all = false;
  overrides = std::move(checked);
  options = std::move(chosen);
  recorder.selection = {.shows_unlisted = options.request.all_if_no_list,
                        .chosen = options.columns,
                        .is_strict = !options.columns.empty() && program.segments.size() == 1};
  for (const auto& source : program.sources) watch_histories(*source);
  script = {std::make_shared<Frame>(program)};
}

void Session::watch_histories(const syntax::Source& text) {
  last_run.watch(text, program);
  for (const std::string& name : last_run.needs()) record_unseen(name);
}

void Session::record_unseen(const std::string& name) {
  if (std::ranges::count(options.request.histories, name) > 0) return;
  options.request.histories.push_back(name);
  recorder.selection.unseen.push_back(name);
}

void Session::admit_missing() {
  if (std::exchange(workspace.has_missing, true)) return;
  ++workspace.generation;
  names_changed();
}

void Session::restart() {
  forget_interruption();
  workspace.clear();
  workspace.rule = model::Rule::Unset;
  workspace.random = model::Random(options.generator);
  if (options.seed) workspace.random.seed(*options.seed);
  for (Override& forced : overrides) {
    forced.target = nullptr;
    if (forced.preset != nullptr) forced.preset->set(forced.value);
  }
  simulator.restart();
  channels.discard_all();
  dates.restart();
  graphics.restart(options.figures, options.curves);
  recorder.restart(options.history);

  ++starts;
  script.resize(1);
  script.front()->restart();
  stack = &script;
  if (!typed.empty()) typed.clear();
  if (!procedures.empty()) procedures.clear();
  if (!fitted.empty()) fitted.clear();
  if (!assigned.empty()) assigned.clear();
  data_command = data_item = 0;
  eof = tracing = waits_at_run = false;
  if (!pictures.empty()) pictures.clear();
  statements_to_heartbeat = kHeartbeat;
  complete_paused = nullptr;
}

Variable Session::variable(std::string_view name, const Scope& scope) {
  if (const auto passed = scope.find(syntax::subject_of_history(name)); passed != scope.end()) {
    // That of the caller's variable. No run records a copy, whose name no program can spell.
    const auto& [dummy, actual] = *passed;
    std::string renamed(name);
    renamed.replace(name.find('(') + 1, dummy.size(), actual.owned ? dummy + '\'' : actual.symbol->name);
    return variable(renamed, {});
  }
  const auto dummy = scope.find(name);
  if (dummy != scope.end() && dummy->second.owned) return dummy->second;
  const auto global = typed.find(name);
  Variable found = dummy != scope.end()    ? dummy->second
                   : global != typed.end() ? global->second
                                           : Variable{&workspace.symbol(name)};
  if (assumptions != nullptr) assumptions->add(found, typed);
  return found;
}

const syntax::Function* Session::function(const std::string& name) {
  const auto& functions = workspace.functions;
  const auto found = functions.find(name);
  if (found == functions.end()) {
    assume([&functions, &name] { return !functions.contains(name); });
    return nullptr;
  }
  assume([&functions, function = found->second] {
    const auto now = functions.find(function->name);
    return now != functions.end() && now->second == function;
  });
  return found->second;
}

Override* Session::override_of(const syntax::Expr& target) {
  if (target.kind != syntax::Expr::Kind::Name) return nullptr;
  const auto found = std::ranges::lower_bound(overrides, target.name, {}, &Override::name);
  return found != overrides.end() && found->name == target.name ? &*found : nullptr;
}

const syntax::Segment& Session::segment(const std::string& label, syntax::Location where) const {
  if (const syntax::Segment* found = program.segment(label)) return *found;
  if (label.empty()) {
    throw syntax::Error(where, "there is no DYNAMIC segment to run",
                        "put `DYNAMIC` after the script, and the equations below it");
  }
  std::vector<std::string> labels;
  labels.reserve(program.segments.size());
  for (const syntax::Segment& known : program.segments) labels.push_back(known.label);
  throw syntax::Error(where, fmt::format("no DYNAMIC segment is labelled '{}'", label),
                      syntax::suggest(label, labels));
}

double Context::value(const syntax::Expr& expr) const {
  return expr.kind == syntax::Expr::Kind::Number ? expr.number : Resolver(*this).real(expr)();
}

std::int64_t Context::whole(const syntax::Expr& expr, std::int64_t lowest, std::string_view what) const {
  constexpr double kLargestExact = 0x1p53;
  const double number = value(expr);
  const double truncated = model::whole(number);
  if (truncated > kLargestExact)
    throw syntax::Error(expr.where, fmt::format("{} of {:g} is too large", what, number));
  if (!(truncated >= static_cast<double>(lowest))) {
    throw syntax::Error(expr.where,
                        fmt::format("{} must be at least {}, but this is {:g}", what, lowest, number));
  }
  return static_cast<std::int64_t>(truncated);
}

int Context::channel(const syntax::Expr& expr) const {
  const double number = model::whole(value(expr));
  if (!(std::abs(number) <= Channels::kHighest)) {
    throw syntax::Error(expr.where, fmt::format("{:g} is no channel number", number),
                        fmt::format("channels go from 0 to {}", Channels::kHighest));
  }
  return static_cast<int>(number);
}

model::Symbol& Context::array(const syntax::Expr& name) const { return Resolver(*this).array(name); }

}  // namespace orrery::script
