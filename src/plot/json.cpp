#include "plot/json.hpp"

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>

#include "io/number.hpp"

namespace orrery::plot {
namespace {

/// Writes the text directly: a tree of the points would take longer than the run that made them.
class Writer {
 public:
  std::string text;

  template <class... Members>
  void object(const Members&... members) {
    text += '{';
    add_members(members...);
    text.back() = '}';
  }

 private:
  void add_members() {}
  template <class Value, class... Rest>
  void add_members(const char* name, const Value& value, const Rest&... rest) {
    text.append("\"").append(name) += "\":";
    add(value);
    text += ',';
    add_members(rest...);
  }

  void add(bool truth) { text += truth ? "true" : "false"; }
  void add(std::size_t count) { text += std::to_string(count); }
  void add(double number) { std::isfinite(number) ? io::append_number(text, number) : void(text += "null"); }
  void add(const std::string& words) { text += nlohmann::json(words).dump(); }
  void add(const Rgb& colour) { add(colour.hex()); }
  void add(const Range& range) { add(std::array{range.low, range.high}); }
  template <class Value>
  void add(const std::optional<Value>& value) {
    value ? add(*value) : void(text += "null");
  }
  void add(const std::ranges::range auto& items) {
    text += '[';
    for (const auto& item : items) {
      add(item);
      text += ',';
    }
    if (text.back() == ',') text.pop_back();
    text += ']';
  }

  void add(const Stroke& points) { object("x", column(points, &Point::x), "y", column(points, &Point::y)); }
  void add(const std::vector<Band::Slice>& area) {
    object("x", column(area, &Band::Slice::x), "low", column(area, &Band::Slice::low), "high",
           column(area, &Band::Slice::high));
  }
  void add(const Scale& scale) {
    object("label", scale.label, "range", scale.range, "logarithmic", scale.logarithmic, "reversed",
           scale.reversed, "whole", scale.whole, "dates", scale.has_dates);
  }
  void add(const Scene::Layer& layer) {
    const std::string mark = std::array{"line", "dot", "area"}[static_cast<int>(layer.mark)];
    object("label", layer.label, "group", layer.group, "panel", layer.panel, "mark", mark, "colour",
           layer.colour, "opacity", layer.opacity, "lineWidth", layer.line_width, "dotRadius",
           layer.dot_radius, "areas", layer.areas, "lines", layer.lines, "dots", layer.dots, "edges",
           layer.edges, "heights", layer.heights);
  }
  void add(const Scene::Image& image) {
    object("rows", image.rows, "columns", image.columns, "values", image.values, "x", image.x, "y", image.y,
           "colours", image.colours, "stops", kHeatStops);
  }

  template <class Item>
  static std::vector<double> column(const std::vector<Item>& items, double Item::*member) {
    std::vector<double> values;
    values.reserve(items.size());
    for (const Item& item : items) values.push_back(item.*member);
    return values;
  }
};

}  // namespace

std::string to_json(const Figure& figure, const View& view) {
  const Scene scene(figure, view);
  Writer writer;
  writer.object("title", scene.title, "x", scene.x, "y", scene.panels[0], "lowerPanels",
                std::span(scene.panels).subspan(1), "aspect", scene.aspect, "image", scene.image, "layers",
                scene.layers, "legend", scene.has_legend, "moreDetail", scene.has_more_detail, "states",
                figure.states);
  return std::move(writer.text);
}

}  // namespace orrery::plot
