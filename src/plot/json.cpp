#include "plot/json.hpp"

#include <nlohmann/json.hpp>

#include "plot/scene.hpp"

namespace orrery::plot {
namespace {

using Json = nlohmann::json;

Json json_of(const Range& range) { return Json::array({range.low, range.high}); }

Json json_of(const Scale& scale) {
  return {{"label", scale.label},       {"range", json_of(scale.range)}, {"logarithmic", scale.logarithmic},
          {"reversed", scale.reversed}, {"whole", scale.whole},          {"dates", scale.has_dates}};
}

template <class Item>
Json column(const std::vector<Item>& items, double Item::*member) {
  Json values = Json::array();
  for (const Item& item : items) values.push_back(item.*member);
  return values;
}

Json json_of(const Stroke& points) {
  return {{"x", column(points, &Point::x)}, {"y", column(points, &Point::y)}};
}

Json json_of(const std::vector<Band::Slice>& area) {
  return {{"x", column(area, &Band::Slice::x)},
          {"low", column(area, &Band::Slice::low)},
          {"high", column(area, &Band::Slice::high)}};
}

Json json_of(const Rgb& colour) { return colour.hex(); }
Json json_of(const Scene::Layer& layer);

template <class Items>
Json list_of(const Items& items) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(json_of(item));
  return list;
}

Json json_of(const Scene::Layer& layer) {
  return {{"label", layer.label},          {"colour", json_of(layer.colour)}, {"opacity", layer.opacity},
          {"lineWidth", layer.line_width}, {"dotRadius", layer.dot_radius},   {"areas", list_of(layer.areas)},
          {"lines", list_of(layer.lines)}, {"dots", json_of(layer.dots)}};
}

Json json_of(const Scene::Image& image) {
  return {{"rows", image.rows},    {"columns", image.columns},          {"values", image.values},
          {"x", json_of(image.x)}, {"colours", json_of(image.colours)}, {"stops", list_of(kHeatStops)},
          {"y", json_of(image.y)}};
}

}  // namespace

std::string to_json(const Figure& figure) {
  const Scene scene(figure);
  const Json json = {{"title", scene.title},
                     {"x", json_of(scene.x)},
                     {"y", json_of(scene.y)},
                     {"aspect", scene.aspect ? Json(*scene.aspect) : Json()},
                     {"image", scene.image ? json_of(*scene.image) : Json()},
                     {"layers", list_of(scene.layers)}};
  std::string text;
  for (const char c : json.dump()) {
    if (c == '<') {
      text += "\\u003c";
    } else {
      text += c;
    }
  }
  return text;
}

}  // namespace orrery::plot
