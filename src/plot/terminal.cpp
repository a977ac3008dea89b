#include "plot/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "io/text.hpp"
#include "plot/canvas.hpp"
#include "plot/scene.hpp"

namespace orrery::plot {
namespace {

int width_of(const std::string& text) { return static_cast<int>(io::length(text)); }

std::string spaces(int count) {
  std::string text;
  text.resize(static_cast<std::size_t>(std::max(count, 0)), ' ');
  return text;
}

int widest(const std::vector<Tick>& ticks) {
  int width = 0;
  for (const Tick& tick : ticks) width = std::max(width, width_of(tick.label));
  return width;
}

bool is_solid(const Scene::Layer& layer) { return layer.opacity > 0.5; }

class TextPlot {
 public:
  TextPlot(const Scene& scene, Screen screen) : scene_(scene), screen_(screen) {
    constexpr int kRowsOfText = 4;  // Besides the label of each panel
    const auto panels = static_cast<int>(scene.panels.size());
    rows_ = std::max((screen.rows - kRowsOfText) / panels - 1, panels > 1 ? 3 : 4);
    columns_ = std::max(screen.columns - widest_y_tick() - 4, 12);
    if (scene.aspect) {
      // A character is twice as high as it is wide.
      columns_ = std::clamp(static_cast<int>(std::lround(2 * rows_ * *scene.aspect)), 4, columns_);
      rows_ = std::clamp(static_cast<int>(std::lround(columns_ / (2 * *scene.aspect))), 2, rows_);
    }
    margin_ = widest_y_tick() + 1;
  }

  [[nodiscard]] std::string text() const {
    std::string text = centred(scene_.title);
    for (std::size_t panel = 0; panel < scene_.panels.size(); ++panel) text += text_of_panel(panel);
    return text + x_axis() + centred(scene_.x.label) + legend();
  }

 private:
  [[nodiscard]] std::vector<Tick> ticks_of(const Scale& y) const {
    return y.ticks(std::clamp(rows_ / 2, std::min(rows_ - 1, 3), 8));
  }

  [[nodiscard]] int widest_y_tick() const {
    int width = 0;
    for (const Scale& y : scene_.panels) width = std::max(width, widest(ticks_of(y)));
    return width;
  }

  [[nodiscard]] std::string text_of_panel(std::size_t panel) const {
    const Scale& y = scene_.panels[panel];
    Canvas canvas(columns_, rows_, screen_.coloured);
    if (scene_.image) draw(canvas, *scene_.image);
    for (const Scene::Layer& layer : scene_.layers) {
      if (layer.panel == panel) draw(canvas, layer);
    }
    std::string text = y.label.empty() ? "" : spaces(margin_ - width_of(y.label) / 2) + y.label + '\n';
    std::vector<std::string> labels(static_cast<std::size_t>(rows_));
    for (const Tick& tick : ticks_of(y)) labels[canvas.row_of(y.fraction(tick.value))] = tick.label;
    for (int row = 0; row < rows_; ++row) {
      const std::string& label = labels[row];
      text += spaces(margin_ - 1 - width_of(label)) + label + muted(label.empty() ? " │" : " ┤");
      text += canvas.row_text(row);
      text.erase(text.find_last_not_of(' ') + 1);
      text += '\n';
    }
    return text;
  }

  [[nodiscard]] std::string paint(const std::string& text, Rgb colour) const {
    return screen_.coloured ? tinted(text, colour) : text;
  }

  [[nodiscard]] std::string muted(const std::string& text) const { return paint(text, rgb_of(kGuideColour)); }

  [[nodiscard]] std::string centred(const std::string& line) const {
    return line.empty() ? "" : spaces(margin_ + 1 + (columns_ - width_of(line)) / 2) + line + '\n';
  }

  void draw(Canvas& canvas, const Scene::Layer& layer) const {
    const Scale& y = scene_.panels[layer.panel];
    const auto place = [&](Point point) { return Point{scene_.x.fraction(point.x), y.fraction(point.y)}; };
    const auto place_slice = [&](Band::Slice slice) {
      return Band::Slice{scene_.x.fraction(slice.x), y.fraction(slice.low), y.fraction(slice.high)};
    };
    for (const auto& area : layer.areas) {
      for (std::size_t i = 1; i < area.size(); ++i) {
        canvas.fill(place_slice(area[i - 1]), place_slice(area[i]), layer.colour, is_solid(layer));
      }
    }
    for (const Stroke& line : layer.lines) {
      for (std::size_t i = 1; i < line.size(); ++i)
        canvas.line(place(line[i - 1]), place(line[i]), layer.colour);
    }
    for (const Point& point : layer.dots) canvas.dot(place(point), layer.colour);
  }

  void draw(Canvas& canvas, const Scene::Image& full) const {
    const Scene::Image image =
        full.reduced(2 * static_cast<std::size_t>(rows_), static_cast<std::size_t>(columns_));
    const Scale& y = scene_.panels[0];
    const auto [bottom, top] = std::minmax({y.fraction(image.y.low), y.fraction(image.y.high)});
    const double left = scene_.x.fraction(image.x.low);
    const double right = scene_.x.fraction(image.x.high);
    for (int half_row = 0; half_row < 2 * rows_; ++half_row) {
      for (int column = 0; column < columns_; ++column) {
        const double down = (top - 1 + (half_row + 0.5) / (2 * rows_)) / (top - bottom);
        const double across = ((column + 0.5) / columns_ - left) / (right - left);
        if (!(down >= 0 && down < 1 && across >= 0 && across < 1)) continue;
        const double value =
            image.values[static_cast<std::size_t>(down * static_cast<double>(image.rows)) * image.columns +
                         static_cast<std::size_t>(across * static_cast<double>(image.columns))];
        if (!std::isnan(value)) canvas.shade(column, half_row, image.colours.fraction(value));
      }
    }
  }

  [[nodiscard]] std::string x_axis() const {
    const Canvas canvas(columns_, 1, false);
    const int most = std::min(columns_ / (widest(scene_.x.ticks(10)) + 3), 11);
    std::vector<const char*> marks(static_cast<std::size_t>(columns_), "─");
    std::string labels;
    for (const Tick& tick : scene_.x.ticks(most)) {
      const int column = canvas.column_of(scene_.x.fraction(tick.value));
      const int width = width_of(tick.label);
      const int gap = std::min(margin_ + 1 + column - width / 2, screen_.columns - width) - width_of(labels);
      if (gap < 1 && !labels.empty()) continue;
      marks[column] = "┬";
      labels += spaces(gap) + tick.label;
    }
    std::string axis = "└";
    for (const char* mark : marks) axis += mark;
    return spaces(margin_) + muted(axis) + '\n' + labels + '\n';
  }

  [[nodiscard]] std::string colour_key(const Scale& colours) const {
    constexpr int kWidth = 16;
    Canvas strip(kWidth, 1, screen_.coloured);
    for (int half = 0; half < 2 * kWidth; ++half) {
      const int column = half / 2;
      strip.shade(column, half % 2, column / (kWidth - 1.0));
    }
    return spaces(margin_ + 1) + (colours.label.empty() ? "" : colours.label + "  ") +
           fmt::format("{:.3g} {} {:.3g}\n", colours.range.low, strip.row_text(0), colours.range.high);
  }

  [[nodiscard]] std::string legend() const {
    std::string text;
    int used = 0;
    for (const Scene::Layer& layer : scene_.layers) {
      if (layer.label.empty() || !scene_.has_legend) continue;
      const int width = width_of(layer.label) + 6;
      if (used > 0 && margin_ + used + width > screen_.columns) {
        text += '\n';
        used = 0;
      }
      using enum Scene::Layer::Mark;
      const char* key = layer.mark == Area  ? (is_solid(layer) ? "⣿⣿" : "⢌⢌")
                        : layer.mark == Dot ? "••"
                                            : "━━";
      text += spaces(used == 0 ? margin_ + 1 : 3) + paint(key, layer.colour) + ' ' + layer.label;
      used += width;
    }
    if (used > 0) text += '\n';
    return scene_.image ? text + colour_key(scene_.image->colours) : text;
  }

  const Scene& scene_;
  Screen screen_;
  int rows_ = 0;  ///< Of the canvas
  int columns_ = 0;
  int margin_ = 0;  ///< Left of the y axis
};

}  // namespace

std::string to_text(const Figure& figure, Screen screen) { return TextPlot(Scene(figure), screen).text(); }

}  // namespace orrery::plot
