#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "analysis/branch.hpp"
#include "script/analysis/analysis.hpp"
#include "script/analysis/results.hpp"

namespace orrery::script {
namespace {

using analysis::Branch;
using Kind = Branch::Kind;

/// Each of so many states gets a figure. More share one.
constexpr std::size_t kMostFigures = 4;
constexpr std::array kKindNames = {"", "fold", "Hopf point", "branch point", "period doubling"};

const char* name_of(Kind kind) { return kKindNames[static_cast<int>(kind)]; }

std::string report(const Branch& branch, double goal) {
  constexpr std::size_t kListed = 20;
  const std::string& name = branch.parameter;
  const auto stability = [](const Branch::Point& point) { return point.is_stable ? "stable" : "unstable"; };
  const std::vector<Branch::Point>& points = branch.points;
  std::string text = fmt::format("From {} = {:g} the steady state is {}\n", name, points[0].parameter,
                                 stability(points[std::min<std::size_t>(1, points.size() - 1)]));
  std::size_t count = 0;
  for (std::size_t i = 1; i + 1 < points.size(); ++i) {
    const Branch::Point& point = points[i];
    if (point.kind == Kind::Plain && point.is_stable == points[i + 1].is_stable) continue;
    if (++count > kListed) continue;
    text += fmt::format("  {} at {} = {:.8g}", point.kind == Kind::Plain ? "corner" : name_of(point.kind),
                        name, point.parameter);
    if (point.kind == Kind::Hopf)
      text += fmt::format(", with a period of {:g}", 2 * std::numbers::pi / point.frequency);
    text += fmt::format("; then {}\n", stability(points[i + 1]));
  }
  if (count > kListed) text += fmt::format("  and {} more\n", count - kListed);
  if (!branch.has_all_modes) text += "In so large a model, only the modes nearest to 0 are watched\n";
  const double last = points.back().parameter;
  switch (branch.ending) {
    case Branch::Ending::Arrived: return text + fmt::format("It reaches {} = {:g}\n", name, goal);
    case Branch::Ending::TurnsBack: text += "It turns back"; break;
    case Branch::Ending::Closes: text += "It closes on itself"; break;
    case Branch::Ending::Escapes:
      text += fmt::format("It grows without bound near {} = {:g}", name, last);
      break;
    case Branch::Ending::Ends: text += fmt::format("It ends at {} = {:g}", name, last); break;
  }
  return text + fmt::format(" and does not reach {:g}, so nothing is changed\n", goal);
}

void publish_places(const char* name, Kind kind, const Branch& branch, const Context& context) {
  const auto count = static_cast<std::size_t>(std::ranges::count(branch.points, kind, &Branch::Point::kind));
  auto element = result_array({.kind = syntax::Expr::Kind::Name, .where = context.where(), .name = name},
                              {count}, context)
                     .begin();
  for (const Branch::Point& point : branch.points) {
    if (point.kind == kind) *element++ = point.parameter;
  }
}

template <class Height>
void draw_branch(plot::Figure& figure, const Branch& branch, Height height) {
  const auto trace = [&](const char* label, plot::Series::Style style, plot::Colour colour) -> plot::Trace& {
    plot::Series& series = figure.series_named(label, plot::Trace::Kind::Path);
    series.style = style;
    series.colour = colour;
    return series.trace;
  };
  const std::vector<Branch::Point>& points = branch.points;
  for (std::size_t i = 1; i < points.size(); ++i) {
    const bool is_stable = points[i].is_stable;
    plot::Trace& line =
        trace(is_stable ? "stable" : "unstable", plot::Series::Style::Line, is_stable ? 0 : 1);
    if (i == 1 || points[i - 1].is_stable != is_stable) {
      line.lift_pen();
      line.add(points[i - 1].parameter, height(points[i - 1].states));
    }
    line.add(points[i].parameter, height(points[i].states));
  }
  for (const Branch::Point& point : points) {
    if (point.kind != Kind::Plain)
      trace(name_of(point.kind), plot::Series::Style::Points, 1 + static_cast<int>(point.kind))
          .add(point.parameter, height(point.states));
  }
}

void draw(Picture::Figures figures, const Branch& branch) {
  using States = std::vector<double>;
  const bool is_large = branch.states.size() > kMostFigures;
  for (std::size_t i = 0; i < figures.size(); ++i) {
    plot::Figure* figure = figures[i];
    figure->x.label = branch.parameter;
    const auto [least, most] = std::ranges::minmax_element(branch.points, {}, &Branch::Point::parameter);
    figure->x.logarithmic = least->parameter > 0 && most->parameter > 300 * least->parameter &&
                            branch.ending == Branch::Ending::Arrived;
    figure->y.label = is_large ? "root mean square of the states" : branch.states[i];
    draw_branch(*figure, branch, [&](const States& states) {
      if (!is_large) return states[i];
      return std::sqrt(std::inner_product(states.begin(), states.end(), states.begin(), 0.0) /
                       static_cast<double>(states.size()));
    });
  }
}

}  // namespace

void follow(const Analysis& node, const analysis::Subject& subject, Picture* picture,
            const Context& context) {
  Session& session = context.session;
  std::vector<syntax::Expr> names = node.results;
  for (const char* name : {"FOLDS", "HOPFS"})
    names.push_back({.kind = syntax::Expr::Kind::Name, .where = context.where(), .name = name});
  require_results(names, context);
  const double goal = context.value(node.settings[0]);
  const Branch branch = analysis::follow_branch(subject, goal);
  if (branch.ending == Branch::Ending::Arrived) session.simulator.break_continuity();
  publish_places("FOLDS", Kind::Fold, branch, context);
  publish_places("HOPFS", Kind::Hopf, branch, context);
  for (const syntax::Expr& name : node.results) {
    auto element = result_array(name, {branch.points.size(), 2 + branch.states.size()}, context).begin();
    for (const Branch::Point& point : branch.points) {
      *element++ = point.parameter;
      *element++ = point.is_stable ? 1 : 0;
      element = std::ranges::copy(point.states, element).out;
    }
  }
  if (session.is_in_trial()) return;
  session.host.print(report(branch, goal));
  if (picture == nullptr) return;
  picture->show(branch.states.size() > kMostFigures ? 1 : branch.states.size(), branch, draw,
                [goal](const OperatingPoint& point) {
                  return analysis::follow_branch(ModelCopy(point).subject(), goal);
                });
}

}  // namespace orrery::script
