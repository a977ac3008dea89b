#include "passes/ownership.hpp"

#include <algorithm>
#include <utility>

namespace orrery::passes {
namespace {

/// Whether the host can tell from a row and a replica which element the equation assigns.
bool assigns_by_row(const Equation& equation, const model::Timetable& timetable, const Model& model,
                    const std::vector<char>& is_changing) {
  bool reads_row = false;
  bool is_known = equation.is_scalar();
  visit(element_assigned_by(equation), [&](const Expr& part) {
    if (!part->reads_memory()) return;
    const int variable = part->access.variable;
    const bool is_constant = model.variables[variable].is_named() && is_changing[variable] == 0;
    reads_row = reads_row || variable == timetable.row;
    is_known = is_known && (variable == timetable.row || variable == model.signals.replica || is_constant ||
                            std::ranges::count(model.settings, variable, &model::Setting::variable) > 0);
  });
  return reads_row && is_known;
}

}  // namespace

Expr element_assigned_by(const Equation& equation) {
  const ir::Node& target = equation.target.node();
  const auto offset = static_cast<double>(target.access.offset);
  if (target.operands.empty()) return offset;
  return fma(target.operands[0], static_cast<double>(target.access.lookup_stride), offset);
}

const model::Clock* listed_clock_of(const Equation& equation, const Model& model) {
  const auto found = std::ranges::find_if(model.clocks, [&](const model::Clock& clock) {
    return clock.timetable && clock.timetable->loop == equation.loop;
  });
  return found != model.clocks.end() ? &*found : nullptr;
}

void presume_owners(Model& model, std::size_t replicas, const std::set<int>& contested) {
  if (!model.has_timetables()) return;
  std::vector<char> is_changing(model.variables.size());
  for (const Equation& equation : model.equations) is_changing[equation.variable()] = 1;
  std::vector<char> qualifies = is_changing;
  is_changing[model.signals.time] = is_changing[model.signals.step] = 1;
  for (const model::State& state : model.states) {
    is_changing[state.variable] = 1;
    qualifies[state.variable] = 0;
  }
  for (const Equation& equation : model.equations) {
    const model::Clock* clock = listed_clock_of(equation, model);
    if (clock == nullptr || !(clock->timetable->is_individual || replicas == 1) ||
        !assigns_by_row(equation, *clock->timetable, model, is_changing))
      qualifies[equation.variable()] = 0;
    equation.for_each_read([&](const ir::Node& node) {
      if (node.kind == ir::Node::Kind::Search) qualifies[node.access.variable] = 0;
    });
  }
  for (std::size_t i = 0; i < qualifies.size(); ++i) {
    Variable& array = model.variables[i];
    array.has_owners =
        qualifies[i] != 0 && array.is_named() && !array.per_lane && !contested.contains(array.slot);
  }
}

std::vector<Ownership> hide_other_replicas(Model& model) {
  std::vector<Ownership> arrays;
  for (int i = 0; i < std::ssize(model.variables); ++i) {
    if (model.variables[i].has_owners) arrays.push_back({i});
  }
  if (arrays.empty()) return arrays;
  ir::Rewriter rewriter([&](const Expr& expr) {
    const auto owned =
        std::ranges::find(arrays, expr->reads_memory() ? expr->access.variable : -1, &Ownership::array);
    if (owned == arrays.end()) return expr;
    const auto same_element_of = [&](int& variable) {
      if (variable < 0) variable = model.add("owners", Variable::Lifetime::Scratch, 1);
      ir::Access access = expr->access;
      access.variable = variable;
      return with_access(expr, access);
    };
    const Expr is_own = equal(same_element_of(owned->owners), Expr::read(model.signals.replica));
    return select(is_own, expr, same_element_of(owned->before));
  });
  for (Equation& equation : model.equations) {
    const bool is_owned = model.variables[equation.variable()].has_owners;
    const Expr target = is_owned ? std::exchange(equation.target, 0.0) : Expr();
    equation.rewrite(rewriter);
    if (is_owned) equation.target = target;
  }
  return arrays;
}

}  // namespace orrery::passes
