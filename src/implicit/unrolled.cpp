#include "implicit/unrolled.hpp"

#include <algorithm>
#include <cmath>

#include "implicit/ode_system.hpp"
#include "implicit/rodas.hpp"
#include "implicit/unrolled_system.hpp"
#include "integrators/pieces.hpp"

namespace orrery::implicit {
namespace {

using ir::Value;
using Vector = UnrolledSystem::Vector;

// Beyond these, the code would take longer to compile than most runs take.
constexpr std::size_t kMostStates = 32;
constexpr std::size_t kMostInArrays = 12;  // Each is taken to depend on all the others
constexpr std::size_t kHeaviestPass = 600;

/// A call returns to the kernel after this many steps, or once no more than this share of its lanes is busy.
constexpr double kMostSteps = 64;
constexpr double kLeastBusy = 0.5;

Value code_of(integrators::Status status) { return static_cast<double>(status); }

/// Emits the loop of attempts, for one lane. Between two passes all is as if the kernel had just asked for a
/// step, so the results do not depend on when a call ends.
class Steps {
 public:
  Steps(const integrators::Kernel& kernel, UnrolledSystem& system, ir::Frame& frame)
      : kernel_(kernel),
        c_(kernel.controls),
        system_(system),
        frame_(frame),
        code_(frame.builder()),
        attempt_(system.size()) {}

  void emit() {
    const ir::Local budget = code_.local(kMostSteps, true);
    const ir::Local was_rejected = code_.local(Value::truth(false));
    code_.when(is_served(), [&] {
      set(c_.last_length, select(get(c_.restarted) > 0.0, 0.0, get(c_.last_length)));
      set(c_.restarted, 0.0);
      set(c_.damping_spell, -abs(get(c_.damping_spell)));
      code_.repeat([&] {
        budget.set(budget.get() - 1.0);
        const Value may_go_on = budget.get() > 0.0 && code_.share(is_served()) > kLeastBusy;
        const Value is_accepted = try_step(was_rejected.get());
        was_rejected.set(!is_accepted);
        code_.when(is_accepted, [&] { accept(may_go_on); });
        code_.when(!is_accepted, [&] {
          system_.set_states(attempt_.start, attempt_.origin);
          set(c_.rejections, get(c_.rejections) + 1.0);
        });
        return is_served();
      });
    });
  }

 private:
  [[nodiscard]] Value get(int variable) const { return frame_.get(variable); }
  void set(int variable, const Value& value) const { frame_.set(variable, value); }

  [[nodiscard]] rodas::Controller<Value> controller() const {
    return {get(c_.next_step), get(c_.last_length), get(c_.last_root)};
  }

  [[nodiscard]] Value is_served() const {
    return equal(get(c_.status), code_of(integrators::Status::NeedsImplicitStep)) &&
           get(kernel_.model.signals.sliding) <= 0.0 &&
           controller().prepare(get(c_.step_start), get(c_.step_limit));
  }

  /// Whether it is accepted. It leaves the end of the step in the frame.
  Value try_step(const Value& was_rejected) {
    rodas::Controller<Value> control = controller();
    attempt_.start = get(c_.step_start);
    control.prepare(attempt_.start, get(c_.step_limit));
    attempt_.finish = control.aim(attempt_.start, get(c_.step_limit), get(c_.largest_step));
    attempt_.relative_tolerance = get(c_.relative_tolerance);
    attempt_.absolute_tolerance = get(c_.absolute_tolerance);
    attempt_.origin = system_.states();
    const Value h = attempt_.finish - attempt_.start;

    Vector first_rate(system_.size());
    system_.rates(attempt_.start, attempt_.origin, first_rate);
    const Vector drift = system_.linearise(attempt_.start, attempt_.origin);
    system_.factor(rodas::kGamma * h);
    const ir::Local error = code_.local(attempt_.solve_stages(system_, first_rate, drift));
    if (!c_.polynomial.empty())
      code_.when(error.get() <= 1.0 && attempt_.finish > get(c_.dense_after),
                 [&] { give_polynomial(error); });

    system_.rates(attempt_.finish, attempt_.destination, attempt_.rate);
    Value is_defined = Value::truth(true);
    for (const Value& rate : attempt_.rate) is_defined = is_defined && abs(rate) < HUGE_VAL;
    const Value verdict = select(is_defined, error.get(), rodas::kHugeError);
    control.note(h, verdict, was_rejected);
    set(c_.next_step, control.next);
    set(c_.last_length, control.last_length);
    set(c_.last_root, control.last_root);
    return verdict <= 1.0;
  }

  void give_polynomial(const ir::Local& error) {
    attempt_.make_polynomial();
    system_.set(c_.origin, attempt_.origin);
    for (std::size_t m = 0; m < c_.polynomial.size(); ++m)
      system_.set(c_.polynomial[m], m < rodas::kDegree ? attempt_.polynomial[m] : Vector(system_.size()));
    const ir::Local check = code_.local(0.0, true);
    code_.repeat_together([&] {
      const Value inside = attempt_.interpolation_error(system_, check.get());
      error.set(max(error.get(), inside));
      check.set(check.get() + 1.0);
      return check.get() < double{rodas::Attempt<Value>::kChecks};
    });
  }

  /// Goes on to the next step if the kernel would only count this one.
  void accept(const Value& may_go_on) {
    const Value& finish = attempt_.finish;
    Value goes_on = Value::truth(kernel_.ignores_quiet_steps) && may_go_on &&
                    finish + get(c_.slack) < min(get(c_.step_limit), get(c_.sample_time));
    if (kernel_.plan.switches_rule) {
      review_stiffness();
      goes_on = goes_on && get(c_.is_stiff) > 0.0;
    }
    set(c_.step_finish, finish);
    set(c_.step_start, select(goes_on, finish, attempt_.start));
    set(c_.steps, get(c_.steps) + indicator(goes_on));
    set(c_.status, select(goes_on, get(c_.status), code_of(integrators::Status::Running)));
  }

  /// Hands back to the explicit rule, if the power method finds no mode too fast for that.
  void review_stiffness() {
    const Value count = get(c_.is_stiff);
    set(c_.is_stiff, count + indicator(count > 0.0));
    code_.when(count >= double{kStepsBetweenReviews}, [&] {
      Vector x;
      for (std::size_t i = 0; i < system_.size(); ++i) x.emplace_back(irregular(i));
      std::array<Value, 2> squares = {1e-300, 1e-300};
      for (Value& square : squares) {
        x = system_.times_jacobian(system_.times_jacobian(x));
        for (const Value& element : x) square = fma(element, element, square);
      }
      const Value rate = sqrt(sqrt(squares[1] / squares[0])) * min(get(c_.next_step), get(c_.largest_step));
      set(c_.is_stiff, indicator(!(rate < 0.5 * kernel_.plan.tableau->stiffness_bound)));
    });
  }

  const integrators::Kernel& kernel_;
  const integrators::Controls& c_;
  UnrolledSystem& system_;
  ir::Frame& frame_;
  ir::Builder& code_;
  rodas::Attempt<Value> attempt_;
};

}  // namespace

bool UnrolledRosenbrock::suits(const integrators::Kernel& kernel) {
  std::size_t size = 0;
  std::size_t in_arrays = 0;
  for (const model::State& state : kernel.model.states) {
    size += std::max<std::size_t>(state.size, 1);
    in_arrays += state.size;
  }
  if (!kernel.plan.named || size > kMostStates || in_arrays > kMostInArrays) return false;
  const passes::Slices slices(kernel.model);
  return !slices.has_recursion && integrators::weight_of(slices.stage) <= kHeaviestPass;
}

UnrolledRosenbrock::UnrolledRosenbrock(const integrators::Kernel& kernel, const engines::Settings& settings,
                                       engines::Totals& totals)
    : storage_(kernel.storage) {
  for (ir::Storage& storage : storage_) storage.in_memory = false;
  UnrolledSystem system(kernel, storage_);
  ir::Builder code("rosenbrock");
  code.lanes(kernel.plan.lanes, [&](const Value& lane) {
    ir::Frame frame(code, storage_, kernel.plan.lanes, lane);
    system.emit_in(frame);
    Steps(kernel, system, frame).emit();
    frame.save();
  });
  module_.functions.push_back(code.finish());
  code_.emplace(module_, settings, totals);
}

void UnrolledRosenbrock::step(const integrators::Arena& arena, Room& room, double calls_left) {
  const integrators::Kernel& kernel = arena.kernel();
  if (room.buffers.empty()) {
    room.buffers.resize(kernel.storage.size() + 1);
    for (std::size_t i = kernel.storage.size(); i < storage_.size(); ++i)
      room.buffers.push_back(room.arrays.emplace_back(storage_[i].size * kernel.plan.lanes).data());
  }
  std::copy_n(arena.buffers(), kernel.storage.size() + 1, room.buffers.begin());
  const backend::Executable& engine = code_->current();
  if (code_->is_final()) return engine.run(0, room.buffers.data());
  const engines::Stopwatch stopwatch;
  engine.run(0, room.buffers.data());
  code_->note(stopwatch.seconds(), calls_left * stopwatch.seconds());
}

}  // namespace orrery::implicit
