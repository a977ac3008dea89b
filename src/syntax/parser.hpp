#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "syntax/expression.hpp"
#include "syntax/lexer.hpp"
#include "syntax/operators.hpp"

namespace orrery::syntax {

/// A cursor over tokens, with the expression grammar that all statements share. No word is reserved.
class Parser {
 public:
  /// Counts one level of recursion while it lives.
  class Nested {
   public:
    explicit Nested(Parser& parser);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --parser_.nesting_; }

   private:
    Parser& parser_;
  };

  explicit Parser(std::vector<Token> tokens);

  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
  [[nodiscard]] std::size_t position() const { return position_; }
  [[nodiscard]] bool at(std::string_view text, std::size_t ahead = 0) const {
    return peek(ahead).text == text;
  }
  [[nodiscard]] bool at(Token::Kind kind, std::size_t ahead = 0) const { return peek(ahead).kind == kind; }
  [[nodiscard]] bool at_end(std::size_t ahead = 0) const;
  /// Whether `name =` or `name[...] =` follows, which is an assignment even if the name is a keyword.
  [[nodiscard]] bool at_assignment() const;
  [[nodiscard]] bool at_keyword(std::string_view word) const { return at(word) && !at_assignment(); }

  const Token& take();
  void back_up() { --position_; }
  bool accept(std::string_view text);
  /// A comma, or the semicolon that may stand for one.
  bool accept_comma() { return accept(",") || accept(";"); }
  void expect(std::string_view text);
  void expect_comma();
  /// Takes the bracket that matches `opener`.
  void close(const Token& opener);
  /// Checks that the statement is over, and takes nothing.
  void expect_end() const;
  /// Takes bars and line ends. False at the end of the file.
  bool next_statement();
  /// Takes the rest of the line, and returns it as written, less its comment.
  std::string_view skip_line();
  /// Skips a line that failed to parse. Throws `error` if there have been too many.
  void recover(const Error& error);
  /// Lets `read` take the tokens from an earlier position again, and then goes on from here.
  void reread(std::size_t position, const std::function<void()>& read);
  [[noreturn]] void fail(std::string_view expected) const;

  std::string word(std::string_view expected = "a name");
  std::string quoted();
  /// Dummy arguments, up to a semicolon or a bracket.
  std::vector<std::string> parameters();
  Expr name();
  /// A Name or an Element.
  Expr reference();
  /// A reference, or a signal within a block, such as `y.e`.
  Expr signal();
  Expr expression() { return binary(Precedence::Or); }
  std::optional<Expr> optional_expression();
  /// One or more, separated by commas or semicolons.
  std::vector<Expr> list(Expr (Parser::*item)() = &Parser::expression);
  /// `#channel,` if it is there. Sets `bare` for `##`.
  std::optional<Expr> channel(bool& bare);

  /// How the present statement is written, as the hint for errors in it.
  std::string_view form;
  /// Whether `?` is an expression, as it is in blocks and segments.
  bool admits_open_ports = false;
  /// Where the body of each procedure without arguments starts, of those so far.
  std::map<std::string, std::size_t> procedure_bodies;

 private:
  Expr binary(Precedence lowest);
  Expr prefixed(Precedence lowest);
  Expr primary();
  Expr dotted_name();
  Expr open_port();
  /// `days('...')`, as a Number that keeps its spelling as its name.
  Expr date();
  Expr bracketed(Expr expr, Expr::Kind kind);
  void grow(int operand_height, Location where);

  std::vector<Token> tokens_;
  std::size_t position_ = 0;
  std::size_t reread_ = 0;  ///< Tokens, in all
  int nesting_ = 0;
  int height_ = 0;  ///< Of the expression that was parsed last
  int faults_ = 0;
  bool has_own_history_ = false;  ///< A function or block of that name
};

}  // namespace orrery::syntax
