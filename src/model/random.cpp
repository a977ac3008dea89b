#include "model/random.hpp"

#include "ir/word.hpp"
#include "model/formulas.hpp"

namespace orrery::model {

using ir::Word;

Jump Jump::over(Generator generator, std::uint64_t draws) {
  if (generator == Generator::SplitMix) return {1, draws * 0x9E3779B97F4A7C15};
  Jump total;
  for (Jump power{0x5DEECE66D, 0xB}; draws > 0; draws /= 2, power = power.then(power)) {
    if (draws % 2 == 1) total = total.then(power);
  }
  return total;
}

void Random::seed(std::uint64_t number) {
  state =
      generator == Generator::Drand48 ? (number << 16) + 0x330E : formulas::mix(Word::integer(number)).raw;
}

double Random::uniform() {
  state = formulas::jumped(Word::integer(state), Jump::over(generator, 1)).raw;
  return formulas::uniform(generator, Word::integer(state)).real();
}

double Random::symmetric() { return formulas::symmetric(Word(uniform())).real(); }

std::uint64_t Random::stream_of(std::uint64_t replica) const {
  // The starts are themselves draws, from a stream of their own.
  const Jump to_replica = Jump::over(Generator::SplitMix, replica + 1);
  return formulas::mix(formulas::jumped(formulas::mix(Word::integer(~state)), to_replica)).raw;
}

}  // namespace orrery::model
