// The body of REPLICATE: the statements of a segment, and `for` loops and procedures of them.

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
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

/// The procedure's lines, read as if they stood here.
void add_call(Parser& parser, std::vector<Statement>& body) {
  parser.form = "call PROCEDURE()";
  const Expr name = parser.name();
  const auto start = parser.procedure_bodies.find(name.name);
  if (start == parser.procedure_bodies.end()) {
    throw Error(name.where,
                fmt::format("there is no procedure '{}' without arguments above this line", name.name),
                "REPLICATE can call no other; for arguments, `invoke` a SUBMODEL");
  }
  if (parser.accept("(")) parser.expect(")");
  const Error unclosed(name.where, "this procedure has no `end`");
  parser.reread(start->second, [&] {
    std::ranges::move(statements_until("end", parser, unclosed), std::back_inserter(body));
  });
}

void add_statement(Parser& parser, std::vector<Statement>& body) {
  const Token& first = parser.peek();
  if (!is_for_script_alone(parser)) return body.push_back(parse_statement(parser));
  try {
    if (parser.accept("for")) {
      body.push_back({first.where, loop(parser, first.where)});
    } else if (parser.accept("call")) {
      add_call(parser, body);
    } else {
      throw Error(first.where, fmt::format("`{}` cannot be in REPLICATE", first.text),
                  "its body holds assignments and `for` loops; put `end` after the last of them");
    }
    parser.expect_end();
  } catch (const Error& error) {
    parser.recover(error);
    body.push_back({first.where, Invalid{error}});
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
    add_statement(parser, body);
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
