#pragma once

#include <span>
#include <string>
#include <vector>

#include "plot/figure.hpp"
#include "runtime/observer.hpp"

namespace orrery::script {

/// The legend's entry for a quantity that is drawn alone, or with others, under the text of `legend`.
std::string entry_for(const std::string& label, const std::string& legend, bool is_alone);
plot::Series::Style style_of(syntax::Mark mark);
/// Whether it is the value of an item, or the mean of a replicated one.
bool is_main(const runtime::Column& column);

/// Takes the rows of one run to the curves and bands that show them.
class RunCurves {
 public:
  void clear() { *this = {}; }
  // These two add to the series that earlier runs have made, if those have the same labels.
  void add_histories(plot::Figure& figure, const runtime::OutputList& list, const std::string& legend);
  void add_paths(plot::Figure& figure, const runtime::OutputList& list, const std::string& legend);
  /// `x` and `y` are positions in a row.
  void add(plot::Trace& trace, std::size_t x, std::size_t y) { curves_.push_back({&trace, x, y}); }

  [[nodiscard]] bool has_histories() const { return has_histories_; }
  /// See runtime::Observer::peaks.
  void note(std::size_t position, std::span<const runtime::Peak> peaks);
  void draw(std::span<const double> rows, std::size_t width);

 private:
  struct Curve {
    plot::Trace* trace;
    std::size_t x;
    std::size_t y;
    bool takes_peaks = false;
    std::vector<runtime::Peak> peaks;  ///< Among the rows to come
  };
  struct Area {
    plot::Band* band;
    std::size_t low;
    std::size_t high;
  };

  std::vector<Curve> curves_;
  std::vector<Area> areas_;
  bool has_histories_ = false;
};

}  // namespace orrery::script
