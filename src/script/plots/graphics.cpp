#include "script/plots/graphics.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::script {
namespace {

using Kind = syntax::Output::Kind;
using Role = runtime::Column::Role;
using Style = plot::Series::Style;

Kind kind_of(const runtime::OutputList& list) {
  return list.statement != nullptr ? list.statement->kind : Kind::Dispt;
}

bool is_drawn(Kind kind) { return kind == Kind::Dispt || kind == Kind::Dispxy || kind == Kind::DispxyPairs; }

bool is_main(const runtime::Column& column) {
  return column.role == Role::Value || column.role == Role::Mean;
}

/// The positions of the replicas that are drawn beside a mean.
std::vector<std::size_t> paths_of(const runtime::Column& mean, const runtime::OutputList& list) {
  std::vector<std::size_t> positions;
  for (const runtime::Column& column : list.columns) {
    if (column.item == mean.item && column.role == Role::Path) positions.push_back(column.position);
  }
  return positions;
}

/// Replicas have no entry in the legend, so a later run finds them by their order.
plot::Trace& faint_trace(plot::Figure& figure, std::size_t number, plot::Trace::Kind kind,
                         plot::Colour colour) {
  for (plot::Series& series : figure.series) {
    if (series.style == Style::Faint && number-- == 0) return series.trace;
  }
  return figure.series
      .emplace_back(plot::Series{.trace = plot::Trace(kind), .style = Style::Faint, .colour = colour})
      .trace;
}

}  // namespace

void Graphics::restart(plot::Document* document, std::span<const ExtraCurve> extras) {
  document_ = document;
  extras_ = extras;
  on_ = true;
  overlay_ = false;
  map.reset();
  close();
  curves_.clear();
  areas_.clear();
}

void Graphics::set(char option) {
  switch (option) {
    case '0': on_ = false; break;
    case '1':
    case '2':
      on_ = true;
      overlay_ = option == '2';
      break;
    case 'A':
    case 'B':
      if (!overlay_) close();
      break;
    case 'F': close(); break;
    default: break;
  }
}

void Graphics::open(Canvas& canvas, bool against_time) {
  canvas = {.figure = document_->add_figure(), .against_time = against_time};
}

void Graphics::close() {
  canvases_.clear();
  plane_.reset();
  legend_.clear();
}

void Graphics::start_figure(std::string title) {
  close();
  if (!on()) return;
  canvases_.push_back({.figure = document_->add_figure(), .is_requested = true});
  canvases_[0].figure->title = std::move(title);
}

plot::Figure* Graphics::current_figure() {
  if (!on()) return nullptr;
  if (canvases_.empty()) start_figure({});
  return canvases_[0].figure.get();
}

void Graphics::heading(std::string text) {
  close();
  if (document_ != nullptr) document_->add_heading(std::move(text));
}

void Graphics::prose(std::string text) {
  close();
  if (document_ != nullptr) document_->add_prose(std::move(text));
}

std::string Graphics::entry(const std::string& label, bool is_alone) const {
  if (legend_.empty()) return label;
  return is_alone ? legend_ : label + ", " + legend_;
}

void Graphics::note_dates(plot::Axis& axis, const syntax::Expr& expr) const {
  axis.has_dates = axis.has_dates || is_date_(expr);
}

void Graphics::note_dates(plot::Axis& axis, const runtime::Column& column,
                          const runtime::OutputList& list) const {
  const bool is_written = list.statement != nullptr && column.item < list.statement->items.size();
  if (is_written) return note_dates(axis, list.statement->items[column.item]);
  note_dates(axis, {.kind = syntax::Expr::Kind::Name, .name = column.label});
}

/// Overlaid runs may differ in scale, and the axes take the widest.
void Graphics::apply_scale(const Canvas& canvas) const {
  if (!scale_.defined() || scale_.value == 0 || !std::isfinite(scale_.value)) return;
  plot::Range range = canvas.figure->y.limits.value_or(plot::Range());
  range.include(scale_.value);
  range.include(-scale_.value);
  canvas.figure->y.limits = range;
  if (!canvas.against_time) canvas.figure->x.limits = range;
}

void Graphics::begin(const runtime::RunStart& run) {
  curves_.clear();
  areas_.clear();
  if (!on()) return;
  std::size_t count = 0;
  for (const runtime::OutputList& list : with_curves(run.lists, extras_)) {
    if (!is_drawn(kind_of(list)) || list.columns.empty() || is_on_plane(list)) continue;
    if (list.statement == nullptr && extras_.empty() && omits_default_plot()) continue;
    if (count == canvases_.size()) canvases_.emplace_back();
    Canvas& canvas = canvases_[count++];
    const bool against_time = kind_of(list) == Kind::Dispt;
    const bool fits = canvas.figure != nullptr && canvas.against_time == against_time;
    const bool extends = fits && run.continued && canvas.list == list.statement;
    if (!extends && !(fits && overlay_) && !canvas.is_requested) open(canvas, against_time);
    canvas.list = list.statement;
    canvas.against_time = against_time;
    apply_scale(canvas);
    if (!extends) {
      for (plot::Series& series : canvas.figure->series) series.trace.lift_pen();
    }
    against_time ? add_histories(*canvas.figure, list) : add_paths(*canvas.figure, list);
  }
}

void Graphics::add_histories(plot::Figure& figure, const runtime::OutputList& list) {
  if (figure.x.label.empty()) figure.x.label = "t";
  note_dates(figure.x, {.kind = syntax::Expr::Kind::Name, .name = "t"});
  const bool is_alone = std::ranges::count_if(list.columns, is_main) == 1;
  const bool replicated = !std::ranges::all_of(list.columns, is_main);
  std::size_t bands = 0;
  std::size_t paths = 0;
  std::size_t low = 0;
  for (const runtime::Column& column : list.columns) {
    const auto colour = replicated ? static_cast<plot::Colour>(column.item) : plot::kNextColour;
    if (is_main(column)) {
      plot::Series& series = figure.series_named(entry(column.label, is_alone), plot::Trace::Kind::History);
      series.colour = colour;
      if (is_alone) note_dates(figure.y, column, list);
      curves_.push_back({&series.trace, 0, column.position});
    } else if (column.role == Role::Low) {
      low = column.position;
    } else if (column.role == Role::High) {
      if (bands == figure.bands.size()) figure.bands.emplace_back().colour = colour;
      areas_.push_back({&figure.bands[bands++], low, column.position});
    } else {
      curves_.push_back(
          {&faint_trace(figure, paths++, plot::Trace::Kind::History, colour), 0, column.position});
    }
  }
}

void Graphics::add_paths(plot::Figure& figure, const runtime::OutputList& list) {
  const bool in_pairs = kind_of(list) == Kind::DispxyPairs;
  const bool is_alone = std::ranges::count_if(list.columns, is_main) == 2;
  const runtime::Column* x = nullptr;
  plot::Colour colour = 0;
  std::size_t paths = 0;
  for (const runtime::Column& column : list.columns) {
    if (!is_main(column)) continue;
    if (x == nullptr || (in_pairs && column.item % 2 == 0)) {
      x = &column;
      note_dates(figure.x, column, list);
      if (!in_pairs && figure.x.label.empty()) figure.x.label = column.label;
      continue;
    }
    if (is_alone) note_dates(figure.y, column, list);
    const std::string label = in_pairs ? column.label + " against " + x->label : column.label;
    plot::Series& series = figure.series_named(entry(label, is_alone), plot::Trace::Kind::Path);
    curves_.push_back({&series.trace, x->position, column.position});
    if (!std::ranges::all_of(list.columns, is_main)) series.colour = colour;
    // One coordinate may be the same in all replicas.
    const std::vector<std::size_t> xs = paths_of(*x, list);
    const std::vector<std::size_t> ys = paths_of(column, list);
    for (std::size_t i = 0; i < std::max(xs.size(), ys.size()); ++i) {
      curves_.push_back({&faint_trace(figure, paths++, plot::Trace::Kind::Path, colour),
                         xs.empty() ? x->position : xs[i], ys.empty() ? column.position : ys[i]});
    }
    ++colour;
  }
}

void Graphics::draw(std::span<const double> rows, std::size_t width) {
  for (const auto& [trace, x, y] : curves_) trace->add(rows, width, x, y);
  for (const auto& [band, low, high] : areas_) {
    for (std::size_t row = 0; row < rows.size(); row += width)
      band->add(rows[row], rows[row + low], rows[row + high]);
  }
}

Graphics::Canvas& Graphics::canvas_for_points() {
  if (canvases_.empty()) canvases_.emplace_back();
  Canvas& canvas = canvases_.front();
  if (canvas.figure == nullptr || (canvas.against_time && !canvas.is_requested)) open(canvas, false);
  apply_scale(canvas);
  return canvas;
}

void Graphics::curve(std::span<const double> xs, std::span<const double> ys, const syntax::Expr* x,
                     const syntax::Expr& y) {
  if (!on()) return;
  plot::Figure& figure = *canvas_for_points().figure;
  if (x != nullptr && figure.x.label.empty()) figure.x.label = to_string(*x);
  if (x != nullptr) note_dates(figure.x, *x);
  note_dates(figure.y, y);
  const auto kind = std::ranges::is_sorted(xs) ? plot::Trace::Kind::History : plot::Trace::Kind::Path;
  plot::Trace& trace = figure.series_named(entry(to_string(y), true), kind).trace;
  trace.lift_pen();
  for (std::size_t i = 0; i < xs.size(); ++i) trace.add(xs[i], ys[i]);
}

void Graphics::point(plot::Point point, const syntax::Expr& x, const syntax::Expr& y, int colour) {
  if (!on()) return;
  Canvas& canvas = canvas_for_points();
  plot::Series*& series = canvas.points[{&y, colour, legend_}];
  if (series == nullptr) {
    note_dates(canvas.figure->x, x);
    note_dates(canvas.figure->y, y);
    std::string label = entry(to_string(y), true);
    if (std::ranges::count(canvas.figure->series, label, &plot::Series::label) > 0) label.clear();
    series = &canvas.figure->series.emplace_back(
        plot::Series{label, plot::Trace(plot::Trace::Kind::Path), Style::Points});
  }
  series->trace.add(point.x, point.y);
}

/// Nothing is drawn over a heat map, but it takes the title of a `figure` that is still empty.
plot::Figure& Graphics::figure_for_picture() {
  if (canvases_.empty() || !canvases_[0].is_requested || !canvases_[0].figure->empty())
    return *document_->add_figure();
  plot::Figure& figure = *canvases_[0].figure;
  close();
  return figure;
}

void Graphics::show(const model::Symbol& array, std::size_t columns) {
  if (!on()) return;
  const std::span<const double> values = array.elements();
  if (map && columns == 0 && array.shape == std::vector{map->valid_cells})
    return show_on_map(array.name, values);
  figure_for_picture().heat_map =
      plot::HeatMap{.label = array.name,
                    .columns = columns > 0 ? std::min(columns, values.size()) : array.shape.back(),
                    .values = {values.begin(), values.end()}};
}

void Graphics::show_on_map(const std::string& label, std::span<const double> values) {
  if (!on()) return;
  const auto extent = [&](double from, std::size_t cells) {
    return plot::Range{from, from + static_cast<double>(cells) * map->cell_size};
  };
  plot::Figure& figure = figure_for_picture();
  figure.equal_aspect = true;
  figure.heat_map = {label, map->columns, map->spread(values), extent(map->west, map->columns),
                     extent(map->south, map->rows)};
}

plot::Figure& Graphics::figure_for_distribution(const syntax::Expr& sample, bool may_join) {
  const std::string quantity = to_string(sample);
  constexpr std::string_view kOrdinate = "probability density";
  if (canvases_.empty()) canvases_.emplace_back();
  Canvas& canvas = canvases_.front();
  const bool fits = canvas.figure != nullptr && canvas.figure->y.label == kOrdinate;
  const bool joins =
      fits && (overlay_ || (may_join && canvas.figure->x.label == quantity && canvas.figure->series.empty()));
  if (!joins && !canvas.is_requested) open(canvas, false);
  plot::Figure& figure = *canvas.figure;
  if (figure.x.label.empty()) figure.x.label = quantity;
  if (figure.y.label.empty()) figure.y.label = kOrdinate;
  note_dates(figure.x, sample);
  return figure;
}

void Graphics::histogram(const syntax::Expr& sample, plot::Bars bars) {
  if (!on()) return;
  bars.label = entry(to_string(sample), true);
  figure_for_distribution(sample, false).bars.push_back(std::move(bars));
}

void Graphics::density(const syntax::Expr& sample, std::span<const double> xs,
                       std::span<const double> densities) {
  if (!on()) return;
  plot::Series& series = figure_for_distribution(sample, true)
                             .series.emplace_back(plot::Series{entry("density of " + to_string(sample), true),
                                                               plot::Trace(), Style::Line});
  for (std::size_t i = 0; i < xs.size(); ++i) series.trace.add(xs[i], densities[i]);
}

plot::Figure* Graphics::start_picture() {
  if (!on()) return nullptr;
  const bool takes_request = !canvases_.empty() && canvases_[0].is_requested && canvases_[0].figure->empty();
  std::shared_ptr<plot::Figure> figure = takes_request ? canvases_[0].figure : document_->add_figure();
  close();
  return canvases_.emplace_back(Canvas{.figure = std::move(figure)}).figure.get();
}

void Graphics::set_plane(std::string x, std::string y) {
  plane_ = {canvases_.at(0).figure, std::move(x), std::move(y)};
}

bool Graphics::is_on_plane(const runtime::OutputList& list) const {
  if (!plane_) return false;
  // The plane takes the place of the plot that a segment without a list gets.
  if (list.statement == nullptr)
    return !columns_of(list, plane_->x).empty() && !columns_of(list, plane_->y).empty();
  return kind_of(list) != Kind::Dispt && list.columns.size() == 2 && list.columns[0].label == plane_->x &&
         list.columns[1].label == plane_->y;
}

void Graphics::begin_on_plane(const runtime::RunStart& run) {
  if (!on() || !plane_ || run.lists.empty()) return;
  const std::vector<runtime::Column> x = columns_of(run.lists.back(), plane_->x);
  const std::vector<runtime::Column> y = columns_of(run.lists.back(), plane_->y);
  if (x.empty() || x.size() != y.size()) return;
  plot::Series& series = plane_->figure->series_named(entry("runs", true), plot::Trace::Kind::Path);
  series.style = Style::Line;
  if (!run.continued) series.trace.lift_pen();
  curves_.push_back({&series.trace, x[0].position, y[0].position});
}

}  // namespace orrery::script
