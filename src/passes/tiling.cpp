// Recognises a Vector model as so many copies of a scalar one.

#include <algorithm>
#include <utility>

#include "passes/ensemble.hpp"
#include "passes/slices.hpp"

namespace orrery::passes {
namespace {

using ir::Node;
using Lifetime = Variable::Lifetime;
using Timing = Equation::Timing;

/// Fewer elements than this do not fill the lanes of a tile.
constexpr std::int64_t kFewestElements = 48;

class Tiler {
 public:
  Tiler(Model& model, std::int64_t size) : model_(model), size_(size), is_element_(model.variables.size()) {}

  /// Whether every use of the vectors is elementwise, a reduction, or a look at one element.
  bool find_vectors() {
    bool fits = true;
    for (const Equation& equation : model_.equations) {
      if (!is_across(equation)) continue;
      const auto note = [&](const Node& node) {
        if (node.kind != Node::Kind::Read || node.access.strides[0] == 0) return;
        fits = fits && model_.variables[node.access.variable].size == static_cast<std::size_t>(size_);
        is_element_[node.access.variable] = 1;
      };
      equation.for_each_read(note);
      note(equation.target.node());
    }
    for (const Equation& equation : model_.equations) {
      const auto check = [&](const Node& node, bool may_look) {
        const int variable = node.access.variable;
        const bool is_whole = is_across(equation) && node.access == model_.whole(variable)->access;
        fits = fits && (is_element_[variable] == 0 ||
                        (node.operands.empty() && (is_whole || (may_look && node.axes == 0))));
      };
      equation.for_each_read([&](const Node& node) { check(node, true); });
      check(equation.target.node(), false);
    }
    const auto is_looked_up = [&](const Expr& item) {
      return reads_any(item, is_element_) && !item->operands.empty();
    };
    return fits && std::ranges::count(is_element_, 1) > 0 &&
           std::ranges::none_of(model_.outputs,
                                [&](const model::Output& output) {
                                  return std::ranges::any_of(output.items, is_looked_up);
                                }) &&
           std::ranges::none_of(model_.states, [&](const model::State& state) {
             return is_element_[state.variable] != is_element_[state.rate];
           });
  }

  void convert() {
    for (Equation& equation : std::exchange(model_.equations, {})) {
      const bool across = is_across(equation);
      ir::Rewriter rewriter([&](const Expr& expr) { return scalar_form(expr, equation, across); });
      equation.value = rewriter(equation.value);
      equation.target = rewriter(equation.target);
      if (across && equation.reduction) {
        const model::Statistic kind =
            equation.reduction == ir::Op::Add ? model::Statistic::Sum : model::Statistic::Maximum;
        equation.value = model::statistic_of(kind, {probed(equation.value, equation)});
        equation.reduction.reset();
      }
      if (across) equation.extents[0] = 1;
      model_.equations.push_back(equation);
    }
    const Equation at_output = model::equation(0.0, 0.0, 0, Timing::Discrete, makes_row());
    for (model::Output& output : model_.outputs) {
      for (Expr& item : output.items) item = scalar_form(item, at_output, false);
    }
    for (std::size_t i = 0; i < is_element_.size(); ++i) {
      if (is_element_[i] == 0) continue;
      model_.variables[i].size = 0;
      model_.variables[i].per_lane = true;
    }
    model_.variables[model_.signals.replica].per_lane = true;
    for (model::State& state : model_.states) state.size = model_.variables[state.rate].size;
  }

 private:
  [[nodiscard]] bool is_across(const Equation& equation) const {
    return equation.extents[0] == size_ && equation.extents[1] == 1 && !equation.in_order;
  }

  [[nodiscard]] Expr makes_row() const {
    return model::is_set(model_.signals.sampled) || model::is_set(model_.signals.first);
  }

  Expr scalar_form(const Expr& expr, const Equation& owner, bool across) {
    if (expr->kind == Node::Kind::Index && across) return to_int(Expr::read(model_.signals.replica) - 1.0);
    if (expr->kind != Node::Kind::Read || is_element_[expr->access.variable] == 0) return expr;
    Expr element = Expr::read(expr->access.variable);
    if (expr->axes != 0) return element;
    const Expr look = model::statistic_of(model::Statistic::Element,
                                          {probed(element, owner), static_cast<double>(expr->access.offset)});
    Expr result = Expr::read(model_.add("element", Lifetime::Run));
    model_.equations.push_back(model::equation(result, look, 0, owner.timing, owner.guard));
    return result;
  }

  /// A variable that has the value at the instants that make rows.
  Expr probed(const Expr& value, const Equation& owner) {
    const int variable = model_.add("probe", Lifetime::Run);
    model_.variables[variable].per_lane = true;
    const Timing timing = owner.timing == Timing::Discrete ? Timing::Discrete : Timing::Once;
    model_.equations.push_back(
        model::equation(Expr::read(variable), value, 0, timing, owner.guard && makes_row()));
    return Expr::read(variable);
  }

  Model& model_;
  std::int64_t size_;
  std::vector<char> is_element_;
};

/// Statistics exist at sampling points alone. Between those, nothing that lasts may depend on them.
bool needs_statistics_between_samples(const Model& model) {
  std::vector<char> sampling(model.variables.size());
  std::vector<char> stale = sampling;
  sampling[model.signals.sampled] = 1;
  std::vector<Equation> between = model.equations;
  std::erase_if(between, [&](const Equation& equation) { return reads_any(equation.guard, sampling); });
  for (const Equation& equation : between) {
    if (equation.value->kind == Node::Kind::Statistic) stale[equation.variable()] = 1;
  }
  spread(between, stale);
  const Slices slices(model);
  return std::ranges::any_of(model.states,
                             [&](const model::State& state) {
                               return stale[state.rate] != 0 || stale[state.variable] != 0;
                             }) ||
         std::ranges::any_of(between, [&](const Equation& equation) {
           return stale[equation.variable()] != 0 &&
                  (equation.timing != Timing::Continuous || slices.recursive[equation.variable()] != 0);
         });
}

}  // namespace

std::size_t elements_to_replicas(Model& model, bool samples_each_step) {
  std::int64_t size = 0;
  for (const Equation& equation : model.equations) size = std::max(size, equation.extents[0]);
  if (size < kFewestElements || !model.conditions.empty() || !model.delays.empty() ||
      !model.recoveries.empty() || !model.sensitivities.empty())
    return 0;
  // An iteration that waits for all elements cannot wait for other tiles.
  const auto waits = [](const Equation& equation) { return equation.repeat_while && equation.reduction; };
  if (std::ranges::any_of(model.equations, waits)) return 0;
  // The overview evaluates no stages, so nothing may depend on how many there are.
  if (!model.states.empty() && !Slices(model).is_pure) return 0;
  Tiler tiler(model, size);
  if (!tiler.find_vectors()) return 0;
  tiler.convert();
  if (!samples_each_step && needs_statistics_between_samples(model)) return 0;
  return static_cast<std::size_t>(size);
}

std::optional<Ensemble> split_elements(Model model, bool samples_each_step) {
  const std::size_t size = elements_to_replicas(model, samples_each_step);
  if (size == 0) return std::nullopt;
  Ensemble ensemble = split(std::move(model), size);
  const auto writes_shared_array = [&](const Equation& equation) {
    const Variable& target = ensemble.members.variables[equation.variable()];
    return target.size > 0 && !target.per_lane;
  };
  if (ensemble.rehearsals > 0 || std::ranges::any_of(ensemble.members.equations, writes_shared_array))
    return std::nullopt;
  return ensemble;
}

}  // namespace orrery::passes
