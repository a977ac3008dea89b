#pragma once

#include "syntax/source.hpp"

namespace orrery::runtime {

/// A run or a statement failed on its numbers, as by blowing up, and might succeed with other parameters.
struct Breakdown : syntax::Error {
  using syntax::Error::Error;
  explicit Breakdown(const syntax::Error& error) : syntax::Error(error) {}
};

}  // namespace orrery::runtime
