#pragma once

#include <vector>

#include "ensemble/share.hpp"
#include "passes/ownership.hpp"
#include "runtime/context.hpp"

namespace orrery::ensemble {

/// The script's arrays in which each replica assigns its own elements, in place.
class OwnedArrays {
 public:
  OwnedArrays(const std::vector<passes::Ownership>& arrays, const model::Model& model,
              const runtime::Context& context);

  void start_run();
  void lend(integrators::Arena& arena) const;
  /// A rehearsal must leave no trace.
  void start_rehearsal();
  void end_rehearsal() const;
  /// Fetches the elements that other ranks have assigned.
  void collect(const Share& share) const;

 private:
  struct Array {
    passes::Ownership variables;
    const model::Symbol* symbol;
    ir::Memory before_run;
    ir::Memory before_rehearsal;
  };

  const runtime::Timetables* timetables_;
  std::vector<Array> arrays_;
};

}  // namespace orrery::ensemble
