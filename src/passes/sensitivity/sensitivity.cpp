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
    declare_tangents(first_new);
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

  [[nodiscard]] bool moves_events(const Direction& direction, int count) const {
    Marks source;
    source.add(variable_of(direction.parameter));
    const Marks reached = reads_.after(source);
    const Marks arguments = shifts_.arguments();
    for (int variable = 0; variable < count; ++variable) {
      if (arguments.has(variable) && reached.has(variable)) return true;
    }
    return false;
  }

  [[nodiscard]] bool is_fixed(int parameter) const {
    return model_.variables[parameter].size == 0 && !Marks::of_states(model_, false).has(parameter) &&
           std::ranges::count(model_.equations, parameter, &Equation::variable) == 0;
  }

  /// The variables that need a tangent in some of the directions from `first` to before `last`: those that
  /// follow from a parameter and lead to a result.
  [[nodiscard]] std::vector<int> active_variables(std::size_t first, std::size_t last, int count) const {
    Marks sources;
    Marks wanted;
    if (directions_[first].moves_events) {
      sources = Marks::of_states(model_, true);
      wanted = shifts_.arguments();
      wanted.add(model_.signals.time);
    }
    Marks fixed;
    for (const auto& [result, number] : direction_of_) {
      if (number < first || number >= last) continue;
      const int parameter = variable_of(directions_[number].parameter);
      sources.add(parameter);
      wanted.add(result);
      if (is_fixed(parameter)) fixed.add(parameter);
    }
    Marks varied = slopes_.after(sources);
    const Marks needed = slopes_.before(wanted);
    for (const model::State& state : model_.states) {
      if (varied.has(state.variable)) varied.add(state.rate);
    }
    std::vector<int> active;
    for (int i = 0; i < count; ++i) {
      if (varied.has(i) && needed.has(i) && !direction_of_.contains(i) && !fixed.has(i)) active.push_back(i);
    }
    return active;
  }

  /// They have `lanes` elements, or else the sizes of their variables.
  Tangents add_tangents(const std::vector<int>& active, int count, const std::string& by,
                        std::size_t lanes = 0) {
    Tangents tangents(count, kConstant);
    for (const int i : active) {
      const Variable variable = model_.variables[i];
      const bool lasts = variable.lifetime != Lifetime::Scratch && variable.lifetime != Lifetime::Run;
      tangents[i] =
          model_.add(fmt::format("d({})/d({})", variable.name, by),
                     lasts ? Lifetime::Restarted : variable.lifetime, std::max(variable.size, lanes));
    }
    return tangents;
  }

  /// Whether the directions can share vectors, and would fill a third of them. Replicas have the lanes
  /// already.
  [[nodiscard]] bool suits_lanes(const std::vector<int>& active, std::size_t separate) const {
    constexpr std::size_t kFewest = 4;
    const auto is_scalar = [&](int variable) { return model_.variables[variable].size == 0; };
    const auto is_plain = [&](const Equation& equation) {
      return !std::ranges::binary_search(active, equation.variable()) ||
             (equation.is_scalar() && !equation.reduction && !equation.repeat_while);
    };
    return directions_.size() >= kFewest && 3 * separate >= directions_.size() * active.size() &&
           !model_.is_replicated && !model_.event_iteration &&
           std::ranges::none_of(directions_, &Direction::moves_events) &&
           std::ranges::all_of(active, is_scalar) && std::ranges::all_of(model_.equations, is_plain);
  }

  void declare_tangents(std::size_t variables) {
    const auto count = static_cast<int>(variables);
    const std::size_t width = directions_.size();
    std::vector<std::vector<int>> active;
    std::size_t separate = 0;
    for (std::size_t j = 0; j < width; ++j) {
      directions_[j].moves_events = moves_events(directions_[j], count);
      separate += active.emplace_back(active_variables(j, j + 1, count)).size();
    }
    if (const std::vector<int> all = active_variables(0, width, count); suits_lanes(all, separate)) {
      const Tangents shared = add_tangents(all, count, "all", width);
      unit_ = model_.add("unit", Lifetime::Run, 2 * width - 1);
      model_.variables[unit_].table.resize(2 * width - 1);
      model_.variables[unit_].table[width - 1] = 1;
      for (std::int64_t lane = 0; Direction & direction : directions_) {
        direction.tangents = shared;
        direction.lane = lane++;
      }
      return;
    }
    for (std::size_t j = 0; j < width; ++j)
      directions_[j].tangents = add_tangents(active[j], count, directions_[j].name);
  }

  /// Those that have tangents of their own. The first stands for all that share theirs.
  [[nodiscard]] std::span<const Direction> owners() const {
    return std::span(directions_).first(directions_[0].lane ? 1 : directions_.size());
  }

  [[nodiscard]] Equation counterpart(Equation equation, const Direction& direction) const {
    const int tangent = direction.tangents[equation.variable()];
    if (!direction.lane) {
      static_cast<ir::Assignment&>(equation) =
          tangent_assignment(equation, tangent, direction.tangent_of(equation.value));
      return equation;
    }
    equation.target = model_.whole(tangent);
    equation.extents[0] = std::ssize(directions_);
    equation.value = derivative_of(equation.value, [&](const Expr& read) -> Expr {
      if (direction.has_tangent(variable_of(read)))
        return model_.whole(direction.tangents[variable_of(read)]);
      for (const Direction& other : directions_) {
        if (read->access != other.parameter->access) continue;
        return Expr::read(
            {.variable = unit_, .offset = std::ssize(directions_) - 1 - *other.lane, .strides = {1, 0}});
      }
      return 0.0;
    });
    return equation;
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
      for (const Direction& direction : owners()) {
        if (!is_varied(direction)) continue;
        if (is_differentiated(equation)) {
          tangents.push_back(counterpart(equation, direction));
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
    for (const Direction& direction : owners()) {
      for (const int tangent : direction.tangents) {
        if (tangent != kConstant && model_.variables[tangent].lifetime == Lifetime::Restarted)
          out.assign(model_.whole(tangent), 0.0);
      }
    }
    for (const Direction& direction : directions_) {
      if (direction.has_tangent(variable_of(direction.parameter)))
        added_.push_back(model::equation(direction.tangent_of(direction.parameter), 1.0, 0, Timing::Start));
    }
  }

  void add_states() {
    const std::vector<model::State> states = model_.states;
    for (const Direction& direction : owners()) {
      for (model::State state : states) {
        if (!direction.has_tangent(state.variable)) continue;
        state.variable = direction.tangents[state.variable];
        state.rate = direction.tangents[state.rate];
        if (direction.lane) state.size = directions_.size();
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
  int unit_ = 0;  ///< With lanes, a table that is 1 in the middle, so that each unit vector is a part of it
  std::map<int, std::size_t> direction_of_;  ///< By result
  Equations added_;                          ///< Those of the start, the arrival and the departure
};

}  // namespace

void add_sensitivities(Model& model, const Switching& switching, int first_added, bool locates_switches) {
  Differentiator(model, switching, first_added, locates_switches).write();
}

}  // namespace orrery::passes
