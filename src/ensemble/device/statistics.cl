// Reduces the probes' histories in the order of Tally::add and runtime/statistics.cpp, and so to the same bits.

// See Tally::Reduction.
typedef struct {
  double count, mean_x, mean_y, value;
} Reduction;

// One row of a tile. Bit i of `present` says whether member i counts.
typedef struct {
  __global const double* x;
  __global const double* y;
  ulong present;
  double mean_x, mean_y;
} Sample;

static inline bool is_missing(double x) { return as_ulong(x) << 1 == (ulong)MISSING << 1; }

static inline double neutral_of(ulong kind) { return kind == MINIMUM ? INFINITY : kind == MAXIMUM ? -INFINITY : 0; }

static inline double combined(ulong kind, double a, double b) {
  return kind == MINIMUM ? (a < b ? a : b) : kind == MAXIMUM ? (a > b ? a : b) : a + b;
}

// Takes the next member from the sample into `total`.
static inline double with_next(ulong kind, Sample* sample, double total) {
  const ulong i = 63 - clz(sample->present & -sample->present);
  sample->present &= sample->present - 1;
  const double x = sample->x[i];
  if (kind == VARIANCE || kind == COVARIANCE) return (x - sample->mean_x) * (sample->y[i] - sample->mean_y) + total;
  return combined(kind, x, total);
}

static inline double fold(ulong kind, Sample sample) {
  double chains[16], rest = neutral_of(kind);
#pragma unroll
  for (int chain = 0; chain < 16; ++chain) chains[chain] = rest;
  while (popcount(sample.present) >= 16) {
#pragma unroll
    for (int chain = 0; chain < 16; ++chain) chains[chain] = with_next(kind, &sample, chains[chain]);
  }
  while (sample.present != 0) rest = with_next(kind, &sample, rest);
#pragma unroll
  for (int width = 8; width > 0; width /= 2) {
#pragma unroll
    for (int chain = 0; chain < width; ++chain) chains[chain] = combined(kind, chains[chain + width], chains[chain]);
  }
  return combined(kind, chains[0], rest);
}

// A work item takes one row of one tile. `x` and `y` are where the histories start in a tile.
__kernel void reduce_tiles(ulong kind, ulong count, ulong rows, __global const double* tiles, ulong tile_size, ulong x,
                           ulong y, __global Reduction* results) {
  const ulong tile = get_global_id(0) / rows, row = get_global_id(0) % rows;
  if (tile * LANES >= count) return;
  __global const double* line = tiles + tile * tile_size + row * LANES;
  Sample sample = {line + x, line + y, 0, 0, 0};
  bool has_nan = false;
  for (ulong i = 0; i < min(count - tile * LANES, (ulong)LANES); ++i) {
    if (is_missing(sample.x[i]) || is_missing(sample.y[i])) continue;
    sample.present |= 1ul << i;
    has_nan = has_nan || isnan(sample.x[i]);
  }
  const double size = popcount(sample.present);
  if (kind == VARIANCE || kind == COVARIANCE) sample.mean_x = sample.mean_y = fold(SUM, sample) / size;
  if (kind == COVARIANCE) sample.mean_y = fold(SUM, (Sample){sample.y, sample.y, sample.present, 0, 0}) / size;
  const bool is_void = has_nan && (kind == MINIMUM || kind == MAXIMUM);
  const double value = is_void ? as_double(0x7ff8000000000000ul) : fold(kind, sample);
  results[get_global_id(0)] = (Reduction){size, sample.mean_x, sample.mean_y, value};
}

// Chan's formulas.
static inline Reduction joined(ulong kind, Reduction a, Reduction b) {
  if (b.count == 0) return a;
  const double weight = b.count / (a.count + b.count), shift_x = b.mean_x - a.mean_x, shift_y = b.mean_y - a.mean_y;
  const double between = kind == VARIANCE && a.count == 0 ? 0 : shift_x * shift_y * a.count * weight;
  const double value = kind == VARIANCE || kind == COVARIANCE                   ? a.value + (b.value + between)
                       : (kind == MINIMUM || kind == MAXIMUM) && isnan(b.value) ? b.value
                                                                                : combined(kind, b.value, a.value);
  return (Reduction){a.count + b.count, a.mean_x + shift_x * weight, a.mean_y + shift_y * weight, value};
}

// A work item takes one row of one group, through those of its tiles that lie in [first, end) among the rank's.
__kernel void merge_tiles(ulong kind, ulong first, ulong end, ulong tiles_per_group, ulong rows, ulong rows_per_group,
                          __global const Reduction* tiles, __global Reduction* groups) {
  const ulong group = first / tiles_per_group + get_global_id(0) / rows, row = get_global_id(0) % rows;
  const ulong begin = group * tiles_per_group;
  if (begin >= end) return;
  __global Reduction* result = groups + group * rows_per_group + row;
  Reduction total = {0, 0, 0, neutral_of(kind)};
  if (begin < first) total = *result;
  for (ulong tile = max(begin, first); tile < min(begin + tiles_per_group, end); ++tile)
    total = joined(kind, total, tiles[(tile - first) * rows + row]);
  *result = total;
}

// Copies the histories of `count` members into rows. They are those from `places[first]` on, or else the first ones.
__kernel void gather(ulong count, ulong rows, __global const ulong* places, ulong first, ulong first_place,
                     __global const double* tiles, ulong tile_size, ulong x, __global double* results) {
  const ulong row = get_global_id(0) / count, i = get_global_id(0) % count;
  if (row >= rows) return;
  const ulong item = places ? places[first + i] - first_place : i;
  results[get_global_id(0)] = tiles[item / LANES * tile_size + x + row * LANES + item % LANES];
}
