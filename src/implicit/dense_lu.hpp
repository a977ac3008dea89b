#pragma once

#include "implicit/immediate.hpp"

namespace orrery::implicit {

/// The LU decomposition of I - gamma J with partial pivoting, by columns, on the host or as generated loops.
template <class Code, class Number, class Vector>
class DenseLu {
 public:
  /// `factors` has room for n^2 numbers, and `order` for n.
  DenseLu(Code& code, std::size_t n, Vector factors, Vector order)
      : code_(code), n_(n), a_(factors), order_(order) {}

  /// Whether the matrix is regular. The diagonal of U is kept inverted.
  Number factor(const Vector& jacobian, const Number& gamma) const {
    code_.lanes(n_ * n_, [&](const Number& i) { a_.set(i, -gamma * jacobian.get(i)); });
    code_.count(n_, [&](const Number& i) {
      a_.set(at(i, i), a_.get(at(i, i)) + 1.0);
      order_.set(i, to_real(i));
    });
    const auto is_regular = code_.local(truth<Number>(true));
    code_.count(n_, [&](const Number& k) {
      const Number pivot = find_pivot(k);
      code_.when(int_less(k, pivot), [&] {
        swap(order_, k, pivot);
        code_.count(n_, [&](const Number& j) { swap(a_, at(k, j), at(pivot, j)); });
      });
      is_regular.set(is_regular.get() && !equal(a_.get(at(k, k)), 0.0));
      const Number inverse = 1.0 / a_.get(at(k, k));
      a_.set(at(k, k), inverse);
      after(k, [&](const Number& i) { a_.set(at(i, k), a_.get(at(i, k)) * inverse); });
      after(k, [&](const Number& j) {
        const Number above = a_.get(at(k, j));
        code_.when(!equal(above, 0.0), [&] {
          after(k,
                [&](const Number& i) { a_.set(at(i, j), fma(-above, a_.get(at(i, k)), a_.get(at(i, j)))); });
        });
      });
    });
    return is_regular.get();
  }

  /// In place. `z` is room for n numbers.
  void solve(const Vector& x, const Vector& z) const {
    code_.count(n_, [&](const Number& i) { z.set(i, x.get(to_int(order_.get(i)))); });
    code_.count(n_, [&](const Number& k) {
      const Number known = z.get(k);
      after(k, [&](const Number& i) { z.set(i, fma(-known, a_.get(at(i, k)), z.get(i))); });
    });
    code_.count(n_, [&](const Number& done) {
      const Number k = int_add(Number::integer(n_ - 1), int_times(done, Number::integer(-1)));
      const Number known = z.get(k) * a_.get(at(k, k));
      x.set(k, known);
      for_range(code_, Number::integer(0), k,
                [&](const Number& i) { z.set(i, fma(-known, a_.get(at(i, k)), z.get(i))); });
    });
  }

 private:
  [[nodiscard]] Number at(const Number& row, const Number& column) const {
    return int_add(row, int_times(column, Number::integer(n_)));
  }

  /// A loop over the indices above k.
  void after(const Number& k, const auto& body) const {
    for_range(code_, int_add(k, Number::integer(1)), Number::integer(n_), body);
  }

  /// The diagonal has no unit, while the other entries depend on those of the states. So it serves unless it
  /// has all but cancelled, and then the largest entry below it does.
  [[nodiscard]] Number find_pivot(const Number& k) const {
    constexpr double kLeastDiagonal = 1e-3;
    const auto pivot = code_.local(k);
    const auto largest = code_.local(abs(a_.get(at(k, k))));
    code_.when(largest.get() < kLeastDiagonal, [&] {
      after(k, [&](const Number& i) {
        const Number size = abs(a_.get(at(i, k)));
        code_.when(size > largest.get(), [&] {
          pivot.set(i);
          largest.set(size);
        });
      });
    });
    return pivot.get();
  }

  static void swap(const Vector& x, const Number& i, const Number& j) {
    const Number first = x.get(i);
    x.set(i, x.get(j));
    x.set(j, first);
  }

  Code& code_;
  std::size_t n_;
  Vector a_;
  Vector order_;
};

}  // namespace orrery::implicit
