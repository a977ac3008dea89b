#pragma once

#include <memory>

#include "implicit/newton_matrix.hpp"

namespace orrery::implicit {

/// An implicit method of integration. Its system and its matrix must outlive it.
class Method {
 public:
  virtual ~Method() = default;

  /// Takes the step that the Controls describe. False if it cannot be made short enough.
  virtual bool step(bool is_restarted) = 0;
  /// Whether the last step made it start again, unasked.
  [[nodiscard]] virtual bool has_restarted() const { return false; }
};

/// See rodas.hpp. The matrix must be exact.
std::unique_ptr<Method> make_rosenbrock(OdeSystem& system, NewtonMatrix& matrix);

enum class Multistep { Adams, Bdf };

/// CVODE's methods of variable order, with Newton's iteration.
std::unique_ptr<Method> make_multistep(Multistep family, OdeSystem& system, NewtonMatrix& matrix);

}  // namespace orrery::implicit
