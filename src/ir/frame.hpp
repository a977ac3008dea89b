#pragma once

#include <forward_list>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "ir/builder.hpp"
#include "ir/expr.hpp"

namespace orrery::ir {

/// What lowering needs to know of a variable.
struct Storage {
  std::size_t size = 0;  ///< 0 for a scalar
  bool written = false;
  bool per_lane = false;
  bool scratch = false;    ///< Its value need not outlast a call
  bool in_memory = false;  ///< A scalar that does not stay in a register, as when called functions share it
  bool rises = false;      ///< Where it is searched. The result then does not depend on where a search starts
  /// An array per lane that only one function uses, and that no lane needs to keep while it is masked off.
  bool is_workspace = false;
  /// A scalar of one lane may live in an element of an array, rather than in buffer 0.
  int array = kNone;
  std::size_t element = 0;

  /// From one element to the next, if it is per lane. A workspace has a cache line to spare, so that a vector
  /// of lanes is spread over all sets of the cache.
  [[nodiscard]] std::size_t pitch(std::size_t lanes) const {
    return is_workspace && lanes > 1 ? lanes + 8 : lanes;
  }
  /// The buffer of the scalar `variable`, and its place there for one lane.
  [[nodiscard]] std::pair<int, std::size_t> scalar_address(int variable) const {
    return {array + 1, array == kNone ? variable : element};
  }
};

/// Gives variables their places within one function, and lowers assignments to them.
///
/// Buffer 0 holds scalar v at `v * lanes + lane`. Buffer v + 1 holds array v, with element e at `e`, or at
/// `e * pitch + lane` if it is per lane. Scalars are kept in registers from construction until `save`.
class Frame {
 public:
  Frame(Builder& builder, std::span<const Storage> variables, std::size_t lanes = 1,
        Value lane = Value::integer(0));
  /// For one lane, with all scalars in memory. It takes no time for the variables that it does not use.
  static Frame in_memory(Builder& builder, std::span<const Storage> variables) {
    return {variables, builder};
  }

  Value get(int variable, const Value& element = Value::integer(0));
  void set(int variable, const Value& value, const Value& element = Value::integer(0));
  /// The value of an expression in pass i.
  Value evaluate(const Expr& expr, const Value& i = Value::integer(0));
  void run(std::span<const Assignment* const> assignments);
  /// Stores the scalars that have changed so far.
  void save();
  /// Stores them all, for a function that is called from within a loop.
  void publish();

  /// Until further notice, `variable` lives where `other` does.
  void redirect(int variable, int other) { homes_[variable + 1] = other; }
  /// For an array, wherever it has been redirected.
  Value get_at_home(int variable, const Value& element);
  void set_at_home(int variable, const Value& value, const Value& element);
  [[nodiscard]] Builder& builder() const { return builder_; }

 private:
  /// The indices of the loops that are open, and what has been evaluated within them.
  struct Pass {
    std::array<Value, 2> indices = {Value::integer(0), Value::integer(0)};
    unsigned open_axes = 0;
    FlatMap<const Node*, Value> values;

    [[nodiscard]] Pass along(int axis, const Value& index) const;
  };

  struct Register {
    std::optional<Local> local;
    bool is_changed = false;
  };

  Frame(std::span<const Storage> variables, Builder& builder) : builder_(builder), variables_(variables) {}

  [[nodiscard]] const Local* register_of(int variable) const;
  [[nodiscard]] Buffer buffer_of(int variable) const;
  [[nodiscard]] Value address(int variable, const Value& element) const;
  Value load(int variable, const Value& element);
  Value element_of(const Node& node, Pass& pass);
  Value value_of(const Expr& expr, Pass& pass);
  Value compute(const Node& node, Pass& pass);
  Value load_shifted(const Node& node, Pass& pass);
  Value search(const Node& node, Pass& pass);
  void evaluate_invariants(const Expr& expr, Pass& pass);
  void assign(const Assignment& assignment, const Value& value, Pass& pass);
  void run_elementwise(std::span<const Assignment* const> assignments);
  void run_matrix(const Assignment& assignment);
  void run_reductions(std::span<const Assignment* const> sums);
  void reduce_along_lanes(std::span<const Assignment* const> sums, const Pass& outside);
  void reduce_in_registers(std::span<const Assignment* const> sums, const Pass& outside);
  void reduce_in_memory(std::span<const Assignment* const> sums, const Pass& outside);
  Value add_term(const Assignment& assignment, const Value& total, Pass pass);
  void run_unguarded(std::span<const Assignment* const> given);

  Builder& builder_;
  std::span<const Storage> variables_;
  std::size_t lanes_ = 1;
  Value lane_ = Value::integer(0);
  FlatMap<int, int> homes_;                                   ///< By number from 1
  std::vector<Register> registers_;                           ///< For each variable, or empty
  std::map<std::pair<const Node*, bool>, Local> last_found_;  ///< By a search, for all lanes or for each
  std::forward_list<Assignment> flattened_;  ///< Kept, because `last_found_` knows nodes by their addresses
};

}  // namespace orrery::ir
