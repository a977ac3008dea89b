// Chooses the loops for array assignments.

#include "ir/loops.hpp"

#include <algorithm>

#include "ir/flatten.hpp"
#include "ir/frame.hpp"

namespace orrery::ir {
namespace {

bool is_elementwise(const Assignment& assignment) {
  return assignment.extents[0] > 1 && assignment.extents[1] == 1 && !assignment.reduction &&
         !assignment.in_order;
}

/// Whether `user` touches what `writer` writes in any other pass than the same one.
bool crosses(const Assignment& writer, const Assignment& user) {
  const Footprint written(writer.target.node(), writer.extents);
  bool found = false;
  const auto check = [&](const Node& node) {
    found = found || (written.overlaps({node, user.extents}) && !same_element(node, writer.target.node()));
  };
  user.for_each_read(check);
  check(user.target.node());
  return found;
}

/// How many of the leading assignments can share one loop.
std::size_t fusable(Assignments assignments) {
  constexpr std::size_t kLongestLoop = 16;
  std::size_t count = 1;
  while (is_elementwise(*assignments[0]) && count < std::min(assignments.size(), kLongestLoop)) {
    const Assignment& next = *assignments[count];
    const auto conflicts = [&](const Assignment* earlier) {
      return crosses(*earlier, next) || crosses(next, *earlier);
    };
    if (!is_elementwise(next) || next.extents != assignments[0]->extents ||
        std::ranges::any_of(assignments.first(count), conflicts)) {
      break;
    }
    ++count;
  }
  return count;
}

}  // namespace

bool changes_guard(const Assignment& assignment) {
  bool found = false;
  visit(assignment.guard, [&](const Expr& expr) {
    found = found || (expr->reads_memory() && expr->access.variable == assignment.variable());
  });
  return found;
}

bool touches(const Assignment& assignment, int variable) {
  bool found = assignment.variable() == variable;
  assignment.for_each_read([&](const Node& node) { found = found || node.access.variable == variable; });
  return found;
}

std::size_t repeated_together(Assignments assignments) {
  const auto is_in_loop = [&](const Assignment* next) { return next->repeats_with(*assignments[0]); };
  return std::ranges::find_if_not(assignments, is_in_loop) - assignments.begin();
}

std::size_t guarded_together(Assignments assignments) {
  const Assignment& first = *assignments[0];
  const auto is_alike = [&](const Assignment& next) {
    return (next.guard.is(first.guard) || (first.guard.is_true() && next.guard.is_true())) &&
           (next.repeats_with(first) || (!next.repeat_while && !first.repeat_while));
  };
  std::size_t count = 1;
  while (count < assignments.size() && !changes_guard(*assignments[count - 1]) &&
         is_alike(*assignments[count]))
    ++count;
  return count;
}

void Frame::run(Assignments assignments) {
  while (!assignments.empty()) {
    const Assignment& first = *assignments[0];
    const std::size_t count =
        first.repeat_while ? repeated_together(assignments) : guarded_together(assignments);
    builder_.when(evaluate(first.guard), [&] {
      if (!first.repeat_while) return run_unguarded(assignments.first(count));
      builder_.repeat([&] {
        for (Assignments rest = assignments.first(count); !rest.empty();) {
          const Assignments part = rest.first(guarded_together(rest));
          builder_.when(part[0]->guard.is(first.guard) ? Value::truth(true) : evaluate(part[0]->guard),
                        [&] { run_unguarded(part); });
          rest = rest.subspan(part.size());
        }
        return evaluate(*first.repeat_while);
      });
    });
    assignments = assignments.subspan(count);
  }
}

void Frame::run_unguarded(Assignments given) {
  std::vector<const Assignment*> flat(given.begin(), given.end());
  for (const Assignment*& assignment : flat) {
    if (auto simpler = flattened(*assignment)) assignment = &flattened_.emplace_front(std::move(*simpler));
  }
  for (Assignments assignments = flat; !assignments.empty();) {
    const Assignment& first = *assignments[0];
    const std::size_t count = first.reduction ? reduced_together(assignments) : fusable(assignments);
    if (first.reduction) {
      run_reductions(assignments.first(count));
    } else if (first.extents[1] > 1 || first.in_order) {
      run_matrix(first);
    } else {
      run_elementwise(assignments.first(count));
    }
    assignments = assignments.subspan(count);
  }
}

/// Evaluates what no further loop changes. That is also how `x/x[3]` reads x[3] before it is overwritten.
void Frame::evaluate_invariants(const Expr& expr, Pass& pass) {
  visit(expr, [&](const Expr& node) {
    if ((node->axes & ~pass.open_axes) != 0) return;
    const Value value = value_of(node, pass);
    pass.values[&node.node()] = value;
  });
}

void Frame::assign(const Assignment& assignment, const Value& value, Pass& pass) {
  set(assignment.variable(), value, element_of(assignment.target.node(), pass));
}

void Frame::run_elementwise(Assignments assignments) {
  Pass outside;
  if (assignments[0]->extents[0] > 1) {
    for (const Assignment* assignment : assignments) evaluate_invariants(assignment->value, outside);
  }
  builder_.lanes(assignments[0]->extents[0], [&](const Value& i) {
    for (const Assignment* assignment : assignments) {
      Pass pass = outside.along(0, i);
      assign(*assignment, value_of(assignment->value, pass), pass);
    }
  });
}

void Frame::run_matrix(const Assignment& assignment) {
  const auto& extents = assignment.extents;
  const int across =
      assignment.target->access.strides[0] == 1 && extents[0] > 1 && !assignment.in_order ? 0 : 1;
  // With the lanes outside, the vector factor of an outer product stays in registers.
  const bool lanes_outside = extents[0] * extents[1] <= kCachedElements && !assignment.in_order;
  const auto loop = [&](bool as_lanes, Pass& outside, const std::function<void(Pass&)>& body) {
    const int axis = as_lanes ? across : 1 - across;
    evaluate_invariants(assignment.value, outside);
    (builder_.*(as_lanes ? &Builder::lanes : &Builder::count))(extents[axis], [&](const Value& index) {
      Pass pass = outside.along(axis, index);
      body(pass);
    });
  };
  Pass outside;
  loop(lanes_outside, outside, [&](Pass& outer) {
    loop(!lanes_outside, outer,
         [&](Pass& pass) { assign(assignment, value_of(assignment.value, pass), pass); });
  });
}

}  // namespace orrery::ir
