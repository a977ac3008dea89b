#pragma once

#include "diagram/editing/marked_text.hpp"

namespace orrery::diagram {

/// Collects changes to a program's text, and keeps to its habits: indentation, bars and line ends.
/// All offsets are those from before the changes.
class TextEditor {
 public:
  explicit TextEditor(std::string text);

  [[nodiscard]] MarkedText& text() { return text_; }
  [[nodiscard]] const std::string& plain() const { return text_.plain(); }
  [[nodiscard]] MarkedText piece(Span span) const { return text_.piece(span); }
  [[nodiscard]] const std::string& line_end() const { return line_end_; }
  /// Of the line that it is on.
  [[nodiscard]] std::string indentation(std::size_t offset) const;
  /// Whether only blanks, or a line number, come before it.
  [[nodiscard]] bool starts_line(std::size_t offset) const;
  [[nodiscard]] std::size_t start_of_line(std::size_t offset) const;

  /// One that lies within an earlier replacement is dropped.
  void replace(Span span, MarkedText text);
  void insert(std::size_t offset, MarkedText text) { replace({offset, offset}, std::move(text)); }
  /// As a line of its own.
  void insert_line(std::size_t before, const std::string& indentation, const MarkedText& statement);
  /// With its bar, or its line. A comment stays.
  void erase_statement(Span statement) { erased_.push_back(statement); }
  /// Erases it, and returns it, with the comment that is on its line if nothing else is.
  MarkedText take_statement(Span statement);
  /// Erases one of the items of a list, with its separator.
  void erase_item(const std::vector<Span>& items, std::size_t index);

  void apply();

 private:
  struct Change {
    Span span;
    MarkedText text;
  };

  [[nodiscard]] std::size_t skip_blanks(std::size_t offset) const;
  [[nodiscard]] std::size_t back_over_blanks(std::size_t offset) const;
  [[nodiscard]] std::size_t end_of_line(std::size_t offset) const;
  [[nodiscard]] Span with_surroundings(Span statement) const;

  MarkedText text_;
  std::string line_end_;
  std::vector<Change> changes_;
  std::vector<Span> erased_;
};

}  // namespace orrery::diagram
