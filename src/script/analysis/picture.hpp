#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "script/analysis/operating_point.hpp"
#include "script/plots/graphics.hpp"

namespace orrery::script {

struct Session;

/// The figures of one analysis statement, which can be drawn again for other values of the parameters.
class Picture {
 public:
  using Figures = std::span<plot::Figure* const>;

  /// Before the analysis, which may move the state.
  Picture(Session& session, const syntax::Segment& segment, std::vector<syntax::Expr> probes,
          const analysis::Subject& subject);

  [[nodiscard]] const OperatingPoint& point() const { return point_; }
  /// Starts `count` figures, and calls `draw(figures, result)`. `analyse(point)` gives such a result anew.
  template <class Result, class Draw, class Analyse>
  void show(std::size_t count, const Result& result, const Draw& draw, const Analyse& analyse) {
    start(count, [&](Figures figures) { draw(figures, result); });
    paint_ = [this, draw, analyse](Figures figures) { draw(figures, analyse(point_)); };
  }
  /// Whether any of its figures is still in the document.
  [[nodiscard]] bool is_shown() const;

  /// The slots of the numbers that have the same value now as in the picture.
  [[nodiscard]] std::vector<int> slots_in_step() const;
  /// Takes the present values of those, and draws again if any has changed.
  void follow(const std::vector<int>& slots);

 private:
  struct Part {
    std::weak_ptr<plot::Figure> figure;
    std::string given_title;
    std::size_t series = 0;  ///< So many of the first are the analysis's. Runs and `plot` may add others
  };

  void start(std::size_t count, const std::function<void(Figures)>& draw);
  void redraw();

  Session& session_;
  OperatingPoint point_;
  std::vector<Part> parts_;
  std::function<void(Figures)> paint_;
  bool is_outdated_ = false;
};

/// Makes the session's pictures follow the parameters that `change` sets.
void with_pictures_following(Session& session, const std::function<void()>& change);

}  // namespace orrery::script
