// libSBML's trees as Math.

#include <array>
#include <charconv>

#include "document.hpp"

namespace orrery::sbml {
namespace {

std::string operator_name(const ASTNode& node) {
  switch (node.getType()) {
    // The text in a symbol is the author's choice.
    case AST_NAME_TIME: return "time";
    case AST_NAME_AVOGADRO: return "avogadro";
    case AST_FUNCTION_DELAY: return "delay";
    case AST_FUNCTION_RATE_OF: return "rateOf";
    case AST_CSYMBOL_FUNCTION: return node.getDefinitionURLString();
    case AST_POWER:
    case AST_FUNCTION_POWER: return "power";
    default: break;
  }
  // A node of Level 1 keeps that level's spelling, such as `log` for `ln`.
  const ASTNode plain(node.getType());
  const ASTNode& named = node.getType() == AST_NAME || node.getType() == AST_FUNCTION ? node : plain;
  const char* name = named.isOperator() ? named.getOperatorName() : named.getName();
  return name != nullptr ? name : "?";
}

double number_of(const ASTNode& node) {
  if (node.isInteger()) return static_cast<double>(node.getInteger());
  if (node.getType() != AST_REAL_E) return node.getReal();
  // libSBML would multiply by a power of ten, and round twice.
  std::array<char, 400> digits{};
  char* end =
      std::to_chars(digits.data(), digits.data() + 380, node.getMantissa(), std::chars_format::fixed).ptr;
  const std::string text = std::string(digits.data(), end) + 'e' + std::to_string(node.getExponent());
  double value = node.getReal();
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

}  // namespace

Math math_of(const ASTNode& node, Place place) {
  if (node.isNumber()) return {.place = place, .number = number_of(node)};
  Math math{.kind = Math::Kind::Operator, .place = place, .name = operator_name(node)};
  if (node.getType() == AST_NAME) math.kind = Math::Kind::Id;
  if (node.getType() == AST_FUNCTION) math.kind = Math::Kind::Call;
  for (unsigned i = 0; i < node.getNumChildren(); ++i)
    math.operands.push_back(math_of(*node.getChild(i), place));
  if (math.operands.size() == 1 &&
      (node.getType() == AST_FUNCTION_LOG || node.getType() == AST_FUNCTION_ROOT))
    math.operands.insert(math.operands.begin(), {.number = node.getType() == AST_FUNCTION_LOG ? 10.0 : 2.0});
  return math;
}

}  // namespace orrery::sbml
