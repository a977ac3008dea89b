#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "analysis/stability.hpp"
#include "script/analysis/analysis.hpp"
#include "script/analysis/results.hpp"

namespace orrery::script {
namespace {

using analysis::Verdict;
using Mode = std::complex<double>;

constexpr std::size_t kListed = 20;

std::string_view in_words(Verdict verdict) {
  switch (verdict) {
    case Verdict::Stable: return "stable";
    case Verdict::Marginal: return "on the edge of stability, as a mode neither grows nor decays";
    case Verdict::Drifting: return "unstable, as a repeated mode grows with t";
    default: return "unstable";
  }
}

std::string table_of(std::span<const Mode> values, const char* heading, double (*measure)(Mode),
                     const char* rest) {
  std::string text = fmt::format("{:>14}{:>14}{:>14}\n", "real", "imaginary", heading);
  for (const Mode value : values.first(std::min(kListed, values.size())))
    text += fmt::format("{:14.6g}{:14.6g}{:14.6g}\n", value.real() + 0.0, value.imag() + 0.0,
                        measure(value) + 0.0);
  if (values.size() > kListed) text += fmt::format("and {} {}\n", values.size() - kListed, rest);
  return text;
}

/// Under error control, the poles of a continuous model say nothing that its eigenvalues do not.
bool shows_poles(const analysis::Stability& result) {
  return result.eigenvalues.empty() || result.has_fixed_step;
}

std::string report(analysis::Stability result) {
  std::string text;
  if (!result.eigenvalues.empty()) {
    const auto damping = [](Mode s) { return s == 0.0 ? 0 : -s.real() / std::abs(s); };
    text += "Eigenvalues:\n" + table_of(result.eigenvalues, "damping", damping, "further left");
    if (shows_poles(result)) text += fmt::format("The equations are {}\n", in_words(result.of_equations));
  }
  if (shows_poles(result)) {
    std::ranges::stable_sort(result.poles, std::greater(), [](Mode z) { return std::abs(z); });
    text += fmt::format("Poles over a period of {:g}:\n", result.period) +
            table_of(
                result.poles, "magnitude", [](Mode z) { return std::abs(z); }, "smaller ones");
  }
  if (const std::size_t count = result.left_out.size(); count > 0) {
    text += fmt::format("Left out, as {} nothing: {}{}\n", count == 1 ? "it feeds" : "they feed",
                        fmt::join(std::span(result.left_out).first(std::min(kListed, count)), ", "),
                        count > kListed ? ", ..." : "");
  }
  const bool rings = shows_poles(result) && result.verdict < Verdict::Drifting &&
                     std::ranges::any_of(result.poles, [](Mode z) { return z.real() < -1e-9; });
  text += describe_saturation(result.saturated);
  text +=
      fmt::format("The system is {}{}: RADIUS = {:.{}g}", in_words(result.verdict),
                  rings ? ", but ringing" : "", result.radius, std::abs(result.radius - 1) < 1e-4 ? 12 : 6);
  if (std::isnormal(result.largest_stable_step))
    text += fmt::format(", DTSTABLE = {:g}", result.largest_stable_step);
  return text + '\n';
}

void draw_eigenvalues(plot::Figure& figure, std::span<const Mode> values) {
  figure.x.label = "real part";
  figure.y.label = "imaginary part";
  double reach = 0;
  for (const Mode value : values) reach = std::max({reach, 1.2 * value.imag(), std::abs(value) / 4});
  plot::Series& axis = figure.series_named("edge of stability", plot::Trace::Kind::Path);
  axis.style = plot::Series::Style::Line;
  axis.colour = plot::kGuideColour;
  for (const double side : {-1, 1}) axis.trace.add(0, side * (reach > 0 ? reach : 1));
  plot::Series& marks = figure.series_named("eigenvalues", plot::Trace::Kind::Path);
  marks.style = plot::Series::Style::Points;
  for (const Mode value : values) marks.trace.add(value.real(), value.imag());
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

void draw(Picture::Figures figures, const analysis::Stability& result) {
  shows_poles(result) ? draw_poles(*figures[0], result.poles)
                      : draw_eigenvalues(*figures[0], result.eigenvalues);
}

}  // namespace

void show_stability(const Analysis& node, const analysis::Subject& subject, Picture* picture,
                    const Context& context) {
  Session& session = context.session;
  const analysis::Stability result = analysis::analyse_stability(subject);
  publish("RADIUS", result.radius, context);
  publish("DTSTABLE", result.largest_stable_step, context);
  const std::vector<Mode>& values = result.eigenvalues.empty() ? result.poles : result.eigenvalues;
  for (const syntax::Expr& name : node.results) {
    auto element = result_array(name, {values.size(), 2}, context).begin();
    for (const Mode value : values) {
      *element++ = value.real();
      *element++ = value.imag();
    }
  }
  session.host.print(report(result));
  if (picture == nullptr) return;
  picture->show(1, result, draw, [](const OperatingPoint& point) {
    return analysis::analyse_stability(ModelCopy(point).subject());
  });
}

}  // namespace orrery::script
