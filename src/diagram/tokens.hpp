#pragma once

#include <string>
#include <vector>

#include "syntax/expression.hpp"
#include "syntax/lexer.hpp"

namespace orrery::diagram {

/// Bytes of a source's text.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] bool empty() const { return begin == end; }
  [[nodiscard]] std::size_t size() const { return end - begin; }
};

/// The tokens of a source. The tree locates each node by one of them, and this finds the rest of its text.
class Tokens {
 public:
  explicit Tokens(const syntax::Source& source);
  Tokens(const Tokens&) = delete;
  Tokens& operator=(const Tokens&) = delete;

  [[nodiscard]] std::size_t size() const { return tokens_.size(); }
  /// Past the end there is an empty one.
  [[nodiscard]] const syntax::Token& operator[](std::size_t index) const;
  /// The first that starts there or later.
  [[nodiscard]] std::size_t index_at(std::size_t offset) const;
  [[nodiscard]] std::size_t index_of(syntax::Location where) const { return index_at(offset_of(where)); }
  [[nodiscard]] std::size_t offset_of(syntax::Location where) const;
  [[nodiscard]] syntax::Location location_of(std::size_t offset) const;

  [[nodiscard]] Span span(std::size_t index) const { return spans_[index]; }
  [[nodiscard]] Span span_at(syntax::Location where) const { return span(index_of(where)); }
  /// Without the brackets around it.
  [[nodiscard]] Span inner(const syntax::Expr& expr) const;
  [[nodiscard]] Span outer(const syntax::Expr& expr) const;
  /// From a token up to the next bar or line end.
  [[nodiscard]] Span statement_from(std::size_t first) const;
  /// The first such word from an offset on.
  [[nodiscard]] Span next(std::string_view word, std::size_t offset) const;

  /// As it is written, on one line and without comments.
  [[nodiscard]] std::string spelling(Span span) const;
  /// Whether it is a name that is not called.
  [[nodiscard]] bool is_variable(std::size_t index) const;

  const syntax::Source& source;

 private:
  syntax::Lexer lexer_;
  std::vector<syntax::Token> tokens_;
  std::vector<Span> spans_;
  std::vector<std::size_t> partners_;  ///< The other bracket, or the token itself
  std::vector<std::size_t> lines_;     ///< Where each starts
};

}  // namespace orrery::diagram
