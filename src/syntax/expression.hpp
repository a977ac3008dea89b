#pragma once

#include <string>
#include <vector>

#include "syntax/source.hpp"

namespace orrery::syntax {

/// One expression grammar serves the script, segments and blocks.
struct Expr {
  enum class Kind {
    Number,
    Name,
    Call,       ///< name(operands); `;` separates arguments like `,`
    Element,    ///< name[operands]
    Shift,      ///< name{operands}: a distance for each axis, and perhaps the kind of edge
    Row,        ///< name#
    Transpose,  ///< name%
    Complex,    ///< [real, imaginary]
    Negate,
    Not,
    Add,
    Subtract,
    Multiply,  ///< Groups to the left; the model finds matrix products by shape
    Divide,
    Power,
    Meet,  ///< u & v, the outer minimum
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    Equal,
    NotEqual,
    And,
    Or,
  };

  Kind kind = Kind::Number;
  Location where;
  double number = 0;
  std::string name;
  std::vector<Expr> operands;
  bool parenthesized = false;
};

/// The expression as a user would write it, for legends and messages.
std::string to_string(const Expr& expr);
/// The same for the equation whose sides are those of a difference.
std::string to_equation(const Expr& difference);

}  // namespace orrery::syntax
