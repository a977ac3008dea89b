#include "implicit/tabled_system.hpp"

#include <bit>
#include <ranges>

#include "passes/sparsity.hpp"

namespace orrery::implicit {
namespace {

using ir::Value;
using Numbers = std::array<std::int64_t, 4>;

/// Each step takes this many tangents at most, and a decomposition of this many multiplications for each
/// state. Beyond that a multistep method, which seldom needs either, is nearly as quick in one lane.
constexpr std::size_t kMostColours = 40;
constexpr std::size_t kMostUpdatesPerState = 40;

Value is_below(const Value& a, const Value& b) { return Value::apply(ir::Op::IntLess, a, b); }

}  // namespace

TabledSystem::TabledSystem(SolverCode& code)
    : ArraySystem(code),
      model_(kernel().model),
      pass_(passes::Slices(model_).stage),
      tables_(declare({.size = 1})) {
  if (!plan_partials()) plan_colours();
}

template <class Rows, class Columns>
TabledSystem::Table TabledSystem::add_table(const Rows& rows, Columns columns_of) {
  SolverCode::Buffer& buffer = solver_code().buffer_of(tables_);
  const Table table{buffer.contents.size(), std::size(rows)};
  for (const auto& row : rows) {
    for (const std::int64_t number : columns_of(row))
      buffer.contents.push_back(std::bit_cast<double>(number));
  }
  buffer.size = buffer.contents.size();
  return table;
}

bool TabledSystem::plan_partials() {
  partials_ = declare(workspace(1));
  graph_ = passes::Partials::find(model_, pass_, partials_);
  if (graph_) lists_ = ScalarJacobian::plan(*graph_);
  if (!graph_ || !lists_) return false;
  solver_code().buffer_of(partials_).size *= std::max<std::size_t>(graph_->constants.size(), 1);
  slopes_ = declare(workspace(lists_->jacobian_size()));
  std::vector<int> places(lists_->positions().size());
  for (std::size_t i = 0; i < places.size(); ++i) places[i] = static_cast<int>(size() + i);
  plan_factors(lists_->positions(), places);
  return true;
}

void TabledSystem::plan_colours() {
  tangents_ = differentiate_by_states(model_, pass_, [&](int variable) {
    ir::Storage tangent = workspace(variables()[variable].size);
    tangent.size = variables()[variable].size;
    tangent.is_workspace = tangent.size > 0;
    return declare(tangent);
  });
  const passes::Sparsity pattern(model_, tangents_);
  if (!pattern.is_complete() || pattern.colours.size() > kMostColours) return;
  const auto n = static_cast<int>(size());
  colour_count_ = pattern.colours.size() + 1;
  std::vector<int> colour_of(n);
  for (std::size_t colour = 1; colour < colour_count_; ++colour) {
    for (const int column : pattern.colours[colour - 1]) colour_of[column] = static_cast<int>(colour);
  }
  colours_ =
      add_table(colour_of, [](int colour) { return Numbers{std::bit_cast<std::int64_t>(1.0 * colour)}; });
  slopes_ = declare(workspace(colour_count_ * size()));

  std::vector<Elimination::Position> positions;
  positions.reserve(pattern.rows.size());
  for (int i = 0; i < n; ++i) positions.push_back({i, i});
  for (int column = 0; column < n; ++column) {
    for (int entry = pattern.column_starts[column]; entry < pattern.column_starts[column + 1]; ++entry) {
      if (pattern.rows[entry] != column) positions.push_back({pattern.rows[entry], column});
    }
  }
  std::vector<int> places;
  places.reserve(positions.size());
  for (const auto [row, column] : positions) places.push_back(colour_of[column] * n + row);
  plan_factors(positions, places);
}

void TabledSystem::plan_factors(std::span<const Elimination::Position> positions,
                                std::span<const int> places) {
  elimination_ = Elimination::plan(size(), positions.subspan(size()), kMostUpdatesPerState * size());
  if (!elimination_) return;
  factors_ = declare(workspace(elimination_->entry_count()));
  entries_ = add_table(positions, [&](const Elimination::Position& entry) {
    return Numbers{entry.row, entry.column, places[&entry - positions.data()]};
  });
  pivots_ = add_table(elimination_->pivots(), [](const Elimination::Pivot& pivot) {
    return Numbers{pivot.index, static_cast<int>(pivot.lower_end), static_cast<int>(pivot.updates_end),
                   static_cast<int>(pivot.upper_end)};
  });
  const auto columns = [](const Elimination::Update& update) {
    return Numbers{update.entry, update.source, update.target};
  };
  lower_ = add_table(elimination_->lower(), columns);
  upper_ = add_table(elimination_->upper(), columns);
  updates_ = add_table(elimination_->updates(), columns);
  backwards_ = add_table(std::views::reverse(elimination_->upper()), columns);
}

TabledSystem::Row TabledSystem::row_of(const Table& table, const Value& i) const {
  Row row;
  for (std::size_t k = 0; k < row.size(); ++k)
    row[k] = bits(array(tables_, table.start + k).get(int_times(i, Value::integer(row.size()))));
  return row;
}

void TabledSystem::for_each_row(const Table& table, const std::function<void(const Row&)>& body) const {
  code().count(table.rows, [&](const Value& i) { body(row_of(table, i)); });
}

void TabledSystem::for_each_row(const Table& table, const ir::Local& next, const Value& end,
                                const std::function<void(const Row&)>& body) const {
  code().when(is_below(next.get(), end), [&] {
    code().repeat_together([&] {
      body(row_of(table, next.get()));
      next.set(int_add(next.get(), Value::integer(1)));
      return is_below(next.get(), end);
    });
  });
}

void TabledSystem::run(const std::vector<ir::Assignment>& equations) const {
  frame().run(slice_of(equations));
}

void TabledSystem::rates(const Value& t, const Vector& y, const Vector& f) const {
  set_states(t, y);
  frame().run(pass_);
  for_each_element(code(), model_, [&](std::size_t block, const Value& i, const Value& position) {
    f.set(position, frame().get(model_.states[block].rate, i));
  });
}

/// The columns of one colour share no row, so one tangent gives them all (Curtis, Powell and Reid).
void TabledSystem::take_tangents(const Value& t, const Vector& y) const {
  const passes::Tangents& tangents = tangents_.tangents;
  code().count(colour_count_, [&](const Value& number) {
    const Value colour = to_real(number);
    set_states(t, y);
    set(tangents[model_.signals.time], indicator(equal(colour, 0.0)));
    for_each_element(code(), model_, [&](std::size_t block, const Value& i, const Value& position) {
      const model::State& state = model_.states[block];
      array(tangents[state.variable], state.offset)
          .set(i, indicator(equal(from_bits(row_of(colours_, position)[0]), colour)));
    });
    run(tangents_.equations);
    const Vector column{&frame(), slopes_, int_times(number, Value::integer(size()))};
    for_each_element(code(), model_, [&](std::size_t block, const Value& i, const Value& position) {
      const int tangent = tangents[model_.states[block].rate];
      column.set(position, tangent == passes::kConstant ? 0.0 : finite_or_zero(frame().get(tangent, i)));
    });
  });
}

std::optional<TabledSystem::Vector> TabledSystem::linearise(const Value& t, const Vector& y, const Vector& f,
                                                            const Value& /*is_retry*/) const {
  if (graph_ && lists_) {
    set_states(t, y);
    run(graph_->equations);
    std::vector<Value> partials(graph_->constants.begin(), graph_->constants.end());
    for (const ir::Assignment& equation : graph_->equations) {
      const std::int64_t element = equation.target->access.offset;
      if (equation.variable() == partials_) partials[element] = array(partials_).get(Value::integer(element));
    }
    std::vector<Value> work;
    std::vector<Value> slopes(lists_->jacobian_size());
    lists_->accumulate(partials.data(), work, slopes.data());
    for (std::size_t i = 0; i < slopes.size(); ++i) array(slopes_).set(Value::integer(i), slopes[i]);
  } else {
    take_tangents(t, y);
  }
  rates(t, y, f);
  return array(slopes_);
}

void TabledSystem::times_jacobian(const Value& /*t*/, const Vector& /*y*/, const Vector& x,
                                  const Vector& product) const {
  for_each([&](const Value& i) { product.set(i, 0.0); });
  for_each_row(entries_, [&](const Row& entry) {
    product.set(entry[0], fma(array(slopes_).get(entry[2]), x.get(entry[1]), product.get(entry[0])));
  });
}

/// The steps of Elimination::factor.
Value TabledSystem::factor(const Value& gamma) const {
  const Vector a = array(factors_);
  code().count(entries_.rows, [&](const Value& i) {
    a.set(i, fma(-gamma, array(slopes_).get(row_of(entries_, i)[2]),
                 indicator(is_below(i, Value::integer(size())))));
  });
  code().count(storage()[factors_].size - entries_.rows,
               [&](const Value& i) { array(factors_, entries_.rows).set(i, 0.0); });
  std::array<ir::Local, 3> next;
  for (ir::Local& row : next) row = code().local(Value::integer(0), true);
  for_each_row(pivots_, [&](const Row& pivot) {
    const Value inverse = 1.0 / a.get(pivot[0]);
    a.set(pivot[0], inverse);
    const auto scale = [&](const Row& update) { a.set(update[0], a.get(update[0]) * inverse); };
    for_each_row(lower_, next[0], pivot[1], scale);
    for_each_row(updates_, next[1], pivot[2], [&](const Row& update) {
      a.set(update[2], fma(-a.get(update[0]), a.get(update[1]), a.get(update[2])));
    });
    for_each_row(upper_, next[2], pivot[3], scale);
  });
  return Value::truth(true);
}

void TabledSystem::solve(const Vector& x) const {
  const Vector a = array(factors_);
  const auto apply = [&](const Row& update) {
    x.set(update[2], fma(-a.get(update[0]), x.get(update[1]), x.get(update[2])));
  };
  for_each_row(lower_, apply);
  for_each([&](const Value& i) { x.set(i, x.get(i) * a.get(i)); });
  for_each_row(backwards_, apply);
}

}  // namespace orrery::implicit
