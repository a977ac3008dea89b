#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "analysis/stability.hpp"
#include "script/analysis/analysis.hpp"
#include "script/analysis/results.hpp"

namespace orrery::script {
namespace {

std::string_view verdict(const analysis::Stability& result) {
  constexpr double kRounding = 1e-9;
  if (result.radius > 1 + kRounding) return "unstable";
  const bool alternates =
      std::ranges::any_of(result.poles, [](auto pole) { return pole.real() < -kRounding; });
  return alternates ? "stable, but ringing" : "stable";
}

std::string report(analysis::Stability result) {
  constexpr std::size_t kListed = 20;
  std::ranges::stable_sort(result.poles, std::greater(), [](auto pole) { return std::abs(pole); });
  std::string text = fmt::format("Poles over a period of {:g}:\n{:>14}{:>14}{:>14}\n", result.period, "real",
                                 "imaginary", "magnitude");
  for (const auto pole : std::span(result.poles).first(std::min(kListed, result.poles.size()))) {
    text += fmt::format("{:14.6g}{:14.6g}{:14.6g}\n", pole.real(), pole.imag(), std::abs(pole));
  }
  if (result.poles.size() > kListed)
    text += fmt::format("and {} smaller ones\n", result.poles.size() - kListed);
  text += fmt::format("The system is {}: RADIUS = {:g}", verdict(result), result.radius);
  if (std::isnormal(result.largest_stable_step))
    text += fmt::format(", DTSTABLE = {:g}", result.largest_stable_step);
  return text + '\n';
}

void draw_poles(plot::Figure& figure, std::span<const std::complex<double>> poles) {
  constexpr int kChords = 180;
  figure.x.label = "real part";
  figure.y.label = "imaginary part";
  figure.equal_aspect = true;
  plot::Series& circle = figure.series_named("unit circle", plot::Trace::Kind::Path);
  circle.style = plot::Series::Style::Line;
  circle.colour = plot::kGuideColour;
  for (int i = 0; i <= kChords; ++i) {
    const double angle = 2 * std::numbers::pi * i / kChords;
    circle.trace.add(std::cos(angle), std::sin(angle));
  }
  plot::Series& marks = figure.series_named("poles", plot::Trace::Kind::Path);
  marks.style = plot::Series::Style::Points;
  for (const std::complex<double> pole : poles) marks.trace.add(pole.real(), pole.imag());
}

}  // namespace

void show_stability(const Analysis& node, const analysis::Subject& subject, const Context& context) {
  Session& session = context.session;
  const std::optional<analysis::Stability> result = analysis::analyse_stability(
      subject.model, subject.context,
      runtime::make_schedule(subject.model, runtime::Traits(subject.model), session.workspace),
      subject.caller);
  if (!result) throw analysis::Interruption();
  publish("RADIUS", result->radius, context);
  publish("DTSTABLE", result->largest_stable_step, context);
  for (const syntax::Expr& name : node.results) {
    auto element = result_array(name, {result->poles.size(), 2}, context).begin();
    for (const std::complex<double> pole : result->poles) {
      *element++ = pole.real();
      *element++ = pole.imag();
    }
  }
  session.host.print(report(*result));
  if (plot::Figure* figure = session.graphics.start_picture()) draw_poles(*figure, result->poles);
}

}  // namespace orrery::script
