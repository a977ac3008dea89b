#include "diagram/catalogue.hpp"

#include <algorithm>
#include <ranges>

#include "blocks/library.hpp"

namespace orrery::diagram {
namespace {

using syntax::Expr;

std::string name_of(const syntax::Segment& segment) {
  return segment.label.empty() ? "DYNAMIC" : "label " + segment.label;
}

bool has_subscripts(const Expr& element, const std::vector<double>& subscripts) {
  return std::ranges::equal(element.operands, subscripts, [](const Expr& subscript, double wanted) {
    return subscript.kind == Expr::Kind::Number && subscript.number == wanted;
  });
}

/// For each name, the places at which a statement may assign it.
std::multimap<std::string_view, std::size_t> assignments_in(const Tokens& tokens) {
  static const std::set<std::string_view> setters = {"read",     "input",    "minimize", "fit",   "steady",
                                                     "follow",   "solve",    "call",     "TABLE", "GRID",
                                                     "linspace", "logspace", "FFT"};
  std::multimap<std::string_view, std::size_t> places;
  bool is_in_setter = false;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const syntax::Token& token = tokens[i];
    if (token.kind == syntax::Token::Kind::Bar || token.kind == syntax::Token::Kind::LineEnd)
      is_in_setter = false;
    if (token.kind != syntax::Token::Kind::Name) continue;
    std::size_t next = i + 1;
    for (int depth = 0; next < tokens.size() && (depth > 0 || tokens[next].text == "["); ++next)
      depth += tokens[next].text == "[" ? 1 : (tokens[next].text == "]" ? -1 : 0);
    if (is_in_setter || tokens[next].text == "=") places.emplace(token.text, tokens.span(i).begin);
    is_in_setter = is_in_setter || setters.contains(token.text);
  }
  return places;
}

}  // namespace

Catalogue::Catalogue(const syntax::Program& program) : program(program) {
  for (std::size_t i = 0; i < program.script.size(); ++i) {
    const syntax::Command& command = program.script[i];
    if (const auto* function = command.as<syntax::Function>())
      definitions.functions[function->name] = function;
    if (const auto* submodel = command.as<syntax::Submodel>())
      definitions.submodels[submodel->name] = submodel;
    if (const auto* block = command.as<syntax::Block>()) {
      if (definitions.blocks.insert_or_assign(block->name, block).second) sheets_.push_back(block->name);
    }
    if (command.where.source == program.sources.front().get()) note_array(i);
  }
  if (!arrays_.empty()) forget_changing_arrays();
  for (const syntax::Segment& segment : program.segments) {
    if (!segment.body.empty()) sheets_.push_back(name_of(segment));
  }
}

void Catalogue::note_array(std::size_t command) {
  const syntax::Location where = program.script[command].where;
  const auto* declaration = program.script[command].as<syntax::command::Declare>();
  if (declaration == nullptr || declaration->type != syntax::command::Declare::Type::Array ||
      declaration->items.size() != 1 || declaration->items[0].whole)
    return;
  const Expr& array = declaration->items[0].parts[0];
  if (array.operands.empty()) return;
  const Tokens& tokens = own_tokens();
  const bool is_matrix = array.operands.size() == 2;
  std::string list;
  for (std::vector<double> place(is_matrix ? 2 : 1, 1); ++command < program.script.size();) {
    const auto* element = program.script[command].as<syntax::command::Assign>();
    if (element == nullptr || element->target.where.source != where.source ||
        element->target.where.line != where.line || element->target.name != array.name ||
        !has_subscripts(element->target, place))
      return;
    list += (list.empty()        ? "["
             : place.back() == 1 ? "; "
                                 : ", ") +
            tokens.spelling(tokens.outer(element->value));
    if (has_subscripts(array, place)) {
      arrays_[array.name] = {list + ']', {tokens.offset_of(where), tokens.outer(element->value).end}};
      return;
    }
    if (++place.back() > array.operands.back().number && is_matrix) place = {place[0] + 1, 1};
  }
}

/// A list would misstate an array if that is assigned again, or if a variable in the list is.
void Catalogue::forget_changing_arrays() {
  const Tokens& tokens = own_tokens();
  auto assignments = assignments_in(tokens);
  // What an included file assigns counts at the statement that follows the `include`.
  std::size_t place = tokens.source.text.size();
  std::set<const syntax::Source*> seen = {&tokens.source};
  for (const syntax::Command& command : std::views::reverse(program.script)) {
    const syntax::Source* source = command.where.source;
    if (source == &tokens.source) place = tokens.offset_of(command.where);
    if (!seen.insert(source).second) continue;
    for (const auto& entry : assignments_in(this->tokens(*source))) assignments.emplace(entry.first, place);
  }
  std::erase_if(arrays_, [&](const auto& entry) {
    const std::string& name = entry.first;
    const ListedArray& array = entry.second;
    for (std::size_t i = tokens.index_at(array.span.begin); i < tokens.index_at(array.span.end); ++i) {
      const auto [first, last] = assignments.equal_range(tokens[i].text);
      const auto is_a_change = [&](const auto& assignment) {
        return assignment.second >= array.span.end ||
               (tokens[i].text == name && assignment.second < array.span.begin);
      };
      if (std::any_of(first, last, is_a_change)) return true;
    }
    return false;
  });
}

const syntax::Block* Catalogue::block(std::string_view name) const {
  if (definitions.functions.contains(name)) return nullptr;
  const auto own = definitions.blocks.find(name);
  return own != definitions.blocks.end() ? own->second : blocks::find_library_block(name);
}

const syntax::Segment* Catalogue::segment(std::string_view sheet) const {
  const auto found = std::ranges::find(program.segments, sheet, name_of);
  return found != program.segments.end() ? &*found : nullptr;
}

const ListedArray* Catalogue::array(const std::string& name) const {
  const auto found = arrays_.find(name);
  return found != arrays_.end() ? &found->second : nullptr;
}

syntax::Program with_text(const syntax::Program& program, std::string text) {
  const auto included = [&](const std::filesystem::path& path) -> std::optional<std::string> {
    for (const auto& source : program.sources) {
      if (std::filesystem::path(source->name).lexically_normal() == path.lexically_normal())
        return source->text;
    }
    throw syntax::Error({}, "a file is included in the text, and not in a diagram");
  };
  return syntax::parse_program({program.sources.front()->name, std::move(text)}, {}, included);
}

const Tokens& Catalogue::tokens(const syntax::Source& source) const {
  return tokens_.try_emplace(&source, source).first->second;
}

}  // namespace orrery::diagram
