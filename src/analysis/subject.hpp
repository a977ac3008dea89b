#pragma once

#include "runtime/context.hpp"
#include "runtime/observer.hpp"
#include "runtime/schedule.hpp"

namespace orrery::analysis {

/// A segment to analyse, and the variables that it works on.
struct Subject {
  model::Model model;  ///< Its last output list has the inputs of the analysis, and then the outputs
  std::size_t inputs = 0;
  syntax::Location where;  ///< Of the statement, and of the equations that compute that list
  const runtime::Context& context;
  const runtime::Observer& caller;
};

/// That of a run from here. Unless it sets the sampling interval of some section, TMAX may be unset.
runtime::Schedule schedule_of(const Subject& subject);

/// Thrown when the caller interrupts an analysis, which has then changed nothing.
struct Interruption {};

}  // namespace orrery::analysis
