#include <fmt/core.h>

#include <array>
#include <utility>

#include "syntax/grammar.hpp"

namespace orrery::syntax {
namespace {

using Node = StatementNode;
using Form = Assignment::Form;
using Effect = Assignment::Effect;

bool accept_derivative(Parser& parser) {
  if (!parser.at("d") || !parser.at("/", 1) || !parser.at("dt", 2)) return false;
  for (int i = 0; i < 3; ++i) parser.take();
  return true;
}

Node assignment(Parser& parser, Form form, Effect effect) {
  const bool of_array = form == Form::Vector || form == Form::Matrix;
  Assignment node{.form = form, .effect = effect, .target = of_array ? parser.name() : parser.reference()};
  node.winner = form == Form::Vector && parser.accept("^");
  parser.expect("=");
  if (of_array && parser.at("[")) {
    const Token& opener = parser.take();
    node.mask = parser.name();
    parser.close(opener);
  }
  node.value = parser.expression();
  if (of_array && parser.accept(";")) {
    node.limits.push_back(parser.expression());
    parser.expect_comma();
    node.limits.push_back(parser.expression());
  }
  return node;
}

template <Form form, Effect effect = Effect::Assign>
Node assignment(Parser& parser) {
  return assignment(parser, form, effect);
}

Node vector_assignment(Parser& parser) {
  if (accept_derivative(parser)) return assignment(parser, Form::Vector, Effect::Derivative);
  const bool increment = parser.at(Token::Kind::Name, 1) && parser.accept("delta");
  return assignment(parser, Form::Vector, increment ? Effect::Increment : Effect::Assign);
}

Node without_keyword(Parser& parser) {
  if (accept_derivative(parser)) {
    parser.form = "d/dt NAME = EXPRESSION";
    return assignment(parser, Form::Scalar, Effect::Derivative);
  }
  if (parser.at_assignment()) return assignment(parser, Form::Scalar, Effect::Assign);
  if (!parser.at(",", 1) && !parser.at("[", 1)) throw unknown_statement(parser, Keyword::Context::Segment);
  MultipleAssignment node{.targets = parser.list(&Parser::reference)};
  parser.expect("=");
  node.call = parser.expression();
  if (node.call.kind != Expr::Kind::Call) {
    throw Error(node.call.where, "only a block gives several results", "separate assignments with `|`");
  }
  return node;
}

/// After `if CONDITION then`: two assignments to one target become one, with a `comp`.
Node choice(Parser& parser, const Expr& condition) {
  const Error misuse(
      parser.take().where, "here, `if ... then ... else` can only choose between two values of a name",
      "write `if a then x = 1 else x = 2` on one line; `if a` alone guards all that follows it");
  const auto accept_after_bar = [&](std::string_view word) {
    if (parser.at(Token::Kind::Bar) && parser.at(word, 1)) parser.take();
    return parser.accept(word);
  };
  const auto branch = [&] {
    const Effect effect = accept_derivative(parser) ? Effect::Derivative : Effect::Assign;
    if (!parser.at_assignment()) throw Error(misuse);
    return std::get<Assignment>(assignment(parser, Form::Scalar, effect));
  };
  Assignment node = branch();
  if (!accept_after_bar("else")) throw Error(misuse);
  Assignment other = branch();
  const bool is_closed = accept_after_bar("proceed") || !parser.at(Token::Kind::Bar);
  if (!is_closed || other.effect != node.effect || to_string(other.target) != to_string(node.target))
    throw Error(misuse);
  node.value = {.kind = Expr::Kind::Call,
                .where = condition.where,
                .name = "comp",
                .operands = {condition, std::move(other.value), std::move(node.value)}};
  return node;
}

template <Guard::Kind kind>
Node guard(Parser& parser) {
  if (kind != Guard::Kind::Sample && kind != Guard::Kind::If) return Guard{kind};
  const Expr argument = parser.expression();
  return kind == Guard::Kind::If && parser.at("then") ? choice(parser, argument) : Guard{kind, argument};
}

template <Output::Kind kind>
Node output(Parser& parser) {
  Output node{kind};
  if (kind == Output::Kind::Type) node.channel = parser.channel(node.bare);
  node.items = parser.list(kind == Output::Kind::Recover ? &Parser::reference : &Parser::expression);
  using enum Output::Kind;
  if (kind == Dispt || kind == Dispxy || kind == DispxyPairs) node.mark = parse_mark(parser);
  return node;
}

Node show(Parser& parser) {
  Show node;
  parser.accept("*");
  if (!parser.at_end()) node.array = parser.name();
  if (parser.accept_comma()) node.columns = parser.expression();
  return node;
}

Node store(Parser& parser) {
  Expr array = parser.name();
  parser.expect("=");
  return Store{std::move(array), parser.expression()};
}

Node get(Parser& parser) {
  Expr target = parser.reference();
  parser.expect("=");
  return Get{std::move(target), parser.name()};
}

/// `target = array(arguments`, whose bracket need not close and may be a comma.
struct OpenCall {
  OpenCall(Parser& parser, std::size_t count) : target(parser.reference()) {
    parser.expect("=");
    array = parser.name();
    if (!parser.accept_comma()) parser.expect("(");
    for (std::size_t i = 0; i < count; ++i) {
      if (i > 0) parser.expect_comma();
      arguments.push_back(parser.expression());
    }
    parser.accept(")");
  }

  Expr target;
  Expr array;
  std::vector<Expr> arguments;
};

template <bool each_step>
Node delay(Parser& parser) {
  OpenCall call(parser, 2);
  return Delay{each_step, std::move(call.target), std::move(call.array), std::move(call.arguments[0]),
               std::move(call.arguments[1])};
}

template <int inputs>
Node table_function(Parser& parser) {
  OpenCall call(parser, inputs == 1 ? 1 : 4);
  call.arguments.insert(call.arguments.begin() + inputs, call.array);
  return Assignment{.target = std::move(call.target),
                    .value = {.kind = Expr::Kind::Call,
                              .where = call.array.where,
                              .name = inputs == 1 ? "func1" : "func2",
                              .operands = std::move(call.arguments)}};
}

Node track_hold(Parser& parser) {
  TrackHold node{.target = parser.reference()};
  parser.expect_comma();
  node.held = parser.reference();
  parser.expect("=");
  node.control = parser.expression();
  parser.expect_comma();
  node.input = parser.expression();
  return node;
}

template <Learn::Kind kind>
Node learn(Parser& parser) {
  Learn node{.kind = kind, .output = parser.name()};
  parser.expect("=");
  node.weights = parser.name();
  const Token& opener = parser.peek();
  if (!parser.accept("(")) parser.expect("*");
  node.input = parser.name();
  if (opener.text == "(") parser.close(opener);
  parser.accept_comma();
  node.parameters.push_back(parser.expression());
  if (kind == Learn::Kind::Competitive) {
    parser.expect_comma();
    // After a name, the expression grammar has taken the `#` for the sign of a row.
    Expr* last = &node.parameters.emplace_back(parser.expression());
    while (last->name.empty() && !last->operands.empty()) last = &last->operands.back();
    node.fast = last->kind == Expr::Kind::Row || parser.accept("#");
    if (last->kind == Expr::Kind::Row) last->kind = Expr::Kind::Name;
  }
  return node;
}

Node invoke(Parser& parser) {
  Invoke node{parser.word("the name of a submodel")};
  if (parser.at_end()) return node;
  const Token& opener = parser.peek();
  if (!parser.accept("[")) parser.expect("(");
  if (!parser.at(")")) node.arguments = parser.list();
  if (!parser.accept(")")) parser.close(opener);
  return node;
}

std::optional<When::Wait> wait(Parser& parser) {
  When::Wait wait{.must_last = parser.accept("for")};
  if (wait.must_last || parser.accept("after")) wait.delay = parser.expression();
  if (parser.accept("priority")) wait.priority = parser.expression();
  if (!wait.delay && !wait.priority) return std::nullopt;
  for (bool has_more = parser.accept("with"); has_more; has_more = parser.accept(",")) {
    const Expr name = parser.name();
    parser.expect("=");
    wait.captures.push_back({name.name, parser.expression()});
  }
  return wait;
}

Node when(Parser& parser) {
  const Location where = parser.peek().where;
  return When{parser.expression(), wait(parser), parse_body(parser, "when", where)};
}

Node every(Parser& parser) {
  const Location where = parser.peek().where;
  Every node{parser.expression()};
  if (parser.accept("from")) node.from = parser.expression();
  node.body = parse_body(parser, "every", where);
  return node;
}

Node at(Parser& parser) {
  const Location where = parser.peek().where;
  At node{parser.list()};
  if (parser.accept("row")) node.row = parser.word("a name for the row");
  if (parser.accept("where")) node.condition = parser.expression();
  node.body = parse_body(parser, "at", where);
  return node;
}

Expr residual(Parser& parser) {
  if (parser.at("d") && parser.at("/", 1) && parser.at("dt", 2)) {
    throw Error(parser.peek().where, "a differential equation cannot be inside `solve`",
                "solve for a rate, and write `d/dt x = rate` after the `end`");
  }
  const bool has_keyword = (parser.at("Vector") || parser.at("VECTOR")) && parser.at(Token::Kind::Name, 1);
  if (has_keyword) parser.take();
  const Location where = parser.peek().where;
  Expr equation = parser.expression();
  if (equation.kind != Expr::Kind::Equal) {
    throw Error(where, "`solve` holds only equations of the form LEFT = RIGHT",
                "put `end` after the last of them");
  }
  parser.expect_end();
  equation.kind = Expr::Kind::Subtract;
  equation.where = where;
  return equation;
}

Node solve(Parser& parser) {
  const Location where = parser.peek().where;
  Solve node;
  do {
    Solve::Unknown& unknown = node.unknowns.emplace_back(Solve::Unknown{parser.reference()});
    if (parser.accept("from")) unknown.start = parser.expression();
  } while (parser.accept_comma());
  parser.expect_end();
  while (parser.next_statement() && !parser.at_keyword("DYNAMIC")) {
    if (parser.at("end") && parser.at_end(1)) {
      parser.take();
      return node;
    }
    node.residuals.push_back(residual(parser));
  }
  throw Error(where, "this `solve` has no `end`", "put `end` after its last equation");
}

constexpr auto kGrammar = std::to_array<Production<Node>>({
    {"Vector", "Vector NAME = EXPRESSION", vector_assignment},
    {"VECTOR", "VECTOR NAME = EXPRESSION", vector_assignment},
    {"Vectr", "Vectr {d/dt or delta} NAME = EXPRESSION", vector_assignment},
    {"MAT", "MAT d/dt NAME = EXPRESSION", vector_assignment},
    {"delta", "delta NAME = EXPRESSION", assignment<Form::Vector, Effect::Increment>},
    {"Delta", "Delta NAME = EXPRESSION", assignment<Form::Vector, Effect::Increment>},
    {"UPDATE", "UPDATE NAME = EXPRESSION", assignment<Form::Vector, Effect::Increment>},
    {"MATRIX", "MATRIX NAME = EXPRESSION {; LOW, HIGH}", assignment<Form::Matrix>},
    {"DELTA", "DELTA NAME = EXPRESSION {; LOW, HIGH}", assignment<Form::Matrix, Effect::Increment>},
    {"LEARN", "LEARN NAME = EXPRESSION {; LOW, HIGH}", assignment<Form::Matrix, Effect::Increment>},
    {"DOT", "DOT NAME = VECTOR*VECTOR", assignment<Form::Dot>},
    {"AVG", "AVG NAME = VECTOR*VECTOR", assignment<Form::Average>},
    {"step", "step", guard<Guard::Kind::Step>},
    {"OUT", "OUT", guard<Guard::Kind::Out>},
    {"SAMPLE", "SAMPLE COUNT", guard<Guard::Kind::Sample>},
    {"if", "if EXPRESSION", guard<Guard::Kind::If>},
    {"JACOBIAN", "JACOBIAN", guard<Guard::Kind::Jacobian>},
    {"term", "term {EXPRESSION}", [](Parser& parser) -> Node { return Term{parser.optional_expression()}; }},
    {"when", "when CONDITION {after DELAY} {priority RANK} {with NAME = VALUE, ...} ... end", when},
    {"every", "every PERIOD {from START} ... end", every},
    {"at", "at TIMES {row NAME} {where CONDITION} ... end", at},
    {"solve", "solve NAME, ... end", solve},
    {"dispt", "dispt Y, ... {with dots, lines or steps}", output<Output::Kind::Dispt>},
    {"dispxy", "dispxy X, Y, ... {with dots, lines or steps}", output<Output::Kind::Dispxy>},
    {"DISPXY", "DISPXY X1, Y1, X2, Y2, ...", output<Output::Kind::DispxyPairs>},
    {"type", "type {#CHANNEL,} VALUE, ...", output<Output::Kind::Type>},
    {"stash", "stash VALUE, ...", output<Output::Kind::Stash>},
    {"recover", "recover NAME, ...", output<Output::Kind::Recover>},
    {"SHOW", "SHOW {ARRAY {, COLUMNS}}", show},
    {"store", "store ARRAY = VALUE", store},
    {"get", "get NAME = ARRAY", get},
    {"delay", "delay NAME = ARRAY(INPUT, TIME)", delay<false>},
    {"tdelay", "tdelay NAME = ARRAY(INPUT, TIME)", delay<true>},
    {"func", "func NAME = TABLE(X)", table_function<1>},
    {"func2", "func2 NAME = TABLE(X, Y; XS, YS)", table_function<2>},
    {"trkhld", "trkhld NAME, HELD = CONTROL, INPUT", track_hold},
    {"CLEARN", "CLEARN OUTPUT = WEIGHTS(INPUT) RATE, CRITERION", learn<Learn::Kind::Competitive>},
    {"PLEARN", "PLEARN OUTPUT = WEIGHTS*INPUT; RATE", learn<Learn::Kind::Principal>},
    {"INTP", "INTP OUTPUT = WEIGHTS*INPUT; THRESHOLD", learn<Learn::Kind::Interpolate>},
    {"invoke", "invoke SUBMODEL(ARGUMENT, ...)", invoke},
});

}  // namespace

std::span<const Production<Node>> segment_grammar() { return kGrammar; }

Statement parse_statement(Parser& parser) {
  const Location where = parser.peek().where;
  try {
    Node node = parse_by(segment_grammar(), parser, without_keyword);
    parser.expect_end();
    return {where, std::move(node)};
  } catch (const Error& error) {
    parser.recover(error);
    return {where, Invalid{error}};
  }
}

std::vector<Statement> parse_body(Parser& parser, std::string_view word, Location opener) {
  parser.expect_end();
  const Parser::Nested nested(parser);
  std::vector<Statement> body;
  while (parser.next_statement() && !parser.at_keyword("DYNAMIC") && !parser.at_keyword("label")) {
    if (parser.at_keyword("end")) {
      parser.take();
      return body;
    }
    body.push_back(parse_statement(parser));
  }
  throw Error(opener, fmt::format("this `{}` has no `end`", word), "put `end` after its last statement");
}

}  // namespace orrery::syntax
