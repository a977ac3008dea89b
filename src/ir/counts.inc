// Inversion for small means, and otherwise Hoermann's transformed rejection with a squeeze: PTRS and BTRS
// (1993). The probabilities are in Loader's saddle-point form (2000), which no count makes cancel.
//
// This is both C++ and OpenCL C, so that a device draws the same counts. It needs `Int`, `bits`, `from_bits`,
// `own_exp` and `own_log`.

#define ORRERY_TWO_PI 6.283185307179586
#define ORRERY_NO_COUNT from_bits(0x7FF8000000000000)
/// The hats of both rejection methods hold from this mean on.
#define ORRERY_LEAST_FOR_REJECTION 10

// NOLINTBEGIN(misc-use-anonymous-namespace): C has none

/// SplitMix64, within (0, 1).
static inline double next_uniform(Int* state) {
  Int z = *state += 0x9E3779B97F4A7C15;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return ((double)((z ^ (z >> 31)) >> 12) + 0.5) * 0x1p-52;
}

/// Kahan's, in which the rounding of the sum cancels.
static inline double log_of_1_plus(double x) {
  const double sum = 1 + x;
  return sum == 1 ? x : own_log(sum) * (x / (sum - 1));
}

/// ln(n!) less Stirling's ln(sqrt(2 pi n) (n/e)^n), for n >= 1.
static inline double stirling_error(double n) {
  if (n < 16) {
    double factorial = 1;
    for (int k = 2; k <= n; ++k) factorial *= k;
    return own_log(factorial / sqrt(ORRERY_TWO_PI * n)) - n * own_log(n) + n;
  }
  const double z = 1 / (n * n);
  return (1. / 12 - z * (1. / 360 - z * (1. / 1260 - z * (1. / 1680 - z / 1188)))) / n;
}

/// k ln(k/mean) + mean - k, where `excess` is k - mean.
static inline double deviance(double mean, double excess) {
  const double k = mean + excess;
  const double v = 0.5 * excess / (0.5 * k + 0.5 * mean);
  if (fabs(v) >= 0.1) return k * own_log(k / mean) - excess;
  double series = 0;
  for (int odd = 17; odd >= 3; odd -= 2) series = (series + 1.0 / odd) * v * v;
  return excess * v + 2 * v * k * series;
}

static inline double log_poisson(double k, double mean) {
  return k == 0 ? -mean : -stirling_error(k) - deviance(mean, k - mean) - 0.5 * own_log(ORRERY_TWO_PI * k);
}

static inline double log_binomial(double k, double n, double p) {
  if (k == 0) return n * log_of_1_plus(-p);
  if (k == n) return n * own_log(p);
  const double excess = fma(-n, p, k);
  return stirling_error(n) - stirling_error(k) - stirling_error(n - k) - deviance(n * p, excess) -
         deviance(n * (1 - p), -excess) - 0.5 * own_log(ORRERY_TWO_PI * k * (1 - k / n));
}

/// The binomial law, or else Poisson's.
typedef struct {
  bool is_binomial;
  double mean;
  double n;
  double p;
} Law;

/// Sequential search from 0.
static inline double inverted(Law law, double u) {
  const double odds = law.p / (1 - law.p);
  double mass = own_exp(law.is_binomial ? law.n * log_of_1_plus(-law.p) : -law.mean);
  double k = 0;
  // Rounding may leave a sliver of `u` beyond the whole sum.
  for (; u > mass; k += 1) {
    u -= mass;
    mass *= (law.is_binomial ? odds * (law.n - k) : law.mean) / (k + 1);
    if (mass < 0x1p-64 * u) break;
  }
  return k;
}

/// k = floor((2a/s + b) u + centre), for a uniform u about 0 at the distance s from the nearer end.
typedef struct {
  double a;
  double b;
  double centre;
  double squeeze;
  double height;
} Hat;

static inline double by_rejection(Law law, Hat hat, double seed) {
  // A large centre would round the fraction that decides the floor.
  const double whole = floor(hat.centre);
  for (Int state = bits(seed);;) {
    const double u = next_uniform(&state) - 0.5;
    const double v = next_uniform(&state);
    const double s = 0.5 - fabs(u);
    const double k = whole + floor((2 * hat.a / s + hat.b) * u + (hat.centre - whole));
    if (s >= 0.07 && v <= hat.squeeze) return k;
    if (!(k >= 0 && k <= law.n)) continue;
    const double log_mass = law.is_binomial ? log_binomial(k, law.n, law.p) : log_poisson(k, law.mean);
    if (own_log(v * hat.height / (hat.a / (s * s) + hat.b)) <= log_mass) return k;
  }
}

/// For p up to one half.
static inline double successes(double n, double p, double u) {
  const Law law = {true, n * p, n, p};
  if (law.mean < ORRERY_LEAST_FOR_REJECTION) return inverted(law, u);
  const double sd = sqrt(law.mean * (1 - p));
  const double b = 1.15 + 2.53 * sd;
  const double peak = own_exp(log_binomial(floor((n + 1) * p), n, p));
  const Hat hat = {.a = -0.0873 + 0.0248 * b + 0.01 * p,
                   .b = b,
                   .centre = law.mean + 0.5,
                   .squeeze = 0.92 - 4.2 / b,
                   .height = (2.83 + 5.1 / b) * sd * peak};
  return by_rejection(law, hat, u);
}

// NOLINTEND(misc-use-anonymous-namespace)

double poisson_variate(double mean, double u) {
  const Law law = {false, mean, 0x1.fffffffffffffp1023, 0};
  if (!(mean >= 0 && mean <= law.n)) return ORRERY_NO_COUNT;
  if (mean < ORRERY_LEAST_FOR_REJECTION) return inverted(law, u);
  const double b = 0.931 + 2.53 * sqrt(mean);
  const Hat hat = {.a = -0.059 + 0.02483 * b,
                   .b = b,
                   .centre = mean + 0.43,
                   .squeeze = 0.9277 - 3.6224 / (b - 2),
                   .height = 1.1239 + 1.1328 / (b - 3.4)};
  return by_rejection(law, hat, u);
}

double binomial_variate(double count, double p, double u) {
  const double n = round(count);
  const bool is_valid = n >= 0 && fabs(count - n) <= 1e-13 * n && p >= 0 && p <= 1;
  if (!is_valid) return ORRERY_NO_COUNT;
  return p <= 0.5 ? successes(n, p, u) : n - successes(n, 1 - p, 1 - u);
}
