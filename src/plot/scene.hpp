#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plot/figure.hpp"
#include "plot/palette.hpp"
#include "plot/scale.hpp"

namespace orrery::plot {

/// What a scene is made for.
struct View {
  /// The part that is looked at. An empty range is all of that axis, and `y` applies to a single panel.
  Range x;
  Range y;
  bool is_zoomable = false;  ///< The viewer cannot ask again, so it gets far more than a screen can show
};

/// A figure with every choice made (limits, colours, lines or dots), so that all renderers show the same
/// thing. Its text is printable, and its points are all valid on its scales.
struct Scene {
  /// A series, a band or a bar chart, or the part of a cloud that has one shade.
  struct Layer {
    enum class Mark { Line, Dot, Area };

    std::string label;  ///< In the legend
    std::string group;  ///< The label of the layer that it belongs to, which may be its own
    std::size_t panel = 0;
    Mark mark = Mark::Line;  ///< Its sample in the legend
    Rgb colour;
    double opacity = 1;
    double line_width = 0;  ///< In pixels
    double dot_radius = 0;
    std::vector<std::vector<Band::Slice>> areas;
    std::vector<Stroke> lines;
    std::vector<Point> dots;
    std::vector<double> edges;  ///< Of bars, as in Bars
    std::vector<double> heights;
  };

  struct Image {
    std::size_t rows = 0;
    std::size_t columns = 0;
    std::vector<double> values;  ///< Whole rows from the top; NaN is no data
    Range x;
    Range y;
    Scale colours;

    /// At most this many cells, each the mean of those that it covers.
    [[nodiscard]] Image reduced(std::size_t most_rows, std::size_t most_columns) const;
  };

  /// The scales are those of the whole figure, whatever the view.
  explicit Scene(const Figure& figure, const View& view = {});

  std::string title;
  Scale x;
  std::vector<Scale> panels;     ///< Their y axes, from the top. There is at least one
  std::optional<double> aspect;  ///< Width over height of the axes, where that is prescribed
  std::optional<Image> image;
  std::vector<Layer> layers;  ///< From the back to the front
  bool has_legend = false;
  bool has_more_detail = false;  ///< A narrower view would show it
};

}  // namespace orrery::plot
