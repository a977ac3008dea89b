#include "plot/scene.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "io/text.hpp"
#include "plot/detail.hpp"
#include "plot/panels.hpp"

namespace orrery::plot {
namespace {

using Layer = Scene::Layer;
using Style = Series::Style;

constexpr double kMargin = 0.04;
constexpr double kMostOblong = 3;
constexpr std::size_t kMostCells = 1024;  // Along one side of an image

Layer layer_of(const Band& band, const Figure& figure) {
  std::vector<Band::Slice> slices = band.slices();
  std::erase_if(
      slices, [&](const Band::Slice& s) { return !valid_on(figure.x, s.x) || !valid_on(figure.y, s.high); });
  Layer layer{.label = band.label, .group = band.owner, .mark = Layer::Mark::Area, .opacity = 0.22};
  split(slices, layer.areas, [&](std::size_t i) { return slices[i].x < slices[i - 1].x; });
  return layer;
}

Layer layer_of(const Bars& bars, const Figure& figure) {
  constexpr double kGap = 0.04;
  Layer layer{.label = bars.label,
              .mark = Layer::Mark::Area,
              .opacity = 0.75,
              .edges = bars.edges,
              .heights = bars.heights};
  for (std::size_t i = 0; i < bars.heights.size() && i + 1 < bars.edges.size(); ++i) {
    if (!valid_on(figure.x, bars.edges[i + 1]) || !valid_on(figure.y, bars.heights[i])) continue;
    double left = bars.edges[i];
    double right = bars.edges[i + 1];
    if (valid_on(figure.x, left)) {
      const double gap = kGap * (figure.x.logarithmic ? std::log(right / left) : right - left);
      left = figure.x.logarithmic ? left * std::exp(gap) : left + gap;
      right = figure.x.logarithmic ? right / std::exp(gap) : right - gap;
    }
    const auto [low, high] = std::minmax({0.0, bars.heights[i]});
    if (low < high) layer.areas.push_back({{left, low, high}, {right, low, high}});
  }
  return layer;
}

/// Still without its points.
Layer layer_of(const Series& series, const Shape& shape) {
  const bool faint = series.style == Style::Faint ||
                     (shape.lines.size() > 40 && series.style != Style::ErrorBars && !series.shade);
  return {.label = series.label,
          .group = series.owner,
          .mark = shape.lines.empty() && !shape.dots.empty() ? Layer::Mark::Dot : Layer::Mark::Line,
          .opacity = faint ? 0.55 : 1,
          .line_width = faint                              ? 0.8
                        : series.style == Style::ErrorBars ? 1.2
                                                           : 1.6};
}

void add_caps(Shape& shape, const Scale& x, const Scale& y) {
  constexpr double kHalfWidth = 0.004;
  for (Shape::Line& bar : shape.lines) {
    const double at = bar.points[0].x;
    const double reach =
        kHalfWidth * (x.logarithmic ? at * std::log(x.range.high / x.range.low) : x.range.length());
    const double low = y.logarithmic && bar.points[0].y <= 0 ? y.range.low / 2 : bar.points[0].y;
    const double high = bar.points.back().y;
    const double left = x.logarithmic ? at * std::exp(-reach / at) : at - reach;
    bar.points = {{left, low}, {at + reach, low}, {at, low}, {at, high}, {left, high}, {at + reach, high}};
  }
}

Scene::Image image_of(const HeatMap& map) {
  Scene::Image image{map.rows(), map.columns, map.values, map.x, map.y};
  image.values.resize(image.rows * image.columns, NAN);
  if (map.x.empty()) image.x = {0.5, static_cast<double>(image.columns) + 0.5};
  if (map.y.empty()) image.y = {0.5, static_cast<double>(image.rows) + 0.5};
  Range values;
  for (double& value : image.values) {
    if (std::isinf(value)) value = NAN;
    values.include(value);
  }
  image.colours = Scale::around(values, false, 0);
  image.colours.label = io::printable_line(map.label);
  return image.reduced(kMostCells, kMostCells);
}

void widen_to(Range& range, double length) {
  const double extra = std::max(0.0, length - range.length()) / 2;
  range = {range.low - extra, range.high + extra};
}

/// The different ones, or as many as suit an axis.
std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t kLongest = 32;
  std::string text;
  for (auto name = names.begin(); name != names.end(); ++name) {
    if (name->empty() || std::find(names.begin(), name, *name) != name) continue;
    if (!text.empty() && text.size() + name->size() > kLongest) return io::printable_line(text + ", ...");
    text += (text.empty() ? "" : ", ") + *name;
  }
  return io::printable_line(text);
}

Scale narrowed(Scale scale, Range part) {
  if (part.low < part.high && std::isfinite(part.length()) && (!scale.logarithmic || part.low > 0))
    scale.range = part;
  return scale;
}

/// Makes the choices, one after the other. Until the last, a layer's group is the label of its owner.
class Composer {
 public:
  Composer(const Figure& figure, Scene& scene) : figure_(figure), scene_(scene) {
    for (const Bars& bars : figure.bars) add(layer_of(bars, figure), bars.colour);
    for (const Band& band : figure.bands) add(layer_of(band, figure), band.colour);
    for (const Series& series : figure.series) {
      Shape shape(series, figure);
      Part& part = add(layer_of(series, shape), series.colour);
      part.series = &series;
      part.quantity = series.quantity.empty() ? series.label : series.quantity;
      part.x = shape.x;
      part.y = shape.y;
      part.shape = std::move(shape);
    }
    if (figure.heat_map && figure.heat_map->rows() > 0) scene.image = image_of(*figure.heat_map);
  }

  void choose_colours() {
    Colour next = 0;
    std::map<std::string, const Part*> owners;
    for (Part& part : parts_) {
      if (!part.layer.group.empty()) continue;
      while (std::ranges::count(figure_.series, next, &Series::colour) > 0) ++next;
      const bool is_shaded = part.series != nullptr && part.series->shade;
      part.layer.colour = is_shaded ? heat_rgb(*part.series->shade)
                                    : rgb_of(part.colour == kNextColour ? next++ : part.colour);
      owners.try_emplace(part.layer.label, &part);
    }
    for (Part& part : parts_) {
      const auto owner = owners.find(part.layer.group);
      if (part.layer.group.empty() || owner == owners.end()) continue;
      part.layer.colour = owner->second->layer.colour;
      part.quantity = owner->second->quantity;
    }
  }

  /// Overlaid runs of one quantity stay together, to be compared.
  void choose_panels() {
    const Axis& y = figure_.y;
    if (!y.label.empty() || y.limits || y.logarithmic || figure_.equal_aspect || !figure_.bars.empty() ||
        scene_.image || !std::ranges::all_of(figure_.series, is_history))
      return;
    std::map<std::string, std::size_t> numbers;
    std::vector<double> magnitudes;
    for (const Part& part : parts_) {
      if (part.layer.group.empty()) numbers.try_emplace(part.quantity, numbers.size());
    }
    for (const Part& part : parts_) {
      const std::size_t number = numbers.try_emplace(part.quantity, numbers.size()).first->second;
      magnitudes.resize(numbers.size());
      if (!part.y.empty()) magnitudes[number] = std::max({magnitudes[number], -part.y.low, part.y.high});
    }
    const std::vector<std::size_t> panels = panels_of(magnitudes);
    for (Part& part : parts_) part.layer.panel = panels[numbers[part.quantity]];
  }

  void choose_scales() {
    const std::optional<Scene::Image>& image = scene_.image;
    Range x = image ? image->x : Range{};
    std::vector<std::string> abscissas;
    std::size_t panels = 1;
    for (const Part& part : parts_) {
      x.include(part.x);
      if (part.series != nullptr) abscissas.push_back(part.series->abscissa);
      panels = std::max(panels, part.layer.panel + 1);
    }
    const bool has_lines_to_the_edges =
        figure_.bars.empty() && std::ranges::all_of(figure_.series, [](const Series& series) {
          return series.trace.kind() == Trace::Kind::History && series.style != Style::Points;
        });
    scene_.x = scale_of(figure_.x, x, image || has_lines_to_the_edges ? 0 : kMargin);
    if (scene_.x.label.empty()) scene_.x.label = listed(abscissas);
    for (std::size_t panel = 0; panel < panels; ++panel) scene_.panels.push_back(scale_of_panel(panel));
  }

  void choose_aspect() {
    Scale& x = scene_.x;
    Scale& y = scene_.panels[0];
    if (scene_.image) {
      x.whole = figure_.heat_map->x.empty();
      y.whole = y.reversed = figure_.heat_map->y.empty();
      if (x.label.empty()) x.label = x.whole ? "column" : "x";
      if (y.label.empty()) y.label = y.whole ? "row" : "y";
      scene_.aspect = std::clamp(x.range.length() / y.range.length(), 1 / kMostOblong, 3 * kMostOblong);
    } else if (figure_.equal_aspect && !x.logarithmic && !y.logarithmic) {
      widen_to(x.range, y.range.length() / kMostOblong);
      widen_to(y.range, x.range.length() / kMostOblong);
      scene_.aspect = x.range.length() / y.range.length();
    }
  }

  /// A single entry is left out if the axes say as much.
  void choose_legend() {
    const auto is_listed = [](const Part& part) { return !part.layer.label.empty(); };
    const auto only = std::ranges::find_if(parts_, is_listed);
    if (only == parts_.end()) return;
    const std::string& label = only->layer.label;
    const bool is_plain = only->series != nullptr ? label == only->quantity : label == figure_.x.label;
    scene_.has_legend = !is_plain || std::ranges::count_if(parts_, is_listed) > 1;
  }

  void add_layers(const View& view) {
    std::size_t lines = 0;
    for (const Part& part : parts_) lines += part.shape ? part.shape->lines.size() : 0;
    for (Part& part : parts_) {
      Layer& layer = part.layer;
      const Scale& y = scene_.panels[layer.panel];
      layer.label = io::printable_line(layer.label);
      layer.group = layer.label.empty() ? io::printable_line(layer.group) : layer.label;
      if (!part.shape) {
        for (auto& area : layer.areas) {
          // What reaches beyond a logarithmic axis goes to its end.
          for (Band::Slice& slice : area) {
            if (!valid_on(figure_.x, slice.x)) slice.x = std::min(scene_.x.range.low, area.back().x);
            if (!valid_on(figure_.y, slice.low)) slice.low = y.range.low;
          }
        }
        scene_.layers.push_back(std::move(layer));
        continue;
      }
      if (part.series->style == Style::ErrorBars) add_caps(*part.shape, scene_.x, y);
      Detail detail(narrowed(scene_.x, view.x), narrowed(y, scene_.panels.size() == 1 ? view.y : Range{}),
                    view.is_zoomable, lines);
      std::ranges::move(detail.layers_of(std::move(*part.shape), part.series->trace.kind(), std::move(layer)),
                        std::back_inserter(scene_.layers));
      scene_.has_more_detail = scene_.has_more_detail || detail.has_left_out();
    }
  }

 private:
  struct Part {
    Layer layer;
    Colour colour = kNextColour;
    Range x;
    Range y;
    std::string quantity;
    const Series* series = nullptr;
    std::optional<Shape> shape;
  };

  static bool is_history(const Series& series) {
    return series.trace.kind() == Trace::Kind::History || series.abscissa == "t" || !series.owner.empty();
  }

  Part& add(Layer layer, Colour colour) {
    Part& part = parts_.emplace_back(Part{std::move(layer), colour});
    for (const auto& area : part.layer.areas) {
      for (const Band::Slice& slice : area) {
        part.x.include(valid_on(figure_.x, slice.x) ? slice.x : area.back().x / 10);
        part.y.include(slice.high);
        if (valid_on(figure_.y, slice.low)) part.y.include(slice.low);
      }
    }
    return part;
  }

  [[nodiscard]] Scale scale_of_panel(std::size_t panel) const {
    Range data = scene_.image ? scene_.image->y : Range{};
    std::vector<std::string> quantities;
    for (const Part& part : parts_) {
      if (part.layer.panel != panel) continue;
      data.include(part.y);
      if (part.series != nullptr) quantities.push_back(part.quantity);
    }
    Scale scale = scale_of(figure_.y, data, scene_.image ? 0 : kMargin);
    if (!figure_.bars.empty() && !figure_.y.limits && data.low == 0 && data.high > 0) scale.range.low = 0;
    if (scale.label.empty()) scale.label = listed(quantities);
    return scale;
  }

  const Figure& figure_;
  Scene& scene_;
  std::vector<Part> parts_;
};

}  // namespace

Scene::Scene(const Figure& figure, const View& view) : title(io::printable_line(figure.title)) {
  Composer composer(figure, *this);
  composer.choose_colours();
  composer.choose_panels();
  composer.choose_scales();
  composer.choose_aspect();
  composer.choose_legend();
  composer.add_layers(view);
}

Scene::Image Scene::Image::reduced(std::size_t most_rows, std::size_t most_columns) const {
  Image result{std::min(rows, most_rows), std::min(columns, most_columns), {}, x, y, colours};
  result.values.resize(result.rows * result.columns);
  std::vector<double> counts(result.values.size());
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      const double value = values[row * columns + column];
      if (std::isnan(value)) continue;
      const std::size_t cell = row * result.rows / rows * result.columns + column * result.columns / columns;
      result.values[cell] += value;
      ++counts[cell];
    }
  }
  for (std::size_t cell = 0; cell < counts.size(); ++cell) {
    result.values[cell] = counts[cell] > 0 ? result.values[cell] / counts[cell] : NAN;
  }
  return result;
}

}  // namespace orrery::plot
