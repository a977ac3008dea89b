#include "syntax/parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "syntax/date.hpp"
#include "syntax/history.hpp"
#include "syntax/limits.hpp"

namespace orrery::syntax {
namespace {

using Kind = Token::Kind;

std::string spelling(const Token& token) {
  if (token.kind == Kind::LineEnd || token.kind == Kind::FileEnd) return "the end of the line";
  return token.kind == Kind::String ? "quoted text" : fmt::format("`{}`", token.text);
}

bool touch(const Token& first, const Token& second) {
  return first.text.data() + first.text.size() == second.text.data();
}

std::string_view closer_of(const Token& opener) {
  if (opener.text == "(") return ")";
  return opener.text == "[" ? "]" : "}";
}

}  // namespace

Parser::Nested::Nested(Parser& parser) : parser_(parser) {
  if (parser.nesting_ == limits::kNesting) {
    throw Error(parser.peek().where, fmt::format("this is nested more than {} deep", limits::kNesting),
                "split it into several statements");
  }
  ++parser.nesting_;
}

Parser::Parser(std::vector<Token> tokens) : tokens_(std::move(tokens)) {
  tokens_.push_back({Kind::FileEnd, {}, tokens_.empty() ? Location{} : tokens_.back().where});
  const auto defines_history = [](const Token& first, const Token& second) {
    return second.text == "history" && (first.text == "FUNCTION" || first.text == "BLOCK");
  };
  has_own_history_ = std::ranges::adjacent_find(tokens_, defines_history) != tokens_.end();
}

const Token& Parser::peek(std::size_t ahead) const {
  return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

bool Parser::at_end(std::size_t ahead) const {
  return at(Kind::Bar, ahead) || at(Kind::LineEnd, ahead) || at(Kind::FileEnd, ahead);
}

bool Parser::at_assignment() const {
  std::size_t ahead = 1;
  if (at("[", ahead)) {
    int depth = 0;
    do {
      if (at("[", ahead)) ++depth;
      if (at("]", ahead)) --depth;
    } while (!at_end(++ahead) && depth > 0);
  }
  return at(Kind::Name) && at("=", ahead);
}

const Token& Parser::take() {
  const Token& token = peek();
  if (token.kind != Kind::FileEnd) ++position_;
  return token;
}

bool Parser::accept(std::string_view text) {
  if (!at(text)) return false;
  take();
  return true;
}

void Parser::expect(std::string_view text) {
  if (!accept(text)) fail(fmt::format("`{}`", text));
}

void Parser::expect_comma() {
  if (!accept_comma()) fail("`,`");
}

void Parser::close(const Token& opener) {
  const std::string_view closer = closer_of(opener);
  if (accept(closer)) return;
  if (!at_end())
    fail(fmt::format("`{}` to close the `{}` in column {}", closer, opener.text, opener.where.column));
  throw Error(opener.where, fmt::format("this `{}` has no matching `{}`", opener.text, closer),
              fmt::format("add `{}`, or end the line with `_` to continue it", closer));
}

void Parser::expect_end() const {
  if (at_end()) return;
  if (at(Kind::Stray)) throw explain_stray(peek());
  const bool is_in_exponent = (at("e") || at("E")) && at(Kind::Stray, 1);
  if (is_in_exponent) throw explain_stray(peek(1));
  if (at(")") || at("]") || at("}")) {
    throw Error(peek().where, fmt::format("this {} closes nothing", spelling(peek())),
                "remove it, or add its opener");
  }
  throw Error(peek().where, fmt::format("unexpected {}", spelling(peek())),
              "a product needs `*`, a second statement `|`, and a comment `-- `");
}

bool Parser::next_statement() {
  while (at(Kind::Bar) || at(Kind::LineEnd)) take();
  return !at(Kind::FileEnd);
}

std::string_view Parser::skip_line() {
  const char* const first = peek().text.data();
  const char* last = first;
  while (!at(Kind::LineEnd) && !at(Kind::FileEnd)) {
    const Token& token = take();
    if (token.kind != Kind::Bar) last = token.text.data() + token.text.size();
  }
  return {first, last};
}

void Parser::recover(const Error& error) {
  if (++faults_ > limits::kFaultyLines) throw Error(error);
  skip_line();
}

void Parser::reread(std::size_t position, const std::function<void()>& read) {
  if (reread_ > limits::kTokens)
    throw Error(peek().where,
                fmt::format("calls expand past the limit of {} names, numbers and signs", limits::kTokens));
  const std::size_t here = std::exchange(position_, position);
  const auto come_back = [&] { reread_ += std::exchange(position_, here) - position; };
  try {
    read();
  } catch (const Error&) {
    come_back();
    throw;
  }
  come_back();
}

void Parser::fail(std::string_view expected) const {
  if (at(Kind::Stray)) throw explain_stray(peek());
  throw Error(peek().where, fmt::format("expected {}, but found {}", expected, spelling(peek())),
              form.empty() ? "" : fmt::format("the form is `{}`", form));
}

std::string Parser::word(std::string_view expected) {
  if (!at(Kind::Name)) fail(expected);
  return std::string(take().text);
}

std::string Parser::quoted() {
  if (!at(Kind::String)) fail("a file name in quotes");
  return std::string(take().unquoted());
}

std::vector<std::string> Parser::parameters() {
  std::vector<std::string> names;
  if (at(";") || at(")")) return names;
  std::set<std::string_view> seen;
  do {
    if (!seen.insert(peek().text).second) {
      throw Error(peek().where, fmt::format("'{}' is in this list twice", peek().text), "rename one of them");
    }
    names.push_back(word());
  } while (accept(","));
  return names;
}

Expr Parser::name() {
  height_ = 1;
  return {.kind = Expr::Kind::Name, .where = peek().where, .name = word()};
}

Expr Parser::reference() {
  Expr target = name();
  return at("[") ? bracketed(std::move(target), Expr::Kind::Element) : target;
}

Expr Parser::dotted_name() {
  Expr expr = name();
  while (at(".") && at(Kind::Name, 1) && touch(tokens_[position_ - 1], peek()) && touch(peek(), peek(1))) {
    take();
    expr.name += '.' + word();
  }
  return expr;
}

Expr Parser::signal() { return at(".", 1) ? dotted_name() : reference(); }

Expr Parser::open_port() {
  height_ = 1;
  const Token& mark = take();
  Expr port{.where = mark.where, .name = '?' + (at(Kind::Name) && touch(mark, peek()) ? word() : "")};
  // Subscripts and shifts are kept for the next wire.
  return port.name.size() > 1 && (at("[") || at("{")) ? bracketed(std::move(port), Expr::Kind::Number) : port;
}

std::optional<Expr> Parser::optional_expression() {
  if (at_end()) return std::nullopt;
  return expression();
}

std::vector<Expr> Parser::list(Expr (Parser::*item)()) {
  std::vector<Expr> items;
  do {
    items.push_back((this->*item)());
  } while (accept_comma() && !at_end());
  return items;
}

std::optional<Expr> Parser::channel(bool& bare) {
  if (!accept("#")) return std::nullopt;
  bare = accept("#");
  Expr number = expression();
  if (!at_end()) expect_comma();
  return number;
}

void Parser::grow(int operand_height, Location where) {
  height_ = operand_height + 1;
  if (height_ > limits::kExpressionHeight) {
    throw Error(where,
                fmt::format("this expression chains more than {} operations", limits::kExpressionHeight),
                "split it into several statements, or use DOT on arrays");
  }
}

Expr Parser::binary(Precedence lowest) {
  const Nested nested(*this);
  Expr left = prefixed(lowest);
  for (bool compared = false;;) {
    const auto* found = std::ranges::find(kBinaryOperators, peek().text, &BinaryOperator::spelling);
    if (found == kBinaryOperators.end() || found->precedence < lowest) return left;
    const Precedence level = found->precedence;
    Expr operation{.kind = found->kind, .where = take().where};
    if (std::exchange(compared, level == Precedence::Comparison) && compared) {
      throw Error(operation.where, "comparisons do not chain", "write `a < b and b < c`");
    }
    const int left_height = height_;
    operation.operands.reserve(2);
    operation.operands.push_back(std::move(left));
    operation.operands.push_back(binary(level == Precedence::Power ? level : tighter(level)));
    grow(std::max(left_height, height_), operation.where);
    left = std::move(operation);
  }
}

/// As in Fortran, a leading sign takes in the whole term, so `-A*x` keeps its matrix product together.
Expr Parser::prefixed(Precedence lowest) {
  const Precedence signed_level = std::max(lowest, Precedence::Product);
  if (accept("+")) return binary(signed_level);
  const bool negation = at("not") && (at(Kind::Name, 1) || at(Kind::Number, 1) || at("(", 1) || at("?", 1));
  if (!negation && !at("-")) return primary();
  Expr operation{.kind = negation ? Expr::Kind::Not : Expr::Kind::Negate, .where = take().where};
  operation.operands.push_back(binary(negation ? std::max(lowest, Precedence::Not) : signed_level));
  grow(height_, operation.where);
  return operation;
}

Expr Parser::primary() {
  if (at(Kind::Number)) {
    height_ = 1;
    const Token& token = take();
    return {.where = token.where, .number = token.number};
  }
  if (at("(")) {
    const Token& opener = take();
    Expr inner = expression();
    close(opener);
    inner.parenthesized = true;
    return inner;
  }
  if (at("[")) return bracketed({.where = peek().where}, Expr::Kind::Complex);
  if (admits_open_ports && at("?")) return open_port();
  if (at(Kind::Name) && at(".", 1)) return dotted_name();
  if (!at(Kind::Name)) fail("a number, a name or `(`");
  if (at("days") && at("(", 1) && at(Kind::String, 2)) return date();
  Expr expr = name();
  if (at("(")) {
    Expr call = bracketed(std::move(expr), Expr::Kind::Call);
    if (call.name != "history" || call.operands.size() != 1 || has_own_history_) return call;
    expr = {.kind = Expr::Kind::Name, .where = call.where, .name = history_name(to_string(call.operands[0]))};
  }
  if (at("[")) return bracketed(std::move(expr), Expr::Kind::Element);
  if (at("{")) return bracketed(std::move(expr), Expr::Kind::Shift);
  if (accept("#")) {
    expr.kind = Expr::Kind::Row;
  } else if (accept("%")) {
    expr.kind = Expr::Kind::Transpose;
  }
  return expr;
}

Expr Parser::date() {
  const Location where = take().where;
  const Token& opener = take();
  const Token& text = take();
  close(opener);
  height_ = 1;
  const std::optional<DateText> read = read_date(text.unquoted());
  if (const std::optional<double> days = read ? read->only_value() : std::nullopt)
    return {.where = where, .number = *days, .name = fmt::format("days({})", text.text)};
  throw Error(text.where,
              read && read->exists() ? fmt::format("the day and month of {} cannot be told apart", text.text)
                                     : fmt::format("{} is not a date", text.text),
              "put the year first, as in days('2024-03-01') or days('2024-03-01 12:30')");
}

Expr Parser::bracketed(Expr expr, Expr::Kind kind) {
  const Token& opener = take();
  expr.kind = kind;
  int height = 0;
  if (kind != Expr::Kind::Call || !at(")")) {
    do {
      expr.operands.push_back(expression());
      height = std::max(height, height_);
    } while (accept_comma());
  }
  close(opener);
  if (kind == Expr::Kind::Complex && expr.operands.size() != 2) {
    throw Error(expr.where, "square brackets alone make a complex number, as in [3, 4]",
                "group with `(` and `)`");
  }
  grow(height, expr.where);
  return expr;
}

}  // namespace orrery::syntax
