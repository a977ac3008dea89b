#include "script/output/last_run.hpp"

#include <algorithm>
#include <cmath>
#include <new>
#include <utility>

#include "syntax/history.hpp"
#include "syntax/parser.hpp"

namespace orrery::script {
namespace {

namespace command = syntax::command;

bool is_passed_by_reference(const std::string& name, const syntax::Program& program) {
  return std::ranges::any_of(program.script, [&](const syntax::Command& next) {
    const auto* procedure = next.as<command::Procedure>();
    return procedure != nullptr && std::ranges::count(procedure->references, name) > 0;
  });
}

/// Of a name or an element that a run records.
double present_value(const syntax::Expr& subject, frontend::Workspace& workspace) {
  const model::Symbol& symbol = workspace.symbol(subject.name);
  if (symbol.kind != model::Symbol::Kind::Array) return symbol.value;
  if (symbol.shape.size() != subject.operands.size()) return NAN;
  std::size_t place = 0;
  for (std::size_t i = 0; i < symbol.shape.size(); ++i)
    place = place * symbol.shape[i] + static_cast<std::size_t>(subject.operands[i].number) - 1;
  return symbol.elements()[place];
}

}  // namespace

void LastRun::add_track(const syntax::Expr& subject) {
  const std::string name = to_string(subject);
  if (std::ranges::count(tracks_, name, &Track::name) == 0)
    tracks_.push_back({name, subject, &workspace_.symbol(syntax::history_name(name))});
}

void LastRun::watch(const syntax::Source& text, const syntax::Program& program) {
  if (text.text.find("history") == std::string::npos) return;
  syntax::Lexer lexer;
  syntax::Parser parser(lexer.scan(text));
  while (!parser.at(syntax::Token::Kind::FileEnd)) {
    if (parser.take().text != "history" || !parser.accept("(")) continue;
    try {
      syntax::Expr subject = parser.expression();
      add_track(subject);
      if (!is_passed_by_reference(subject.name, program)) continue;
      for (const syntax::Command& next : program.script) {
        const auto* call = next.as<command::Call>();
        for (const syntax::Expr& argument :
             call != nullptr ? call->references : std::vector<syntax::Expr>()) {
          subject.name = argument.name;
          add_track(subject);
        }
      }
    } catch (const syntax::Error&) {  // NOLINT(bugprone-empty-catch): it is a note, or is reported on use
    }
  }
}

std::vector<std::string> LastRun::needs() const {
  std::vector<std::string> names;
  // Each row starts with t, but there are rows only if they hold something more.
  std::ranges::transform(tracks_, std::back_inserter(names),
                         [](const Track& track) { return track.name == "t" ? "PI" : track.name; });
  return names;
}

void LastRun::begin(const runtime::RunStart& run, bool resumed) {
  if (!resumed) continued_from_ = run.continued ? std::optional(run.start) : std::nullopt;
  for (Track& track : tracks_) {
    if (!resumed) track.samples.clear();
    track.position = track.name == "t" ? 0 : kNowhere;
    if (run.lists.empty()) continue;
    for (const runtime::Column& column : run.lists.back().columns) {
      if (column.label == track.name && column.role == runtime::Column::Role::Value)
        track.position = column.position;
    }
    if (run.continued && !resumed && track.position != kNowhere)
      track.at_start = present_value(track.subject, workspace_);
  }
}

void LastRun::add(std::span<const double> rows, std::size_t width) {
  if (rows.empty()) return;
  // A continued run gives no row for the instant that it repeats.
  const bool lacks_start = std::exchange(continued_from_, std::nullopt).value_or(rows[0]) != rows[0];
  for (Track& track : tracks_) {
    if (track.position == kNowhere) continue;
    if (lacks_start) track.samples.push_back(track.at_start);
    // The system would grant more than it has, and kill the process later. A vector doubles, and is copied.
    if (static_cast<double>(3 * sizeof(double) * tracks_.size() * track.samples.size()) > ir::Memory::limit())
      throw std::bad_alloc();
    for (std::size_t row = 0; row < rows.size(); row += width)
      track.samples.push_back(rows[row + track.position]);
  }
}

bool LastRun::publish() {
  bool is_resized = false;
  for (const auto& [name, subject, array, position, at_start, samples] : tracks_) {
    if (samples.size() != (array->defined() ? array->size() : 0)) {
      is_resized = true;
      array->undefine();
      if (samples.empty()) continue;
      array->storage = frontend::Workspace::allocate(static_cast<double>(samples.size()), {});
      array->kind = model::Symbol::Kind::Array;
      array->shape = {samples.size()};
    }
    if (!samples.empty()) std::ranges::copy(samples, array->storage->data());
  }
  if (is_resized) ++workspace_.generation;
  return is_resized;
}

}  // namespace orrery::script
