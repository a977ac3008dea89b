// The script's statements of analysis.

#include <algorithm>
#include <array>

#include "syntax/grammar.hpp"

namespace orrery::syntax {
namespace {

using command::Analysis;
using Kind = Token::Kind;

/// For a statement that goes on with clauses, each of which starts with one of `words`.
std::string label_before_clauses(Parser& parser, std::initializer_list<std::string_view> words) {
  const auto starts_clause = [&](std::size_t ahead) {
    return std::ranges::count(words, parser.peek(ahead).text) > 0 && !parser.at_end(ahead + 1);
  };
  return parser.at_end() || starts_clause(0) ? "" : parser.word("the label of a segment");
}

/// For a statement that goes on with a name, and then perhaps with one of `words`.
std::string label_before_name(Parser& parser, std::initializer_list<std::string_view> words) {
  const bool has_label = parser.at(Kind::Name, 1) && std::ranges::count(words, parser.peek(1).text) == 0;
  return has_label ? parser.word("the label of a segment") : "";
}

void parse_result(Parser& parser, Analysis& node) {
  if (parser.accept("into")) node.results.push_back(parser.name());
}

Analysis stability(Parser& parser) {
  Analysis node{Analysis::Kind::Stability, label_before_clauses(parser, {"into"})};
  parse_result(parser, node);
  return node;
}

void parse_conditions(Parser& parser, Analysis& node) {
  node.inputs = parser.list(&Parser::reference);
  parser.expect("with");
  node.outputs = parser.list();
  for (Expr& condition : node.outputs) {
    if (condition.kind != Expr::Kind::Equal)
      throw Error(condition.where, "a condition of `steady` is an equation", "write it as LEFT = RIGHT");
    condition.kind = Expr::Kind::Subtract;
  }
  if (node.outputs.size() != node.inputs.size())
    throw Error(node.outputs[0].where, "`steady` needs one condition for each name after `over`");
}

Analysis steady(Parser& parser) {
  Analysis node{Analysis::Kind::Steady, label_before_clauses(parser, {"over", "into"})};
  if (parser.accept("over")) parse_conditions(parser, node);
  parse_result(parser, node);
  return node;
}

Analysis linearize(Parser& parser) {
  Analysis node{Analysis::Kind::Linearize, label_before_name(parser, {"from"})};
  node.results = parser.list(&Parser::name);
  if (node.results.size() == 1 && parser.at_end()) return node;
  if (node.results.size() != 4)
    throw Error(node.results[0].where, "`linearize` fills four matrices, or A alone",
                std::string(parser.form));
  parser.expect("from");
  node.inputs = parser.list(&Parser::signal);
  parser.expect("to");
  node.outputs = parser.list();
  return node;
}

Analysis bode(Parser& parser) {
  Analysis node{Analysis::Kind::Bode, label_before_clauses(parser, {"from", "at"})};
  if (parser.accept("at")) {
    node.kind = Analysis::Kind::Margins;
    node.inputs = {parser.signal()};
  } else {
    if (!parser.accept("from")) parser.fail("`from` or `at`");
    node.inputs = {parser.signal()};
    parser.expect("to");
    node.outputs = {parser.expression()};
  }
  if (parser.accept("over")) node.settings = {parser.expression()};
  parse_result(parser, node);
  return node;
}

Analysis follow(Parser& parser) {
  Analysis node{Analysis::Kind::Follow, label_before_name(parser, {"to"})};
  node.inputs = {parser.reference()};
  parser.expect("to");
  node.settings = {parser.expression()};
  parse_result(parser, node);
  return node;
}

Analysis portrait(Parser& parser) {
  Analysis node{Analysis::Kind::Portrait, label_before_name(parser, {"in"})};
  for (const bool is_second : {false, true}) {
    if (is_second) parser.expect_comma();
    node.outputs.push_back(parser.reference());
    if (is_second ? node.settings.empty() : !parser.at("in")) continue;
    parser.expect("in");
    const Token& opener = parser.peek();
    parser.expect("[");
    node.settings.push_back(parser.expression());
    parser.expect_comma();
    node.settings.push_back(parser.expression());
    parser.close(opener);
  }
  if (parser.at("in"))
    throw Error(parser.peek().where, "give the limits of both states, or of neither",
                std::string(parser.form));
  parse_result(parser, node);
  return node;
}

}  // namespace

Command::Node parse_analysis(Parser& parser) {
  using Form = std::pair<std::string_view, Analysis (*)(Parser&)>;
  constexpr std::array kForms = {Form{"stability", stability}, Form{"steady", steady},
                                 Form{"linearize", linearize}, Form{"bode", bode},
                                 Form{"follow", follow},       Form{"portrait", portrait}};
  parser.back_up();
  return std::ranges::find(kForms, parser.take().text, &Form::first)->second(parser);
}

Command::Node parse_eigenvalues(Parser& parser) {
  command::Eigenvalues node{parser.name()};
  parser.expect_comma();
  node.imaginary = parser.name();
  parser.expect("of");
  node.matrix = parser.name();
  return node;
}

Command::Node parse_spacing(Parser& parser) {
  parser.back_up();
  command::Spacing node{parser.word() == "logspace", parser.name()};
  parser.expect("from");
  node.first = parser.expression();
  parser.expect("to");
  node.last = parser.expression();
  return node;
}

}  // namespace orrery::syntax
