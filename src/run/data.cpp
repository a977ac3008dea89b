#include "run/data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "run/history.hpp"

namespace orrery::run {
namespace {

using Lifetime = model::Variable::Lifetime;

/// Visits each element of a matrix with its place in the run's copy.
template <class Visit>
void for_each_element(const model::Variable& matrix, const ir::Memory& values, double* copy, Visit visit) {
  const auto [row_stride, column_stride] = *matrix.layout;
  for (std::size_t i = 0; i < values.size() / matrix.columns; ++i) {
    for (std::size_t k = 0; k < matrix.columns; ++k)
      visit(values[i * matrix.columns + k], copy[i * row_stride + k * column_stride]);
  }
}

/// The smallest whole number that makes `x` whole to within rounding, or 1 if there is no modest one.
double denominator_of(double x) {
  constexpr double kLargest = 1e7;
  double previous = 0;
  double current = 1;
  for (double rest = x; current < kLargest;) {
    if (std::abs(x * current - std::round(x * current)) <= 4e-16 * x * current) return current;
    rest = 1 / (rest - std::floor(rest));
    previous = std::exchange(current, std::floor(rest) * current + previous);
  }
  return 1;
}

}  // namespace

Data::Data(const Kernel& kernel) : kernel_(&kernel), lanes_(kernel.plan.lanes) {
  const std::vector<model::Variable>& variables = kernel.model.variables;
  memory_.emplace_back(variables.size() * lanes_);
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const model::Variable& variable = variables[i];
    const bool is_borrowed = variable.symbol != nullptr && !variable.layout && !variable.per_lane;
    const std::size_t size = is_borrowed ? 0 : variable.size * (kernel.storage[i].per_lane ? lanes_ : 1);
    try {
      memory_.emplace_back(size);
    } catch (const std::bad_alloc&) {
      throw syntax::Error(variable.where, "there is not enough memory for this run's working arrays");
    }
    if (!kernel.storage[i].per_lane && variable.size > 0)
      std::ranges::copy(variable.table, memory_.back().data());
    const bool has_lanes = variable.size == 0 || kernel.storage[i].per_lane;
    places_.push_back(
        {variable.size == 0 ? 0 : i + 1, variable.size == 0 ? i * lanes_ : 0, has_lanes ? lanes_ : 1});
  }
  for (const auto& [variable, access] : kernel.model.packed)
    places_[variable] = {static_cast<std::size_t>(access.variable) + 1, access.offset * lanes_, lanes_};
  std::ranges::transform(memory_, std::back_inserter(buffers_), &ir::Memory::data);
  if (kernel.model.histories >= 0) buffers_[kernel.model.histories + 1] = Histories::buffer();
}

void Data::load_array(int variable, const ir::Memory& values) {
  const model::Variable& array = kernel_->model.variables[variable];
  if (array.layout)
    return for_each_element(array, values, &at(variable), [](double own, double& copy) { copy = own; });
  buffers_[variable + 1] = values.data();
}

void Data::store_array(int variable, const ir::Memory& values) const {
  const model::Variable& array = kernel_->model.variables[variable];
  if (array.layout)
    for_each_element(array, values, &at(variable), [](double& own, double copy) { own = copy; });
}

void Data::fill(int variable, double value) const { std::fill_n(&at(variable), lanes_, value); }

void Data::clear_scalars() const { std::ranges::fill(memory_.front().span(), 0.0); }

void Data::start(const Schedule& schedule) const {
  const model::Model& model = kernel_->model;
  const model::Signals& s = model.signals;
  const Controls& c = kernel_->controls;
  const double magnitude = std::max(std::abs(schedule.start), std::abs(schedule.end()));
  const double finest = kernel_->plan.is_adaptive() ? 0 : std::min(schedule.step, schedule.interval);
  for (std::size_t lane = 0; lane < lanes_; ++lane) {
    const auto set = [&](int variable, double value) { at(variable, lane) = value; };
    set(s.time, schedule.start);
    set(s.start, schedule.start);
    set(s.span, schedule.span);
    set(s.interval, schedule.interval);
    set(s.stride, schedule.step);
    set(s.tolerance, 10 * schedule.absolute_tolerance);
    set(s.first, 1);
    set(s.fresh, schedule.continued ? 0 : 1);
    set(c.end, schedule.end());
    set(c.slack, 2e-15 * magnitude + 1e-9 * finest);
    set(c.last_sample, schedule.last_sample);
    set(c.sample_time, schedule.start);
    set(c.output_period, schedule.output_period);
    set(c.relative_tolerance, schedule.relative_tolerance);
    set(c.absolute_tolerance, schedule.absolute_tolerance);
    set(c.largest_step, schedule.largest_step);
    set(c.next_step, schedule.step);
    set(c.restarted, 1);
  }
  read_settings(schedule);
}

void Data::read_settings(const Schedule& schedule) const {
  const model::Model& model = kernel_->model;
  const Controls& c = kernel_->controls;
  for (const model::Setting& setting : model.settings) {
    if (setting.variable >= 0) fill(setting.variable, model.evaluate(setting));
  }
  for (std::size_t i = 0; i < model.clocks.size(); ++i) start_clock(model.clocks[i], c.tickers[i], schedule);
}

/// Counts in whole parts of a second where it can, so that ticks of 0.02 and 0.1 meet exactly.
void Data::start_clock(const model::Clock& clock, const Ticker& ticker, const Schedule& schedule) const {
  const double period = kernel_->model.evaluate(clock.period, "the period", clock.where);
  double from = kernel_->model.evaluate(clock.from, "the first tick", clock.where);
  if (!(period > schedule.span * 1e-14 && std::isfinite(period) && from >= 0)) {
    throw syntax::Error(clock.where, fmt::format("cannot tick every {:g} from {:g}", period, from),
                        "the period must be positive, and the start not negative");
  }
  double anchor = schedule.start;
  if (schedule.seamless) {
    if (std::abs(at(ticker.numerator) / at(ticker.denominator) - period) <= 1e-15 * period) return;
    anchor = at(ticker.next);
    from = 0;
  }
  const auto denominator =
      static_cast<double>(std::lcm(std::llround(denominator_of(period)), std::llround(denominator_of(from))));
  const auto parts = [&](double time) {
    const double scaled = time * denominator;
    return std::abs(scaled - std::round(scaled)) <= 1e-15 * scaled ? std::round(scaled) : scaled;
  };
  fill(ticker.anchor, anchor);
  fill(ticker.phase, parts(from));
  fill(ticker.numerator, parts(period));
  fill(ticker.denominator, denominator);
  fill(ticker.ticks, 0);
  fill(ticker.next, anchor + from);
}

model::Symbol* home_of(const model::Variable& variable, HiddenSymbols& hidden) {
  if (variable.symbol != nullptr) return variable.symbol;
  if (variable.lifetime == Lifetime::Scratch || variable.lifetime == Lifetime::Run) return nullptr;
  return &hidden[variable.name];
}

}  // namespace orrery::run
