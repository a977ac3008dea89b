#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>

#include "orrery/session.hpp"

namespace orrery {
namespace {

Session finished(const std::string& program, Engine engine = Engine::Interpret) {
  Session session = Session::from_text(program, {.engine = engine});
  session.run();
  return session;
}

/// The largest error at the sampling points of a nonlinear problem that depends on time. Its solution is
/// x = exp(sin(t)) and y = exp(cos(t)).
double error_under(const std::string& rule, const std::string& settings) {
  return finished(fmt::format(R"(irule {} | TMAX = 4 | NN = 2 | x = 1 | y = exp(1) | worst = 0 | {}
drun
DYNAMIC
d/dt x = x*(ln(y) + cos(t))/2
d/dt y = -y*ln(x)
OUT
worst = max(worst, abs(x - exp(sin(t))) + abs(y - exp(cos(t))))
)",
                              rule, settings))
      .get("worst");
}

struct Order {
  const char* rule;
  double order;
  double step;
  int samples = 2;
};

// A huge tolerance leaves an adaptive rule's step to DTMAX.
void expect_order(const Order& expected) {
  const auto error = [&](double step) {
    return error_under(expected.rule, fmt::format("DT = {0} | DTMAX = {0} | ERMAX = 1e9 | NN = {1}", step,
                                                  expected.samples));
  };
  EXPECT_NEAR(std::log2(error(expected.step) / error(expected.step / 2)), expected.order,
              0.1 * expected.order)
      << "irule " << expected.rule;
}

TEST(Rules, ConvergeWithTheirOrder) {
  for (const Order& order : {Order{"1", 2, 0.01},
                             {"2", 1, 0.01},
                             {"3", 4, 0.02},
                             {"4", 4, 0.02},
                             {"5", 2, 0.01},
                             {"7", 2, 0.01},
                             {"8", 3, 0.01},
                             {"rk5", 5, 0.02},
                             {"rk8", 8, 0.25},
                             {"stiff", 5, 0.02}}) {
    expect_order(order);
  }
}

TEST(Rules, KeepTheirOrderBetweenSteps) {
  for (const Order& order : {Order{"rk5", 5, 0.02, 1999}, {"rk8", 8, 0.25, 1999}, {"stiff", 5, 0.02, 1999}})
    expect_order(order);
}

TEST(Rules, HaveErrorsInProportionToTheTolerance) {
  for (const char* rule : {"4", "7", "8", "9", "11", "13", "15", "rk5", "rk8", "stiff", "auto"}) {
    // The pairs of low order need very many steps for a fine tolerance.
    const int most_digits = rule == std::string("7") ? 7 : 10;
    for (int digits = 4; digits <= most_digits; digits += 3) {
      const double error = error_under(rule, fmt::format("NN = 14 | ERMAX = 1e-{}", digits));
      EXPECT_LT(error * std::pow(10, digits), 200) << "irule " << rule << ", " << digits << " digits";
    }
  }
}

TEST(Rules, DoNotWasteStepsOnAccuracyThatWasNotAskedFor) {
  for (const char* rule : {"11", "15", "rk5", "rk8", "stiff"}) {
    const auto error = [&](const char* tolerance) {
      return error_under(rule, fmt::format("DTMAX = 4 | ERMAX = {}", tolerance));
    };
    EXPECT_NEAR(std::log10(error("1e-5") / error("1e-11")), 6, 1.5) << "irule " << rule;
  }
}

TEST(Auto, HandsBackWhenTheStiffnessEnds) {
  const auto steps = [](const char* rule) {
    return static_cast<double>(finished(fmt::format(R"(irule {} | TMAX = 400 | NN = 2 | ERMAX = 1e-10 | x = 1
drun
DYNAMIC
d/dt z = 1e7*exp(-t)*(x - z)
d/dt x = -y | d/dt y = x
)",
                                                    rule))
                                   .statistics()
                                   .steps);
  };
  // The explicit rule alone would need over a million.
  EXPECT_LT(steps("auto"), 0.4 * steps("stiff"));
}

TEST(ImplicitRules, GiveTheSameBitsOnBothEngines) {
  for (const char* settings : {"irule stiff | n = 9", "irule 11 | n = 9", "irule auto | n = 301"}) {
    const std::string program = fmt::format(R"({} | TMAX = 1
STATE u[n]
drun | result = u[3] + x
DYNAMIC
DOT s = u*u
Vectr d/dt u = 1e4*(u{{-1}} - 2*u + u{{1}}) + 100*exp(-u*u)*sin(5*t)
d/dt x = tanh(s) - sqrt(1 + x^2)
)",
                                            settings);
    EXPECT_EQ(finished(program, Engine::Interpret).get("result"),
              finished(program, Engine::Compile).get("result"))
        << settings;
  }
}

TEST(ImplicitRules, FollowAModelThatIsCutIntoSeveralFunctions) {
  // Each state trails the one before it so closely that all are sin(t).
  std::string program = "irule stiff | TMAX = 1\ndrun\nDYNAMIC\nx0 = sin(t)\n";
  for (int i = 1; i <= 60; ++i)
    program += fmt::format("d/dt x{0} = 1e9*(sinh(x{1}) - sinh(x{0}))\n", i, i - 1);
  for (const Engine engine : {Engine::Interpret, Engine::Compile}) {
    Session session = finished(program, engine);
    EXPECT_NEAR(session.get("x60"), std::sin(1), 1e-6);
    EXPECT_LT(session.statistics().steps, 1000);
  }
}

// Under Euler's rule with DT = 1, the pole of x' = f(x) + 10 x is 11 + f'(x).
TEST(Differentiation, MatchesDifferenceQuotients) {
  for (const char* formula :
       {"abs(-x)",     "sqrt(x)",     "exp(x)",          "expm1(x)",          "ln(x)",      "log(x)",
        "sin(x)",      "cos(x)",      "tan(x)",          "asin(x)",           "acos(x)",    "atan(x)",
        "sinh(x)",     "cosh(x)",     "tanh(x)",         "atan2(x, 1 - x*x)", "x^2.5",      "2^x",
        "x^x",         "(-x)^3",      "x/(1 + x*x)",     "sinc(x)",           "sigmoid(x)", "mod(5*x, 1)",
        "min(x, x*x)", "max(x, x*x)", "comp(x, x, 3*x)", "deadz(4*x)",        "floor(x)",   "round(x)*x"}) {
    Session session = finished(fmt::format(R"(irule 2 | TMAX = 1 | NN = 2 | DT = 1
x = 0.3 + 1e-6 | above = {0}
x = 0.3 - 1e-6 | below = {0}
x = 0.3
stability
DYNAMIC
d/dt x = 10*x + {0}
)",
                                           formula));
    EXPECT_NEAR(session.get("RADIUS") - 11, (session.get("above") - session.get("below")) / 2e-6, 1e-8)
        << formula;
  }
}

TEST(Subscripts, GetOneWarningIfTheSegmentChangesThem) {
  std::vector<std::string> warnings;
  Session session = Session::from_text(
      "ARRAY u[9] | NN = 3 | i = 1\ndrun | drun\nDYNAMIC\ny = u[i]\ni = i + 1\n",
      {.callbacks = {.warn = [&](std::string_view text) { warnings.emplace_back(text); }}});
  session.run();
  EXPECT_THAT(warnings, ::testing::ElementsAre(::testing::HasSubstr("read only at the start of a run")));
}

TEST(LimitedState, RestsInLongSteps) {
  // A slide needs BDF, a fast decay needs the slope at the limit, and rule 15 has only BDF.
  for (const char* rest : {"drun\nDYNAMIC\nd/dt z = sin(t) - 2*swtch(z - 0.5)",
                           "drun\nDYNAMIC\nd/dt y = 1e6*(x - y)", "irule 15 | drun\nDYNAMIC"}) {
    const Session session =
        finished(fmt::format("TMAX = 8 | ERMAX = 1e-6\n{}\nx = lim(x)\nd/dt x = 1e4*(sin(t) - x)\n", rest));
    EXPECT_NEAR(session.get("x"), std::sin(8) - 1e-4 * std::cos(8), 1e-5) << rest;
    EXPECT_LT(session.statistics().steps, 2000) << rest;
  }
}

}  // namespace
}  // namespace orrery
