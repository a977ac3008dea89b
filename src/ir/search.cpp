// Lowers the search of a table.

#include "ir/frame.hpp"

namespace orrery::ir {

/// A run mostly stays in an interval or moves to the next, so those are tried first. After that, evenly
/// spaced abscissas take one probe however many there are. Every other probe bisects, which bounds the worst
/// case.
Value Frame::search(const Node& node, Pass& pass) {
  const bool is_fixed = node.operands.size() == 1;
  const Value x = value_of(node.operands[0], pass);
  const Value start =
      is_fixed ? Value::integer(node.access.offset) : to_int(value_of(node.operands[1], pass));
  const Value last = is_fixed ? static_cast<double>(node.detail - 2) : value_of(node.operands[2], pass) - 1.0;
  if (last.is(0.0)) return 0.0;
  const Value last_entry = is_fixed ? last + 1.0 : last;
  const auto entry = [&](const Value& j) {
    const int variable = node.access.variable;
    Buffer buffer = buffer_of(variable);
    buffer.read_only &= is_fixed;  // The load must not be hoisted past the test that the table exists
    return builder_.load(buffer,
                         address(variable, int_add(to_int(is_fixed ? j : min(j, last_entry)), start)));
  };
  const Storage& table = variables_[node.access.variable];
  const bool uniform = !x.varying() && !start.varying() && !last.varying() && !table.per_lane;

  // Without a `first` probe, it starts by interpolating.
  const auto narrow = [&](const Value& lowest, const Value& highest, const std::optional<Value>& first) {
    const Local low = builder_.local(lowest, uniform);
    const Local high = builder_.local(highest, uniform);
    const auto guess = [&](const Value& bisects) {
      const Value from = low.get();
      const Value to = high.get();
      const Value fraction = select(bisects, 0.5, (x - entry(from)) / (entry(to + 1.0) - entry(from)));
      return min(max(floor(fma(fraction, to + 1.0 - from, from)), from), to);  // A NaN gives `from`
    };
    const Local next = builder_.local(first ? *first : guess(Value::truth(false)), uniform);
    const Local bisects = builder_.local(Value::truth(!first), uniform);
    (builder_.*(uniform ? &Builder::repeat_together : &Builder::repeat))([&] {
      const Value from = low.get();
      const Value to = high.get();
      const Value probe = next.get();
      const Value below = !(x >= entry(probe));
      const Value above = x >= entry(probe + 1.0);
      low.set(select(below, from, select(above, min(probe + 1.0, to), probe)));
      high.set(select(below, max(probe - 1.0, from), select(above, to, probe)));
      const Value is_open = low.get() < high.get();
      builder_.when(is_open, [&] {
        next.set(guess(bisects.get()));
        bisects.set(!bisects.get());
      });
      return is_open;
    });
    return low.get();
  };
  // The elements of an array would each need a memory of their own.
  if (!table.rises || node.axes != 0) return narrow(0.0, last, std::nullopt);

  const auto [known, is_new] = last_found_.try_emplace({&node, uniform});
  if (is_new) known->second = builder_.lasting_local(uniform);
  const Local found = known->second;
  const Value hint = is_fixed ? found.get() : max(min(found.get(), last), 0.0);
  const Local result = builder_.local(hint, uniform);
  const Value is_below = !(x >= entry(hint)) && hint > 0.0;
  const auto is_past = [&](const Value& j) { return x >= entry(j + 1.0) && j < last; };
  // After a branch, unlike a selection, what uses the result need not wait for the comparison.
  const Local is_lost = builder_.local(is_below, uniform);
  builder_.when(!is_below && is_past(hint), [&] {
    result.set(hint + 1.0);
    is_lost.set(is_past(min(hint + 1.0, last)));
  });
  builder_.when(is_lost.get(), [&] {
    result.set(narrow(select(is_below, 0.0, hint + 2.0), select(is_below, hint - 1.0, last),
                      hint + select(is_below, -1.0, 2.0)));
  });
  found.set(result.get());
  return result.get();
}

}  // namespace orrery::ir
