// Runs a member in each work item. tile_layout.hpp says where the variables are. programs.cpp writes the stepper in
// place of the calls of `advance` and `rosenbrock`, and EACH_REGISTER repeats a statement for each constant i.

// How a variable comes from the members' values, and returns to them. See ChunkCache::Transfer.
typedef struct {
  ulong line, size;
  long from, to;
  double common;
} Transfer;

static inline double loaded(__global const Transfer* transfer, __global const double* values, ulong place) {
  return *(transfer->from < 0 ? &transfer->common : values + transfer->from + place);
}

static inline void store(__global const Transfer* transfer, __global double* values, ulong place, double value) {
  if (transfer->to >= 0) values[transfer->to + place] = value;
}

// Takes `count` members on by `budget` steps. With `is_start` they come from `values`, and otherwise from where the
// last launch left them. One that ends its batch retires, and returns to `values`.
__kernel __attribute__((reqd_work_group_size(LANES, 1, 1)))
void run_members(ulong count, ulong is_start, double budget, __global double* restrict tiles, ulong rows,
                 __global double* restrict values, __global const Transfer* restrict transfers, ulong transfer_count,
                 __global const double* restrict constants, __global double* restrict arrays,
                 __global const ulong* restrict starts, ulong first_place, ulong group_length, ulong rank, ulong ranks) {
  const ulong item = get_global_id(0);
  __global double* const lines = tiles + item / LANES * HISTORY(PROBES) + item % LANES;
  if (item >= count || (!is_start && lines[IS_RETIRED * LANES] != 0)) return;

  double s[REGISTERS];
  if (is_start) {
    EACH_REGISTER(s[i] = i < SAVED_REGISTERS ? loaded(transfers + i, values, item) : 0)
    for (ulong i = SAVED_REGISTERS; i < transfer_count; ++i) {
      for (ulong e = 0; e < transfers[i].size; ++e)
        lines[(transfers[i].line + e) * LANES] = loaded(transfers + i, values, item * transfers[i].size + e);
    }
    if (s[STATUS] == WAITING) s[STATUS] = RUNNING;
#ifdef REPLICA
    const ulong place = first_place + item;
    s[REPLICA] = (place / group_length * ranks + rank) * group_length + place % group_length + 1;
#endif
  } else {
    EACH_REGISTER(s[i] = i < SAVED_REGISTERS ? lines[i * LANES] : 0)
  }

  do {
    if (s[STATUS] == RUNNING) advance();
#if TAKES_IMPLICIT_STEPS
    if (s[STATUS] != NEEDS_IMPLICIT_STEP) break;
    const double attempts = s[STEPS] + s[REJECTIONS];
    rosenbrock();
    budget -= 1 + s[PASSES] + (s[STEPS] + s[REJECTIONS] - attempts);
    s[PASSES] = 0;
#endif
  } while (TAKES_IMPLICIT_STEPS && s[STATUS] == RUNNING && budget > 0);

  const bool retires = s[STATUS] != RUNNING && s[STATUS] != NEEDS_IMPLICIT_STEP;
  s[IS_RETIRED] = retires;
  EACH_REGISTER(if (i < REPORTED) lines[i * LANES] = s[i])
  // The host looks into a member that has failed, and into the first for what all have in common.
  if ((s[STATUS] != FINISHED && s[STATUS] != WAITING) || item == 0) {
    EACH_REGISTER(if (i >= REPORTED && i < SAVED_REGISTERS) lines[i * LANES] = s[i])
  }
  if (!retires) return;

  EACH_REGISTER(if (i < SAVED_REGISTERS) store(transfers + i, values, item, s[i]))
  for (ulong i = SAVED_REGISTERS; i < transfer_count; ++i) {
    for (ulong e = 0; e < transfers[i].size && transfers[i].to >= 0; ++e)
      store(transfers + i, values, item * transfers[i].size + e, lines[(transfers[i].line + e) * LANES]);
  }
  // A member that has ended keeps its last values.
  for (ulong row = s[ROW]; row < rows && PROBES > 0 && !IN_LOCKSTEP; ++row) {
    EACH_REGISTER(if (i >= REPORTED && i < REPORTED + PROBES) lines[HISTORY(i - REPORTED) + row * LANES] = s[i])
  }
}
