#pragma once

#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "script/expressions/evaluator.hpp"

namespace orrery::script {

/// What some statements touch, in the order in which they first do.
struct Usage {
  void add(const Usage& other);

  std::vector<Cell> reads;
  std::vector<Cell> writes;
  std::vector<double*> indexed;  ///< The storages that must stay in memory
  std::vector<const model::Symbol*> assigned;
  int terms = 0;
  bool is_plain = true;     ///< They only assign cells, and can neither fail nor draw
  bool calls_back = false;  ///< Compiled code calls the Evaluator for them, which may touch anything
};

/// A small matrix in the IR. Its elements are built when they are asked for, one by one or a row at a time.
struct Block {
  /// A column's number, or the lane that runs along a row.
  using Column = std::variant<algebra::Index, ir::Value>;

  /// What `at` has yet to compute.
  enum class Work { None, Elementwise, Product };

  algebra::Index rows = 1;
  algebra::Index columns = 1;
  std::function<ir::Value(algebra::Index row, const Column& column)> at;
  Work work = Work::None;
};

/// The machine that builds a node into the IR, with the bits that the Evaluator gives.
///
/// The code raises no errors. It gathers a statement's conditions instead, and `settle` carries out the
/// assignment and the draws only if all of them hold. Otherwise the Evaluator can run it from its start.
class Emitter {
 public:
  using Number = ir::Value;
  using Body = ir::Builder::Body;
  using View = algebra::Matrix;
  using Elements = std::vector<Number>;

  /// More would take too long to compile.
  static constexpr int kMostTerms = 4000;
  /// Up to this many rows and columns, an element of a product is one chain of fused multiply-adds.
  static constexpr algebra::Index kLargestMatrix = 8;

  /// The addresses that the code uses are added to `buffers`. `scratch` starts with zeros, and `stream` holds
  /// the state of the random numbers.
  Emitter(ir::Builder& builder, std::vector<double*>& buffers, ir::Buffer scratch, ir::Local stream)
      : builder_(builder), buffers_(buffers), scratch_(scratch), stream_(stream) {}

  // The machine; see Evaluator.
  Number operator()(const Real& x);
  void operator()(const Action& action) { action.emit(*this); }
  Number zero();
  Number uniform(const model::Random& random);
  static Number apply(const frontend::Builtin& builtin, const Arguments<Number>& arguments) {
    return builtin.build(arguments.data());
  }
  void expect(const Number& condition, const auto& /*otherwise*/, const auto&... /*values*/) {
    require(condition);
  }
  auto either(const Number& condition, const auto& usual, const auto& /*otherwise*/) {
    require(condition);
    return usual();
  }
  Number only_if(const Number& condition, const std::function<Number()>& value);
  Number load(Cell first, const Number& index);
  void bind(double* dummy, const Number& value) { known_.push_back({{dummy}, value}); }
  void assign(model::Symbol& scalar, const Number& value);
  void assign(Cell first, const Number& index, const Number& value);

  // In emit_matrices.cpp
  Block operator()(const Matrix& matrix);
  void assign(const Matrix& target, const Block& value);
  Elements elements(const Block& matrix);
  static Block copy(const Block& matrix, const View& /*result*/) { return matrix; }
  Block multiply(const Block& left, const Block& right, const View& result, algebra::Resources resources);
  Block list(const View& result, std::span<const Number> elements);
  Block generate(const View& result, const std::function<Number(algebra::Index)>& element,
                 bool backwards = false);
  Block map(const Block& operand, const View& result, const std::function<Number(const Number&)>& operation);
  Block map(const Block& left, const Block& right, const View& result,
            const std::function<Number(const Number&, const Number&)>& operation);

  void require(const Number& condition);
  [[nodiscard]] bool may_fail() const { return !conditions_.empty(); }
  /// Ends a statement: if its conditions hold, it takes effect and `rest` runs.
  void settle(const Body& rest);
  /// Ends a plain statement, which takes effect if `condition` holds, without a branch.
  void settle_if(const Number& condition);

  Number get(Cell cell);
  void set(Cell cell, const Number& value);
  /// Builds a `loop` of such `usage`, with the cells that it reads and writes in registers.
  void in_registers(const Usage& usage, const Body& loop);

  /// Of all that has been emitted.
  [[nodiscard]] const Usage& usage() const { return usage_; }
  [[nodiscard]] std::size_t scratch_size() const { return scratch_size_; }

 private:
  template <class T>
  using ByCell = std::vector<std::pair<Cell, T>>;

  static constexpr algebra::Index kLanes = 4;

  /// Counts a node. Throws Declined if the tree is too large or too deep.
  void admit(algebra::Index terms);
  Number opaque(const Number& value) { return value.is(0.0) ? zero() : value; }
  void assign(Cell cell, const Number& value);
  ir::Buffer buffer(double* address);
  ir::Buffer indexed(double* storage);
  Number present_stream() { return drawn_ ? *drawn_ : stream_.get(); }
  Block array(const Matrix& matrix);
  Block computed(Block matrix);
  Block stored(const Block& matrix);
  void store_rows(const Block& matrix, ir::Buffer buffer, algebra::Index offset);

  ir::Builder& builder_;
  std::vector<double*>& buffers_;
  ir::Buffer scratch_;
  ir::Local stream_;
  algebra::Index scratch_size_ = kLanes;
  Usage usage_;
  int depth_ = 0;

  ByCell<ir::Local> registers_;
  ByCell<Number> known_;             ///< Dummy arguments, and what the present loop does not change
  std::vector<Number> established_;  ///< The conditions of the statements that enclose this one

  // The statement that is not yet settled.
  std::vector<Number> conditions_;
  std::optional<Number> drawn_;  ///< The stream's state after its draws
  ByCell<Number> assignments_;
  Body store_;
};

}  // namespace orrery::script
