#include "ensemble/member_sample.hpp"

#include <algorithm>
#include <random>

#include "runtime/statistics.hpp"

namespace orrery::ensemble {

MemberSample::MemberSample(const Share& share, std::size_t rows)
    : share_(share), rows_(rows), counts_(share.ranks().size()) {
  const std::size_t strata = std::min(share.members(), kSize);
  // A fixed place in each stratum could fall in step with the inner loop of a sweep.
  std::mt19937_64 scatter(strata);
  for (std::size_t i = 0; i < strata; ++i) {
    const Range stratum{i * share.members() / strata, (i + 1) * share.members() / strata};
    const std::size_t member = stratum.begin + scatter() % stratum.size();
    ++counts_[share.holder(member)];
    if (share.holder(member) == share.ranks().rank()) own_.push_back(member);
  }
  width_ = std::ranges::max(counts_);
  values_.resize(counts_.size() * rows_ * width_);
}

Range MemberSample::places_of(Range members) const {
  const auto place = [&](std::size_t member) {
    return static_cast<std::size_t>(std::ranges::lower_bound(own_, member) - own_.begin());
  };
  return {place(members.begin), place(members.end)};
}

void MemberSample::quantiles(double probability, std::span<double> results) {
  share_.ranks().exchange(std::span(values_));
  std::vector<double> all;
  for (std::size_t row = 0; row < results.size(); ++row) {
    all.clear();
    for (std::size_t rank = 0; rank < counts_.size(); ++rank) {
      const double* part = &values_[(rank * rows_ + row) * width_];
      all.insert(all.end(), part, part + counts_[rank]);
    }
    results[row] = runtime::quantile(all, probability);
  }
}

}  // namespace orrery::ensemble
