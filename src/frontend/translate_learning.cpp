// CLEARN, PLEARN and INTP.

#include <fmt/core.h>

#include <limits>

#include "frontend/translator.hpp"

namespace orrery::frontend {
namespace {

using ir::Op;

/// The squared distance from the input to each row, as terms to sum.
Operand squared_differences(const Operand& weights, const Operand& input) {
  const Expr difference = with_axes_swapped(weights.value) - input.value;
  return {difference * difference, 2, {weights.extents[1], weights.extents[0]}};
}

/// Row `row` of a matrix, or that element of a vector.
Expr pick(const Operand& array, const Expr& row) {
  ir::Access access = array.value->access;
  access.lookup_stride = access.strides[0];
  access.strides = {access.strides[1], 0};
  return Expr::read(access, row);
}

}  // namespace

void Translator::add(const syntax::Learn& learn) {
  const Operand output = vector_named(learn.output);
  const Operand weights = matrix_named(learn.weights);
  const Operand input = vector_named(learn.input);
  if (weights.extents != std::array{output.extents[0], input.extents[0]}) {
    throw syntax::Error(learn.weights.where,
                        fmt::format("'{}' is {}, but must have {} rows and {} columns", learn.weights.name,
                                    weights.describe(), output.extents[0], input.extents[0]));
  }
  const Expr parameter = stored(scalar(learn.parameters[0]));
  switch (learn.kind) {
    case syntax::Learn::Kind::Competitive: return compete(learn, parameter, output, weights, input);
    case syntax::Learn::Kind::Principal: return learn_principal_axes(parameter, output, weights, input);
    case syntax::Learn::Kind::Interpolate:
      return assign(output,
                    indicator(reduce(Op::Add, squared_differences(weights, input)).value < parameter));
  }
}

void Translator::compete(const syntax::Learn& learn, const Expr& rate, const Operand& output,
                         const Operand& weights, const Operand& input) {
  constexpr double kExcluded = -std::numeric_limits<double>::infinity();
  const Expr criterion = stored(scalar(learn.parameters[1]));
  const Operand errors = reduce(Op::Add, squared_differences(weights, input));

  // The companion counts wins if the criterion is 0, and marks committed rows if it is positive.
  const int next = array_named(learn.output).next_declared;
  Operand companion = next != model::kNoSlot ? view(workspace_[next]) : Operand{};
  if (companion.rank != 1 || companion.extents != output.extents) {
    fail_if(
        criterion >= 0.0, "CLEARN needs a companion array for this criterion",
        fmt::format("declare an array of {} elements straight after '{}'", output.size(), learn.output.name));
    companion = new_temporary(output, Lifetime::Run);
  }
  const Expr rejects = criterion > 0.0 && !equal(companion.value, 0.0) && errors.value > criterion;
  const Expr handicap = select(equal(criterion, 0.0), companion.value, 1.0);
  const Operand scores = stored(errors.with(select(rejects, kExcluded, -(errors.value * handicap))));
  const Expr winner = best_index(scores);
  fail_if(equal(pick(scores, winner), kExcluded) && criterion > 0.0,
          "every template is committed to another pattern",
          fmt::format("give '{}' more rows, or raise the criterion", learn.weights.name));

  const Expr mark = pick(companion, winner);
  assign(mark, select(criterion > 0.0 && pick(errors, winner) <= criterion, 1.0, mark));
  const Operand row = input.with(pick(weights, winner));
  Expr learned = fma(abs(rate), input.value - row.value, row.value);
  if (learn.fast) learned = select(criterion > 0.0 && !equal(rate, 0.0), input.value, learned);
  assign(row, learned);
  assign(output, indicator(equal(to_real(Expr::index(0)), winner)));
}

/// Sanger's rule. Each row learns from what the rows before it, already updated, leave of the input.
void Translator::learn_principal_axes(const Expr& rate, const Operand& output, const Operand& weights,
                                      const Operand& input) {
  assign(output, matrix_times_vector(weights, input, where_).value);
  const auto [rows, columns] = weights.extents;
  const Expr residual = new_temporary({0.0, 2, {rows + 1, columns}}).value;
  const Expr learned = weights.value + rate * output.value * (residual - output.value * weights.value);
  assign(input.with(Expr::read({.variable = residual->access.variable, .strides = {1, 0}})), input.value);

  Equation recurrence;
  ir::Access next_row = residual->access;
  next_row.offset = columns;
  recurrence.target = Expr::read(next_row);
  recurrence.value = residual - output.value * learned;
  recurrence.extents = weights.extents;
  recurrence.in_order = true;
  emit(std::move(recurrence));
  assign(weights, learned);
}

}  // namespace orrery::frontend
