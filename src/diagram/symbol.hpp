#pragma once

#include "diagram/sheet.hpp"

namespace orrery::diagram {

/// A line of text, in a font of fixed width. `at` is halfway up its letters.
struct Caption {
  enum class Anchor { Start, Middle, End };
  /// What editing it changes.
  enum class Field { None, Setting, Input, Name };

  std::string text;
  Point at;
  Anchor anchor = Anchor::Start;
  std::string_view style;  ///< A class of diagram.css
  Field field = Field::None;
  int port = 0;

  [[nodiscard]] Box box() const;
};

struct Stroke {
  std::string path;  ///< As in SVG
  std::string_view style;
};

/// How a part looks, from its own top left corner. The studio and SVG files both draw just this.
struct Symbol {
  /// With the names on its wires.
  [[nodiscard]] Box extent() const;

  int width = 0;
  int height = 0;
  std::vector<Stroke> strokes;
  std::vector<Caption> captions;
  std::vector<Point> inputs;
  std::vector<Point> outputs;
};

Symbol symbol_of(const Part& part);
/// Such as "gain".
std::string_view name_of(Part::Kind kind);

}  // namespace orrery::diagram
