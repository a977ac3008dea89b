#pragma once

#include <deque>
#include <span>
#include <vector>

#include "runtime/row_formula.hpp"

namespace orrery::runtime {

/// Narrows down the rows that a `where` condition may choose for a replica, so that not every row need be
/// tried for every replica. It is a database's index join: a comparison between a value of the row and one of
/// the replica is a range among the rows sorted by that value.
class RowIndex {
 public:
  /// The arguments must outlive it.
  RowIndex(const model::Model& model, const model::Timetable& timetable, const model::Store& store);

  /// Rows that include all that are chosen, in rising order. Both they and the replica count from 0.
  std::span<const std::size_t> candidates(std::size_t replica);

 private:
  /// The rows, sorted by an expression, without those for which it is not a number.
  struct Key {
    ir::Expr expression;
    std::vector<double> values;
    std::vector<std::size_t> rows;
  };
  struct Range {
    const Key* key = nullptr;  ///< Without one, the rows themselves
    std::size_t begin = 0;
    std::size_t end = 0;
  };
  /// A part of the condition.
  struct Test {
    enum class Kind { Unknown, All, Any, Equal, AtMost, AtLeast };

    Kind kind = Kind::Unknown;
    std::vector<Test> parts;  ///< Of All or Any
    const Key* key = nullptr;
    std::vector<double> bounds;  ///< By replica, or one for all
  };

  [[nodiscard]] Test test_of(const ir::Expr& condition);
  [[nodiscard]] Test comparison(Test::Kind kind, const ir::Expr& key, const ir::Expr& bound);
  const Key& key_of(const ir::Expr& expression);
  [[nodiscard]] std::vector<double> tabulated(const ir::Expr& expression, Along along) const;
  /// Appends ranges that cover the rows which pass.
  void cover(const Test& test, std::size_t replica);
  void cover_all(const Test& test, std::size_t replica);

  const model::Model& model_;
  const model::Timetable& timetable_;
  const model::Store& store_;
  std::vector<char> is_of_row_;  ///< By variable
  std::vector<char> is_of_replica_;
  std::deque<Key> keys_;
  Test condition_;
  std::vector<Range> ranges_;
  std::vector<std::size_t> candidates_;
};

}  // namespace orrery::runtime
