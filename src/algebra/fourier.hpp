#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "ir/memory.hpp"

namespace orrery::algebra {

/// Complex numbers, as an array of real parts and one of imaginary parts.
struct Signal {
  double* real;
  double* imaginary;
};

/// The discrete Fourier transform of one length, with its tables and working arrays.
class Fourier {
 public:
  struct Pass;

  explicit Fourier(std::size_t length);
  ~Fourier();

  [[nodiscard]] std::size_t length() const { return length_; }
  void forward(Signal signal);
  /// Undoes `forward`.
  void inverse(Signal signal);
  /// Element by element. The product may take the place of a factor.
  void multiply(Signal first, Signal second, Signal product) const;

 private:
  void plan_passes();
  void plan_chirp();
  void chirp_transform(Signal signal);

  std::size_t length_;
  std::vector<Pass> passes_;
  std::unique_ptr<Fourier> padded_;  ///< For a length with a large prime factor
  ir::Memory chirp_;
  ir::Memory response_;  ///< The padded transform of the chirp
  ir::Memory room_;
};

}  // namespace orrery::algebra
