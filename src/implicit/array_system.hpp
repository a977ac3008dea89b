#pragma once

#include <span>
#include <vector>

#include "implicit/emitted_system.hpp"
#include "implicit/ode_code.hpp"

namespace orrery::implicit {

/// What the Systems of rosenbrock.hpp that emit loops over memory have in common.
class ArraySystem : public EmittedSystem {
 public:
  /// A part of one of the frame's arrays.
  struct Vector {
    [[nodiscard]] Number get(const Number& i) const { return frame->get(variable, int_add(i, offset)); }
    void set(const Number& i, const Number& value) const { frame->set(variable, value, int_add(i, offset)); }

    ir::Frame* frame = nullptr;
    int variable = 0;
    Number offset;
  };

  explicit ArraySystem(SolverCode& code);

  /// For the frame.
  [[nodiscard]] const std::vector<ir::Storage>& storage() const { return storage_; }

  [[nodiscard]] std::size_t size() const { return size_; }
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

 protected:
  [[nodiscard]] Vector array(int variable, std::size_t offset = 0) const {
    return {&frame(), variable, Number::integer(offset)};
  }
  [[nodiscard]] ir::Storage workspace(std::size_t size) const;
  int declare(const ir::Storage& variable) { return solver_code_.declare(storage_, variable); }
  void copy(const Vector& from, const Vector& to) const;
  [[nodiscard]] SolverCode& solver_code() const { return solver_code_; }
  [[nodiscard]] std::vector<ir::Storage>& variables() { return storage_; }

 private:
  SolverCode& solver_code_;
  std::vector<ir::Storage> storage_;
  std::size_t size_ = 0;
  int vectors_;  ///< Those of `new_vector`, end to end
};

}  // namespace orrery::implicit
