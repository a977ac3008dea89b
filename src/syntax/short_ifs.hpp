#pragma once

#include <vector>

#include "syntax/lexer.hpp"

namespace orrery::syntax {

/// Gives `if a then x = 1 else x = 2` the bar before its `else`. Unless every `if` of the file has a
/// `proceed`, such a line is also closed at its end.
std::vector<Token> with_short_ifs_completed(const std::vector<Token>& tokens);

}  // namespace orrery::syntax
