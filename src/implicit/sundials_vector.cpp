#include "implicit/sundials_vector.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <functional>
#include <new>

namespace orrery::implicit {
namespace {

template <class Formula>
void combine(N_Vector x, N_Vector y, N_Vector result, Formula formula) {
  const double* const a = elements(x).data();
  const double* const b = elements(y).data();
  const std::span<double> out = elements(result);

  for (std::size_t i = 0; i < out.size(); ++i) out[i] = formula(a[i], b[i]);
}

template <class Formula>
void map(N_Vector x, N_Vector result, Formula formula) {
  combine(x, x, result, [&](double a, double /*same*/) { return formula(a); });
}

/// max |x w|. The bits of magnitudes have their order, with NaN on top, and a maximum of integers vectorises.
double weighted_maximum(N_Vector x, N_Vector weights) {
  const std::span<const double> a = elements(x);
  const double* const w = elements(weights).data();
  std::int64_t largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    largest = std::max(largest, std::bit_cast<std::int64_t>(std::abs(a[i] * w[i])));
  return std::bit_cast<double>(largest);
}

double dot(N_Vector x, N_Vector y) {
  const std::span<const double> a = elements(x);
  const double* const b = elements(y).data();
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

}  // namespace

N_Vector make_sundials_vector(std::size_t size, SUNContext context) {
  N_Vector vector = N_VNew_Serial(static_cast<sunindextype>(size), context);
  if (vector == nullptr) throw std::bad_alloc();
  auto& ops = *vector->ops;
  ops.nvlinearsum = [](double p, N_Vector x, double q, N_Vector y, N_Vector z) {
    combine(x, y, z, [=](double a, double b) { return std::fma(p, a, q * b); });
  };
  ops.nvconst = [](double c, N_Vector z) { std::ranges::fill(elements(z), c); };
  ops.nvprod = [](N_Vector x, N_Vector y, N_Vector z) { combine(x, y, z, std::multiplies()); };
  ops.nvdiv = [](N_Vector x, N_Vector y, N_Vector z) { combine(x, y, z, std::divides()); };
  ops.nvscale = [](double c, N_Vector x, N_Vector z) { map(x, z, [=](double a) { return c * a; }); };
  ops.nvabs = [](N_Vector x, N_Vector z) { map(x, z, [](double a) { return std::abs(a); }); };
  ops.nvinv = [](N_Vector x, N_Vector z) { map(x, z, [](double a) { return 1 / a; }); };
  ops.nvaddconst = [](N_Vector x, double c, N_Vector z) { map(x, z, [=](double a) { return a + c; }); };
  ops.nvwrmsnorm = weighted_maximum;
  ops.nvdotprod = dot;
  return vector;
}

}  // namespace orrery::implicit
