#pragma once

#include <map>
#include <optional>
#include <vector>

#include "ir/builder.hpp"
#include "script/session.hpp"

namespace orrery::script {

/// Builds the expressions of a hot loop into the IR, with the bits that their closures give.
///
/// Only expressions that have run are given to it, so their names and counts are known to be right. It
/// raises no errors. It notes conditions instead, without which the statement is left to its closure; what it
/// cannot translate adds a condition that never holds.
class LoopExpressions {
 public:
  /// A larger loop would take too long to compile.
  static constexpr int kMostTerms = 4000;

  /// `stream` holds the state of the random numbers. What the code reads or writes is added to `buffers`.
  LoopExpressions(ir::Builder& builder, const Context& context, std::vector<double*>& buffers,
                  ir::Local stream);

  ir::Value number(const syntax::Expr& expr);
  ir::Value truth(const syntax::Expr& expr);
  /// `value` as `variable` would hold it.
  static ir::Value converted(const Variable& variable, const ir::Value& value);
  [[nodiscard]] bool is_real_scalar(const syntax::Expr& name) const;

  struct Element {
    ir::Buffer buffer;
    ir::Value index;  ///< Within the array, even if the conditions fail
  };
  std::optional<Element> element(const syntax::Expr& expr);

  void require(const ir::Value& condition);
  /// Builds `commit` to run if all conditions since the last call hold, and makes their draws count.
  void settle(const ir::Builder::Body& commit);
  [[nodiscard]] bool may_fail() const { return !conditions_.empty(); }

  /// Keeps a variable that the loop assigns in a register, from here until `save`.
  void hold(model::Symbol& symbol);
  ir::Value get(model::Symbol& symbol);
  void set(const model::Symbol& symbol, const ir::Value& value);
  void save();
  /// Builds an inner loop, reading the variables that are not `assigned` in it beforehand.
  void hoist(const std::vector<model::Symbol*>& assigned, const ir::Builder::Body& loop);

  ir::Buffer buffer(double* address);
  /// The number of terms translated so far.
  [[nodiscard]] int size() const { return size_; }

 private:
  struct Register {
    model::Symbol* symbol;
    ir::Local local;
  };

  Register* register_of(const model::Symbol& symbol);
  [[nodiscard]] Variable variable(const syntax::Expr& name) const {
    return session_.variable(name.name, *scope_);
  }
  ir::Value decline();
  ir::Value term(const syntax::Expr& expr);
  ir::Value operation(const syntax::Expr& expr);
  ir::Value connective(const syntax::Expr& expr);
  ir::Value call(const syntax::Expr& expr);
  ir::Value user_function(const syntax::Expr& call, const syntax::Function& function);
  ir::Value builtin(std::string_view name, const std::vector<ir::Value>& arguments);
  ir::Value uniform();
  ir::Value present_stream() { return drawn_ ? *drawn_ : stream_.get(); }

  ir::Builder& builder_;
  Session& session_;
  const Scope* scope_;
  std::vector<double*>& buffers_;
  ir::Local stream_;
  std::optional<ir::Value> drawn_;  ///< The stream's state after the draws that are not yet settled
  std::vector<ir::Value> conditions_;
  std::vector<ir::Value> established_;  ///< By the statements that enclose this one
  std::vector<Register> registers_;
  std::map<const model::Symbol*, ir::Value> known_;  ///< Dummy arguments, and what was hoisted
  int depth_ = 0;
  int size_ = 0;
};

}  // namespace orrery::script
