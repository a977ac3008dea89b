#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <span>
#include <vector>

/// What the searches of `minimize` and `fit` have in common.
namespace orrery::study {

using Vector = std::vector<double>;

struct Unknown {
  double start = 0;  ///< Within the bounds
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

/// Not finite where there is none.
using Cost = std::function<double(std::span<const double>)>;

/// The residuals at each of some points. They are empty where they are not all finite.
using Residuals = std::function<std::vector<Vector>(std::vector<Vector> points)>;

inline constexpr std::size_t kTrialsPerUnknown = 2000;

enum class Outcome {
  Converged,
  OutOfTrials,
  Unbounded,  ///< The cost kept falling as an unknown grew
  Flat,       ///< Every point had the same cost
  Undefined,  ///< No point had a finite cost
};

struct Minimum {
  Outcome outcome = Outcome::Undefined;
  Vector point;
  double cost = std::numeric_limits<double>::infinity();
  std::vector<std::size_t> idle;  ///< The unknowns that have no effect there
};

}  // namespace orrery::study
