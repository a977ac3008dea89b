#pragma once

#include <span>

#include "engines/tiered_code.hpp"
#include "implicit/ode_code.hpp"
#include "implicit/watchdog.hpp"

namespace orrery::implicit {

/// Runs the OdeCode of the model in an arena.
class OdeSystem {
 public:
  /// The arguments must outlive it. For the last, see OdeCode.
  OdeSystem(integrators::Arena& arena, const engines::Settings& settings, engines::Totals& totals,
            bool prefers_partials = false);

  [[nodiscard]] std::size_t size() const { return ode_.size; }
  [[nodiscard]] integrators::Arena& arena() const { return arena_; }
  [[nodiscard]] const model::Model& model() const { return arena_.kernel().model; }
  [[nodiscard]] double& control(int integrators::Controls::*which) const {
    return arena_.at(arena_.kernel().controls.*which);
  }
  [[nodiscard]] const passes::TangentSlice& tangent_slice() const { return ode_.tangent_slice; }
  [[nodiscard]] const std::optional<ScalarJacobian>& scalar_jacobian() const { return ode_.scalar_jacobian; }

  /// Whatever may take long within a step polls it.
  [[nodiscard]] Watchdog& watchdog() { return watchdog_; }

  /// Finds the arena's arrays again, which may move between runs.
  void rebind() { buffers_.bind(arena_); }
  /// Takes up native code once `seconds` of interpreting add up to enough.
  void note(double seconds);
  [[nodiscard]] bool is_final() const { return tiers_.is_final(); }

  void get_states(double* y) const;
  void set_states(double t, const double* y) const;
  void get(const integrators::Field& field, double* values) const;
  void set(const integrators::Field& field, const double* values) const;

  /// Also leaves the time, the states and the rates in the arena.
  void rates(double t, const double* y, double* f);
  /// The rates, and their derivatives along some directions. A direction is `size() + 1` numbers, of which
  /// the last is for t, and a derivative is `size()` numbers.
  void tangents(double t, const double* y, double* f, std::span<const double> directions,
                double* derivatives);
  /// The rates, and the derivatives that the scalar Jacobian starts from.
  const double* partials(double t, const double* y, double* f);

 private:
  void bind(int argument, const double* values) {
    buffers_.address_of(argument) = const_cast<double*>(values);
  }
  void run(int function, double t, const double* y, double* f);

  integrators::Arena& arena_;
  SolverCode code_;
  OdeCode ode_;
  SolverBuffers buffers_;
  engines::TieredCode tiers_;
  const backend::Executable* engine_;
  Watchdog watchdog_;
};

}  // namespace orrery::implicit
