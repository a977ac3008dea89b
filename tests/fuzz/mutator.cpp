// Changing bytes seldom leaves a program that parses. These mutations change tokens and lines, and so reach
// the stages after the parser.

#include <algorithm>
#include <array>
#include <random>
#include <span>
#include <vector>

#include "syntax/lexer.hpp"
#include "syntax/program.hpp"
#include "target.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace orrery::fuzz {
namespace {

using Kind = syntax::Token::Kind;

constexpr auto kNumbers = std::to_array<std::string_view>(
    {"0",          "1",    "2",    "3",       "(-1)",  "0.5",      "(-0.5)",    "7",
     "48",         "64",   "65",   "1000",    "1e6",   "1e-9",     "1e-320",    "2147483648",
     "4294967296", "1e15", "1e19", "(-1e19)", "1e308", "(-1e308)", "(1e308*9)", "(1e308*9*0)"});
constexpr auto kNames =
    std::to_array<std::string_view>({"t", "TMAX", "NN", "MM", "DT", "DTMAX", "ERMAX", "ERABS", "scale",
                                     "iRow", "delta_t", "replica", "eof", "j"});
constexpr auto kOperators =
    std::to_array<std::string_view>({"+", "-", "*", "/", "^", "&", "<", ">=", "=", " and ", " or ", ","});
constexpr auto kFiles = std::to_array<std::string_view>({"'table.csv'", "'grid.asc'", "'out'", "''"});
// In these forms, @ is the operand that they replace, and ? is any other.
constexpr auto kOperands = std::to_array<std::string_view>({"@[?]",
                                                            "@[?, ?]",
                                                            "@{?}",
                                                            "@%",
                                                            "@#",
                                                            "(@*?)",
                                                            "(@ + ?)",
                                                            "(@/?)",
                                                            "(@^?)",
                                                            "(@ > ?)",
                                                            "(-@)",
                                                            "[@, ?]",
                                                            "ran()",
                                                            "gauss()",
                                                            "white()",
                                                            "sqrt(@)",
                                                            "swtch(@)",
                                                            "floor(@)",
                                                            "mod(@, ?)",
                                                            "comp(@, ?, ?)",
                                                            "mean(@)",
                                                            "max(@)",
                                                            "sd(@)",
                                                            "sum(@)",
                                                            "size(@)",
                                                            "quantile(@, ?)",
                                                            "covariance(@, ?)",
                                                            "density(@, ?)",
                                                            "histogram(@, ?, ?)",
                                                            "slice(@, ?, ?)",
                                                            "delayed(@, ?)",
                                                            "interp(@, ?, ?)",
                                                            "func1(@; ?)",
                                                            "func2(@, ?; ?, ?, ?)",
                                                            "Delay(@, ?)",
                                                            "Integral(@, ?)",
                                                            "LowPass(@, ?, ?)",
                                                            "MovingAverage(@, ?, ?)",
                                                            "TransferFunction(@, ?, ?)",
                                                            "$In(@)"});
constexpr auto kLines = std::to_array<std::string_view>({"@ = ?",
                                                         "@ = ?",
                                                         "d/dt @ = ?",
                                                         "Vector @ = ?",
                                                         "Vectr d/dt @ = ?",
                                                         "MATRIX @ = ?",
                                                         "ARRAY @[?]",
                                                         "STATE @[?, ?]",
                                                         "REPLICATE ? | @ = ? | end",
                                                         "REPLICATE 70 | @ = ran() | end",
                                                         "REPLICATE 0",
                                                         "drun",
                                                         "reset",
                                                         "clear",
                                                         "stability",
                                                         "irule stiff",
                                                         "irule 15",
                                                         "irule 3",
                                                         "irule rk8",
                                                         "irule 4",
                                                         "OUT",
                                                         "step",
                                                         "when @ > ? | @ = ? | end",
                                                         "every ? | @ = ? | end",
                                                         "minimize ? over @ | drunr | end",
                                                         "fit ? over @ | drunr | end"});

class Mutator {
 public:
  Mutator(std::string text, unsigned seed) : source_{"", std::move(text)}, random_(seed) {
    std::ranges::replace(source_.text, '\xFF', ' ');  // The lexer refuses UTF-16
    for (const syntax::Token& token : lexer_.scan(source_)) {
      const bool is_in_text = !token.text.empty() &&
                              std::less_equal()(source_.text.c_str(), token.text.data()) &&
                              std::less()(token.text.data(), source_.text.c_str() + source_.text.size());
      if (!is_in_text) continue;  // It is on a continued line
      tokens_.push_back(token);
      if (token.kind == Kind::Name && !is_keyword(token.text)) names_.push_back(token.text);
    }
  }

  [[nodiscard]] bool can_mutate() const { return !names_.empty(); }

  std::string mutated() {
    const syntax::Token& token = pick(tokens_);
    const std::string_view line = line_of(token.text);
    switch (random_() % 10) {
      case 0: return replaced(line, "");
      case 1: return replaced(line.substr(0, 0), line_of(pick(tokens_).text));
      case 2: return replaced(line.substr(0, 0), filled(pick(kLines), name()) + '\n');
      case 3: return replaced(line.substr(0, 0), statement() + '\n');
      default: return replaced(token.text, other_than(token));
    }
  }

  /// With some lines of `donor` put in.
  std::string crossed_with(Mutator& donor) {
    const std::string_view first = donor.line_of(donor.pick(donor.tokens_).text);
    const std::string_view rest(first.begin(), std::string_view(donor.source_.text).end());
    const std::size_t end = rest.find('\n', random_() % 2 == 0 ? 0 : random_() % 200);
    return replaced(line_of(pick(tokens_).text).substr(0, 0), std::string(rest.substr(0, end)) + '\n');
  }

 private:
  static const std::vector<syntax::Keyword>& keywords() {
    static const std::vector<syntax::Keyword> all = syntax::keywords();
    return all;
  }
  static bool is_keyword(std::string_view word) {
    return word == "d" || word == "dt" || word == "to" || word == "then" ||
           std::ranges::find(keywords(), word, &syntax::Keyword::word) != keywords().end();
  }

  template <class Choices>
  const typename Choices::value_type& pick(const Choices& choices) {
    return choices[random_() % choices.size()];
  }
  std::string_view name() { return random_() % 8 == 0 ? pick(kNames) : pick(names_); }
  std::string_view operand() { return random_() % 3 == 0 ? pick(kNumbers) : name(); }

  std::string filled(std::string_view form, std::string_view subject) {
    std::string text;
    for (const char& c : form) text += c == '@' ? subject : c == '?' ? operand() : std::string_view(&c, 1);
    return text;
  }

  /// Any keyword, with the operands that the form in its grammar asks for.
  std::string statement() {
    const syntax::Keyword& keyword = pick(keywords());
    const syntax::Source form{
        "", std::string(keyword.form.substr(keyword.form.empty() ? 0 : keyword.word.size()))};
    std::string text(keyword.word);
    syntax::Lexer lexer;
    bool is_left_out = false;
    for (const syntax::Token& part : lexer.scan(form)) {
      if (part.text == "{") is_left_out = random_() % 2 == 0;
      if (part.text == "}") is_left_out = false;
      if (is_left_out || part.text.find_first_of("{}.") != std::string_view::npos) continue;
      const bool is_placeholder = part.kind == Kind::Name && part.text[0] <= 'Z';
      text.append(part.text == "end" ? "\n" : " ");
      text.append(part.kind == Kind::String ? pick(kFiles) : is_placeholder ? operand() : part.text);
    }
    return text;
  }

  std::string other_than(const syntax::Token& token) {
    if (token.kind == Kind::String) return std::string(pick(kFiles));
    if (token.kind == Kind::Symbol) return std::string(pick(kOperators));
    if (is_keyword(token.text)) return std::string(pick(keywords()).word);
    if (random_() % 3 == 0) return filled(pick(kOperands), token.text);
    return std::string(token.kind == Kind::Number && random_() % 4 != 0 ? pick(kNumbers) : operand());
  }

  [[nodiscard]] std::string_view line_of(std::string_view part) const {
    const std::string_view text = source_.text;
    const std::size_t first = text.rfind('\n', part.data() - text.data()) + 1;
    return text.substr(first, std::min(text.find('\n', first), text.size()) + 1 - first);
  }

  [[nodiscard]] std::string replaced(std::string_view part, std::string_view replacement) const {
    return std::string(source_.text).replace(part.data() - source_.text.data(), part.size(), replacement);
  }

  syntax::Source source_;
  syntax::Lexer lexer_;
  std::vector<syntax::Token> tokens_;
  std::vector<std::string_view> names_;
  std::minstd_rand random_;
};

std::size_t deliver(std::string_view text, std::uint8_t* out, std::size_t room) {
  return std::ranges::copy(text.substr(0, room), out).out - out;
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                               unsigned seed) {
  if (seed % 8 == 0) return LLVMFuzzerMutate(data, size, room);
  Mutator mutator(text_of(data, size), seed);
  return mutator.can_mutate() ? deliver(mutator.mutated(), data, room) : LLVMFuzzerMutate(data, size, room);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const std::uint8_t* data, std::size_t size,
                                                 const std::uint8_t* other, std::size_t other_size,
                                                 std::uint8_t* out, std::size_t room, unsigned seed) {
  Mutator mutator(text_of(data, size), seed);
  Mutator donor(text_of(other, other_size), seed + 1);
  return mutator.can_mutate() && donor.can_mutate() ? deliver(mutator.crossed_with(donor), out, room) : 0;
}

}  // namespace orrery::fuzz
