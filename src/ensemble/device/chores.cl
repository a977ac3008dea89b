// What the host needs of a device, besides running members and reducing their statistics.

// See Survey in device_worker.hpp.
typedef struct {
  double8 sums;
  double4 maxima;
} Survey;

static inline Survey merged(Survey a, Survey b) { return (Survey){a.sums + b.sums, fmax(a.maxima, b.maxima)}; }

// Sums up what a launch has left in the tiles, so that the host reads few numbers. Each work group gives one result.
__kernel __attribute__((reqd_work_group_size(LANES, 1, 1)))
void survey(ulong count, __global const double* tiles, ulong tile_size, double start, double length,
            __global Survey* results) {
  const ulong lane = get_local_id(0);
  Survey own = {(double8)(0.0), (double4)(-INFINITY)};
  for (ulong item = get_global_id(0); item < count; item += get_global_size(0)) {
    __global const double* lines = tiles + item / LANES * tile_size + lane;
    const double is_retired = lines[IS_RETIRED * LANES], status = lines[STATUS * LANES], time = lines[TIME * LANES];
    const double progress = is_retired != 0 ? 1 : fmin(fmax((time - start) / length, 0.0), 1.0);
    const bool has_failed = is_retired != 0 && status != FINISHED && status != WAITING;
    const Survey next = {(double8)(1 - is_retired, (double)(status == NEEDS_IMPLICIT_STEP), (double)(status == WAITING),
                                   progress, lines[STEPS * LANES], lines[REJECTIONS * LANES], lines[EVENTS * LANES],
                                   lines[DIVISIONS * LANES]),
                         (double4)(lines[ROW * LANES], time, has_failed ? -(double)item : -INFINITY, 0.0)};
    own = merged(own, next);
  }

  __local Survey parts[LANES];
  parts[lane] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (lane > 0) return;
  for (int other = 1; other < LANES; ++other) own = merged(own, parts[other]);
  results[get_group_id(0)] = own;
}

// Copies `size` lines into each tile, from line `first` on.
__kernel void fill_tiles(__global const double* pattern, ulong size, __global double* tiles, ulong tile_size, ulong first) {
  const ulong lane = get_global_id(0) % LANES;
  __global double* lines = tiles + get_global_id(0) / LANES * tile_size + first * LANES;
  for (ulong line = 0; line < size; ++line) lines[line * LANES + lane] = pattern[line * LANES + lane];
}

// The host gives numbers for which a fused multiply-add has another result.
__kernel void multiply_then_add(__global double* x) {
  if (get_global_id(0) == 0) x[0] = x[0] * x[1] + x[2];
}
