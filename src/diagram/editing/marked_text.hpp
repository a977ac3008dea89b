#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "diagram/tokens.hpp"

namespace orrery::diagram {

/// Identifies a part through edits, which may change its name and its number. 0 is no mark.
using Mark = std::uint32_t;

/// Text whose bytes carry marks, which go along wherever a piece of it is put.
class MarkedText {
 public:
  MarkedText() = default;
  MarkedText(std::string text) : text_(std::move(text)), marks_(text_.size()) {}
  MarkedText(const char* text) : MarkedText(std::string(text)) {}

  [[nodiscard]] const std::string& plain() const { return text_; }
  [[nodiscard]] Mark& mark(std::size_t offset) { return marks_[offset]; }

  [[nodiscard]] MarkedText piece(Span span) const {
    MarkedText piece(text_.substr(span.begin, span.size()));
    std::copy_n(marks_.data() + span.begin, span.size(), piece.marks_.begin());
    return piece;
  }

  MarkedText& operator+=(const MarkedText& more) {
    text_ += more.text_;
    marks_.insert(marks_.end(), more.marks_.begin(), more.marks_.end());
    return *this;
  }
  friend MarkedText operator+(MarkedText text, const MarkedText& more) { return std::move(text += more); }

 private:
  std::string text_;
  std::vector<Mark> marks_;
};

}  // namespace orrery::diagram
