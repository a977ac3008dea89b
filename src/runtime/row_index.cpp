#include "runtime/row_index.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "passes/slices.hpp"

namespace orrery::runtime {
namespace {

using ir::Expr;
using ir::Op;

bool is_alike(const Expr& a, const Expr& b) {
  return a.is(b) || (a->kind == b->kind && a->op == b->op && a->detail == b->detail &&
                     a->access == b->access && std::ranges::equal(a->operands, b->operands, is_alike));
}

/// The operands of a chain such as `a and b and c`.
void flatten(const Expr& condition, Op op, std::vector<Expr>& parts) {
  if (condition->kind != ir::Node::Kind::Apply || condition->op != op) return parts.push_back(condition);
  for (const Expr& operand : condition->operands) flatten(operand, op, parts);
}

}  // namespace

RowIndex::RowIndex(const model::Model& model, const model::Timetable& timetable, const model::Store& store)
    : model_(model), timetable_(timetable), store_(store), is_of_row_(model.variables.size()) {
  for (const model::Variable& variable : model.variables)
    is_of_replica_.push_back(static_cast<char>(variable.per_lane));
  is_of_replica_[model.signals.replica] = is_of_row_[timetable.row] = 1;
  is_of_replica_[timetable.row] = 0;
  if (timetable.is_individual) condition_ = test_of(timetable.is_chosen);
}

std::vector<double> RowIndex::tabulated(const Expr& expression, Along along) const {
  RowFormula formula(model_, timetable_, store_, {&expression, 1});
  const std::size_t replicas = passes::reads_any(expression, is_of_replica_) ? store_.replicas : 1;
  return tabulate(formula, along, along == Along::Rows ? timetable_.length : replicas);
}

const RowIndex::Key& RowIndex::key_of(const Expr& expression) {
  for (const Key& known : keys_) {
    if (is_alike(known.expression, expression)) return known;
  }
  Key& key = keys_.emplace_back(Key{expression, tabulated(expression, Along::Rows)});
  std::vector<double>& values = key.values;
  key.rows.reserve(values.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!std::isnan(values[row])) key.rows.push_back(row);
  }
  if (key.rows.size() == values.size() && std::ranges::is_sorted(values)) return key;
  std::ranges::stable_sort(key.rows, {}, [&](std::size_t row) { return values[row]; });
  std::vector<double> sorted(key.rows.size());
  std::ranges::transform(key.rows, sorted.begin(), [&](std::size_t row) { return values[row]; });
  values = std::move(sorted);
  return key;
}

RowIndex::Test RowIndex::comparison(Test::Kind kind, const Expr& key, const Expr& bound) {
  if (passes::reads_any(key, is_of_replica_) || passes::reads_any(bound, is_of_row_)) return {};
  return {.kind = kind, .key = &key_of(key), .bounds = tabulated(bound, Along::Replicas)};
}

RowIndex::Test RowIndex::test_of(const Expr& condition) {
  using enum Test::Kind;
  // What holds or fails for a whole row, or for a whole replica, is a comparison of truth values.
  if (!passes::reads_any(condition, is_of_replica_))
    return comparison(Equal, select(condition, 1.0, std::nan("")), 1.0);
  if (!passes::reads_any(condition, is_of_row_)) return comparison(Equal, 1.0, condition);
  const Op op = condition->op;
  if (op == Op::And || op == Op::Or) {
    std::vector<Expr> parts;
    flatten(condition, op, parts);
    Test whole{op == Op::And ? All : Any};
    const auto add_parts = [&](bool are_of_replica) {
      for (const Expr& part : parts) {
        if (passes::reads_any(part, is_of_replica_) == are_of_replica) whole.parts.push_back(test_of(part));
      }
    };
    add_parts(true);
    // Beside a key that tells the replicas apart, another index would cost more than it saves.
    if (op == Op::Or || std::ranges::none_of(whole.parts, [&](const Test& part) {
          return part.kind == Equal && part.key->expression->kind != ir::Node::Kind::Constant;
        }))
      add_parts(false);
    return whole;
  }
  if (op != Op::Equal && op != Op::Less && op != Op::LessEqual) return {};
  const Expr& left = condition->operands[0];
  const Expr& right = condition->operands[1];
  return passes::reads_any(left, is_of_row_) ? comparison(op == Op::Equal ? Equal : AtMost, left, right)
                                             : comparison(op == Op::Equal ? Equal : AtLeast, right, left);
}

void RowIndex::cover(const Test& test, std::size_t replica) {
  using enum Test::Kind;
  if (test.kind == Unknown) return ranges_.push_back({nullptr, 0, timetable_.length});
  if (test.kind == All) return cover_all(test, replica);
  for (const Test& part : test.parts) cover(part, replica);
  if (test.kind == Any) return;
  const std::vector<double>& values = test.key->values;
  const double bound = test.bounds[test.bounds.size() > 1 ? replica : 0];
  const auto [first, last] = std::ranges::equal_range(values, bound);
  Range range{test.key, static_cast<std::size_t>(first - values.begin()),
              static_cast<std::size_t>(last - values.begin())};
  if (test.kind == AtMost) range.begin = 0;
  if (test.kind == AtLeast) range.end = values.size();
  ranges_.push_back(std::isnan(bound) ? Range() : range);
}

/// Takes the part with the fewest rows. Ranges of one key narrow each other.
void RowIndex::cover_all(const Test& test, std::size_t replica) {
  std::vector<std::vector<Range>> covers;
  const std::size_t start = ranges_.size();
  for (const Test& part : test.parts) {
    cover(part, replica);
    std::vector<Range> own(ranges_.begin() + static_cast<std::ptrdiff_t>(start), ranges_.end());
    ranges_.resize(start);
    for (const std::vector<Range>& other : covers) {
      if (own.size() != 1 || other.size() != 1 || own[0].key != other[0].key) continue;
      own[0].begin = std::max(own[0].begin, other[0].begin);
      own[0].end = std::max(std::min(own[0].end, other[0].end), own[0].begin);
    }
    covers.push_back(std::move(own));
  }
  const auto count_rows = [](const std::vector<Range>& ranges) {
    return std::accumulate(ranges.begin(), ranges.end(), std::size_t{0},
                           [](std::size_t sum, const Range& range) { return sum + range.end - range.begin; });
  };
  const std::vector<Range>& best = *std::ranges::min_element(covers, {}, count_rows);
  ranges_.insert(ranges_.end(), best.begin(), best.end());
}

std::span<const std::size_t> RowIndex::candidates(std::size_t replica) {
  ranges_.clear();
  candidates_.clear();
  cover(condition_, replica);
  for (const auto& [key, begin, end] : ranges_) {
    for (std::size_t i = begin; i < end; ++i) candidates_.push_back(key != nullptr ? key->rows[i] : i);
  }
  if (!std::ranges::is_sorted(candidates_)) std::ranges::sort(candidates_);
  return std::span(candidates_).first(std::ranges::unique(candidates_).begin() - candidates_.begin());
}

}  // namespace orrery::runtime
