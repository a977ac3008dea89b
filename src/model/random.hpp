#pragma once

#include <cstdint>

namespace orrery::model {

/// SplitMix64 (Steele, Lea and Flood, 2014), or DESIRE's drand48.
enum class Generator { SplitMix, Drand48 };

/// Both generators advance by `state * factor + offset`, so any number of draws is one such jump.
struct Jump {
  std::uint64_t factor = 1;
  std::uint64_t offset = 0;

  static Jump over(Generator generator, std::uint64_t draws);
  [[nodiscard]] Jump then(Jump next) const {
    return {factor * next.factor, offset * next.factor + next.offset};
  }
};

/// The stream that the script and single runs draw from.
class Random {
 public:
  explicit Random(Generator generator = Generator::SplitMix) : generator(generator) {}

  /// `SEED n`
  void seed(std::uint64_t number);
  /// In [0, 1).
  double uniform();
  /// `ran()`
  double symmetric();
  /// The state at which a replica's own stream starts, given this one's present state.
  [[nodiscard]] std::uint64_t stream_of(std::uint64_t replica) const;

  Generator generator;
  std::uint64_t state = 0;
};

}  // namespace orrery::model
