#include "script/plots/run_curves.hpp"

#include <algorithm>

#include "script/plots/curves.hpp"

namespace orrery::script {
namespace {

using Kind = plot::Trace::Kind;
using Role = runtime::Column::Role;
using Style = plot::Series::Style;

Style style_of(const runtime::OutputList& list) {
  return list.statement != nullptr ? script::style_of(list.statement->mark) : Style::Automatic;
}

/// The columns of that role which go with a mean.
std::vector<runtime::Column> beside(const runtime::Column& mean, Role role, const runtime::OutputList& list) {
  std::vector<runtime::Column> found;
  std::ranges::copy_if(list.columns, std::back_inserter(found), [&](const runtime::Column& column) {
    return column.item == mean.item && column.role == role;
  });
  return found;
}

/// Replicas have no entry in the legend, so a later run finds them by their order.
plot::Trace& replica_trace(plot::Figure& figure, const plot::Series& mean, std::size_t number) {
  for (plot::Series& series : figure.series) {
    if (series.style == Style::Faint && series.owner == mean.label && number-- == 0) return series.trace;
  }
  figure.series.push_back(
      {.trace = plot::Trace(mean.trace.kind()), .style = Style::Faint, .owner = mean.label});
  return figure.series.back().trace;
}

plot::Band& band_of(plot::Figure& figure, const plot::Series& mean, std::string label) {
  const auto found = std::ranges::find(figure.bands, mean.label, &plot::Band::owner);
  plot::Band& band = found != figure.bands.end() ? *found : figure.bands.emplace_back();
  band.owner = mean.label;
  band.label = std::move(label);
  return band;
}

void share_memory(plot::Figure& figure) {
  for (plot::Series& series : figure.series) series.trace.share_memory(figure.series.size());
}

}  // namespace

std::string entry_for(const std::string& label, const std::string& legend, bool is_alone) {
  if (legend.empty()) return label;
  return is_alone ? legend : label + ", " + legend;
}

Style style_of(syntax::Mark mark) {
  switch (mark) {
    case syntax::Mark::Dots: return Style::Points;
    case syntax::Mark::Lines: return Style::Line;
    case syntax::Mark::Steps: return Style::Steps;
    default: return Style::Automatic;
  }
}

bool is_main(const runtime::Column& column) {
  return column.role == Role::Value || column.role == Role::Mean;
}

void RunCurves::add_histories(plot::Figure& figure, const runtime::OutputList& list,
                              const std::string& legend) {
  has_histories_ = true;
  const Style style = style_of(list);
  const bool is_alone = std::ranges::count_if(list.columns, is_main) == 1;
  for (const runtime::Column& column : list.columns) {
    if (!is_main(column)) continue;
    plot::Series& series = figure.series_named(entry_for(column.label, legend, is_alone),
                                               style == Style::Points ? Kind::Path : Kind::History);
    series.style = style;
    series.quantity = subject_of(column);
    series.abscissa = 't';
    curves_.push_back({&series.trace, 0, column.position, style == Style::Automatic || style == Style::Line});
    for (const runtime::Column& bottom : beside(column, Role::BandBottom, list)) {
      areas_.push_back({&band_of(figure, series, entry_for(bottom.label, legend, false)), bottom.position,
                        beside(column, Role::BandTop, list)[0].position});
    }
    std::size_t number = 0;
    for (const runtime::Column& path : beside(column, Role::Path, list))
      add(replica_trace(figure, series, number++), 0, path.position);
  }
  share_memory(figure);
}

void RunCurves::add_paths(plot::Figure& figure, const runtime::OutputList& list, const std::string& legend) {
  const bool in_pairs = list.statement->kind == syntax::Output::Kind::DispxyPairs;
  const bool is_alone = std::ranges::count_if(list.columns, is_main) == 2;
  const runtime::Column* x = nullptr;
  for (const runtime::Column& y : list.columns) {
    if (!is_main(y)) continue;
    if (x == nullptr || (in_pairs && y.item % 2 == 0)) {
      x = &y;
      continue;
    }
    const std::string label = in_pairs && !is_alone ? y.label + " against " + x->label : y.label;
    plot::Series& series = figure.series_named(entry_for(label, legend, is_alone), Kind::Path);
    series.style = style_of(list);
    series.quantity = subject_of(y);
    series.abscissa = subject_of(*x);
    add(series.trace, x->position, y.position);
    // One coordinate may be the same in all replicas.
    const std::vector<runtime::Column> xs = beside(*x, Role::Path, list);
    const std::vector<runtime::Column> ys = beside(y, Role::Path, list);
    for (std::size_t i = 0; i < std::max(xs.size(), ys.size()); ++i)
      add(replica_trace(figure, series, i), (xs.empty() ? *x : xs[i]).position,
          (ys.empty() ? y : ys[i]).position);
  }
  share_memory(figure);
}

void RunCurves::note(std::size_t position, std::span<const runtime::Peak> peaks) {
  for (Curve& curve : curves_) {
    if (curve.takes_peaks && curve.y == position)
      curve.peaks.insert(curve.peaks.end(), peaks.begin(), peaks.end());
  }
}

void RunCurves::draw(std::span<const double> rows, std::size_t width) {
  for (auto& [trace, x, y, takes_peaks, peaks] : curves_) {
    std::size_t drawn = 0;
    for (const runtime::Peak& peak : peaks) {
      const std::size_t before = std::min(peak.rows_before * width, rows.size());
      trace->add(rows.subspan(drawn, before - drawn), width, x, y);
      trace->pass_through(peak.time, peak.value);
      drawn = before;
    }
    trace->add(rows.subspan(drawn), width, x, y);
    peaks.clear();
  }
  for (const auto& [band, low, high] : areas_) {
    for (std::size_t row = 0; row < rows.size(); row += width)
      band->add(rows[row], rows[row + low], rows[row + high]);
  }
}

}  // namespace orrery::script
