#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "implicit/immediate.hpp"
#include "implicit/newton_matrix.hpp"

namespace orrery::implicit {

/// A System of rosenbrock.hpp that computes at once, with any NewtonMatrix.
class HostSystem {
 public:
  using Number = ir::Word;
  using Vector = HostVector;

  /// The arguments must outlive it.
  HostSystem(OdeSystem& ode, NewtonMatrix& matrix) : ode_(ode), matrix_(matrix), rates_(new_vector()) {}

  [[nodiscard]] const Immediate& code() const { return code_; }
  [[nodiscard]] const integrators::Kernel& kernel() const { return ode_.arena().kernel(); }
  [[nodiscard]] Number get(int variable) const { return ode_.arena().at(variable); }
  void set(int variable, const Number& value) const { ode_.arena().at(variable) = value.real(); }

  [[nodiscard]] std::size_t size() const { return ode_.size(); }
  /// It has one more element, which stays 0, so that it serves as a direction that leaves t alone.
  Vector new_vector(std::span<const double> values = {}) {
    const Vector vector{memory_.emplace_back(size() + 1).data()};
    std::ranges::copy(values, vector.data);
    return vector;
  }
  void for_each(const auto& body) const { Immediate::lanes(size(), body); }
  [[nodiscard]] Number fold(Number total, const auto& next) const {
    for_each([&](const Number& i) { total = next(total, i); });
    return total;
  }

  void get_states(Vector y) const { ode_.get_states(y.data); }
  void set_states(Number t, Vector y) const { ode_.set_states(t.real(), y.data); }
  void get_field(const integrators::Field& field, Vector x) const { ode_.get(field, x.data); }
  void set_field(const integrators::Field& field, Vector x) const { ode_.set(field, x.data); }

  void rates(Number t, Vector y, Vector f) const { ode_.rates(t.real(), y.data, f.data); }
  [[nodiscard]] std::optional<Vector> linearise(Number t, Vector y, Vector f, Number is_retry) const {
    if (is_retry.raw == 0) matrix_.linearise(t.real(), y.data, f.data);
    return Vector{matrix_.time_derivative()};
  }
  void times_jacobian(Number t, Vector y, Vector x, Vector product) const {
    if (matrix_.multiply(x.data, product.data)) return;
    ode_.tangents(t.real(), y.data, rates_.data, {x.data, size() + 1}, product.data);
  }
  [[nodiscard]] Number factor(Number gamma) const { return truth<Number>(matrix_.factor(gamma.real())); }
  void solve(Vector x) const { matrix_.solve(x.data); }

 private:
  OdeSystem& ode_;
  NewtonMatrix& matrix_;
  Immediate code_;
  std::vector<std::vector<double>> memory_;
  Vector rates_;
};

}  // namespace orrery::implicit
