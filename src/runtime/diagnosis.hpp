#pragma once

// An FMU holds a copy of this namespace's body, which must keep to the standard library of C++17.

#include <cmath>
#include <string>

namespace orrery::runtime {

/// A state beyond this is as good as infinite.
inline constexpr double kHuge = 1e290;

/// A failed run is blamed on the first state that is not finite, or else on the one that changes fastest for
/// its size.
inline double suspicion_of(double value, double rate) {
  return std::abs(value) < kHuge ? std::fmin(std::abs(rate) / (std::abs(value) + 1e-9), 1e300) : HUGE_VAL;
}

struct Diagnosis {
  std::string message;
  std::string hint;
};

/// For a step that has become too short for t.
inline Diagnosis diagnose_stall(const std::string& name, const std::string& value, const std::string& when,
                                bool is_named_rule) {
  const std::string advice =
      is_named_rule ? "if it chatters, as v/abs(v) does, use sgn(v) or add a little to the divisor"
                    : "for a switch that chatters, or a stiff model, use irule auto";
  return {"'" + name + "' cannot be followed past " + value + " " + when,
          "the step has shrunk to nothing; the solution may blow up here, or its derivative be undefined; " +
              advice};
}

inline Diagnosis diagnose_blow_up(const std::string& name, double value, const std::string& when) {
  return {"'" + name + (std::isnan(value) ? "' is not a number " : "' is infinite ") + when,
          "look for a division by zero, a function outside its domain, or a solution that blows up"};
}

}  // namespace orrery::runtime
