// `minimize` is a loop like any other, so its body may pause, stop or leave it.

#include "script/runs/minimize.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "script/expressions/resolver.hpp"
#include "script/statements.hpp"
#include "study/search.hpp"

namespace orrery::script {

class Study {
 public:
  Study(std::vector<study::Unknown> unknowns, Session& session)
      : search(std::move(unknowns)),
        random(session.workspace.random),
        streams(session.simulator.mark_streams()) {}

  study::Search search;
  model::Random random;
  simulator::StreamMark streams;
  std::vector<std::optional<double>> scalars;  ///< Of each symbol, at the start of this pass
  std::uint64_t runs = 0;                      ///< Of the program, at the start of this pass
  bool is_abandoned = false;                   ///< This pass
  std::size_t abandoned = 0;
};

namespace {

using syntax::Error;
using syntax::Expr;
using Outcome = study::Search::Status;

constexpr std::size_t kMostUnknowns = 200;

/// The elements, if `name` stands for a whole array.
std::span<double> elements_of(const Expr& name, const Context& context) {
  const bool is_array = name.kind == Expr::Kind::Name && context.variable(name.name).is_array();
  return is_array ? context.array(name).elements() : std::span<double>();
}

study::Unknown bounds_of(const command::Study::Variable& variable, const Context& context) {
  if (variable.bounds.empty()) return {};
  const double low = context.value(variable.bounds[0]);
  const double high = context.value(variable.bounds[1]);
  if (low < high)
    return {.start = std::isfinite(high - low) ? (low + high) / 2 : 0, .low = low, .high = high};
  throw Error(variable.bounds[0].where, fmt::format("the bounds {:g} and {:g} leave no room", low, high),
              "give the lower bound first");
}

std::vector<study::Unknown> unknowns_of(const command::Study& node, const Context& context) {
  std::vector<study::Unknown> unknowns;
  for (const command::Study::Variable& variable : node.variables) {
    const Expr& name = variable.name;
    const Variable found = context.variable(name.name);
    if (found.type != Variable::Type::Real || found.symbol->replicated) {
      throw Error(name.where, fmt::format("`minimize` cannot vary '{}'", name.name),
                  "it varies real numbers that all replicas share");
    }
    const auto is_same = [&](const auto& other) { return to_string(other.name) == to_string(name); };
    if (std::ranges::count_if(node.variables, is_same) > 1)
      throw Error(name.where, fmt::format("'{}' is listed twice", to_string(name)));
    study::Unknown unknown = bounds_of(variable, context);
    const auto add = [&](double start) {
      if (!std::isfinite(start))
        throw Error(name.where, fmt::format("'{}' starts at {:g}", name.name, start));
      if (unknowns.size() == kMostUnknowns) {
        throw Error(name.where, fmt::format("`minimize` varies at most {} numbers", kMostUnknowns));
      }
      unknown.start = start;
      unknowns.push_back(unknown);
    };
    const std::span<const double> elements = elements_of(name, context);
    std::ranges::for_each(elements, add);
    if (elements.empty()) add(found.symbol->defined() ? context.value(name) : unknown.start);
  }
  return unknowns;
}

std::vector<double> values_of(const command::Study& node, const Context& context) {
  std::vector<double> values;
  for (const command::Study::Variable& variable : node.variables) {
    const std::span<double> elements = elements_of(variable.name, context);
    values.insert(values.end(), elements.begin(), elements.end());
    if (elements.empty()) values.push_back(context.value(variable.name));
  }
  return values;
}

void assign(const command::Study& node, std::span<const double> point, const Context& context) {
  for (const command::Study::Variable& variable : node.variables) {
    const std::span<double> elements = elements_of(variable.name, context);
    const std::size_t count = std::max<std::size_t>(1, elements.size());
    if (count > point.size())
      throw Error(variable.name.where, "this variable has changed its size during `minimize`");
    if (elements.empty()) Resolver(context).store(variable.name, Real(point[0]))();
    std::ranges::copy(point.first(elements.size()), elements.begin());
    point = point.subspan(count);
  }
}

/// Gives the variables the search's point, and takes the random numbers back to the start.
void start_pass(const command::Study& node, Study& state, const Context& context) {
  assign(node, state.search.point(), context);
  context.session.workspace.random = state.random;
  context.session.simulator.rewind_streams(state.streams);
  state.runs = context.session.simulator.totals().runs;
  state.scalars.clear();
  for (const model::Symbol& symbol : context.session.workspace.symbols())
    state.scalars.push_back(symbol.defined() ? std::optional(symbol.value) : std::nullopt);
}

/// The rest of the body would have tidied up, and a held value that is not finite would spoil later passes.
void undo_pass(const Study& state, Session& session) {
  session.simulator.reset();
  std::size_t i = 0;
  for (const model::Symbol& symbol : session.workspace.symbols()) {
    const std::optional<double> earlier = i < state.scalars.size() ? state.scalars[i] : std::nullopt;
    ++i;
    // A system variable that was not set has taken its default by now, and keeps it.
    if (symbol.kind == model::Symbol::Kind::Scalar &&
        (earlier || !frontend::Workspace::is_system(symbol.name)))
      session.workspace.symbol(symbol.name).value = earlier.value_or(0);
  }
}

struct Trial {
  Study* state = nullptr;
  Session::Place end;
};

/// The innermost one in progress.
std::optional<Trial> find_trial(const Stack& stack) {
  for (const auto& frame : std::views::reverse(stack)) {
    for (const auto& [opener, state] : std::views::reverse(frame->studies)) {
      const std::size_t end = frame->program.script[opener].partner;
      if (frame->current > opener && frame->current <= end && state->search.status() == Outcome::Searching)
        return Trial{state.get(), {&frame->program, end}};
    }
  }
  return std::nullopt;
}

std::string summary(const command::Study& node, const Study& state, const Context& context) {
  const study::Search& search = state.search;
  std::string text =
      fmt::format("{} = {:g} after {} passes{}, at", to_string(node.objective), search.least_cost(),
                  search.trials(), state.abandoned > 0 ? fmt::format(" ({} failed)", state.abandoned) : "");
  std::size_t i = 0;
  for (const command::Study::Variable& variable : node.variables) {
    text += fmt::format("{} {} =", i > 0 ? "," : "", to_string(variable.name));
    for (const std::size_t end = i + std::max<std::size_t>(1, elements_of(variable.name, context).size());
         i < end; ++i) {
      const double value = search.point()[i];
      const study::Unknown& unknown = search.unknowns()[i];
      text +=
          fmt::format(" {:g}{}", value, value == unknown.low || value == unknown.high ? " (its bound)" : "");
    }
  }
  return text + '\n';
}

/// Why the result is in doubt, or nothing.
std::string doubt_about(const study::Search& search, const std::string& cost, double repeated) {
  if (!search.confirms(repeated)) {
    return fmt::format(
        "{} was {:.9g} and then {:.9g} at the same point; each pass must start afresh, with `reset` and its "
        "sums at 0",
        cost, search.least_cost(), repeated);
  }
  switch (search.status()) {
    case Outcome::Flat: return fmt::format("{} was the same in every pass", cost);
    case Outcome::Unbounded: return fmt::format("{} falls without end; give the variables bounds", cost);
    case Outcome::OutOfTrials:
      return fmt::format("{} was still falling after {} passes", cost, search.trials());
    default: return {};
  }
}

void conclude(const command::Study& node, const Study& state, double repeated, const Context& context) {
  const study::Search& search = state.search;
  const std::string cost = to_string(node.objective);
  if (search.status() == Outcome::Undefined) {
    throw Error(node.objective.where,
                fmt::format("{} was not finite at any point that `minimize` tried", cost),
                "start from other values");
  }
  Host& host = context.session.host;
  if (const std::string doubt = doubt_about(search, cost, repeated); !doubt.empty()) {
    host.warn(node.objective.where, "`minimize` did not converge: " + doubt);
  }
  if (!context.session.is_in_trial()) host.print(summary(node, state, context));
}

}  // namespace

void perform(const command::Study& node, const Context& context) {
  const auto state = std::make_shared<Study>(unknowns_of(node, context), context.session);
  context.frame.studies[context.index] = state;
  start_pass(node, *state, context);
}

/// After the search comes one more pass at the best point, which leaves every other variable to match.
void end_pass(const command::Study& node, const Context& context) {
  const std::size_t opener = context.command().partner;
  const auto found = context.frame.studies.find(opener);
  if (found == context.frame.studies.end()) {
    throw Error(context.where(), "this `end` was reached without its `minimize`",
                "do not jump into its body");
  }
  const std::shared_ptr<Study> state = found->second;
  study::Search& search = state->search;
  const double cost = std::exchange(state->is_abandoned, false) ? HUGE_VAL : context.value(node.objective);
  if (search.status() != Outcome::Searching) {
    context.frame.studies.erase(found);
    return conclude(node, *state, cost, context);
  }
  search.report(cost);
  start_pass(node, *state, context);
  context.frame.next = opener + 1;
  context.session.host.status(search.status() != Outcome::Searching
                                  ? ""
                                  : fmt::format("minimize: pass {}, least {} = {:g}", search.trials() + 1,
                                                to_string(node.objective), search.least_cost()));
}

void reset_to_trial(Session& session) {
  struct Search {
    const command::Study& node;
    Context context;
    std::span<const double> point;
    std::vector<double> before;
  };
  std::vector<Search> searches;
  for (const auto& frame : *session.stack) {
    for (const auto& [opener, state] : frame->studies) {
      const Context context{session, *frame, opener};
      const bool is_inside = frame->current > opener && frame->current <= context.command().partner;
      // After a run of this pass, `reset` returns to the start of that.
      if (!is_inside || state->runs != session.simulator.totals().runs) continue;
      const auto& node = std::get<command::Study>(context.command().node);
      searches.push_back({node, context, state->search.point(), values_of(node, context)});
    }
  }
  session.simulator.reset();
  for (const auto& [node, context, point, before] : searches) {
    std::vector<double> values = values_of(node, context);
    if (values == before || values.size() != point.size()) continue;
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = values[i] == before[i] ? values[i] : point[i];
    assign(node, values, context);
  }
}

bool abandon_trial(Session& session) {
  const std::optional<Trial> trial = find_trial(*session.stack);
  if (!trial) return false;
  undo_pass(*trial->state, session);
  trial->state->is_abandoned = true;
  ++trial->state->abandoned;
  session.signals.jump = trial->end;
  return true;
}

bool Session::is_in_trial() const { return find_trial(*stack).has_value(); }

}  // namespace orrery::script
