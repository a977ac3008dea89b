#pragma once

#include <array>
#include <optional>

#include "integrators/emitter.hpp"
#include "passes/delay_history.hpp"

namespace orrery::integrators {

/// Adds each step to the histories that `delayed` reads.
///
/// A delay shorter than the step reads the step itself. The history then first serves a guess, and the step
/// is repeated on its own record until the two agree.
class DelayRecorder {
 public:
  explicit DelayRecorder(Emitter& emitter);

  /// Before a step, while the inputs are those at its start.
  void note_jumps();
  /// Records the step under way, along its polynomial. Returns whether it may stand.
  Value record(const Value& relative_tolerance);
  [[nodiscard]] bool takes_samples() const { return sample_count_ > 0; }
  /// How much of the recorded step a polynomial can follow within the tolerance. The rule's own error control
  /// sees only the states.
  [[nodiscard]] Value sound_share() const;
  /// What went into a delay in several steps must not come out within one, or a pulse could be passed over.
  [[nodiscard]] Value longest_step() const;

  [[nodiscard]] static Value needs_room(const Emitter& emitter);

 private:
  using Record = std::array<Value, passes::kRecordSize>;

  /// Where a delay's records come from: the polynomial of a state, or else samples along the step.
  struct Source {
    std::optional<Emitter::Element> state;
    std::size_t first_sample;
    int peak;  ///< Of the input so far
  };

  void store(const Value& address, const Value& value, std::size_t offset = 0) const;
  [[nodiscard]] Value tolerance_of(std::size_t delay, const Value& input) const;
  void note_jump(const model::TransportDelay& delay, const Value& time) const;
  void sample_inputs();
  [[nodiscard]] Record record_of(const Source& source) const;
  void append(const model::TransportDelay& delay, const Record& record);
  void append_with_corner(std::size_t number, const Record& record);

  Emitter& e_;
  std::vector<std::vector<double>> to_powers_;
  std::vector<Source> sources_;
  std::size_t sample_count_ = 0;
  int points_;
  int probe_;  ///< A copy of the time that chooses a record, and so has no slope
  int samples_ = 0;
};

}  // namespace orrery::integrators
