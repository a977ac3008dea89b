#include "passes/hybrid/switch.hpp"

namespace orrery::passes {
namespace {

using Lifetime = Variable::Lifetime;

/// Stands for the least positive number, without being subnormal and slow.
constexpr double kTiny = 1e-300;

Expr just_below(const Expr& x) { return fma(x, select(x > 0.0, 1 - 0x1p-53, 1 + 0x1p-52), -kTiny); }

Expr is_underflow(const Expr& x) { return abs(x) > 0.0 && abs(x) < kUnderflow; }

bool has_signs(const Switch& s) {
  return s.kind == Switch::Kind::Comparison || s.kind == Switch::Kind::Corner;
}

/// The least and the greatest value in the cell of its mode.
std::pair<Expr, Expr> extent_of(const Switch& s) {
  if (!has_signs(s)) return {s.surface_below(s.mode), just_below(s.surface_below(s.mode + 1.0))};
  return {select(s.mode < 0.0, -kInfinity, select(s.mode > 0.0, s.zero > 0 ? 0 : kTiny, 0.0)),
          select(s.mode > 0.0, kInfinity, select(s.mode < 0.0, s.zero < 0 ? 0 : -kTiny, kTiny))};
}

}  // namespace

Switch::Switch(Kind kind, const Expr& argument, Expr search, const Writer& out)
    : kind(kind),
      size(out.model.variables[variable_of(argument)].size),
      search(std::move(search)),
      argument(argument) {
  out.model.variables[variable_of(argument)].lifetime = Lifetime::Run;
  for (Expr* part : {&mode, &lower, &upper, &seen, &is_fresh})
    *part = out.variable(size, Lifetime::Restarted);
  out.model.zero_crossings.push_back({variable_of(argument), variable_of(lower), variable_of(upper)});
}

Expr Switch::cell_of(const Expr& x) const {
  if (kind == Kind::Floor) return floor(x);
  if (kind == Kind::Interval)
    return Expr::search(search->access, static_cast<std::int64_t>(search->detail), x);
  // A NaN stays one, and fails every comparison as it should.
  return select(x > 0.0, 1.0, select(x < 0.0, -1.0, x + zero));
}

Expr Switch::surface_below(const Expr& cell) const {
  if (kind == Kind::Floor) return cell;
  if (kind != Kind::Interval) return 0.0;
  const auto last = static_cast<double>(search->detail - 2);
  const Expr abscissa = Expr::read(search->access, clamp(cell, 0.0, last));
  return select(cell > 0.0, select(cell > last, kInfinity, abscissa), -kInfinity);
}

void Switch::latch(const Expr& is_still, const Writer& out) const {
  const Expr margin = release ? select(is_still, 2 * kTiny, 0.0) * has_just_changed
                              : select(is_underflow(argument), kUnderflow, 0.0);
  Expr stays = lower < upper && lower - margin <= argument && argument <= upper + margin;
  if (release) {
    // A corner gives the same value on both sides, so only a nudge to its own argument need free it.
    stays = stays && (*release <= 0.0 || (Expr::truth(kind == Kind::Corner) && equal(argument, seen)));
  } else {
    // An argument that has jumped is not near its surface by rounding. The script may also change a table.
    Expr is_same = equal(argument, seen);
    if (kind == Kind::Interval) is_same = is_same && !model::is_set(out.model.signals.first);
    stays = stays && (!is_still || is_same || band > 0.0) && !is_unheld;
    if (may_rest)
      stays = stays &&
              (is_still || is_same || slides > 0.0 || !equal(argument, surface_below(cell_of(argument))));
  }
  const Expr keeps =
      out.stored(indicator(stays || is_on_trial || (is_projected && is_fresh > 0.0)), size) > 0.0;
  if (release) out.assign(has_just_changed, select(keeps, has_just_changed * indicator(is_still), 1.0));
  out.assign(mode, select(keeps, mode, cell_of(argument)));
  out.assign(is_fresh, select(keeps, is_fresh, 1.0));
  out.assign(seen, argument);
  for (const Expr& part : {band, slides}) {
    if (!part.number()) out.assign(part, select(keeps, part, 0.0));
  }
}

/// A motion along a surface would cross it again and again by rounding. So the surface that has just been
/// crossed moves back by that much, until the argument is clear of it.
void Switch::confine(const Writer& out) const {
  const auto [least, greatest] = extent_of(*this);
  const Expr rounding =
      select(is_underflow(argument), max(noise, 2 * kTiny), select(is_fresh > 0.0, noise, 0.0));
  // An argument that has landed exactly on its surface has yet to cross it.
  const Expr reach =
      band.number() ? rounding : max(rounding, has_signs(*this) && zero == 0 ? band * abs(mode) : band);
  // An assignment is about to put it there, but for rounding.
  const Expr is_low = argument - least <= reach || has_just_changed > 0.0;
  const Expr is_high = greatest - argument <= reach || has_just_changed > 0.0;
  // From the end of the slack, the probes still reach the surface.
  const Expr slack = band.number() ? rounding : max(rounding, 0.2 * reach);
  Expr low = select(is_low, min(least - slack, argument - rounding), least);
  Expr high = select(is_high, max(greatest + slack, argument + rounding), greatest);
  Expr is_near = is_low || is_high;
  if (may_rest) {
    // It could come back to rest on the surface unseen, so the step ends as soon as it is clear.
    high = select(is_low && !is_high && reach > 0.0, min(fma(reach, 2.0, least), high), high);
    low = select(is_high && !is_low && reach > 0.0, max(fma(reach, -2.0, greatest), low), low);
  }
  if (!slides.number()) {
    const Expr surface = surface_below(max(mode, other));
    low = select(slides > 0.0, surface - band, low);
    high = select(slides > 0.0, surface + band, high);
    is_near = is_near || slides > 0.0;
  }
  out.assign(lower, low);
  out.assign(upper, high);
  const Expr stays_near = out.stored(indicator(is_near), size);
  out.assign(is_fresh, is_fresh * stays_near);
  if (!band.number()) out.assign(band, band * stays_near);
}

}  // namespace orrery::passes
