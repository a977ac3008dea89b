#include "script/studies/study.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "script/expressions/resolver.hpp"
#include "script/expressions/sample.hpp"
#include "script/statements.hpp"
#include "script/studies/findings.hpp"

namespace orrery::script {
namespace {

using syntax::Error;

bool is_plain(const model::Symbol& symbol) { return symbol.kind == model::Symbol::Kind::Scalar; }

std::vector<double> copy_of(const Sample& sample) {
  ir::Memory storage;
  const std::span<const double> values = sample.values(storage);
  return {values.begin(), values.end()};
}

/// Whether it is an input such as `c[2]`, which stands for that element in every replica.
bool is_replicated_element(const Study::Node& node, const syntax::Expr& name) {
  return node.kind == Study::Node::Kind::Influence && name.kind == syntax::Expr::Kind::Element;
}

std::vector<double*> copies_of(const syntax::Expr& element, const model::Symbol& array,
                               const Context& context) {
  if (!array.replicated) throw Error(element.where, "this variable has lost its replicas during `influence`");
  context.session.simulator.share().complete(*array.storage, element.where);
  const std::size_t first = chosen_element(element, std::span(array.shape).subspan(1), context);
  const std::size_t width = array.size() / array.shape[0];
  std::vector<double*> copies;
  for (std::size_t i = first; i < array.size(); i += width)
    copies.push_back(array.storage->data() + array.place_of(i));
  return copies;
}

bool is_inside(const Frame& frame, std::size_t opener) {
  return frame.current > opener && frame.current <= frame.program.script[opener].partner;
}

void note_fitted(const Study& study, const Context& context) {
  std::size_t place = 0;
  for (const Study::Node::Variable& variable : study.node.variables) {
    const syntax::Expr& name = variable.name;
    const std::size_t elements = elements_of(name, context).size();
    if (elements == 0 && name.kind == syntax::Expr::Kind::Name && !context.frame.scope.contains(name.name))
      context.session.fitted[name.name] = study.point()[place];
    place += std::max<std::size_t>(elements, 1);
  }
}

struct Trial {
  Study* study = nullptr;
  Session::Place end;
};

/// The innermost one in progress.
std::optional<Trial> find_trial(const Stack& stack, bool that_may_fail) {
  for (const auto& frame : std::views::reverse(stack)) {
    for (const auto& [opener, study] : std::views::reverse(frame->studies)) {
      if (is_inside(*frame, opener) && study->is_trying() && (!that_may_fail || study->may_fail()))
        return Trial{study.get(), {&frame->program, frame->program.script[opener].partner}};
    }
  }
  return std::nullopt;
}

}  // namespace

std::span<double> elements_of(const syntax::Expr& name, const Context& context) {
  if (name.kind != syntax::Expr::Kind::Name || !context.variable(name.name).is_array()) return {};
  const model::Symbol& array = context.array(name);
  context.session.simulator.share().complete(*array.storage, name.where);
  return array.elements();
}

std::vector<double> elements_in(const syntax::Expr& expr, const Context& context) {
  return copy_of(Sample(expr, context.session, context.frame.scope));
}

plot::Figure& blank_figure(Graphics& graphics) {
  if (const plot::Figure* present = graphics.current_figure(); present == nullptr || !present->empty())
    graphics.start_figure({});
  plot::Figure& figure = *graphics.current_figure();
  graphics.set('F');
  return figure;
}

Study::Study(const Node& node, const Context& context)
    : node(node),
      random_(context.session.workspace.random),
      streams_(context.session.simulator.mark_streams()) {
  for (const Node::Variable& variable : node.variables)
    symbols_.push_back(context.variable(variable.name.name).symbol);
}

std::vector<double> Study::values(const Context& context) const {
  std::vector<double> values;
  values.reserve(symbols_.size());
  for (std::size_t j = 0; j < symbols_.size(); ++j) {
    const syntax::Expr& name = node.variables[j].name;
    if (is_plain(*symbols_[j])) {
      values.push_back(symbols_[j]->value);
    } else if (is_replicated_element(node, name)) {
      for (const double* copy : copies_of(name, *symbols_[j], context)) values.push_back(*copy);
    } else if (const std::span<double> elements = elements_of(name, context); elements.empty()) {
      values.push_back(context.value(name));
    } else {
      values.insert(values.end(), elements.begin(), elements.end());
    }
  }
  return values;
}

void Study::assign(std::span<const double> values, const Context& context) const {
  for (std::size_t j = 0; j < symbols_.size(); ++j) {
    const syntax::Expr& name = node.variables[j].name;
    const auto next = [&](std::size_t count) {
      if (count > values.size())
        throw Error(name.where, fmt::format("this variable has changed its size during `{}`", node.word()));
      return std::exchange(values, values.subspan(count)).first(count);
    };
    if (is_replicated_element(node, name)) {
      for (double* copy : copies_of(name, *symbols_[j], context)) *copy = next(1)[0];
      continue;
    }
    const std::span<double> elements =
        is_plain(*symbols_[j]) ? std::span(&symbols_[j]->value, 1) : elements_of(name, context);
    if (elements.empty()) Resolver(context).store(name, Real(next(1)[0]))();
    std::ranges::copy(next(elements.size()), elements.begin());
  }
}

std::vector<double> Study::outputs(const Context& context) {
  if (std::exchange(epoch_, context.session.epoch) != context.session.epoch || !objective_)
    objective_.emplace(node.objective, context.session, context.frame.scope);
  return copy_of(*objective_);
}

void Study::start_pass(const Context& context) {
  Session& session = context.session;
  assign(point(), context);
  session.workspace.random = random_;
  session.simulator.rewind_streams(streams_);
  runs_ = session.simulator.totals().runs;
  scalars_.clear();
  for (const model::Symbol& symbol : session.workspace.symbols())
    scalars_.push_back(symbol.defined() ? std::optional(symbol.value) : std::nullopt);
}

/// A held value that is not finite would spoil later passes.
void Study::abandon_pass(Session& session) {
  has_failed_ = true;
  ++failures_;
  session.simulator.reset();
  std::size_t i = 0;
  for (const model::Symbol& symbol : session.workspace.symbols()) {
    const std::optional<double> earlier = i < scalars_.size() ? scalars_[i] : std::nullopt;
    ++i;
    // A system variable that was not set has taken its default by now, and keeps it.
    if (symbol.kind == model::Symbol::Kind::Scalar &&
        (earlier || !frontend::Workspace::is_system(symbol.name)))
      session.workspace.symbol(symbol.name).value = earlier.value_or(0);
  }
}

void Study::end_trial(const Context& context) {
  take(context, std::exchange(has_failed_, false));
  const auto now = std::chrono::steady_clock::now();
  if (is_trying() && now < next_status_) return;
  next_status_ = now + std::chrono::milliseconds(20);
  context.session.host.status(is_trying() ? fmt::format("{}: {}", node.word(), progress()) : "");
}

void perform(const command::Study& node, const Context& context) {
  for (const Study::Node::Variable& variable : node.variables) {
    const std::string name = to_string(variable.name);
    if (std::ranges::count(node.variables, name, [](const auto& other) { return to_string(other.name); }) > 1)
      throw Error(variable.name.where, fmt::format("'{}' is listed twice", name));
  }
  using enum Study::Node::Kind;
  const auto make =
      node.kind == Minimize ? make_minimization : (node.kind == Fit ? make_fit : make_influence);
  (context.frame.studies[context.index] = std::shared_ptr(make(node, context)))->start_pass(context);
}

void end_pass(const command::Study& node, const Context& context) {
  const std::size_t opener = context.command().partner;
  const auto found = context.frame.studies.find(opener);
  if (found == context.frame.studies.end()) {
    throw Error(context.where(), fmt::format("this `end` was reached without its `{}`", node.word()),
                "do not jump into its body");
  }
  const std::shared_ptr<Study> study = found->second;
  if (!study->is_trying()) {
    study->conclude(context);
    if (node.kind != Study::Node::Kind::Influence) note_fitted(*study, context);
    context.frame.studies.erase(opener);
    return;
  }
  study->end_trial(context);
  study->start_pass(context);
  context.frame.next = opener + 1;
}

void reset_to_trial(Session& session) {
  struct Varied {
    const Study& study;
    Context context;
    std::vector<double> before;
  };
  std::vector<Varied> all;
  for (const auto& frame : *session.stack) {
    for (const auto& [opener, study] : frame->studies) {
      // After a run of this pass, `reset` returns to the start of that.
      if (!is_inside(*frame, opener) || study->has_run_in_pass(session)) continue;
      const Context context{session, *frame, opener};
      all.push_back({*study, context, study->values(context)});
    }
  }
  session.simulator.reset();
  for (const auto& [study, context, before] : all) {
    const std::span<const double> point = study.point();
    std::vector<double> values = study.values(context);
    if (values == before || values.size() != point.size()) continue;
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = values[i] == before[i] ? values[i] : point[i];
    study.assign(values, context);
  }
}

bool abandon_trial(Session& session) {
  const std::optional<Trial> trial = find_trial(*session.stack, true);
  if (!trial) return false;
  trial->study->abandon_pass(session);
  session.signals.jump = trial->end;
  return true;
}

bool is_in_pictured_study(const Session& session) {
  return std::ranges::any_of(*session.stack, [](const auto& frame) {
    return std::ranges::any_of(frame->studies, [&](const auto& entry) {
      return is_inside(*frame, entry.first) && entry.second->node.kind != Study::Node::Kind::Minimize;
    });
  });
}

bool Session::is_in_trial() const { return find_trial(*stack, false).has_value(); }

}  // namespace orrery::script
