// Stockham's self-sorting transform. With the real and imaginary parts apart, each pass is plain vector code.

#include "algebra/fourier.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <cstring>
#include <numbers>
#include <span>
#include <utility>

namespace orrery::algebra {

/// Makes `radix` interleaved transforms of each of the `stride` that it is given.
struct Fourier::Pass {
  void (*run)(const Pass&, Signal from, Signal to);
  std::size_t stride;
  std::size_t butterflies;
  std::vector<std::complex<double>> roots;  ///< Of unity, for the radix
  /// For each output but the first, a row of real parts and one of imaginary parts. A row has an entry for
  /// each `stride` butterflies, or for each one if a vector would span several.
  ir::Memory twiddles;
  std::size_t row;
};

namespace {

using Pass = Fourier::Pass;
using Vector [[gnu::vector_size(4 * sizeof(double))]] = double;
constexpr std::size_t kLanes = 4;

template <class T>
struct Number {
  T real;
  T imaginary;

  Number operator+(const Number& other) const { return {real + other.real, imaginary + other.imaginary}; }
  Number operator-(const Number& other) const { return {real - other.real, imaginary - other.imaginary}; }
  Number operator*(double factor) const { return {real * factor, imaginary * factor}; }
  template <class U>
  Number operator*(const Number<U>& other) const {
    return {real * other.real - imaginary * other.imaginary, real * other.imaginary + imaginary * other.real};
  }
  [[nodiscard]] Number times_j() const { return {-imaginary, real}; }
};

template <class T>
Number<T> load(Signal signal, std::size_t index) {
  Number<T> number;
  std::memcpy(&number.real, signal.real + index, sizeof(T));
  std::memcpy(&number.imaginary, signal.imaginary + index, sizeof(T));
  return number;
}

template <class T>
void store(Signal signal, std::size_t index, Number<T> number) {
  std::memcpy(signal.real + index, &number.real, sizeof(T));
  std::memcpy(signal.imaginary + index, &number.imaginary, sizeof(T));
}

/// The transform of length 2, 4 or an odd one.
template <class T, std::size_t kRadix>
[[gnu::always_inline]] inline std::array<Number<T>, kRadix> butterfly(
    const std::array<Number<T>, kRadix>& x, const std::array<std::complex<double>, kRadix>& roots) {
  if constexpr (kRadix == 2) {
    return {x[0] + x[1], x[0] - x[1]};
  } else if constexpr (kRadix == 4) {
    const Number<T> turned = (x[1] - x[3]).times_j();
    return {(x[0] + x[2]) + (x[1] + x[3]), (x[0] - x[2]) - turned, (x[0] + x[2]) - (x[1] + x[3]),
            (x[0] - x[2]) + turned};
  } else {
    std::array<Number<T>, kRadix> y;
    y[0] = x[0];
    for (std::size_t k = 1; 2 * k < kRadix; ++k) {
      y[0] = y[0] + (x[k] + x[kRadix - k]);
      Number<T> even = x[0] + (x[1] + x[kRadix - 1]) * roots[k].real();
      Number<T> odd = (x[1] - x[kRadix - 1]) * roots[k].imag();
      for (std::size_t i = 2; 2 * i < kRadix; ++i) {
        even = even + (x[i] + x[kRadix - i]) * roots[i * k % kRadix].real();
        odd = odd + (x[i] - x[kRadix - i]) * roots[i * k % kRadix].imag();
      }
      y[k] = even + odd.times_j();
      y[kRadix - k] = even - odd.times_j();
    }
    return y;
  }
}

template <std::size_t kRadix>
class Kernel {
 public:
  static void run(const Pass& pass, Signal from, Signal to) {
    const Kernel kernel(pass, from, to);
    if (pass.stride >= kLanes) return kernel.along_strides();
    if (pass.butterflies < kLanes) return kernel.across_strides<double, 1>();
    pass.stride == 1 ? kernel.across_strides<Vector, kLanes, 1>() : kernel.across_strides<Vector, kLanes>();
  }

 private:
  Kernel(const Pass& pass, Signal from, Signal to)
      : from_(from),
        to_(to),
        stride_(pass.stride),
        butterflies_(pass.butterflies),
        twiddles_(pass.twiddles.data()),
        row_(pass.row) {
    std::copy_n(pass.roots.begin(), kRadix, roots_.begin());
  }

  template <class T, class Twiddle>
  [[gnu::always_inline]] std::array<Number<T>, kRadix> outputs(std::size_t index, std::size_t entry) const {
    std::array<Number<T>, kRadix> x;
    for (std::size_t k = 0; k < kRadix; ++k) x[k] = load<T>(from_, index + k * butterflies_);
    std::array<Number<T>, kRadix> y = butterfly(x, roots_);
    for (std::size_t k = 1; k < kRadix; ++k)
      y[k] = y[k] * load<Twiddle>({twiddles_, twiddles_ + row_}, 2 * (k - 1) * row_ + entry);
    return y;
  }

  // In both loops, the last vector overlaps the one before it where they do not come out even.

  void along_strides() const {
    for (std::size_t group = 0; group < row_; ++group) {
      for (std::size_t next = 0; next < stride_; next += kLanes) {
        const std::size_t offset = std::min(next, stride_ - kLanes);
        const auto y = outputs<Vector, double>(group * stride_ + offset, group);
        for (std::size_t k = 0; k < kRadix; ++k) store(to_, (group * kRadix + k) * stride_ + offset, y[k]);
      }
    }
  }

  template <class T, std::size_t kCount, std::size_t kKnownStride = 0>
  void across_strides() const {
    const std::size_t stride = kKnownStride > 0 ? kKnownStride : stride_;
    for (std::size_t next = 0; next < butterflies_; next += kCount) {
      const std::size_t first = std::min(next, butterflies_ - kCount);
      const auto y =
          std::bit_cast<std::array<Number<std::array<double, kCount>>, kRadix>>(outputs<T, T>(first, first));
      for (std::size_t lane = 0; lane < kCount; ++lane) {
        const std::size_t group = stride == 1   ? first + lane
                                  : stride == 2 ? (first + lane) / 2
                                                : (first + lane) / 3;
        const std::size_t start = first + lane + group * (kRadix - 1) * stride;
        for (std::size_t k = 0; k < kRadix; ++k) to_.real[start + k * stride] = y[k].real[lane];
        for (std::size_t k = 0; k < kRadix; ++k) to_.imaginary[start + k * stride] = y[k].imaginary[lane];
      }
    }
  }

  Signal from_;
  Signal to_;
  std::size_t stride_;
  std::size_t butterflies_;
  double* twiddles_;
  std::size_t row_;
  std::array<std::complex<double>, kRadix> roots_;
};

struct Radix {
  std::size_t size;
  void (*run)(const Pass&, Signal, Signal);
};

constexpr auto kRadices = std::to_array<Radix>({{4, Kernel<4>::run},
                                                {5, Kernel<5>::run},
                                                {3, Kernel<3>::run},
                                                {2, Kernel<2>::run},
                                                {7, Kernel<7>::run},
                                                {11, Kernel<11>::run}});
constexpr std::size_t kQuickRadices = 4;

bool is_product_of(std::span<const Radix> radices, std::size_t length) {
  for (const Radix& radix : radices) {
    while (length % radix.size == 0) length /= radix.size;
  }
  return length == 1;
}

/// The powers of exp(-2 pi j / order), each as a product from two short tables.
class Roots {
 public:
  explicit Roots(std::size_t order) : shift_(std::bit_width(order) / 2) {
    const auto root = [&](std::size_t power) {
      const long double angle = -2 * std::numbers::pi_v<long double> * power / order;
      return Number<double>{static_cast<double>(std::cos(angle)), static_cast<double>(std::sin(angle))};
    };
    for (std::size_t power = 0; power >> shift_ == 0; ++power) fine_.push_back(root(power));
    for (std::size_t power = 0; power < order; power += fine_.size()) coarse_.push_back(root(power));
  }

  Number<double> operator()(std::size_t power) const {
    return coarse_[power >> shift_] * fine_[power & (fine_.size() - 1)];
  }

 private:
  std::size_t shift_;
  std::vector<Number<double>> fine_;
  std::vector<Number<double>> coarse_;
};

Signal halves(const ir::Memory& memory) { return {memory.data(), memory.data() + memory.size() / 2}; }

/// Arrays a power of two apart would compete for the same lines of the cache.
std::size_t spaced(std::size_t length) { return (length + 7) / 8 * 8 + 72; }

}  // namespace

Fourier::Fourier(std::size_t length) : length_(length) {
  is_product_of(kRadices, length) ? plan_passes() : plan_chirp();
}

Fourier::~Fourier() = default;

void Fourier::plan_passes() {
  room_ = ir::Memory(4 * spaced(length_));
  const Roots roots(length_);
  std::size_t stride = 1;
  for (const auto [radix, run] : kRadices) {
    for (; length_ / stride % radix == 0; stride *= radix) {
      const std::size_t butterflies = length_ / radix;
      const std::size_t row = stride >= kLanes ? butterflies / stride : butterflies;
      const std::size_t repeats = stride >= kLanes ? 1 : stride;
      Pass& pass =
          passes_.emplace_back(Pass{run, stride, butterflies, {}, ir::Memory(2 * (radix - 1) * row), row});
      for (std::size_t k = 0; k < radix; ++k)
        pass.roots.push_back(
            std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(radix)));
      for (std::size_t k = 1; k < radix; ++k) {
        double* const real = pass.twiddles.data() + 2 * (k - 1) * row;
        for (std::size_t group = 0; group * repeats < row; ++group) {
          for (std::size_t i = 0; i < repeats; ++i)
            store({real, real + row}, group * repeats + i, roots(group * stride * k));
        }
      }
    }
  }
}

/// Bluestein's method: the transform as a convolution with a chirp, padded to a length that is quick.
void Fourier::plan_chirp() {
  std::size_t padded = (2 * length_ + 2) / 4 * 4;
  while (!is_product_of(std::span(kRadices).first(kQuickRadices), padded)) padded += 4;
  padded_ = std::make_unique<Fourier>(padded);
  chirp_ = ir::Memory(2 * length_);
  response_ = ir::Memory(2 * padded);
  room_ = ir::Memory(2 * spaced(padded));
  const Roots roots(2 * length_);
  for (std::size_t k = 0; k < length_; ++k) {
    const Number<double> chirp = roots(k * k % (2 * length_));
    store(halves(chirp_), k, chirp);
    const Number<double> weight =
        Number<double>{chirp.real, -chirp.imaginary} * (1 / static_cast<double>(padded));
    store(halves(response_), k, weight);
    store(halves(response_), k == 0 ? 0 : padded - k, weight);
  }
  padded_->forward(halves(response_));
}

void Fourier::chirp_transform(Signal signal) {
  const Signal work = halves(room_);
  multiply(signal, halves(chirp_), work);
  for (double* part : {work.real, work.imaginary}) std::fill(part + length_, part + padded_->length_, 0.0);
  padded_->forward(work);
  padded_->multiply(work, halves(response_), work);
  padded_->forward({work.imaginary, work.real});
  multiply(work, halves(chirp_), signal);
}

void Fourier::forward(Signal signal) {
  if (padded_) return chirp_transform(signal);
  const std::size_t space = room_.size() / 4;
  Signal from = signal;
  for (std::size_t i = 0; i < passes_.size(); ++i) {
    double* const room = room_.data() + i % 2 * 2 * space;
    const Signal to = i + 1 == passes_.size() ? signal : Signal{room, room + space};
    passes_[i].run(passes_[i], std::exchange(from, to), to);
  }
}

void Fourier::inverse(Signal signal) {
  // Exchanging the parts reverses the direction.
  forward({signal.imaginary, signal.real});
  for (double* part : {signal.real, signal.imaginary}) {
    for (double& value : std::span(part, length_)) value /= static_cast<double>(length_);
  }
}

void Fourier::multiply(Signal first, Signal second, Signal product) const {
  std::size_t k = 0;
  for (; k + kLanes <= length_; k += kLanes)
    store(product, k, load<Vector>(first, k) * load<Vector>(second, k));
  for (; k < length_; ++k) {
    store(product, k, load<double>(first, k) * load<double>(second, k));
  }
}

}  // namespace orrery::algebra
