#pragma once

#include <set>
#include <unordered_set>

#include "diagram/catalogue.hpp"
#include "diagram/sheet.hpp"
#include "frontend/signal_names.hpp"

namespace orrery::diagram {

/// Turns statements into parts. reading.cpp has the statements, and reading_expressions.cpp takes their
/// expressions apart.
class Reader {
 public:
  Reader(const Catalogue& catalogue, const syntax::Source& source, std::span<const syntax::Statement> body);

  Sheet read(const syntax::Block& block);
  Sheet read(const syntax::Segment& segment, const std::string& name);

 private:
  using Expr = syntax::Expr;

  // Statements
  [[nodiscard]] std::vector<std::string> targets_of(const syntax::Statement& statement) const;
  void note_signals(std::span<const syntax::Statement> statements);
  /// Returns where the last one ends, or else `start`.
  std::size_t add_all(std::span<const syntax::Statement> statements, std::size_t start);
  void add(const syntax::Statement& statement);
  void add_equation(std::span<const Expr> targets, const Expr& value, bool is_rate);
  void add_scope(const syntax::Output& list);
  void add_frame(const std::vector<syntax::Statement>& body);
  void add_opaque(const syntax::Statement& statement);
  /// Gives it an input for each signal that its span names.
  void scan(Part& part) const;
  void add_output(std::size_t token);
  /// Adds it to the present statement and frame.
  int add_part(Part part);
  Sheet finish();

  // Expressions
  void note_live(const Expr& value);
  [[nodiscard]] bool is_signal(const Expr& expr) const;
  [[nodiscard]] const syntax::Block* callee(const Expr& expr) const;
  [[nodiscard]] bool has_state(const Expr& expr) const;
  [[nodiscard]] bool is_formula(const Expr& expr) const;
  int add_expression(const Expr& expr, int host);
  void add_input(int part, const Expr& expr, std::string label);
  void fill_call(int index, const Expr& call);
  void fill_chain(int index, const Expr& chain);
  bool fill_gain(int index, const Expr& expr);
  void fill_formula(int index, const Expr& formula);

  const Catalogue& catalogue_;
  const Tokens& tokens_;
  std::span<const syntax::Statement> body_;
  frontend::SignalNames names_;
  bool is_in_library_ = false;
  std::set<std::string, std::less<>> signals_;
  std::unordered_set<const Expr*> live_;  ///< Those that hold a signal, a block or an open port
  std::map<std::string, int> counts_;     ///< Of ids
  Span statement_;
  int frame_ = kNone;
  Sheet sheet_;
};

/// Adds a mention to the part's input of that state and text, which it makes if there is none.
void add_mention(Part& part, Input::State state, const std::string& text, Mention mention);

}  // namespace orrery::diagram
