#pragma once

#include "plot/scene.hpp"
#include "plot/shape.hpp"

namespace orrery::plot {

/// Reduces a shape to what a view of it can show, without changing how it looks there.
class Detail {
 public:
  /// The scales are those of the view. The more `lines` the figure has, the less detail each gets.
  Detail(Scale x, Scale y, bool is_zoomable, std::size_t lines);

  /// Gives `layer` the shape's lines and dots. A binned cloud comes as a layer for each of its shades, with
  /// the label on the last.
  std::vector<Scene::Layer> layers_of(Shape shape, Trace::Kind kind, Scene::Layer layer);
  [[nodiscard]] bool has_left_out() const { return has_left_out_; }

 private:
  void add_history(Shape::Line line, Scene::Layer& layer);
  void add_envelope(std::span<const Point> points, std::size_t fewest, Scene::Layer& layer) const;
  /// False if they have too many points, even so.
  bool add_paths(const std::vector<Shape::Line>& lines, Scene::Layer& layer);
  [[nodiscard]] std::vector<Dot> binned(const Shape& shape) const;
  [[nodiscard]] const Point* end_of_column(const Point* first, const Point* end) const;
  [[nodiscard]] Point place_of(Point point) const { return {x_.fraction(point.x), y_.fraction(point.y)}; }

  Scale x_;
  Scale y_;
  bool is_zoomable_;
  std::size_t columns_;
  bool has_left_out_ = false;
};

}  // namespace orrery::plot
