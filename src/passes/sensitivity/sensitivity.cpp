#include "passes/sensitivity/sensitivity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "passes/sensitivity/dependence.hpp"
#include "passes/sensitivity/events.hpp"
#include "passes/sensitivity/slides.hpp"

namespace orrery::passes {
namespace {

using Lifetime = Variable::Lifetime;
using Timing = Equation::Timing;

class Differentiator {
 public:
  Differentiator(Model& model, const Switching& switching, int first_added, bool locates_switches)
      : model_(model),
        switching_(switching),
        reads_(Dependence::through_reads(model, switching, first_added)),
        slopes_(Dependence::through_slopes(model)),
        relevant_(reads_.before(goals_of(model))),
        shifts_(model, switching, locates_switches ? relevant_ : Marks()) {}

  void write() {
    refuse_switches_on_results();
    const std::size_t first_new = model_.variables.size();
    for (const model::Sensitivity& wanted : model_.sensitivities) {
      const auto known = std::ranges::find_if(directions_, [&](const Direction& direction) {
        return are_same(direction.parameter, wanted.parameter);
      });
      direction_of_[wanted.result] = static_cast<std::size_t>(known - directions_.begin());
      if (known == directions_.end()) directions_.push_back({wanted.parameter, wanted.parameter_name});
    }
    for (std::size_t number = 0; number < directions_.size(); ++number) declare_tangents(number, first_new);
    shifts_.write(directions_, added_);
    write_equations();
    solve_for_duties(model_, switching_, directions_);
    refuse_other_slides(model_, switching_, directions_);
    write_start();
    model_.equations.insert(model_.equations.end(), added_.begin(), added_.end());
    add_states();
    for (Variable& variable : std::span(model_.variables).subspan(first_new))
      variable.per_lane = model_.is_replicated;
  }

 private:
  /// The modes have been worked out for the value that stood in for the result.
  void refuse_switches_on_results() const {
    const Marks derived = results_of(model_).forward(model_, continuous_part(model_));
    const auto is_derived = [&](const Switch& s) {
      return derived.has(variable_of(s.argument)) && (s.kind != Switch::Kind::Corner || s.feeds_memory);
    };
    const auto is_assigned = [&](const model::State& state) { return derived.has(state.variable); };
    if (std::ranges::none_of(switching_.switches, is_derived) &&
        std::ranges::none_of(model_.states, is_assigned))
      return;
    throw syntax::Error(model_.sensitivities[0].where,
                        "a sensitivity cannot work a switch, a limit or a memory of the continuous part",
                        "use it after OUT, or in `every`");
  }

  void declare_tangents(std::size_t number, std::size_t count) {
    Direction& direction = directions_[number];
    const int parameter = variable_of(direction.parameter);
    Marks sources;
    sources.add(parameter);
    const Marks reached = reads_.after(sources);
    Marks wanted = shifts_.arguments();
    for (int variable = 0; variable < static_cast<int>(count); ++variable)
      direction.moves_events = direction.moves_events || (wanted.has(variable) && reached.has(variable));
    if (direction.moves_events) {
      sources = Marks::of_states(model_, true);
      sources.add(parameter);
      wanted.add(model_.signals.time);
    } else {
      wanted = {};
    }
    for (const auto& [result, own] : direction_of_) {
      if (own == number) wanted.add(result);
    }
    Marks varied = slopes_.after(sources);
    const Marks needed = slopes_.before(wanted);
    for (const model::State& state : model_.states) {
      if (varied.has(state.variable)) varied.add(state.rate);
    }

    const bool is_fixed = model_.variables[parameter].size == 0 &&
                          !Marks::of_states(model_, false).has(parameter) &&
                          std::ranges::count(model_.equations, parameter, &Equation::variable) == 0;
    direction.tangents.assign(count, kConstant);
    for (int i = 0; i < static_cast<int>(count); ++i) {
      if (!varied.has(i) || !needed.has(i) || direction_of_.contains(i) || (i == parameter && is_fixed))
        continue;
      const Variable variable = model_.variables[i];
      const bool lasts = variable.lifetime != Lifetime::Scratch && variable.lifetime != Lifetime::Run;
      direction.tangents[i] = model_.add(fmt::format("d({})/d({})", variable.name, direction.name),
                                         lasts ? Lifetime::Restarted : variable.lifetime, variable.size);
    }
  }

  void write_equations() {
    Equations& list = model_.equations;
    Expr checked_guard = Expr::truth(true);
    for (Equation equation : std::exchange(list, {})) {
      const int target = equation.variable();
      const auto result = direction_of_.find(target);
      const auto is_varied = [&](const Direction& direction) { return direction.has_tangent(target); };
      const bool takes_part = result != direction_of_.end() || std::ranges::any_of(directions_, is_varied);
      if (takes_part && equation.timing != Timing::Continuous && !equation.repeat_while &&
          !std::exchange(checked_guard, equation.guard).is(equation.guard))
        shifts_.refuse_coincidence(equation, list);
      if (result != direction_of_.end()) {
        equation.value = directions_[result->second].tangent_of(equation.value);
        equation.value = shifts_.at_fixed_time(equation, added_);
      }
      Equations tangents;
      for (const Direction& direction : directions_) {
        if (!is_varied(direction)) continue;
        if (is_differentiated(equation)) {
          static_cast<ir::Assignment&>(tangents.emplace_back(equation)) =
              tangent_assignment(equation, direction.tangents[target], direction.tangent_of(equation.value));
        } else if (Variable& tangent = model_.variables[direction.tangents[target]];
                   tangent.lifetime == Lifetime::Scratch) {
          tangent.lifetime = Lifetime::Run;
        }
      }
      tangents.insert(tangent_needs_result(equation) ? tangents.begin() : tangents.end(), equation);
      list.insert(list.end(), tangents.begin(), tangents.end());
    }
  }

  void write_start() {
    const Writer out(model_, added_, Timing::Start);
    if (model_.is_shifted >= 0) out.assign(Expr::read(model_.is_shifted), 0.0);
    for (const Direction& direction : directions_) {
      for (const int tangent : direction.tangents) {
        if (tangent != kConstant && model_.variables[tangent].lifetime == Lifetime::Restarted)
          out.assign(model_.whole(tangent), 0.0);
      }
      if (direction.has_tangent(variable_of(direction.parameter)))
        added_.push_back(model::equation(direction.tangent_of(direction.parameter), 1.0, 0, Timing::Start));
    }
  }

  void add_states() {
    const std::vector<model::State> states = model_.states;
    for (const Direction& direction : directions_) {
      for (model::State state : states) {
        if (!direction.has_tangent(state.variable)) continue;
        state.variable = direction.tangents[state.variable];
        state.rate = direction.tangents[state.rate];
        model_.states.push_back(state);
      }
    }
  }

  Model& model_;
  const Switching& switching_;
  Dependence reads_;
  Dependence slopes_;
  Marks relevant_;
  EventShifts shifts_;
  std::vector<Direction> directions_;
  std::map<int, std::size_t> direction_of_;  ///< By result
  Equations added_;                          ///< Those of the start, the arrival and the departure
};

}  // namespace

void add_sensitivities(Model& model, const Switching& switching, int first_added, bool locates_switches) {
  Differentiator(model, switching, first_added, locates_switches).write();
}

}  // namespace orrery::passes
