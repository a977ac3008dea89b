#include "syntax/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <span>

#include "syntax/limits.hpp"

namespace orrery::syntax {
namespace {

using Kind = Token::Kind;

constexpr std::string_view kBlanks = " \t\r\f\x1A";  // DOS editors end a file with Ctrl-Z

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_in_name(char c) { return is_letter(c) || is_digit(c) || c == '$' || c == '_'; }
bool is_beyond_ascii(char c) { return static_cast<unsigned char>(c) >= 0x80; }
char at(std::string_view text, std::size_t index) { return index < text.size() ? text[index] : '\0'; }

Token run_of(Kind kind, std::string_view text, bool (*belongs)(char)) {
  return {kind, {text.begin(), std::ranges::find_if_not(text, belongs)}};
}

Token decimal(std::string_view text) {
  double value = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), value);
  return {fault == std::errc() ? Kind::Number : Kind::Stray, text.substr(0, end - text.data()), {}, value};
}

/// `&17` is octal and `&&FC2` hexadecimal.
Token based(std::string_view text) {
  const std::size_t prefix = text.starts_with("&&") ? 2 : 1;
  const std::string_view digits = run_of(Kind::Number, text.substr(prefix), is_in_name).text;
  std::uint32_t value = 0;
  const auto [end, fault] =
      std::from_chars(digits.data(), digits.data() + digits.size(), value, prefix == 2 ? 16 : 8);
  const bool valid = fault == std::errc() && end == digits.data() + digits.size();
  return {valid ? Kind::Number : Kind::Stray,
          text.substr(0, prefix + digits.size()),
          {},
          static_cast<double>(value)};
}

Token first_token(std::string_view text) {
  const char c = text[0];
  const char next = at(text, 1);
  if (is_letter(c) || (c == '$' && is_letter(next)) || (c == '_' && is_in_name(next))) {
    Token name = run_of(Kind::Name, text, is_in_name);
    if (name.text.size() > limits::kNameLength) name.kind = Kind::Stray;
    return name;
  }
  if (is_digit(c) || (c == '.' && is_digit(next))) return decimal(text);
  if (c == '&' && (is_digit(next) || next == '&')) return based(text);
  if (c == '\'' || c == '"') {
    const std::size_t close = text.find(c, 1);
    return close == std::string_view::npos ? Token{Kind::Stray, text}
                                           : Token{Kind::String, text.substr(0, close + 1)};
  }
  if (c == '|') return {Kind::Bar, text.substr(0, 1)};
  if (is_beyond_ascii(c)) return run_of(Kind::Stray, text, is_beyond_ascii);
  for (const std::string_view pair : {"<=", ">=", "<>", "==", "!=", "**"}) {
    if (text.starts_with(pair)) return {c == '<' || c == '>' ? Kind::Symbol : Kind::Stray, text.substr(0, 2)};
  }
  const bool known = std::string_view("+-*/^&=<>()[]{},;#%$").find(c) != std::string_view::npos;
  return {known ? Kind::Symbol : Kind::Stray, text.substr(0, 1)};
}

/// Two dashes start a comment where a statement could start, or before a blank. So `a--b` subtracts.
bool starts_comment(std::string_view text, std::span<const Token> line_so_far) {
  if (!text.starts_with("--")) return false;
  if (text.size() == 2 || text[2] == '-' || kBlanks.find(text[2]) != std::string_view::npos) return true;
  if (line_so_far.empty()) return true;
  const Token& last = line_so_far.back();
  const bool line_number = line_so_far.size() == 1 && last.kind == Kind::Number;
  return line_number || last.kind == Kind::Bar || last.text == "then" || last.text == "else";
}

/// Removes a line from `text`, and returns it without trailing blanks.
std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line.substr(0, line.find_last_not_of(kBlanks) + 1);
}

}  // namespace

void Lexer::scan_line(std::string_view line, Location first, std::span<const std::size_t> starts,
                      std::vector<Token>& tokens) {
  const auto locate = [&](std::size_t offset) {
    const auto piece = std::ranges::upper_bound(starts, offset) - 1;
    return Location{first.source, first.line + static_cast<int>(piece - starts.begin()),
                    static_cast<int>(offset - *piece) + 1};
  };
  const std::size_t before = tokens.size();
  std::size_t end = 0;
  for (std::size_t offset = line.find_first_not_of(kBlanks);
       offset < line.size() && !starts_comment(line.substr(offset), std::span(tokens).subspan(before));
       offset = line.find_first_not_of(kBlanks, end)) {
    Token& token = tokens.emplace_back(first_token(line.substr(offset)));
    token.where = locate(offset);
    end = offset + token.text.size();
    count(token, tokens.size() == before + 1 || tokens[tokens.size() - 2].kind == Kind::Bar);
  }
  tokens.push_back({Kind::LineEnd, line.substr(end, 0), locate(end)});
}

void Lexer::count(const Token& token, bool starts_statement) {
  statements_ += starts_statement ? 1 : 0;
  if (++tokens_ <= limits::kTokens && statements_ <= limits::kStatements) return;
  throw Error(token.where,
              tokens_ > limits::kTokens
                  ? fmt::format("the program has more than {} names, numbers and signs", limits::kTokens)
                  : fmt::format("the program has more than {} statements", limits::kStatements),
              "use arrays for what is repeated, and keep data in a file of its own");
}

std::vector<Token> Lexer::scan(const Source& source) {
  std::string_view text = source.text;
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw Error({&source, 1, 1}, "this file is in UTF-16", "save it as UTF-8");
  }
  std::vector<Token> tokens;
  std::vector<std::size_t> starts;
  for (int number = 1; !text.empty(); number += static_cast<int>(starts.size())) {
    std::string_view line = take_line(text);
    starts.assign(1, 0);
    if (line.ends_with('_')) {
      std::string& joined = joined_.emplace_back();
      for (; line.ends_with('_'); line = take_line(text)) {
        joined += line.substr(0, line.size() - 1);
        starts.push_back(joined.size());
      }
      line = joined += line;
    }
    if (!line.empty()) scan_line(line, {&source, number, 1}, starts, tokens);
  }
  return tokens;
}

}  // namespace orrery::syntax
