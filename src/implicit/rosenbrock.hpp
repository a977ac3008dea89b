#pragma once

#include <cmath>

#include "implicit/immediate.hpp"
#include "implicit/rodas.hpp"
#include "implicit/stiffness.hpp"

namespace orrery::implicit {

/// Takes the implicit steps that a kernel asks for (see Controls) by Rodas5P, for one lane.
///
/// The System supplies the linear algebra, and decides whether this computes the steps (HostSystem) or emits
/// code for them (UnrolledSystem and LoopedSystem). It has:
///
///     Number, Vector                ir::Word or ir::Value, and a vector of them with get(i) and set(i, x)
///     code()                        An Immediate or an ir::Builder
///     kernel(), get(v), set(v, x)   The kernel and its scalars
///     size(), new_vector(values)    Elements beyond the values are 0
///     for_each(f), fold(first, f)   f(i) or total = f(total, i), for each element
///     get_states(y), set_states(t, y), get_field(field, x), set_field(field, x)
///     rates(t, y, f)                Also leaves the time, the states and the rates in the kernel's variables
///     linearise(t, y, f, is_retry)  Sets f, takes J = df/dy, and returns df/dt unless that is known to be 0.
///                                   A retry is at the same point as the last call
///     factor(gamma), solve(x)       With I - gamma J. The first returns false if it finds that singular
///     times_jacobian(t, y, x, product)
template <class System>
class Rosenbrock {
 public:
  using Number = typename System::Number;

  Rosenbrock(System& system, StiffnessDetector<System>& stiffness)
      : system_(system),
        stiffness_(stiffness),
        c_(system.kernel().controls),
        attempt_(system),
        first_rate_(system.new_vector()),
        zeros_(system.new_vector()) {}

  /// Whether a step is asked for, and `take_steps` can try it.
  [[nodiscard]] Number is_due() const {
    return is_asked() && controller().prepare(get(c_.step_start), get(c_.step_limit));
  }

  /// Makes attempts until one is accepted or the step is too short for t. Up to `most_attempts`, it goes on
  /// past steps that the kernel would only count. After each, all is as if the kernel had just asked for a
  /// step, so the results do not depend on when it returns.
  void take_steps(double most_attempts) {
    constexpr double kLeastBusy = 0.5;  // The share of the lanes that makes going on worth while
    auto& code = system_.code();
    const auto budget = code.local(most_attempts, true);
    const auto was_rejected = code.local(truth<Number>(false));
    code.when(is_due(), [&] {
      set(c_.last_length, select(get(c_.restarted) > 0.0, 0.0, get(c_.last_length)));
      set(c_.restarted, 0.0);
      code.repeat([&] {
        budget.set(budget.get() - 1.0);
        const Number may_go_on = budget.get() > 0.0 && code.share(is_due()) > kLeastBusy;
        const Number is_accepted = try_step(was_rejected.get());
        was_rejected.set(!is_accepted);
        code.when(is_accepted, [&] { accept(may_go_on); });
        code.when(!is_accepted, [&] {
          system_.set_states(attempt_.start, attempt_.origin);
          set(c_.rejections, get(c_.rejections) + 1.0);
        });
        return is_due();
      });
    });
  }

  /// Takes one step, or ends the run with Status::StepTooSmall.
  void step() {
    take_steps(1);
    system_.code().when(is_asked(), [&] { take_shortest_step(); });
  }

 private:
  [[nodiscard]] Number get(int variable) const { return system_.get(variable); }
  void set(int variable, const Number& value) const { system_.set(variable, value); }
  static Number code_of(integrators::Status status) { return static_cast<double>(status); }

  [[nodiscard]] Number is_asked() const {
    return equal(get(c_.status), code_of(integrators::Status::NeedsImplicitStep));
  }

  [[nodiscard]] rodas::Controller<Number> controller() const {
    return {get(c_.next_step), get(c_.last_length), get(c_.last_root)};
  }

  /// Linearises at the start of the step, and returns df/dt.
  auto begin_attempt(const Number& is_retry) {
    attempt_.start = get(c_.step_start);
    attempt_.relative_tolerance = get(c_.relative_tolerance);
    system_.get_field(c_.floor, attempt_.floor);
    system_.get_states(attempt_.origin);
    return system_.linearise(attempt_.start, attempt_.origin, first_rate_, is_retry);
  }

  /// Leaves the end of the step in the kernel's variables. False if the model is undefined there.
  Number arrive() {
    system_.rates(attempt_.finish, attempt_.destination, attempt_.rate);
    return system_.fold(truth<Number>(true), [&](const Number& are_finite, const auto& i) {
      return are_finite && abs(attempt_.rate.get(i)) < HUGE_VAL;
    });
  }

  /// Whether it is accepted.
  Number try_step(const Number& was_rejected) {
    auto& code = system_.code();
    rodas::Controller<Number> control = controller();
    control.prepare(get(c_.step_start), get(c_.step_limit));
    attempt_.finish = control.aim(get(c_.step_start), get(c_.step_limit), get(c_.largest_step));
    const auto drift = begin_attempt(was_rejected);
    const Number h = attempt_.finish - attempt_.start;

    const auto error = code.local(rodas::kHugeError);
    code.when(system_.factor(rodas::kGamma * h), [&] {
      error.set(attempt_.solve_stages(first_rate_, drift));
      if (!c_.polynomial.empty()) {
        const Number is_dense = attempt_.finish > get(c_.dense_after);
        code.when(error.get() <= 1.0 && (is_dense || truth<Number>(system_.kernel().needs_polynomials)), [&] {
          give_polynomial(true);
          code.when(is_dense, [&] { check_polynomial(error); });
        });
      }
      const Number is_defined = arrive();
      error.set(select(is_defined, error.get(), rodas::kHugeError));
    });
    control.note(h, error.get(), was_rejected);
    set(c_.next_step, control.next);
    set(c_.last_length, control.last_length);
    set(c_.last_root, control.last_root);
    return error.get() <= 1.0;
  }

  void give_polynomial(bool bulges) {
    attempt_.make_polynomial(bulges);
    if (!c_.destination.empty()) system_.set_field(c_.origin, attempt_.origin);
    for (std::size_t m = 0; m < c_.polynomial.size(); ++m)
      system_.set_field(c_.polynomial[m], m < rodas::kDegree ? attempt_.polynomial[m] : zeros_);
  }

  /// Raises `error` to that of the dense output.
  void check_polynomial(const auto& error) {
    const auto check = system_.code().local(0.0, true);
    system_.code().repeat_together([&] {
      const Number inside = attempt_.interpolation_error(check.get());
      error.set(max(error.get(), inside));
      check.set(check.get() + 1.0);
      return check.get() < rodas::Attempt<System>::kChecks;
    });
  }

  void accept(const Number& may_go_on) {
    const integrators::Kernel& kernel = system_.kernel();
    const Number& finish = attempt_.finish;
    set(c_.step_finish, finish);
    stiffness_.note_step(kStepsBetweenTests);
    Number goes_on = truth<Number>(kernel.ignores_quiet_steps) && may_go_on &&
                     get(c_.steps_to_review) > 1.0 &&
                     finish + get(c_.slack) < min(get(c_.step_limit), get(c_.sample_time));
    if (kernel.plan.switches_rule) goes_on = goes_on && get(c_.is_stiff) > 0.0;
    if (c_.peaks.are_detected()) goes_on = goes_on && get(c_.peaks.window) <= 0.0;
    set(c_.step_start, select(goes_on, finish, attempt_.start));
    set(c_.steps, get(c_.steps) + indicator(goes_on));
    set(c_.steps_to_review, get(c_.steps_to_review) - indicator(goes_on));
    set(c_.status, select(goes_on, get(c_.status), code_of(integrators::Status::Running)));
  }

  /// A coefficient may change faster than t can resolve. A step of 16 to 32 ulps is then taken by the
  /// linearly implicit Euler rule, provided that no state moves by more than its tolerance. After a longer
  /// step it is taken anyway, so that the kernel sees how short steps have become, and can raise the
  /// tolerances.
  void take_shortest_step() {
    auto& code = system_.code();
    set(c_.restarted, 0.0);
    begin_attempt(truth<Number>(false));
    attempt_.finish = min(attempt_.start + 0x1p-48 * abs(attempt_.start), get(c_.step_limit));
    const Number h = attempt_.finish - attempt_.start;
    const auto is_taken = code.local(truth<Number>(false));
    const Number is_sudden = get(system_.kernel().model.signals.step) > 16.0 * h;
    code.when(h > 0.0 && system_.factor(h), [&] {
      const Number change = attempt_.solve_euler(first_rate_);
      code.when(change <= 1.0 || is_sudden, [&] { is_taken.set(arrive()); });
    });
    code.when(is_taken.get(), [&] {
      if (!c_.polynomial.empty()) give_polynomial(false);
      set(c_.next_step, h);
      accept(truth<Number>(false));
    });
    code.when(!is_taken.get(), [&] {
      system_.rates(attempt_.start, attempt_.origin, attempt_.rate);
      set(c_.status, code_of(integrators::Status::StepTooSmall));
    });
  }

  System& system_;
  StiffnessDetector<System>& stiffness_;
  const integrators::Controls& c_;
  rodas::Attempt<System> attempt_;
  typename System::Vector first_rate_;
  typename System::Vector zeros_;
};

}  // namespace orrery::implicit
