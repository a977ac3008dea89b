#include "implicit/step_code.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <random>
#include <valarray>
#include <vector>

#include "backend/executable.hpp"
#include "implicit/newton_matrix.hpp"
#include "implicit/rule.hpp"

namespace orrery::implicit {
namespace {

using integrators::Status;
using ir::Expr;
using Lifetime = model::Variable::Lifetime;

/// Scalar states u[i]' = rate(u, i, t). A guard, although it always holds, rules out a ScalarJacobian.
integrators::Kernel kernel_of(
    std::size_t size, const std::function<Expr(const std::vector<Expr>&, std::size_t, const Expr&)>& rate,
    bool is_guarded = false) {
  model::Model model;
  model::Signals& s = model.signals;
  for (int* signal : {&s.time, &s.step, &s.stride, &s.interval, &s.start, &s.span, &s.tolerance, &s.stream,
                      &s.replica, &s.first, &s.fresh, &s.stepped, &s.sampled, &s.stop, &s.fault, &s.pending,
                      &s.fired, &s.full, &s.sliding})
    *signal = model.add("signal", Lifetime::Run);
  std::vector<Expr> u;
  for (std::size_t i = 0; i < size; ++i) {
    model.states.push_back(
        {.variable = model.add("u", Lifetime::Run), .rate = model.add("rate", Lifetime::Run)});
    u.push_back(Expr::read(model.states.back().variable));
  }
  for (std::size_t i = 0; i < size; ++i) {
    model.equations.push_back(model::equation(Expr::read(model.states[i].rate),
                                              rate(u, i, Expr::read(s.time)), 0,
                                              model::Equation::Timing::Continuous));
  }
  if (is_guarded) model.equations[0].guard = Expr::read(s.time) >= 0.0;
  return {model, {.implicit = true, .named = true, .passes_samples = true}};
}

/// Chains whose solution from u = 0 is sin(t). The couplings are skew, and strong enough to need pivoting.
integrators::Kernel random_chain(std::size_t size, unsigned seed, bool is_guarded) {
  std::mt19937 random(seed);
  std::vector<double> scales(2 * size);
  for (double& scale : scales) scale = std::ldexp(1.0, static_cast<int>(random() % 20));
  return kernel_of(
      size,
      [&](const std::vector<Expr>& u, std::size_t i, const Expr& t) {
        const auto error = [&](std::size_t k) { return u[k] - sin(t); };
        Expr rate = cos(t) - scales[i] * error(i) * (1.0 + u[i] * u[i]);
        if (i > 0) rate = rate - scales[size + i - 1] * error(i - 1);
        return i + 1 < size ? rate + scales[size + i] * error(i + 1) : rate;
      },
      is_guarded);
}

/// Asks for steps from t = 0 to 1 as a kernel does, and lists the time, the states and the dense output of
/// each.
std::vector<double> integrate(const integrators::Arena& arena, const std::function<void()>& step) {
  const integrators::Kernel& kernel = arena.kernel();
  const integrators::Controls& c = kernel.controls;
  arena.at(c.relative_tolerance) = 1e-7;
  for (const int floor : c.floor)
    std::fill_n(&arena.at(floor), std::max<std::size_t>(kernel.model.variables[floor].size, 1), 1e-7);
  arena.at(c.largest_step) = arena.at(c.step_limit) = arena.at(c.restarted) = 1;
  std::vector<double> record;
  while (arena.status() == Status::Running && arena.at(c.step_finish) < 1) {
    arena.at(c.step_start) = arena.at(c.step_finish);
    arena.at(c.status) = static_cast<double>(Status::NeedsImplicitStep);
    step();
    record.push_back(arena.at(c.step_finish));
    for (std::size_t block = 0; block < kernel.model.states.size(); ++block) {
      const model::State& state = kernel.model.states[block];
      for (std::size_t i = 0; i < std::max<std::size_t>(state.size, 1); ++i) {
        record.push_back(arena.at(state.variable, 0, i));
        for (const integrators::Field& term : c.polynomial) record.push_back(arena.at(term[block], 0, i));
      }
    }
  }
  return record;
}

std::vector<double> integrate_by_code(const integrators::Arena& arena) {
  const SolverCode code = make_step_code(arena.kernel());
  SolverBuffers buffers(code);
  buffers.bind(arena);
  const auto engine = backend::interpret(code.module);
  return integrate(arena, [&] { engine->run(kImplicitStep, buffers.data()); });
}

std::vector<double> integrate_on_host(
    integrators::Arena& arena, const std::function<void()>& after_step = [] {}) {
  const engines::Settings settings{.engine = engines::Engine::Interpret};
  engines::Totals totals;
  const auto rule = make_implicit_rule(model::Rule::Stiff, arena, settings, totals);
  return integrate(arena, [&] {
    rule->step();
    after_step();
  });
}

void expect_states(const integrators::Arena& arena, double expected) {
  EXPECT_EQ(arena.status(), Status::Running);
  for (const model::State& state : arena.kernel().model.states) {
    for (std::size_t i = 0; i < std::max<std::size_t>(state.size, 1); ++i)
      EXPECT_NEAR(arena.at(state.variable, 0, i), expected, 1e-5);
  }
}

TEST(StepCode, TakesTheStepsOfTheSimulator) {
  for (const auto& [size, is_guarded] : std::vector<std::pair<unsigned, bool>>{
           {1, false}, {3, false}, {7, false}, {70, false}, {3, true}, {7, true}, {40, true}}) {
    SCOPED_TRACE(size);
    const integrators::Kernel kernel = random_chain(size, size, is_guarded);
    integrators::Arena by_code(kernel);
    integrators::Arena on_host(kernel);
    EXPECT_EQ(integrate_by_code(by_code), integrate_on_host(on_host));
    expect_states(by_code, std::sin(1));
  }
}

TEST(StepCode, ServesWhereTheSimulatorUsesBdf) {
  const integrators::Kernel kernel = random_chain(70, 1, true);
  const integrators::Arena arena(kernel);
  integrate_by_code(arena);
  expect_states(arena, std::sin(1));
}

TEST(StepCode, FailsAtAPole) {
  // tan(2 t)
  const integrators::Kernel kernel = kernel_of(
      1, [](const std::vector<Expr>& u, std::size_t, const Expr&) { return 2.0 + 2.0 * u[0] * u[0]; });
  const integrators::Arena arena(kernel);
  integrate_by_code(arena);
  EXPECT_EQ(arena.status(), Status::StepTooSmall);
  EXPECT_NEAR(arena.at(kernel.model.signals.time), std::atan(1), 1e-5);
}

TEST(ScalarJacobian, AgreesWithDifferencesAndSolves) {
  constexpr std::size_t kSize = 12;
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    const integrators::Kernel kernel =
        kernel_of(kSize, [&](const std::vector<Expr>& u, std::size_t i, const Expr& t) {
          const auto any = [&] { return u[random() % kSize]; };
          Expr rate = sin(t * any()) - u[i];
          for (int term = 0; term < 3; ++term) {
            const Expr hill = pow(any(), 2.5);
            const Expr gap = any() - 1.5;
            rate = select(gap > 0.0, sqrt(gap) * rate, rate) * exp(-any()) + hill / (1.0 + hill);
          }
          return rate;
        });
    integrators::Arena arena(kernel);
    const engines::Settings settings;
    engines::Totals totals;
    OdeSystem system(arena, settings, totals, true);
    const std::optional<ScalarJacobian>& lists = system.scalar_jacobian();
    if (!lists) FAIL();
    const auto matrix = make_scalar_matrix(system, *lists);

    using Vector = std::valarray<double>;
    const auto draw = [&] {
      Vector values(kSize);
      for (double& value : values) value = std::uniform_real_distribution(1.0, 2.0)(random);
      return values;
    };
    const Vector y = draw();
    const Vector x = draw();
    const auto rates_at = [&](double t, const Vector& point) {
      Vector f(kSize);
      system.rates(t, &point[0], &f[0]);
      return f;
    };
    const auto distance = [](const Vector& a, const Vector& b) { return Vector(abs(a - b)).max(); };
    constexpr double kStep = 1e-7;
    Vector product(kSize);
    matrix->linearise(0.5, &y[0], &product[0]);
    matrix->multiply(&x[0], &product[0]);
    EXPECT_LT(distance(product, (rates_at(0.5, y + kStep * x) - rates_at(0.5, y - kStep * x)) / (2 * kStep)),
              1e-6);
    EXPECT_LT(distance({matrix->time_derivative(), kSize},
                       (rates_at(0.5 + kStep, y) - rates_at(0.5 - kStep, y)) / (2 * kStep)),
              1e-6);
    Vector solution = x - 0.1 * product;
    matrix->factor(0.1);
    matrix->solve(&solution[0]);
    EXPECT_LT(distance(solution, x), 1e-12);
  }
}

TEST(Bdf, StartsAgainFromStatesThatWereChangedWithoutNotice) {
  const integrators::Kernel kernel = kernel_of(
      50, [](const std::vector<Expr>& u, std::size_t i, const Expr&) { return 1.0 - u[i]; }, true);
  integrators::Arena arena(kernel);
  double changed_at = 0;
  integrate_on_host(arena, [&] {
    if (changed_at > 0 || arena.at(kernel.controls.step_finish) < 0.3) return;
    changed_at = arena.at(kernel.controls.step_finish);
    std::fill_n(&arena.at(kernel.model.states[0].variable), 50, 0.0);
  });
  expect_states(arena, -std::expm1(changed_at - 1));
}

}  // namespace
}  // namespace orrery::implicit
