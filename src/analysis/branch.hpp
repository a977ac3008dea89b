#pragma once

#include <string>
#include <vector>

#include "analysis/subject.hpp"

namespace orrery::analysis {

/// The steady states along which a parameter has been followed.
struct Branch {
  enum class Kind { Plain, Fold, Hopf, Crossing, Doubling };
  enum class Ending { Arrived, TurnsBack, Closes, Escapes, Ends };

  struct Point {
    double parameter = 0;
    std::vector<double> states;
    bool is_stable = false;  ///< From the point before up to here
    Kind kind = Kind::Plain;
    double frequency = 0;  ///< Of the oscillation that sets in at a Hopf point
  };

  std::string parameter;
  std::vector<std::string> states;
  std::vector<Point> points;
  Ending ending = Ending::Arrived;
  bool has_all_modes = true;  ///< Otherwise stability is judged by those nearest to 0
};

/// Follows the subject's one input to `goal`. If the branch gets there, so does the subject.
Branch follow_branch(const Subject& subject, double goal);

}  // namespace orrery::analysis
