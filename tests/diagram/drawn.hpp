#pragma once

#include <memory>

#include "diagram/editing/gestures.hpp"
#include "diagram/layout.hpp"
#include "diagram/reading.hpp"

namespace orrery::diagram {

/// A program's text, and the arranged diagram of one of its blocks.
struct Drawn {
  Drawn(const std::string& text, const std::string& name)
      : program(syntax::parse_program({"program", text})),
        catalogue(program),
        sheet(read_sheet(catalogue, name)) {
    arrange(sheet);
  }

  [[nodiscard]] const Part& operator[](const std::string& id) const { return sheet.parts.at(sheet.find(id)); }
  [[nodiscard]] Outcome after(const Gesture& gesture) const { return perform(gesture, program, sheet.name); }

  syntax::Program program;
  Catalogue catalogue;
  Sheet sheet;
};

inline std::string without_layout(std::string text) {
  for (std::size_t at = 0; (at = text.find("-- layout:")) != std::string::npos;) {
    const std::size_t start = text.rfind('\n', at) + 1;
    text.erase(start, text.find('\n', at) + 1 - start);
  }
  return text;
}

}  // namespace orrery::diagram
