// `solve` in a segment or in the script.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "blocks/sorting.hpp"
#include "frontend/translator.hpp"
#include "passes/marks.hpp"

namespace orrery::frontend {
namespace {

using syntax::Error;

bool overlap(const ir::Node& a, const std::array<std::int64_t, 2>& of_a, const ir::Node& b,
             const std::array<std::int64_t, 2>& of_b) {
  return ir::Footprint(a, of_a).overlaps({b, of_b});
}

ir::Assignment copying(const Operand& target, const Expr& value) {
  return {.target = target.value, .value = value, .extents = target.extents};
}

}  // namespace

Operand Translator::unknown_named(const syntax::Expr& name) {
  const bool is_array =
      name.kind == syntax::Expr::Kind::Name && !shape_of(workspace_.symbol(name.name)).empty();
  // The solver takes elements by their fixed places, row by row.
  const bool was_loose = std::exchange(options_.loose_subscripts, false);
  Operand unknown = is_array ? vector_named(name) : Operand{scalar_target(name)};
  options_.loose_subscripts = was_loose;
  if (!unknown.value->operands.empty())
    throw Error(name.where, "the subscript of an unknown cannot change", "solve for a plain variable");
  if (section_.timing == Timing::Continuous && states_.contains(unknown.value->access.variable)) {
    throw Error(name.where,
                fmt::format("'{}' has a differential equation, so it cannot be an unknown", name.name),
                "drop one of the two, or set its first value with a `solve` in the script");
  }
  return unknown;
}

/// Whether the continuous part has assigned it so far.
bool Translator::is_computed(const Operand& place) const {
  return std::ranges::any_of(model_.equations, [&](const Equation& equation) {
    return equation.timing == Timing::Continuous &&
           overlap(equation.target.node(), equation.extents, place.value.node(), place.extents);
  });
}

/// A draw is made once, however often the equation is evaluated.
Operand Translator::residual_of(const syntax::Expr& difference) {
  const Operand value = operand(difference);
  ir::Rewriter drawn_first([&](const Expr& expr) {
    return expr->kind == ir::Node::Kind::Draw ? stored(value.with(expr)).value : expr;
  });
  return stored(value.with(drawn_first(value.value)));
}

void Translator::add(const syntax::Solve& solve) {
  const syntax::Location where = where_;
  blocks::Constraints constraints{.where = where, .is_solved = hidden("is_solved", Lifetime::Run)};
  Followed followed{.where = where, .is_solved = constraints.is_solved};
  for (const auto& [name, from] : solve.unknowns) {
    if (from) throw Error(from->where, "`from` belongs in a block", "here, assign the value to start from");
    const Operand unknown = unknown_named(name);
    const bool is_given = section_.timing != Timing::Continuous || is_computed(unknown);
    Operand start = unknown;
    if (!is_given) {
      // Stages overwrite the unknown, so the value with which the run began is kept apart.
      start = new_temporary(unknown, Lifetime::Run);
      const Expr is_new_run = equal(Expr::read(constraints.is_solved), 0.0);
      once_if(Expr::truth(true), [&] { assign(start, select(is_new_run, unknown.value, start.value)); });
      followed.starts.push_back(copying(start, unknown.value));
    }
    constraints.unknowns.push_back({to_string(name), copying(unknown, start.value), is_given});
    if (Variable& variable = model_.variables[unknown.value->access.variable]; !is_given)
      variable.lifetime = Lifetime::Rewound;
  }
  followed.first_equation = model_.equations.size();

  std::vector<Equation> equations;
  const Expr guard = std::exchange(section_.guard, Expr::truth(true));
  std::vector<Equation>* const outer = std::exchange(collector_, &equations);
  translate_all(solve.definitions);
  for (const syntax::Expr& residual : solve.residuals) {
    where_ = residual.where;
    constraints.residuals.push_back(
        {residual_of(residual).value->access.variable, to_equation(residual), where_});
  }
  collector_ = outer;
  section_.guard = guard;
  where_ = where;
  for (const Equation& equation : equations) {
    if (equation.guard.is_true() && equation.is_watched && !equation.in_order) continue;
    throw Error(equation.where, "the equations of `solve` cannot hold state, white() or a loop of their own",
                "compute that on a line before, or move the `solve` into the block");
  }
  std::ranges::copy(placeholders_of(constraints, model_, section_.timing), std::back_inserter(equations));
  std::vector<std::vector<std::string>> loops;
  for (Equation& equation :
       blocks::sorted(equations, {}, Expr::truth(false), model_, loops, {&constraints, 1})) {
    equation.guard = guard;
    append(std::move(equation));
  }
  if (!followed.starts.empty()) followed_.push_back(std::move(followed));
}

void Translator::finish_constraints() {
  for (const Followed& solve : followed_) {
    const auto touches = [&](const ir::Node& node, const Equation& equation) {
      return std::ranges::any_of(solve.starts, [&](const ir::Assignment& start) {
        return overlap(node, equation.extents, start.value.node(), start.extents);
      });
    };
    for (std::size_t i = 0; i < solve.first_equation && !model_.states.empty(); ++i) {
      const Equation& equation = model_.equations[i];
      equation.for_each_read([&](const ir::Node& node) {
        if (equation.timing != Timing::Continuous || !touches(node, equation)) return;
        throw Error(equation.where,
                    fmt::format("this reads '{}' before line {} has solved for it",
                                model_.variables[node.access.variable].name, solve.where.line),
                    "move it below that `solve`, or make it one of its equations");
      });
    }
    // A section that assigns to an unknown chooses another branch, so the next search starts from there.
    for (std::vector<Equation>& phase : discrete_) {
      for (std::size_t i = phase.size(); i-- > 0;) {
        if (!touches(phase[i].target.node(), phase[i])) continue;
        Equation restart =
            model::equation(Expr::read(solve.is_solved), -1.0, 0, Timing::Discrete, phase[i].guard);
        restart.where = phase[i].where;
        restart.loop = phase[i].loop;
        std::vector<Equation> added = {restart};
        for (const ir::Assignment& start : solve.starts) {
          restart.target = start.target;
          restart.value = start.value;
          restart.extents = start.extents;
          added.push_back(restart);
        }
        // After its neighbours, which may be the iteration of another `solve`, but while the guard holds.
        passes::Marks tested;
        tested.add_reads(restart.guard);
        const auto is_alike = [&](const Equation& next) {
          return next.guard.is(restart.guard) && !tested.has(next.variable());
        };
        phase.insert(std::find_if_not(phase.begin() + static_cast<std::ptrdiff_t>(i), phase.end(), is_alike),
                     added.begin(), added.end());
        while (i > 0 && is_alike(phase[i - 1])) --i;
      }
    }
  }
}

}  // namespace orrery::frontend
