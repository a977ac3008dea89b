#include "model/symbol.hpp"

#include <fmt/core.h>

#include <functional>
#include <numeric>

namespace orrery::model {

std::size_t Symbol::size() const {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies<>());
}

std::size_t Symbol::place_of(std::size_t element) const {
  if (!has_gaps()) return offset + element;
  const std::size_t width = size() / shape[0];
  return element / width * (storage->size() / shape[0]) + offset + element % width;
}

syntax::Error gaps_error(const Symbol& array, syntax::Location where) {
  return {where,
          fmt::format("'{}' is part of a replicated array, and the script cannot compute with it whole",
                      array.name),
          "use its elements, or copy it to an array of its own in the segment"};
}

}  // namespace orrery::model
