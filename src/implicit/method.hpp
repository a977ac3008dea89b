#pragma once

#include <memory>

#include "implicit/host_system.hpp"
#include "implicit/stiffness.hpp"

namespace orrery::implicit {

/// An implicit method of integration on the host. What it is made from must outlive it.
class Method {
 public:
  virtual ~Method() = default;

  /// Takes the step that the Controls describe, and sets their `status`.
  virtual void step() = 0;
};

/// The system's matrix must be exact.
std::unique_ptr<Method> make_rosenbrock(HostSystem& system, StiffnessDetector<HostSystem>& stiffness);

enum class Multistep { Adams, Bdf };

/// CVODE's methods of variable order, with Newton's iteration.
std::unique_ptr<Method> make_multistep(Multistep family, OdeSystem& system, NewtonMatrix& matrix);

}  // namespace orrery::implicit
