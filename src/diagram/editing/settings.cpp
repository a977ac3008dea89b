// What is typed into a part: parameters, gains, formulas, signs and the first lines of sections.

#include <fmt/core.h>

#include "diagram/editing/steps.hpp"
#include "model/store.hpp"
#include "syntax/parser.hpp"
#include "syntax/traversal.hpp"

namespace orrery::diagram {
namespace {

using syntax::Expr;
using Kind = Part::Kind;
using Op = Expr::Kind;

/// Text that the user has typed, which must stay within one statement.
struct Typed {
  explicit Typed(const std::string& text) : source{"", text}, tokens(source) {
    const std::size_t last = text.find_last_not_of(" \t");
    if (tokens.size() < 2) refuse("type a value");
    if (tokens.statement_from(0).end != last + 1 || text[last] == '_' ||
        tokens[0].kind == syntax::Token::Kind::Bar)
      refuse("type one expression, without a bar or a comment");
  }

  [[nodiscard]] std::string text() const { return tokens.spelling(tokens.statement_from(0)); }

  [[nodiscard]] Expr expression() const {
    syntax::Lexer lexer;
    syntax::Parser parser(lexer.scan(source));
    parser.admits_open_ports = true;
    Expr expr = parser.expression();
    parser.expect_end();
    return expr;
  }

  /// In brackets, if it would not hold together as an operand of that part.
  [[nodiscard]] std::string within(Kind host) const {
    const Expr expr = expression();
    const bool is_factor =
        expr.parenthesized || !expr.name.empty() || expr.kind == Op::Number || expr.kind == Op::Power;
    const bool is_term = is_factor || expr.kind == Op::Multiply || expr.kind == Op::Divide;
    const bool needs_factor = host == Kind::Gain || host == Kind::Product || host == Kind::Formula;
    const bool holds = host == Kind::Sum ? is_term : (is_factor && expr.kind != Op::Power) || !needs_factor;
    return holds ? text() : '(' + text() + ')';
  }

  syntax::Source source;
  Tokens tokens;
};

/// At the separators that are outside brackets.
std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> items(1);
  int depth = 0;
  for (const char c : text) {
    depth += c == '(' || c == '[' ? 1 : (c == ')' || c == ']' ? -1 : 0);
    if (c == separator && depth == 0) {
      items.emplace_back();
    } else {
      items.back() += c;
    }
  }
  std::erase_if(items,
                [](const std::string& item) { return item.find_first_not_of(' ') == std::string::npos; });
  return items;
}

bool is_list(const std::string& text) { return text.starts_with('[') && text.ends_with(']'); }

/// Elements are separated by commas or else by blanks, and rows by semicolons.
std::string declaration_of(const std::string& name, const std::string& list) {
  const std::vector<std::string> rows = split(list.substr(1, list.size() - 2), ';');
  const bool is_matrix = list.find(';') != std::string::npos;
  std::string elements;
  std::size_t columns = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::vector<std::string> row = split(rows[i], list.find(',') != std::string::npos ? ',' : ' ');
    if (i > 0 && row.size() != columns) refuse("the rows of a matrix must be equally long");
    columns = row.size();
    for (std::size_t k = 0; k < columns; ++k) {
      elements += fmt::format(" | {}[{}{}] = {}", name, is_matrix ? fmt::format("{}, ", i + 1) : "", k + 1,
                              Typed(row[k]).within(Kind::Block));
    }
  }
  if (columns == 0) refuse("a list needs an element");
  return fmt::format("ARRAY {}[{}{}]{}", name, is_matrix ? fmt::format("{}, ", rows.size()) : "", columns,
                     elements);
}

/// Late enough for the constants that its elements may use, but where it runs once, before any run.
std::size_t place_for_arrays(const Draft& draft) {
  using namespace syntax::command;
  const syntax::Program& program = draft.catalogue().program;
  const auto next = std::ranges::find_if(program.script, [&](const syntax::Command& command) {
    const bool is_preparation = command.as<Assign>() != nullptr || command.as<Declare>() != nullptr ||
                                command.as<Data>() != nullptr || command.as<Read>() != nullptr ||
                                command.as<Clear>() != nullptr || command.as<Rule>() != nullptr ||
                                command.as<syntax::Block>() != nullptr ||
                                command.as<syntax::Function>() != nullptr;
    return !is_preparation && command.where.source == &draft.tokens().source;
  });
  if (next != program.script.end()) return draft.tokens().offset_of(next->where);
  return draft.sheet().is_segment ? draft.start_of_line(0) : draft.sheet().span.begin;
}

void declare(Draft& draft, const std::string& name, const std::string& list) {
  const std::size_t place = place_for_arrays(draft);
  draft.insert_line(place, draft.indentation(place), declaration_of(name, list));
  draft.commit();
  if (draft.catalogue().array(name) == nullptr)
    refuse(
        "a list is worked out once, but a variable in this one changes; fill an array in the script before "
        "each run");
}

void set_input(Draft& draft, Mark mark, int port, const std::string& text) {
  if (port >= std::ssize(draft[mark].inputs)) refuse("there is no such input");
  if (text.empty()) return feed(draft, mark, port, "?");
  const Input& input = draft[mark].inputs[port];
  if (!is_list(text)) return feed(draft, mark, port, Typed(text).within(draft[mark].kind));
  const Tokens& tokens = draft.tokens();
  const std::string name = input.mentions.empty() ? "" : tokens.spelling(input.mentions[0].name);
  const ListedArray* array = draft.catalogue().array(name);
  int uses = 0;
  for (std::size_t i = 0; array != nullptr && i < tokens.size(); ++i) {
    const std::size_t at = tokens.span(i).begin;
    uses += tokens[i].text == name && (at < array->span.begin || at >= array->span.end) ? 1 : 0;
  }
  if (uses != 1) {
    const bool has_name = draft[mark].kind == Kind::Block && !input.label.empty();
    return feed(draft, mark, port, declared(draft, text, has_name ? std::string(input.label) : "list"));
  }
  draft.replace(array->span, declaration_of(name, text));
  draft.commit();
  if (draft.catalogue().array(name) != nullptr) return;
  // Its variables may be set further down.
  const std::size_t at = draft.plain().find(declaration_of(name, text));
  draft.erase_statement({at, at + declaration_of(name, text).size()});
  declare(draft, name, text);
}

void set_gain(Draft& draft, Mark mark, const std::string& text) {
  const std::string name = declared(draft, text, "gains");
  const Typed typed(name);
  const Expr value = typed.expression();
  const Part& gain = draft[mark];
  const Kind host = gain.is_nested() ? draft.sheet().parts[gain.host].kind : Kind::Block;
  const bool leads = gain.factor.empty() || gain.factor.begin == gain.span.begin;
  const bool may_be_negative =
      leads && value.kind == Op::Negate && (host == Kind::Block || host == Kind::Function);
  const std::string factor = may_be_negative ? typed.text() : typed.within(leads ? Kind::Sum : Kind::Gain);
  if (!gain.factor.empty()) {
    draft.replace(gain.factor, factor);
  } else {
    // `-a*b` must not become one product.
    const Mention& input = gain.inputs[0].mentions[0];
    const Kind source =
        gain.inputs[0].is_nested ? draft.sheet().parts[gain.inputs[0].source.part].kind : Kind::Block;
    const bool needs_brackets = source != Kind::Block && source != Kind::Function;
    MarkedText times = "*";
    times.mark(0) = mark;
    const MarkedText product =
        factor + times + (needs_brackets ? "(" + draft.piece(input.name) + ")" : draft.piece(input.whole));
    const bool is_bare_factor = host == Kind::Product && gain.bracketed.size() == gain.span.size();
    draft.replace(gain.span, is_bare_factor || host == Kind::Gain ? "(" + product + ")" : product);
  }
  draft.commit();
}

void set_signs(Draft& draft, Mark mark, std::string signs) {
  std::erase(signs, ' ');
  const bool is_sum = draft[mark].kind == Kind::Sum;
  if (signs.size() < 2 || signs.find_first_not_of(is_sum ? "+-" : "*/") != std::string::npos ||
      signs[0] == '/')
    refuse(is_sum ? "give a sign for each of two or more inputs, as in +-"
                  : "give * and then * or / for each other input");
  for (std::size_t i = signs.size(); i < draft[mark].inputs.size(); ++i) {
    const Input& input = draft[mark].inputs[i];
    if (input.is_nested) hoist(draft, draft.mark(input.source.part));
  }
  const Part& part = draft[mark];
  const auto end_of = [&](std::size_t input) { return part.inputs[input].mentions[0].whole.end; };
  if (signs.size() < part.inputs.size()) draft.replace({end_of(signs.size() - 1), part.span.end}, "");
  for (std::size_t i = 0; i < signs.size(); ++i) {
    if (i >= part.inputs.size()) {
      draft.insert(part.span.end, fmt::format("{0}{1}{0}?", is_sum ? " " : "", signs[i]));
    } else if (signs[i] != part.setting[i]) {
      MarkedText sign = i == 0 && signs[i] == '+' ? "" : std::string(1, signs[i]);
      if (i > 0) sign.mark(0) = mark;
      draft.replace(part.signs[i], sign);
    }
  }
  draft.commit();
}

bool is_known(const Draft& draft, const std::string& name) {
  const auto defines_it = [&](const Part& part) {
    return std::ranges::count(part.outputs, name, &Output::signal) > 0;
  };
  if (model::Store::is_system(name) || name == "delta_t" || name == "replica" || name == "PI" ||
      draft.sheet().is_segment || std::ranges::any_of(draft.sheet().parts, defines_it))
    return true;
  // The script's variables are those that it names outside its blocks, and those that this one reads already.
  const Catalogue& catalogue = draft.catalogue();
  for (const syntax::Command& command : catalogue.program.script) {
    const Tokens& tokens = catalogue.tokens(*command.where.source);
    const std::size_t first = tokens.index_of(command.where);
    const auto* block = command.as<syntax::Block>();
    if (command.as<syntax::Function>() != nullptr || (block != nullptr && block->name != draft.sheet().name))
      continue;
    const std::size_t end = block != nullptr ? draft.sheet().span.end : tokens.statement_from(first).end;
    for (std::size_t i = first; i < tokens.index_at(end); ++i) {
      if (tokens[i].text == name && tokens[i - 1].text != "?") return true;
    }
  }
  return false;
}

/// Names that mean nothing yet become ports.
void set_formula(Draft& draft, Mark mark, const std::string& text) {
  std::string formula = Typed(declared(draft, text, "list")).text();
  const Typed typed(formula);
  std::set<std::size_t, std::greater<>> ports;
  syntax::for_each_node(typed.expression(), [&](const Expr& node) {
    if (node.kind == Op::Name && !is_known(draft, node.name))
      ports.insert(typed.tokens.offset_of(node.where));
  });
  const Part& part = draft[mark];
  for (const std::size_t offset : part.kind == Kind::Constant ? decltype(ports)() : ports)
    formula.insert(offset, 1, '?');
  const bool is_bare = part.is_nested() && part.bracketed.size() == part.span.size();
  draft.replace(part.span, is_bare ? Typed(formula).within(draft.sheet().parts[part.host].kind) : formula);
  draft.commit();
}

}  // namespace

std::string declared(Draft& draft, const std::string& text, const std::string& stem) {
  if (!is_list(text)) return text;
  std::string name = draft.fresh_name(stem);
  declare(draft, name, text);
  return name;
}

void set(Draft& draft, Mark mark, int port, const std::string& text) {
  const Part& part = draft[mark];
  if (port >= 0 && !part.is_opaque) return set_input(draft, mark, port, text);
  if (part.setting.empty() || port >= 0) refuse("this part is changed in the text");
  if (part.kind == Kind::Gain) return set_gain(draft, mark, text);
  if (part.kind == Kind::Sum || part.kind == Kind::Product) return set_signs(draft, mark, text);
  if (!part.is_opaque) return set_formula(draft, mark, text);
  const Kind kind = part.kind;
  const std::string line = Typed(text).text();
  if (kind == Kind::Frame && !line.starts_with("every") && !line.starts_with("when") &&
      !line.starts_with("at"))
    refuse("a section starts with `every`, `when` or `at`");
  draft.replace(part.span, line);
  draft.commit();
}

}  // namespace orrery::diagram
