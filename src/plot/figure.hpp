#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "plot/trace.hpp"

namespace orrery::plot {

/// Items that share a number share a colour. Any number from 0 will do; the palette repeats.
using Colour = int;
constexpr Colour kNextColour = -1;   ///< By its place in the figure
constexpr Colour kGuideColour = -2;  ///< Grey, for a reference such as the unit circle

/// One quantity, with one entry in the legend. Overlaid runs are strokes of the same trace.
struct Series {
  enum class Style {
    Automatic,  ///< A line, unless a Path jumps about, which makes it a cloud
    Line,
    Points,
    Steps,      ///< Each value holds until the next
    Faint,      ///< A thin line, such as one replica's
    ErrorBars,  ///< Each stroke is one, from its bottom to its top
  };

  std::string label;  ///< Empty keeps it out of the legend
  Trace trace;
  Style style = Style::Automatic;
  Colour colour = kNextColour;
  std::optional<double> shade;  ///< Its place along a heat map's colours, in place of `colour`
  std::string quantity;         ///< What y is, if the label says something else or more
  std::string abscissa;         ///< What x is
  std::string owner;            ///< The label of the series whose colour and panel it takes
};

/// The area between two histories.
class Band {
 public:
  struct Slice {
    double x = 0;
    double low = 0;
    double high = 0;
  };

  /// Neighbouring slices merge, keeping their extremes. An x that goes back starts another area.
  void add(double x, double low, double high);
  [[nodiscard]] const std::vector<Slice>& slices() const { return slices_; }

  std::string label;
  std::string owner;  ///< As for a Series
  Colour colour = kNextColour;

 private:
  std::vector<Slice> slices_;
  std::size_t stretch_ = 1;
  std::size_t in_stretch_ = 0;
};

/// A bar chart or histogram. Bar i spans edges i and i + 1.
struct Bars {
  std::string label;
  std::vector<double> edges;
  std::vector<double> heights;
  Colour colour = kNextColour;
};

struct HeatMap {
  std::string label;  ///< Of the colour scale
  std::size_t columns = 0;
  std::vector<double> values;  ///< Row by row from the top. NaN, or a short last row, is no data
  /// The outer edges of a map. Left empty, rows and columns are numbered from 1, as in a matrix.
  Range x;
  Range y;

  [[nodiscard]] std::size_t rows() const {
    return columns == 0 ? 0 : (values.size() + columns - 1) / columns;
  }
};

struct Axis {
  std::string label;  ///< Without one, it names what the series have along it
  bool logarithmic = false;
  bool has_dates = false;       ///< Its values are days since 1970
  std::optional<Range> limits;  ///< Without them the axis fits the data
  bool reversed = false;
};

/// What every renderer draws: one pair of axes and what lies on them. If nothing is prescribed for y,
/// histories of very different sizes are drawn on panels of their own.
struct Figure {
  std::string title;
  Axis x;
  Axis y;
  bool equal_aspect = false;
  std::vector<std::string> states;  ///< Along x and y, if it is a phase portrait

  // References to these last while more are added.
  std::deque<Series> series;
  std::deque<Band> bands;
  std::deque<Bars> bars;
  std::optional<HeatMap> heat_map;

  /// The series of that label and kind, added if it is new.
  Series& series_named(const std::string& label, Trace::Kind kind);
  /// Whether there is nothing to draw.
  [[nodiscard]] bool empty() const;
};

/// A program's figures, in order, with the headings and prose between them.
class Document {
 public:
  struct Heading {
    std::string text;
  };
  struct Prose {
    std::string text;
  };
  /// Stands for figures that were dropped.
  struct Omission {
    std::size_t figures = 0;
  };
  using Item = std::variant<std::shared_ptr<Figure>, Heading, Prose, Omission>;

  /// A loop can draw without end, so a longer sequence of figures keeps its first and latest ones.
  /// A heading or prose starts a new sequence.
  static constexpr std::size_t kSequenceLimit = 12;

  std::shared_ptr<Figure> add_figure();
  void add_heading(std::string text);
  void add_prose(std::string text);
  void clear() { *this = {}; }

  [[nodiscard]] const std::vector<Item>& items() const { return items_; }
  /// Those that are not empty.
  [[nodiscard]] std::vector<std::shared_ptr<const Figure>> figures() const;
  [[nodiscard]] std::size_t omitted_figures() const;

 private:
  std::vector<Item> items_;
  std::size_t sequence_start_ = 0;
};

}  // namespace orrery::plot
