#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "frontend/workspace.hpp"
#include "io/grid.hpp"
#include "plot/figure.hpp"
#include "script/plots/curves.hpp"
#include "script/plots/run_curves.hpp"

namespace orrery::script {

/// DESIRE's graph window: decides which figure a run, `plot` or SHOW draws on.
class Graphics {
 public:
  Graphics(const model::Symbol& scale, std::function<bool()> is_in_trial,
           std::function<bool(const syntax::Expr&)> is_date)
      : scale_(scale), is_in_trial_(std::move(is_in_trial)), is_date_(std::move(is_date)) {}

  /// Starts afresh on `document`, which may be null.
  void restart(plot::Document* document, std::span<const ExtraCurve> extras);
  /// `display`. Colours and dot sizes are the renderer's choice, so those options do nothing.
  void set(char option);
  [[nodiscard]] bool on() const { return document_ != nullptr && on_ && !is_in_trial(); }
  /// See Session::is_in_trial.
  [[nodiscard]] bool is_in_trial() const { return is_in_trial_(); }

  /// Prepares the curves of a run's lists, to which `draw` adds rows.
  void begin(const runtime::RunStart& run);
  [[nodiscard]] bool draws_histories() const { return curves_.has_histories(); }
  void note(std::size_t position, std::span<const runtime::Peak> peaks) { curves_.note(position, peaks); }
  void draw(std::span<const double> rows, std::size_t width) { curves_.draw(rows, width); }
  /// Where the user wants runs to start on a portrait of these states.
  std::vector<std::array<double, 2>> starts_on(const std::string& x, const std::string& y);
  /// Whether the extra curve at that place has been drawn.
  [[nodiscard]] bool has_drawn_extra(std::size_t place) const {
    return place < has_drawn_extra_.size() && has_drawn_extra_[place];
  }

  /// `plot`. Points that have `y`'s text and a colour in common are one series.
  void point(plot::Point point, const syntax::Expr& x, const syntax::Expr& y, int colour, syntax::Mark mark);
  /// `plot` of arrays. `x` is null for subscripts.
  void curve(std::span<const double> xs, std::span<const double> ys, const syntax::Expr* x,
             const syntax::Expr& y, syntax::Mark mark);
  /// A dot, with a bar over `errors` unless that is empty. Those that have `y`'s text in common are one
  /// series.
  void error_bars(std::span<const plot::Point> points, std::span<const plot::Range> errors,
                  const syntax::Expr& x, const syntax::Expr& y);
  /// The figure for `contour`, along whose axes lie `x` and `y` unless those are null. The display must be
  /// on.
  plot::Figure& figure_for_contours(const syntax::Expr* x, const syntax::Expr* y);
  /// The legend's entry for a quantity that is drawn alone, or with others.
  [[nodiscard]] std::string entry(const std::string& label, bool is_alone) const {
    return entry_for(label, legend_, is_alone);
  }
  void show(const model::Symbol& array, std::size_t columns);
  /// One value for each valid cell of `map`.
  void show_on_map(const std::string& label, std::span<const double> values);
  void histogram(const syntax::Expr& sample, plot::Bars bars);
  /// It joins a histogram of the same quantity that was drawn last.
  void density(const syntax::Expr& sample, std::span<const double> xs, std::span<const double> densities);
  /// A figure for the picture of an analysis, to which `axis` and `plot` then apply. The display must be on.
  std::shared_ptr<plot::Figure> start_picture();
  /// Makes later runs draw `y` against `x` on the present figure.
  void set_plane(std::string x, std::string y);
  /// After `begin`, with all that the run records.
  void begin_on_plane(const runtime::RunStart& run);

  /// `figure`. What is drawn from now on is overlaid on it, until the next figure, heading or prose.
  void start_figure(std::string title);
  /// The one that `axis` applies to, which is started if there is none. Null if the display is off.
  plot::Figure* current_figure();
  /// Names the curves that are drawn on this figure from now on.
  void set_legend(std::string text) { legend_ = std::move(text); }
  void heading(std::string text);
  void prose(std::string text);

  /// Whether a study's own picture takes the place of what a segment without a list would draw.
  std::function<bool()> omits_default_plot = [] { return false; };
  std::optional<io::Map> map;  ///< That of the first GRID

 private:
  /// A figure that later runs and points may add to.
  struct Canvas {
    std::shared_ptr<plot::Figure> figure;
    const syntax::Output* list = nullptr;
    bool against_time = false;
    bool is_requested = false;  ///< By `figure`, so that it takes whatever is drawn
    std::string legend;
    std::map<std::tuple<const syntax::Expr*, int, std::string>, plot::Series*> points;
  };
  struct Plane {
    std::shared_ptr<plot::Figure> figure;
    std::string x;
    std::string y;
  };

  [[nodiscard]] bool is_on_plane(const runtime::OutputList& list) const;
  void open(Canvas& canvas, bool against_time);
  void close();
  /// The canvas that `plot` draws on.
  Canvas& canvas_for_points();
  plot::Figure& figure_for_picture();
  plot::Figure& figure_for_distribution(const syntax::Expr& sample, bool may_join);
  /// Gives the axis dates as labels, if that is what lies along it.
  void note_dates(plot::Axis& axis, const syntax::Expr& expr) const;
  void note_dates(plot::Axis& axis, const runtime::Column& column, const runtime::OutputList& list) const;
  void apply_scale(const Canvas& canvas) const;
  /// Those of the program that are drawn.
  [[nodiscard]] std::vector<runtime::OutputList> own_lists(const runtime::RunStart& run) const;
  /// Adds the extra curves to the first time plot among `own`, and returns a list for each of the others.
  std::vector<runtime::OutputList> place_extras(const runtime::RunStart& run,
                                                std::vector<runtime::OutputList>& own);
  void add_list(const Canvas& canvas, const runtime::OutputList& list, bool extends);

  plot::Document* document_ = nullptr;
  const model::Symbol& scale_;
  std::span<const ExtraCurve> extras_;
  std::function<bool()> is_in_trial_;
  std::function<bool(const syntax::Expr&)> is_date_;
  bool on_ = true;
  bool overlay_ = false;
  std::string legend_;
  std::vector<Canvas> canvases_;  ///< One for each list of the latest run
  std::optional<Plane> plane_;
  std::vector<Canvas> extra_canvases_;  ///< By extra curve
  std::vector<bool> has_drawn_extra_;
  RunCurves curves_;
};

}  // namespace orrery::script
