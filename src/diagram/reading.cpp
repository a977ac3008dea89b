#include "diagram/reading.hpp"

#include <fmt/core.h>

#include <utility>

#include "blocks/library.hpp"
#include "diagram/places.hpp"
#include "diagram/reader.hpp"
#include "frontend/submodels.hpp"

namespace orrery::diagram {
namespace {

using Kind = Part::Kind;
using syntax::Assignment;
using syntax::Statement;

template <class Node>
const Node* as(const Statement& statement) {
  return std::get_if<Node>(&statement.node);
}

/// Of a signal that a segment assigns several times, a reader gets the latest value.
Terminal source_for(int reader, const std::vector<Terminal>& definitions) {
  const auto later = std::ranges::lower_bound(definitions, reader, {}, &Terminal::part);
  return later == definitions.begin() ? definitions.back() : later[-1];
}

}  // namespace

Sheet read_sheet(const Catalogue& catalogue, const std::string& name) {
  if (const syntax::Segment* segment = catalogue.segment(name))
    return Reader(catalogue, *segment->where.source, segment->body).read(*segment, name);
  if (const syntax::Block* block = catalogue.block(name))
    return Reader(catalogue, *block->where.source, block->body).read(*block);
  std::vector<std::string> known = catalogue.sheets();
  for (const syntax::Block* block : blocks::library_blocks()) known.push_back(block->name);
  throw syntax::Error({}, "there is no block '" + name + "'", syntax::suggest(name, known));
}

Reader::Reader(const Catalogue& catalogue, const syntax::Source& source, std::span<const Statement> body)
    : catalogue_(catalogue),
      tokens_(catalogue.tokens(source)),
      body_(body),
      names_(frontend::name_signals(body)) {
  sheet_.tokens = &tokens_;
  sheet_.is_own = &source == catalogue.program.sources.front().get();
  if (!sheet_.is_own)
    sheet_.lock = fmt::format("This is written in {}, and can be changed there.", source.name);
  note_signals(body);
}

Sheet Reader::read(const syntax::Block& block) {
  sheet_.name = block.name;
  is_in_library_ = blocks::is_in_library(block);
  if (is_in_library_) sheet_.lock = "The library's blocks cannot be changed.";
  signals_.insert(block.inputs.begin(), block.inputs.end());
  const std::size_t name = tokens_.index_of(block.where);
  std::vector<std::size_t> ports;
  for (std::size_t i = name + 1; ports.size() < block.inputs.size() + block.outputs.size(); ++i) {
    if (tokens_[i].kind == syntax::Token::Kind::Name) ports.push_back(i);
  }
  for (std::size_t i = 0; i < block.inputs.size(); ++i) {
    const std::string& input = block.inputs[i];
    const Span span = tokens_.span(ports[i]);
    add_part(
        {.kind = Kind::Input, .id = input, .title = input, .outputs = {{"", input, {span}}}, .span = span});
  }
  const Span end = tokens_.next("end", add_all(body_, tokens_.statement_from(name).end));
  sheet_.span = {tokens_.span(name - 1).begin, end.end};
  sheet_.end = end.begin;
  for (const std::size_t port : std::span(ports).subspan(block.inputs.size())) add_output(port);
  return finish();
}

Sheet Reader::read(const syntax::Segment& segment, const std::string& name) {
  sheet_.name = name;
  sheet_.is_segment = true;
  if (sheet_.is_own) sheet_.lock = "A segment runs in the order of its text, so only blocks are wired here.";
  const Span heading = tokens_.statement_from(tokens_.index_of(segment.where));
  const std::string& text = tokens_.source.text;
  sheet_.end = std::min(text.find_first_of("\r\n", add_all(body_, heading.end)), text.size());
  // The comments after it are its own.
  std::size_t next = tokens_.index_at(sheet_.end);
  while (tokens_[next].kind == syntax::Token::Kind::LineEnd) ++next;
  sheet_.span = {heading.begin, next < tokens_.size() ? tokens_.span(next).begin : text.size()};
  return finish();
}

std::vector<std::string> Reader::targets_of(const Statement& statement) const {
  std::vector<std::string> names;
  std::visit(
      [&](const auto& node) {
        if constexpr (requires { node.target; }) names.push_back(node.target.name);
        if constexpr (requires { node.output; }) names.push_back(node.output.name);
        if constexpr (requires { node.targets; }) {
          for (const Expr& target : node.targets) names.push_back(target.name);
        }
        if constexpr (requires { node.unknowns; }) {
          for (const auto& unknown : node.unknowns) names.push_back(unknown.name.name);
        }
      },
      statement.node);
  if (as<syntax::Invoke>(statement) == nullptr) return names;
  for (const Statement& inner : frontend::expand_submodels({&statement, 1}, catalogue_.definitions)) {
    for (const std::string& name : targets_of(inner)) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

void Reader::note_signals(std::span<const Statement> statements) {
  for (const Statement& statement : statements) {
    if (const auto* invalid = as<syntax::Invalid>(statement)) throw syntax::Error(invalid->error);
    const bool is_foreign = statement.where.source != &tokens_.source;
    if (sheet_.lock.empty() && (is_foreign || as<syntax::Invoke>(statement) != nullptr))
      sheet_.lock = "With `invoke` or `include` in it, this block is wired in the text.";
    if (is_foreign) continue;
    for (std::string& name : targets_of(statement)) signals_.insert(std::move(name));
    if (const auto* body = body_of(statement)) note_signals(*body);
  }
}

std::size_t Reader::add_all(std::span<const Statement> statements, std::size_t start) {
  statement_ = {start, start};
  for (const Statement& statement : statements) {
    if (statement.where.source == &tokens_.source) add(statement);
  }
  return statement_.end;
}

void Reader::add(const Statement& statement) {
  const std::size_t first = tokens_.index_of(statement.where);
  statement_ = tokens_.statement_from(first);
  const auto* single = as<Assignment>(statement);
  const auto* several = as<syntax::MultipleAssignment>(statement);
  const auto* list = as<syntax::Output>(statement);
  // `if` and `func` stand for calls that are not in the text.
  const bool is_respelt = single != nullptr && single->value.kind == Expr::Kind::Call &&
                          (tokens_[tokens_.index_of(single->value.where)].text != single->value.name ||
                           (tokens_[first].text == "if" && tokens_[first + 1].text != "="));
  const auto is_name = [](const Expr& target) { return target.kind == Expr::Kind::Name; };
  if (const auto* body = body_of(statement)) {
    add_frame(*body);
  } else if (single != nullptr && !is_respelt && is_name(single->target) && !single->mask &&
             !single->winner && single->limits.empty() && single->effect != Assignment::Effect::Increment &&
             (single->form == Assignment::Form::Scalar || single->form == Assignment::Form::Vector)) {
    add_equation({&single->target, 1}, single->value, single->effect == Assignment::Effect::Derivative);
  } else if (several != nullptr && std::ranges::all_of(several->targets, is_name)) {
    add_equation(several->targets, several->call, false);
  } else if (list != nullptr && list->kind != syntax::Output::Kind::Recover) {
    add_scope(*list);
  } else {
    add_opaque(statement);
  }
}

void Reader::add_equation(std::span<const Expr> targets, const Expr& value, bool is_rate) {
  note_live(value);
  const int index = is_rate ? add_part({.kind = Kind::Block, .title = "Integral", .span = statement_})
                            : add_expression(value, kNone);
  if (is_rate) add_input(index, value, "d/dt");
  Part& part = sheet_.parts[index];
  if (part.id.empty()) part.id = targets[0].name;
  const syntax::Block* block = is_rate ? nullptr : callee(value);
  const std::size_t given = block != nullptr ? block->outputs.size() : 1;
  if (given != targets.size()) part.problem = fmt::format("it has {} outputs, not {}", given, targets.size());
  part.outputs.clear();
  for (std::size_t i = 0; i < targets.size(); ++i) {
    part.outputs.push_back({block != nullptr && given > 1 && i < given ? block->outputs[i] : "",
                            targets[i].name,
                            {tokens_.span_at(targets[i].where)},
                            true});
  }
  part.anchors.insert(part.anchors.begin(), tokens_.next("=", part.outputs.back().definitions[0].end).begin);
}

void Reader::add_scope(const syntax::Output& list) {
  const Span word = tokens_.span(tokens_.index_at(statement_.begin));
  const int index = add_part({.kind = Kind::Scope,
                              .id = fmt::format("scope:{}", ++counts_["scope:"]),
                              .title = tokens_.spelling(word),
                              .span = statement_});
  for (const Expr& item : list.items) {
    note_live(item);
    add_input(index, item, "");
  }
  Part& scope = sheet_.parts[index];
  const bool is_full = std::ranges::count(scope.inputs, Input::State::Open, &Input::state) == 0;
  if (list.kind == syntax::Output::Kind::Dispt && is_full && sheet_.lock.empty())
    scope.inputs.push_back({Input::State::Spare});
}

void Reader::add_frame(const std::vector<Statement>& body) {
  const std::string heading = tokens_.spelling(statement_);
  Part frame{.kind = Kind::Frame,
             .id = fmt::format("frame:{}", ++counts_["frame:"]),
             .title = heading,
             .setting = heading,
             .is_opaque = true,
             .span = statement_};
  scan(frame);
  const int index = add_part(std::move(frame));
  // Sections within sections are for the compiler to refuse; their parts are drawn in the outermost.
  const int outer = std::exchange(frame_, frame_ == kNone ? index : frame_);
  const std::size_t begin = statement_.begin;
  statement_ = {begin, tokens_.next("end", add_all(body, statement_.end)).end};
  sheet_.parts[index].statement = statement_;
  frame_ = outer;
}

void Reader::add_opaque(const Statement& statement) {
  const auto extend_to = [&](std::size_t offset) {
    statement_.end = std::max(statement_.end, tokens_.statement_from(tokens_.index_at(offset)).end);
  };
  frontend::for_each_expression(statement, [&](const Expr& whole) {
    extend_to(tokens_.offset_of(whole.where));
    for (const Expr& operand : whole.operands) extend_to(tokens_.offset_of(operand.where));
  });
  const std::size_t after = tokens_.index_at(statement_.end) + 1;
  if (tokens_[after].text == "proceed" && tokens_[after - 1].kind == syntax::Token::Kind::Bar)
    statement_.end = tokens_.span(after).end;
  if (as<syntax::Solve>(statement) != nullptr) statement_.end = tokens_.next("end", statement_.end).end;

  const std::string text = tokens_.spelling(statement_);
  Part part{.title = text, .is_opaque = true, .span = statement_};
  if (as<syntax::Solve>(statement) == nullptr) part.setting = text;
  for (const std::string& name : targets_of(statement)) part.outputs.push_back({"", name, {}, true});
  part.id = part.outputs.empty() ? fmt::format("line:{}", ++counts_["line:"]) : part.outputs[0].signal;
  scan(part);
  add_part(std::move(part));
}

void Reader::scan(Part& part) const {
  for (std::size_t i = tokens_.index_at(part.span.begin); tokens_.span(i).begin < part.span.end; ++i) {
    std::string text(tokens_[i].text);
    Span span = tokens_.span(i);
    if (text == "?") {
      if (tokens_[i + 1].kind == syntax::Token::Kind::Name && tokens_.span(i + 1).begin == span.end) {
        text += tokens_[++i].text;
        span.end = tokens_.span(i).end;
      }
      add_mention(part, Input::State::Open, text, {span, span});
    }
    if (!tokens_.is_variable(i) || !signals_.contains(text)) continue;
    const auto own = std::ranges::find(part.outputs, text, &Output::signal);
    if (own != part.outputs.end()) {
      own->definitions.push_back(span);
    } else if (span.begin > part.span.begin) {
      add_mention(part, Input::State::Wired, text, {span, span});
    }
  }
}

/// An equation `y = x` that only gives an output its name is drawn as the wire to that output.
void Reader::add_output(std::size_t token) {
  const std::string name(tokens_[token].text);
  Part output{.kind = Kind::Output, .id = "out:" + name, .title = name, .span = tokens_.span(token)};
  output.inputs = {{signals_.contains(name) ? Input::State::Wired : Input::State::Open, "", name}};
  const auto reads_it = [&](const Part& part) {
    return std::ranges::any_of(part.inputs, [&](const Input& input) {
      return input.state == Input::State::Wired && input.text == name;
    });
  };
  const int copy = sheet_.find(name);
  if (copy == kNone || sheet_.parts[copy].kind != Kind::Copy || sheet_.parts[copy].frame != kNone ||
      std::ranges::any_of(sheet_.parts, reads_it)) {
    statement_ = {};
    add_part(std::move(output));
    return;
  }
  Part& part = sheet_.parts[copy];
  output.inputs = part.inputs;
  output.statement = part.statement;
  output.anchors = {output.span.begin};
  part = std::move(output);
}

int Reader::add_part(Part part) {
  if (sheet_.parts.size() == kMostParts) {
    throw syntax::Error(tokens_.location_of(statement_.begin),
                        fmt::format("this diagram has more than {} parts, too many to draw", kMostParts),
                        "divide it into blocks");
  }
  part.statement = statement_;
  part.frame = frame_;
  if (part.kind == Kind::Scope || part.is_opaque || part.is_port()) part.anchors = {part.span.begin};
  sheet_.parts.push_back(std::move(part));
  return static_cast<int>(sheet_.parts.size()) - 1;
}

Sheet Reader::finish() {
  std::map<std::string, std::vector<Terminal>> definitions;
  for (int i = 0; i < std::ssize(sheet_.parts); ++i) {
    Part& part = sheet_.parts[i];
    if (const int count = ++counts_[part.id]; count > 1) part.id += fmt::format(":{}", count);
    for (int k = 0; k < std::ssize(part.outputs) && !part.is_nested(); ++k) {
      Output& output = part.outputs[k];
      std::vector<Terminal>& all = definitions[output.signal];
      if (!all.empty() && !sheet_.is_segment) part.problem = "'" + output.signal + "' is already defined";
      all.push_back({i, k});
      output.is_captioned = output.is_captioned && sheet_.find("out:" + output.signal) == kNone;
    }
  }
  for (int i = 0; i < std::ssize(sheet_.parts); ++i) {
    int root = i;
    while (sheet_.parts[root].is_nested()) root = sheet_.parts[root].host;
    for (int k = 0; k < std::ssize(sheet_.parts[i].inputs); ++k) {
      Input& input = sheet_.parts[i].inputs[k];
      if (input.state != Input::State::Wired) continue;
      if (!input.is_nested) input.source = source_for(root, definitions.at(input.text));
      sheet_.wires.push_back({input.source, {i, k}});
    }
  }
  read_places(sheet_);
  return std::move(sheet_);
}

}  // namespace orrery::diagram
