#pragma once

#include <optional>
#include <span>
#include <vector>

#include "implicit/dense_lu.hpp"
#include "implicit/emitted_system.hpp"
#include "implicit/ode_code.hpp"

namespace orrery::implicit {

/// A System of rosenbrock.hpp as loops over memory, for one lane and any model. It does the arithmetic of a
/// HostSystem with a ScalarJacobian, or else with a small dense matrix.
class LoopedSystem : public EmittedSystem {
 public:
  /// A part of one of the frame's arrays.
  struct Vector {
    [[nodiscard]] Number get(const Number& i) const { return frame->get(variable, int_add(i, offset)); }
    void set(const Number& i, const Number& value) const { frame->set(variable, value, int_add(i, offset)); }

    ir::Frame* frame = nullptr;
    int variable = 0;
    Number offset;
  };

  /// Adds the model's functions to `code`.
  explicit LoopedSystem(SolverCode& code);

  /// For the frame.
  [[nodiscard]] const std::vector<ir::Storage>& storage() const { return storage_; }

  [[nodiscard]] std::size_t size() const { return ode_.size; }
  Vector new_vector(std::span<const double> values = {});
  void for_each(const ir::Builder::IndexedBody& body) const { code().lanes(size(), body); }
  [[nodiscard]] Number fold(const Number& first, const auto& next) const {
    const ir::Local total = code().local(first);
    code().count(size(), [&](const Number& i) { total.set(next(total.get(), i)); });
    return total.get();
  }

  void get_states(const Vector& y) const;
  void set_states(const Number& t, const Vector& y) const;
  void get_field(const integrators::Field& field, const Vector& x) const;
  void set_field(const integrators::Field& field, const Vector& x) const;

  void rates(const Number& t, const Vector& y, const Vector& f) const;
  [[nodiscard]] std::optional<Vector> linearise(const Number& t, const Vector& y, const Vector& f,
                                                const Number& is_retry) const;
  /// Overwrites the Jacobian.
  void times_jacobian(const Number& t, const Vector& y, const Vector& x, const Vector& product) const;
  [[nodiscard]] Number factor(const Number& gamma) const;
  void solve(const Vector& x) const;

 private:
  [[nodiscard]] Vector array(int variable, std::size_t offset = 0) const {
    return {&frame(), variable, Number::integer(offset)};
  }
  void add_scalar_functions(const ScalarJacobian& lists);
  [[nodiscard]] DenseLu<ir::Builder, Number, Vector> lu() const;
  void copy(const Vector& from, const Vector& to) const;
  void transform(int function, const Vector& x, const Vector& result) const;
  void call(int function, const Number& t, const Vector& y, std::size_t directions = 0) const;

  SolverCode& solver_code_;
  OdeCode ode_;
  std::vector<ir::Storage> storage_;
  int vectors_;  ///< Those of `new_vector`, end to end
  int factors_;
  int order_;
  int work_;
  // For a ScalarJacobian: its array, and its functions. They take x and give their result in `work_`, and
  // take gamma in place of t.
  int jacobian_ = 0;
  int accumulate_ = 0;
  int multiply_ = 0;
  int factor_ = 0;
  int solve_ = 0;
};

}  // namespace orrery::implicit
