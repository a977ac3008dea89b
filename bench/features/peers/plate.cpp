#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_spgmr.h>

#include <numeric>
#include <vector>

namespace {

int rates(double /*t*/, N_Vector state, N_Vector slopes, void* side) {
  const long n = *static_cast<int*>(side);
  const double diffusion = 0.01 * static_cast<double>((n + 1) * (n + 1));
  const std::vector<double> cold(n);
  for (long row = 0; row < n; ++row) {
    const double* u = N_VGetArrayPointer(state) + row * n;
    const double* north = row > 0 ? u - n : cold.data();
    const double* south = row + 1 < n ? u + n : cold.data();
    double* slope = N_VGetArrayPointer(slopes) + row * n;
    const auto rate = [&](long i, double beside) {
      return diffusion * (beside + north[i] + south[i] - 4 * u[i]) + 5 * u[i] * (1 - u[i]);
    };
    for (long i = 1; i + 1 < n; ++i) slope[i] = rate(i, u[i - 1] + u[i + 1]);
    slope[0] = rate(0, u[1]);
    slope[n - 1] = rate(n - 1, u[n - 2]);
  }
  return 0;
}

}  // namespace

// BDF with GMRES, which on this plate is far quicker than a band or sparse factorisation.
extern "C" double run(int n) {
  SUNContext context = nullptr;
  SUNContext_Create({}, &context);
  const int cells = n * n;
  N_Vector state = N_VNew_Serial(cells, context);
  double* u = N_VGetArrayPointer(state);
  const auto is_hot = [&](int i) { return 4 * (i + 1) > n && 2 * (i + 1) <= n; };
  for (int i = 0; i < cells; ++i) u[i] = is_hot(i / n) && is_hot(i % n) ? 1 : 0;
  void* solver = CVodeCreate(CV_BDF, context);
  SUNLinearSolver gmres = SUNLinSol_SPGMR(state, SUN_PREC_NONE, 0, context);
  CVodeInit(solver, rates, 0, state);
  CVodeSetUserData(solver, &n);
  CVodeSStolerances(solver, 1e-5, 1e-7);
  CVodeSetLinearSolver(solver, gmres, nullptr);
  CVodeSetMaxNumSteps(solver, -1);
  double t = 0;
  CVode(solver, 2, state, &t, CV_NORMAL);
  const double mean = std::accumulate(u, u + cells, 0.0) / cells;
  CVodeFree(&solver);
  SUNLinSolFree(gmres);
  N_VDestroy(state);
  SUNContext_Free(&context);
  return mean;
}
