// Chooses the loops for sums and maxima, among them the products of a matrix and a vector.
// The order of a sum follows from the shapes alone, so that it is the same on every machine.

#include <algorithm>

#include "ir/frame.hpp"
#include "ir/loops.hpp"

namespace orrery::ir {
namespace {

/// Rows or columns that are read together. They share the other operand, and their additions overlap.
constexpr std::int64_t kAbreast = 4;

Op operation_of(const Assignment& assignment) { return assignment.reduction.value_or(Op::Add); }

Value neutral_of(const Assignment& assignment) {
  return operation_of(assignment) == Op::Add ? 0.0 : -std::numeric_limits<double>::infinity();
}

/// Covers [0, count) with a loop over groups of `size` indices, and a smaller group for the rest.
void in_groups(Builder& builder, std::int64_t count, std::int64_t size,
               const std::function<void(std::span<const Value>)>& body) {
  const auto group = [&](const Value& first, std::int64_t length) {
    std::vector<Value> indices(length);
    for (std::int64_t i = 0; i < length; ++i) indices[i] = int_add(first, Value::integer(i));
    body(indices);
  };
  builder.count(count / size,
                [&](const Value& number) { group(int_times(number, Value::integer(size)), size); });
  if (count % size > 0) group(Value::integer(count - count % size), count % size);
}

}  // namespace

void Frame::run_reduction(const Assignment& assignment) {
  const auto [terms, results] = assignment.extents;
  bool results_are_adjacent = false;
  assignment.for_each_read([&](const Node& node) {
    results_are_adjacent = results_are_adjacent || (node.access.strides[1] == 1 && assignment.extents[1] > 1);
  });
  Pass outside;
  evaluate_invariants(assignment.value, outside);
  if (!results_are_adjacent) {
    reduce_along_lanes(assignment, outside);
  } else if (terms * results <= kCachedElements) {
    reduce_in_registers(assignment, outside);
  } else {
    reduce_in_memory(assignment, outside);
  }
}

Value Frame::add_term(const Assignment& assignment, const Value& total, Pass pass) {
  const Expr& term = assignment.value;
  const Op op = operation_of(assignment);
  if (op != Op::Add || term->kind != Node::Kind::Apply || term->op != Op::Multiply)
    return Value::apply(op, value_of(term, pass), total);
  return fma(value_of(term->operands[0], pass), value_of(term->operands[1], pass), total);
}

/// The terms of each result lie side by side.
void Frame::reduce_along_lanes(const Assignment& assignment, const Pass& outside) {
  constexpr std::int64_t kFewestTermsAbreast = 64;  // Shorter sums overlap by themselves
  const std::int64_t terms = assignment.extents[0];
  in_groups(builder_, assignment.extents[1], terms >= kFewestTermsAbreast ? kAbreast : 1,
            [&](std::span<const Value> results) {
              const std::vector<Value> totals = builder_.reduce(
                  operation_of(assignment), terms, results.size(), [&](const Value& i, std::size_t result) {
                    Pass pass = outside.along(1, results[result]).along(0, i);
                    return value_of(assignment.value, pass);
                  });
              for (std::size_t result = 0; result < results.size(); ++result) {
                Pass pass = outside.along(1, results[result]);
                assign(assignment, totals[result], pass);
              }
            });
}

/// Each lane has a result. Where those fill too few vectors to hide the latency of an addition, the terms
/// take turns among several sums.
void Frame::reduce_in_registers(const Assignment& assignment, const Pass& outside) {
  const std::int64_t terms = assignment.extents[0];
  const std::int64_t results = assignment.extents[1];
  const std::int64_t wanted = results <= 16 ? kAbreast : (results <= 32 ? 2 : 1);
  const std::int64_t chains = builder_.in_lanes() ? 1 : std::clamp<std::int64_t>(terms / 2, 1, wanted);
  builder_.lanes(results, [&](const Value& k) {
    Pass pass = outside.along(1, k);
    std::vector<Local> totals(chains);
    for (Local& total : totals) total = builder_.local(neutral_of(assignment));
    in_groups(builder_, terms, chains, [&](std::span<const Value> indices) {
      for (std::size_t chain = 0; chain < indices.size(); ++chain)
        totals[chain].set(add_term(assignment, totals[chain].get(), pass.along(0, indices[chain])));
    });
    for (std::size_t left = totals.size(); left > 1; left -= left / 2) {
      for (std::size_t i = 0; i < left / 2; ++i)
        totals[i].set(Value::apply(operation_of(assignment), totals[left - 1 - i].get(), totals[i].get()));
    }
    assign(assignment, totals[0].get(), pass);
  });
}

/// The matrix is read once, in the order of memory, while the results build up in their array.
void Frame::reduce_in_memory(const Assignment& assignment, const Pass& outside) {
  const std::int64_t results = assignment.extents[1];
  builder_.lanes(results, [&](const Value& k) {
    Pass pass = outside.along(1, k);
    assign(assignment, neutral_of(assignment), pass);
  });
  in_groups(builder_, assignment.extents[0], kAbreast, [&](std::span<const Value> indices) {
    std::vector<Pass> rows;
    for (const Value& i : indices)
      evaluate_invariants(assignment.value, rows.emplace_back(outside.along(0, i)));
    builder_.lanes(results, [&](const Value& k) {
      Pass pass = outside.along(1, k);
      Value total = value_of(assignment.target, pass);
      for (const Pass& row : rows) total = add_term(assignment, total, row.along(1, k));
      assign(assignment, total, pass);
    });
  });
}

}  // namespace orrery::ir
