#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "plot/cloud.hpp"

namespace orrery::plot {

/// Any number of points and strokes in bounded memory. Up to its limit it keeps them all.
class Trace {
 public:
  enum class Kind {
    History,  ///< x advances steadily. Each stretch keeps its lowest and highest point, so no spike is lost
    Path,     ///< x and y are free. Past the limit it becomes a Cloud
  };

  static constexpr std::size_t kMostPoints = 1 << 20;
  static constexpr std::size_t kCrowdLimit =
      65536;  ///< On the points of a History that has very many strokes

  explicit Trace(Kind kind = Kind::History) : kind_(kind) {}

  /// Lowers the limit, so that this many traces together take about as much memory as two.
  void share_memory(std::size_t traces);
  /// A point that is not finite leaves a gap.
  void add(double x, double y);
  /// Adds two columns of a row-major table.
  void add(std::span<const double> rows, std::size_t width, std::size_t x_column, std::size_t y_column);
  /// A point of a History on the way to the next one that is added. It is kept if it shapes the curve.
  void pass_through(double x, double y);
  /// The next point starts a new stroke.
  void lift_pen();

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] bool empty() const { return finished_.empty() && stroke_.empty() && !is_binned(); }
  /// What is kept, in order of arrival.
  [[nodiscard]] std::vector<Stroke> strokes() const;
  /// Whether that one of `strokes` has lost points.
  [[nodiscard]] bool is_thinned(std::size_t stroke) const {
    return stroke < finished_.size() ? finished_[stroke].is_thinned : stretch_ > 1;
  }
  /// It then has a `cloud`, and no strokes.
  [[nodiscard]] bool is_binned() const { return !cloud_.dots().empty(); }
  [[nodiscard]] const Cloud& cloud() const { return cloud_; }

 private:
  /// A point and its place in the stretch.
  struct Sample {
    Point point;
    std::uint64_t index = 0;
  };

  struct Finished {
    Stroke points;
    std::uint64_t number = 0;
    bool is_thinned = false;
  };

  void add_to_path(Point point);
  void add_to_history(Point point);
  void add_passage(Point end);
  void append_extremes(Stroke& stroke) const;
  void finish_history(Stroke stroke, bool is_thinned);
  /// Whether it is neither of the even sample, nor claims an edge of the ranges.
  bool is_spare(const Finished& stroke, Range& x, Range& y) const;
  void shorten(Finished& stroke) const;
  void thin_finished();
  [[nodiscard]] Stroke current_stroke() const;

  Kind kind_;
  std::size_t limit_ = kMostPoints;
  Stroke stroke_;
  std::vector<Finished> finished_;
  std::size_t finished_points_ = 0;
  Cloud cloud_;

  // Of a History.
  Point last_;
  Stroke passage_;
  Range heights_;
  Sample lowest_;  ///< In the open stretch
  Sample highest_;
  std::uint64_t stretch_ = 1;  ///< Twice this many points are now reduced to two
  std::uint64_t in_stretch_ = 0;
  std::size_t finished_length_limit_ = kMostPoints;
  std::uint64_t strokes_arrived_ = 0;
  std::uint64_t stroke_spacing_ = 1;  ///< One stroke in this many is kept, and any that widens the picture
  Range x_range_;
  Range y_range_;
};

}  // namespace orrery::plot
