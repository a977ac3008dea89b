#include "diagram/tokens.hpp"

#include <algorithm>

#include "syntax/open_ports.hpp"
#include "syntax/traversal.hpp"

namespace orrery::diagram {
namespace {

using syntax::Expr;
using syntax::Token;

bool is_one_of(const Token& token, std::string_view symbols) {
  return token.kind == Token::Kind::Symbol && token.text.size() == 1 &&
         symbols.find(token.text[0]) != std::string_view::npos;
}

}  // namespace

Tokens::Tokens(const syntax::Source& source) : source(source), tokens_(lexer_.scan(source)) {
  const std::string& text = source.text;
  lines_ = {text.starts_with(syntax::kByteOrderMark) ? syntax::kByteOrderMark.size() : 0};
  for (std::size_t at = 0; (at = text.find('\n', at)) != std::string::npos;) lines_.push_back(++at);
  std::vector<std::size_t> open;
  for (const Token& token : tokens_) {
    const std::size_t index = spans_.size();
    Span& span = spans_.emplace_back(Span{offset_of(token.where), offset_of(token.where)});
    // A continued line may divide a token.
    for (const char c : token.text) span.end = text.find(c, span.end) + 1;
    partners_.push_back(index);
    if (token.kind == Token::Kind::LineEnd) open.clear();
    if (is_one_of(token, "([{")) open.push_back(index);
    if (!is_one_of(token, ")]}") || open.empty()) continue;
    std::swap(partners_[index], partners_[open.back()]);
    open.pop_back();
  }
}

const Token& Tokens::operator[](std::size_t index) const {
  static const Token kNone;
  return index < tokens_.size() ? tokens_[index] : kNone;
}

std::size_t Tokens::index_at(std::size_t offset) const {
  return std::ranges::lower_bound(spans_, offset, {}, &Span::begin) - spans_.begin();
}

std::size_t Tokens::offset_of(syntax::Location where) const {
  return where.line > std::ssize(lines_) ? source.text.size() : lines_[where.line - 1] + where.column - 1;
}

syntax::Location Tokens::location_of(std::size_t offset) const {
  const auto next = std::ranges::upper_bound(lines_.begin() + 1, lines_.end(), offset);
  return {&source, static_cast<int>(next - lines_.begin()), static_cast<int>(offset - next[-1]) + 1};
}

Span Tokens::inner(const Expr& expr) const {
  std::size_t first = size();
  std::size_t last = 0;
  syntax::for_each_node(expr, [&](const Expr& node) {
    const std::size_t own = index_of(node.where);
    const bool goes_on = ((*this)[own].kind == Token::Kind::Name && is_one_of((*this)[own + 1], "([{#%") &&
                          !node.name.empty()) ||
                         (syntax::is_open_port(node) && node.name.size() > 1);
    first = std::min(first, own);
    last = std::max(last, goes_on ? own + 1 : own);
  });
  for (std::size_t i = first; i <= last; ++i) {
    first = std::min(first, partners_[i]);
    last = std::max(last, partners_[i]);
  }
  return {spans_[first].begin, spans_[last].end};
}

Span Tokens::outer(const Expr& expr) const {
  const Span span = inner(expr);
  const std::size_t before = index_at(span.begin) - 1;
  const bool is_enclosed =
      expr.parenthesized && (*this)[before].text == "(" && partners_[before] == index_at(span.end);
  return is_enclosed ? Span{spans_[before].begin, spans_[partners_[before]].end} : span;
}

Span Tokens::statement_from(std::size_t first) const {
  std::size_t last = first;
  while (tokens_[last + 1].kind != Token::Kind::Bar && tokens_[last + 1].kind != Token::Kind::LineEnd) ++last;
  return {spans_[first].begin, spans_[last].end};
}

Span Tokens::next(std::string_view word, std::size_t offset) const {
  for (std::size_t i = index_at(offset); i < size(); ++i) {
    if (tokens_[i].text == word) return spans_[i];
  }
  return {source.text.size(), source.text.size()};
}

std::string Tokens::spelling(Span span) const {
  std::string text;
  for (std::size_t i = index_at(span.begin); i < size() && spans_[i].begin < span.end; ++i) {
    if (tokens_[i].kind == Token::Kind::LineEnd) {
      if (!text.ends_with('|')) text += " |";
      continue;
    }
    if (!text.empty() && spans_[i - 1].end != spans_[i].begin) text += ' ';
    text += tokens_[i].text;
  }
  return text;
}

bool Tokens::is_variable(std::size_t index) const {
  return (*this)[index].kind == Token::Kind::Name && (*this)[index + 1].text != "(";
}

}  // namespace orrery::diagram
