#pragma once

#include <deque>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "frontend/signal_names.hpp"
#include "frontend/workspace.hpp"

namespace orrery::frontend {

/// The signals of a block, each with its one definition.
struct Outline {
  struct Definition {
    std::string_view name;
    syntax::Location where;
    const syntax::Expr* value = nullptr;  ///< Null for an input
    std::size_t output = 0;               ///< Its place among the targets of `a, b = Block()`
    std::size_t targets = 1;
    const syntax::Statement* section = nullptr;  ///< The `when` or `every` that it is in
    bool is_matrix = false;                      ///< Written with MATRIX
    /// In a `solve`, the unknowns are followed by a residual for each equation. `place` counts through both.
    const syntax::Solve* solve = nullptr;
    std::size_t place = 0;
  };

  /// A `dispt` or `dispxy`, with the signal that holds each of its items.
  struct Scope {
    const syntax::Output* list = nullptr;
    std::vector<std::string_view> signals;
  };

  /// Throws unless the body is a set of definitions that covers the outputs.
  Outline(const syntax::Block& block, const Workspace& workspace);
  Outline(const Outline&) = delete;
  Outline& operator=(const Outline&) = delete;

  /// Its place in `signals`.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;
  [[nodiscard]] const SignalNames& signal_names() const;

  const syntax::Block& block;
  std::vector<Definition> signals;  ///< The inputs come first
  std::vector<const syntax::Statement*> sections;
  std::vector<Scope> scopes;

 private:
  void add(const syntax::Statement& statement, const syntax::Statement* section);
  void add(const syntax::Solve& solve, const syntax::Statement* section);
  void add_scopes();
  void add(const syntax::Expr& target, Definition definition);
  void add(const Definition& definition);

  std::vector<syntax::Statement> statements_;  ///< With submodels expanded
  std::deque<syntax::Expr> inventions_;        ///< Names and values for what `solve` and scopes leave unnamed
  int residuals_ = 0;
  mutable std::optional<SignalNames> signal_names_;
  std::unordered_map<std::string_view, std::size_t> places_;
};

/// These throw unless a call has as many inputs and outputs as its block.
void check_inputs(const syntax::Block& block, const syntax::Expr& call);
void check_outputs(const syntax::Block& block, const syntax::Expr& call, std::size_t targets);

}  // namespace orrery::frontend
