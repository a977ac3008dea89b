#include "diagram/editing/gestures.hpp"

#include <fmt/format.h>

#include "diagram/editing/palette.hpp"
#include "diagram/editing/steps.hpp"
#include "diagram/symbol.hpp"

namespace orrery::diagram {
namespace {

using Kind = Part::Kind;
using State = Input::State;

constexpr Box kNewFrame = {0, 0, 240, 160};

Marks marks_of(const Draft& draft, const std::vector<std::string>& ids) {
  Marks marks;
  marks.reserve(ids.size());
  for (const std::string& id : ids) marks.push_back(draft.mark(id));
  return marks;
}

/// For a gesture that adds, removes or rewires. The picture must not jump, so its positions are kept.
void restructure(Draft& draft) {
  if (!draft.sheet().lock.empty()) refuse(draft.sheet().lock);
  draft.pin();
}

/// The block is a copy, since declaring its arrays parses the program again.
std::string call_of(Draft& draft, syntax::Block block) {
  std::vector<std::string> arguments = block.inputs;
  for (std::string& input : arguments) input = default_argument(block, input);
  for (std::size_t i = 0; i < arguments.size(); ++i)
    arguments[i] = declared(draft, arguments[i], block.inputs[i]);
  std::vector<std::string> targets = block.outputs;
  for (std::string& output : targets)
    output = draft.fresh_name(targets.size() == 1 ? stem_for(block.name) : output);
  return fmt::format("{} = {}({})", fmt::join(targets, ", "), block.name, fmt::join(arguments, ", "));
}

Mark add_part(Draft& draft, const std::string& name) {
  const std::vector<Entry> entries = palette(draft.catalogue(), draft.sheet().name);
  const auto entry = std::ranges::find(entries, name, &Entry::name);
  if (entry == entries.end()) refuse(fmt::format("the palette has no '{}'", name));
  if (entry->kind == Kind::Input || entry->kind == Kind::Output) return add_port(draft, entry->kind);
  std::string statement = entry->text;
  if (entry->block != nullptr) {
    statement = call_of(draft, *entry->block);
  } else if (entry->kind == Kind::Frame) {
    statement += draft.line_end() + draft.margin() + "  end";
  } else if (entry->kind != Kind::Scope) {
    const std::string stem = entry->kind == Kind::Sum ? "sum" : stem_for(entry->name);
    statement = draft.fresh_name(stem) + " = " + statement;
  }
  draft.add_statement(statement);
  draft.commit();
  const std::vector<Part>& parts = draft.sheet().parts;
  return draft.mark(static_cast<int>(
      std::ranges::max_element(parts, {}, [](const Part& part) { return part.statement.begin; }) -
      parts.begin()));
}

/// Puts a part into the wire that ends at a port, if it has a port on each side for that.
void splice(Draft& draft, Mark part, Mark reader, int port) {
  const std::vector<Input>& inputs = draft[part].inputs;
  const auto open = static_cast<int>(std::ranges::find(inputs, State::Open, &Input::state) - inputs.begin());
  if (open == std::ssize(inputs) || port < 0 || port >= std::ssize(draft[reader].inputs)) return;
  const Terminal source = draft[reader].inputs[port].source;
  if (source.part == kNone) return;
  const Mark from = draft.mark(source.part);
  connect(draft, from, source.port, part, open);
  if (!draft[part].outputs.empty()) connect(draft, part, 0, reader, port);
}

Marks perform(Draft& draft, const gesture::Add& add) {
  restructure(draft);
  const Enclosures before = enclosures(draft);
  const Mark reader = add.into.part.empty() ? 0 : draft.mark(add.into.part);
  const Mark part = add_part(draft, add.entry);
  draft.put(part, {kNewFrame});
  Box box = draft.place(part).box;
  const Symbol symbol = symbol_of(draft[part]);
  // The wire that it is dropped on stays straight.
  const int level = reader != 0 && !symbol.inputs.empty() ? symbol.inputs[0].y : box.height / 2;
  box = box.moved({snapped(snapped(add.at.x) - box.width / 2), snapped(snapped(add.at.y) - level)});
  draft.put(part, {box, reader != 0 && draft.place(reader).box.right() < box.x});
  follow_frames(draft, before);
  if (reader != 0) splice(draft, part, reader, add.into.port);
  return {part};
}

Marks perform(Draft& draft, const gesture::Connect& wire) {
  restructure(draft);
  const Mark reader = draft.mark(wire.to.part);
  connect(draft, draft.mark(wire.from.part), wire.from.port, reader, wire.to.port);
  return {reader};
}

Marks perform(Draft& draft, const gesture::Set& change) {
  const Mark part = draft.mark(change.at.part);
  set(draft, part, change.at.port, change.text);
  return {part};
}

Marks perform(Draft& draft, const gesture::Rename& rename) {
  if (!draft.sheet().lock.empty()) refuse(draft.sheet().lock);
  const Mark mark = draft.mark(rename.at.part);
  const Part& part = draft[mark];
  if (part.kind != Kind::Output && (rename.at.port < 0 || rename.at.port >= std::ssize(part.outputs)))
    refuse("there is no such output");
  const std::string name = part.kind == Kind::Output ? part.title : part.outputs[rename.at.port].signal;
  if (name == rename.name && !part.is_nested()) return {mark};
  check_new_name(draft, rename.name);
  if (part.is_nested()) {
    hoist(draft, mark, rename.name);
    return {mark};
  }
  rename_signal(draft, name, rename.name);
  rename_from_outside(draft, name, rename.name);
  if (const int port = draft.sheet().find("out:" + name); port != kNone) {
    const Part& output = draft.sheet().parts[port];
    MarkedText marked = rename.name;
    marked.mark(0) = draft.mark(port);
    draft.replace(output.span, marked);
    if (!output.statement.empty())
      draft.replace(draft.tokens().next(name, output.statement.begin), rename.name);
  }
  draft.commit();
  return {mark};
}

Marks perform(Draft& draft, const gesture::Move& move) {
  draft.pin();
  const Enclosures before = enclosures(draft);
  Marks parts;
  for (const auto& [id, place] : move.places) {
    const auto& [x, y, width, height] = place.box;
    draft.put(parts.emplace_back(draft.mark(id)),
              {{snapped(x), snapped(y), snapped(width), snapped(height)}, place.is_flipped});
  }
  follow_frames(draft, before);
  return parts;
}

/// Its parts stay, unless they are deleted too.
void remove_frame(Draft& draft, Mark frame) {
  Marks members = with_members(draft, {frame});
  std::erase(members, frame);
  move_to_frame(draft, members, 0);
  const Part& part = draft[frame];
  draft.erase_statement(part.span);
  draft.erase_statement(draft.tokens().span(draft.tokens().index_at(part.statement.end) - 1));
  draft.commit(Draft::Namesakes::AreNew);
}

/// Ports and frames are left in place, but ports lose their wires.
void remove_equations(Draft& draft, const Marks& parts) {
  separate(draft, parts);
  const std::set<Mark> doomed(parts.begin(), parts.end());
  for (const Wire& wire : draft.sheet().wires) {
    const Part& reader = draft.sheet().parts[wire.to.part];
    const Input& input = reader.inputs[wire.to.port];
    const bool reader_goes = doomed.contains(draft.mark(wire.to.part)) && reader.kind != Kind::Output;
    if (!doomed.contains(draft.mark(wire.from.part)) || reader_goes) continue;
    // An input's name is taken until the input itself is removed.
    const bool is_from_input = draft.sheet().parts[wire.from.part].kind == Kind::Input;
    is_from_input ? disconnect(draft, reader, input) : orphan(draft, reader, input);
  }
  for (const Mark mark : parts) {
    const Part& part = draft[mark];
    if (!part.is_nested() && !part.is_port() && part.kind != Kind::Frame)
      draft.erase_statement(part.statement);
  }
}

Marks perform(Draft& draft, const gesture::Delete& removal) {
  restructure(draft);
  Marks parts = marks_of(draft, removal.parts);
  const auto is_output = [&](Mark part) { return draft[part].kind == Kind::Output; };
  if (std::ranges::count_if(parts, is_output) ==
      std::ranges::count(draft.sheet().parts, Kind::Output, &Part::kind)) {
    if (parts.size() == 1) refuse("a block needs an output");
    parts.erase(std::ranges::find_if(parts, is_output));
  }
  std::vector<std::pair<Mark, int>> ends;
  ends.reserve(removal.wires.size());
  for (const Port& end : removal.wires) ends.emplace_back(draft.mark(end.part), end.port);
  // From the last, since a formula's open ports may merge.
  std::ranges::sort(ends, std::greater());
  for (const auto& [part, port] : ends) {
    if (std::ranges::count(parts, part) == 0) feed(draft, part, port, "?");
  }
  // An output may have taken in the copy that fed it.
  const auto is_gone = [&](Mark part) { return draft.index(part) == kNone; };
  std::erase_if(parts, is_gone);

  remove_equations(draft, parts);
  draft.commit(Draft::Namesakes::AreNew);
  for (const Mark part : parts) {
    if (!is_gone(part)) draft[part].is_port() ? remove_port(draft, part) : remove_frame(draft, part);
  }
  prune_scopes(draft);
  return {};
}

Marks perform(Draft& draft, const gesture::Paste& pasting) {
  restructure(draft);
  Enclosures before = enclosures(draft);
  Marks parts = paste(draft, pasting.text, pasting.at);
  // A pasted frame takes in nothing that it happens to cover.
  for (const auto& [part, frame] : enclosures(draft)) {
    if (std::ranges::count(parts, part) == 0) before[part] = frame;
  }
  follow_frames(draft, before);
  return parts;
}

Marks perform(Draft& draft, const gesture::Group& grouping) {
  restructure(draft);
  return {group(draft, marks_of(draft, grouping.parts), grouping.name)};
}

}  // namespace

Outcome perform(const Gesture& gesture, const syntax::Program& program, const std::string& sheet) {
  Draft draft(program, sheet);
  return std::visit(
      [&]<class Own>(const Own& own) -> Outcome {
        if constexpr (std::is_same_v<Own, gesture::Copy>) {
          return {program.sources.front()->text, copy(draft, marks_of(draft, own.parts)), own.parts};
        } else if constexpr (std::is_same_v<Own, gesture::Tidy>) {
          for (const Span line : draft.sheet().layout) draft.erase_statement(line);
          draft.commit();
          return {draft.plain()};
        } else {
          return draft.finish(perform(draft, own));
        }
      },
      gesture);
}

}  // namespace orrery::diagram
