// The formulas of Level 1, which are text. libSBML's parser takes ids such as `Pi` and `INF` for constants.

#include <algorithm>
#include <cctype>

#include "document.hpp"
#include "syntax/limits.hpp"

namespace orrery::sbml {
namespace {

/// Goes before an id while it is parsed.
constexpr char kShield = '_';

bool is_declared(const std::string& id, const SBase& holder) {
  const Model& model = *holder.getModel();
  const auto* law = dynamic_cast<const KineticLaw*>(&holder);
  return model.getSpecies(id) != nullptr || model.getParameter(id) != nullptr ||
         model.getCompartment(id) != nullptr || model.getReaction(id) != nullptr ||
         (law != nullptr && law->getParameter(id) != nullptr);
}

bool starts_number(char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0 || c == '.'; }

/// The id or the number at the start of `text`, or else its first character.
std::string first_word(std::string_view text) {
  std::size_t length = 0;
  for (; length < text.size(); ++length) {
    const char c = text[length];
    const bool signs_exponent = (c == '+' || c == '-') && starts_number(text[0]) &&
                                (text[length - 1] == 'e' || text[length - 1] == 'E');
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '_' && c != '.' && !signs_exponent) break;
  }
  return std::string(text.substr(0, std::max<std::size_t>(length, 1)));
}

std::string shielded(std::string_view formula, const SBase& holder) {
  std::string result;
  while (!formula.empty()) {
    std::string word = first_word(formula);
    formula.remove_prefix(word.size());
    const std::size_t next = formula.find_first_not_of(" \t\r\n");
    if (starts_number(word[0])) {
      if (!decimal(word)) throw Refusal{place_of(holder), "'" + word + "' is not a number"};
      if (word.find_first_of(".eE") == std::string::npos) word += ".0";  // An integer might overflow
    } else if (next == std::string_view::npos || formula[next] != '(') {
      if (word[0] == kShield || is_declared(word, holder)) result += kShield;
    }
    result += word;
  }
  return result;
}

void unshield(Math& math) {
  if (math.kind == Math::Kind::Id && math.name.starts_with(kShield)) math.name.erase(0, 1);
  if (math.kind == Math::Kind::Call) {
    throw Refusal{math.place, "the function '" + math.name + "' is not supported",
                  "if it is one of the predefined rate laws of Level 1, write out its formula"};
  }
  for (Math& operand : math.operands) unshield(operand);
}

}  // namespace

Math math_of(const std::string& formula, const SBase& holder) {
  // libSBML recurses over the tree, which may be as high as it has operations.
  constexpr int kMost = syntax::limits::kExpressionHeight;
  const auto is_operation = [](char c) {
    return std::string_view("+-*/^(").find(c) != std::string_view::npos;
  };
  if (std::ranges::count_if(formula, is_operation) > kMost)
    throw Refusal{place_of(holder), "this formula has more than " + std::to_string(kMost) + " operations"};
  const std::unique_ptr<ASTNode> tree(SBML_parseFormula(shielded(formula, holder).c_str()));
  if (!tree) throw Refusal{place_of(holder), "this formula has a syntax error"};
  Math math = math_of(*tree, place_of(holder));
  unshield(math);
  return math;
}

}  // namespace orrery::sbml
