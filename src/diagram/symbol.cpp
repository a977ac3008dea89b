#include "diagram/symbol.hpp"

#include <fmt/core.h>

#include <array>

#include "io/text.hpp"

namespace orrery::diagram {
namespace {

using Kind = Part::Kind;
using Anchor = Caption::Anchor;
using Field = Caption::Field;

constexpr int kRow = 20;
constexpr int kLine = 16;
constexpr int kPadding = 7;
constexpr std::size_t kLongestValue = 30;
constexpr std::size_t kLongestLine = 32;
constexpr std::size_t kMostLines = 10;

/// Letters are 0.6 of 12 pixels wide.
int width_of(std::string_view text) { return static_cast<int>((io::length(text) * 73 + 9) / 10); }

std::string shortened(const std::string& text, std::size_t most = kLongestValue) {
  return text.size() > most ? io::printable_line(text.substr(0, most - 1)) + "…" : text;
}

/// Breaks at a blank if there is one, or else after an operator.
std::vector<std::string> wrapped(std::string_view text) {
  std::vector<std::string> lines;
  while (text.size() > kLongestLine && lines.size() + 1 < kMostLines) {
    std::size_t cut = text.rfind(' ', kLongestLine);
    if (cut == std::string_view::npos || cut < kLongestLine / 2)
      cut = text.find_last_of("*/(,", kLongestLine - 1);
    cut = cut == std::string_view::npos ? kLongestLine : cut + 1;
    lines.emplace_back(text.substr(0, text[cut - 1] == ' ' ? cut - 1 : cut));
    text.remove_prefix(cut);
  }
  lines.push_back(shortened(std::string(text), kLongestLine));
  return lines;
}

std::string sign_for(const std::string& label) {
  if (label == "-") return "−";
  if (label == "*") return "×";
  return label == "/" ? "÷" : label;
}

/// Draws a part with signals running from left to right, and mirrors it if it is flipped.
class Painter {
 public:
  explicit Painter(const Part& part) : part_(part) {}

  Symbol paint() {
    switch (part_.kind) {
      case Kind::Input:
      case Kind::Output: tag(shortened(part_.title), Field::Name, kRow / 2); break;
      case Kind::Constant: tag(shortened(part_.title), Field::Setting, 2); break;
      case Kind::Copy: tag("=", Field::None, 2); break;
      case Kind::Gain: gain(); break;
      case Kind::Sum: beside_inputs({"Σ"}, Field::Setting, 12); break;
      case Kind::Product: beside_inputs({"Π"}, Field::Setting, 3); break;
      case Kind::Formula: beside_inputs(wrapped(part_.title), Field::Setting, 3); break;
      case Kind::Scope: scope(); break;
      case Kind::Frame: frame(); break;
      default: call();
    }
    name_outputs();
    if (is_flipped()) mirror();
    return std::move(symbol_);
  }

 private:
  [[nodiscard]] bool is_flipped() const { return part_.place.is_flipped && part_.kind != Kind::Frame; }
  [[nodiscard]] int x(int from_inputs) const {
    return is_flipped() ? symbol_.width - from_inputs : from_inputs;
  }
  [[nodiscard]] int rows() const {
    return static_cast<int>(std::max({part_.inputs.size(), part_.outputs.size(), std::size_t{1}}));
  }

  void outline(int r) {
    const int across = symbol_.width - 2 * r;
    const int down = symbol_.height - 2 * r;
    symbol_.strokes.push_back({fmt::format("M{0} 0h{1}a{0} {0} 0 0 1 {0} {0}v{2}a{0} {0} 0 0 1 -{0} {0}h-{1}"
                                           "a{0} {0} 0 0 1 -{0} -{0}v-{2}a{0} {0} 0 0 1 {0} -{0}z",
                                           r, across, down),
                               "body"});
  }

  /// Evenly about the middle.
  void spread(std::vector<Point>& ports, std::size_t count, int side) const {
    for (int i = 0; i < static_cast<int>(count); ++i)
      ports.push_back({side, symbol_.height / 2 + i * kRow - static_cast<int>(count - 1) * kRow / 2});
  }
  void spread_ports() {
    spread(symbol_.inputs, part_.inputs.size(), 0);
    spread(symbol_.outputs, part_.outputs.size(), symbol_.width);
  }

  [[nodiscard]] std::string label_of(const Input& input) const {
    const bool is_chain = part_.kind == Kind::Sum || part_.kind == Kind::Product;
    if (input.state != Input::State::Value) {
      const bool is_plain = part_.kind == Kind::Formula && part_.inputs.size() == 1;
      return is_plain ? "" : (is_chain ? sign_for(input.label) : shortened(input.label));
    }
    if (is_chain) return sign_for(input.label) + ' ' + shortened(input.text);
    return (input.label.empty() ? "" : shortened(input.label) + " = ") + shortened(input.text);
  }

  [[nodiscard]] int width_of_labels() const {
    int width = 0;
    for (const Input& input : part_.inputs) width = std::max(width, width_of(label_of(input)));
    return width;
  }

  void label_inputs() {
    for (int i = 0; i < std::ssize(part_.inputs); ++i) {
      const Input& input = part_.inputs[i];
      const bool is_value = input.state == Input::State::Value;
      const bool is_sign = !is_value && !part_.signs.empty();
      if (label_of(input).empty()) continue;
      symbol_.captions.push_back({label_of(input),
                                  {kPadding, symbol_.inputs[i].y},
                                  Anchor::Start,
                                  is_value ? "value" : (is_sign ? "sign" : "port"),
                                  is_sign ? Field::Setting : (part_.is_opaque ? Field::None : Field::Input),
                                  i});
    }
  }

  void tag(const std::string& text, Field field, int radius) {
    symbol_.width = std::max(30, rounded_up(width_of(text) + 2 * kPadding + radius / 2));
    symbol_.height = kRow;
    outline(radius);
    spread_ports();
    symbol_.captions.push_back({text,
                                {symbol_.width / 2, kRow / 2},
                                Anchor::Middle,
                                part_.kind == Kind::Constant ? "value" : "",
                                field});
  }

  void gain() {
    const std::string text = shortened(part_.title);
    // A triangle round a long text would be huge.
    const bool is_short = width_of(text) < 40;
    symbol_.width = rounded_up(is_short ? std::max(40, width_of(text) * 3 / 2 + 12) : width_of(text) + 26);
    symbol_.height = 2 * kRow;
    const int shoulder = is_short ? 0 : symbol_.width - 24;
    const int top = is_short ? 0 : 5;
    symbol_.strokes.push_back({fmt::format("M{0} {3}H{1}L{2} 20L{1} {4}H{0}z", x(0), x(shoulder),
                                           x(symbol_.width), top, symbol_.height - top),
                               "body"});
    spread_ports();
    symbol_.captions.push_back({text, {5, kRow}, Anchor::Start, "value", Field::Setting});
  }

  void beside_inputs(const std::vector<std::string>& lines, Field field, int radius) {
    const int labels = width_of_labels();
    const int gap = labels == 0 ? 0 : (part_.kind == Kind::Formula ? 14 : 6);
    int longest = 0;
    for (const std::string& line : lines) longest = std::max(longest, width_of(line));
    symbol_.width = std::max(40, rounded_up(labels + gap + longest + 2 * kPadding));
    symbol_.height = std::max(kRow * (rows() + 1), rounded_up(kLine * std::ssize(lines) + 12, kRow));
    outline(radius);
    spread_ports();
    label_inputs();
    Point at{(labels + gap + symbol_.width) / 2,
             symbol_.height / 2 - kLine / 2 * static_cast<int>(lines.size() - 1)};
    for (const std::string& line : lines) {
      symbol_.captions.push_back({line, at, Anchor::Middle, "", part_.setting.empty() ? Field::None : field});
      at.y += kLine;
    }
  }

  void call() {
    const Field field = part_.setting.empty() ? Field::None : Field::Setting;
    if (width_of_labels() == 0 && part_.kind == Kind::Function) return beside_inputs({part_.title}, field, 3);
    const std::string title = part_.title == "Integral" ? "∫ Integral" : shortened(part_.title);
    int names = 0;
    for (const Output& output : part_.outputs) names = std::max(names, width_of(shortened(output.label)));
    symbol_.width = rounded_up(std::max(width_of(title), width_of_labels() + (names > 0 ? names + 14 : 0)) +
                               2 * kPadding);
    symbol_.height = kRow * (rows() + 1);
    outline(3);
    symbol_.strokes.push_back({fmt::format("M0 {}h{}", kRow, symbol_.width), "rule"});
    symbol_.captions.push_back({title, {symbol_.width / 2, kRow / 2}, Anchor::Middle, "title", field});
    for (int i = 0; i < std::ssize(part_.inputs); ++i) symbol_.inputs.push_back({0, kRow * i + 30});
    label_inputs();
    for (int i = 0; i < std::ssize(part_.outputs); ++i) {
      symbol_.outputs.push_back({symbol_.width, kRow * i + 30});
      if (part_.outputs[i].label.empty()) continue;
      symbol_.captions.push_back(
          {shortened(part_.outputs[i].label), symbol_.outputs[i] - Point{kPadding, 0}, Anchor::End, "port"});
    }
  }

  void scope() {
    const bool is_time_plot = part_.title == "dispt";
    if (!is_time_plot) return beside_inputs({part_.title}, Field::None, 3);
    const int labels = width_of_labels();
    symbol_.width = rounded_up(50 + (labels > 0 ? labels + kPadding : 0));
    symbol_.height = kRow * (rows() + 1);
    outline(3);
    spread_ports();
    label_inputs();
    const Point screen{x(symbol_.width - 25) - 17, symbol_.height / 2 - 12};
    symbol_.strokes.push_back({fmt::format("M{} {}h34v24h-34z", screen.x, screen.y), "screen"});
    symbol_.strokes.push_back(
        {fmt::format("M{} {}c4 0 4 -15 8 -15s3 8 7 8s3 -4 6 -4s3 1 7 1", screen.x + 3, screen.y + 20),
         "trace"});
  }

  void frame() {
    const std::string title = shortened(part_.title, 2 * kLongestValue);
    symbol_.width = std::max(part_.place.box.width, rounded_up(width_of(title) + 24));
    symbol_.height = std::max(part_.place.box.height, kRow * (rows() + 2));
    outline(8);
    symbol_.captions.push_back({title, {12, 12}, Anchor::Start, "title", Field::Setting});
    for (int i = 0; i < std::ssize(part_.inputs); ++i) symbol_.inputs.push_back({0, kRow * i + 10});
  }

  void name_outputs() {
    for (int i = 0; i < std::ssize(part_.outputs); ++i) {
      if (!part_.outputs[i].is_captioned) continue;
      symbol_.captions.push_back({shortened(part_.outputs[i].signal), symbol_.outputs[i] + Point{6, -9},
                                  Anchor::Start, "signal", Field::Name, i});
    }
  }

  void mirror() {
    for (Point& port : symbol_.inputs) port.x = x(port.x);
    for (Point& port : symbol_.outputs) port.x = x(port.x);
    for (Caption& caption : symbol_.captions) {
      caption.at.x = x(caption.at.x);
      if (caption.anchor != Anchor::Middle)
        caption.anchor = caption.anchor == Anchor::Start ? Anchor::End : Anchor::Start;
    }
  }

  const Part& part_;
  Symbol symbol_;
};

}  // namespace

Box Caption::box() const {
  const int width = width_of(text);
  return {at.x - width * static_cast<int>(anchor) / 2, at.y - 7, width, 14};
}

Box Symbol::extent() const {
  Box box{0, 0, width, height};
  for (const Caption& caption : captions) box = box.with(caption.box());
  return box;
}

Symbol symbol_of(const Part& part) { return Painter(part).paint(); }

std::string_view name_of(Kind kind) {
  constexpr std::array kNames = {"input",   "output", "constant", "copy",    "gain",  "sum",
                                 "product", "block",  "function", "formula", "scope", "frame"};
  return kNames.at(static_cast<std::size_t>(kind));
}

}  // namespace orrery::diagram
