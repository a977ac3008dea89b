#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>
#include <sunlinsol/sunlinsol_band.h>
#include <sunmatrix/sunmatrix_band.h>

#include <array>

namespace {

constexpr int kTrays = 60;

int rates(double /*t*/, N_Vector state, N_Vector slopes, void* data) {
  const double volatility = *static_cast<double*>(data);
  const double* x = N_VGetArrayPointer(state);
  std::array<double, kTrays + 1> rising{};  // The net flow from each tray to the one above
  for (int i = 1; i < kTrays; ++i) rising[i] = volatility * x[i] / (1 + (volatility - 1) * x[i]) - x[i - 1];
  double* slope = N_VGetArrayPointer(slopes);
  for (int i = 0; i < kTrays; ++i) slope[i] = 500 * (rising[i + 1] - rising[i]);
  return 0;
}

}  // namespace

// BDF with a tridiagonal matrix. One solver serves all the columns.
extern "C" double run(int columns) {
  SUNContext context = nullptr;
  SUNContext_Create({}, &context);
  N_Vector state = N_VNew_Serial(kTrays, context);
  SUNMatrix matrix = SUNBandMatrix(kTrays, 1, 1, context);
  SUNLinearSolver band = SUNLinSol_Band(state, matrix, context);
  void* solver = CVodeCreate(CV_BDF, context);
  double volatility = 1, total = 0, t = 0;
  CVodeInit(solver, rates, 0, state);
  CVodeSetUserData(solver, &volatility);
  CVodeSStolerances(solver, 1e-6, 1e-9);
  CVodeSetLinearSolver(solver, band, matrix);
  for (int i = 1; i <= columns; ++i) {
    volatility = 1.05 + 0.1 * i / columns;
    N_VConst(0.5, state);
    CVodeReInit(solver, 0, state);
    CVode(solver, 100, state, &t, CV_NORMAL);
    total += N_VGetArrayPointer(state)[0];
  }
  CVodeFree(&solver);
  SUNLinSolFree(band);
  SUNMatDestroy(matrix);
  N_VDestroy(state);
  SUNContext_Free(&context);
  return total / columns;
}
