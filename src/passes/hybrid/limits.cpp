#include "passes/hybrid/limits.hpp"

#include "passes/hybrid/switch.hpp"

namespace orrery::passes {
namespace {

using Lifetime = Variable::Lifetime;
using Timing = Equation::Timing;

/// In `touches`: the state is still held on its limit, and what moves it there is only the step's error.
constexpr double kIsLeaving = 2;

Expr sign_of(const Expr& x) { return indicator(x > 0.0) - indicator(x < 0.0); }

}  // namespace

void Limits::write_motion(const Equations& continuous, Equations& list) {
  std::vector<model::State*> states;
  std::vector<int> variables;
  for (model::State& state : model_.states) {
    if (!analyser_.entries().contains(state.variable)) continue;
    states.push_back(&state);
    variables.push_back(state.variable);
  }
  if (states.empty()) return;
  Equations source = continuous;
  const Writer out(model_, source, Timing::Continuous);
  const std::vector<Expr> tangents = analyser_.rates_of(continuous, variables, out);

  std::vector<int> surpluses;
  for (std::size_t i = 0; i < states.size(); ++i) {
    model::State& state = *states[i];
    const auto variable = [&](Lifetime lifetime) { return out.variable(state.size, lifetime); };
    const Expr free = model_.whole(state.rate);
    const Expr rate = variable(Lifetime::Run);
    out.assign(rate, tangents[i].number() ? tangents[i] : elements_of(state, variable_of(tangents[i])));
    state.rate = variable_of(rate);

    const Expr surplus = variable(Lifetime::Run);
    out.assign(surplus, free - rate);
    surpluses.push_back(variable_of(surplus));
    const Expr push = variable(Lifetime::Restarted);
    const Expr pressure = variable(Lifetime::Run);
    out.assign(pressure, select(push < 0.0, -surplus, surplus));
    limited_.push_back({.state = state,
                        .change = elements_of(state, state.variable) -
                                  elements_of(state, analyser_.entry_of(state.variable)),
                        .surplus = surplus,
                        .kick = variable(Lifetime::Run),
                        .push = push,
                        .pressure = pressure,
                        .touches = variable(Lifetime::Run)});
  }
  list.insert(list.end(), source.begin() + std::ssize(continuous), source.end());

  const Writer latches(model_, list, Timing::Latched);
  const std::vector<Expr> magnitudes = analyser_.magnitudes_of(source, surpluses, latches);
  for (std::size_t i = 0; i < limited_.size(); ++i) {
    Limited& limited = limited_[i];
    const Expr noise = kOneOperation * (magnitudes[i] + abs(model_.whole(limited.state.rate)));
    limited.surplus = select(abs(limited.surplus) > noise, limited.surplus, 0.0);
    const Expr is_kicked = abs(limited.change) > 0.0 && limited.touches < kIsLeaving;
    latches.assign(limited.kick, select(is_kicked, -sign_of(limited.change), limited.kick));
    const Expr lower = latches.variable(limited.state.size, Lifetime::Run);
    const Expr upper = latches.variable(limited.state.size, Lifetime::Run);
    latches.assign(lower, min(limited.pressure, 0.0) - 2.0 * noise);
    // On its limit without a push, it may yet be pulled either way.
    const Expr unpushed =
        select(limited.touches > 0.0, max(limited.pressure, 0.0) + fma(noise, 2.0, 1e-300), lower);
    latches.assign(upper, select(equal(limited.push, 0.0), unpushed, kInfinity));
    model_.zero_crossings.push_back({variable_of(limited.pressure), variable_of(lower), variable_of(upper)});
  }
}

Expr Limits::has_moved(const Writer& out) const {
  Expr any = 0.0;
  for (const Limited& limited : limited_) {
    const Expr moved =
        abs(limited.change) > kRounding * abs(elements_of(limited.state, limited.state.variable));
    any = out.stored(max(any, out.reduced(ir::Op::Max, indicator(moved), limited.state.size)), 0);
  }
  return any > 0.0;
}

void Limits::note_probes(std::span<const Shadow, 2> probes, const std::map<int, int>& distances,
                         const Writer& out) const {
  for (const Limited& limited : limited_) {
    const Expr x = elements_of(limited.state, limited.state.variable);
    const Expr distance = elements_of(limited.state, distances.at(limited.state.variable));
    out.assign(limited.touches,
               indicator(abs(probes[1](x) - probes[0](x) - 2.0 * distance) > 0.1 * abs(distance)));
  }
}

void Limits::write_undoing(const Writer& out) const {
  for (const Limited& limited : limited_)
    out.assign(limited.state, elements_of(limited.state, analyser_.entry_of(limited.state.variable)));
}

Expr Limits::write_release(const std::map<std::size_t, Expr>& flags, const Writer& out) const {
  Expr any = 0.0;
  for (const Limited& limited : limited_) {
    const std::size_t size = limited.state.size;
    const Expr way = out.stored(sign_of(limited.surplus), size);
    // A push that has only just turned is still within rounding, so the next event must release the state.
    const Expr has_turned = equal(way, 0.0) && limited.pressure < 0.0 && !equal(limited.push, 0.0);
    out.assign(limited.touches, select(has_turned, kIsLeaving, limited.touches));
    const Expr expected = select(equal(limited.push, 0.0), limited.kick, limited.push);
    const Expr nudge = out.stored(select(equal(way, expected), 0.0, way), size);
    out.assign(limited.push, way);
    out.assign(limited.kick, 0.0);
    // Far below the tolerance, and far enough above rounding for the switches to see.
    const Expr x = elements_of(limited.state, limited.state.variable);
    const Expr share = max(1e-3 * Expr::read(model_.signals.tolerance), kRounding);
    out.assign(limited.state, fma(nudge, fma(abs(x), share, 1e-120), x));
    const Expr is_freed = out.reduced(ir::Op::Max, abs(nudge), size);
    for (const auto& [own_size, flag] : flags)
      out.assign(flag, max(flag, own_size == size ? abs(nudge) : is_freed));
    any = out.stored(max(any, is_freed), 0);
  }
  return any > 0.0;
}

}  // namespace orrery::passes
