#include <algorithm>
#include <array>
#include <optional>

#include "integrators/checked_step.hpp"
#include "integrators/delay_recorder.hpp"
#include "integrators/dense_output.hpp"
#include "integrators/event_search.hpp"
#include "integrators/runge_kutta.hpp"
#include "integrators/step_group.hpp"
#include "integrators/stepper.hpp"

namespace orrery::integrators {
namespace {

/// Steps along the grid origin + count * spacing. Ticks, events and the end of the run cut a step short, and
/// the rest of it follows.
class FixedStepper : public Stepper {
 public:
  FixedStepper(Emitter& emitter, Instant& instant)
      : e_(emitter),
        instant_(instant),
        origin_(e_.control()),
        count_(e_.control()),
        spacing_(e_.control()),
        off_grid_(e_.control()) {
    if (!e_.model.zero_crossings.empty()) search_.emplace(e_, 4);
    if (!e_.model.delays.empty()) recorder_.emplace(e_);
    declare_step(e_, is_dense());
    if (e_.plan.check != Plan::Check::Never && !e_.state.empty()) check_.emplace(e_, is_dense());
    if (is_dense() && !e_.model.noises.empty()) {
      is_within_step_ = e_.model.keeps_noise;
      e_.mark_written(is_within_step_);
      if (e_.plan.lanes > 1)
        e_.model.variables[is_within_step_].per_lane = e_.kernel.storage[is_within_step_].per_lane = true;
    } else if (is_dense() && check_) {
      is_within_step_ = e_.control();
    }
    if (e_.plan.tableau != nullptr) rule_.emplace(e_, is_dense());
    if (goes_in_groups()) group_.emplace(e_);
  }

  void iterate(const ir::Local& budget) override {
    budget_ = budget;
    if (has_events()) instant_.refresh();
    const Value moves = !e_.is_set(e_.signals.first) && !instant_.is_pending();
    follow_step();
    const Stretch stretch = e_.plan.lanes == 1 && !goes_one_by_one() ? plan_if(moves) : plan_stretch(moves);
    if (goes_one_by_one()) return take_step(stretch, moves);
    // Until something is due, the steps are all alike, and this loop does little else.
    const Value counted = e_.get(count_);
    const Value affordable = min(stretch.count, counted + budget.get());
    if (e_.evaluates_first && !e_.slices.acts_each_step && !e_.plan.samples_each_step && rule_) {
      take_quiet_steps(*rule_, stretch, moves, affordable);
    } else {
      e_.code().repeat_together([&] {
        take_step(stretch, moves);
        return e_.get(count_) < affordable && instant_.can_go_on() && !DelayRecorder::needs_room(e_) &&
               !is_within_step() && (check_ ? budget.get() > 0.0 : Value::truth(true));
      });
    }
    budget.set(budget.get() - max(e_.get(count_) - counted - 1.0, 0.0));
  }

 private:
  [[nodiscard]] bool is_dense() const { return search_ || recorder_; }
  /// A `when` on held values alone needs no search, but fires at the instant at which they change.
  [[nodiscard]] bool has_events() const {
    return search_ || (rule_ && !e_.model.conditions.empty() && e_.slices.may_disturb);
  }
  [[nodiscard]] bool goes_one_by_one() const {
    return has_events() || !e_.plan.lockstep || e_.plan.step_may_change;
  }

  /// Whether the states are arrays that are too long for the first cache, and nothing watches each step.
  [[nodiscard]] bool goes_in_groups() const {
    const auto is_long = [](const model::State& state) { return state.size >= 2048; };
    return e_.plan.lanes == 1 && !check_ && !e_.controls.peaks.are_detected() && !e_.state.empty() &&
           std::ranges::all_of(e_.model.states, is_long);
  }

  /// Whether an event, or the end of a part, has interrupted the step. Its noise holds for the rest of it.
  [[nodiscard]] Value is_within_step() const {
    return is_within_step_ >= 0 ? e_.is_set(is_within_step_) : Value::truth(false);
  }
  [[nodiscard]] Value has_given_up() const {
    return check_ ? equal(e_.get(e_.controls.status), static_cast<double>(Status::Faulted))
                  : Value::truth(false);
  }

  /// Returns whether the steps must pause.
  Value apply(RungeKutta& rule, const Value& step, const Value& finish) {
    return check_ ? check_->step(rule, step, finish, budget_)
                  : instant_.is_unbounded(rule.step(step, finish));
  }

  /// Starts a new grid if the step has changed.
  void follow_step() {
    const Value time = e_.get(e_.signals.time);
    Value wanted = e_.get(e_.controls.next_step);
    if (e_.plan.step_may_change)
      wanted =
          select(e_.get(e_.signals.step) > 0.0, e_.get(e_.signals.step), 0.5 * e_.get(e_.signals.interval));
    e_.when(!equal(wanted, e_.get(spacing_)), [&] {
      e_.set(origin_, time);
      e_.set(spacing_, wanted);
      e_.set(count_, 0.0);
      e_.set(off_grid_, 0.0);
    });
  }

  /// The same as `plan_stretch`, with a branch. That spares a short run the arithmetic at its first instant.
  Stretch plan_if(const Value& moves) {
    constexpr std::array kParts = {&Stretch::step, &Stretch::increment, &Stretch::count, &Stretch::finish,
                                   &Stretch::ends_on_sample};
    Stretch stretch = plan_stretch(Value::truth(false));
    std::array<ir::Local, kParts.size()> locals;
    for (std::size_t i = 0; i < kParts.size(); ++i) locals[i] = e_.code().local(stretch.*kParts[i], true);
    e_.when(moves, [&] {
      const Stretch planned = plan_stretch(Value::truth(true));
      for (std::size_t i = 0; i < kParts.size(); ++i) locals[i].set(planned.*kParts[i]);
    });
    for (std::size_t i = 0; i < kParts.size(); ++i) stretch.*kParts[i] = locals[i].get();
    return stretch;
  }

  Stretch plan_stretch(const Value& moves) {
    const Value time = e_.get(e_.signals.time);
    const Value slack = e_.get(e_.controls.slack);
    const Value wanted = e_.get(spacing_);
    const Value origin = e_.get(origin_);
    const Value count = e_.get(count_);
    const Value stop = instant_.next_stop();
    const Value sample_time = e_.get(e_.controls.sample_time);
    const Value inverse = 1.0 / wanted;

    const Value last_fitting = floor((stop - origin + slack) * inverse);
    Value last = last_fitting;
    if (!e_.plan.samples_each_step) last = min(last, -floor((origin + slack - sample_time) * inverse));
    const Value reaches_grid = moves && last_fitting > count;
    const Value is_whole = reaches_grid && !e_.is_set(off_grid_);
    last = select(reaches_grid,
                  goes_one_by_one() ? count + 1.0 : select(is_whole, max(last, count + 1.0), count + 1.0),
                  count);

    const Value grid_time = fma(last, wanted, origin);
    const Value finish =
        select(moves, select(reaches_grid && grid_time + slack < stop, grid_time, stop), time);
    e_.set(off_grid_, select(moves, indicator(!reaches_grid), e_.get(off_grid_)));
    const Value may_sample = reaches_grid || finish >= e_.get(e_.controls.end);
    const Value is_sample = select(moves, indicator(may_sample && finish + slack >= sample_time),
                                   e_.get(e_.signals.first) * e_.get(e_.signals.fresh)) > 0.0;
    return {select(is_whole, wanted, finish - time),
            indicator(reaches_grid),
            last,
            finish,
            is_sample,
            origin,
            wanted};
  }

  /// Nothing happens between these steps, so only the last is settled.
  void take_quiet_steps(RungeKutta& rule, const Stretch& stretch, const Value& moves,
                        const Value& affordable) {
    const Value counted = e_.get(count_);
    e_.when(moves, [&] {
      e_.set(e_.signals.stride, stretch.step);
      e_.code().repeat_together([&] {
        instant_.peaks().look();
        const Value pauses = group_ ? take_group(*group_, rule, stretch) : take_quiet_step(rule, stretch);
        return e_.get(count_) < affordable && !pauses && instant_.peaks().has_room();
      });
      e_.increase(e_.controls.steps, max(e_.get(count_) - counted, 1.0));
    });
    e_.when(!has_given_up(), [&] {
      instant_.settle(Value::truth(true), e_.get(count_) >= stretch.count && stretch.ends_on_sample);
    });
  }

  /// Returns whether the steps must pause, as does `take_group`.
  Value take_quiet_step(RungeKutta& rule, const Stretch& stretch) {
    e_.increase(count_, stretch.increment);
    return apply(rule, stretch.step, stretch.time_at(e_.get(count_)));
  }

  Value take_group(StepGroup& group, RungeKutta& rule, const Stretch& stretch) {
    const Value counted = e_.get(count_);
    const Value steps = clamp(stretch.count - counted, 1.0, double{StepGroup::kMostSteps});
    e_.increase(count_, steps * stretch.increment);
    return group.take(rule, stretch, counted, steps);
  }

  void take_step(const Stretch& stretch, const Value& moves) {
    const Value count = e_.get(count_) + stretch.increment;
    const Value is_last = count >= stretch.count;
    e_.set(count_, count);
    const ir::Local is_cut = e_.code().local(Value::truth(false), e_.plan.lockstep);
    const ir::Local is_instant = e_.code().local(Value::truth(true), e_.plan.lockstep);
    e_.when(moves, [&] {
      const Value finish = select(is_last, stretch.finish, fma(count, stretch.spacing, stretch.origin));
      e_.when(!is_within_step(), [&] {
        if (!e_.model.noises.empty()) instant_.disturb(!equal(e_.get(e_.signals.stride), stretch.step));
        e_.set(e_.signals.stride, stretch.step);
        if (check_ && is_dense()) check_->open(stretch.step);
      });
      if (!has_events() || !e_.model.noises.empty()) instant_.refresh();
      instant_.peaks().look();
      e_.increase(e_.controls.steps);
      if (is_dense()) {
        take_dense_step(stretch.step, finish);
        e_.when(!has_given_up(), [&] {
          const Value has_event = move_to_event();
          is_cut.set(search_ || check_ ? e_.get(e_.signals.time) < finish : Value::truth(false));
          if (check_) is_instant.set(has_event || !is_cut.get());
          note_cut(stretch, is_cut.get(), has_event);
        });
      } else if (rule_) {
        apply(*rule_, stretch.step, finish);
      } else {
        e_.set(e_.signals.time, finish);
      }
    });
    const Value is_sample =
        e_.plan.samples_each_step ? moves || stretch.ends_on_sample : is_last && stretch.ends_on_sample;
    e_.when((check_ && is_dense() ? is_instant.get() : Value::truth(true)) && !has_given_up(),
            [&] { instant_.settle(moves || e_.is_set(e_.signals.first), is_sample && !is_cut.get()); });
  }

  void take_dense_step(const Value& step, const Value& finish) {
    constexpr double kMostRepeats = 8;
    const Value start = e_.get(e_.signals.time);
    e_.set(e_.controls.step_start, start);
    e_.set(e_.controls.step_finish, finish);
    const auto attempt = [&] {
      if (!rule_) return;
      apply(*rule_, step, finish);
      e_.copy(e_.state, e_.controls.destination);
      rule_->evaluate_at_finish();
      rule_->make_polynomial(step);
      if (check_) check_->conclude(finish);
    };
    if (!recorder_) return attempt();
    const ir::Local repeats = e_.code().local(0.0);
    e_.code().repeat([&] {
      attempt();
      repeats.set(repeats.get() + 1.0);
      const ir::Local stands = e_.code().local(Value::truth(true));
      e_.when(!has_given_up(), [&] { stands.set(recorder_->record(1e-13)); });
      const Value again = !stands.get() && repeats.get() < kMostRepeats;
      e_.when(again, [&] {
        if (check_) check_->keep_width();
        if (rule_) rule_->take_back();
        e_.set(e_.signals.time, start);
      });
      return again;
    });
  }

  /// Or to the end of the dense step, if it has none. Returns whether it has.
  Value move_to_event() {
    e_.set(e_.signals.time, e_.get(e_.controls.step_finish));
    if (!search_) return Value::truth(false);
    const Value crossing = search_->first_crossing();
    move_along_step(e_, crossing);
    e_.increase(e_.controls.events, indicator(crossing <= 1.0));
    return crossing <= 1.0;
  }

  void note_cut(const Stretch& stretch, const Value& is_cut, const Value& has_event) {
    if (is_within_step_ >= 0) e_.set(is_within_step_, is_cut);
    e_.when(is_cut, [&] {
      e_.increase(count_, -stretch.increment);
      e_.set(off_grid_, 1.0);
      if (!check_) return;
      e_.when(has_event, [&] { check_->keep_width(); });
      e_.increase(e_.controls.steps, -indicator(!has_event));  // Parts are counted as divisions
    });
  }

  Emitter& e_;
  Instant& instant_;
  ir::Local budget_;
  std::optional<CheckedStep> check_;
  std::optional<RungeKutta> rule_;
  std::optional<StepGroup> group_;
  std::optional<EventSearch> search_;
  std::optional<DelayRecorder> recorder_;
  int origin_;
  int count_;
  int spacing_;
  int off_grid_;
  int is_within_step_ = -1;
};

}  // namespace

std::unique_ptr<Stepper> make_fixed_stepper(Emitter& emitter, Instant& instant) {
  return std::make_unique<FixedStepper>(emitter, instant);
}

}  // namespace orrery::integrators
