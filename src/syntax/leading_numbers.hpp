#pragma once

#include <vector>

#include "syntax/lexer.hpp"

namespace orrery::syntax {

/// An equation of `solve` may start with a number, as `0 = a - b` does. This puts a bar before it, so that it
/// is not taken for a line number, provided that an operator follows. Where the `solve` is numbered, a sign
/// is none.
std::vector<Token> with_leading_numbers_kept(const std::vector<Token>& tokens);

}  // namespace orrery::syntax
