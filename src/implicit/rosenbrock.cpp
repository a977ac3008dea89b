#include <algorithm>
#include <cmath>
#include <functional>

#include "implicit/method.hpp"
#include "implicit/rodas.hpp"
#include "ir/word.hpp"

namespace orrery::implicit {
namespace {

using ir::Word;
using Vector = std::vector<double>;

class Rosenbrock : public Method {
 public:
  Rosenbrock(OdeSystem& system, NewtonMatrix& matrix)
      : system_(system),
        matrix_(matrix),
        attempt_(system.size()),
        first_rate_(system.size()),
        zeros_(first_rate_) {}

  bool step(bool is_restarted) override {
    const double limit = system_.control(&integrators::Controls::step_limit);
    const double start = attempt_.start = system_.control(&integrators::Controls::step_start);
    attempt_.relative_tolerance = system_.control(&integrators::Controls::relative_tolerance);
    attempt_.absolute_tolerance = system_.control(&integrators::Controls::absolute_tolerance);
    system_.get_states(attempt_.origin.data());
    matrix_.linearise(start, attempt_.origin.data(), first_rate_.data());

    if (is_restarted) controller_.last_length = 0.0;
    controller_.next = system_.control(&integrators::Controls::next_step);
    for (double rejections = 0; controller_.prepare(start, limit).raw != 0; ++rejections) {
      attempt_.finish =
          controller_.aim(start, limit, system_.control(&integrators::Controls::largest_step)).real();
      const double error = try_step();
      controller_.note(length(), error, Word(rejections) > 0.0);
      system_.control(&integrators::Controls::next_step) = controller_.next.real();
      if (error <= 1) return true;
      ++system_.control(&integrators::Controls::rejections);
    }
    return creep(limit);
  }

  void rates(double t, const Vector& y, Vector& f) { system_.rates(t, y.data(), f.data()); }
  void solve(Vector& x) { matrix_.solve(x.data()); }

 private:
  [[nodiscard]] double length() const { return attempt_.finish - attempt_.start; }

  /// Leaves the end of the step in the Data, and returns its error.
  double try_step() {
    if (!matrix_.factor(rodas::kGamma * length())) return rodas::kHugeError;
    double error = attempt_.solve_stages(*this, first_rate_, {matrix_.time_derivative(), system_.size()});
    if (error <= 1 && attempt_.finish > system_.control(&integrators::Controls::dense_after)) {
      give_polynomial(true);
      for (int check = 0; check < rodas::Attempt<double>::kChecks; ++check)
        error = std::max(error, attempt_.interpolation_error(*this, check));
    }
    return arrive() ? error : rodas::kHugeError;
  }

  /// A coefficient may change faster than t can resolve. The shortest step is then taken without an estimate,
  /// by the linearly implicit Euler rule, provided that no state moves by more than its tolerance.
  bool creep(double limit) {
    attempt_.finish = std::min(attempt_.start + 0x1p-48 * std::abs(attempt_.start), limit);
    if (length() > 0 && matrix_.factor(length())) {
      Vector move = first_rate_;
      for (double& element : move) element *= length();
      solve(move);
      std::ranges::transform(attempt_.origin, move, attempt_.destination.begin(), std::plus());
      if (attempt_.norm(move) <= 1 && arrive()) {
        give_polynomial(false);
        system_.control(&integrators::Controls::next_step) = length();
        return true;
      }
    }
    rates(attempt_.start, attempt_.origin, attempt_.rate);
    return false;
  }

  /// Puts the end of the step in the Data. False if the model is undefined there.
  bool arrive() {
    system_.control(&integrators::Controls::step_finish) = attempt_.finish;
    rates(attempt_.finish, attempt_.destination, attempt_.rate);
    return std::ranges::all_of(attempt_.rate, [](double rate) { return std::isfinite(rate); });
  }

  void give_polynomial(bool bulges) {
    attempt_.make_polynomial(bulges);
    const std::vector<integrators::Field>& fields = system_.arena().kernel().controls.polynomial;
    for (std::size_t m = 0; m < fields.size(); ++m)
      system_.set(fields[m], (m < rodas::kDegree ? attempt_.polynomial[m] : zeros_).data());
  }

  OdeSystem& system_;
  NewtonMatrix& matrix_;
  rodas::Attempt<double> attempt_;
  rodas::Controller<Word> controller_{0.0, 0.0, 0.0};
  Vector first_rate_;
  Vector zeros_;
};

}  // namespace

std::unique_ptr<Method> make_rosenbrock(OdeSystem& system, NewtonMatrix& matrix) {
  return std::make_unique<Rosenbrock>(system, matrix);
}

}  // namespace orrery::implicit
