// What `sensitivity` cannot differentiate.

#include <fmt/core.h>

#include <algorithm>

#include "passes/sensitivity/dependence.hpp"
#include "passes/sensitivity/sensitivity.hpp"

namespace orrery::passes {
namespace {

using ir::Op;
using syntax::Error;

class Inspector {
 public:
  Inspector(const Model& model, const Dependence& dependence, const Marks& relevant,
            const model::Sensitivity& wanted)
      : model_(model), relevant_(relevant), wanted_(wanted) {
    Marks parameter;
    parameter.add(variable_of(wanted.parameter));
    reached_ = dependence.after(parameter);
  }

  void check_delays() const {
    for (const model::TransportDelay& delay : model_.delays) {
      if (relevant_.has(delay.output) && reached_.has(delay.output)) refuse(delay.where, "`delayed`");
    }
  }

  void check_clocks() const {
    for (const model::Clock& clock : model_.clocks) {
      if (!relevant_.has(clock.due)) continue;
      const auto& table = clock.timetable;
      const bool moves = table ? reached_.forward(model_, table->preparations).is_read_by(table->time)
                               : reached_.is_read_by(clock.period) || reached_.is_read_by(clock.from);
      if (moves)
        refuse(clock.where, table ? "the times of `at`" : "the times of `every`", "use `when t >= ...`");
    }
  }

  void check_equations(bool locates_switches) const {
    const Marks moving = Marks::of_states(model_, true)
                             .forward(model_, continuous_part(model_))
                             .forward(model_, model_.solved);
    for (const Equation& equation : model_.equations) {
      if (!relevant_.has(equation.variable()) || !reached_.has(equation.variable())) continue;
      visit(equation.value, [&](const Expr& expr) {
        if (expr->kind == ir::Node::Kind::Statistic && reached_.is_read_by(expr))
          refuse(equation.where, "a statistic over the replicas", "take the statistic of the sensitivity");
        if (applies(expr, {Op::Poisson, Op::Binomial}) && reached_.is_read_by(expr))
          refuse(equation.where, "a random count");
      });
      if (!equation.is_watched || !jumps(equation, moving, reached_)) continue;
      if (equation.extents[1] > 1 || equation.in_order)
        refuse(equation.where, "a switch in a matrix", "use vectors");
      if (!locates_switches) {
        refuse(equation.where, "a switch under a rule that does not stop there",
               "choose a named rule, such as `irule auto`");
      }
    }
    const Marks reached = reached_.forward(model_, model_.solved);
    for (const Equation& equation : model_.solved) {
      if (jumps(equation, moving, reached))
        refuse(equation.where, "a switch inside `solve` or an algebraic loop", "switch on a line before it");
    }
  }

 private:
  /// Whether its value may jump within a step, at a time that depends on the parameter.
  [[nodiscard]] bool jumps(const Equation& equation, const Marks& moving, const Marks& reached) const {
    if (model_.states.empty() || equation.timing != Equation::Timing::Continuous) return false;
    bool found = false;
    visit(equation.value, [&](const Expr& expr) {
      found = found || (applies(expr, {Op::Less, Op::LessEqual, Op::Floor}) && reached.is_read_by(expr) &&
                        moving.is_read_by(expr));
    });
    return found;
  }

  [[noreturn]] void refuse(syntax::Location where, std::string_view what,
                           std::string hint = "compare two runs instead") const {
    throw Error(where,
                fmt::format("`sensitivity` cannot follow '{}' through {}", wanted_.parameter_name, what),
                std::move(hint));
  }

  const Model& model_;
  const Marks& relevant_;
  const model::Sensitivity& wanted_;
  Marks reached_;
};

void check_parameter(const Model& model, const model::Sensitivity& wanted, const Marks& recursive) {
  const int parameter = variable_of(wanted.parameter);
  if (Marks::of_states(model, false).has(parameter)) return;
  bool is_read = false;
  for (const Equation& equation : model.equations) {
    const bool defines =
        equation.timing == Equation::Timing::Continuous && equation.guard.is_true() &&
        equation.variable() == parameter && !recursive.has(parameter) &&
        ir::Footprint(equation.target.node(), equation.extents).covers({wanted.parameter.node(), {1, 1}});
    if (defines) {
      throw Error(wanted.where, fmt::format("'{}' is computed by the segment", wanted.parameter_name),
                  "a sensitivity is by a parameter, or by the initial value of a state");
    }
    equation.for_each_read(
        [&](const ir::Node& node) { is_read = is_read || node.access.variable == parameter; });
  }
  if (is_read) return;
  throw Error(
      wanted.where, fmt::format("no equation reads '{}'", wanted.parameter_name),
      "move the lines that compute other parameters from it into the segment; for the initial value of "
      "a state, name that state");
}

}  // namespace

void check_sensitivities(const Model& model, bool locates_switches) {
  const Dependence dependence =
      Dependence::through_reads(model, {}, static_cast<int>(model.variables.size()));
  const Marks relevant = dependence.before(goals_of(model));
  const Marks results = results_of(model);
  const Marks derived = dependence.after(results);
  for (const Equation& equation : model.equations) {
    if (results.has(equation.variable()) && derived.is_read_by(equation.value)) {
      throw Error(equation.where, "this is the sensitivity of something that depends on a sensitivity",
                  "second derivatives are not available");
    }
  }
  const Marks recursive(Slices(model).recursive);
  Marks is_checked;
  for (const model::Sensitivity& wanted : model.sensitivities) {
    if (!is_checked.has(variable_of(wanted.parameter))) {
      const Inspector inspector(model, dependence, relevant, wanted);
      inspector.check_delays();
      inspector.check_clocks();
      inspector.check_equations(locates_switches);
    }
    is_checked.add(variable_of(wanted.parameter));
    check_parameter(model, wanted, recursive);
  }
}

}  // namespace orrery::passes
