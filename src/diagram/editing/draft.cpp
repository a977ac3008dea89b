#include "diagram/editing/draft.hpp"

#include <fmt/core.h>

#include <utility>

#include "diagram/layout.hpp"
#include "diagram/places.hpp"
#include "diagram/reading.hpp"
#include "diagram/symbol.hpp"

namespace orrery::diagram {

Draft::Draft(const syntax::Program& program, const std::string& sheet)
    : TextEditor(program.sources.front()->text), original_(program), first_sheet_(sheet) {
  parse();
  open(sheet);
  for (std::size_t i = 0; i < marks_.size(); ++i) first_outputs_[marks_[i]] = sheet_.parts[i].outputs;
}

void Draft::parse() {
  catalogue_.reset();
  program_ = with_text(original_, plain());
  catalogue_ = std::make_unique<Catalogue>(program_);
}

void Draft::open(const std::string& name) {
  sheet_ = {};
  read(name);
  if (!opened_.insert(name).second) return;
  if (!sheet_.layout.empty()) pin();
  arrange(sheet_);
  for (std::size_t i = 0; i < marks_.size(); ++i) places_.try_emplace(marks_[i], sheet_.parts[i].place);
}

void Draft::commit(Namesakes namesakes) {
  apply();
  parse();
  if (namesakes == Namesakes::AreNew) sheet_.parts.clear();
  read(std::string(sheet_.name));
}

void Draft::read(const std::string& name) {
  const Sheet before = std::exchange(sheet_, read_sheet(*catalogue_, name));
  if (!sheet_.is_own) refuse(sheet_.lock);
  const std::vector<Mark> former = std::exchange(marks_, std::vector<Mark>(sheet_.parts.size()));
  std::set<Mark> claimed = {0};
  for (std::size_t i = 0; i < marks_.size(); ++i) {
    for (const std::size_t anchor : sheet_.parts[i].anchors) {
      if (marks_[i] == 0 && claimed.insert(text().mark(anchor)).second) marks_[i] = text().mark(anchor);
    }
  }
  // A part whose marked characters were all rewritten is known by its id.
  for (std::size_t i = 0; i < marks_.size(); ++i) {
    const int namesake = marks_[i] == 0 ? before.find(sheet_.parts[i].id) : kNone;
    if (namesake != kNone && claimed.insert(former[namesake]).second) marks_[i] = former[namesake];
    if (marks_[i] == 0) marks_[i] = ++last_mark_;
    for (const std::size_t anchor : sheet_.parts[i].anchors) text().mark(anchor) = marks_[i];
  }
}

Mark Draft::mark(const std::string& id) const {
  const int part = sheet_.find(id);
  if (part == kNone) refuse(fmt::format("{} has no part '{}'", sheet_.name, id));
  return marks_[part];
}

int Draft::index(Mark mark) const {
  const auto found = std::ranges::find(marks_, mark);
  return found != marks_.end() ? static_cast<int>(found - marks_.begin()) : kNone;
}

const Part& Draft::operator[](Mark mark) const {
  if (index(mark) == kNone) refuse("that change needs to be made in the text");
  return sheet_.parts[index(mark)];
}

Place Draft::place(Mark mark) const {
  Part part = (*this)[mark];
  if (places_.contains(mark)) part.place = places_.at(mark);
  const Symbol symbol = symbol_of(part);
  return {{part.place.box.x, part.place.box.y, symbol.width, symbol.height}, part.place.is_flipped};
}

std::string Draft::fresh_name(std::string_view stem) {
  for (std::size_t i = 0; i < tokens().size(); ++i) {
    if (!words_.contains(tokens()[i].text)) words_.emplace(tokens()[i].text);
  }
  for (int number = 1;; ++number) {
    std::string name = fmt::format("{}{}", stem, number);
    if (words_.insert(name).second) return name;
  }
}

std::string Draft::margin(int frame) const {
  for (const Part& part : sheet_.parts) {
    if (part.frame == frame && !part.statement.empty() && starts_line(part.statement.begin))
      return indentation(part.statement.begin);
  }
  return indentation(frame == kNone ? sheet_.span.begin : sheet_.parts[frame].span.begin) + "  ";
}

void Draft::add_statement(const MarkedText& statement, int frame) {
  const Span body = frame == kNone ? sheet_.span : sheet_.parts[frame].statement;
  const std::size_t end = tokens().span(tokens().index_at(body.end) - 1).begin;
  const auto is_below_layout = [&](const Part& part) { return part.statement.end > sheet_.layout[0].begin; };
  const bool ends_with_layout =
      frame == kNone && !sheet_.layout.empty() && std::ranges::none_of(sheet_.parts, is_below_layout);
  insert_line(ends_with_layout ? sheet_.layout[0].begin : end, margin(frame), statement);
}

void Draft::write_layout() {
  for (std::size_t i = 0; i < marks_.size(); ++i) {
    Part& part = sheet_.parts[i];
    part.is_placed = places_.contains(marks_[i]);
    part.place = part.is_placed ? places_[marks_[i]] : Place();
  }
  arrange(sheet_);
  const std::vector<std::string> lines = layout_comment(sheet_);
  const std::vector<Span>& old = sheet_.layout;
  for (std::size_t i = 0; i < old.size(); ++i)
    i < lines.size() ? replace(old[i], lines[i]) : erase_statement(old[i]);
  if (lines.size() <= old.size()) return commit();
  const std::size_t place = old.empty() ? sheet_.end : old.back().end;
  const bool is_before_end = old.empty() && !sheet_.is_segment;
  const std::string start = is_before_end ? margin() : indentation(place);
  MarkedText rest = lines[old.size()];
  for (std::size_t i = old.size() + 1; i < lines.size(); ++i) rest += line_end() + start + lines[i];
  is_before_end ? insert_line(place, start, rest) : insert(place, line_end() + start + rest);
  commit();
}

Outcome Draft::finish(const std::vector<Mark>& selection) {
  for (const std::string& name : std::set(pinned_)) {
    if (std::ranges::count(catalogue_->sheets(), name) == 0) continue;
    open(name);
    write_layout();
  }
  open(first_sheet_);
  Outcome outcome{.text = plain()};
  for (const Mark mark : selection) {
    if (index(mark) != kNone) outcome.selection.push_back((*this)[mark].id);
  }
  for (const auto& [mark, outputs] : first_outputs_) {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const bool remains = index(mark) != kNone && i < (*this)[mark].outputs.size();
      const std::string name = remains ? (*this)[mark].outputs[i].signal : "";
      if (name != outputs[i].signal) outcome.signals[outputs[i].signal] = name;
    }
  }
  return outcome;
}

}  // namespace orrery::diagram
