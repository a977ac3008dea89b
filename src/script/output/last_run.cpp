#include "script/output/last_run.hpp"

#include <algorithm>
#include <new>

#include "syntax/history.hpp"
#include "syntax/parser.hpp"

namespace orrery::script {

void LastRun::watch(const syntax::Source& text) {
  if (text.text.find("history") == std::string::npos) return;
  syntax::Lexer lexer;
  syntax::Parser parser(lexer.scan(text));
  while (!parser.at(syntax::Token::Kind::FileEnd)) {
    if (parser.take().text != "history" || !parser.accept("(")) continue;
    try {
      const std::string name = to_string(parser.expression());
      if (std::ranges::count(tracks_, name, &Track::name) == 0)
        tracks_.push_back({name, &workspace_.symbol(syntax::history_name(name))});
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
  for (Track& track : tracks_) {
    if (!resumed) track.samples.clear();
    track.position = track.name == "t" ? 0 : kNowhere;
    if (run.lists.empty()) continue;
    for (const runtime::Column& column : run.lists.back().columns) {
      if (column.label == track.name && column.role == runtime::Column::Role::Value)
        track.position = column.position;
    }
  }
}

void LastRun::add(std::span<const double> rows, std::size_t width) {
  for (Track& track : tracks_) {
    if (track.position == kNowhere) continue;
    // The system would grant more than it has, and kill the process later. A vector doubles, and is copied.
    if (static_cast<double>(3 * sizeof(double) * tracks_.size() * track.samples.size()) > ir::Memory::limit())
      throw std::bad_alloc();
    for (std::size_t row = 0; row < rows.size(); row += width)
      track.samples.push_back(rows[row + track.position]);
  }
}

bool LastRun::publish() {
  bool is_resized = false;
  for (const auto& [name, array, position, samples] : tracks_) {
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
