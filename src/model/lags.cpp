#include "model/lags.hpp"

#include <limits>
#include <unordered_map>
#include <utility>

namespace orrery::model {
namespace {

using Lifetime = Variable::Lifetime;
using Timing = Equation::Timing;

constexpr double kFar = std::numeric_limits<double>::infinity();

Expr entry(const Model& model, const Expr& address, std::int64_t offset = 0) {
  return Expr::read({.variable = model.histories, .offset = offset, .lookup_stride = 1}, address);
}

class Expander {
 public:
  Expander(Model& model, Lag& lag, const Equation& placeholder)
      : model_(model), lag_(lag), placeholder_(placeholder) {}

  void expand(bool watches_jumps) {
    const Expr output = Expr::read(lag_.output);
    const Expr time = Expr::read(model_.signals.time) - Expr::read(lag_.delay);
    // A time within rounding of a step's start belongs to that step.
    const Expr rounding = 1e-14 * (abs(time) + abs(Expr::read(lag_.delay)));
    Expr probe = time + rounding;
    if (watches_jumps && placeholder_.timing == Timing::Continuous) {
      const Watch watch = lag_.watch.emplace(watch_jumps(time));
      probe = min(max(time, -Expr::read(watch.upper)), -Expr::read(watch.lower) - max(rounding, 1e-300));
    }
    const Expr initial = Expr::read(lag_.initial);
    add(output, initial, placeholder_.timing, Expr::truth(true));
    add(output, select(probe < Expr::read(lag_.began), initial, recall(model_, lag_, time, probe)),
        placeholder_.timing, is_set(lag_.steps));
  }

 private:
  void add(const Expr& target, const Expr& value, Timing timing, const Expr& condition) {
    model_.equations.push_back(equation(target, value, 0, timing, placeholder_.guard && condition));
    model_.equations.back().where = lag_.where;
  }

  /// Bounds the lagged time by the jumps on either side of it. The start of the history counts as one.
  Watch watch_jumps(const Expr& time) {
    const Watch watch{model_.add("switch", Lifetime::Run), model_.add("switch", Lifetime::Run),
                      model_.add("switch", Lifetime::Run)};
    model_.watches.push_back(watch);
    const Expr lower = Expr::read(watch.lower);
    const Expr upper = Expr::read(watch.upper);
    const Expr began = Expr::read(lag_.began);
    add(Expr::read(watch.value), -time, Timing::Continuous, Expr::truth(true));
    add(upper, select(time < began, kFar, -began), Timing::Latched, Expr::truth(true));
    add(lower, select(time < began, -began, -kFar), Timing::Latched, Expr::truth(true));

    const Expr table = Expr::read(lag_.block) + Expr::read(lag_.capacity);
    const Expr jumps = Expr::read(lag_.jumps);
    const Expr last = Expr::search(model_.histories, table, jumps, time);
    const Expr before = entry(model_, table + last);
    const Expr after = select(last + 1.0 < jumps, entry(model_, table + last, 1), kFar);
    add(upper, select(time < before, upper, -before), Timing::Latched, jumps > 0.0);
    add(lower, max(lower, -select(time < before, before, after)), Timing::Latched, jumps > 0.0);
    return watch;
  }

  Model& model_;
  Lag& lag_;
  const Equation& placeholder_;
};

}  // namespace

Expr recall(const Model& model, const Lag& lag, const Expr& time, const Expr& probe) {
  const Expr block = Expr::read(lag.block);
  const Expr step = Expr::search(model.histories, block, Expr::read(lag.steps), probe);
  const Expr record = fma(step, kRecordSize, fma(Expr::read(lag.capacity), 2.0, block));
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

void expand_lags(Model& model, bool watches_jumps) {
  if (model.lags.empty()) return;
  std::unordered_map<int, Lag*> by_output;
  for (Lag& lag : model.lags) by_output.try_emplace(lag.output, &lag);
  for (const Equation& equation : std::exchange(model.equations, {})) {
    const auto lag = by_output.find(equation.variable());
    if (lag == by_output.end()) {
      model.equations.push_back(equation);
    } else {
      Expander(model, *lag->second, equation).expand(watches_jumps);
    }
  }
}

}  // namespace orrery::model
