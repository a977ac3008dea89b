#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "syntax/source.hpp"

namespace orrery::syntax {

struct Token {
  enum class Kind {
    Name,
    Number,
    String,  ///< The text has its quotes
    Symbol,
    Stray,  ///< Text that is no token. Notes and shell commands hold such, so only the parser objects
    Bar,
    LineEnd,
    FileEnd,
  };

  Kind kind = Kind::FileEnd;
  std::string_view text;
  Location where;
  double number = 0;

  [[nodiscard]] std::string_view unquoted() const { return text.substr(1, text.size() - 2); }
};

/// Tokens refer to the Source, and to the Lexer where it joined continued lines.
class Lexer {
 public:
  /// The tokens of each line that is not blank, closed by a LineEnd. Comments are dropped.
  std::vector<Token> scan(const Source& source);

 private:
  /// `starts` holds the offset in `line` of each physical line that it was joined from.
  void scan_line(std::string_view line, Location first, std::span<const std::size_t> starts,
                 std::vector<Token>& tokens);
  /// Throws once all the files that it has scanned pass a limit.
  void count(const Token& token, bool starts_statement);

  std::deque<std::string> joined_;
  std::size_t tokens_ = 0;
  std::size_t statements_ = 0;
};

/// Whether a byte of UTF-8 text is not the first of its character.
inline bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

/// What is wrong with a Stray token.
Error explain_stray(const Token& token);

}  // namespace orrery::syntax
