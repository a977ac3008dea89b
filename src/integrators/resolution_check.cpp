#include "integrators/resolution_check.hpp"

#include "integrators/dense_output.hpp"
#include "integrators/tolerances.hpp"

namespace orrery::integrators {
namespace {

using Element = Emitter::Element;

constexpr std::size_t kDegree = 4;

/// The rule's estimate sees about this share of a corner that lies between its stages.
constexpr double kCornerWeight = 0.02;

}  // namespace

ResolutionCheck::ResolutionCheck(Emitter& emitter, const Tolerances& tolerances)
    : e_(emitter), tolerances_(tolerances), enclosures_(e_, e_.slices.stage, e_.rate, kCornerWeight) {
  if (!is_needed()) return;
  for (Field& field : controls_) field = e_.field(Emitter::Lifetime::Scratch);
  if (enclosures_.divisor_count() > 0) poles_.emplace(e_, enclosures_);
  points_ = e_.parameter(kDegree + 1);
  e_.model.variables[points_].table = chebyshev_points(kDegree);
}

/// Nagumo's condition. The rate of s/(K + s) is level until s is near K, and again beyond the pole.
Value ResolutionCheck::keeps_signs() const {
  const auto crosses = [&](const Element& element) {
    return tolerances_.crosses_first(element, e_.get(controls_[2], element));
  };
  const ir::Local holds = e_.code().local(Value::truth(true));
  const Value any = e_.reduce(ir::Op::Max, [&](const Element& element) {
    return indicator(tolerances_.crosses_first(element, e_.get(e_.state, element)));
  });
  e_.when(any > 0.0, [&] {
    e_.copy(e_.state, controls_[2]);
    e_.for_each([&](const Element& element) {
      e_.set(e_.state, element, select(crosses(element), 0.0, e_.get(e_.state, element)));
    });
    e_.run(e_.slices.stage);
    e_.copy(controls_[2], e_.state);
    holds.set(e_.reduce(ir::Op::Max, [&](const Element& element) {
      return indicator(crosses(element) &&
                       copysign(1.0, e_.get(e_.state, element)) * e_.get(e_.rate, element) <= 0.0);
    }) <= 0.0);
    e_.set(e_.controls.steps_to_review, 1.0);
  });
  return holds.get();
}

void ResolutionCheck::move_to(const Value& u) const {
  const Value start = e_.get(e_.controls.step_start);
  const Value finish = e_.get(e_.controls.step_finish);
  const Value v = 1.0 - u;
  e_.set(e_.signals.time, select(u < 1.0, fma(u, finish - start, start), finish));
  e_.for_each([&](const Element& element) {
    const Value inner = fma(v, e_.get(controls_[0], element), u * e_.get(controls_[1], element));
    e_.set(e_.state, element,
           fma(v * v * v, e_.get(e_.controls.origin, element),
               fma(u * u * u, e_.get(controls_[2], element), 3.0 * u * v * inner)));
  });
}

Value ResolutionCheck::is_resolved(const Slopes& slopes_of) const {
  const Controls& c = e_.controls;
  const Value start = e_.get(c.step_start);
  const Value finish = e_.get(c.step_finish);
  const auto points_of = [&](const Element& element) {
    const auto [first, last] = slopes_of(element);
    const Value from = e_.get(c.origin, element);
    const Value to = e_.get(e_.state, element);
    return std::array{from, fma(first, 1.0 / 3, from), fma(last, -1.0 / 3, to), to};
  };
  enclosures_.set_ranges(start, finish, [&](const Element& element) {
    const auto [p0, p1, p2, p3] = points_of(element);
    return std::pair{min(min(p0, p1), min(p2, p3)), max(max(p0, p1), max(p2, p3))};
  });

  const ir::Local holds = e_.code().local(keeps_signs());
  e_.when(holds.get() && !enclosures_.is_smooth(), [&] {
    e_.for_each([&](const Element& element) {
      const auto points = points_of(element);
      for (std::size_t k = 0; k < controls_.size(); ++k) e_.set(controls_[k], element, points[k + 1]);
    });
    enclosures_.forget_samples();
    e_.code().count(kDegree + 1, [&](const Value& j) {
      const Value u = e_.frame->get(points_, j);
      move_to(u);
      enclosures_.sample();
      if (poles_) poles_->note_sample(u);
    });
    enclosures_.find_remainders();
    const Value error = e_.reduce(ir::Op::Max, [&](const Element& element) {
      const Value remainder =
          e_.frame->evaluate(enclosures_.remainder(e_.rate[element.block]), element.index);
      return indicator(remainder * (finish - start) > tolerance_of(e_, element, false));
    });
    holds.set(error <= 0.0);
    if (poles_)
      e_.when(holds.get(), [&] { holds.set(!poles_->passes_pole([&](const Value& u) { move_to(u); })); });
  });
  return holds.get();
}

}  // namespace orrery::integrators
