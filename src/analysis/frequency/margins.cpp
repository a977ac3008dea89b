#include "analysis/frequency/margins.hpp"

#include <algorithm>
#include <numbers>

namespace orrery::analysis {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kNoise = 1e-11;  // Of a level or a phase, beyond its own bound
constexpr double kTie = 1e-6;

/// Of two equal margins, the one at the lower frequency stays.
void keep_least(std::optional<Margin>& least, Margin margin) {
  const double excess = least ? std::abs(margin.size) - std::abs(least->size) : -1;
  if (excess < -kTie || (excess < kTie && margin.frequency < least->frequency)) least = margin;
}

/// Whole where the phase is on the negative real axis.
double turns(const Sample& sample) { return (sample.phase + kPi) / (2 * kPi); }

bool is_on_axis(const Sample& sample, double tolerance) {
  return std::abs(std::remainder(sample.phase + kPi, 2 * kPi)) < tolerance + sample.error;
}

/// The samples, and those at which the magnitude is 1 in their places.
std::vector<Sample> with_crossovers(const Sweep& sweep, const Response& loop, std::optional<Margin>& least) {
  std::vector<Sample> all;
  for (const Sample& sample : sweep.samples()) {
    if (std::abs(sample.level) < kNoise + sample.error) continue;
    if (!all.empty() && all.back().level * sample.level < 0) {
      if (const std::optional<Sample> found = sweep.crossing(all.back(), sample, &Sample::level, 0)) {
        const Margin margin{degrees(std::remainder(found->phase + kPi, 2 * kPi)), found->frequency};
        keep_least(least, margin);
        // A lag counts before an equal lead, unless it may be that lead's alias.
        const bool has_aliases = std::isfinite(loop.nyquist) || loop.ripples;
        if (!has_aliases && margin.size > 0 && margin.size + least->size < kTie) least = margin;
        all.push_back(*found);
        all.back().level = 0;
      }
    }
    all.push_back(sample);
  }
  return all.empty() ? sweep.samples() : all;
}

/// Counts the passes through the negative real axis beyond -1. The contour starts on the real axis, and
/// passes to the right of poles at 0. Its other half is the mirror image.
int count_encirclements(const std::vector<Sample>& samples, double slope, bool ends_on_axis) {
  const auto side = [](double turn) { return std::floor(turn) + std::ceil(turn); };
  const auto on_axis = [](double turn) { return std::round(2 * turn) / 2; };
  double count = 0;
  double last = side(on_axis(turns(samples[0]) - std::round(slope) / 4));
  double last_level = samples[0].level;
  for (const Sample& sample : samples) {
    const double next =
        side(&sample == &samples.back() && ends_on_axis ? on_axis(turns(sample)) : turns(sample));
    if (sample.level + last_level > 0) count += last - next;
    last = next;
    last_level = sample.level;
  }
  return static_cast<int>(count);
}

}  // namespace

double decibels(double level) { return level * 20 / std::numbers::ln10; }
double degrees(double phase) { return phase * 180 / kPi; }

Margins::Margins(const Sweep& sweep, const Response& loop) {
  std::vector<Sample> samples = with_crossovers(sweep, loop, phase);
  const auto note = [&](const Sample& crossing, double frequency) {
    keep_least(crossing.level > 0 ? fall : rise, {-decibels(crossing.level) + 0.0, frequency});
  };

  // Where the response ends level and negative, a real pole crosses into instability.
  constexpr double kFlat = 0.01;
  const bool starts_level = std::abs(sweep.slope(false)) < kFlat;
  const bool ends_level = std::abs(sweep.slope(true)) < 0.5 && loop.dead_time == 0 && !loop.ripples;
  const bool ends_on_axis =
      std::isfinite(loop.nyquist) ? samples.back().frequency > 0.999 * loop.nyquist : ends_level;
  if (starts_level && is_on_axis(sweep.samples().front(), kFlat)) note(sweep.samples().front(), 0);
  const Sample& end = sweep.samples().back();
  const auto is_pole = [&] {
    return std::abs(sweep.at(end.frequency * (1 - 1e-7)).level - end.level) > kFlat;
  };
  if (ends_on_axis && is_on_axis(end, kFlat) && !is_pole()) note(end, loop.nyquist);
  encirclements = count_encirclements(samples, sweep.slope(false), ends_on_axis);

  // A loop such as 1/s^2 stays on the axis, and is already at the edge.
  if (phase && std::abs(phase->size) < kTie) note({}, phase->frequency);
  std::erase_if(samples, [](const Sample& sample) { return is_on_axis(sample, kNoise); });
  std::vector<std::pair<Sample, Sample>> brackets;
  for (std::size_t i = 1; i < samples.size(); ++i) {
    if (std::floor(turns(samples[i - 1])) != std::floor(turns(samples[i])))
      brackets.emplace_back(samples[i - 1], samples[i]);
  }
  const auto nearest = [](const std::pair<Sample, Sample>& ends) {
    return std::min(std::abs(ends.first.level), std::abs(ends.second.level));
  };
  std::ranges::stable_sort(brackets, {}, nearest);
  for (const auto& [a, b] : brackets) {
    constexpr double kBulge = 0.1;  // Of the level between two samples
    const std::optional<Margin>& best = a.level + b.level > 0 ? fall : rise;
    if (best && decibels(nearest({a, b}) - kBulge) > std::abs(best->size)) continue;
    // Of many crossings between two samples, the first or the last has the least margin.
    const double first = std::ceil(std::min(turns(a), turns(b)));
    const double last = std::floor(std::max(turns(a), turns(b)));
    for (const double turn : first < last ? std::vector{first, last} : std::vector{first}) {
      if (const auto found = sweep.crossing(a, b, &Sample::phase, (2 * turn - 1) * kPi))
        note(*found, found->frequency);
    }
  }
}

std::optional<Margin> Margins::gain() const {
  return fall && (!rise || -fall->size < rise->size) ? fall : rise;
}

}  // namespace orrery::analysis
