#include <fmt/core.h>

#include <array>
#include <charconv>
#include <utility>

#include "syntax/grammar.hpp"

namespace orrery::syntax {
namespace {

using namespace command;  // NOLINT(google-build-using-namespace): this file builds every one of them
using Node = Command::Node;

template <class T>
Node bare(Parser& /*parser*/) {
  return T{};
}

template <class T>
Node with_expression(Parser& parser) {
  return T{parser.expression()};
}

template <class T>
Node with_optional_expression(Parser& parser) {
  return T{parser.optional_expression()};
}

Node without_keyword(Parser& parser) {
  if (parser.at_assignment() || parser.at("[", 1)) {
    Expr target = parser.reference();
    parser.expect("=");
    return Assign{std::move(target), parser.expression()};
  }
  throw unknown_statement(parser, Keyword::Context::Script);
}

Node as_in_segment(Parser& parser) {
  parser.back_up();
  Statement statement = parse_statement(parser);
  if (auto* invalid = std::get_if<Invalid>(&statement.node)) return std::move(*invalid);
  if (auto* show = std::get_if<Show>(&statement.node)) return std::move(*show);
  const auto* assignment = std::get_if<Assignment>(&statement.node);
  if (assignment != nullptr && assignment->effect == Assignment::Effect::Derivative) {
    throw Error(statement.where, "a differential equation belongs in a DYNAMIC segment",
                "put `DYNAMIC` on a line above it");
  }
  return Algebra{std::move(statement)};
}

template <Declare::Type type>
Node declare(Parser& parser) {
  Declare node{type};
  do {
    Declare::Item& item = node.items.emplace_back();
    do {
      if (type == Declare::Type::Array && !parser.at("[", 1)) {
        parser.word();
        parser.fail("`[` and a size");
      }
      item.parts.push_back(parser.reference());
    } while (parser.accept("+"));
    if (item.parts.size() > 1 || parser.at("=")) {
      parser.expect("=");
      item.whole = parser.name();
    }
  } while (parser.accept_comma() && !parser.at_end());
  return node;
}

Node if_then(Parser& parser) {
  If node{parser.expression()};
  parser.expect("then");
  return node;
}

Node for_loop(Parser& parser) { return parse_for(parser); }

Node go_to(Parser& parser) {
  parser.expect("to");
  return GoTo{parser.expression()};
}

/// `(first, ...; second, ...)`, if it is there.
void signature(Parser& parser, std::vector<std::string>& first, std::vector<std::string>* second = nullptr) {
  if (!parser.at("(")) return;
  const Token& opener = parser.take();
  first = parser.parameters();
  if (second != nullptr && parser.accept(";")) *second = parser.parameters();
  parser.close(opener);
}

Node function(Parser& parser) {
  Function node{parser.peek().where, parser.word()};
  signature(parser, node.parameters);
  parser.expect("=");
  node.body = parser.expression();
  return node;
}

Node procedure(Parser& parser) {
  Procedure node{parser.word()};
  signature(parser, node.values, &node.references);
  if (node.values.empty() && node.references.empty()) parser.procedure_bodies[node.name] = parser.position();
  return node;
}

Node submodel(Parser& parser) {
  Submodel node{parser.peek().where, parser.word()};
  signature(parser, node.parameters);
  node.body = parse_body(parser, "SUBMODEL", node.where);
  return node;
}

Node block(Parser& parser) {
  Block node{parser.peek().where, parser.word()};
  signature(parser, node.inputs, &node.outputs);
  if (node.outputs.empty()) {
    throw Error(node.where, fmt::format("block '{}' has no output", node.name),
                "list outputs after a semicolon: (u; y)");
  }
  parser.admits_open_ports = true;
  node.body = parse_body(parser, "BLOCK", node.where);
  return node;
}

Node call(Parser& parser) {
  Call node{parser.word("the name of a procedure")};
  if (!parser.at("(")) return node;
  const Token& opener = parser.take();
  if (!parser.at(";") && !parser.at(")")) {
    do {
      node.values.push_back(parser.expression());
    } while (parser.accept(","));
  }
  if (parser.accept(";") && !parser.at(")")) node.references = parser.list(&Parser::name);
  parser.close(opener);
  return node;
}

Write write_list(Parser& parser) {
  Write node;
  node.channel = parser.channel(node.bare);
  while (!parser.at_end()) {
    Write::Item& item = node.items.emplace_back();
    if (parser.at(Token::Kind::String)) {
      item.content = parser.quoted();
    } else {
      if (parser.accept("$")) item.format = Write::Format::Character;
      if (parser.accept("%"))
        item.format = parser.accept("%") ? Write::Format::Hexadecimal : Write::Format::Octal;
      item.content = parser.expression();
    }
    if (!parser.at(",") && !parser.at(";")) break;
    item.separator = parser.take().text[0];
  }
  return node;
}

Node write(Parser& parser) {
  return parser.at("TABLE") && parser.at(Token::Kind::String, 1) ? parse_write_table(parser)
                                                                 : write_list(parser);
}

Node note(Parser& parser) {
  if (!parser.accept("#")) return Note{write_list(parser)};
  const auto line_number = [&] {
    if (!parser.at(Token::Kind::Number)) parser.fail("a line number");
    return parser.take().number;
  };
  Note node;
  do {
    const double first = line_number();
    node.lines.push_back({first, parser.accept("-") ? line_number() : first});
  } while (parser.accept_comma());
  return node;
}

Node input(Parser& parser) {
  bool doubled = false;
  return Input{parser.channel(doubled), parser.list(&Parser::reference)};
}

Node dump(Parser& parser) {
  bool doubled = false;
  return Dump{parser.channel(doubled)};
}

Node connect(Parser& parser) {
  Connect node{parser.quoted()};
  parser.expect("as");
  node.output = parser.accept("output");
  if (!node.output && !parser.accept("input")) parser.fail("`input` or `output`");
  node.channel = parser.expression();
  return node;
}

Node disconnect(Parser& parser) { return parser.at_end() ? Disconnect{} : Disconnect{parser.list()}; }

std::string optional_label(Parser& parser) {
  return parser.at_end() ? "" : parser.word("the label of a segment");
}

template <bool reset>
Node run(Parser& parser) {
  const bool stash = !parser.accept("*");
  return Run{optional_label(parser), reset, stash};
}

Node fft(Parser& parser) {
  const std::size_t form =
      parser.peek().text.size() == 1 ? std::string_view("FIRC").find(parser.peek().text) : 4;
  if (form >= 4) parser.fail("F, I, R or C");
  parser.take();
  parser.expect_comma();
  Fft node{static_cast<Fft::Form>(form), parser.expression()};
  while (node.arrays.size() < (node.form == Fft::Form::Real ? 4 : 2)) {
    parser.expect_comma();
    node.arrays.push_back(parser.name());
  }
  return node;
}

/// A colour or position may be joined to its letter, as in `display C7`.
Node display(Parser& parser) {
  const Token& token = parser.peek();
  const bool has_arguments = token.text.find_first_of("CNW") == 0;
  if (!has_arguments && (token.text.size() != 1 || token.text.find_first_of("012ABFQRY") != 0)) {
    parser.fail("0, 1, 2, A, B, C, F, N, Q, R, W or Y");
  }
  Display node{parser.take().text[0]};
  if (const std::string_view joined = token.text.substr(1); !joined.empty()) {
    Expr& first = node.arguments.emplace_back(Expr{.where = token.where});
    const char* const end = joined.data() + joined.size();
    if (std::from_chars(joined.data(), joined.data() + joined.size(), first.number).ptr != end) {
      first = {.kind = Expr::Kind::Name, .where = token.where, .name = std::string(joined)};
    }
  } else if (has_arguments) {
    node.arguments.push_back(parser.expression());
  }
  if (node.option == 'W' && parser.accept_comma()) node.arguments.push_back(parser.expression());
  return node;
}

template <Caption::Kind kind>
Node caption(Parser& parser) {
  return Caption{kind, write_list(parser)};
}

Node axis(Parser& parser) {
  if (parser.accept("equal")) return Axis{Axis::Which::Equal};
  if (!parser.at("x") && !parser.at("y")) parser.fail("x, y or equal");
  Axis node{parser.take().text == "x" ? Axis::Which::X : Axis::Which::Y, parser.accept("log")};
  if (parser.accept("from")) {
    node.limits.push_back(parser.expression());
    parser.expect("to");
    node.limits.push_back(parser.expression());
  }
  node.label = write_list(parser);
  return node;
}

Node replicate(Parser& parser) {
  const Location where = parser.peek().where;
  Replicate node{parser.expression()};
  const bool literal_zero = node.count.kind == Expr::Kind::Number && node.count.number == 0;
  const bool closed_at_once = parser.at("end", 1) && parser.at_end(2);
  if (!literal_zero || closed_at_once) node.body = parse_replicated(parser, where);
  return node;
}

Node housekeeping(Parser& parser, std::string replacement) {
  parser.back_up();
  Housekeeping node{parser.word(), std::move(replacement)};
  while (!parser.at_end()) parser.take();
  return node;
}

Node skipped(Parser& parser) { return housekeeping(parser, ""); }
Node editing(Parser& parser) { return housekeeping(parser, "edit and save the program in a text editor"); }
Node loading(Parser& parser) {
  return housekeeping(parser, "use `include 'file'`, or start each program with `orrery run`");
}

constexpr auto kGrammar = std::to_array<Production<Node>>({
    {"ARRAY", "ARRAY NAME[SIZE, ...], ...", declare<Declare::Type::Array>},
    {"dimension", "dimension NAME[SIZE, ...], ...", declare<Declare::Type::Array>},
    {"STATE", "STATE NAME{[SIZE, ...]}, ...", declare<Declare::Type::State>},
    {"INTEGER", "INTEGER NAME{[SIZE, ...]}, ...", declare<Declare::Type::Integer>},
    {"COMPLEX", "COMPLEX NAME{[SIZE, ...]}, ...", declare<Declare::Type::Complex>},
    {"clear", "clear", bare<Clear>},
    {"if", "if CONDITION then ... {else ...} proceed", if_then},
    {"else", "else", bare<Else>},
    {"proceed", "proceed", bare<Proceed>},
    {"for", "for NAME = FIRST to LAST {step SIZE} ... next", for_loop},
    {"next", "next", bare<Next>},
    {"while", "while CONDITION ... end while", with_expression<While>},
    {"repeat", "repeat ... until CONDITION", bare<Repeat>},
    {"until", "until CONDITION", with_expression<Until>},
    {"end", "end {while}",
     [](Parser& parser) { return parser.accept("while") ? Node(EndWhile{}) : Node(End{}); }},
    {"exit", "exit", bare<Exit>},
    {"label", "label NAME", [](Parser& parser) -> Node { return Label{parser.word()}; }},
    {"go", "go to LABEL", go_to},
    {"STOP", "STOP", bare<Stop>},
    {"FUNCTION", "FUNCTION NAME(ARGUMENT, ...) = EXPRESSION", function},
    {"PROCEDURE", "PROCEDURE NAME(VALUE, ...; VARIABLE, ...) ... end", procedure},
    {"call", "call PROCEDURE(VALUE, ...; VARIABLE, ...)", call},
    {"SUBMODEL", "SUBMODEL NAME(ARGUMENT, ...) ... end", submodel},
    {"MACRO", "MACRO NAME(ARGUMENT, ...) ... end", submodel},
    {"BLOCK", "BLOCK NAME(INPUT, ...; OUTPUT, ...) ... end", block},
    {"data", "data VALUE, ...", [](Parser& parser) -> Node { return Data{parser.list()}; }},
    {"read", "read NAME, ...", [](Parser& parser) -> Node { return Read{parser.list(&Parser::reference)}; }},
    {"restore", "restore {LABEL}", with_optional_expression<Restore>},
    {"write", "write {#CHANNEL,} ITEM; ITEM, ...", write},
    {"note", "note ITEM; ITEM, ...", note},
    {"input", "input {#CHANNEL,} NAME, ...", input},
    {"connect", "connect 'FILE' as {input or output} CHANNEL", connect},
    {"disconnect", "disconnect {CHANNEL, ...}", disconnect},
    {"drun", "drun {LABEL}", run<false>},
    {"drunr", "drunr {LABEL}", run<true>},
    {"reset", "reset", bare<Reset>},
    {"irule", "irule {NUMBER, or a NAME such as auto}", with_optional_expression<Rule>},
    {"SEED", "SEED NUMBER", with_expression<Seed>},
    {"Vector", "Vector NAME = EXPRESSION", as_in_segment},
    {"VECTOR", "VECTOR NAME = EXPRESSION", as_in_segment},
    {"DOT", "DOT NAME = VECTOR*VECTOR", as_in_segment},
    {"AVG", "AVG NAME = VECTOR*VECTOR", as_in_segment},
    {"MATRIX", "MATRIX NAME = EXPRESSION", as_in_segment},
    {"SHOW", "SHOW {ARRAY {, COLUMNS}}", as_in_segment},
    {"solve", "solve NAME, ... end", as_in_segment},
    {"FFT", "FFT {F, I, C or R}, LENGTH, X, Y {, U, V}", fft},
    {"plot", "plot X, Y {, COLOUR} {with dots, lines or steps}", parse_plot},
    {"errorbar", "errorbar X, Y, ERROR, or errorbar X, Y, BELOW, ABOVE", parse_error_bars},
    {"contour", "contour {XS, YS,} MATRIX {at LEVEL, ...}", parse_contour},
    {"figure", "figure {'TITLE'; ITEM; ...}", caption<Caption::Kind::Figure>},
    {"axis", "axis {x or y} {log} {from LOW to HIGH} {'LABEL'}, or axis equal", axis},
    {"legend", "legend {'NAME'; ITEM; ...}", caption<Caption::Kind::Legend>},
    {"heading", "heading 'TEXT'; ITEM; ...", caption<Caption::Kind::Heading>},
    {"prose", "prose 'TEXT'; ITEM; ...", caption<Caption::Kind::Prose>},
    {"display", "display OPTION", display},
    {"dump", "dump {#CHANNEL}", dump},
    {"time", "time", bare<Time>},
    {"trace", "trace", bare<Trace>},
    {"sh", "sh COMMAND", [](Parser& parser) -> Node { return Shell{std::string(parser.skip_line())}; }},
    {"REPLICATE", "REPLICATE COUNT ... end", replicate},
    {"stability", "stability {LABEL} {into ARRAY}", parse_analysis},
    {"linearize", "linearize {LABEL} A {, B, C, D from INPUT, ... to OUTPUT, ...}", parse_analysis},
    {"bode", "bode {LABEL} from INPUT to OUTPUT, or bode {LABEL} at SIGNAL", parse_analysis},
    {"steady", "steady {LABEL} {over NAME, ... with LEFT = RIGHT, ...} {into ARRAY}", parse_analysis},
    {"follow", "follow {LABEL} NAME to VALUE {into ARRAY}", parse_analysis},
    {"portrait", "portrait {LABEL} X {in [LOW, HIGH]}, Y {in [LOW, HIGH]} {into ARRAY}", parse_analysis},
    {"eigenvalues", "eigenvalues REAL, IMAGINARY of MATRIX", parse_eigenvalues},
    {"linspace", "linspace ARRAY from FIRST to LAST", parse_spacing},
    {"logspace", "logspace ARRAY from FIRST to LAST", parse_spacing},
    {"TABLE", "TABLE 'FILE' {= NAME, ...}", parse_table},
    {"GRID", "GRID NAME = 'FILE', or GRID 'FILE' = ARRAY", parse_grid},
    {"minimize", "minimize COST over NAME {in [LOW, HIGH]}, ... end", parse_study},
    {"fit", "fit RESIDUALS over NAME {in [LOW, HIGH]}, ... end", parse_study},
    {"influence", "influence OUTPUT over NAME, ... end", parse_study},
    {"histogram", "histogram ARRAY {, BINS}", parse_distribution},
    {"density", "density ARRAY {, WIDTH}", parse_distribution},
    {"ed", "", skipped},
    {"edit", "", skipped},
    {"help", "", skipped},
    {"list", "", skipped},
    {"PIC", "", skipped},
    {"auto", "", editing},
    {"erase", "", editing},
    {"keep", "", editing},
    {"save", "", editing},
    {"old", "", loading},
    {"chain", "", loading},
    {"reload", "", loading},
});

}  // namespace

std::span<const Production<Node>> script_grammar() { return kGrammar; }

Command parse_command(Parser& parser) {
  parser.admits_open_ports = false;
  const Location where = parser.peek().where;
  try {
    Command parsed{where, parse_by(script_grammar(), parser, without_keyword)};
    // A statement may follow `then` and `else` without a bar.
    if (parsed.as<If>() == nullptr && parsed.as<Else>() == nullptr) parser.expect_end();
    return parsed;
  } catch (const Error& error) {
    parser.recover(error);
    return {where, Invalid{error}};
  }
}

}  // namespace orrery::syntax
