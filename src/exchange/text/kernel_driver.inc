// What the simulator's runtime does for a kernel. Each step of the caller's is one run, which stops short of its
// last instant, so that the caller can set the inputs that this instant sees.

inline bool has_failed(const double* m) { return m[kStatus] != kRunning && m[kStatus] != kFinished; }

/// Sets up a run that lasts `span` from the present time. Faults of clocks are numbered after the model's.
inline bool start(double* m, double span) {
  clear_run(m);
  m[kSpan] = span;
  set_controls(m);
  if (const std::size_t clock = start_clocks(m)) {
    m[kFault] = static_cast<double>(kModelFaults + clock);
    m[kStatus] = kFaulted;
  }
  m[kHasBegun] = 1;
  return !has_failed(m);
}

inline bool run(double* m) {
  m[kStatus] = kRunning;
  m[kBudget] = 1e9;
  while (m[kStatus] == kRunning) {
    advance(m);
    if (m[kStatus] != kNeedsImplicitStep) continue;
    implicit_step(m);
    m[kHasSolved] = 1;
  }
  return !has_failed(m);
}

/// Runs all that is due at the present time. Delays advance only at a new instant.
inline bool visit_instant(double* m, bool is_new) {
  m[kEnd] = m[kTime];
  m[kFirst] = 1;
  m[kFresh] = is_new ? 1 : 0;
  return run(m);
}
