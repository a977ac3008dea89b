/// No time passes before the first call, whose `dt` is only a nominal period.
inline void let_pass(double* m, double dt) {
  if (has_failed(m)) return;
  if (std::isinf(dt)) {
    m[kStatus] = kStepTooSmall;
  } else if (m[kHasBegun] == 0) {
    start(m, dt);
  } else if (m[kTime] + dt > m[kTime] && start(m, dt)) {
    run(m);
  }
}

/// Sections run after the signals that they feed, and may set off a `when`. So the instant is repeated until
/// nothing fires.
inline void settle(double* m) {
  if (has_failed(m) || !visit_instant(m, true) || !kHasSections) return;
  for (int round = 0; round < 100; ++round) {
    const double fired = m[kFired];
    if (!visit_instant(m, false) || m[kFired] == fired) return;
  }
}

inline double output(const double* m, std::size_t place) {
  return has_failed(m) ? std::numeric_limits<double>::quiet_NaN() : m[place];
}

template <std::size_t size>
std::array<double, size> outputs(const double* m, std::size_t place) {
  std::array<double, size> values;
  for (double& value : values) value = output(m, place++);
  return values;
}
