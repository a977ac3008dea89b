#pragma once

#include <span>

#include "study/unknown.hpp"

/// Sobol's indices from two independent samples of the inputs, A and B, and from A with one input of B.
namespace orrery::study {

struct Effect {
  double share = 0;  ///< Of the output's variance
  double error = 0;  ///< The standard error that comes of sampling
};

struct Effects {
  Effect main;
  Effect total;
};

/// The same values in a random order that follows from their number alone.
Vector shuffled(std::span<const double> values);

/// Pearson's.
double correlation(std::span<const double> x, std::span<const double> y);

/// From the outputs of the three samples, by the estimators of Saltelli (2010) and of Jansen (1999).
Effects effects_of(std::span<const double> a, std::span<const double> b, std::span<const double> mixed);

}  // namespace orrery::study
