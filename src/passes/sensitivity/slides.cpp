#include "passes/sensitivity/slides.hpp"

#include <algorithm>

namespace orrery::passes {
namespace {

using ir::Op;
using Lifetime = Variable::Lifetime;
using Timing = Equation::Timing;

constexpr double kMostPasses = 2000;
constexpr const char* kCompare = "compare two runs instead";

/// Equations that go before the iteration, at the end of each pass, and after it.
class DutyIteration {
 public:
  DutyIteration(Model& model, const Switching& switching) : model_(model), switching_(switching) {}

  void add(const Direction& direction) {
    const Writer before(model_, before_, Timing::Continuous);
    const Writer inside(model_, inside_, Timing::Continuous);
    Expr squares = 0.0;
    Expr largest = 0.0;
    for (const auto& [own, duty, step, is_of_second_order] : switching_.slides) {
      if (!direction.has_tangent(variable_of(duty))) continue;
      const Expr tangent = direction.tangent_of(duty);
      const Expr change = direction.tangent_of(step);
      replace_last(variable_of(tangent), tangent + change);
      squares = inside.stored(
          squares + inside.reduced(Op::Add, change * change, change.number() ? 0 : own.size), 0);
      largest = inside.stored(max(largest, inside.reduced(Op::Max, abs(tangent), own.size)), 0);
    }
    if (largest.number()) return;
    const Expr last = before.stored(kInfinity, 0);
    const Expr size = largest * largest;
    // Rounding ends the progress, if nothing else does.
    goes_on_ = inside.stored(indicator(goes_on_ > 0.0 || (squares > 1e-24 * size && squares < last)), 0);
    is_unsettled_ = inside.stored(indicator(is_unsettled_ > 0.0 || squares > 1e-12 * size), 0);
    // While the duties themselves move, so does the system of their tangents.
    inside.assign(last, select(duties_move(), kInfinity, squares));

    for (const auto& [rate, pull] : switching_.pulls) {
      if (!direction.has_tangent(rate)) continue;
      const Expr tangent = model_.whole(direction.tangents[rate]);
      replace_last(variable_of(tangent), select(abs(tangent) < 1e-10 * pull * largest, 0.0, tangent));
    }
  }

  void finish() {
    if (inside_.empty()) return;
    Equations& equations = model_.equations;
    const Equation update = *last_to(variable_of(switching_.slides[0].duty));
    const Writer inside(model_, inside_, Timing::Continuous);
    const Expr passes = Writer(model_, before_, Timing::Continuous).stored(0.0, 0);
    const Expr has_failed = inside.variable(0, Lifetime::Run);
    inside.assign(passes, passes + 1.0);
    inside.assign(has_failed, is_unsettled_);
    const Expr repeats =
        inside.stored(indicator(duties_move() || (goes_on_ > 0.0 && passes < kMostPasses)), 0) > 0.0;

    for (Equations* part : {&before_, &inside_}) {
      for (Equation& equation : *part) {
        equation.guard = update.guard;
        equation.is_correction = true;
      }
    }
    const auto is_in_loop = [&](const Equation& equation) { return equation.repeats_with(update); };
    auto loop = std::ranges::find_if(equations, is_in_loop);
    loop = equations.insert(loop, before_.begin(), before_.end()) + std::ssize(before_);
    const auto end = std::find_if_not(loop, equations.end(), is_in_loop);
    for (Equation& equation : std::span(loop, end)) equation.repeat_while = repeats;
    for (Equation& equation : inside_) equation.repeat_while = repeats;
    equations.insert(end, inside_.begin(), inside_.end());

    const Writer out(model_, equations, Timing::Latched);
    Expr count = 0.0;
    for (const Slide& slide : switching_.slides)
      count = out.stored(count + out.reduced(Op::Add, slide.own.slides, slide.own.size), 0);
    refuse_if(count > 1.0 && has_failed > 0.0, 0, "a slide along these several surfaces", kCompare, out);
  }

 private:
  Equation* last_to(int variable) {
    return &*std::find_if(model_.equations.rbegin(), model_.equations.rend(), [&](const Equation& equation) {
      return equation.is_correction && equation.variable() == variable;
    });
  }
  Expr duties_move() {
    return last_to(variable_of(switching_.slides[0].duty))->repeat_while.value_or(Expr::truth(false));
  }
  void replace_last(int variable, const Expr& value) { last_to(variable)->value = value; }

  Model& model_;
  const Switching& switching_;
  Equations before_;
  Equations inside_;
  Expr goes_on_;
  Expr is_unsettled_;
};

}  // namespace

void solve_for_duties(Model& model, const Switching& switching, std::span<const Direction> directions) {
  DutyIteration iteration(model, switching);
  for (const Direction& direction : directions) iteration.add(direction);
  iteration.finish();
}

void refuse_other_slides(Model& model, const Switching& switching, std::span<const Direction> directions) {
  if (!model.event_iteration || std::ranges::none_of(directions, &Direction::moves_events)) return;
  const Writer out(model, model.equations, Timing::Latched);
  const Expr starts = model::is_set(model.signals.first) && model::is_set(model.signals.fresh);
  for (const auto& [own, duty, step, is_of_second_order] : switching.slides) {
    refuse_if(own.slides > 0.0 && is_of_second_order, own.size, "a slide of second order", kCompare, out);
    const Expr is_on_surface = equal(own.argument, own.surface_below(own.cell_of(own.argument)));
    for (const Direction& direction : directions) {
      const Expr tangent = direction.tangent_of(own.argument);
      if (tangent.number()) continue;
      refuse_if(starts && is_on_surface && abs(tangent) > 0.0, own.size,
                "'" + direction.name + "' off the switch on which the run starts",
                "the derivative may differ to either side; start a little way off it", out);
    }
  }
}

}  // namespace orrery::passes
