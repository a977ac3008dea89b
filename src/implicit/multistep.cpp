#include <cvode/cvode.h>
#include <sunlinsol/sunlinsol_spgmr.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <numbers>
#include <optional>
#include <utility>

#include "implicit/bicgstab.hpp"
#include "implicit/method.hpp"
#include "implicit/sundials_vector.hpp"

namespace orrery::implicit {
namespace {

using integrators::Controls;

constexpr int kRetry = 1;  ///< Asks CVODE for a shorter step
constexpr int kGiveUp = -1;
constexpr int kKrylovVectors = 30;
/// In products with J: a cycle of multigrid, and a usual solution by such cycles.
constexpr double kCostOfCycle = 8;
constexpr double kCostOfCycling = 10 * kCostOfCycle;

constexpr int kMostFailures = 60;
constexpr double kFinestTolerance = 1e-14;  ///< Rounding swamps the error estimate below this

/// Takes ownership of a SUNDIALS object.
template <class T, class Free>
std::shared_ptr<T> owned(T* object, Free free) {
  if (object == nullptr) throw std::bad_alloc();
  return {object, free};
}

/// The coefficients of u, u^2, ... in the monic polynomial that vanishes at `degree + 1` Chebyshev points of
/// [0, 1], both ends among them.
std::vector<double> node_polynomial(std::size_t degree) {
  std::vector<double> product = {1};
  for (std::size_t j = 1; j <= degree; ++j) {
    const double node =
        0.5 - 0.5 * std::cos(std::numbers::pi * static_cast<double>(j) / static_cast<double>(degree));
    product.insert(product.begin(), 0);
    for (std::size_t m = 0; m < j; ++m) product[m] -= node * product[m + 1];
  }
  return product;
}

class Cvode : public Method {
 public:
  Cvode(Multistep family, OdeSystem& system, NewtonMatrix& matrix)
      : system_(system),
        matrix_(matrix),
        fields_(system.arena().kernel().controls.polynomial),
        nodes_(node_polynomial(fields_.size())),
        work_(system.size() + 1),
        floor_(system.size()) {
    SUNContext context = nullptr;
    SUNContext_Create(nullptr, &context);
    context_ = owned(context, [](SUNContext owned) { SUNContext_Free(&owned); });
    for (Vector* vector : {&y_, &weights_, &errors_}) *vector = new_vector();
    memory_ = owned(CVodeCreate(family == Multistep::Adams ? CV_ADAMS : CV_BDF, context),
                    [](void* owned) { CVodeFree(&owned); });
    if (CVodeInit(cvode(), rates, 0, y_.get()) != CV_SUCCESS) throw std::bad_alloc();
    CVodeSetUserData(cvode(), this);
    CVodeWFtolerances(cvode(), weigh);
    CVodeSetErrFile(cvode(), nullptr);
    CVodeSetMaxErrTestFails(cvode(), kMostFailures);
    CVodeSetMaxConvFails(cvode(), kMostFailures);
    matrix.is_exact() ? solve_directly() : precondition();
    if (matrix.is_exact() && !matrix.is_cheap()) bicgstab_.emplace(system);
  }

  void step() override {
    const integrators::Status status =
        try_step() ? integrators::Status::Running : integrators::Status::StepTooSmall;
    system_.control(&Controls::status) = static_cast<double>(status);
  }

 private:
  enum class Solving { Iterating, Cycling, Factored };
  using Vector = std::shared_ptr<std::remove_pointer_t<N_Vector>>;

  /// Whether the time and the states are as the last step left them, so that CVODE's history holds. A
  /// projection onto a limit or a sliding surface may move the states within their tolerances.
  [[nodiscard]] bool is_undisturbed(double start) {
    if (start != time_) return false;
    system_.get_states(work_.data());
    const std::span<const double> y = elements(y_.get());
    if (!system_.model().event_iteration) return std::ranges::equal(y, std::span(work_).first(y.size()));
    for (std::size_t i = 0; i < y.size(); ++i) {
      if (std::abs(work_[i] - y[i]) > std::fma(relative_tolerance_, std::abs(y[i]), floor_[i])) return false;
    }
    return true;
  }

  [[nodiscard]] bool needs_polynomial(double finish) const {
    return finish > system_.control(&Controls::dense_after) || system_.arena().kernel().needs_polynomials;
  }

  /// False if no step is short enough.
  bool try_step() {
    const bool is_restarted = std::exchange(system_.control(&Controls::restarted), 0) > 0;
    const double start = system_.control(&Controls::step_start);
    const double limit = system_.control(&Controls::step_limit);
    double& finish = system_.control(&Controls::step_finish);
    const double end = system_.control(&Controls::end);
    is_continued_ = std::exchange(end_, end) != end || is_continued_;
    relative_tolerance_ = std::max(system_.control(&Controls::relative_tolerance), kFinestTolerance);
    system_.get(system_.arena().kernel().controls.floor, floor_.data());
    if (is_restarted || !is_undisturbed(start)) restart(start);
    if (limit - start <= 0x1p-48 * std::abs(start)) {
      // CVODE refuses a step within rounding of nothing.
      time_ = NAN;
      finish = limit;
      if (needs_polynomial(finish)) make_polynomial(start, 0, 0);
      return true;
    }
    const bool is_taken = advance(start, limit);
    finish = time_;
    CVodeGetCurrentStep(cvode(), &system_.control(&Controls::next_step));
    int order = 0;
    CVodeGetLastOrder(cvode(), &order);
    if (is_taken && needs_polynomial(finish)) make_polynomial(start, finish - start, order);
    return is_taken;
  }

  [[nodiscard]] void* cvode() const { return memory_.get(); }
  [[nodiscard]] Vector new_vector() const {
    return owned(make_sundials_vector(system_.size(), context_.get()), N_VDestroy);
  }

  /// No exception may pass through CVODE, so `advance` throws it again.
  template <class Callback>
  int guard(Callback callback) {
    try {
      return exception_ ? kGiveUp : callback();
    } catch (...) {
      exception_ = std::current_exception();
      return kGiveUp;
    }
  }

  static int rates(double t, N_Vector y, N_Vector f, void* self) {
    Cvode& method = *static_cast<Cvode*>(self);
    if (method.guard([&] { return method.system_.watchdog().poll(), 0; }) < 0) return kGiveUp;
    method.system_.rates(t, elements(y).data(), elements(f).data());
    const auto is_finite = [](double rate) { return std::abs(rate) < HUGE_VAL; };
    // The compiler vectorises a count, but not a search.
    return std::ranges::count_if(elements(f), is_finite) == std::ssize(elements(f)) ? 0 : kRetry;
  }

  static int weigh(N_Vector y, N_Vector weights, void* self) {
    const Cvode& method = *static_cast<Cvode*>(self);
    std::ranges::transform(elements(y), method.floor_, elements(weights).begin(),
                           [relative = method.relative_tolerance_](double x, double floor) {
                             return 1 / std::fma(relative, std::abs(x), floor);
                           });
    return 0;
  }

  /// While Newton's iteration fails, CVODE calls this again until it reports a fresh Jacobian.
  static int set_up(double t, N_Vector y, N_Vector /*f*/, int may_reuse, int* is_fresh, double gamma,
                    void* self) {
    Cvode& method = *static_cast<Cvode*>(self);
    if (method.solving_ != method.wanted_) {
      method.begin(method.wanted_);
      may_reuse = 0;
    }
    *is_fresh = may_reuse != 0 ? SUNFALSE : SUNTRUE;
    if (method.solving_ == Solving::Iterating) return 0;
    return method.guard([&] {
      if (may_reuse == 0) method.matrix_.linearise(t, elements(y).data(), method.work_.data());
      if (method.solving_ == Solving::Cycling) return method.matrix_.prepare_cycle(gamma), 0;
      return method.matrix_.factor(gamma) ? 0 : kRetry;
    });
  }

  static int solve(void* self, N_Vector right_side, N_Vector x) {
    Cvode& method = *static_cast<Cvode*>(self);
    N_VScale(1, right_side, x);
    if (method.solving_ != Solving::Factored)
      return method.guard([&] { return method.iterate(elements(x)); });
    method.matrix_.solve(elements(x).data());
    return 0;
  }

  /// Solves by BiCGSTAB, at first alone and then with multigrid. Once either costs more than the next method
  /// would, it fails, and that one serves until a restart: steps mostly grow, and the iterations with them.
  int iterate(std::span<double> x) {
    const double cost_of_factors = std::min(matrix_.cost_in_products(), 1e6);
    const bool may_cycle = solving_ == Solving::Iterating && cost_of_factors > 2 * kCostOfCycling;
    Bicgstab::Problem problem{
        .weights = elements(weights()).data(),
        .most_products = static_cast<int>(may_cycle ? 1.5 * kCostOfCycling : cost_of_factors)};
    if (solving_ == Solving::Cycling) {
      // Single solutions may take twice the usual.
      problem.most_products = static_cast<int>(2 * cost_of_factors / kCostOfCycle);
      problem.preconditioner = &matrix_;
    }
    N_Vector y = nullptr;
    CVodeGetCurrentTime(cvode(), &problem.t);
    CVodeGetCurrentGamma(cvode(), &problem.gamma);
    CVodeGetCurrentState(cvode(), &y);
    problem.y = elements(y).data();
    if (bicgstab_->solve(problem, x) <= problem.most_products) return 0;
    wanted_ = may_cycle ? Solving::Cycling : Solving::Factored;
    return SUNLS_CONV_FAIL;
  }

  /// CVODE scales a solution by 2/(1 + gamma/gamma_old), which is right only for factors made at gamma_old.
  void begin(Solving solving) {
    solving_ = wanted_ = solving;
    CVodeSetLinearSolutionScaling(cvode(), solving == Solving::Factored ? SUNTRUE : SUNFALSE);
  }

  /// Gives CVODE an empty matrix and a direct solver, whose calls go to the NewtonMatrix.
  void solve_directly() {
    placeholder_ = owned(SUNMatNewEmpty(context_.get()), SUNMatFreeEmpty);
    placeholder_->ops->getid = [](SUNMatrix) { return SUNMATRIX_CUSTOM; };
    solver_ = owned(SUNLinSolNewEmpty(context_.get()), SUNLinSolFreeEmpty);
    solver_->content = this;
    solver_->ops->gettype = [](SUNLinearSolver) { return SUNLINEARSOLVER_DIRECT; };
    solver_->ops->solve = [](SUNLinearSolver solver, SUNMatrix, N_Vector x, N_Vector b, double) {
      return solve(solver->content, b, x);
    };
    if (CVodeSetLinearSolver(cvode(), solver_.get(), placeholder_.get()) != CV_SUCCESS)
      throw std::bad_alloc();
    CVodeSetLinSysFn(cvode(), [](double t, N_Vector y, N_Vector f, SUNMatrix, int may_reuse, int* is_fresh,
                                 double gamma, void* self, N_Vector, N_Vector,
                                 N_Vector) { return set_up(t, y, f, may_reuse, is_fresh, gamma, self); });
  }

  /// GMRES on exact products with J, preconditioned by the NewtonMatrix.
  void precondition() {
    solver_ = owned(SUNLinSol_SPGMR(y_.get(), SUN_PREC_LEFT, kKrylovVectors, context_.get()), SUNLinSolFree);
    if (CVodeSetLinearSolver(cvode(), solver_.get(), nullptr) != CV_SUCCESS) throw std::bad_alloc();
    CVodeSetLSNormFactor(cvode(), 1);
    CVodeSetPreconditioner(cvode(), set_up,
                           [](double, N_Vector, N_Vector, N_Vector r, N_Vector z, double, double, int,
                              void* self) { return solve(self, r, z); });
    CVodeSetJacTimes(
        cvode(), nullptr,
        [](N_Vector v, N_Vector product, double t, N_Vector y, N_Vector, void* self, N_Vector spare) {
          Cvode& method = *static_cast<Cvode*>(self);
          std::ranges::copy(elements(v), method.work_.begin());
          method.system_.tangents(t, elements(y).data(), elements(spare).data(), method.work_,
                                  elements(product).data());
          return 0;
        });
  }

  void restart(double start) {
    system_.get_states(elements(y_.get()).data());
    CVodeReInit(cvode(), start, y_.get());
    CVodeSetInitStep(cvode(), 0);
    if (bicgstab_) begin(Solving::Iterating);
    time_ = start;
    rejections_ = 0;
    is_continued_ = false;
  }

  /// The step that CVODE would take next at its present order, which it does not report after a stop. It
  /// grows by eta = (6 error)^(-1/(order + 1)), up to 10, if that is at least 1.5.
  double planned_step() {
    double step = 0;
    int order = 0;
    CVodeGetLastStep(cvode(), &step);
    CVodeGetLastOrder(cvode(), &order);
    CVodeGetEstLocalErrors(cvode(), errors_.get());
    const double eta = std::pow(6 * N_VWrmsNorm(errors_.get(), weights()), -1.0 / (order + 1));
    return eta < 1.5 ? step : step * std::min(eta, 10.0);
  }

  /// The inverse of each state's tolerance.
  N_Vector weights() {
    CVodeGetErrWeights(cvode(), weights_.get());
    return weights_.get();
  }

  /// CVODE cuts the step that would pass its stop time, and takes several more to regain its length. In the
  /// short runs of a host's loop that would be most of them, so there the last steps to `limit` are made
  /// even.
  double stop_time(double start, double limit, double longest) {
    constexpr double kMostEvenSteps = 16;
    if (!is_continued_) return limit;
    const double step = std::min(planned_step(), longest);
    const double steps = std::ceil((limit - start - 0x1p-48 * std::abs(limit)) / step);
    const double stop = start + (limit - start) / steps;
    return steps > 1 && steps <= kMostEvenSteps && stop - start > 0x1p-40 * std::abs(start) ? stop : limit;
  }

  /// In a sharp transient, some steps may be too short to move the time.
  bool advance(double start, double limit) {
    const double bound = system_.control(&Controls::step_bound);
    const double longest = std::min(bound > 0 ? bound : HUGE_VAL, system_.control(&Controls::largest_step));
    CVodeSetMaxStep(cvode(), longest);
    int outcome = CVodeSetStopTime(cvode(), stop_time(start, limit, longest));
    for (int tries = 0; outcome >= 0 && time_ <= start && tries < kMostFailures; ++tries)
      outcome = CVode(cvode(), limit, y_.get(), &time_, CV_ONE_STEP);
    if (exception_) std::rethrow_exception(std::exchange(exception_, nullptr));
    long rejections = 0;  // NOLINT(google-runtime-int): CVODE's type
    CVodeGetNumErrTestFails(cvode(), &rejections);
    const auto total = static_cast<double>(rejections);
    system_.control(&Controls::rejections) += total - std::exchange(rejections_, total);
    system_.rates(time_, elements(y_.get()).data(), work_.data());
    return outcome >= 0 && time_ > start;
  }

  /// The Taylor series of CVODE's interpolant, reduced modulo `node_polynomial` to the kernel's degree. The
  /// remainder interpolates it at Chebyshev points.
  void make_polynomial(double start, double h, int order) {
    const std::size_t degree = fields_.size();
    const std::size_t count = std::max<std::size_t>(order, degree);
    while (terms_.size() < count) terms_.push_back(new_vector());
    double scale = 1;
    for (int power = 1; std::cmp_less_equal(power, count); ++power) {
      N_Vector term = terms_[power - 1].get();
      scale *= h / power;
      if (power <= order && CVodeGetDky(cvode(), start, power, term) == CV_SUCCESS) {
        N_VScale(scale, term, term);
      } else {
        N_VConst(0, term);
      }
    }
    for (std::size_t top = count; top-- > degree;) {
      for (std::size_t m = 0; m < degree; ++m) {
        N_Vector lower = terms_[top - degree + m].get();
        N_VLinearSum(1, lower, -nodes_[m], terms_[top].get(), lower);
      }
    }
    for (std::size_t m = 0; m < degree; ++m) system_.set(fields_[m], elements(terms_[m].get()).data());
  }

  OdeSystem& system_;
  NewtonMatrix& matrix_;
  const std::vector<integrators::Field>& fields_;
  std::vector<double> nodes_;
  std::vector<double> work_;   ///< Its last element stays 0, for a direction that leaves t alone
  std::vector<double> floor_;  ///< The absolute tolerances
  std::optional<Bicgstab> bicgstab_;
  Solving solving_ = Solving::Factored;
  Solving wanted_ = Solving::Factored;  ///< From the next set-up on
  double relative_tolerance_ = 0;
  double time_ = NAN;
  double rejections_ = 0;
  double end_ = NAN;           ///< Of the last step's run
  bool is_continued_ = false;  ///< It has gone from one run into the next without a restart
  std::exception_ptr exception_;

  std::shared_ptr<std::remove_pointer_t<SUNContext>> context_;
  Vector y_;
  Vector weights_;
  Vector errors_;
  std::vector<Vector> terms_;
  std::shared_ptr<std::remove_pointer_t<SUNMatrix>> placeholder_;
  std::shared_ptr<std::remove_pointer_t<SUNLinearSolver>> solver_;
  std::shared_ptr<void> memory_;
};

}  // namespace

std::unique_ptr<Method> make_multistep(Multistep family, OdeSystem& system, NewtonMatrix& matrix) {
  return std::make_unique<Cvode>(family, system, matrix);
}

}  // namespace orrery::implicit
