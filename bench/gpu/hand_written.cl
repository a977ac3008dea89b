// The Lorenz sweeps as one would write them for a GPU: a system in each work item, and nothing else.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

static inline double3 rates(double3 u, double rho) {
  return (double3)(10 * (u.y - u.x), u.x * (rho - u.z) - u.y, u.x * u.y - 8.0 / 3 * u.z);
}

static inline void store(double3 u, ulong n, __global double* states) {
  const size_t i = get_global_id(0);
  states[i] = u.x;
  states[n + i] = u.y;
  states[2 * n + i] = u.z;
}

__kernel void lorenz_fixed(ulong n, __global const double* rhos, __global double* states) {
  if (get_global_id(0) >= n) return;
  const double rho = rhos[get_global_id(0)], h = 1e-3;
  double3 u = (double3)(1.0, 0.0, 0.0);
  for (int i = 0; i < 1000; ++i) {
    const double3 k1 = rates(u, rho), k2 = rates(u + h / 2 * k1, rho), k3 = rates(u + h / 2 * k2, rho);
    u += h / 6 * (k1 + 2.0 * (k2 + k3) + rates(u + h * k3, rho));
  }
  store(u, n, states);
}

// Dormand and Prince's pair, with Orrery's test of the error. The next step is worked out in single precision.
__kernel void lorenz_controlled(ulong n, __global const double* rhos, __global double* states) {
  if (get_global_id(0) >= n) return;
  const double rho = rhos[get_global_id(0)], tolerance = 1e-8;
  double3 u = (double3)(1.0, 0.0, 0.0), k1 = rates(u, rho);
  for (double t = 0, h = 1e-3; t < 1;) {
    h = fmin(h, 1 - t);
    const double3 k2 = rates(u + h / 5 * k1, rho);
    const double3 k3 = rates(u + h * (3. / 40 * k1 + 9. / 40 * k2), rho);
    const double3 k4 = rates(u + h * (44. / 45 * k1 - 56. / 15 * k2 + 32. / 9 * k3), rho);
    const double3 k5 =
        rates(u + h * (19372. / 6561 * k1 - 25360. / 2187 * k2 + 64448. / 6561 * k3 - 212. / 729 * k4), rho);
    const double3 k6 = rates(
        u + h * (9017. / 3168 * k1 - 355. / 33 * k2 + 46732. / 5247 * k3 + 49. / 176 * k4 - 5103. / 18656 * k5), rho);
    const double3 next =
        u + h * (35. / 384 * k1 + 500. / 1113 * k3 + 125. / 192 * k4 - 2187. / 6784 * k5 + 11. / 84 * k6);
    const double3 k7 = rates(next, rho);
    const double3 error = h * (71. / 57600 * k1 - 71. / 16695 * k3 + 71. / 1920 * k4 - 17253. / 339200 * k5 +
                               22. / 525 * k6 - 1. / 40 * k7);
    const double3 ratios = fabs(error) / (tolerance * fmax(fabs(u), fabs(next)) + tolerance);
    const double ratio = fmax(fmax(ratios.x, ratios.y), fmax(ratios.z, 1e-10));
    if (ratio <= 1) t += h, u = next, k1 = k7;
    h *= clamp(0.9f * native_powr((float)ratio, -0.2f), 0.2f, 6.0f);
  }
  store(u, n, states);
}
