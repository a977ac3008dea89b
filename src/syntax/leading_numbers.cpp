#include "syntax/leading_numbers.hpp"

namespace orrery::syntax {

std::vector<Token> with_leading_numbers_kept(const std::vector<Token>& tokens) {
  using Kind = Token::Kind;
  std::vector<Token> result;
  result.reserve(tokens.size());
  bool in_solve = false;
  bool is_numbered = false;  // The last line that began outside a `solve`
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    const Token& next = tokens[i + 1 < tokens.size() ? i + 1 : i];
    const bool starts_line = i == 0 || tokens[i - 1].kind == Kind::LineEnd;
    if (starts_line && !in_solve) is_numbered = token.kind == Kind::Number;
    if (starts_line && in_solve && token.kind == Kind::Number && next.kind == Kind::Symbol) {
      const bool is_sign = next.text == "-" || next.text == "+";
      if (next.text != "(" && !(is_numbered && is_sign)) result.push_back({Kind::Bar, "|", token.where});
    }
    const bool starts_statement = starts_line || tokens[i - 1].kind == Kind::Bar ||
                                  tokens[i - 1].kind == Kind::Number || tokens[i - 1].text == "then" ||
                                  tokens[i - 1].text == "else";
    if (token.text == "solve" && next.kind == Kind::Name && starts_statement) in_solve = true;
    if (token.text == "end" || token.text == "DYNAMIC") in_solve = false;
    result.push_back(token);
  }
  return result;
}

}  // namespace orrery::syntax
