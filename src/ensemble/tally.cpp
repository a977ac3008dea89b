#include "ensemble/tally.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "ensemble/pooling.hpp"
#include "model/evaluator.hpp"

namespace orrery::ensemble {

using model::Statistic;

Tally::Tally(const passes::Ensemble& ensemble, const Share& share)
    : ensemble_(ensemble), share_(share), accounts_(ensemble.summaries.size()) {}

std::size_t Tally::most_rows() const {
  constexpr std::size_t kKeptValues = 1 << 22;
  if (ensemble_.rehearsals > 0) return 1;
  if (std::ranges::count(ensemble_.summaries, Statistic::Quantile, &passes::Summary::kind) == 0)
    return ensemble_.rows_per_batch;
  // Each batch loads all members anew, so a few rows are worth more memory.
  const std::size_t fewest = std::clamp<std::size_t>(8 * kKeptValues / ensemble_.size, 1, 8);
  return std::clamp<std::size_t>(kKeptValues / ensemble_.size, fewest, ensemble_.rows_per_batch);
}

std::size_t Tally::keeper_of(std::size_t summary) const {
  const std::vector<passes::Summary>& all = ensemble_.summaries;
  const Statistic kind = all[summary].kind;
  const auto has_same_values = [&](const passes::Summary& other) {
    return other.kind == kind && other.probes == all[summary].probes;
  };
  const bool is_quantile = kind == Statistic::Quantile || kind == Statistic::SampleQuantile;
  return is_quantile ? std::ranges::find_if(all, has_same_values) - all.begin() : summary;
}

void Tally::start_run(std::size_t rows_per_batch, const model::Store& store) {
  rows_ = rows_per_batch;
  is_drawing_ = false;
  for (std::size_t s = 0; s < accounts_.size(); ++s) {
    const passes::Summary& summary = ensemble_.summaries[s];
    Account& account = accounts_[s];
    const double value = account.parameter = model::Evaluator(ensemble_.overview, store)(
        summary.parameter, "the quantile's probability", summary.where);
    if (summary.kind == Statistic::Quantile && !(value >= 0 && value <= 1)) {
      throw syntax::Error(summary.where, fmt::format("the quantile's probability is {:g}", value),
                          "it must be from 0 to 1");
    }
    if (keeper_of(s) != s || summary.kind == Statistic::SampleQuantile) continue;
    if (takes_reductions(s)) {
      account.partials.resize(share_.slots() * rows_);
    } else if (const std::size_t size = rows_ * (summary.kind == Statistic::Quantile ? share_.size() : 1);
               account.kept.size() != size) {
      account.kept = ir::Memory(size);
    }
  }
}

void Tally::start_drawing() {
  is_drawing_ = true;
  for (std::size_t s = 0; s < accounts_.size(); ++s) {
    std::unique_ptr<MemberSample>& sample = accounts_[s].sample;
    if (ensemble_.summaries[s].kind != Statistic::SampleQuantile || keeper_of(s) != s) continue;
    if (!sample || sample->rows() != rows_) sample = std::make_unique<MemberSample>(share_, rows_);
  }
}

void Tally::add(Range members, std::size_t rows, const Values& values) {
  const std::size_t group = share_.groups().group_of(members.begin);
  const bool is_first = members.begin == share_.groups().members(group).begin;
  const std::size_t slot = share_.slot(group);
  for (std::size_t s = 0; s < accounts_.size(); ++s) {
    const passes::Summary& summary = ensemble_.summaries[s];
    Account& account = accounts_[s];
    const auto member = static_cast<std::size_t>(account.parameter);
    if (keeper_of(s) != s) continue;
    if (summary.kind == Statistic::SampleQuantile) {
      if (is_drawing_)
        account.sample->add(members, rows, [&](std::size_t row) { return values(summary.probes[0], row); });
      continue;
    }
    if (summary.kind == Statistic::Element && (member < members.begin || member >= members.end)) continue;
    for (std::size_t row = 0; row < rows; ++row) {
      const std::span x(values(summary.probes[0], row), members.size());
      const auto sums = [&]() -> Partial& {
        Partial& partial = account.partials[slot * rows_ + row];
        if (is_first) partial = {};
        return partial;
      };
      switch (summary.kind) {
        case Statistic::Element: account.kept[row] = x[member - members.begin]; break;
        case Statistic::Quantile:
          std::ranges::copy(x, &account.kept[row * share_.size() + share_.packed(members.begin)]);
          break;
        case Statistic::Covariance:
          sums().co_moments.merge(runtime::co_moments(x, {values(summary.probes[1], row), x.size()}));
          break;
        case Statistic::Sum:
        case Statistic::Mean: sums().total.merge(runtime::total(x)); break;
        default: sums().moments.merge(runtime::moments(x));
      }
    }
  }
}

bool Tally::takes_reductions(std::size_t summary) const {
  const Statistic kind = ensemble_.summaries[summary].kind;
  return kind != Statistic::Quantile && kind != Statistic::SampleQuantile && kind != Statistic::Element;
}

void Tally::set_reductions(std::size_t summary, std::span<const Reduction> reductions) {
  if (reductions.empty()) return;
  // This rank's groups have neighbouring slots.
  Partial* partial = &accounts_[summary].partials[share_.slot(share_.ranks().rank()) * rows_];
  for (const auto [count, mean_x, mean_y, value] : reductions) {
    Partial& sums = *partial++ = {};
    switch (ensemble_.summaries[summary].kind) {
      case Statistic::Covariance: sums.co_moments = {count, mean_x, mean_y, value}; break;
      case Statistic::Sum:
      case Statistic::Mean: sums.total = {value, count}; break;
      default: sums.moments = {.count = count, .mean = mean_x, .squares = value, .min = value, .max = value};
    }
  }
}

std::optional<Tally::Selection> Tally::selection_of(std::size_t summary) {
  Account& account = accounts_[summary];
  if (takes_reductions(summary) || keeper_of(summary) != summary) return std::nullopt;
  const Statistic kind = ensemble_.summaries[summary].kind;
  if (kind == Statistic::Quantile) return Selection{std::nullopt, account.kept.data(), share_.size()};
  std::vector<std::size_t> places;
  if (kind == Statistic::Element) {
    const auto member = static_cast<std::size_t>(account.parameter);
    if (share_.holder(member) == share_.ranks().rank()) places.push_back(share_.packed(member));
    return Selection{places, account.kept.data(), 1};
  }
  if (!is_drawing_) return std::nullopt;
  for (const std::size_t member : account.sample->own_members()) places.push_back(share_.packed(member));
  return Selection{places, account.sample->own_values(), account.sample->width()};
}

void Tally::pool(std::size_t summary, std::span<double> results) {
  const Statistic kind = ensemble_.summaries[summary].kind;
  Account& account = accounts_[summary];
  if (kind == Statistic::Element) {
    std::copy_n(account.kept.data(), results.size(), results.begin());
    return share_.ranks().broadcast(results, share_.holder(static_cast<std::size_t>(account.parameter)));
  }
  if (kind == Statistic::SampleQuantile) {
    if (is_drawing_) accounts_[keeper_of(summary)].sample->quantiles(account.parameter, results);
    return;
  }
  if (kind == Statistic::Quantile) {
    for (std::size_t row = 0; row < results.size(); ++row) {
      results[row] = pooled_quantile(
          share_.ranks(),
          accounts_[keeper_of(summary)].kept.span().subspan(row * share_.size(), share_.size()),
          account.parameter);
    }
    return;
  }
  share_.ranks().exchange(std::span(account.partials));
  std::vector<Partial> all(results.size());
  for (std::size_t group = 0; group < share_.groups().count(); ++group) {
    const Partial* parts = &account.partials[share_.slot(group) * rows_];
    for (std::size_t row = 0; row < all.size(); ++row) {
      all[row].total.merge(parts[row].total);
      all[row].moments.merge(parts[row].moments);
      all[row].co_moments.merge(parts[row].co_moments);
    }
  }
  std::ranges::transform(all, results.begin(), [&](const Partial& sums) { return result(kind, sums); });
}

double Tally::result(Statistic kind, const Partial& all) {
  switch (kind) {
    case Statistic::Sum: return all.total.sum;
    case Statistic::Mean: return all.total.mean();
    case Statistic::Variance: return all.moments.variance();
    case Statistic::Minimum: return all.moments.least();
    case Statistic::Maximum: return all.moments.greatest();
    default: return all.co_moments.covariance();
  }
}

}  // namespace orrery::ensemble
