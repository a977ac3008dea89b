#include "script/plots/graphics.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::script {
namespace {

using Kind = syntax::Output::Kind;
using Style = plot::Series::Style;

Kind kind_of(const runtime::OutputList& list) {
  return list.statement != nullptr ? list.statement->kind : Kind::Dispt;
}

bool is_drawn(Kind kind) { return kind == Kind::Dispt || kind == Kind::Dispxy || kind == Kind::DispxyPairs; }

bool is_against_time(const runtime::OutputList& list) { return kind_of(list) == Kind::Dispt; }

bool goes_on(const runtime::RunStart& run) { return run.continued || run.adjoins; }

}  // namespace

void Graphics::restart(plot::Document* document, std::span<const ExtraCurve> extras) {
  document_ = document;
  extras_ = extras;
  on_ = true;
  overlay_ = false;
  map.reset();
  close();
  curves_.clear();
  has_drawn_extra_.assign(extras.size(), false);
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
  extra_canvases_.clear();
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

std::vector<runtime::OutputList> Graphics::own_lists(const runtime::RunStart& run) const {
  std::vector<runtime::OutputList> own;
  for (const runtime::OutputList& list : run.lists) {
    const bool is_default = list.statement == nullptr;
    if (!is_drawn(kind_of(list)) || is_on_plane(list) || (is_default && omits_default_plot())) continue;
    own.push_back(is_default ? without_curves(list, extras_) : list);
    if (own.back().columns.empty()) own.pop_back();
  }
  return own;
}

std::vector<runtime::OutputList> Graphics::place_extras(const runtime::RunStart& run,
                                                        std::vector<runtime::OutputList>& own) {
  if (run.lists.empty() || run.lists.back().statement != nullptr) return {};
  std::vector<runtime::OutputList> apart(extras_.size());
  const auto first_history = std::ranges::find_if(own, is_against_time);
  runtime::OutputList* time_plot = first_history != own.end() ? &*first_history : nullptr;
  for (std::size_t i = 0; i < extras_.size(); ++i) {
    runtime::OutputList list = list_for(extras_[i], run.lists.back());
    if (list.columns.empty()) continue;
    has_drawn_extra_[i] = true;
    const bool joins = is_against_time(list) && !extras_[i].apart;
    if (!joins || time_plot == nullptr) {
      apart[i] = std::move(list);
      if (joins) time_plot = &apart[i];
    } else if (columns_of(*time_plot, extras_[i].y).empty()) {
      for (const runtime::Column& column : list.columns) {
        if (is_main(column)) append(*time_plot, columns_of(list, subject_of(column)));
      }
    }
  }
  return apart;
}

void Graphics::begin(const runtime::RunStart& run) {
  curves_.clear();
  if (!on()) return;
  std::vector<runtime::OutputList> own = own_lists(run);
  const std::vector<runtime::OutputList> apart = place_extras(run, own);
  canvases_.resize(std::max(canvases_.size(), own.size()));
  for (std::size_t i = 0; i < own.size(); ++i) {
    Canvas& canvas = canvases_[i];
    const bool against_time = is_against_time(own[i]);
    const bool fits = canvas.figure != nullptr && canvas.against_time == against_time;
    const bool extends = fits && goes_on(run) && canvas.list == own[i].statement;
    if (!extends && !(fits && overlay_) && !canvas.is_requested) open(canvas, against_time);
    canvas.list = own[i].statement;
    canvas.against_time = against_time;
    canvas.legend = legend_;
    apply_scale(canvas);
    add_list(canvas, own[i], extends);
  }

  // The user's curves stay off the program's figures, and out of its `scale`.
  const bool overlays = overlay_ || (!canvases_.empty() && canvases_[0].is_requested);
  extra_canvases_.resize(extras_.size());
  for (std::size_t i = 0; i < apart.size(); ++i) {
    if (apart[i].columns.empty()) continue;
    Canvas& canvas = extra_canvases_[i];
    const bool extends = canvas.figure != nullptr && goes_on(run);
    if (!extends && (canvas.figure == nullptr || !overlays)) open(canvas, is_against_time(apart[i]));
    if (!extends) canvas.legend = legend_;
    add_list(canvas, apart[i], extends);
  }
}

void Graphics::add_list(const Canvas& canvas, const runtime::OutputList& list, bool extends) {
  plot::Figure& figure = *canvas.figure;
  if (!extends) {
    for (plot::Series& series : figure.series) series.trace.lift_pen();
  }
  std::vector<runtime::Column> values;
  std::ranges::copy_if(list.columns, std::back_inserter(values), is_main);
  if (values.size() == (canvas.against_time ? 1 : 2)) note_dates(figure.y, values.back(), list);
  if (!canvas.against_time) {
    note_dates(figure.x, values[0], list);
    return curves_.add_paths(figure, list, canvas.legend);
  }
  if (figure.x.label.empty()) figure.x.label = "t";
  note_dates(figure.x, {.kind = syntax::Expr::Kind::Name, .name = "t"});
  curves_.add_histories(figure, list, canvas.legend);
}

std::vector<std::array<double, 2>> Graphics::starts_on(const std::string& x, const std::string& y) {
  std::vector<std::array<double, 2>> starts;
  for (std::size_t i = 0; i < extras_.size(); ++i) {
    const ExtraCurve& curve = extras_[i];
    if (!curve.start || curve.x != x || curve.y != y) continue;
    starts.push_back(*curve.start);
    has_drawn_extra_[i] = true;
  }
  return starts;
}

Graphics::Canvas& Graphics::canvas_for_points() {
  if (canvases_.empty()) canvases_.emplace_back();
  Canvas& canvas = canvases_.front();
  if (canvas.figure == nullptr || (canvas.against_time && !canvas.is_requested)) open(canvas, false);
  apply_scale(canvas);
  return canvas;
}

void Graphics::curve(std::span<const double> xs, std::span<const double> ys, const syntax::Expr* x,
                     const syntax::Expr& y, syntax::Mark mark) {
  if (!on()) return;
  plot::Figure& figure = *canvas_for_points().figure;
  if (x != nullptr) note_dates(figure.x, *x);
  note_dates(figure.y, y);
  const bool is_history = mark != syntax::Mark::Dots && std::ranges::is_sorted(xs);
  plot::Series& series = figure.series_named(
      entry(to_string(y), true), is_history ? plot::Trace::Kind::History : plot::Trace::Kind::Path);
  series.style = style_of(mark);
  series.quantity = to_string(y);
  series.abscissa = x != nullptr ? to_string(*x) : "subscript";
  series.trace.lift_pen();
  for (std::size_t i = 0; i < xs.size(); ++i) series.trace.add(xs[i], ys[i]);
}

void Graphics::point(plot::Point point, const syntax::Expr& x, const syntax::Expr& y, int colour,
                     syntax::Mark mark) {
  if (!on()) return;
  Canvas& canvas = canvas_for_points();
  plot::Series*& series = canvas.points[{&y, colour, legend_}];
  if (series == nullptr) {
    note_dates(canvas.figure->x, x);
    note_dates(canvas.figure->y, y);
    const bool is_complex = &x == &y;
    const std::string quantity = (is_complex ? "Im " : "") + to_string(y);
    std::string label = entry(quantity, true);
    if (std::ranges::count(canvas.figure->series, label, &plot::Series::label) > 0) label.clear();
    series = &canvas.figure->series.emplace_back(
        plot::Series{.label = label,
                     .trace = plot::Trace(plot::Trace::Kind::Path),
                     .style = mark == syntax::Mark::Automatic ? Style::Points : style_of(mark),
                     .quantity = quantity,
                     .abscissa = (is_complex ? "Re " : "") + to_string(x)});
  }
  series->trace.add(point.x, point.y);
}

void Graphics::error_bars(std::span<const plot::Point> points, std::span<const plot::Range> errors,
                          const syntax::Expr& x, const syntax::Expr& y) {
  if (!on()) return;
  plot::Figure& figure = *canvas_for_points().figure;
  note_dates(figure.x, x);
  note_dates(figure.y, y);
  const std::string label = entry(to_string(y), true);
  auto bars = std::ranges::find_if(figure.series, [&](const plot::Series& series) {
    return series.style == Style::ErrorBars && series.owner == label;
  });
  if (bars == figure.series.end()) {
    const plot::Trace path(plot::Trace::Kind::Path);
    figure.series.push_back({.trace = path, .style = Style::ErrorBars, .owner = label});
    figure.series.push_back({.label = label,
                             .trace = path,
                             .style = Style::Points,
                             .quantity = to_string(y),
                             .abscissa = to_string(x)});
    bars = figure.series.end() - 2;
  }
  for (std::size_t i = 0; i < points.size(); ++i) {
    bars[1].trace.add(points[i].x, points[i].y);
    if (errors[i].empty()) continue;
    for (const double end : {errors[i].low, errors[i].high}) bars->trace.add(points[i].x, end);
    bars->trace.lift_pen();
  }
}

plot::Figure& Graphics::figure_for_contours(const syntax::Expr* x, const syntax::Expr* y) {
  if (!canvases_.empty() && !canvases_[0].is_requested && !overlay_) canvases_[0] = {};
  plot::Figure& figure = *canvas_for_points().figure;
  if (x != nullptr) note_dates(figure.x, *x);
  if (y != nullptr) note_dates(figure.y, *y);
  return figure;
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

std::shared_ptr<plot::Figure> Graphics::start_picture() {
  const bool takes_request = !canvases_.empty() && canvases_[0].is_requested &&
                             canvases_[0].figure->empty() && canvases_[0].figure->series.empty();
  std::shared_ptr<plot::Figure> figure = takes_request ? canvases_[0].figure : document_->add_figure();
  close();
  return canvases_.emplace_back(Canvas{.figure = std::move(figure)}).figure;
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
  // The first is not left to its place, which changes with the fixed points.
  if (legend_.empty()) series.colour = 2;
  if (!goes_on(run)) series.trace.lift_pen();
  curves_.add(series.trace, x[0].position, y[0].position);
}

}  // namespace orrery::script
