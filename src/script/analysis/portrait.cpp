#include "analysis/portrait.hpp"

#include <fmt/format.h>

#include <cmath>

#include "script/analysis/analysis.hpp"
#include "script/analysis/results.hpp"

namespace orrery::script {
namespace {

using analysis::Portrait;
using Names = std::array<std::string, 2>;
using Style = plot::Series::Style;

constexpr plot::Colour kChosenColour = 4;

std::optional<Portrait::Box> box_of(const Analysis& node, const Context& context) {
  if (node.settings.empty()) {
    const double scale = std::abs(context.session.workspace[model::kScale].value);
    const bool is_set = context.session.workspace[model::kScale].defined() && std::isnormal(scale);
    return is_set ? std::optional(Portrait::Box{{-scale, -scale}, {scale, scale}}) : std::nullopt;
  }
  Portrait::Box box{};
  for (const std::size_t axis : {0, 1}) {
    const double low = box.low[axis] = context.value(node.settings[2 * axis]);
    const double high = box.high[axis] = context.value(node.settings[2 * axis + 1]);
    if (!(low < high && std::isfinite(high - low)))
      throw syntax::Error(node.settings[2 * axis].where,
                          fmt::format("an axis cannot run from {:g} to {:g}", low, high));
  }
  return box;
}

std::string report(const Portrait& portrait, const Names& names) {
  constexpr std::size_t kListed = 20;
  const std::size_t count = portrait.fixed_points.size();
  std::string text = count == 0 ? "No isolated fixed point" : "Fixed points";
  text += fmt::format(
      " with {} in [{:.3g}, {:.3g}] and {} in [{:.3g}, {:.3g}]{}{}\n", names[0], portrait.box.low[0],
      portrait.box.high[0], names[1], portrait.box.low[1], portrait.box.high[1],
      portrait.has_other_states ? ", and the other states as they are" : "", count == 0 ? "" : ":");
  for (const Portrait::FixedPoint& point : std::span(portrait.fixed_points).first(std::min(count, kListed)))
    text += fmt::format("  {} = {:g}, {} = {:g}: {}\n", names[0], point.place[0] + 0.0, names[1],
                        point.place[1] + 0.0, point.kind());
  if (count > kListed) text += fmt::format("  and {} more\n", count - kListed);
  return portrait.has_continuum ? text + "There is a continuum of fixed points\n" : text;
}

/// A portrait, and the runs that the user has started on it.
struct Plane {
  Plane(Portrait drawn, const OperatingPoint& point, std::span<const analysis::Place> starts)
      : portrait(std::move(drawn)) {
    constexpr double kCrossings = 40;  // Enough for a slow motion to show where it leads
    for (const analysis::Place& start : starts)
      paths.push_back(ModelCopy(point).run_from(start, kCrossings * portrait.crossing_time));
  }

  Portrait portrait;
  std::vector<analysis::Curve> paths;
};

void draw(plot::Figure& figure, const Plane& plane, const Names& names) {
  const Portrait& portrait = plane.portrait;
  figure.states = {names[0], names[1]};
  figure.x.label = names[0];
  figure.y.label = names[1];
  figure.x.limits = {portrait.box.low[0], portrait.box.high[0]};
  figure.y.limits = {portrait.box.low[1], portrait.box.high[1]};
  const auto add = [&](const std::string& label, Style style,
                       std::span<const analysis::Curve> curves) -> plot::Series& {
    plot::Series& series = figure.series_named(label, plot::Trace::Kind::Path);
    series.style = style;
    for (const analysis::Curve& curve : curves) {
      for (const auto [x, y] : curve) series.trace.add(x, y);
      series.trace.lift_pen();
    }
    return series;
  };
  add("", Style::Faint, portrait.arrows).colour = plot::kGuideColour;
  for (const int axis : {0, 1})
    add(fmt::format("d/dt {} = 0", names[axis]), Style::Line, portrait.nullclines[axis]);
  for (const Portrait::FixedPoint& point : portrait.fixed_points)
    add(point.kind(), Style::Points, std::array{analysis::Curve{point.place}});
  if (plane.paths.empty()) return;
  const std::string label = "runs from chosen points";
  add(label, Style::Line, plane.paths).colour = kChosenColour;
  plot::Series& starts = figure.series.emplace_back(
      plot::Series{.trace = plot::Trace(plot::Trace::Kind::Path), .style = Style::Points, .owner = label});
  for (const analysis::Curve& path : plane.paths) {
    if (!path.empty()) starts.trace.add(path[0][0], path[0][1]);
  }
}

}  // namespace

void show_portrait(const Analysis& node, const analysis::Subject& subject, Picture* picture,
                   const Context& context) {
  Session& session = context.session;
  const Portrait portrait = analysis::portray(subject, box_of(node, context));
  for (const syntax::Expr& name : node.results) {
    auto element = result_array(name, {portrait.fixed_points.size(), 6}, context).begin();
    for (const auto& [place, modes] : portrait.fixed_points)
      element = std::ranges::copy(std::array{place[0], place[1], modes[0].real(), modes[0].imag(),
                                             modes[1].real(), modes[1].imag()},
                                  element)
                    .out;
  }
  if (session.is_in_trial()) return;
  const Names names = {to_string(node.outputs[0]), to_string(node.outputs[1])};
  if (picture == nullptr) return session.host.print(report(portrait, names));
  const std::vector<analysis::Place> starts = session.graphics.starts_on(names[0], names[1]);
  const Plane plane(portrait, picture->point(), starts);
  session.host.print(report(portrait, names));
  picture->show(
      1, plane, [names](Picture::Figures figures, const Plane& drawn) { draw(*figures[0], drawn, names); },
      [box = portrait.box, starts](const OperatingPoint& point) {
        return Plane(analysis::portray(ModelCopy(point).subject(), box), point, starts);
      });
  session.graphics.set_plane(names[0], names[1]);
  for (const std::string& name : names) session.record_unseen(name);
  session.recorder.break_off();
}

}  // namespace orrery::script
