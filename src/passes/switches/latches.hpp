#pragma once

#include <vector>

#include "passes/switches/blends.hpp"
#include "passes/switches/draft.hpp"

namespace orrery::passes {

/// Gives each switch a value that is held within a step, and a ZeroCrossing that ends the step where that
/// changes.
class Latches {
 public:
  Latches(Draft& draft, Blends& blends) : d_(draft), blends_(blends) {}

  void begin_equation() { comparisons_.clear(); }

  Expr is_less(const Expr& a, const Expr& b);
  Expr is_positive(const Expr& x, bool negated);
  Expr held_abs(const Expr& x);
  Expr stair_of(const Expr& x);
  Expr held_interval(const Expr& search);

  /// Whether the switch changes the state that it looks at, as in `x = mod(x, 1)`.
  [[nodiscard]] bool resets(const Expr& x) const;

 private:
  struct Bounds {
    Expr value;
    Expr lower;
    Expr upper;
  };

  struct Comparison {
    Expr left;
    Expr right;
    Expr width;
    Expr result;
  };

  [[nodiscard]] bool slides(const Expr& x) const;
  Bounds add_zero_crossing(const Expr& value);
  Expr held_floor(const Expr& x);
  void confine(const Bounds& bounds, const Expr& x, const Expr& from, const Expr& to);
  Expr sliding_floor(const Expr& x);
  Expr is_held_unless(const Expr& is_on_switch);
  Expr resetting_floor(const Expr& x);
  Expr resetting_side(const Bounds& bounds, const Expr& size);
  Expr plain_side(const Bounds& bounds, bool negated);
  Expr steady_side(const Bounds& bounds, const Expr& size, bool negated);
  [[nodiscard]] bool may_cancel(const Expr& x) const;
  [[nodiscard]] bool may_centre(const Expr& x) const;
  Expr ramp(const Bounds& bounds, const Expr& width, bool negated, bool is_centred);
  Expr chatter_width(const Bounds& bounds, const Expr& x);

  Draft& d_;
  Blends& blends_;
  std::vector<Comparison> comparisons_;  ///< Of the present equation, that may slide
};

}  // namespace orrery::passes
