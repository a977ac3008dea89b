// Gestures that carry several parts elsewhere: to the clipboard and back, or into a new block.

#include <fmt/format.h>

#include "diagram/editing/steps.hpp"
#include "diagram/places.hpp"
#include "frontend/builtins.hpp"
#include "frontend/translator.hpp"

namespace orrery::diagram {
namespace {

using Kind = Part::Kind;

/// With the members of frames, without the block's own ports, and in statements of their own.
Marks portable(Draft& draft, const Marks& chosen) {
  Marks parts = with_members(draft, chosen);
  std::erase_if(parts, [&](Mark part) { return draft[part].is_port(); });
  if (parts.empty()) refuse("select some parts first; inputs and outputs stay where they are");
  separate(draft, parts);
  return with_members(draft, parts);
}

bool has(const Marks& parts, Mark part) { return std::ranges::count(parts, part) > 0; }

/// Those whose statements hold all the others.
Marks outermost(const Draft& draft, const Marks& parts) {
  Marks roots;
  std::ranges::copy_if(parts, std::back_inserter(roots), [&](Mark mark) {
    const Part& part = draft[mark];
    return !part.is_nested() && (part.frame == kNone || !has(parts, draft.mark(part.frame)));
  });
  return roots;
}

Box bounds(const Draft& draft, const Marks& parts) {
  Box box = draft.place(parts[0]).box;
  for (const Mark part : parts) box = box.with(draft.place(part).box);
  return box;
}

/// Puts a block's text before the present one, and before the comment on that.
void define_before(Draft& draft, const MarkedText& definition) {
  std::size_t place = draft.sheet().span.begin;
  const std::string margin = draft.indentation(place);
  while (draft.starts_line(place) && draft.start_of_line(place) > draft.start_of_line(0)) {
    const std::size_t above = draft.start_of_line(draft.start_of_line(place) - 1);
    const std::size_t first = above + draft.indentation(above).size();
    if (draft.plain().compare(first, 2, "--") != 0) break;
    place = first;
  }
  // The first lines describe the program.
  if (draft.start_of_line(place) == draft.start_of_line(0)) place = draft.sheet().span.begin;
  draft.insert_line(place, margin, definition + draft.line_end());
}

/// Reads statements as a block of their own, which is then the present sheet.
void open_scratch_block(Draft& draft, const std::string& statements) {
  std::string body;
  for (const char c : statements + '\n')
    body += c == '\n' ? draft.line_end() : std::string(c == '\r' ? 0 : 1, c);
  const std::string name = draft.fresh_name("Clipboard");
  const std::string block =
      fmt::format("BLOCK {}(; {}){}{}end", name, draft.fresh_name("unused"), draft.line_end(), body);
  draft.insert(draft.sheet().span.begin, block + " | ");
  draft.commit();
  draft.open(name);
  if (draft.sheet().span.size() != block.size() || !draft.sheet().lock.empty())
    refuse("only equations can be pasted");
}

constexpr std::string_view kListComment = "-- list: ";

/// A comment with the elements of each array that the statements name.
std::string lists_in(const Draft& draft, const std::string& statements) {
  const syntax::Source source{"", statements};
  const Tokens tokens(source);
  std::set<std::string> lines;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (const ListedArray* array = draft.catalogue().array(std::string(tokens[i].text)))
      lines.insert(fmt::format("{}{} {}\n", kListComment, tokens[i].text, array->list));
  }
  return fmt::format("{}", fmt::join(lines, ""));
}

/// Declares the arrays of those comments, unless the program has the same ones, and puts in their new names.
std::string with_own_lists(Draft& draft, std::string text) {
  std::map<std::string, std::string, std::less<>> names;
  for (std::size_t at = 0; (at = text.find(kListComment, at)) != std::string::npos;) {
    const std::size_t length = text.find_first_of("\r\n", at) - at;
    const std::string line = text.substr(at, length).substr(kListComment.size());
    const std::string name = line.substr(0, line.find(' '));
    const std::string list = line.substr(std::min(line.size(), name.size() + 1));
    const ListedArray* own = draft.catalogue().array(name);
    if (list.starts_with('[') && (own == nullptr || own->list != list))
      names[name] = declared(draft, list, name.substr(0, name.find_last_not_of("0123456789") + 1));
    text.erase(at, length);
  }
  const syntax::Source source{"", text};
  const Tokens tokens(source);
  for (std::size_t i = tokens.size(); i-- > 0;) {
    if (const auto name = names.find(tokens[i].text); name != names.end())
      text.replace(tokens.span(i).begin, tokens.span(i).size(), name->second);
  }
  return text;
}

void check_block_name(const Draft& draft, const std::string& name) {
  check_new_name(draft, name);
  if (draft.catalogue().block(name) != nullptr || draft.catalogue().definitions.functions.contains(name) ||
      frontend::find_builtin(name) != nullptr ||
      std::ranges::count(frontend::special_function_names(), name) > 0)
    refuse(fmt::format("there is a block or function '{}' already", name));
}

struct Boundary {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
};

Boundary boundary_of(const Draft& draft, const Marks& parts) {
  Boundary boundary;
  for (const Wire& wire : draft.sheet().wires) {
    const bool leaves = has(parts, draft.mark(wire.from.part));
    if (leaves == has(parts, draft.mark(wire.to.part))) continue;
    std::vector<std::string>& names = leaves ? boundary.outputs : boundary.inputs;
    const std::string& signal = draft.sheet().source_of(wire).signal;
    if (std::ranges::count(names, signal) == 0) names.push_back(signal);
  }
  for (auto part = parts.rbegin(); boundary.outputs.empty() && part != parts.rend(); ++part) {
    if (!draft[*part].is_nested() && !draft[*part].outputs.empty())
      boundary.outputs.push_back(draft[*part].outputs[0].signal);
  }
  if (boundary.outputs.empty()) refuse("a block needs a part with an output");
  return boundary;
}

}  // namespace

std::string copy(Draft& draft, const Marks& chosen) {
  const Marks parts = portable(draft, chosen);
  for (const Wire& wire : draft.sheet().wires) {
    const Part& reader = draft.sheet().parts[wire.to.part];
    if (has(parts, draft.mark(wire.to.part)) && !has(parts, draft.mark(wire.from.part)))
      disconnect(draft, reader, reader.inputs[wire.to.port]);
  }
  draft.commit();
  MarkedText statements;
  for (const Mark part : outermost(draft, parts)) statements += draft.piece(draft[part].statement) + "\n";
  Sheet copied;
  std::map<Kind, int> counts;
  for (const Mark mark : parts) {
    Part& part = copied.parts.emplace_back(draft[mark]);
    part.place = draft.place(mark);
    // These are numbered afresh where they are read back.
    if (part.kind == Kind::Scope || part.kind == Kind::Frame)
      part.id = part.id.substr(0, part.id.find(':') + 1) + std::to_string(++counts[part.kind]);
  }
  return fmt::format("{}{}\n{}", statements.plain(), fmt::join(layout_comment(copied), "\n"),
                     lists_in(draft, statements.plain()));
}

Marks paste(Draft& draft, const std::string& text, Point at) {
  const std::string home = draft.sheet().name;
  std::set<std::string> taken;
  for (std::size_t i = draft.tokens().index_at(draft.sheet().span.begin);
       i < draft.tokens().index_at(draft.sheet().span.end); ++i)
    taken.emplace(draft.tokens()[i].text);

  open_scratch_block(draft, with_own_lists(draft, text));
  Marks parts;
  for (int i = 0; i < std::ssize(draft.sheet().parts); ++i) {
    const Part& part = draft.sheet().parts[i];
    if (!part.is_port()) parts.push_back(draft.mark(i));
    for (const Output& output : part.outputs) {
      const std::string& name = output.signal;
      if (!part.is_nested() && taken.erase(name) > 0)
        rename_signal(draft, name, draft.fresh_name(name.substr(0, name.find_last_not_of("0123456789") + 1)));
    }
  }
  if (parts.empty()) refuse("there is nothing to paste");
  draft.commit();
  const Point shift = Point{snapped(at.x), snapped(at.y)} - bounds(draft, parts).corner();
  for (const Mark part : parts)
    draft.put(part, {draft.place(part).box.moved(shift), draft.place(part).is_flipped});
  std::vector<MarkedText> statements;
  for (const Mark part : outermost(draft, parts))
    statements.push_back(draft.take_statement(draft[part].statement));
  draft.replace({draft.sheet().span.begin, draft.sheet().span.end + std::string_view(" | ").size()}, "");
  draft.open(home);
  for (const MarkedText& statement : statements) draft.add_statement(statement);
  draft.commit();
  return parts;
}

Mark group(Draft& draft, const Marks& chosen, const std::string& name) {
  check_block_name(draft, name);
  const std::string home = draft.sheet().name;
  const Marks parts = portable(draft, chosen);
  const Marks roots = outermost(draft, parts);
  if (std::ranges::any_of(roots, [&](Mark root) { return draft[root].frame != draft[roots[0]].frame; }))
    refuse("a block cannot reach across the edge of a frame; select the frame too");
  const auto [inputs, outputs] = boundary_of(draft, parts);
  const Box box = bounds(draft, parts);

  const std::string margin = draft.line_end() + draft.indentation(draft.sheet().span.begin) + "  ";
  MarkedText definition =
      fmt::format("BLOCK {}({}; {})", name, fmt::join(inputs, ", "), fmt::join(outputs, ", "));
  draft.add_statement(fmt::format("{} = {}({})", fmt::join(outputs, ", "), name, fmt::join(inputs, ", ")),
                      draft[roots[0]].frame);
  for (const Mark root : roots) definition += margin + draft.take_statement(draft[root].statement);
  define_before(draft, definition + margin + "end");
  draft.commit(Draft::Namesakes::AreNew);

  const Mark call = draft.mark(outputs[0]);
  const Box own = draft.place(call).box;
  draft.put(call, {{snapped(box.centre().x - own.width / 2), snapped(box.centre().y - own.height / 2)}});
  draft.open(name);
  draft.pin();
  for (int i = 0; i < std::ssize(draft.sheet().parts); ++i) {
    if (draft.sheet().parts[i].is_port()) draft.unplace(draft.mark(i));
  }
  draft.open(home);
  return call;
}

}  // namespace orrery::diagram
