#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>

#include "runtime/schedule.hpp"

namespace orrery::runtime {

/// Keeps the schedule of a model's runs, for as long as the settings that it was made from stay the same.
class Scheduler {
 public:
  /// The model and the store must outlive it.
  Scheduler(const model::Model& model, model::Store& store);

  /// Moves `schedule` on to the present time. False if a setting has changed, so that it must be renewed.
  bool carry_over(double span) {
    std::uint64_t changes = 0;
#pragma GCC unroll 6
    for (const Setting& setting : others_) changes |= setting.changes();
    if (changes != 0 || rule_ != store_.rule || span_ != span || !is_made_) return false;

    model::Symbol& time = system_.time;
    if (!time.defined()) time.set(traits_.first_time());
    schedule_.start = schedule_.direction() * time.value;
    return time.kind == Kind::Scalar && std::isfinite(time.value) &&
           (step_.changes() == 0 || takes_first_step());
  }
  /// A positive `span` stands in for TMAX, under the same rule and steps. Throws if the settings do not
  /// describe a run.
  void renew(double span);

  [[nodiscard]] Schedule& schedule() { return schedule_; }

 private:
  using Kind = model::Symbol::Kind;

  struct Setting {
    const model::Symbol* symbol;
    const double* value = &symbol->value;
    std::uint64_t bits = 0;
    Kind kind = Kind::Undefined;

    [[nodiscard]] std::uint64_t changes() const {
      return (std::bit_cast<std::uint64_t>(*value) ^ bits) |
             (static_cast<std::uint8_t>(symbol->kind) ^ static_cast<std::uint8_t>(kind));
    }
    void note() {
      bits = std::bit_cast<std::uint64_t>(*value);
      kind = symbol->kind;
    }
  };

  bool takes_first_step();

  const model::Model& model_;
  model::Store& store_;
  Traits traits_;
  SystemVariables system_;
  Schedule schedule_;

  // What the schedule was made from.
  bool is_made_ = false;
  model::Rule rule_ = model::Rule::Unset;
  double span_ = 0;
  Setting step_;
  std::array<Setting, 6> others_;
};

}  // namespace orrery::runtime
