// Times the script's inverse and FFT beside Eigen's, on one core with AVX2. Fails if their results differ.

#include <fmt/core.h>

#include <Eigen/LU>
#include <ctime>
#include <unsupported/Eigen/FFT>

#include "algebra/fourier.hpp"
#include "algebra/matrix.hpp"

namespace {

using namespace orrery::algebra;

/// The least processor time of several batches, in microseconds for each call.
template <class Action>
double microseconds(Action action) {
  double best = 1e300;
  for (int batch = 0; batch < 7; ++batch) {
    const std::clock_t start = std::clock();
    for (int calls = 1;; calls *= 2) {
      for (int i = calls / 2; i < calls; ++i) action();
      const double taken = 1e6 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
      if (taken < 5000) continue;
      best = std::min(best, taken / calls);
      break;
    }
  }
  return best;
}

void print_row(const char* job, Index size, double own, double peer) {
  fmt::print("{:7} {:7} {:12.2f} {:12.2f} {:7.2f}\n", job, size, own, peer, peer / own);
}

bool compare_inverse(Index size) {
  Eigen::MatrixXd given = Eigen::MatrixXd::Random(size, size);
  Eigen::MatrixXd own(size, size);
  Eigen::MatrixXd peer(size, size);
  Eigen::PartialPivLU<Eigen::MatrixXd> factors(size);
  bool is_regular = false;
  const double own_time = microseconds([&] {
    is_regular = invert({given.data(), size, size}, {own.data(), size, size}, {.widest_vectors = false});
  });
  print_row("inverse", size, own_time, microseconds([&] { peer = factors.compute(given).inverse(); }));
  return is_regular && own.isApprox(peer, 1e-8);
}

bool compare_fourier(Index size) {
  const Eigen::VectorXcd given = Eigen::VectorXcd::Random(size);
  Eigen::VectorXd real(size);
  Eigen::VectorXd imaginary(size);
  Eigen::VectorXcd peer(size);
  Fourier own_plan(size);
  Eigen::FFT<double> peer_plan;
  const double own_time = microseconds([&] {
    real = given.real();
    imaginary = given.imag();
    own_plan.forward({real.data(), imaginary.data()});
  });
  print_row("FFT", size, own_time, microseconds([&] { peer_plan.fwd(peer.data(), given.data(), size); }));
  return real.isApprox(peer.real(), 1e-10) && imaginary.isApprox(peer.imag(), 1e-10);
}

}  // namespace

int main() {
  fmt::print("{:7} {:>7} {:>12} {:>12} {:>7}\n", "", "n", "Orrery, us", "Eigen, us", "Ratio");
  bool agree = true;
  for (const Index size : {16, 64, 128, 256, 512, 1000, 2000}) agree &= compare_inverse(size);
  for (const Index size : {64, 1000, 4096, 4099, 65536, 500000}) agree &= compare_fourier(size);
  return agree ? 0 : 1;
}
