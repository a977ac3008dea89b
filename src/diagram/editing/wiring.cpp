#include <fmt/core.h>

#include <cctype>

#include "diagram/editing/steps.hpp"
#include "diagram/symbol.hpp"
#include "model/store.hpp"

namespace orrery::diagram {
namespace {

using Kind = Part::Kind;
using State = Input::State;

const Input& input_of(const Draft& draft, Mark part, int port) {
  if (port < 0 || port >= std::ssize(draft[part].inputs)) refuse("there is no such input");
  return draft[part].inputs[port];
}

/// An output that bears the name of its signal gets an equation, and the signal another name.
void feed_output(Draft& draft, const Part& output, const std::string& text) {
  if (output.inputs[0].state == State::Wired) {
    const Part& source = draft.sheet().parts[output.inputs[0].source.part];
    rename_signal(draft, output.title, draft.fresh_name(stem_for(std::string(name_of(source.kind)))));
  }
  draft.add_statement(output.title + " = " + text);
}

}  // namespace

/// The first word: `pid` for PIDLimited, and `low` for LowPass.
std::string stem_for(const std::string& title) {
  const auto is_upper = [&](std::size_t i) {
    return std::isupper(static_cast<unsigned char>(title[i])) != 0;
  };
  const auto is_lower = [&](std::size_t i) {
    return std::islower(static_cast<unsigned char>(title[i])) != 0;
  };
  std::string stem;
  for (std::size_t i = 0; is_lower(i) || (is_upper(i) && (i == 0 || (is_upper(i - 1) && !is_lower(i + 1))));
       ++i)
    stem += static_cast<char>(std::tolower(title[i]));
  if (stem == "integral" || stem == "integrator") return "x";
  return stem.empty() ? "signal" : stem;
}

void hoist(Draft& draft, Mark mark, std::string name) {
  const Part& part = draft[mark];
  if (!part.is_nested()) return;
  const bool is_call = part.kind == Kind::Block || part.kind == Kind::Function;
  if (name.empty()) name = draft.fresh_name(stem_for(is_call ? part.title : std::string(name_of(part.kind))));
  const std::size_t begin = part.statement.begin;
  const MarkedText equation = name + " = " + draft.piece(part.span);
  if (draft.starts_line(begin)) {
    draft.insert_line(begin, draft.indentation(begin), equation);
  } else {
    draft.insert(begin, equation + " | ");
  }
  draft.replace(part.bracketed, name);
  draft.commit();
}

void separate(Draft& draft, const Marks& parts) {
  const std::set<Mark> chosen(parts.begin(), parts.end());
  Marks strangers;
  for (int i = 0; i < std::ssize(draft.sheet().parts); ++i) {
    const int host = draft.sheet().parts[i].host;
    if (host != kNone && chosen.contains(draft.mark(i)) != chosen.contains(draft.mark(host)))
      strangers.push_back(draft.mark(i));
  }
  for (const Mark stranger : strangers) hoist(draft, stranger);
}

void feed(Draft& draft, Mark mark, int port, const std::string& text) {
  if (const Input& input = input_of(draft, mark, port); input.is_nested)
    hoist(draft, draft.mark(input.source.part));
  const Part& part = draft[mark];
  const Input& input = input_of(draft, mark, port);
  if (input.state == State::Spare) {
    if (text != "?") draft.insert(part.inputs[port - 1].mentions[0].whole.end, ", " + text);
  } else if (text == "?") {
    disconnect(draft, part, input);
  } else if (input.mentions.empty()) {
    feed_output(draft, part, text);
  } else {
    for (const Mention& mention : input.mentions)
      draft.replace(part.kind == Kind::Formula ? mention.name : mention.whole, text);
  }
  draft.commit();
}

void connect(Draft& draft, Mark from, int output, Mark to, int port) {
  if (output < 0 || output >= std::ssize(draft[from].outputs)) refuse("there is no such output");
  const Terminal source{draft.index(from), output};
  const Input& input = input_of(draft, to, port);
  const bool is_plotted =
      input.state == State::Spare && std::ranges::count(draft[to].inputs, source, &Input::source) > 0;
  if (input.source == source || is_plotted) return;
  hoist(draft, from);
  feed(draft, to, port, std::string(draft[from].outputs[output].signal));
}

void disconnect(Draft& draft, const Part& part, const Input& input) {
  if (input.state == State::Open || input.state == State::Spare) return;
  if (input.mentions.empty()) return feed_output(draft, part, "?");
  // A formula keeps the name, which tells its ports apart.
  const bool keeps_name = part.kind == Kind::Formula || part.kind == Kind::Frame;
  for (const Mention& mention : input.mentions) {
    const std::string_view next = draft.tokens()[draft.tokens().index_at(mention.name.end)].text;
    const bool keeps_subscripts = keeps_name && (next == "[" || next == "{");
    draft.replace(keeps_subscripts ? mention.name : mention.whole, keeps_name ? '?' + input.text : "?");
  }
}

void orphan(Draft& draft, const Part& part, const Input& input) {
  input.mentions.empty() ? draft.add_statement(part.title + " = ?") : disconnect(draft, part, input);
}

void rename_signal(Draft& draft, const std::string& from, const std::string& to) {
  for (const Part& part : draft.sheet().parts) {
    for (const Output& output : part.outputs) {
      for (const Span span : output.signal == from ? output.definitions : std::vector<Span>()) {
        MarkedText name = to;
        name.mark(0) = draft.text().mark(span.begin);
        draft.replace(span, name);
      }
    }
    for (const Input& input : part.inputs) {
      if (input.state != State::Wired || input.is_nested || input.text != from) continue;
      for (const Mention& mention : input.mentions) draft.replace(mention.name, to);
    }
  }
}

void check_new_name(const Draft& draft, const std::string& name) {
  const syntax::Source source{"", name};
  const Tokens typed(source);
  if (typed[0].kind != syntax::Token::Kind::Name || typed[0].text != name)
    refuse("a name starts with a letter, and goes on with letters, digits and `_`");
  // No word is reserved, but these would read as something else.
  for (const char* word : {"not", "and", "or", "if", "then", "else", "proceed", "end", "label", "with",
                           "include", "DYNAMIC", "delta_t", "replica", "PI"}) {
    if (name == word || model::Store::is_system(name))
      refuse(fmt::format("'{}' has a meaning already", name));
  }
  const Tokens& tokens = draft.tokens();
  const Span sheet = draft.sheet().span;
  for (std::size_t i = tokens.index_at(sheet.begin); i < tokens.index_at(sheet.end); ++i) {
    if (tokens[i].text == name && tokens.is_variable(i) && tokens[i - 1].text != "?")
      refuse(fmt::format("'{}' is in use in {}", name, draft.sheet().name));
  }
}

void prune_scopes(Draft& draft) {
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (const Part& part : draft.sheet().parts) {
      const auto open = std::ranges::find(part.inputs, State::Open, &Input::state);
      if (part.kind != Kind::Scope || part.title != "dispt" || open == part.inputs.end() ||
          part.inputs.size() == 1)
        continue;
      std::vector<Span> items;
      items.reserve(part.inputs.size());
      for (const Input& input : part.inputs) items.push_back(input.mentions[0].whole);
      draft.erase_item(items, open - part.inputs.begin());
      has_changed = true;
    }
    if (has_changed) draft.commit();
  }
}

}  // namespace orrery::diagram
