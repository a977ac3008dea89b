#include "plot/picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <iterator>
#include <utility>

#include "io/number.hpp"
#include "io/process.hpp"
#include "io/text.hpp"
#include "plot/scene.hpp"
#include "plot/thinning.hpp"
#include "syntax/source.hpp"

namespace orrery::plot {
namespace {

constexpr int kWidth = 800;  // Of one figure, in pixels
constexpr int kHeight = 480;

/// A gnuplot string in which nothing is left to interpret: no quote, backquote or macro.
/// After a leading zero gnuplot reads three more octal digits.
std::string literal(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    result += byte >= 0x80 || std::isalnum(byte) != 0 ? std::string{c} : fmt::format("\\{:04o}", byte);
  }
  return result + '"';
}

/// Writes the gnuplot program for a sequence of scenes.
class Script {
 public:
  Script(Format format, int figures)
      : format_(format),
        columns_(format == Format::Pdf || figures <= 2 ? 1
                 : figures <= 8                        ? 2
                                                       : 3),
        rows_(format == Format::Pdf ? 1 : (figures + columns_ - 1) / columns_) {
    line("set encoding utf8");
    if (format == Format::Svg) {
      line("set terminal svg size {},{} dynamic noenhanced font 'sans-serif,13' rounded background 'white'",
           columns_ * kWidth, rows_ * kHeight);
    } else if (format == Format::Png) {
      line("set terminal pngcairo size {},{} noenhanced font 'sans,10' fontscale 2 linewidth 2 rounded",
           2 * columns_ * kWidth, 2 * rows_ * kHeight);
    } else {
      line("set terminal pdfcairo size 8in,4.8in noenhanced font 'sans,13' linewidth 0.72 rounded");
    }
    line("set border 3 back linecolor '#6b7280'");
    line("set tics out nomirror scale 0.6,0 textcolor '#374151'");
    line("set key outside right top vertical Left reverse samplen 1.5 spacing 1.3");
    line("set clip two");
    std::string stops;
    for (std::size_t i = 0; i < kHeatStops.size(); ++i) {
      stops += fmt::format("{}{} '{}'", i == 0 ? "" : ", ", i, kHeatStops[i].hex());
    }
    line("set palette defined ({})", stops);
  }

  void draw(const Scene& scene) {
    const int place = drawn_++ % (rows_ * columns_);
    if (place == 0) line("unset multiplot\nset size 1, 1\nset origin 0, 0\nset multiplot");
    const int row = place / columns_;
    const double top = 1 - static_cast<double>(row) / rows_;
    line("set origin {}, {}", static_cast<double>(place % columns_) / columns_, top - 1.0 / rows_);
    line("set size {} {}, {}", scene.aspect ? fmt::format("ratio {}", 1 / *scene.aspect) : "noratio",
         1.0 / columns_, 1.0 / rows_);
    line("set margins -1, -1, -1, -1");
    line("{}", scene.image ? "unset grid" : "set grid back linetype 1 linecolor '#e5e7eb' linewidth 0.8");
    for (std::size_t panel = 0; panel < scene.panels.size(); ++panel) {
      if (scene.panels.size() > 1) place_panel(scene, panel, top);
      draw_panel(scene, panel);
    }
  }

  [[nodiscard]] std::string finish() const { return text_ + "unset multiplot\nunset output\n"; }

 private:
  template <class... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Arguments>(arguments)...);
    text_ += '\n';
  }

  /// gnuplot's SVG driver lets through what may start a character's number, and what ends a CDATA section.
  [[nodiscard]] std::string text(std::string words) const {
    if (format_ != Format::Svg) return literal(words);
    for (std::size_t at = 0; (at = words.find("&#x", at)) != std::string::npos;) words.insert(++at, "#x26;");
    for (std::size_t at = 0; (at = words.find("]]>", at)) != std::string::npos;)
      words.replace(at + 2, 1, "&#x3E;");
    return literal(words);
  }

  void axis(std::string_view name, const Scale& scale, int most_ticks, bool is_labelled = true) {
    const auto [from, to] = scale.reversed ? std::pair(scale.range.high, scale.range.low)
                                           : std::pair(scale.range.low, scale.range.high);
    line("unset logscale {}", name);
    line("set {}range [{:.17e}:{:.17e}]", name, from, to);
    if (scale.logarithmic) line("set logscale {}", name);
    line("set {}label {}", name, text(is_labelled ? scale.label : ""));
    std::string ticks;
    for (const Tick& tick : scale.ticks(most_ticks)) {
      ticks += fmt::format("{}'{}' {:.17e}", ticks.empty() ? "" : ", ", is_labelled ? tick.label : " ",
                           tick.value);
    }
    line("set {}tics ({})", name, ticks);
  }

  void add(const Scene::Image& full, bool y_runs_down) {
    // Boxes keep a small matrix's edges sharp, which viewers would blur in an embedded bitmap.
    constexpr std::size_t kMostBoxes = 4096;
    const Scene::Image image = full.reduced(kWidth, kWidth);
    const bool boxes = image.values.size() <= kMostBoxes || image.rows == 1 || image.columns == 1;
    axis("cb", image.colours, 6);
    const double width = image.x.length() / static_cast<double>(image.columns);
    const double height = image.y.length() / static_cast<double>(image.rows);
    for (std::size_t row = 0; row < image.rows; ++row) {
      const double down = (static_cast<double>(row) + 0.5) * height;
      for (std::size_t column = 0; column < image.columns; ++column) {
        const double value = image.values[row * image.columns + column];
        if (boxes && std::isnan(value)) continue;
        add_row({image.x.low + (static_cast<double>(column) + 0.5) * width,
                 y_runs_down ? image.y.low + down : image.y.high - down, value});
      }
    }
    end_plot(boxes ? fmt::format("using 1:2:({:e}):({:e}):3 with boxxyerror linewidth 0.5 linecolor palette "
                                 "fillstyle solid border",
                                 width / 2, height / 2)
                   : "using 1:2:3 with image");
  }

  void draw_panel(const Scene& scene, std::size_t panel) {
    const Scale& y = scene.panels[panel];
    const int panels = static_cast<int>(scene.panels.size());
    const double aspect = scene.aspect.value_or(2);
    line("set title {} font ',{}'", text(panel == 0 ? scene.title : ""), format_ == Format::Png ? 12 : 15);
    std::size_t widest = 0;
    for (const Tick& tick : scene.x.ticks(11)) widest = std::max(widest, tick.label.size());
    const int fitting = scene.x.has_dates ? 6 : std::min(11, 80 / static_cast<int>(widest + 2));
    axis("x", scene.x, std::min(fitting, static_cast<int>(7 * aspect)), &y == &scene.panels.back());
    axis("y", y, std::min(1 + 8 / panels + panels / 2, static_cast<int>(20 / aspect)));
    plots_ = "NaN notitle";  // Draws the axes even if nothing else is valid
    if (scene.image) add(*scene.image, y.reversed);
    for (const Scene::Layer& layer : scene.layers) {
      if (layer.panel != panel) continue;
      add(layer, Thinning(scene.x, y, {kWidth, kHeight}));
      if (scene.has_legend && !layer.label.empty()) add_key(layer);
    }
    line("plot {}", plots_);
    text_ += std::exchange(data_, {});
  }

  /// Panels line up only if gnuplot does not choose their margins. `top` is that of the figure on the page.
  void place_panel(const Scene& scene, std::size_t panel, double top) {
    constexpr double kGap = 0.03;
    std::size_t longest = 0;
    for (const Scene::Layer& layer : scene.layers) longest = std::max(longest, io::length(layer.label));
    const double start = scene.title.empty() ? 0.04 : 0.11;
    const double pitch = (0.87 + kGap - start) / static_cast<double>(scene.panels.size());
    const double down = start + static_cast<double>(panel) * pitch;
    line("set margins 11, {}, at screen {}, at screen {}", std::min<std::size_t>(longest, 40) + 9,
         top - (down + pitch - kGap) / rows_, top - down / rows_);
  }

  /// It is drawn boldly, however faint the layer.
  void add_key(const Scene::Layer& layer) {
    using enum Scene::Layer::Mark;
    const std::string sample = layer.mark == Area  ? "with boxes " + fill(layer)
                               : layer.mark == Dot ? dots(layer.colour, 1, 3)
                                                   : lines(layer.colour, 1, 2);
    plots_ += fmt::format(", keyentry {} title {}", sample, text(layer.label));
  }

  void add(const Scene::Layer& layer, const Thinning& thinning) {
    if (!layer.dots.empty()) {
      add(layer.dots);
      end_plot(dots(layer.colour, layer.opacity, layer.dot_radius));
    }
    if (!layer.lines.empty()) add_lines(layer, thinning);
    if (!layer.areas.empty()) {
      for (const auto& area : layer.areas) {
        for (const auto& slice : area) add_row({slice.x, slice.low, slice.high});
        data_ += "\n\n";
      }
      end_plot("using 1:2:3 with filledcurves " + fill(layer));
    }
  }

  /// Cairo takes seconds over thousands of tall lines that overlap, so a bitmap gets the area that they
  /// cover.
  void add_lines(const Scene::Layer& layer, const Thinning& thinning) {
    constexpr std::size_t kLongStroke = 1024;
    std::vector<Stroke> strokes;
    for (const Stroke& whole : layer.lines) {
      Stroke& stroke = strokes.emplace_back(whole);
      if (stroke.size() < kLongStroke) continue;
      stroke = thinning.straightened(stroke);
      std::optional<Stroke> outline = format_ == Format::Png ? thinning.outline(stroke) : std::nullopt;
      if (!outline) continue;
      stroke = std::move(*outline);
      add(stroke);
      end_plot("with filledcurves closed " + fill(layer));
    }
    for (const Stroke& stroke : strokes) add(stroke);
    end_plot(lines(layer.colour, layer.opacity, layer.line_width));
  }

  static std::string fill(const Scene::Layer& layer) {
    return fmt::format("linecolor '{}' fillstyle transparent solid {} noborder", layer.colour.hex(),
                       layer.opacity);
  }

  static std::string ink(Rgb colour, double opacity) {
    return fmt::format("linecolor '#{:02x}{}'", std::lround(255 * (1 - opacity)), colour.hex().substr(1));
  }

  static std::string lines(Rgb colour, double opacity, double width) {
    return fmt::format("with lines linewidth {} {}", width, ink(colour, opacity));
  }

  [[nodiscard]] std::string dots(Rgb colour, double opacity, double radius) const {
    const double size = radius * (format_ == Format::Png ? 0.6 : format_ == Format::Svg ? 0.2 : 0.14);
    return fmt::format("with points pointtype 7 pointsize {} linewidth 0.1 {}", size, ink(colour, opacity));
  }

  void add(const Stroke& points) {
    for (const Point& point : points) add_row({point.x, point.y});
    data_ += '\n';
  }

  void add_row(std::initializer_list<double> values) {
    for (const double value : values) {
      io::append_number(data_, value);
      data_ += ' ';
    }
    data_.back() = '\n';
  }

  /// Draws the data added since the last call.
  void end_plot(const std::string& style) {
    plots_ += ", '-' " + style + " notitle";
    data_ += "e\n";
  }

  Format format_;
  int columns_;  ///< Of the figures on a page
  int rows_;
  int drawn_ = 0;
  std::string text_;
  std::string plots_;
  std::string data_;
};

}  // namespace

Format format_of(const std::filesystem::path& file) {
  std::string extension = file.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (extension == ".svg") return Format::Svg;
  if (extension == ".png") return Format::Png;
  if (extension == ".pdf") return Format::Pdf;
  throw syntax::Error({}, "'" + file.string() + "' does not end in .svg, .png or .pdf");
}

std::string to_picture(std::span<const std::shared_ptr<const Figure>> figures, Format format) {
  if (figures.empty()) {
    throw syntax::Error({}, "the program drew nothing, so there is no plot to save",
                        "add a list such as 'dispt x' to its DYNAMIC segment");
  }
  Script script(format, static_cast<int>(figures.size()));
  for (const auto& figure : figures) script.draw(Scene(*figure));
  // It would read its standard input a byte at a time, but buffers a pipe of its own.
  return io::filter_through({"gnuplot", "--default-settings", "< cat"}, script.finish(), "gnuplot-nox");
}

}  // namespace orrery::plot
