// The body of REPLICATE: the statements of a segment, and `for` loops of them.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "syntax/grammar.hpp"

namespace orrery::syntax {
namespace {

std::vector<Statement> statements_until(std::string_view closer, Parser& parser, const Error& unclosed);

Loop loop(Parser& parser, Location where) {
  parser.form = "for NAME = FIRST to LAST {step SIZE} ... next";
  auto [variable, first, last, step] = parse_for(parser);
  const Error unclosed(where, "this `for` has no `next`", "put `next` after its last statement");
  return {std::move(variable), std::move(first), std::move(last), std::move(step),
          statements_until("next", parser, unclosed)};
}

bool is_for_script_alone(const Parser& parser) {
  const auto is_here = [&](const auto& production) { return parser.at_keyword(production.word); };
  return !parser.at(",", 1) && std::ranges::any_of(script_grammar(), is_here) &&
         std::ranges::none_of(segment_grammar(), is_here);
}

Statement statement(Parser& parser) {
  const Token& first = parser.peek();
  if (!is_for_script_alone(parser)) return parse_statement(parser);
  try {
    if (!parser.accept("for")) {
      throw Error(first.where, fmt::format("`{}` cannot be in REPLICATE", first.text),
                  "its body holds assignments and `for` loops; put `end` after the last of them");
    }
    Loop node = loop(parser, first.where);
    parser.expect_end();
    return {first.where, std::move(node)};
  } catch (const Error& error) {
    parser.recover(error);
    return {first.where, Invalid{error}};
  }
}

std::vector<Statement> statements_until(std::string_view closer, Parser& parser, const Error& unclosed) {
  parser.expect_end();
  const Parser::Nested nested(parser);
  std::vector<Statement> body;
  while (parser.next_statement() && !parser.at_keyword("DYNAMIC") && !parser.at_keyword("label")) {
    if (parser.at_keyword(closer)) {
      parser.take();
      return body;
    }
    if (parser.at_keyword("end")) {
      // The `end` is left for the REPLICATE.
      body.push_back({parser.peek().where, Invalid{unclosed}});
      parser.back_up();
      return body;
    }
    body.push_back(statement(parser));
  }
  throw Error(unclosed);
}

}  // namespace

command::For parse_for(Parser& parser) {
  command::For node{parser.name()};
  parser.expect("=");
  node.first = parser.expression();
  parser.expect("to");
  node.last = parser.expression();
  if (parser.accept("step")) node.step = parser.expression();
  return node;
}

std::vector<Statement> parse_replicated(Parser& parser, Location opener) {
  return statements_until("end", parser,
                          {opener, "this `REPLICATE` has no `end`", "put `end` after its last statement"});
}

}  // namespace orrery::syntax
