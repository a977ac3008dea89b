// Says what is wrong with text that is no token. Most of it is pasted from a PDF or a word processor.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "syntax/lexer.hpp"
#include "syntax/limits.hpp"

namespace orrery::syntax {
namespace {

struct Lookalike {
  std::string_view text;
  std::string_view description;
  std::string_view replacement;
  char in_windows_1252 = 0;
};

constexpr auto kLookalikes = std::to_array<Lookalike>({
    {"\u2212", "a typographic minus sign", "-"},
    {"\u2010", "a typographic hyphen, not a minus sign", "-"},
    {"\u2011", "a typographic hyphen, not a minus sign", "-"},
    {"\u00AD", "a soft hyphen, not a minus sign", "-", '\xAD'},
    {"\u2012", "a typographic dash, not a minus sign", "-"},
    {"\u2013", "a typographic dash, not a minus sign", "-", '\x96'},
    {"\u2014", "a typographic dash", "--", '\x97'},
    {"\u2018", "a typographic quote", "'", '\x91'},
    {"\u2019", "a typographic quote", "'", '\x92'},
    {"\u2032", "a prime, not a quote", "'"},
    {"\u00B4", "an accent, not a quote", "'", '\xB4'},
    {"\u201C", "a typographic quote", "\"", '\x93'},
    {"\u201D", "a typographic quote", "\"", '\x94'},
    {"\u201E", "a typographic quote", "\"", '\x84'},
    {"\u00D7", "a typographic multiplication sign", "*", '\xD7'},
    {"\u00B7", "a typographic multiplication sign", "*", '\xB7'},
    {"\u22C5", "a typographic multiplication sign", "*"},
    {"\u2217", "a typographic asterisk", "*"},
    {"\u02C6", "an accent, not the sign of a power", "^", '\x88'},
    {"\u00B2", "a superscript", "^2", '\xB2'},
    {"\u2223", "a typographic bar", "|"},
    {"\u2264", "a typographic sign", "<="},
    {"\u2265", "a typographic sign", ">="},
    {"\u2260", "a typographic sign", "<>"},
    {"\uFB00", "a ligature", "ff"},
    {"\uFB01", "a ligature", "fi"},
    {"\uFB02", "a ligature", "fl"},
    {"\u00A0", "a no-break space", " ", '\xA0'},
    {"\u202F", "a no-break space", " "},
    {"\u2002", "a typographic space", " "},
    {"\u2003", "a typographic space", " "},
    {"\u2009", "a typographic space", " "},
    {"\u200B", "an invisible space", " "},
    {kByteOrderMark, "a byte-order mark, as from files that were joined", " "},
    {"==", "not an operator", "="},
    {"!=", "not an operator", "<>"},
    {"**", "not an operator", "^"},
});

/// The character of several bytes that UTF-8 text starts with, if any.
std::string_view wide_character(std::string_view text) {
  const auto length = static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(text[0])));
  const bool is_whole = length >= 2 && length <= 4 && length <= text.size() &&
                        std::ranges::all_of(text.substr(1, length - 1), continues_character);
  return text.substr(0, is_whole ? length : 0);
}

const Lookalike* lookalike_at(std::string_view text) {
  const bool is_byte = text[0] != 0 && wide_character(text).empty();
  const auto* found = std::ranges::find_if(kLookalikes, [&](const Lookalike& known) {
    return text.starts_with(known.text) || (is_byte && text[0] == known.in_windows_1252);
  });
  return found != kLookalikes.end() ? found : nullptr;
}

Error explain(const Lookalike& lookalike, Location where) {
  return {where, fmt::format("`{}` is {}", lookalike.text, lookalike.description),
          fmt::format("write `{}` instead", lookalike.replacement)};
}

/// A word processor may have changed only the closing quote.
Error explain_open_quote(const Token& token) {
  const std::string_view quote = token.text.substr(0, 1);
  for (std::string_view rest = token.text; !rest.empty();
       rest.remove_prefix(std::max<std::size_t>(wide_character(rest).size(), 1))) {
    const Lookalike* lookalike = lookalike_at(rest);
    if (lookalike == nullptr || lookalike->replacement != quote) continue;
    Location where = token.where;
    where.column += static_cast<int>(token.text.size() - rest.size());
    return explain(*lookalike, where);
  }
  return {token.where, "this text has no closing quote", fmt::format("end it with {}", quote)};
}

}  // namespace

Error explain_stray(const Token& token) {
  const std::string_view text = token.text;
  if (const Lookalike* lookalike = lookalike_at(text)) return explain(*lookalike, token.where);
  const auto c = static_cast<unsigned char>(text[0]);
  if (c == '\'' || c == '"') return explain_open_quote(token);
  if (c == '&')
    return {token.where, "this is no octal or hexadecimal number", "they are written &17 and &&FC2"};
  if ((c >= '0' && c <= '9') || (c == '.' && text.size() > 1)) {
    return {token.where, "this number is out of range", "magnitudes reach from 1e-308 to 1e308"};
  }
  if (c < ' ' || c > '~') {
    const std::string_view wide = wide_character(text);
    return {token.where,
            wide.empty() ? fmt::format("unexpected byte 0x{:02X}", c) : fmt::format("unexpected `{}`", wide),
            "outside comments and quotes, a program is plain ASCII text"};
  }
  if (text.size() > limits::kNameLength)
    return {token.where, fmt::format("this name is longer than {} characters", limits::kNameLength)};
  return {token.where, fmt::format("unexpected `{}`", text), "a comment starts with `-- `"};
}

}  // namespace orrery::syntax
