#include "passes/delay_history.hpp"

#include <limits>
#include <unordered_map>
#include <utility>

namespace orrery::passes {
namespace {

using Lifetime = Variable::Lifetime;
using Timing = Equation::Timing;

constexpr double kFar = std::numeric_limits<double>::infinity();

Expr entry(const Model& model, const Expr& address, std::int64_t offset = 0) {
  return Expr::read({.variable = model.histories, .offset = offset, .lookup_stride = 1}, address);
}

class Expander {
 public:
  Expander(Model& model, model::TransportDelay& delay, const Equation& placeholder)
      : model_(model), delay_(delay), placeholder_(placeholder) {}

  void expand(bool locates_jumps) {
    const Expr output = Expr::read(delay_.output);
    const Expr time = Expr::read(model_.signals.time) - Expr::read(delay_.duration);
    // A time within rounding of a step's start belongs to that step.
    const Expr rounding = 1e-14 * (abs(time) + abs(Expr::read(delay_.duration)));
    Expr probe = time + rounding;
    if (locates_jumps && placeholder_.timing == Timing::Continuous) {
      const model::ZeroCrossing jump_crossing = delay_.jump_crossing.emplace(locate_jumps(time));
      probe = min(max(time, -Expr::read(jump_crossing.upper)),
                  -Expr::read(jump_crossing.lower) - max(rounding, 1e-300));
    }
    const Expr initial = Expr::read(delay_.initial);
    add(output, initial, placeholder_.timing, Expr::truth(true));
    add(output, select(probe < Expr::read(delay_.began), initial, recall(model_, delay_, time, probe)),
        placeholder_.timing, model::is_set(delay_.steps));
  }

 private:
  void add(const Expr& target, const Expr& value, Timing timing, const Expr& condition) {
    model_.equations.push_back(model::equation(target, value, 0, timing, placeholder_.guard && condition));
    model_.equations.back().where = delay_.where;
    model_.equations.back().is_watched = false;
  }

  /// Bounds the delayed time by the jumps on either side of it. The start of the history counts as one.
  model::ZeroCrossing locate_jumps(const Expr& time) {
    const model::ZeroCrossing jump_crossing{model_.add("switch", Lifetime::Run),
                                            model_.add("switch", Lifetime::Run),
                                            model_.add("switch", Lifetime::Run)};
    model_.zero_crossings.push_back(jump_crossing);
    const Expr lower = Expr::read(jump_crossing.lower);
    const Expr upper = Expr::read(jump_crossing.upper);
    const Expr began = Expr::read(delay_.began);
    add(Expr::read(jump_crossing.value), -time, Timing::Continuous, Expr::truth(true));
    add(upper, select(time < began, kFar, -began), Timing::Latched, Expr::truth(true));
    add(lower, select(time < began, -began, -kFar), Timing::Latched, Expr::truth(true));

    const Expr table = Expr::read(delay_.block) + Expr::read(delay_.capacity);
    const Expr jumps = Expr::read(delay_.jumps);
    const Expr last = Expr::search(model_.histories, table, jumps, time);
    const Expr before = entry(model_, table + last);
    const Expr after = select(last + 1.0 < jumps, entry(model_, table + last, 1), kFar);
    add(upper, select(time < before, upper, -before), Timing::Latched, jumps > 0.0);
    add(lower, max(lower, -select(time < before, before, after)), Timing::Latched, jumps > 0.0);
    return jump_crossing;
  }

  Model& model_;
  model::TransportDelay& delay_;
  const Equation& placeholder_;
};

}  // namespace

Expr recall(const Model& model, const model::TransportDelay& delay, const Expr& time, const Expr& probe) {
  const Expr block = Expr::read(delay.block);
  const Expr step = Expr::search(model.histories, block, Expr::read(delay.steps), probe);
  const Expr record = fma(step, kRecordSize, fma(Expr::read(delay.capacity), 2.0, block));
  // A guess at the step under way must not run far from the step before.
  const Expr x = clamp((time - entry(model, record)) * entry(model, record, 1), -3.0, 3.0);
  // Estrin's scheme, because the step's stages wait for this.
  std::vector<Expr> terms;
  for (int place = 2; place < kRecordSize; ++place) terms.push_back(entry(model, record, place));
  for (Expr power = x; terms.size() > 1; power = power * power) {
    for (std::size_t i = 0; i < terms.size() / 2; ++i) terms[i] = fma(terms[2 * i + 1], power, terms[2 * i]);
    terms.resize(terms.size() / 2);
  }
  return terms[0];
}

void expand_delays(Model& model, bool locates_jumps) {
  if (model.delays.empty()) return;
  std::unordered_map<int, model::TransportDelay*> by_output;
  for (model::TransportDelay& delay : model.delays) by_output.try_emplace(delay.output, &delay);
  for (const Equation& equation : std::exchange(model.equations, {})) {
    const auto delay = by_output.find(equation.variable());
    if (delay == by_output.end()) {
      model.equations.push_back(equation);
    } else {
      Expander(model, *delay->second, equation).expand(locates_jumps);
    }
  }
}

}  // namespace orrery::passes
