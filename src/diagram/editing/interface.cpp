// A block's inputs and outputs, in its first line and in all its calls.

#include <functional>

#include "diagram/editing/steps.hpp"
#include "diagram/reading.hpp"

namespace orrery::diagram {
namespace {

using Kind = Part::Kind;

/// In the order of the block's first line.
std::vector<Span> names_of(const Sheet& sheet, Kind kind) {
  std::vector<Span> names;
  for (const Part& part : sheet.parts) {
    if (part.kind == kind) names.push_back(part.span);
  }
  std::ranges::sort(names, {}, &Span::begin);
  return names;
}

void for_each_call(Draft& draft, const std::function<void(Mark)>& change) {
  const std::string block = draft.sheet().name;
  for (const std::string& name : std::vector(draft.catalogue().sheets())) {
    const Sheet caller = read_sheet(draft.catalogue(), name);
    if (!caller.is_own || std::ranges::count(caller.parts, block, &Part::block) == 0) continue;
    draft.open(name);
    Marks calls;
    for (int i = 0; i < std::ssize(caller.parts); ++i) {
      if (caller.parts[i].block == block) calls.push_back(draft.mark(i));
    }
    std::ranges::for_each(calls, change);
  }
  draft.open(block);
}

void add_argument(Draft& draft, Mark call) {
  draft.insert(draft[call].span.end - 1, draft[call].inputs.empty() ? "?" : ", ?");
  draft.commit();
}

void add_target(Draft& draft, Mark call, const std::string& stem) {
  hoist(draft, call);
  const Part& part = draft[call];
  // Several targets take no `Vector`.
  draft.replace({part.statement.begin, part.outputs[0].definitions[0].begin}, "");
  draft.insert(part.outputs.back().definitions[0].end, ", " + draft.fresh_name(stem));
  draft.commit();
}

void remove_argument(Draft& draft, Mark call, int port) {
  if (port >= std::ssize(draft[call].inputs)) return;
  feed(draft, call, port, "?");
  std::vector<Span> arguments;
  for (const Input& input : draft[call].inputs) arguments.push_back(input.mentions[0].whole);
  draft.erase_item(arguments, port);
  draft.commit();
}

void remove_target(Draft& draft, Mark call, int port) {
  const Part& part = draft[call];
  if (port >= std::ssize(part.outputs) || part.outputs.size() == 1) return;
  for (const Wire& wire : draft.sheet().wires) {
    const Part& reader = draft.sheet().parts[wire.to.part];
    if (wire.from == Terminal{draft.index(call), port}) orphan(draft, reader, reader.inputs[wire.to.port]);
  }
  std::vector<Span> targets;
  targets.reserve(part.outputs.size());
  for (const Output& output : part.outputs) targets.push_back(output.definitions[0]);
  draft.erase_item(targets, port);
  draft.commit();
  prune_scopes(draft);
}

}  // namespace

Mark add_port(Draft& draft, Kind kind) {
  const bool is_input = kind == Kind::Input;
  const std::string name = draft.fresh_name(is_input ? "u" : "y");
  const std::vector<Span> others = names_of(draft.sheet(), kind);
  if (others.empty()) {
    draft.insert(draft.tokens().next(";", draft.sheet().span.begin).begin, name);
  } else {
    draft.insert(others.back().end, ", " + name);
  }
  if (!is_input) draft.add_statement(name + " = ?");
  draft.commit();
  for_each_call(draft,
                [&](Mark call) { is_input ? add_argument(draft, call) : add_target(draft, call, "out"); });
  return draft.mark(is_input ? name : "out:" + name);
}

void rename_from_outside(Draft& draft, const std::string& from, const std::string& to) {
  const Tokens& tokens = draft.tokens();
  for (std::size_t i = 2; i < tokens.size(); ++i) {
    if (tokens[i].text != from || tokens[i - 1].text != ".") continue;
    const auto has_the_call = [&](const std::string& name) {
      const Sheet caller = read_sheet(draft.catalogue(), name);
      const int call = caller.find(tokens[i - 2].text);
      return call != kNone && caller.parts[call].block == draft.sheet().name;
    };
    if (std::ranges::any_of(draft.catalogue().sheets(), has_the_call)) draft.replace(tokens.span(i), to);
  }
}

void remove_port(Draft& draft, Mark mark) {
  const Part& part = draft[mark];
  const bool is_input = part.kind == Kind::Input;
  const std::vector<Span> names = names_of(draft.sheet(), part.kind);
  const auto port = static_cast<int>(std::ranges::find(names, part.span.begin, &Span::begin) - names.begin());
  draft.erase_item(names, port);
  if (!part.statement.empty()) draft.erase_statement(part.statement);
  draft.commit();
  for_each_call(draft, [&](Mark call) {
    is_input ? remove_argument(draft, call, port) : remove_target(draft, call, port);
  });
}

}  // namespace orrery::diagram
