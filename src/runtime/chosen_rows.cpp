#include "runtime/chosen_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/breakdown.hpp"
#include "runtime/row_index.hpp"

namespace orrery::runtime {
namespace {

enum Result : std::uint8_t { kIsChosen, kTime, kFault };

struct Entry {
  double time = -HUGE_VAL;
  double row = 0;
};

std::string place_of(double row, double replica, const model::Timetable& timetable) {
  return fmt::format("row {:.0f}{}", row,
                     timetable.is_individual ? fmt::format(" for replica {:.0f}", replica) : "");
}

/// A time may follow from a parameter, so `minimize` counts this as a failed pass.
[[noreturn]] void refuse(const Entry& entry, const Entry& previous, double replica,
                         const model::Clock& clock) {
  const std::string place = place_of(entry.row, replica, *clock.timetable);
  if (std::isnan(entry.time)) {
    throw Breakdown(clock.where, fmt::format("the time in {} is missing, or not a number", place),
                    "leave such rows out, as in `at TIME row k where not missing(TIME[k])`");
  }
  if (entry.time < previous.time) {
    throw Breakdown(clock.where,
                    fmt::format("the times are not in order: {} has {}, after {} in row {:.0f}", place,
                                entry.time, previous.time, previous.row),
                    "sort them, or choose one subject's rows, as in `at TIME row k where ID[k] = replica`");
  }
  throw Breakdown(clock.where,
                  fmt::format("{} repeats the time {}, but a statistic over replicas is taken once at an "
                              "instant",
                              place, entry.time),
                  "give the statistic an `at` section of its own, without equal times");
}

}  // namespace

ChosenRows::ChosenRows(const model::Model& model, const model::Clock& clock, const model::Store& store) {
  const model::Timetable& timetable = *clock.timetable;
  const std::size_t lists = timetable.is_individual ? store.replicas : 1;
  times_ = ir::Memory(timetable.length + lists);
  rows_ = ir::Memory(times_.size());
  RowIndex index(model, timetable, store);
  RowFormula formula(model, timetable, store,
                     std::array{timetable.is_chosen, timetable.time, timetable.fault});
  const auto take_batch = [&] {
    for (std::size_t pair = 0, pairs = formula.run(); pair < pairs; ++pair) {
      const Entry entry{formula.result(kTime, pair), formula.row(pair)};
      const double replica = formula.replica(pair);
      if (const auto number = static_cast<std::size_t>(formula.result(kFault, pair)); number > 0) {
        const model::Fault& fault = model.faults[number - 1];
        throw syntax::Error(fault.where,
                            fmt::format("{} in {}", fault.message, place_of(entry.row, replica, timetable)),
                            fault.hint);
      }
      if (formula.result(kIsChosen, pair) == 0) continue;
      end_lists(static_cast<std::size_t>(replica) - 1);
      const Entry previous = size_ > starts_.back() ? Entry{times_[size_ - 1], rows_[size_ - 1]} : Entry();
      if (!(entry.time >= previous.time) || (timetable.has_statistic && entry.time == previous.time))
        refuse(entry, previous, replica, clock);
      append(entry.time, entry.row);
    }
  };
  for (std::size_t list = 0; list < lists; ++list) {
    for (const std::size_t row : index.candidates(list)) {
      if (formula.add(static_cast<double>(row + 1), static_cast<double>(list + 1))) take_batch();
    }
  }
  take_batch();
  end_lists(lists);
}

void ChosenRows::append(double time, double row) {
  if (size_ == times_.size()) {
    for (ir::Memory* column : {&times_, &rows_}) {
      ir::Memory larger(2 * size_);
      std::ranges::copy(column->span(), larger.data());
      *column = std::move(larger);
    }
  }
  times_[size_] = time;
  rows_[size_++] = row;
}

void ChosenRows::end_lists(std::size_t count) {
  while (lists() < count) {
    append(HUGE_VAL, 0);
    starts_.push_back(size_);
  }
}

std::size_t ChosenRows::first_after(double time, std::size_t list) const {
  const double* all = times_.data();
  return std::upper_bound(all + starts_[list], all + starts_[list + 1] - 1, time) - all;
}

}  // namespace orrery::runtime
