#include "analysis/frequency/sweep.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

namespace orrery::analysis {
namespace {

constexpr double kPi = std::numbers::pi;
constexpr double kDecade = std::numbers::ln10;

constexpr double kLargestError = 0.01;
constexpr double kLargestTurn = 0.2;     // Between two samples
constexpr double kLargestBend = 0.03;    // From the line through a sample's neighbours
constexpr double kNarrowest = 1e-9;      // Of an interval, relative to its frequency
constexpr double kRange = 15 * kDecade;  // Of the levels that matter

double distance(const Sample& from, const Sample& to) { return std::log(to.frequency / from.frequency); }

}  // namespace

Sweep::Sweep(const Response& response, bool is_loop) : response_(response), is_loop_(is_loop) {
  // Just short of Nyquist's frequency, where an integrator's alias may be infinite.
  const double limit = response.nyquist * (1 - 1e-7);
  std::vector<double> corners;
  std::vector<double> resonances;
  for (const Complex pole : response.poles) {
    if (std::isnormal(std::abs(pole))) corners.push_back(std::min(std::abs(pole), limit));
    if (pole.imag() <= 5 * std::abs(pole.real())) continue;
    const double width = std::max(std::abs(pole.real()), 100 * kNarrowest * pole.imag());
    for (const double side : {-3, -1, 1, 3}) {
      if (pole.imag() + side * width < limit) resonances.push_back(pole.imag() + side * width);
    }
  }
  if (std::isfinite(limit)) corners.push_back(limit);
  if (response.dead_time > 0) corners.push_back(std::min(1 / response.dead_time, limit));
  // Integrators alone have no corner. Any frequency will do as a start.
  if (corners.empty()) corners.push_back(1);

  const auto [slowest, fastest] = std::ranges::minmax(corners);
  const double highest = std::isfinite(limit) ? limit : end_of_features(fastest * std::numbers::e, 10);
  add_grid(end_of_features(slowest / std::numbers::e, 0.1), highest);
  unwrap();
  if (samples_.empty()) return;
  const double peak = std::ranges::max(features({}), {}, &Sample::level).level;
  floor_ = (is_loop ? std::min(peak, 0.0) : peak) - kRange;
  add(resonances);
  refine();
}

Sample Sweep::measure(double frequency) const {
  const Gain gain = response_.at(frequency);
  return {frequency, std::log(std::abs(gain.value)), std::arg(gain.value), gain.error / std::abs(gain.value)};
}

bool Sweep::is_sound(const Sample& sample) const {
  return std::isfinite(sample.level) && sample.level > floor_ && sample.error < kLargestError;
}

Complex Sweep::change(const Sample& from, const Sample& to) const {
  const double lag = response_.dead_time * (to.frequency - from.frequency);
  return {to.level - from.level, std::remainder(to.phase - from.phase + lag, 2 * kPi)};
}

/// Goes outwards by decades until the response is a whole power of the frequency. A zero or pole that lies
/// further out shows itself from afar, by the ratio of the frequencies.
double Sweep::end_of_features(double frequency, double factor) const {
  constexpr int kMostDecades = 24;
  constexpr double kSettled = 1e-5;
  Sample last = measure(frequency);
  for (int decades = 0; decades < kMostDecades; ++decades) {
    const Sample next = measure(last.frequency * factor);
    if (!is_sound(next) && is_sound(last)) return next.frequency;
    const Complex step = change(last, next);
    const double powers = std::round(step.real() / kDecade);
    const bool is_straight = std::abs(step - powers * kDecade) < kSettled + next.error;
    const bool has_settled = is_sound(last) && (is_straight || (factor > 1 && response_.ripples));
    const bool nears_crossover = is_loop_ && powers * next.level < 0;
    last = next;
    if (has_settled && nears_crossover)
      return next.frequency * std::pow(factor, std::min(1 - next.level / (powers * kDecade), 100.0));
    if (has_settled || (!is_sound(next) && factor > 1)) break;
  }
  return last.frequency;
}

void Sweep::add(const std::vector<double>& frequencies) {
  for (const double frequency : frequencies) taken_.push_back(measure(frequency));
  std::ranges::sort(taken_, {}, &Sample::frequency);
  const auto repeats = std::ranges::unique(
      taken_, [](const Sample& a, const Sample& b) { return distance(a, b) < kNarrowest / 4; });
  taken_.erase(repeats.begin(), repeats.end());
}

void Sweep::add_grid(double lowest, double highest) {
  const double span = std::log(highest / lowest);
  const double count = std::ceil(span / kDecade * (response_.is_costly ? 3 : 20));
  std::vector<double> grid = {highest};
  for (int i = 0; i < count; ++i) grid.push_back(lowest * std::exp(span * i / count));
  add(grid);
}

/// Whether the middle sample is an extreme, and the true one may reach a level or phase that it does not.
bool Sweep::may_hide_crossing(const Sample& left, const Sample& middle, const Sample& right) const {
  const auto hides = [&](double before, double after, double gap) {
    const double reach = std::abs(before) + std::abs(after);
    return before * after > 0 && before * gap < 0 && reach > std::max(std::abs(gap), 8 * middle.error);
  };
  const Complex before = change(middle, left);
  const Complex after = change(middle, right);
  const double lag_before = response_.dead_time * (middle.frequency - left.frequency);
  const double lag_after = response_.dead_time * (right.frequency - middle.frequency);
  // Near a peak, the crossing that matters may be any of the many that a dead time makes.
  const bool is_peak = std::max(before.real(), after.real()) < -8 * middle.error;
  return (is_peak && lag_before + lag_after > kPi) || hides(before.real(), after.real(), -middle.level) ||
         hides(before.imag() + lag_before, after.imag() - lag_after,
               std::remainder(kPi - middle.phase, 2 * kPi));
}

void Sweep::refine() {
  const double leeway = response_.is_costly ? 4 : 1;
  const std::size_t most_samples = response_.is_costly ? 500 : 4000;
  for (resolved_ = HUGE_VAL;;) {
    std::vector<char> is_coarse(taken_.size());  // The interval that ends at each sample
    for (std::size_t i = 1; i < taken_.size(); ++i) {
      const Sample& left = taken_[i - 1];
      const Sample& middle = taken_[i];
      if (!is_sound(left) || !is_sound(middle)) continue;
      const bool is_wide = distance(left, middle) > kDecade / 8;
      if (std::abs(change(left, middle).imag()) > (is_wide ? 1 : leeway) * kLargestTurn) is_coarse[i] = 1;
      if (i + 1 == taken_.size() || !is_sound(taken_[i + 1])) continue;
      const Sample& right = taken_[i + 1];
      const double share = distance(left, middle) / distance(left, right);
      const Complex bend = (1 - share) * change(left, middle) - share * change(middle, right);
      if (std::abs(bend) > leeway * kLargestBend || (is_loop_ && may_hide_crossing(left, middle, right)))
        is_coarse[i] = is_coarse[i + 1] = 1;
    }
    std::vector<double> middles;
    // Ripples would take any number of samples, so those at the low frequencies get them.
    const std::size_t most = most_samples / 100;
    for (std::size_t i = 1; i < taken_.size() && middles.size() < most; ++i) {
      const double width = distance(taken_[i - 1], taken_[i]);
      if (is_coarse[i] != 0 && width > kNarrowest)
        middles.push_back(taken_[i].frequency * std::exp(-width / 2));
    }
    if (!middles.empty() && taken_.size() >= most_samples) resolved_ = middles[0];
    if (middles.empty() || taken_.size() >= most_samples) break;
    add(middles);
  }
  unwrap();
}

/// The phase starts at a quarter turn for each power of the frequency, and a half turn lower for a negative
/// gain. An undamped pole or zero turns it as a lightly damped one would.
void Sweep::unwrap() {
  samples_.clear();
  std::ranges::copy_if(taken_, std::back_inserter(samples_), [&](const Sample& s) { return is_sound(s); });
  if (samples_.size() < 2) return samples_.clear();
  const double start = (std::round(slope(false)) - 1) * kPi / 2;
  samples_[0].phase = start + std::remainder(samples_[0].phase - start, 2 * kPi);
  for (std::size_t i = 1; i < samples_.size(); ++i) {
    const Sample& last = samples_[i - 1];
    double turn = change(last, samples_[i]).imag();
    if (std::abs(turn) > kPi - kLargestTurn && i >= 2) {
      const double side = last.level > samples_[i - 2].level ? -kPi : kPi;
      turn = side + std::remainder(turn - side, 2 * kPi);
    }
    samples_[i].phase = last.phase + turn - response_.dead_time * (samples_[i].frequency - last.frequency);
  }
}

double Sweep::slope(bool at_high_end) const {
  const std::size_t i = at_high_end ? samples_.size() - 2 : 0;
  return (samples_[i + 1].level - samples_[i].level) / distance(samples_[i], samples_[i + 1]);
}

Sample Sweep::at(double frequency) const {
  const auto above = std::ranges::upper_bound(samples_, frequency, {}, &Sample::frequency);
  const Sample& near = above == samples_.begin() ? *above : above[-1];
  Sample sample = measure(frequency);
  sample.phase =
      near.phase + change(near, sample).imag() - response_.dead_time * (frequency - near.frequency);
  return sample;
}

/// By the Illinois method.
std::optional<Sample> Sweep::crossing(Sample a, Sample b, double Sample::*member, double goal) const {
  constexpr int kMostSteps = 60;
  double at_a = a.*member - goal;
  double at_b = b.*member - goal;
  for (int step = 0; step < kMostSteps && std::abs(at_b) > 1e-14 + b.error / 1000; ++step) {
    const double frequency = b.frequency + (a.frequency - b.frequency) * at_b / (at_b - at_a);
    if (!std::isfinite(frequency) || frequency == b.frequency) break;
    const Sample next = at(frequency);
    if ((next.*member - goal) * at_b < 0) {
      a = b;
      at_a = at_b;
    } else {
      at_a /= 2;
    }
    b = next;
    at_b = b.*member - goal;
  }
  return std::abs(at_b) < 1e-5 + b.error && b.error < 0.1 ? std::optional(b) : std::nullopt;
}

/// By golden section.
std::optional<Sample> Sweep::peak() const {
  const auto highest = std::ranges::max_element(samples_, {}, &Sample::level);
  const double ends = std::max(samples_.front().level, samples_.back().level);
  if (highest->level < ends + 1e-4 + highest->error) return std::nullopt;
  Sample best = *highest;
  double near = highest[-1].frequency;
  double far = highest[1].frequency;
  for (int step = 0; step < 30; ++step) {
    if (std::abs(near - best.frequency) > std::abs(far - best.frequency)) std::swap(near, far);
    const Sample next = at(std::lerp(best.frequency, far, 2 - std::numbers::phi));
    if (next.level > best.level) {
      near = std::exchange(best, next).frequency;
    } else {
      far = next.frequency;
    }
  }
  return best;
}

void Sweep::cover(double lowest, double highest) {
  if (lowest < taken_.front().frequency) add_grid(lowest, taken_.front().frequency);
  if (highest > taken_.back().frequency) add_grid(taken_.back().frequency, highest);
  floor_ = -HUGE_VAL;
  refine();
}

std::span<const Sample> Sweep::features(std::vector<double> marks) const {
  constexpr double kVisible = 0.02;
  const auto departs_from = [&](const Sample& end, double power) {
    return [&, power](const Sample& sample) {
      return std::abs(change(end, sample) - std::round(power) * distance(end, sample)) > kVisible;
    };
  };
  const auto first = std::ranges::find_if(samples_, departs_from(samples_.front(), slope(false)));
  const auto last =
      std::find_if(samples_.rbegin(), samples_.rend(), departs_from(samples_.back(), slope(true)));
  if (response_.dead_time > 0) marks.push_back(1 / response_.dead_time);
  if (std::isfinite(response_.nyquist)) marks.push_back(response_.nyquist);
  double lowest = first != samples_.end() ? first->frequency : HUGE_VAL;
  double highest = last != samples_.rend() ? last->frequency : 0;
  for (const double mark : marks) {
    lowest = std::min(lowest, mark / 10);
    highest = std::max(highest, mark * 10);
  }
  const auto begin = std::ranges::lower_bound(samples_, lowest, {}, &Sample::frequency);
  const auto end = std::ranges::upper_bound(samples_, highest, {}, &Sample::frequency);
  return end - begin > 1 ? std::span(begin, end) : samples_;
}

}  // namespace orrery::analysis
