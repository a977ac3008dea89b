#include "ensemble/pooling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "syntax/missing.hpp"

namespace orrery::ensemble {
namespace {

/// Merges what `summarise` makes of each group. It is given the group's places among this rank's values.
template <class Summary, class Summarise>
Summary pooled(const Share& share, Summarise summarise) {
  Summary all;
  // Finding a group's slot takes longer than summing a small group.
  if (share.ranks().size() == 1) {
    const std::size_t length = share.groups().length();
    for (std::size_t first = 0; first < share.members(); first += length)
      all.merge(summarise(first, std::min(length, share.members() - first)));
    return all;
  }
  std::vector<Summary> parts(share.slots());
  for (std::size_t round = 0; round < share.rounds(); ++round) {
    const Range members = share.dealt(round);
    parts[share.slot(share.groups().group_of(members.begin))] =
        summarise(share.packed(members.begin), members.size());
  }
  share.ranks().exchange(std::span(parts));
  for (std::size_t group = 0; group < share.groups().count(); ++group) all.merge(parts[share.slot(group)]);
  return all;
}

/// Each rank proposes the value that is as far along its own, and their weighted median is the guess.
double guess(ranks::Ranks& ranks, std::span<double> values, std::size_t place, std::size_t total) {
  struct Proposal {
    double value = 0;
    std::size_t weight = 0;
  } own{.weight = values.size()};
  if (!values.empty()) {
    const double fraction = (static_cast<double>(place) + 0.5) / static_cast<double>(total);
    const auto nth =
        values.begin() + static_cast<std::ptrdiff_t>(fraction * static_cast<double>(values.size()));
    std::ranges::nth_element(values, nth);
    own.value = *nth;
  }
  std::vector<Proposal> proposals = ranks.gather(own);
  std::ranges::sort(proposals, {}, &Proposal::value);
  std::size_t weight = 0;
  return std::ranges::find_if(proposals, [&](const Proposal& p) { return 2 * (weight += p.weight) >= total; })
      ->value;
}

/// The value that sorting would put at `place`. It is Hoare's selection, and no values travel but the pivots.
double select(ranks::Ranks& ranks, std::span<double> values, std::size_t place, std::size_t total) {
  while (true) {
    const double pivot = guess(ranks, values, place, total);
    const std::span<double> not_less = std::ranges::partition(values, [&](double x) { return x < pivot; });
    const std::span<double> greater = std::ranges::partition(not_less, [&](double x) { return x == pivot; });
    const std::size_t below = total - pooled_count(ranks, not_less.size());
    const std::size_t above = pooled_count(ranks, greater.size());
    if (place < below) {
      values = values.first(values.size() - not_less.size());
      total = below;
    } else if (place >= total - above) {
      values = greater;
      place -= total - above;
      total = above;
    } else {
      return pivot + 0.0;  // The sign of a zero would depend on the ranks
    }
  }
}

}  // namespace

std::size_t pooled_count(ranks::Ranks& ranks, std::size_t count) {
  const std::vector<std::size_t> counts = ranks.gather(count);
  return std::reduce(counts.begin(), counts.end());
}

runtime::Total pooled_total(const Share& share, std::span<const double> values) {
  return pooled<runtime::Total>(share, [&](std::size_t first, std::size_t count) {
    return runtime::total(values.subspan(first, count));
  });
}

runtime::Moments pooled_moments(const Share& share, std::span<const double> values) {
  auto all = pooled<runtime::Moments>(share, [&](std::size_t first, std::size_t count) {
    return runtime::moments(values.subspan(first, count));
  });
  all.mean = all.sum / all.count;
  return all;
}

double pooled_covariance(const Share& share, std::span<const double> x, std::span<const double> y) {
  return pooled<runtime::CoMoments>(share,
                                    [&](std::size_t first, std::size_t count) {
                                      return runtime::co_moments(x.subspan(first, count),
                                                                 y.subspan(first, count));
                                    })
      .covariance();
}

double pooled_quantile(ranks::Ranks& ranks, std::span<double> values, double probability) {
  if (ranks.size() == 1) return runtime::quantile(values, probability);
  values = std::ranges::partition(values, syntax::is_missing);
  if (pooled_count(ranks, std::ranges::count_if(values, [](double x) { return std::isnan(x); })) > 0)
    return std::nan("");
  const std::size_t total = pooled_count(ranks, values.size());
  if (total == 0) return syntax::kMissing;
  const double position = probability * static_cast<double>(total - 1);
  const auto place = static_cast<std::size_t>(position);
  const double low = select(ranks, values, place, total);
  if (position == std::floor(position)) return low;

  const std::span<double> greater = std::ranges::partition(values, [&](double x) { return x <= low; });
  if (place + 1 < total - pooled_count(ranks, greater.size())) return low;
  const double high = std::ranges::min(ranks.gather(greater.empty() ? HUGE_VAL : std::ranges::min(greater)));
  return std::lerp(low, high + 0.0, position - std::floor(position));
}

}  // namespace orrery::ensemble
