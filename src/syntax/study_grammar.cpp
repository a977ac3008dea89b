// The script's statements for data, distributions and fitting.

#include "syntax/grammar.hpp"

namespace orrery::syntax {

using namespace command;  // NOLINT(google-build-using-namespace): this file builds them
using Node = Command::Node;

Node parse_table(Parser& parser) {
  if (parser.at(Token::Kind::Name) && parser.at("=", 1)) {
    Table matrix{.names = {parser.name()}, .is_matrix = true};
    parser.take();
    matrix.file = parser.quoted();
    return matrix;
  }
  Table node{parser.quoted()};
  if (parser.accept("=")) node.names = parser.list(&Parser::name);
  return node;
}

Node parse_grid(Parser& parser) {
  Grid node{.write = parser.at(Token::Kind::String)};
  if (node.write) {
    node.file = parser.quoted();
    parser.expect("=");
    node.array = parser.expression();
  } else {
    node.array = parser.name();
    parser.expect("=");
    node.file = parser.quoted();
  }
  return node;
}

Node parse_study(Parser& parser) {
  parser.back_up();
  const std::string word = parser.word();
  Study node;
  if (word == "fit") node.kind = Study::Kind::Fit;
  if (word == "influence") node.kind = Study::Kind::Influence;
  node.objective = parser.expression();
  parser.expect("over");
  do {
    Study::Variable& variable = node.variables.emplace_back(Study::Variable{parser.reference()});
    if (node.kind == Study::Kind::Influence || !parser.accept("in")) continue;
    const Token& opener = parser.peek();
    parser.expect("[");
    variable.bounds.push_back(parser.expression());
    parser.expect_comma();
    variable.bounds.push_back(parser.expression());
    parser.close(opener);
  } while (parser.accept_comma());
  return node;
}

Node parse_write_table(Parser& parser) {
  parser.form = "write TABLE 'FILE' = ARRAY, ...";
  parser.expect("TABLE");
  WriteTable node{parser.quoted()};
  parser.expect("=");
  node.columns = parser.list();
  return node;
}

Node parse_distribution(Parser& parser) {
  parser.back_up();
  Distribution node{parser.word() == "density", parser.expression()};
  if (parser.accept_comma()) node.resolution = parser.expression();
  return node;
}

}  // namespace orrery::syntax
