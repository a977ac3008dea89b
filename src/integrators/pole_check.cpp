#include "integrators/pole_check.hpp"

#include "integrators/repetition.hpp"
#include "integrators/tolerances.hpp"

namespace orrery::integrators {
namespace {

using Lifetime = Emitter::Lifetime;

/// Half the digits, as a divisor that cancels leaves only the other half that close to its 0.
constexpr std::size_t kBisections = 26;

}  // namespace

PoleCheck::PoleCheck(Emitter& emitter, const Enclosures& enclosures)
    : e_(emitter),
      enclosures_(enclosures),
      count_(enclosures.divisor_count()),
      at_start_(e_.data(Lifetime::Scratch, count_)),
      at_end_(e_.data(Lifetime::Scratch, count_)),
      cancels_(e_.data(Lifetime::Run, count_)),
      earlier_rate_(e_.field(Lifetime::Scratch)) {}

void PoleCheck::note_sample(const Value& share) const {
  enclosures_.find_signs();
  e_.code().lanes(count_, [&](const Value& i) {
    const Value now = enclosures_.negative_divisors(i);
    e_.frame->set(at_start_, select(share > 0.0, e_.frame->get(at_start_, i), now), i);
    e_.frame->set(at_end_, now, i);
  });
}

Value PoleCheck::is_suspect(const Value& divisor) const {
  return !equal(e_.frame->get(at_end_, divisor), e_.frame->get(at_start_, divisor)) &&
         equal(e_.frame->get(cancels_, divisor), 0.0);
}

Value PoleCheck::has_crossed(const Value& divisor) const {
  return is_suspect(divisor) &&
         !equal(enclosures_.negative_divisors(divisor), e_.frame->get(at_start_, divisor));
}

Value PoleCheck::any_divisor(const std::function<Value(const Value&)>& holds) const {
  return e_.code().reduce(ir::Op::Max, count_, [&](const Value& i) { return indicator(holds(i)); }) > 0.0;
}

/// The last two evaluations are just before it and just after it.
void PoleCheck::straddle_first_zero(const Move& move_to) const {
  const ir::Local before = e_.code().local(0.0);
  const ir::Local after = e_.code().local(1.0);
  e_.code().count(kBisections + 2, [&](const Value& pass) {
    const Value beyond = to_real(pass) - static_cast<double>(kBisections);
    const Value share = select(beyond < 0.0, 0.5 * (before.get() + after.get()),
                               select(beyond > 0.0, after.get(), before.get()));
    e_.copy(e_.rate, earlier_rate_);
    move_to(share);
    e_.run(e_.slices.stage);
    enclosures_.find_signs();
    const Value is_past = any_divisor([&](const Value& i) { return has_crossed(i); });
    before.set(select(is_past, before.get(), share));
    after.set(select(is_past, share, after.get()));
  });
}

Value PoleCheck::reverses_a_rate() const {
  const Value h = e_.get(e_.controls.step_finish) - e_.get(e_.controls.step_start);
  return e_.reduce(ir::Op::Max, [&](const Emitter::Element& element) {
    const Value earlier = e_.get(earlier_rate_, element);
    const Value later = e_.get(e_.rate, element);
    return indicator(copysign(1.0, earlier) * later < 0.0 &&
                     abs(later - earlier) * h > tolerance_of(e_, element, false));
  }) > 0.0;
}

Value PoleCheck::passes_pole(const Move& move_to) const {
  const auto has_suspect = [&] { return any_divisor([&](const Value& i) { return is_suspect(i); }); };
  const ir::Local passes = e_.code().local(Value::truth(false));
  e_.when(has_suspect(), [&] {
    repeat(e_, false, [&] {
      straddle_first_zero(move_to);
      passes.set(reverses_a_rate());
      const Value cancels = !passes.get() && any_divisor([&](const Value& i) { return has_crossed(i); });
      e_.code().lanes(count_, [&](const Value& i) {
        e_.frame->set(cancels_, select(cancels && has_crossed(i), 1.0, e_.frame->get(cancels_, i)), i);
      });
      return cancels && has_suspect();
    });
    move_to(1.0);
  });
  return passes.get();
}

}  // namespace orrery::integrators
