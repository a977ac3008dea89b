#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "syntax/parser.hpp"
#include "syntax/program.hpp"

/// The two statement grammars. Each is a table with one Production per keyword.
namespace orrery::syntax {

template <class Node>
struct Production {
  std::string_view word;
  std::string_view form;
  Node (*parse)(Parser&);  ///< Called after the word
};

using StatementNode = decltype(Statement::node);

std::span<const Production<StatementNode>> segment_grammar();
std::span<const Production<Command::Node>> script_grammar();

/// One statement. If it is faulty, the rest of its line becomes an Invalid node.
Statement parse_statement(Parser& parser);
Command parse_command(Parser& parser);

// In study_grammar.cpp
Command::Node parse_table(Parser& parser);
Command::Node parse_write_table(Parser& parser);
Command::Node parse_grid(Parser& parser);
Command::Node parse_study(Parser& parser);
Command::Node parse_distribution(Parser& parser);

// In plot_grammar.cpp
Mark parse_mark(Parser& parser);
Command::Node parse_plot(Parser& parser);
Command::Node parse_error_bars(Parser& parser);
Command::Node parse_contour(Parser& parser);

// In analysis_grammar.cpp
Command::Node parse_analysis(Parser& parser);
Command::Node parse_eigenvalues(Parser& parser);
Command::Node parse_spacing(Parser& parser);

// In replicate_grammar.cpp
/// What follows the word `for`.
command::For parse_for(Parser& parser);
/// The body of the REPLICATE at `opener`, with its `end`.
std::vector<Statement> parse_replicated(Parser& parser, Location opener);

/// The statements up to and including the `end` of the section that `word` opened at `opener`.
std::vector<Statement> parse_body(Parser& parser, std::string_view word, Location opener);

/// Sets each command's partner. One that has none becomes an Invalid node.
void link_structures(std::vector<Command>& script);

/// The error for a statement that starts with no keyword of `context` and is no assignment.
Error unknown_statement(Parser& parser, Keyword::Context context);

/// Parses what follows the keyword at the cursor, or calls `otherwise` if there is none.
template <class Node>
Node parse_by(std::span<const Production<Node>> grammar, Parser& parser, Node (*otherwise)(Parser&)) {
  parser.form = "NAME = EXPRESSION";
  if (parser.at_assignment() || parser.at(",", 1)) return otherwise(parser);
  for (const Production<Node>& production : grammar) {
    if (parser.accept(production.word)) {
      parser.form = production.form;
      return production.parse(parser);
    }
  }
  return otherwise(parser);
}

}  // namespace orrery::syntax
