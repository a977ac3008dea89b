#include "integrators/peak_detector.hpp"

#include <algorithm>

#include "integrators/dense_output.hpp"
#include "integrators/repetition.hpp"
#include "passes/shadow.hpp"

namespace orrery::integrators {
namespace {

using model::Equation;
using passes::Marks;

constexpr std::size_t kMostValues = 32;  // A plot of more cannot be read, and each lengthens the code
constexpr std::size_t kRecords = 256;
constexpr std::size_t kPartsOfStep = 8;                  // Finds the top of a parabola to 2% of its height
constexpr std::size_t kSpareRecords = 4 + kPartsOfStep;  // For the rest of a pass through the main loop

/// The equations that can be evaluated at any time, and the variables that cannot.
struct Formulas {
  Formulas(const model::Model& model, const passes::Slices& slices) {
    Marks sampling;
    sampling.add(model.signals.sampled);
    const Marks states = Marks::of_states(model, false);
    passes::Equations plotted_formulas;  // Such as that of `dispt 2*x`
    Marks sampled;
    unknown.add(model.signals.stream);
    for (const Equation& equation : model.equations) {
      const int target = equation.variable();
      const bool is_scratch = model.variables[target].lifetime == model::Variable::Lifetime::Scratch;
      const ir::Expr& guard = equation.guard;
      const bool is_sampled = sampling.is_read_by(guard);
      if (equation.repeat_while) {
        unknown.add(target);
      } else if (equation.timing == Equation::Timing::Continuous) {
        if (slices.recursive[target] == 0) equations.push_back(equation);
      } else if (is_scratch && is_sampled && guard->op == ir::Op::Less) {
        // Its guard is the sampling flag alone, so it is as true between the samples.
        plotted_formulas.emplace_back(equation).guard = ir::Expr::truth(true);
      } else if (is_scratch || (is_sampled && !states.has(target))) {
        (is_scratch ? unknown : sampled).add(target);
      }
    }
    equations.insert(equations.end(), plotted_formulas.begin(), plotted_formulas.end());
    unknown = unknown.forward(model, equations);
    at_samples_only = sampled.forward(model, plotted_formulas);
  }

  passes::Equations equations;
  Marks unknown;  ///< What takes a draw or an iteration
  Marks at_samples_only;
};

}  // namespace

PeakDetector::PeakDetector(Emitter& emitter) : e_(emitter), peaks_(e_.controls.peaks) {
  if (!e_.plan.detects_peaks || e_.plan.samples_each_step || e_.model.outputs.empty()) return;
  const Formulas formulas(e_.model, e_.slices);
  Marks wanted;
  std::size_t position = 0;
  for (const model::Output& output : e_.model.outputs) {
    using enum model::Output::Use;
    for (const ir::Expr& item : output.items) {
      ++position;
      if ((output.use != TimePlot && output.use != Recorded) || values_.size() == kMostValues ||
          formulas.unknown.is_read_by(item) || formulas.at_samples_only.is_read_by(item))
        continue;
      wanted.add_reads(item);
      values_.push_back(item);
      peaks_.positions.push_back(position);
    }
  }
  if (is_idle()) return;

  const Marks needed = wanted.backward(e_.model, formulas.equations);
  for (const model::State& state : e_.model.states) {
    is_read_.resize(e_.model.variables.size());
    is_read_[state.variable] = static_cast<char>(needed.has(state.variable));
  }
  passes::Equations copies;
  passes::Shadow shadow(e_.model, copies);
  for (const Equation& equation : formulas.equations) {
    if (needed.has(equation.variable())) shadow.add(equation);
  }
  e_.adopt_new_variables();
  Marks results;
  for (ir::Expr& value : values_) results.add_reads(value = shadow(value));
  evaluation_ = e_.keep(std::move(copies), results);

  peaks_.window = e_.parameter();
  peaks_.records = e_.data(Emitter::Lifetime::Scratch, (kRecords + kSpareRecords) * peaks_.record_size());
  for (int* variable : {&peaks_.count, &peaks_.is_open, &parts_passed_, &closing_time_}) {
    *variable = e_.control();
    e_.kernel.storage[*variable].in_memory = true;  // The registers are the model's
  }
}

void PeakDetector::look() {
  if (is_idle()) return;
  e_.when(e_.is_set(peaks_.window), [&] {
    if (!evaluation_.empty()) e_.run(evaluation_);
    const Value time = e_.get(e_.signals.time);
    const Value is_new = !e_.is_set(peaks_.is_open);
    const Value record = to_int(e_.get(peaks_.count) * static_cast<double>(peaks_.record_size()));
    const auto place = [&](std::size_t offset) { return int_add(record, Value::integer(offset)); };
    const auto get = [&](std::size_t offset) { return e_.frame->get(peaks_.records, place(offset)); };
    const auto set = [&](std::size_t offset, const Value& value) {
      e_.frame->set(peaks_.records, value, place(offset));
    };
    set(Peaks::kRowsBefore, e_.get(e_.controls.row_count));
    set(Peaks::kLastTime, time);
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const std::size_t entry = Peaks::kHeadSize + i * Peaks::kEntrySize;
      const Value value = e_.frame->evaluate(values_[i]);
      const auto note = [&](const Value& is_beyond, std::size_t extreme, std::size_t moment) {
        set(entry + extreme, select(is_new || is_beyond, value, get(entry + extreme)));
        set(entry + moment, select(is_new || is_beyond, time, get(entry + moment)));
      };
      set(entry + Peaks::kLast, value);
      note(value < get(entry + Peaks::kLow), Peaks::kLow, Peaks::kLowTime);
      note(value > get(entry + Peaks::kHigh), Peaks::kHigh, Peaks::kHighTime);
    }
    const Value elapsed = time - e_.get(e_.signals.start);
    const Value closes = elapsed >= e_.get(closing_time_);
    e_.set(closing_time_, select(closes, elapsed + e_.get(peaks_.window), e_.get(closing_time_)));
    e_.increase(peaks_.count, indicator(closes));
    e_.set(peaks_.is_open, !closes);
  });
}

Value PeakDetector::would_look_along(const Value& length) const {
  return is_idle() ? Value::truth(false) : e_.is_set(peaks_.window) && 2.0 * length > e_.get(peaks_.window);
}

void PeakDetector::open_step() {
  if (!is_idle()) e_.set(parts_passed_, 1.0);
}

void PeakDetector::look_along(const Value& until, const Value& next) {
  if (is_idle()) return;
  const Value start = e_.get(e_.controls.step_start);
  const Value length = e_.get(e_.controls.step_finish) - start;
  const auto elapsed = [&] { return e_.get(parts_passed_) * (until - start) * (1.0 / kPartsOfStep); };
  const auto is_due = [&] {
    return e_.get(parts_passed_) < double{kPartsOfStep} && start + elapsed() < next;
  };
  e_.when(would_look_along(until - start) && is_due(), [&] {
    repeat(e_, true, [&] {
      move_along_step(e_, elapsed() / length, is_read_);
      look();
      e_.increase(parts_passed_);
      return is_due();
    });
  });
}

void PeakDetector::look_before_jump(const Value& ends_step) {
  const model::Model& model = e_.model;
  const bool may_jump = !model.clocks.empty() || !model.conditions.empty() || !model.zero_crossings.empty() ||
                        e_.slices.may_disturb;
  if (!is_idle() && may_jump) e_.when(ends_step && !e_.is_set(e_.signals.first), [&] { look(); });
}

void PeakDetector::close_record() {
  if (is_idle()) return;
  e_.increase(peaks_.count, e_.get(peaks_.is_open));
  e_.set(peaks_.is_open, 0.0);
}

Value PeakDetector::has_room() const {
  return is_idle() ? Value::truth(true) : e_.get(peaks_.count) < static_cast<double>(kRecords);
}

}  // namespace orrery::integrators
