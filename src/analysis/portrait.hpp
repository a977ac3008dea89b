#pragma once

#include <complex>
#include <optional>

#include "analysis/contours.hpp"
#include "analysis/subject.hpp"

namespace orrery::analysis {

/// The motion in the plane of two states, while all else keeps its present value.
struct Portrait {
  struct Box {
    Place low;
    Place high;
  };
  struct FixedPoint {
    Place place;
    std::array<std::complex<double>, 2> modes;

    /// Such as "stable focus".
    [[nodiscard]] const char* kind() const;
  };

  Box box;
  std::vector<Curve> arrows;
  std::array<std::vector<Curve>, 2> nullclines;
  std::vector<FixedPoint> fixed_points;  ///< From left to right
  bool has_continuum = false;            ///< Of further fixed points
  bool has_other_states = false;
  double crossing_time = 1;  ///< Of the box, at a typical speed
};

/// The subject's two outputs are the states. Without a box, it chooses one around the present state, the
/// motion from there, and the nearest fixed points.
Portrait portray(const Subject& subject, std::optional<Portrait::Box> given);

}  // namespace orrery::analysis
