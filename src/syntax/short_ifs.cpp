#include "syntax/short_ifs.hpp"

#include <algorithm>

namespace orrery::syntax {
namespace {

using Kind = Token::Kind;

/// Whether a statement may end with it. After anything else, `else` is a variable or needs no bar.
bool may_end_statement(const Token& token) {
  if (token.kind == Kind::Name) return token.text != "then" && token.text != "else";
  return token.kind == Kind::Number || token.kind == Kind::String ||
         (token.text.size() == 1 && token.text.find_first_of(")]};%") == 0);
}

bool may_start(const std::vector<Token>& before) {
  if (before.empty()) return true;
  const Token& last = before.back();
  return last.kind == Kind::Bar || last.kind == Kind::LineEnd || last.kind == Kind::Number ||
         last.text == "then" || last.text == "else";
}

}  // namespace

std::vector<Token> with_short_ifs_completed(const std::vector<Token>& tokens) {
  const auto script =
      std::ranges::subrange(tokens.begin(), std::ranges::find(tokens, "DYNAMIC", &Token::text));
  const bool lacks_proceed =
      std::ranges::count(script, "then", &Token::text) > std::ranges::count(script, "proceed", &Token::text);
  std::vector<Token> result;
  result.reserve(tokens.size());
  struct {
    int open = 0;
    bool is_short = false;
    bool is_shell = false;
  } line;
  for (const Token& token : tokens) {
    const Token bar{Kind::Bar, "|", token.where};
    const bool divides = token.text == "else" || token.text == "proceed";
    if (divides && line.open > 0 && !line.is_shell && may_end_statement(result.back())) {
      result.push_back(bar);
      line.is_short = line.is_short || token.text == "else";
    }
    if (token.text == "then") ++line.open;
    if (token.text == "proceed") --line.open;
    // The rest of a shell's line is not ours.
    if (token.text == "sh" && (&token)[1].text != "=" && may_start(result)) line.is_shell = true;
    if (token.kind == Kind::LineEnd) {
      const bool closes = line.is_short && lacks_proceed && !line.is_shell && result.back().text != "else";
      for (; closes && line.open > 0; --line.open)
        result.insert(result.end(), {bar, {Kind::Name, "proceed", token.where}});
      line = {};
    }
    result.push_back(token);
  }
  return result;
}

}  // namespace orrery::syntax
