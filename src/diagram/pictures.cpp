#include "diagram/pictures.hpp"

#include <fmt/core.h>

#include <array>

#include "diagram/layout.hpp"
#include "diagram/loops.hpp"
#include "diagram/reading.hpp"
#include "diagram/routing.hpp"
#include "diagram/symbol.hpp"
#include "io/process.hpp"
#include "io/text.hpp"

namespace orrery::embedded {
extern const std::string_view kDiagramStyle;
}  // namespace orrery::embedded

namespace orrery::diagram {
namespace {

constexpr int kBorder = 16;
constexpr int kHeading = 20;

/// Many viewers know no variables.
std::string plain_style() {
  std::string style(embedded::kDiagramStyle.substr(embedded::kDiagramStyle.find('\n')));
  for (std::size_t at = 0; (at = style.find("var(", at)) != std::string::npos;) {
    style.erase(style.find(')', at), 1);
    style.erase(at, style.find(", ", at) + 2 - at);
  }
  return style;
}

std::string svg_of(const Caption& caption) {
  constexpr std::array kAnchors = {"start", "middle", "end"};
  return fmt::format(R"(<text class="{}" x="{}" y="{}" text-anchor="{}">{}</text>)", caption.style,
                     caption.at.x, caption.at.y + 4, kAnchors.at(static_cast<std::size_t>(caption.anchor)),
                     io::escaped_markup(caption.text));
}

std::string svg_of(const Part& part) {
  const Symbol symbol = symbol_of(part);
  std::string svg =
      fmt::format(R"svg(<g class="symbol {}{}" transform="translate({} {})">)svg", name_of(part.kind),
                  part.problem.empty() ? "" : " faulty", part.place.box.x, part.place.box.y);
  for (const auto& [path, style] : symbol.strokes)
    svg += fmt::format(R"(<path class="{}" d="{}"/>)", style, path);
  for (const Caption& caption : symbol.captions) svg += svg_of(caption);
  for (std::size_t i = 0; i < part.inputs.size(); ++i) {
    if (part.inputs[i].state == Input::State::Open)
      svg += fmt::format(R"(<circle class="open" cx="{}" cy="{}" r="4"/>)", symbol.inputs[i].x,
                         symbol.inputs[i].y);
  }
  return svg + "</g>\n";
}

std::string to_svg(const Sheet& sheet) {
  Box box = bounds_of(sheet);
  std::vector<Caption> headings = {{sheet.name, {box.x, box.y - kHeading}, Caption::Anchor::Start, "title"}};
  if (!sheet.note.empty())
    headings.push_back({sheet.note, {box.x, box.bottom() + kHeading}, Caption::Anchor::Start, "note"});
  std::string body = R"(<g class="symbol">)";
  for (const Caption& heading : headings) {
    body += svg_of(heading);
    box = box.with(heading.box());
  }
  body += "</g>\n";
  const auto add_parts = [&](bool frames) {
    for (const Part& part : sheet.parts)
      body += (part.kind == Part::Kind::Frame) == frames ? svg_of(part) : "";
  };
  add_parts(true);
  for (const bool in_loop : {false, true}) {
    for (const Wire& wire : sheet.wires) {
      if (wire.is_in_loop != in_loop) continue;
      body += fmt::format(R"(<g class="wire{}"><path class="line" d="{}"/><path class="tip" d="{}"/></g>)",
                          in_loop ? " loop" : "", line_of(wire), tips_of(wire)) +
              '\n';
    }
  }
  add_parts(false);
  box = box.grown(kBorder);
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{2}" height="{3}" viewBox="{0} {1} {2} {3}">
<title>{4}</title>
<style>{5}</style>
<rect x="{0}" y="{1}" width="{2}" height="{3}" fill="#fff"/>
{6}</svg>
)",
      box.x, box.y, box.width, box.height, io::escaped_markup(sheet.name), plain_style(), body);
}

/// With the positions, which `neato -n` keeps.
std::string to_dot(const Sheet& sheet) {
  const auto node = [&](int i) {
    const Part& part = sheet.parts[i];
    std::string label;
    for (const Caption& caption : symbol_of(part).captions) {
      if (caption.style != "signal")
        label += (label.empty() ? "" : "<br/>") + io::escaped_markup(caption.text);
    }
    const Point centre = part.place.box.centre();
    return fmt::format("  n{} [label=<{}>, pos=\"{},{}\"]\n", i, label.empty() ? name_of(part.kind) : label,
                       centre.x, -centre.y);
  };
  std::string dot =
      fmt::format("digraph {{\n  graph [rankdir=LR, labelloc=t, label=<<b>{}</b> {}>]\n  node [shape=box]\n",
                  io::escaped_markup(sheet.name), io::escaped_markup(sheet.note));
  for (int i = 0; i < std::ssize(sheet.parts); ++i) {
    const Part& part = sheet.parts[i];
    if (part.frame != kNone) continue;
    if (part.kind != Part::Kind::Frame || !part.inputs.empty()) dot += node(i);
    if (part.kind != Part::Kind::Frame) continue;
    dot += fmt::format("  subgraph cluster{} {{\n  graph [style=dashed, label=<{}>]\n", i,
                       io::escaped_markup(part.title));
    for (int k = 0; k < std::ssize(sheet.parts); ++k) dot += sheet.parts[k].frame == i ? node(k) : "";
    dot += "  }\n";
  }
  for (const Wire& wire : sheet.wires) {
    const Output& source = sheet.source_of(wire);
    dot += fmt::format("  n{} -> n{} [label=\"{}\"{}]\n", wire.from.part, wire.to.part,
                       source.is_captioned ? source.signal : "", wire.is_in_loop ? ", color=red" : "");
  }
  return dot + "}\n";
}

}  // namespace

std::string line_of(const Wire& wire) {
  std::string path;
  for (const Point bend : wire.route)
    path += fmt::format("{}{} {}", path.empty() ? 'M' : 'L', bend.x, bend.y);
  return path;
}

std::string tips_of(const Wire& wire) {
  const Point tip = wire.route.back();
  std::string path = fmt::format("M{} {}l{} -3.5v7z", tip.x, tip.y, wire.route.end()[-2].x < tip.x ? -8 : 8);
  if (wire.junction)
    path += fmt::format("M{} {}a3 3 0 0 0 6 0a3 3 0 0 0 -6 0", wire.junction->x - 3, wire.junction->y);
  return path;
}

std::string picture_of(const Catalogue& catalogue, const std::string& name, frontend::Workspace& workspace,
                       const std::string& format) {
  Sheet sheet = read_sheet(catalogue, name);
  if (!sheet.is_segment) mark_loops(sheet, *catalogue.block(name), workspace);
  arrange(sheet);
  route(sheet);
  if (format == "dot") return to_dot(sheet);
  if (format == "svg") return to_svg(sheet);
  return io::filter_through({"rsvg-convert", "--format", format, "--zoom", format == "png" ? "2" : "1"},
                            to_svg(sheet), "librsvg2-bin");
}

}  // namespace orrery::diagram
