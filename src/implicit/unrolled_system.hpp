#pragma once

#include <optional>
#include <span>
#include <vector>

#include "implicit/elimination.hpp"
#include "implicit/emitted_system.hpp"
#include "implicit/solver_code.hpp"
#include "passes/differentiate.hpp"

namespace orrery::implicit {

/// A System of rosenbrock.hpp as straight code, with the vectors and a sparse LU decomposition in registers.
class UnrolledSystem : public EmittedSystem {
 public:
  struct Vector {
    [[nodiscard]] Number get(std::size_t i) const { return values[i]; }
    void set(std::size_t i, const Number& value) { values[i] = value; }

    std::vector<Number> values;
  };

  /// Declares the tangents' variables.
  UnrolledSystem(SolverCode& code, std::vector<ir::Storage>& storage);

  [[nodiscard]] std::size_t size() const { return elements_.size(); }
  [[nodiscard]] Vector new_vector(std::span<const double> values = {}) const;
  void for_each(const auto& body) const {
    for (std::size_t i = 0; i < size(); ++i) body(i);
  }
  [[nodiscard]] Number fold(Number total, const auto& next) const {
    for_each([&](std::size_t i) { total = next(total, i); });
    return total;
  }

  void get_states(Vector& y) const;
  void set_states(const Number& t, const Vector& y) const;
  void get_field(const integrators::Field& field, Vector& x) const;
  void set_field(const integrators::Field& field, const Vector& x) const;

  void rates(const Number& t, const Vector& y, Vector& f) const;
  /// A retry takes J again, as other lanes are at a new point by then.
  std::optional<Vector> linearise(const Number& t, const Vector& y, Vector& f, const Number& is_retry);
  /// With the J of the last linearisation, which is at hand and near enough for a test of stiffness.
  void times_jacobian(const Number& t, const Vector& y, const Vector& x, Vector& product) const;
  /// Always true. A pivot of 0 gives solutions that are not finite.
  Number factor(const Number& gamma);
  void solve(Vector& vector) const;

 private:
  /// Entries that are always 0 are left out.
  using Entries = std::vector<std::optional<Number>>;

  struct Element {
    std::size_t block;
    std::size_t index;
  };

  [[nodiscard]] Entries slopes(std::size_t direction, std::size_t element, const Number& t,
                               const Vector& y) const;

  const model::Model& model_;
  passes::Slice pass_;
  std::vector<Element> elements_;
  std::vector<int> inputs_;                       ///< The variable of each block of states, and then t
  std::vector<passes::TangentSlice> directions_;  ///< For each input

  std::vector<Entries> jacobian_;  ///< By rows
  Elimination elimination_;
  std::vector<Number> factors_;
};

}  // namespace orrery::implicit
