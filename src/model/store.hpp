#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/random.hpp"
#include "model/rule.hpp"
#include "model/symbol.hpp"

namespace orrery::model {

/// The slots of the variables that every program has.
enum SystemSlot : std::uint8_t {
  kTime,
  kSpan,
  kStep,
  kSamples,
  kOutputPeriod,
  kScale,
  kPatternRow,
  kRelativeTolerance,
  kAbsoluteTolerance,
  kLeastError,
  kLargestStep,
  kLargestError,
  kCheckedState,
  kSmallestStep,
  kPi,
};

/// All the values that last from one run to the next. Each variable has a numbered slot, by which a Model
/// refers to it. The scalars lie in one flat array, on which kernels work in place.
class Store {
 public:
  /// Later slots keep their numbers apart. Only a huge model has them, and copying is a trifle beside its
  /// steps.
  static constexpr int kFlatSlots = 1 << 13;

  /// Defines PI and the system variables (t, TMAX, DT, NN, ...), which read as 0 until set.
  Store();
  /// The copy has the same slots, and shares the arrays.
  Store(const Store& other);
  Store& operator=(const Store&) = delete;

  [[nodiscard]] Symbol& operator[](int slot) const { return *by_slot_[slot]; }
  [[nodiscard]] double* scalars() const { return scalars_.data(); }

  /// The symbol of that name, Undefined if it is new.
  Symbol& symbol(std::string_view name);
  /// The defined symbol of that name, or null.
  [[nodiscard]] Symbol* find(std::string_view name) const {
    Symbol*& recent =
        recent_[name.empty() ? 0 : (name.size() + 3 * name.front() + 5 * name.back()) % recent_.size()];
    if (recent == nullptr || !std::ranges::equal(recent->name, name, [](char a, char b) { return a == b; }))
      recent = look_up(name);
    return recent != nullptr && recent->defined() ? recent : nullptr;
  }
  /// Those that the script can name, in the order of their slots.
  [[nodiscard]] const std::deque<Symbol>& symbols() const { return named_; }
  [[nodiscard]] std::span<Symbol* const> symbols_from(std::size_t first) const {
    return std::span(by_number_).subspan(first);
  }
  /// A new symbol that the script cannot name, and that `clear` leaves alone.
  Symbol& add_hidden(std::string_view name) { return add(hidden_, name); }
  /// The error for an undefined name, with a suggestion.
  [[nodiscard]] syntax::Error undefined(std::string_view name, syntax::Location where) const;

  /// Zeroed storage. Throws past the limit on memory.
  static std::shared_ptr<ir::Memory> allocate(double elements, syntax::Location where);
  /// Makes `array` a view of `storage`. Throws if it is defined already.
  void declare(Symbol& array, std::vector<std::size_t> shape, std::shared_ptr<ir::Memory> storage,
               std::size_t offset, syntax::Location where);
  /// Undefines every name.
  void clear();
  /// Gives the replicas new random streams, which follow from the script's.
  void restart_streams();

  /// Whether `name` is a system variable. Those are Undefined until set, yet read as their `value`.
  static bool is_system(std::string_view name);

  Rule rule = Rule::Unset;
  Random random;
  std::size_t replicas = 0;
  /// The replicas' random streams start from `stream_seed` when they are first drawn from.
  Random stream_seed;
  Symbol streams;
  /// Raised by whoever redefines an array, function, submodel or block, so that models are checked again.
  std::uint64_t generation = 0;

 private:
  [[nodiscard]] Symbol* look_up(std::string_view name) const;
  Symbol& add(std::deque<Symbol>& symbols, std::string_view name);

  ir::Memory scalars_{kFlatSlots};
  std::deque<Symbol> named_;
  std::deque<Symbol> hidden_;
  std::vector<Symbol*> by_slot_;
  std::vector<Symbol*> by_number_;  ///< The named ones, which are quicker to go through so
  std::unordered_map<std::string_view, Symbol*> by_name_;
  mutable std::array<Symbol*, 64> recent_{};  ///< A host's loop asks for the same few names at every step
  Symbol* last_declared_ = nullptr;
};

/// `x` truncated to a whole number, unless it is within rounding of one.
double whole(double x);

}  // namespace orrery::model
