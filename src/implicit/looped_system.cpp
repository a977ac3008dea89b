#include "implicit/looped_system.hpp"

#include <algorithm>

namespace orrery::implicit {

using ir::Value;

LoopedSystem::LoopedSystem(SolverCode& code) : ArraySystem(code), ode_(code, code.kernel().plan.named) {
  // The functions that it calls read and write the kernel's scalars.
  for (ir::Storage& variable : variables()) variable.in_memory = variable.written = true;
  const std::size_t n = size();
  const std::optional<ScalarJacobian>& lists = ode_.scalar_jacobian;
  factors_ = declare(workspace(lists ? lists->factors_size() : n * n));
  order_ = declare(workspace(n));
  work_ = declare(workspace(n));

  const auto share = [&](int argument, std::size_t size) {
    variables()[argument] = workspace(size);
    code.buffer_of(argument).size = variables()[argument].size;
  };
  share(ode_.scalars, 2);
  share(ode_.y, n);
  share(ode_.f, n);
  share(ode_.directions, lists ? 0 : (n + 1) * (n + 1));
  share(ode_.derivatives, lists ? code.buffer_of(ode_.derivatives).size : n * (n + 1));
  if (!lists) return;
  jacobian_ = declare(workspace(lists->jacobian_size()));
  add_scalar_functions(*lists);
}

void LoopedSystem::add_scalar_functions(const ScalarJacobian& lists) {
  using Values = std::vector<Value>;
  const auto add = [&](const char* name, int result, const auto& compute) {
    ir::Builder code(name);
    ir::Frame frame = ir::Frame::in_memory(code, storage());
    const auto all_of = [&](int variable) {
      Values values(storage()[variable].size);
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = frame.get(variable, Value::integer(i));
      return values;
    };
    Values values = all_of(result);
    compute(all_of, values.data());
    for (std::size_t i = 0; i < values.size(); ++i) frame.set(result, values[i], Value::integer(i));
    return solver_code().add(code.finish());
  };
  accumulate_ = add("accumulate", jacobian_, [&](const auto& all_of, Value* jacobian) {
    Values work;
    lists.accumulate(all_of(ode_.derivatives).data(), work, jacobian);
  });
  multiply_ = add("multiply", work_, [&](const auto& all_of, Value* product) {
    lists.multiply(all_of(jacobian_).data(), all_of(work_).data(), product);
  });
  factor_ = add("factor", factors_, [&](const auto& all_of, Value* factors) {
    lists.factor(all_of(jacobian_).data(), all_of(ode_.scalars)[0], factors);
  });
  solve_ =
      add("solve", work_, [&](const auto& all_of, Value* x) { lists.solve(all_of(factors_).data(), x); });
}

void LoopedSystem::transform(int function, const Vector& x, const Vector& result) const {
  copy(x, array(work_));
  code().call(function);
  copy(array(work_), result);
}

void LoopedSystem::call(int function, const Value& t, const Vector& y, std::size_t directions) const {
  array(ode_.scalars).set(Value::integer(0), t);
  array(ode_.scalars).set(Value::integer(1), static_cast<double>(directions));
  copy(y, array(ode_.y));
  code().call(function);
}

void LoopedSystem::rates(const Value& t, const Vector& y, const Vector& f) const {
  call(ode_.rates, t, y);
  copy(array(ode_.f), f);
}

std::optional<LoopedSystem::Vector> LoopedSystem::linearise(const Value& t, const Vector& y, const Vector& f,
                                                            const Value& is_retry) const {
  if (ode_.scalar_jacobian) {
    code().when(!is_retry, [&] {
      call(ode_.partials, t, y);
      code().call(accumulate_);
      copy(array(ode_.f), f);
    });
    return array(jacobian_);
  }
  const std::size_t n = size();
  code().when(!is_retry, [&] {
    const Vector identity = array(ode_.directions);
    code().lanes(n + 1, [&](const Value& i) { identity.set(i, 0.0); });  // As `times_jacobian` uses these
    code().count(n + 1, [&](const Value& i) { identity.set(int_times(i, Value::integer(n + 2)), 1.0); });
    call(ode_.tangents, t, y, n + 1);
    copy(array(ode_.f), f);
  });
  return array(ode_.derivatives, n * n);
}

void LoopedSystem::times_jacobian(const Value& t, const Vector& y, const Vector& x,
                                  const Vector& product) const {
  if (ode_.scalar_jacobian) return transform(multiply_, x, product);
  copy(x, array(ode_.directions));
  call(ode_.tangents, t, y, 1);
  copy(array(ode_.derivatives), product);
}

DenseLu<ir::Builder, Value, LoopedSystem::Vector> LoopedSystem::lu() const {
  return {code(), size(), array(factors_), array(order_)};
}

Value LoopedSystem::factor(const Value& gamma) const {
  if (!ode_.scalar_jacobian) return lu().factor(array(ode_.derivatives), gamma);
  array(ode_.scalars).set(Value::integer(0), gamma);
  code().call(factor_);
  return Value::truth(true);
}

void LoopedSystem::solve(const Vector& x) const {
  ode_.scalar_jacobian ? transform(solve_, x, x) : lu().solve(x, array(work_));
}

}  // namespace orrery::implicit
