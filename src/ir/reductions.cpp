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

enum class Order { AlongLanes, InRegisters, InMemory };

Order order_of(const Assignment& sum) {
  const auto [terms, results] = sum.extents;
  bool results_are_adjacent = false;
  bool terms_are_adjacent = false;
  bool reads_matrix = false;
  sum.for_each_read([&](const Node& node) {
    const bool is_matrix = node.access.strides[0] != 0 && node.access.strides[1] != 0;
    results_are_adjacent = results_are_adjacent || (node.access.strides[1] == 1 && sum.extents[1] > 1);
    terms_are_adjacent =
        terms_are_adjacent || (is_matrix && node.access.strides[0] == 1 && node.access.strides[1] > 1);
    reads_matrix = reads_matrix || is_matrix;
  });
  if (!results_are_adjacent || terms_are_adjacent) return Order::AlongLanes;
  return terms * results <= kCachedElements || !reads_matrix ? Order::InRegisters : Order::InMemory;
}

/// Whether its matrix is a formula, rather than an array.
bool computes_matrix(const Assignment& sum) {
  return sum.reduction && std::ranges::any_of(sum.value->operands, [](const Expr& factor) {
           return factor->kind == Node::Kind::Apply && factor->axes == 3;
         });
}

}  // namespace

std::size_t reduced_together(Assignments assignments) {
  constexpr std::size_t kMost = 8;
  std::size_t count = 1;
  for (; computes_matrix(*assignments[0]) && count < std::min(assignments.size(), kMost); ++count) {
    const Assignment& next = *assignments[count];
    const auto is_alike = [&](const Assignment* sum) {
      return next.extents == sum->extents && next.reduction == sum->reduction &&
             order_of(next) == order_of(*sum) && !touches(next, sum->variable()) &&
             !touches(*sum, next.variable());
    };
    if (!computes_matrix(next) || !std::ranges::all_of(assignments.first(count), is_alike)) break;
  }
  return count;
}

void Frame::run_reductions(Assignments sums) {
  Pass outside;
  for (const Assignment* sum : sums) evaluate_invariants(sum->value, outside);
  switch (order_of(*sums[0])) {
    case Order::AlongLanes: return reduce_along_lanes(sums, outside);
    case Order::InRegisters: return reduce_in_registers(sums, outside);
    case Order::InMemory: return reduce_in_memory(sums, outside);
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
void Frame::reduce_along_lanes(Assignments sums, const Pass& outside) {
  constexpr std::int64_t kFewestTermsAbreast = 64;  // Shorter sums overlap by themselves
  const std::int64_t terms = sums[0]->extents[0];
  in_groups(builder_, sums[0]->extents[1], terms >= kFewestTermsAbreast ? kAbreast : 1,
            [&](std::span<const Value> results) {
              const std::vector<Value> totals =
                  builder_.reduce(operation_of(*sums[0]), terms, results.size() * sums.size(),
                                  [&](const Value& i, std::size_t place) {
                                    Pass pass = outside.along(1, results[place / sums.size()]).along(0, i);
                                    return value_of(sums[place % sums.size()]->value, pass);
                                  });
              for (std::size_t place = 0; place < totals.size(); ++place) {
                Pass pass = outside.along(1, results[place / sums.size()]);
                assign(*sums[place % sums.size()], totals[place], pass);
              }
            });
}

/// Each lane has a result. Where those fill too few vectors to hide the latency of an addition, the terms
/// take turns among several sums.
void Frame::reduce_in_registers(Assignments sums, const Pass& outside) {
  const std::int64_t terms = sums[0]->extents[0];
  const std::int64_t results = sums[0]->extents[1];
  const std::int64_t wanted = results <= 16 ? kAbreast : (results <= 32 ? 2 : 1);
  const std::int64_t chains = builder_.in_lanes() ? 1 : std::clamp<std::int64_t>(terms / 2, 1, wanted);
  builder_.lanes(results, [&](const Value& k) {
    Pass pass = outside.along(1, k);
    std::vector<std::vector<Local>> totals(sums.size(), std::vector<Local>(chains));
    for (std::size_t j = 0; j < sums.size(); ++j) {
      evaluate_invariants(sums[j]->value, pass);
      for (Local& total : totals[j]) total = builder_.local(neutral_of(*sums[j]));
    }
    in_groups(builder_, terms, chains, [&](std::span<const Value> indices) {
      for (std::size_t chain = 0; chain < indices.size(); ++chain) {
        for (std::size_t j = 0; j < sums.size(); ++j)
          totals[j][chain].set(add_term(*sums[j], totals[j][chain].get(), pass.along(0, indices[chain])));
      }
    });
    for (std::size_t j = 0; j < sums.size(); ++j) {
      const std::vector<Local>& parts = totals[j];
      for (std::size_t left = parts.size(); left > 1; left -= left / 2) {
        for (std::size_t i = 0; i < left / 2; ++i)
          parts[i].set(Value::apply(operation_of(*sums[j]), parts[left - 1 - i].get(), parts[i].get()));
      }
      assign(*sums[j], parts[0].get(), pass);
    }
  });
}

/// The matrix is read once, in the order of memory, while the results build up in their array.
void Frame::reduce_in_memory(Assignments sums, const Pass& outside) {
  const std::int64_t results = sums[0]->extents[1];
  builder_.lanes(results, [&](const Value& k) {
    Pass pass = outside.along(1, k);
    for (const Assignment* sum : sums) assign(*sum, neutral_of(*sum), pass);
  });
  in_groups(builder_, sums[0]->extents[0], kAbreast, [&](std::span<const Value> indices) {
    std::vector<Pass> rows;
    for (const Value& i : indices) {
      rows.push_back(outside.along(0, i));
      for (const Assignment* sum : sums) evaluate_invariants(sum->value, rows.back());
    }
    builder_.lanes(results, [&](const Value& k) {
      Pass pass = outside.along(1, k);
      for (const Assignment* sum : sums) {
        Value total = value_of(sum->target, pass);
        for (const Pass& row : rows) total = add_term(*sum, total, row.along(1, k));
        assign(*sum, total, pass);
      }
    });
  });
}

}  // namespace orrery::ir
