// `when ... after`, `for` and `priority`. Such a section joins a queue as its condition turns true. At each
// instant the due ones take turns, one to a pass, so that each sees all that follows from those before it.

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "frontend/translator.hpp"

namespace orrery::frontend {
namespace {

/// The most runs of one section that may wait at once, if each has a time or values of its own.
constexpr std::size_t kLongestQueue = 100;

/// Times that should be equal differ by the rounding of sums, and by how closely crossings are located.
constexpr double kSameInstant = 0x1p-44;

Expr first_of(const Operand& column) { return Expr::read(column.value->access.variable); }

/// Element i + shift of a column, or 0 beyond its ends.
Expr shifted_by(const Operand& column, std::int64_t shift) {
  return Expr::read({.variable = column.value->access.variable,
                     .offset = shift,
                     .strides = {1, 0},
                     .begin = std::max<std::int64_t>(-shift, 0),
                     .end = column.extents[0] - std::max<std::int64_t>(shift, 0)});
}

}  // namespace

void Translator::add_waiting(const syntax::When& when, const Section& triggered) {
  const syntax::When::Wait& wait = *when.wait;
  const Section outer = std::exchange(section_, triggered);
  const Expr delay = wait.delay ? scalar(*wait.delay) : 0.0;
  std::vector<Expr> values;
  values.reserve(wait.captures.size());
  for (const auto& [name, value] : wait.captures) values.push_back(scalar(value));
  section_ = outer;
  std::function<Expr()> priority;
  if (wait.priority) priority = [&] { return scalar(*wait.priority); };
  Section turn = open_turn(triggered, delay, wait.must_last, priority, values);

  auto others = arguments_;
  for (std::size_t i = 0; i < values.size(); ++i) arguments_[wait.captures[i].name] = {values[i]};
  translate_body(when.body, std::move(turn));
  arguments_ = std::move(others);
}

Expr Translator::own_variable(const std::string& purpose, Lifetime lifetime, std::size_t size) {
  const int variable = hidden(purpose, lifetime, size);
  model_.variables[variable].per_lane = options_.replicated;
  return model_.whole(variable);
}

/// The queue is a few columns, sorted by the time at which each row is due. A condition that must last has
/// at most one row, and without a delay there is no column of times.
Translator::Section Translator::open_turn(const Section& triggered, const Expr& delay, bool must_last,
                                          const std::function<Expr()>& priority, std::vector<Expr>& values) {
  const Section outer = section_;
  const Expr time = Expr::read(model_.signals.time);
  const Expr holds = model::is_set(model_.conditions.back());
  const Expr count = own_variable("waiting", Lifetime::Restarted);
  const bool is_timed = delay.number() != 0;
  std::vector<Expr> row = values;
  if (is_timed) row.push_back(time + delay);
  std::vector<Operand> columns;
  for (std::size_t i = 0; i < row.size(); ++i) {
    const std::size_t size = must_last ? 0 : kLongestQueue;
    columns.push_back({own_variable("waiting", Lifetime::Restarted, size),
                       must_last ? 0 : 1,
                       {std::max<std::int64_t>(size, 1), 1}});
  }

  Expr is_due = count > 0.0;
  if (is_timed) {
    const Expr next = first_of(columns.back());
    const Expr alarm = own_variable("condition", Lifetime::Run);
    assign(alarm, indicator(time >= next));
    model_.conditions.push_back(alarm->access.variable);
    is_due = is_due && time >= next - kSameInstant * abs(next);
  }
  section_.timing = Timing::Latched;
  if (must_last) assign(count, select(holds, count, 0.0));
  const Expr pending = Expr::read(model_.signals.pending);
  assign(pending, select(is_due, 1.0, pending));

  section_ = triggered;
  if (is_timed) fail_if(!(delay >= 0.0), "the delay of this `when` is negative");
  enqueue(columns, row, count, is_timed);

  section_.guard = outer.guard;
  const Expr has_turn = compete_for_turn(is_due, priority);

  // All sections have competed before the first `every` section runs.
  section_.phase = Section::Phase::Every;
  section_.guard = outer.guard && stored(indicator(has_turn)) > 0.0;
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = stored(first_of(columns[i]));
  for (const Operand& column : columns) {
    if (column.rank > 0) assign(column, shifted_by(column, 1));
  }
  assign(count, count - 1.0);
  assign(Expr::read(model_.signals.fired), Expr::read(model_.signals.fired) + 1.0);
  return std::exchange(section_, outer);
}

void Translator::enqueue(std::span<const Operand> columns, std::span<const Expr> row, const Expr& count,
                         bool is_timed) {
  if (columns.empty() || columns[0].rank == 0) {
    for (std::size_t i = 0; i < columns.size(); ++i) assign(columns[i], row[i]);
  } else {
    fail_if(count >= static_cast<double>(kLongestQueue),
            fmt::format("more than {} runs of this `when` are waiting", kLongestQueue),
            "for a signal that comes late, use `delayed`");
    const Expr i = to_real(Expr::index(0));
    const Operand& times = columns.back();
    const Expr place =
        is_timed
            ? reduce(ir::Op::Add, times.with(indicator(i < count && times.value <= stored(row.back())))).value
            : count;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      const Expr moved = select(i > place, shifted_by(columns[k], -1), stored(row[k]));
      assign(columns[k], select(i < place, columns[k].value, moved));
    }
  }
  assign(count, count + 1.0);
}

/// Keeps the best due section so far. Ties of priority are broken evenly, by reservoir sampling.
Expr Translator::compete_for_turn(const Expr& is_due, const std::function<Expr()>& priority) {
  const Section outer = section_;
  if (model_.waiting_sections++ == 0) {
    for (Expr* part : {&contest_.winner, &contest_.priority, &contest_.ties})
      *part = own_variable("turn", Lifetime::Run);
    section_.guard = Expr::truth(true);
    assign(contest_.winner, 0.0);
    assign(contest_.priority, -HUGE_VAL);
    assign(contest_.ties, 0.0);
    section_ = outer;
  }
  const auto number = static_cast<double>(model_.waiting_sections);
  const auto& [winner, best, ties] = contest_;
  section_.guard = outer.guard && stored(indicator(is_due)) > 0.0;
  assign(winner, select(winner > 0.0, winner, number));
  if (priority) {
    const Expr own = stored(priority());
    assign(ties, select(own > best, 1.0, ties + indicator(equal(own, best))));
    assign(winner, select(own > best, number, winner));
    const Expr is_tied = stored(indicator(equal(own, best))) > 0.0;
    assign(best, select(own > best, own, best));
    section_.guard = section_.guard && is_tied;
    assign(winner, select(draw() * ties < 1.0, number, winner));
  }
  section_ = outer;
  return equal(winner, number);
}

}  // namespace orrery::frontend
