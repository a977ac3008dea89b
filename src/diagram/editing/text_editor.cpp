#include "diagram/editing/text_editor.hpp"

#include <algorithm>
#include <cctype>
#include <tuple>
#include <utility>

namespace orrery::diagram {
namespace {

constexpr std::string_view kBlanks = " \t\f";

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$'; }

/// Puts a blank between words that would run together, as `not(a)` might when it loses its brackets.
void append(MarkedText& text, const MarkedText& more) {
  const std::string& before = text.plain();
  if (!before.empty() && !more.plain().empty() && (is_in_word(before.back()) || before.back() == '?') &&
      is_in_word(more.plain().front()))
    text += " ";
  text += more;
}

}  // namespace

TextEditor::TextEditor(std::string text) : text_(std::move(text)) {
  const std::size_t first = plain().find('\n');
  line_end_ = first != std::string::npos && first > 0 && plain()[first - 1] == '\r' ? "\r\n" : "\n";
}

std::size_t TextEditor::skip_blanks(std::size_t offset) const {
  return std::min(plain().find_first_not_of(kBlanks, offset), plain().size());
}

std::size_t TextEditor::back_over_blanks(std::size_t offset) const {
  return offset == 0 ? 0 : plain().find_last_not_of(kBlanks, offset - 1) + 1;
}

std::size_t TextEditor::start_of_line(std::size_t offset) const {
  const std::size_t start = offset == 0 ? 0 : plain().rfind('\n', offset - 1) + 1;
  return start == 0 && plain().starts_with(syntax::kByteOrderMark) ? syntax::kByteOrderMark.size() : start;
}

std::size_t TextEditor::end_of_line(std::size_t offset) const {
  return std::min(plain().find_first_of("\r\n", offset), plain().size());
}

std::string TextEditor::indentation(std::size_t offset) const {
  const std::size_t start = start_of_line(offset);
  return plain().substr(start, skip_blanks(start) - start);
}

bool TextEditor::starts_line(std::size_t offset) const {
  return plain().find_first_not_of(" \t\f0123456789", start_of_line(offset)) >= offset;
}

void TextEditor::replace(Span span, MarkedText text) { changes_.push_back({span, std::move(text)}); }

void TextEditor::insert_line(std::size_t before, const std::string& indentation,
                             const MarkedText& statement) {
  if (starts_line(before)) return insert(start_of_line(before), indentation + statement + line_end_);
  replace({back_over_blanks(before), before}, line_end_ + indentation + statement + line_end_ + indentation);
}

MarkedText TextEditor::take_statement(Span statement) {
  if (starts_line(statement.begin) && plain().compare(skip_blanks(statement.end), 2, "--") == 0)
    statement.end = end_of_line(statement.end);
  erase_statement(statement);
  return piece(statement);
}

void TextEditor::erase_item(const std::vector<Span>& items, std::size_t index) {
  if (index > 0) return replace({items[index - 1].end, items[index].end}, "");
  replace({items[0].begin, items.size() > 1 ? items[1].begin : items[0].end}, "");
}

Span TextEditor::with_surroundings(Span statement) const {
  const std::string& text = plain();
  const std::size_t before = back_over_blanks(statement.begin);
  std::size_t after = skip_blanks(statement.end);
  if (text[after] == '|') after = skip_blanks(after + 1);
  const bool is_last = after == end_of_line(after) || text.compare(after, 2, "--") == 0;
  if (is_last && before > 0 && text[before - 1] == '|') return {back_over_blanks(before - 1), statement.end};
  if (after != end_of_line(after) || before > start_of_line(statement.begin)) return {statement.begin, after};
  const std::size_t feed = text.find('\n', after);
  return {start_of_line(statement.begin), feed == std::string::npos ? text.size() : feed + 1};
}

void TextEditor::apply() {
  std::ranges::sort(erased_, {}, &Span::begin);
  for (std::size_t i = 0; i < erased_.size(); ++i) {
    Span run = erased_[i];
    while (i + 1 < erased_.size() && plain().find_first_not_of(" \t\f|", run.end) >= erased_[i + 1].begin)
      run.end = std::max(run.end, erased_[++i].end);
    replace(with_surroundings(run), "");
  }
  erased_.clear();
  // At one place, insertions come first, and then the longest replacement.
  std::ranges::stable_sort(changes_, {}, [](const Change& change) {
    return std::tuple(change.span.begin, !change.span.empty(), ~change.span.end);
  });
  MarkedText result;
  std::size_t done = 0;
  for (const auto& [span, text] : std::exchange(changes_, {})) {
    if (span.begin >= done) append(result, piece({done, span.begin}));
    const bool is_within = !span.empty() && span.end <= done;
    if (!is_within) append(result, text);
    done = std::max(done, span.end);
  }
  append(result, piece({done, plain().size()}));
  text_ = std::move(result);
}

}  // namespace orrery::diagram
