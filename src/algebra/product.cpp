// Goto's blocked product. Each element is one chain of fused multiply-adds in the order of its terms, so
// neither the blocks, the vector width nor the threads change it.

#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "algebra/matrix.hpp"
#include "ir/memory.hpp"

namespace orrery::algebra {
namespace {

constexpr Index kDepth = 256;    // A strip of the left factor stays in the first cache,
constexpr Index kColumns = 240;  // a block of the right one in the second,
constexpr Index kRows = 2048;    // and all the strips in the third
constexpr Index kNarrow = 8;
constexpr Index kWorkPerThread = Index{1} << 20;
constexpr Index kVectorWorkPerThread = Index{1} << 17;

using Four [[gnu::vector_size(4 * sizeof(double)), gnu::aligned(sizeof(double)), gnu::may_alias]] = double;

struct Product {
  Matrix left;
  Matrix right;
  Matrix result;
  bool adds;
};

/// The part of the result that the registers hold.
template <int kLanes, int kTileRows>
struct Tile {
  static constexpr Index kHeight = kTileRows;
  static constexpr int kVectors = 3;
  static constexpr Index kWidth = Index{kVectors} * kLanes;

  [[gnu::always_inline]] static void compute(const double* left, const double* right, Index depth,
                                             double* result, Index stride, bool adds) {
    using Vector [[gnu::vector_size(kLanes * sizeof(double)), gnu::aligned(sizeof(double)), gnu::may_alias]] =
        double;
    Vector sums[kHeight][kVectors];  // NOLINT(modernize-avoid-c-arrays): a template would drop the attributes
    for (int i = 0; i < kHeight; ++i) {
      for (int v = 0; v < kVectors; ++v) {
        sums[i][v] = adds ? reinterpret_cast<const Vector*>(result + i * stride)[v] : Vector{};
        __builtin_prefetch(result + i * stride + kWidth + Index{v} * kLanes);
      }
    }
    for (Index k = 0; k < depth; ++k, left += kHeight, right += kWidth) {
      for (int i = 0; i < kHeight; ++i) {
        for (int v = 0; v < kVectors; ++v) sums[i][v] += left[i] * reinterpret_cast<const Vector*>(right)[v];
      }
    }
    for (int i = 0; i < kHeight; ++i) {
      for (int v = 0; v < kVectors; ++v) reinterpret_cast<Vector*>(result + i * stride)[v] = sums[i][v];
    }
  }
};

struct NarrowTile : Tile<4, 4> {
  [[gnu::noinline]] static void run(const double* left, const double* right, Index depth, double* result,
                                    Index stride, bool adds) {
    compute(left, right, depth, result, stride, adds);
  }
};

#ifdef __x86_64__
struct WideTile : Tile<8, 8> {
  [[gnu::target("avx512f")]] static void run(const double* left, const double* right, Index depth,
                                             double* result, Index stride, bool adds) {
    compute(left, right, depth, result, stride, adds);
  }
};
#endif

/// Lays `block` out in strips of `kWidth` columns, row after row. The last strip is filled up with zeros.
template <Index kWidth>
const double* pack(const Matrix& block, ir::Memory& room) {
  const auto size = static_cast<std::size_t>((block.columns + kWidth - 1) / kWidth * kWidth * block.rows);
  if (room.size() < size) room = ir::Memory(size);
  for (Index first = 0; first < block.columns; first += kWidth) {
    const Matrix strip = block.some_columns(first, std::min(kWidth, block.columns - first));
    double* packed = room.data() + first * block.rows;
    if (strip.columns < kWidth) {
      std::fill_n(packed, kWidth * block.rows, 0.0);
      copy(strip, {packed, strip.rows, strip.columns, kWidth});
    } else if (strip.column_stride == 1) {
      for (Index k = 0; k < strip.rows; ++k)
        std::memcpy(packed + k * kWidth, &strip(k, 0), kWidth * sizeof(double));
    } else {
      for (Index k = 0; k < strip.rows; ++k) {
        for (Index j = 0; j < kWidth; ++j) packed[k * kWidth + j] = strip(k, j);
      }
    }
  }
  return room.data();
}

template <class Tile>
void multiply_packed(const double* left, const double* right, Index depth, const Matrix& result, bool adds) {
  for (Index i = 0; i < result.rows; i += Tile::kHeight) {
    for (Index j = 0; j < result.columns; j += Tile::kWidth) {
      const Matrix part{&result(i, j), std::min(Tile::kHeight, result.rows - i),
                        std::min(Tile::kWidth, result.columns - j), result.row_stride};
      if (part.size() == Tile::kHeight * Tile::kWidth) {
        Tile::run(left + i * depth, right + j * depth, depth, part.data, part.row_stride, adds);
        continue;
      }
      std::array<double, Tile::kHeight * Tile::kWidth> whole{};
      const Matrix edge{whole.data(), part.rows, part.columns, Tile::kWidth};
      if (adds) copy(part, edge);
      Tile::run(left + i * depth, right + j * depth, depth, edge.data, edge.row_stride, adds);
      copy(edge, part);
    }
  }
}

template <class Tile>
void multiply_blocks(const Product& product) {
  thread_local ir::Memory left_room;
  thread_local ir::Memory right_room;
  const auto& [left, right, result, adds] = product;
  for (Index i = 0; i < left.rows; i += kRows) {
    const Index rows = std::min(kRows, left.rows - i);
    for (Index k = 0; k < left.columns; k += kDepth) {
      const Index depth = std::min(kDepth, left.columns - k);
      const double* strips =
          pack<Tile::kHeight>(left.some_rows(i, rows).some_columns(k, depth).transposed(), left_room);
      for (Index j = 0; j < right.columns; j += kColumns) {
        const Index columns = std::min(kColumns, right.columns - j);
        const double* block =
            pack<Tile::kWidth>(right.some_rows(k, depth).some_columns(j, columns), right_room);
        multiply_packed<Tile>(strips, block, depth, result.some_rows(i, rows).some_columns(j, columns),
                              adds || k > 0);
      }
    }
  }
}

/// The four elements of a row from `first` on, with zeros beyond `kWidth`.
template <int kWidth>
[[gnu::always_inline]] inline Four gather(const Matrix& matrix, Index row, int first) {
  const auto at = [&](int column) { return column < kWidth ? matrix(row, column) : 0.0; };
  return Four{at(first), at(first + 1), at(first + 2), at(first + 3)};
}

/// For a right factor so small that packing would take longer than multiplying. `Depth` may be a constant.
template <int kWidth, class Depth>
[[gnu::always_inline]] inline void multiply_narrow(const Product& product, Depth depth) {
  constexpr int kVectors = (kWidth + 3) / 4;
  const auto [left, right, result, adds] = product;
  Four rows[kNarrow][kVectors];  // NOLINT(modernize-avoid-c-arrays): a template would drop the attributes
  for (Index k = 0; k < depth; ++k) {
    for (int v = 0; v < kVectors; ++v) rows[k][v] = gather<kWidth>(right, k, 4 * v);
  }
  for (Index i = 0; i < left.rows; ++i) {
    for (int v = 0; v < kVectors; ++v) {
      Four sums = adds ? gather<kWidth>(result, i, 4 * v) : Four{};
      for (Index k = 0; k < depth; ++k) sums += left(i, k) * rows[k][v];
      for (int j = 4 * v; j < std::min(kWidth, 4 * v + 4); ++j)
        result.data[i * result.row_stride + j] = sums[j % 4];
    }
  }
}

template <int kWidth>
void multiply_narrow(const Product& product) {
  if (product.right.rows == kWidth)
    return multiply_narrow<kWidth>(product, std::integral_constant<Index, kWidth>());
  multiply_narrow<kWidth>(product, product.right.rows);
}

/// Some rows times a column. Unlike other products, it has eight partial sums for each element.
template <int kCount>
void multiply_some_rows(const Matrix& rows, const double* column, double* results) {
  const auto four = [](const double* first) { return *reinterpret_cast<const Four*>(first); };
  Four sums[kCount][2] = {};  // NOLINT(modernize-avoid-c-arrays): a template would drop the attributes
  Index k = 0;
  for (; k + 8 <= rows.columns; k += 8) {
    for (int i = 0; i < kCount; ++i) {
      const double* row = rows.data + i * rows.row_stride;
      sums[i][0] += four(row + k) * four(column + k);
      sums[i][1] += four(row + k + 4) * four(column + k + 4);
    }
  }
  for (int i = 0; i < kCount; ++i) {
    const Four parts = sums[i][0] + sums[i][1];
    double sum = (parts[0] + parts[2]) + (parts[1] + parts[3]);
    for (Index rest = k; rest < k + rows.columns % 8; ++rest)
      sum = std::fma(rows(i, rest), column[rest], sum);
    results[i] = sum;
  }
}

void multiply_rows(const Product& product) {
  constexpr int kTogether = 4;
  const auto& [left, right, result, adds] = product;
  Index i = 0;
  for (; i + kTogether <= left.rows; i += kTogether)
    multiply_some_rows<kTogether>(left.some_rows(i, kTogether), right.data, result.data + i);
  for (; i < left.rows; ++i) multiply_some_rows<1>(left.some_rows(i, 1), right.data, result.data + i);
}

/// A row times a matrix.
void combine_rows(const Product& product) {
  constexpr Index kTogether = 4;
  const auto [left, right, result, adds] = product;
  double* __restrict sums = result.data;
  std::fill_n(sums, right.columns, 0.0);
  Index k = 0;
  for (; k + kTogether <= right.rows; k += kTogether) {
    const std::array factors = {left(0, k), left(0, k + 1), left(0, k + 2), left(0, k + 3)};
    for (Index j = 0; j < right.columns; ++j) {
      for (Index next = 0; next < kTogether; ++next) sums[j] += factors[next] * (&right(k + next, 0))[j];
    }
  }
  for (; k < right.rows; ++k) {
    const double factor = left(0, k);
    for (Index j = 0; j < right.columns; ++j) sums[j] += factor * (&right(k, 0))[j];
  }
}

/// Cuts the result across its longer side.
void share(void (*method)(const Product&), const Product& whole, Index threads) {
  if (threads <= 1) return method(whole);
  constexpr Index kGrain = 24;
  const bool by_rows = whole.result.rows >= whole.result.columns;
  const Index length = by_rows ? whole.result.rows : whole.result.columns;
  const Index piece = (length + threads * kGrain - 1) / (threads * kGrain) * kGrain;
  tbb::parallel_for(Index{0}, length, piece, [&](Index first) {
    const Index count = std::min(piece, length - first);
    const auto& [left, right, result, adds] = whole;
    method(by_rows
               ? Product{left.some_rows(first, count), right, result.some_rows(first, count), adds}
               : Product{left, right.some_columns(first, count), result.some_columns(first, count), adds});
  });
}

void multiply_matrices(const Product& product, Resources resources) {
  static constexpr auto kByWidth = []<int... kLess>(std::integer_sequence<int, kLess...>) {
    return std::array<void (*)(const Product&), kNarrow>{&multiply_narrow<kLess + 1>...};
  }
  (std::make_integer_sequence<int, kNarrow>());
  if (product.right.rows <= kNarrow && product.right.columns <= kNarrow)
    return kByWidth[product.right.columns - 1](product);
  auto* method = &multiply_blocks<NarrowTile>;
#ifdef __x86_64__
  if (resources.widest_vectors && __builtin_cpu_supports("avx512f")) method = &multiply_blocks<WideTile>;
#endif
  share(method, product,
        std::min<Index>(resources.threads, product.result.size() * product.right.rows / kWorkPerThread));
}

/// A matrix times its own transpose, of which half is enough.
void multiply_symmetric(const Matrix& left, const Matrix& result, Resources resources) {
  if (left.rows <= 96) return multiply_matrices({left, left.transposed(), result, false}, resources);
  const Index upper = left.rows / 48 * 24;
  const Index lower = left.rows - upper;
  const Matrix corner = result.some_rows(upper, lower).some_columns(0, upper);
  multiply_matrices({left.some_rows(upper, lower), left.some_rows(0, upper).transposed(), corner, false},
                    resources);
  copy(corner.transposed(), result.some_rows(0, upper).some_columns(upper, lower));
  multiply_symmetric(left.some_rows(0, upper), result.some_rows(0, upper).some_columns(0, upper), resources);
  multiply_symmetric(left.some_rows(upper, lower), result.some_rows(upper, lower).some_columns(upper, lower),
                     resources);
}

}  // namespace

void copy(const Matrix& from, const Matrix& to) {
  if (from.column_stride == 1) {
    for (Index i = 0; i < from.rows; ++i) std::copy_n(&from(i, 0), from.columns, &to(i, 0));
    return;
  }
  // A transpose goes through bands, so that each line of the cache is used whole.
  constexpr Index kBand = 32;
  for (Index first = 0; first < from.columns; first += kBand) {
    const Index end = std::min(first + kBand, from.columns);
    for (Index i = 0; i < from.rows; ++i) {
      for (Index j = first; j < end; ++j) to.data[i * to.row_stride + j] = from(i, j);
    }
  }
}

void multiply(const Matrix& left, const Matrix& right, const Matrix& result, Resources resources) {
  if (right.rows > kNarrow && (result.rows == 1 || result.columns == 1) && result.is_dense()) {
    const Matrix& vector = result.columns == 1 ? right : left;
    const Matrix matrix = result.columns == 1 ? left : right.transposed();
    const Index threads = std::min<Index>(resources.threads, matrix.size() / kVectorWorkPerThread);
    if (vector.is_dense() && matrix.column_stride == 1)
      return share(multiply_rows, {matrix, {vector.data, vector.size()}, {result.data, result.size()}, false},
                   threads);
    if (vector.is_dense() && matrix.row_stride == 1) {
      return share(
          combine_rows,
          {{vector.data, 1, vector.size()}, matrix.transposed(), {result.data, 1, result.size()}, false},
          threads);
    }
  }
  if (right == left.transposed()) return multiply_symmetric(left, result, resources);
  multiply_matrices({left, right, result, false}, resources);
}

void add_product(const Matrix& left, const Matrix& right, const Matrix& sum, Resources resources) {
  multiply_matrices({left, right, sum, true}, resources);
}

}  // namespace orrery::algebra
