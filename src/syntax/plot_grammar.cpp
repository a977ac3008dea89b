// The statements that draw data.

#include "syntax/grammar.hpp"

namespace orrery::syntax {

Mark parse_mark(Parser& parser) {
  if (!parser.accept("with")) return Mark::Automatic;
  if (parser.accept("dots")) return Mark::Dots;
  if (parser.accept("lines")) return Mark::Lines;
  if (!parser.accept("steps")) parser.fail("dots, lines or steps");
  return Mark::Steps;
}

Command::Node parse_plot(Parser& parser) { return command::Plot{parser.list(), parse_mark(parser)}; }

Command::Node parse_error_bars(Parser& parser) {
  command::ErrorBars node{parser.list()};
  if (node.arguments.size() != 3 && node.arguments.size() != 4)
    throw Error(node.arguments[0].where, "`errorbar` takes x, y, and one error or two",
                std::string(parser.form));
  return node;
}

Command::Node parse_contour(Parser& parser) {
  command::Contour node{parser.list()};
  if (node.arguments.size() != 1 && node.arguments.size() != 3) {
    throw Error(node.arguments[0].where, "`contour` takes a matrix, alone or after its x and y",
                std::string(parser.form));
  }
  if (parser.accept("at")) node.levels = parser.list();
  return node;
}

}  // namespace orrery::syntax
