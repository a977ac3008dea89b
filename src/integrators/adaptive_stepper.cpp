#include <algorithm>
#include <limits>
#include <optional>

#include "integrators/chatter.hpp"
#include "integrators/delay_recorder.hpp"
#include "integrators/dense_output.hpp"
#include "integrators/event_search.hpp"
#include "integrators/resolution_check.hpp"
#include "integrators/runge_kutta.hpp"
#include "integrators/stall_detector.hpp"
#include "integrators/step_size.hpp"
#include "integrators/stepper.hpp"
#include "integrators/taylor.hpp"
#include "integrators/tolerances.hpp"

namespace orrery::integrators {
namespace {

using Element = Emitter::Element;

constexpr double kNever = std::numeric_limits<double>::infinity();

/// Takes steps whose error is controlled, and then visits the instants along each: sampling points, the first
/// event, and its end. An instant that changes the derivatives ends the step there.
class AdaptiveStepper : public Stepper {
 public:
  AdaptiveStepper(Emitter& emitter, Instant& instant)
      : e_(emitter),
        c_(emitter.controls),
        instant_(instant),
        passes_samples_(e_.plan.passes_samples && !e_.slices.samples_disturb),
        examines_steps_(!e_.model.zero_crossings.empty() || !e_.model.delays.empty()),
        is_dense_(passes_samples_ || examines_steps_),
        skips_quiet_ends_(e_.plan.named && !e_.model.counts_steps && !e_.slices.has_recursion &&
                          !e_.model.settles_each_step),
        valid_until_(e_.control()),
        crossing_(e_.control()),
        last_error_(e_.control()),
        last_step_(e_.control()),
        was_rejected_(e_.control()),
        stiff_steps_(e_.control()),
        is_delivered_(e_.control()),
        is_under_way_(e_.control()),
        ceiling_(e_.control()),
        ceiling_growth_(e_.control()),
        tolerances_(e_) {
    // A series sees every singularity that it allows.
    const bool is_series = e_.plan.tableau != nullptr && e_.plan.tableau->is_series();
    if (e_.plan.named && !is_series && !resolution_.emplace(e_, tolerances_).is_needed()) resolution_.reset();
    e_.kernel.needs_polynomials = resolution_ && e_.plan.implicit;
    e_.kernel.ignores_quiet_steps = skips_quiet_ends_ && !examines_steps_ && !resolution_;
    declare_step(e_, is_dense_);
    if (e_.plan.implicit) implicit_origin_ = is_dense_ ? c_.origin : e_.field(Emitter::Lifetime::Run);
    e_.mark_written(e_.signals.step);

    if (!e_.model.delays.empty()) {
      recorder_.emplace(e_);
      repeats_ = e_.control();
    }
    if (is_series) {
      series_.emplace(e_);
    } else if (e_.plan.tableau != nullptr) {
      rule_.emplace(e_, true);
    }
    if (StallDetector::is_needed(e_)) stall_detector_.emplace(e_);
    if (Chatter::is_needed(e_)) chatter_.emplace(e_, tolerances_);
    if (chatter_ && !e_.model.sensitivities.empty()) {
      e_.model.faults.push_back({e_.model.sensitivities[0].where,
                                 "`sensitivity` cannot follow switches that chatter",
                                 "compare two runs instead"});
      chatter_fault_ = static_cast<double>(e_.model.faults.size());
      e_.mark_written(e_.signals.fault);
    }
    if (!e_.model.zero_crossings.empty())
      search_.emplace(e_, std::max(5, e_.plan.tableau != nullptr ? e_.plan.tableau->order : 0));
  }

  void iterate(const ir::Local& /*budget*/) override {
    const Value is_first = e_.is_set(e_.signals.first);
    const Value was_delivered = e_.plan.implicit ? e_.is_set(is_delivered_) : Value::truth(false);
    const ir::Local has_new_step = e_.code().local(was_delivered, e_.plan.lockstep);
    e_.when(!is_first && !e_.is_set(c_.is_open) && !was_delivered, [&] {
      if (e_.plan.implicit) e_.set(c_.restarted, e_.is_set(c_.restarted) || instant_.is_disturbed());
      e_.set(is_under_way_, e_.is_set(is_under_way_) && !instant_.is_disturbed());
      instant_.refresh();
      e_.when(!instant_.is_pending(), [&] {
        depart();
        instant_.peaks().look();
        const Value must_settle = chatter_ ? chatter_->review(shortest_step()) : Value::truth(false);
        instant_.disturb(must_settle);
        e_.when(!must_settle, [&] { has_new_step.set(start_step()); });
      });
    });
    e_.when(has_new_step.get(), [&] {
      const Value is_explicit = !e_.is_set(is_delivered_);
      receive_step();
      const ir::Local share = e_.code().local(kNever, e_.plan.lockstep);
      e_.when(!chatters(), [&] { share.set(sound_share(is_explicit)); });
      e_.when(keep_or_shorten(share.get()), [&] {
        e_.when(recorder_ ? record_or_repeat(*recorder_) : Value::truth(true), [&] { open_step(); });
      });
    });
    e_.when(is_first || e_.is_set(c_.is_open) || instant_.is_pending(),
            [&] { visit_next_instant(is_first); });
  }

 private:
  [[nodiscard]] Value chatters() const { return chatter_ ? chatter_->is_on() : Value::truth(false); }

  /// The time that a step must not pass. One that would end within 0.1% of it is stretched to reach it.
  [[nodiscard]] Value step_limit() const {
    const Value stop = instant_.next_stop();
    const Value sample_time = e_.get(c_.sample_time);
    return passes_samples_ ? stop : select(sample_time + e_.get(c_.slack) < stop, sample_time, stop);
  }

  /// Whether a step was taken.
  Value start_step() {
    const Value time = e_.get(e_.signals.time);
    const Value sample_time = e_.get(c_.sample_time);
    const Value limit = step_limit();
    e_.set(c_.step_start, time);
    if (recorder_) recorder_->note_jumps();
    e_.when(e_.get(c_.next_step) <= 0.0, [&] { choose_first_step(); });
    if (resolution_) bound_step(select(e_.is_set(ceiling_), e_.get(ceiling_), kNever));
    if (recorder_ && e_.plan.named) bound_step(max(recorder_->longest_step(), shortest_step()));
    tolerances_.prepare(!e_.is_set(is_under_way_));

    const bool is_explicit = e_.plan.tableau != nullptr;
    const Value is_implicit = e_.plan.implicit ? e_.is_implicit() && !chatters() : Value::truth(false);
    // An implicit rule chooses its steps by its polynomials, so a plot may not ask it for more.
    const Value is_drawn = !is_implicit && instant_.peaks().would_look_along(e_.get(c_.next_step));
    e_.set(c_.dense_after, examines_steps_   ? -kNever
                           : passes_samples_ ? select(is_drawn, -kNever, sample_time + e_.get(c_.slack))
                                             : kNever);
    if (e_.plan.implicit) {
      e_.when(is_implicit, [&] {
        e_.set(c_.step_limit, limit);
        e_.set(is_delivered_, 1.0);
        e_.set(c_.status, static_cast<double>(Status::NeedsImplicitStep));
        e_.copy(e_.state, implicit_origin_);
      });
    }
    const ir::Local is_taken = e_.code().local(chatters(), e_.plan.lockstep);
    if (is_explicit) e_.when(!is_implicit && !chatters(), [&] { is_taken.set(attempt(time, limit)); });
    e_.when(chatters(), [&] {
      chatter_->step(limit);
      if (chatter_fault_ > 0) e_.set(e_.signals.fault, chatter_fault_);
      e_.set(ceiling_, 0.0);
    });
    return is_taken.get();
  }

  /// Below this, the rounding of t spoils a step more than anything that it could pass over.
  [[nodiscard]] Value shortest_step() const { return fma(abs(e_.get(e_.signals.time)), 0x1p-46, 1e-190); }

  void bound_step(const Value& longest) {
    e_.set(c_.next_step, min(longest, e_.get(c_.next_step)));
    if (!e_.plan.implicit) return;
    const Value bound = e_.get(c_.step_bound);
    e_.set(c_.step_bound, select(e_.is_implicit(), select(bound > 0.0, min(longest, bound), longest), 0.0));
  }

  /// A guess, h = 0.1/max(|f|/|x|), at most 2% of the run. A state at 0 is taken to need a hundredth of that.
  void choose_first_step() {
    const Value floor = e_.get(c_.absolute_tolerance) / e_.get(c_.relative_tolerance);
    const Value span = e_.get(e_.signals.span);
    const Value speed = e_.reduce(ir::Op::Max, [&](const Element& element) {
      const Value rate = abs(e_.get(e_.rate, element));
      const Value size = abs(e_.get(e_.state, element)) + floor;
      return select(size > 0.0, rate / size, select(rate > 0.0, 500.0 / span, 0.0));
    });
    e_.set(c_.next_step, min(max(0.1 / speed, max(1e-9 * span, shortest_step())), 0.02 * span));
  }

  Value attempt(const Value& start, const Value& limit) {
    const Value longest = min(e_.get(c_.next_step), e_.get(c_.largest_step));
    const Value wanted = series_ ? series_->expand(longest) : longest;
    const Value is_clipped = fma(wanted, 1.001, start) >= limit;
    const Value finish = select(is_clipped, limit, start + wanted);
    const Value h = finish - start;
    e_.set(c_.step_finish, finish);
    e_.set(e_.signals.stride, h);
    const auto conclude = [&](auto& method) {
      const auto [is_accepted, resized] = try_step(method, h, finish);
      e_.set(c_.next_step, select(is_clipped, max(resized, wanted), resized));
      if (e_.plan.switches_rule)
        note_stiffness(method.is_stiffer_than(0.8 * e_.plan.tableau->stiffness_bound), is_accepted);
      if (e_.plan.implicit) e_.set(c_.restarted, 1.0);

      e_.when(!is_accepted, [&] {
        e_.set(e_.signals.time, start);
        e_.set(c_.next_step, resized);
        method.take_back();
        e_.increase(c_.rejections);
        tolerances_.note_rejection();
      });
      e_.set_status(!(e_.get(c_.next_step) > fma(abs(start), 0x1p-50, 1e-200)), Status::StepTooSmall);
      e_.when(Value::truth(is_dense_) && is_accepted && finish > e_.get(c_.dense_after), [&] {
        e_.copy(e_.state, c_.destination);
        method.make_polynomial(h);
      });
      return is_accepted;
    };
    if (series_) return conclude(*series_);
    return rule_ ? conclude(*rule_) : Value::truth(false);
  }

  struct Verdict {
    Value is_accepted;
    Value next_step;
  };

  Verdict try_step(RungeKutta& rule, const Value& h, const Value& finish) {
    const Tableau& tableau = *e_.plan.tableau;
    rule.step(h, finish);
    const bool knows_final_rate = is_dense_ || tableau.error.size() > tableau.stages || e_.plan.named;
    if (knows_final_rate) rule.evaluate_at_finish();

    const Value error = rule.error(tableau.error, h) + 1e-30;
    Value log_error = rough_log2(error);
    if (!tableau.coarse_error.empty()) {
      const Value coarse = rule.error(tableau.coarse_error, h);
      log_error = 2.0 * log_error - 0.5 * rough_log2(fma(error, error, 0.01 * coarse * coarse));
      // DOP853's finer estimate is blind to a mode whose rate of decay times the step is near 5.66.
      log_error =
          select(rule.is_stiffer_than(5), max(log_error, rough_log2(coarse + 1e-30) - 3.0), log_error);
    }
    const Value is_accepted = log_error <= 0.0;
    const Value resized = h * rough_exp2(growth(h, log_error, is_accepted));
    e_.set(was_rejected_, !is_accepted);
    return {is_accepted, resized};
  }

  /// A series finds its own step, so the one that is passed on is only a bound.
  Verdict try_step(TaylorSeries& series, const Value& h, const Value& finish) {
    const Value error = series.step(h, finish);
    // With a branch rather than a selection, the next step need not wait for this one's error.
    const ir::Local bound = e_.code().local(3.0 * h, e_.plan.lockstep);
    e_.when(error > 1.0, [&] { bound.set(h * select(error < 10.0, 0.75, 0.25)); });
    return {error <= 1.0, bound.get()};
  }

  /// log2 of the factor on the step: the smaller of what a PI controller and Gustafsson's predictive
  /// controller ask for (Hairer and Wanner, Solving ODEs II, IV.2 and IV.8).
  Value growth(const Value& h, const Value& log_error, const Value& is_accepted) {
    const double order = e_.plan.tableau->error_order;
    const Value memory = select(is_accepted, e_.get(last_error_), log_error);
    const Value steady = fma(log_error, -1.15 / order, fma(memory, 0.3 / order, -0.2));
    const Value trend = rough_log2(h / e_.get(last_step_)) - (log_error - memory) * (1 / order);
    const Value predicted = fma(log_error, -1 / order, fma(trend, 0.8, -0.3));
    const Value wish = select(is_accepted, min(predicted, steady), steady);
    e_.set(last_error_, select(is_accepted, max(log_error, -10.0), e_.get(last_error_)));
    e_.set(last_step_, select(is_accepted, h, e_.get(last_step_)));
    return clamp(wish, -2.5, select(e_.is_set(was_rejected_), 0.0, 3.0));
  }

  /// Counts accepted steps that stability limits, less half of the others, and changes rule at 15, as DOPRI5
  /// does.
  void note_stiffness(const Value& is_stiff, const Value& is_accepted) {
    constexpr double kEvidence = 15;

    const Value change = select(is_accepted, select(is_stiff, 1.0, -0.5), 0.0);
    const Value evidence = max(e_.get(stiff_steps_) + change, 0.0);
    e_.set(c_.is_stiff, evidence >= kEvidence);
    e_.set(stiff_steps_, select(evidence >= kEvidence, 0.0, evidence));
  }

  void receive_step() {
    if (!e_.plan.implicit) return;
    e_.when(e_.is_set(is_delivered_), [&] {
      e_.set(e_.signals.stride, e_.get(c_.step_finish) - e_.get(c_.step_start));
      is_dense_ ? e_.copy(e_.state, c_.destination) : e_.copy(implicit_origin_, c_.origin);
      if (rule_ && (examines_steps_ || resolution_)) rule_->keep_final_rate();
      e_.set(is_delivered_, 0.0);
      e_.set(c_.step_bound, 0.0);
    });
  }

  /// The changes over the step at the slopes of its two ends.
  [[nodiscard]] std::pair<Value, Value> slopes_of(const Element& element, const Value& is_explicit) const {
    std::pair<Value, Value> slopes;
    if (rule_) {
      const auto [first, last] = rule_->end_rates(element);
      slopes = {first * e_.get(e_.signals.stride), last * e_.get(e_.signals.stride)};
    }
    if (!e_.plan.implicit) return slopes;
    // The rates of stiff states are too rough.
    Value last = 0.0;
    for (std::size_t m = 0; m < c_.polynomial.size(); ++m)
      last = fma(static_cast<double>(m + 1), e_.get(c_.polynomial[m], element), last);
    return {select(is_explicit, slopes.first, e_.get(c_.polynomial[0], element)),
            select(is_explicit, slopes.second, last)};
  }

  /// Below 1, the share of a step that the rule has accepted to try instead.
  Value sound_share(const Value& is_explicit) {
    // Dense output of high order has moved the states.
    if (rule_ && e_.plan.tableau->a.size() > e_.plan.tableau->stages + 1 && is_dense_)
      e_.when(e_.get(c_.step_finish) > e_.get(c_.dense_after), [&] { return_to_finish(); });
    const Value shortest = 64.0 * shortest_step() / e_.get(e_.signals.stride);
    const Value start_share = select(tolerances_.needs_shorter_start(is_explicit) && shortest < 0.5,
                                     max(select(is_explicit, 1.0 / 32, 1e-3), shortest), kNever);
    if (!resolution_) return start_share;
    const Value is_resolved =
        resolution_->is_resolved([&](const Element& element) { return slopes_of(element, is_explicit); });
    if (rule_) rule_->recall_final_rate();
    // The steps then grow back slowly at first, so that few fail again.
    const Value share = select(equal(e_.get(ceiling_growth_), 1.0), 0.25, 0.5);
    const Value growth = select(is_resolved, min(1.1 * e_.get(ceiling_growth_), 8.0), 1.0);
    e_.set(ceiling_growth_, growth);
    e_.set(ceiling_, select(is_resolved, growth * e_.get(ceiling_),
                            max(share * e_.get(e_.signals.stride), shortest_step())));
    return min(select(is_resolved, kNever, share), start_share);
  }

  /// Returns to the start of a step that the rule has accepted, to try a share of its length.
  void repeat_step(const Value& share) {
    const Value start = e_.get(c_.step_start);
    e_.copy(c_.origin, e_.state);
    e_.set(e_.signals.time, start);
    e_.set(c_.next_step, max((e_.get(c_.step_finish) - start) * share, 0.5 * shortest_step()));
    bound_step(e_.get(c_.next_step));
    e_.increase(c_.rejections);
    instant_.disturb(Value::truth(true));
  }

  /// Whether the step stands. With a `share` below 1, that much of it is tried instead.
  Value keep_or_shorten(const Value& share) {
    // No step is short enough for a value that jumps.
    const Value finish = e_.get(c_.step_finish);
    const Value length = finish - e_.get(c_.step_start);
    const Value stands = !(share < 1.0 && length > 2.0 * shortest_step());
    e_.when(!stands, [&] {
      // A step that is stretched back to its limit would be repeated for ever.
      const Value is_stretched = fma(length * share, 1.001, e_.get(c_.step_start)) >= step_limit();
      repeat_step(select(is_stretched, 0.99, share));
    });
    return stands;
  }

  /// Whether the step stands. One that does not settle on its own record is tried at half the length.
  Value record_or_repeat(DelayRecorder& recorder) {
    constexpr double kMostRepeats = 4;
    const Value stands = recorder.record(e_.get(c_.relative_tolerance));
    const Value repeats = select(stands || e_.get(repeats_) >= kMostRepeats, 0.0, e_.get(repeats_) + 1.0);
    e_.set(repeats_, repeats);
    e_.when(!stands, [&] { repeat_step(select(repeats > 0.0, 1.0, 0.5)); });
    if (!e_.plan.named || !recorder.takes_samples()) return stands;
    const ir::Local fits = e_.code().local(Value::truth(false), e_.plan.lockstep);
    e_.when(stands, [&] {
      const Value share = recorder.sound_share();
      bound_step(select(share < 1.0, 8.0, share) * e_.get(e_.signals.stride));
      fits.set(keep_or_shorten(share));
    });
    return fits.get();
  }

  void open_step() {
    const Value start = e_.get(c_.step_start);
    const Value finish = e_.get(c_.step_finish);
    e_.increase(c_.steps);
    tolerances_.note_step();
    const Value is_first_since_jump = !e_.is_set(is_under_way_);
    e_.set(is_under_way_, 1.0);
    e_.set(e_.signals.step, finish - start);
    e_.set(e_.signals.time, finish);
    e_.set(valid_until_, finish);

    Value has_instants = finish + e_.get(c_.slack) >= min(instant_.next_stop(), e_.get(c_.sample_time));
    if (search_) {
      const ir::Local first = e_.code().local(kNever);
      e_.when(!chatters(), [&] { first.set(search_->first_crossing()); });
      const Value found = first.get();
      // An event within rounding of the run's end would take the last sample before it.
      const Value is_at_end = fma(found, finish - start, start) + e_.get(c_.slack) >= e_.get(c_.end);
      const Value crossing = select(found < 1.0 && is_at_end, 1.0, found);
      const Value was_early = e_.get(crossing_) <= 1e-6;
      e_.set(crossing_, crossing);
      e_.set(valid_until_, select(crossing < 1.0, fma(crossing, finish - start, start), finish));
      e_.increase(c_.events, indicator(crossing <= 1.0));
      has_instants = has_instants || crossing <= 1.0;
      // Steps far longer than the gaps between events would hide the next gap in their rounding.
      // One that follows at once belongs to the same instant, unless that goes on happening.
      const Value share = select(crossing > 1e-6, max(8.0 * crossing, 0.01), select(was_early, 0.5, 1.0));
      const Value longest = max((finish - start) * share, 64.0 * shortest_step());
      e_.set(c_.next_step, select(crossing <= 1.0, min(longest, e_.get(c_.next_step)), e_.get(c_.next_step)));
      // The Jacobian may be singular on a surface, as a root's is, and then pins every step that starts
      // there.
      if (e_.plan.implicit) {
        e_.when(is_first_since_jump && e_.is_implicit() && crossing > 1e-6 && crossing <= 1.0, [&] {
          bound_step(max((finish - start) * max(0.5 * crossing, 0.01), 64.0 * shortest_step()));
        });
      }
    }
    if (chatter_) {
      chatter_->note_step(e_.get(valid_until_) - start,
                          search_ ? e_.get(crossing_) <= 1.0 : Value::truth(false));
      has_instants = has_instants || chatters();
    }
    if (is_dense_) {
      instant_.peaks().open_step();
      has_instants = has_instants ||
                     (instant_.peaks().would_look_along(finish - start) && finish > e_.get(c_.dense_after));
    }
    if (stall_detector_) stall_detector_->note_step(start, e_.get(valid_until_));
    if (skips_quiet_ends_ && examines_steps_) e_.when(!has_instants, [&] { return_to_finish(); });
    e_.set(c_.is_open, skips_quiet_ends_ ? has_instants : Value::truth(true));
  }

  /// Undoes what looking along the step did to the states, the rates and the time.
  void return_to_finish() {
    e_.set(e_.signals.time, e_.get(c_.step_finish));
    e_.copy(c_.destination, e_.state);
    if (rule_) rule_->recall_final_rate();
  }

  /// Sensitivities at an event; see passes::EventShifts.
  void arrive() {
    e_.set(e_.signals.sampled, instant_.has_reached_sample());
    e_.run(e_.slices.repeatable);
    e_.run(e_.slices.arrival);
  }

  void depart() {
    if (e_.model.is_shifted < 0) return;
    e_.when(e_.is_set(e_.model.is_shifted), [&] {
      e_.run(e_.slices.departure);
      e_.run(e_.slices.stage);
    });
  }

  void visit_next_instant(const Value& is_first) {
    const Value is_open = e_.is_set(c_.is_open);
    const Value until = e_.get(valid_until_);
    const Value sample_time = e_.get(c_.sample_time);
    // A sample within rounding of an event sees the side that the surface belongs to.
    const Value comes_first = search_ ? e_.get(crossing_) < 1.0 && search_->is_strict() : Value::truth(false);
    const Value is_inside = passes_samples_ ? is_open && fma(select(comes_first, -1.0, 1.0), e_.get(c_.slack),
                                                             sample_time) < until
                                            : Value::truth(false);
    if (is_dense_) {
      const Value start = e_.get(c_.step_start);
      e_.when(is_open && e_.get(c_.step_finish) > e_.get(c_.dense_after), [&] {
        instant_.peaks().look_along(until, select(is_inside, sample_time, until));
        const Value at_sample = (min(sample_time, until) - start) / (e_.get(c_.step_finish) - start);
        move_along_step(e_, select(is_inside, at_sample, search_ ? e_.get(crossing_) : 1.0));
        e_.set(e_.signals.time, select(is_inside, sample_time, until));
        if (e_.model.is_shifted >= 0) e_.when(!is_inside && e_.get(crossing_) <= 1.0, [&] { arrive(); });
        if (search_ && e_.plan.named && !e_.slices.approach.empty())
          e_.when(!is_inside && e_.get(crossing_) <= 1.0, [&] { e_.run(e_.slices.approach); });
      });
    }
    const Value is_sample =
        select(is_first, e_.get(e_.signals.fresh), indicator(is_open && instant_.has_reached_sample())) > 0.0;
    instant_.settle(is_first || (is_open && !is_inside), is_sample);
    if (search_) instant_.disturb(is_open && !is_inside && e_.get(crossing_) <= 1.0);
    // Limited states are released only by the event iteration.
    if (!e_.slices.approach.empty()) instant_.disturb(!is_inside && chatters());
    e_.set(c_.is_open, is_inside && !instant_.is_disturbed());
  }

  Emitter& e_;
  Controls& c_;
  Instant& instant_;
  bool passes_samples_;
  bool examines_steps_;  ///< Something looks along each of them
  bool is_dense_;
  bool skips_quiet_ends_;  ///< The end of a step at which nothing is due needs no settling
  std::optional<RungeKutta> rule_;
  std::optional<TaylorSeries> series_;
  std::optional<EventSearch> search_;
  std::optional<ResolutionCheck> resolution_;
  std::optional<DelayRecorder> recorder_;
  std::optional<StallDetector> stall_detector_;
  std::optional<Chatter> chatter_;
  double chatter_fault_ = 0;  ///< Its steps pass over jumps, and so lose sensitivities
  int repeats_ = 0;
  int valid_until_;
  int crossing_;
  int last_error_;
  int last_step_;
  int was_rejected_;
  int stiff_steps_;
  int is_delivered_;  ///< The host has been asked for a step
  int is_under_way_;  ///< A step has been taken since the last jump
  int ceiling_;       ///< On the step, since one was not resolved; or 0
  int ceiling_growth_;
  Tolerances tolerances_;
  Field implicit_origin_;
};

}  // namespace

std::unique_ptr<Stepper> make_adaptive_stepper(Emitter& emitter, Instant& instant) {
  return std::make_unique<AdaptiveStepper>(emitter, instant);
}

}  // namespace orrery::integrators
