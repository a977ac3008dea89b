// Assignments and differential equations, to scalars and to arrays.

#include <fmt/core.h>

#include <utility>

#include "frontend/translator.hpp"

namespace orrery::frontend {

using syntax::Error;
using Form = syntax::Assignment::Form;
using Effect = syntax::Assignment::Effect;

void Translator::declare_state(const syntax::Assignment& assignment) {
  const syntax::Expr& target = assignment.target;
  const bool is_scalar = assignment.form == Form::Scalar && target.kind == syntax::Expr::Kind::Name;
  const Operand all = is_scalar ? Operand{scalar_target(target)} : vector_named(target);
  const ir::Access& access = all.value->access;
  const auto [entry, is_new] = states_.try_emplace(access.variable, model_.states.size());
  if (is_new)
    model_.states.push_back({.variable = access.variable,
                             .offset = access.offset,
                             .size = all.size(),
                             .rate = hidden("rate", Lifetime::Kept),
                             .where = where_});
  model::State& state = model_.states[entry->second];
  if (is_scalar && !is_new && !has_guarded_rate_) {
    throw Error(where_, fmt::format("'{}' already has a differential equation, on line {}", target.name,
                                    state.where.line));
  }
  // Subvectors of one array are integrated together.
  const std::int64_t end = std::max(state.offset + static_cast<std::int64_t>(state.size),
                                    access.offset + static_cast<std::int64_t>(all.size()));
  state.offset = std::min(state.offset, access.offset);
  model_.variables[state.rate].size = state.size = static_cast<std::size_t>(end - state.offset);
}

Expr Translator::rate_of(const Expr& state) {
  const auto declared = states_.find(state->access.variable);
  if (declared == states_.end())
    throw Error(where_, "a differential equation cannot be inside `when` or `every`");
  ir::Access access = state->access;
  access.variable = model_.states[declared->second].rate;
  access.offset -= model_.states[declared->second].offset;
  return with_access(state, access);
}

void Translator::add(const syntax::Assignment& assignment) {
  if (assignment.form == Form::Vector || assignment.form == Form::Matrix) return assign_array(assignment);
  // The target is defined first, so that x = x + 1 starts from 0.
  const Expr target = scalar_target(assignment.target);
  if (assignment.form == Form::Scalar) {
    const Expr value = scalar(assignment.value);
    return assign(assignment.effect == Effect::Derivative ? rate_of(target) : target, value);
  }
  const Operand terms = operand(assignment.value);
  if (terms.rank != 1) {
    throw Error(assignment.value.where,
                fmt::format("DOT and AVG sum a vector, but this is {}", terms.describe()),
                "write u*v for an inner product, or u*1 for a sum");
  }
  const Expr total = reduce(ir::Op::Add, terms).value;
  assign(target, assignment.form == Form::Dot ? total : total / static_cast<double>(terms.size()));
}

void Translator::assign_array(const syntax::Assignment& assignment) {
  Operand target = view(array_named(assignment.target));
  const bool is_matrix = assignment.form == Form::Matrix && target.rank == 2;
  products_ = is_matrix ? Products::Outer : Products::Inner;
  noise_shape_ = target;
  Operand right = operand(assignment.value);
  products_ = Products::Inner;
  noise_shape_ = {};
  if (!is_matrix && right.rank != 2) target = vector_named(assignment.target);
  if (right.rank != 0 && (right.rank != target.rank || right.extents != target.extents)) {
    throw Error(assignment.target.where,
                fmt::format("'{}' is {}, but the right side is {}", assignment.target.name, target.describe(),
                            right.describe()));
  }
  if (assignment.effect == Effect::Derivative) target.value = rate_of(target.value);

  Expr value = right.value;
  std::optional<Expr> mask;
  if (assignment.mask) {
    const Operand flags = operand(*assignment.mask);
    common_shape(std::array{target, flags}, assignment.mask->where);
    mask = equal(flags.value, 0.0);
  }
  // A vector's mask zeroes where it is set, but a matrix's selects where it is set.
  if (mask && !is_matrix) value = select(*mask, value, 0.0);
  if (assignment.effect == Effect::Increment) value = fused_sum(target.value, value, false);
  if (!assignment.limits.empty()) {
    const Expr low = scalar(assignment.limits[0]);
    value = clamp(value, low, scalar(assignment.limits[1]));
  }
  if (mask && is_matrix) value = select(*mask, target.value, value);
  if (assignment.winner) {
    const Operand candidates = stored(target.with(value));
    value = select(equal(to_real(Expr::index(0)), best_index(candidates)), candidates.value, 0.0);
  }
  assign(target, value);
}

}  // namespace orrery::frontend
