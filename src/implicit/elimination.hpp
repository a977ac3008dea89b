#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace orrery::implicit {

/// The decomposition L D U of a sparse matrix, as lists of operations that serve any values in its pattern.
///
/// Pivots stay on the diagonal, since lanes cannot each exchange their own rows. In I - gamma J a small pivot
/// gives a large error and so a shorter step, and the matrix is diagonally dominant once that is short
/// enough.
class Elimination {
 public:
  struct Position {
    int row;
    int column;
  };

  /// x[target] -= a[entry] x[source]
  struct Update {
    template <class Number>
    void apply(const Number* a, Number* x) const {
      using std::fma;
      x[target] = fma(-a[entry], x[source], x[target]);
    }

    int entry;
    int source;
    int target;
  };

  /// Where its parts of the three lists end.
  struct Pivot {
    int index = 0;
    std::size_t lower_end = 0;
    std::size_t upper_end = 0;
    std::size_t updates_end = 0;
  };

  /// Entry i of the matrix is on the diagonal for i < size. Then come the `others`, and then the fill-in.
  /// Gives up beyond `most_updates` multiplications.
  static std::optional<Elimination> plan(std::size_t size, std::span<const Position> others,
                                         std::size_t most_updates);

  [[nodiscard]] std::size_t entry_count() const { return pivots_.size() + lower_.size() + upper_.size(); }
  [[nodiscard]] const std::vector<Pivot>& pivots() const { return pivots_; }
  [[nodiscard]] const std::vector<Update>& lower() const { return lower_; }
  [[nodiscard]] const std::vector<Update>& upper() const { return upper_; }
  [[nodiscard]] const std::vector<Update>& updates() const { return updates_; }

  /// In place, with the fill-in at 0. The pivots are left inverted.
  template <class Number>
  void factor(Number* a) const {
    const Update* update = updates_.data();
    for (Pivot before; const Pivot& pivot : pivots_) {
      const Number inverse = a[pivot.index] = 1.0 / a[pivot.index];
      for (std::size_t i = before.lower_end; i < pivot.lower_end; ++i)
        a[lower_[i].entry] = a[lower_[i].entry] * inverse;
      for (; update != updates_.data() + pivot.updates_end; ++update) update->apply(a, a);
      for (std::size_t i = before.upper_end; i < pivot.upper_end; ++i)
        a[upper_[i].entry] = a[upper_[i].entry] * inverse;
      before = pivot;
    }
  }

  /// In place.
  template <class Number>
  void solve(const Number* a, Number* x) const {
    for (const Update& update : lower_) update.apply(a, x);
    for (std::size_t i = 0; i < pivots_.size(); ++i) x[i] = x[i] * a[i];
    for (auto update = upper_.rbegin(); update != upper_.rend(); ++update) update->apply(a, x);
  }

 private:
  std::vector<Pivot> pivots_;
  std::vector<Update> lower_;
  std::vector<Update> upper_;
  std::vector<Update> updates_;
};

}  // namespace orrery::implicit
