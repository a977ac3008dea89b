#include "implicit/elimination.hpp"

#include <algorithm>
#include <numeric>

namespace orrery::implicit {
namespace {

/// An entry off the diagonal, as its row or its column sees it.
struct Neighbour {
  int index;
  int entry;
};

using Lines = std::vector<std::vector<Neighbour>>;

void remove_from(Lines& lines, std::span<const Neighbour> crossing, int index) {
  for (const Neighbour& neighbour : crossing)
    std::erase_if(lines[neighbour.index], [&](const Neighbour& other) { return other.index == index; });
}

}  // namespace

std::optional<Elimination> Elimination::plan(std::size_t size, std::span<const Position> others,
                                             std::size_t most_updates) {
  Lines rows(size);
  Lines columns(size);
  auto entries = static_cast<int>(size);
  const auto add = [&](int row, int column) {
    rows[row].push_back({column, entries});
    columns[column].push_back({row, entries});
    return entries++;
  };
  for (const auto [row, column] : others) add(row, column);

  Elimination result;
  std::vector<int> rest(size);
  std::iota(rest.begin(), rest.end(), 0);
  std::vector<int> entry_in_row(size, -1);
  while (!rest.empty()) {
    // Markowitz's criterion, which bounds the fill-in.
    const auto cost = [&](int k) { return rows[k].size() * columns[k].size(); };
    const int k = std::ranges::min(rest, {}, cost);
    if (result.updates_.size() + cost(k) > most_updates) return std::nullopt;
    std::erase(rest, k);
    remove_from(rows, columns[k], k);
    remove_from(columns, rows[k], k);
    for (const auto [j, above] : rows[k]) result.upper_.push_back({above, j, k});
    for (const auto [i, left] : columns[k]) {
      result.lower_.push_back({left, k, i});
      entry_in_row[i] = i;
      for (const auto [j, entry] : rows[i]) entry_in_row[j] = entry;
      for (const auto [j, above] : rows[k])
        result.updates_.push_back({left, above, entry_in_row[j] >= 0 ? entry_in_row[j] : add(i, j)});
      entry_in_row[i] = -1;
      for (const Neighbour& neighbour : rows[i]) entry_in_row[neighbour.index] = -1;
    }
    result.pivots_.push_back({k, result.lower_.size(), result.upper_.size(), result.updates_.size()});
  }
  return result;
}

}  // namespace orrery::implicit
