// Exported FMUs, against the simulator and against the rules of FMI 2.0.5.

#include "fmu.hpp"

#include <cmath>
#include <random>

#include "orrery/session.hpp"

namespace orrery::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

struct Case {
  const char* name;
  const char* script;  ///< It defines `B(u; x, y)`, which reads the variable `k`
};

const std::array kCases = {
    Case{"StiffWithEventsAndTicks", R"(
BLOCK B(u; x, y)
  x = Integral(push + kick - x + sin(3*t), 0.1)
  fast = Integral(1e6*(exp(-x) - fast), 0)
  y = fast + kick
  every 0.07
    push = PID(u - fast, k, 1, 0.01)
    end
  when x > 0.3
    kick = -t/10
    end
  end
TMAX = 5
)"},
    // The last bit of a loop depends on where its search starts, so the session takes no extra samples.
    Case{"MatricesTablesAndALoop", R"(
ARRAY A[5, 5], C[5], xs[3], ys[3]
for i = 1 to 5 | C[i] = 1/i | for j = 1 to 5 | A[i, j] = sin(i + 3*j)/3 - 2*(i = j) | next | next
data -1, 0, 2, 3, 1, 4 | read xs, ys
BLOCK B(u; x, y)
  x = StateSpace(k*u, A, C, C, 0, 0)
  y = cos(y)/2 + interp(x, xs, ys)
  end
TMAX = 5 | DT = 0.01 | ERMAX = 1e-7 | NN = 2
)"},
    Case{"Series",
         "BLOCK B(u; x, y)\n  x = Integral(y, 1)\n  y = Integral(u - k*sin(x), 0)\n  end\nTMAX = 5 | ERMAX = "
         "1e-12\n"},
    Case{"FixedSteps", R"(
BLOCK B(u; x, y)
  x = Integral(u - k*x + y, 0)
  when x > 0.1
    y = t
    end
  end
TMAX = 5 | DT = 0.003 | irule 3
)"},
};

class SameKernel : public ::testing::TestWithParam<Case> {};

TEST_P(SameKernel, AUnitHasTheBitsOfASessionThatTakesTheSameSteps) {
  const std::string program =
      "u = 0 | k = 2\n" + std::string(GetParam().script) + "drun\nDYNAMIC\nx, y = B(u)\n";
  const Fmu fmu(program);
  for (int seed = 0; seed < 5; ++seed) {
    std::mt19937_64 engine(seed);
    const auto between = [&](double low, double high) {
      return std::uniform_real_distribution(low, high)(engine);
    };
    Session session = Session::from_text(program);
    session.start();
    Unit unit(fmu);
    ASSERT_EQ(unit.initialise(), kOk);
    for (int i = 0; i < 40; ++i) {
      const char* name = i % 8 == 7 ? "k" : "u";
      const double value = between(0.5, 2);
      session.set(name, value);
      unit.set(name, value);
      const double span = between(0.001, 0.2);
      session.step(span);
      ASSERT_EQ(unit.step(span), kOk);
      ASSERT_EQ(unit.get("x"), session.get("x")) << "seed " << seed << ", step " << i;
      ASSERT_EQ(unit.get("y"), session.get("y")) << "seed " << seed << ", step " << i;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Fmu, SameKernel, ::testing::ValuesIn(kCases),
                         [](const auto& test) { return test.param.name; });

TEST(Fmu, TakesJumpsAtTheirCommunicationPoint) {
  const auto output_of = [](const std::string& equations, double later_k) {
    const Fmu fmu("k = 1 | ERMAX = 1e-9\nBLOCK B(u; y)\n" + equations + "\nend\n");
    Unit unit(fmu);
    unit.set("k", 2);
    unit.initialise();
    unit.step(0.5);
    unit.set("u", 5);
    unit.step(0.25);
    unit.set("k", later_k);
    unit.step(0.5);
    return unit.get("y");
  };
  EXPECT_NEAR(output_of("y = LowPassStep(u, k, 0)", 2), 5 * (1 - std::exp(-2 * 0.75)), 1e-14);
  EXPECT_NEAR(output_of("y = Integral(k*(held - y), 0)\nevery 0.5\nheld = u\nend", 4),
              5 * (1 - std::exp(-2 * 0.25 - 4 * 0.5)), 1e-8);
}

TEST(Fmu, KeepsTheImportersTime) {
  const Fmu fmu("BLOCK B(; step, square)\n  step = Step(100)\n  square = Square(2)\n  end\n");
  Unit unit(fmu);
  unit.initialise();
  for (int tenths = 1; tenths <= 2000; ++tenths) {
    unit.time = (tenths - 1) * 0.1;
    ASSERT_EQ(unit.step(0.1), kOk);
    ASSERT_EQ(unit.get("step"), tenths >= 1000 ? 1 : 0) << tenths;
    ASSERT_EQ(unit.get("square"), tenths % 20 < 10 ? 1 : -1) << tenths;
  }
}

TEST(Fmu, SlidesAndTakesSliversOfSteps) {
  // Friction stops the mass at t = 2, after 2 m.
  const Fmu fmu("BLOCK B(u; x)\n  v = Integral(u - sgn(v), 2)\n  x = Integral(v, 0)\n  end\nDT = 0.1\n");
  Unit unit(fmu);
  unit.initialise();
  for (const double span : {1.0, 3e-16, 1e-20, 1e-12, 2.0}) ASSERT_EQ(unit.step(span), kOk) << span;
  unit.set("u", 0.5);
  ASSERT_EQ(unit.step(1), kOk);
  EXPECT_NEAR(unit.get("x"), 2, 1e-6);
  unit.set("u", 3);
  ASSERT_EQ(unit.step(1), kOk);
  EXPECT_NEAR(unit.get("x"), 3, 1e-5);
}

TEST(Fmu, FailsWithTheSimulatorsMessage) {
  const std::string block = "BLOCK B(u, v; x, y)\n  x = Integral(u*x^2, 1)\n  y = y^2 + v\n  end\nTMAX = 2\n";
  const Fmu fmu(block, "100% #1.src");
  for (const std::string input : {"u", "v"}) {
    Session session = Session::from_text(block + "u = 0 | v = 0 | drun\nDYNAMIC\nx, y = B(u, v)\n");
    session.step(0.5);
    session.set(input, 1);
    Unit unit(fmu);
    unit.initialise();
    unit.step(0.5);
    void* state = nullptr;
    ASSERT_EQ(unit.call("fmi2GetFMUstate", &state), kOk);
    unit.set(input, 1);
    EXPECT_EQ(unit.step(1.5), kError);
    try {
      session.step(1.5);
      ADD_FAILURE();
    } catch (const Error& error) {
      EXPECT_THAT(unit.log, ElementsAre(AllOf(
                                StartsWith("unit logStatusError 100% ##1.src:" + std::to_string(error.line)),
                                HasSubstr(error.message), HasSubstr(error.hint))));
    }
    EXPECT_EQ(unit.step(1), kError);

    ASSERT_EQ(unit.call("fmi2SetFMUstate", state), kOk);
    unit.time = 0.5;
    EXPECT_EQ(unit.step(1.5), kOk);
    EXPECT_EQ(unit.get("x"), 1);
    EXPECT_EQ(unit.call("fmi2FreeFMUstate", &state), kOk);
    EXPECT_EQ(state, nullptr);
  }
}

TEST(Fmu, FollowsTheStandard) {
  const Fmu fmu(
      "top = 1e308*10 | period = 1\nBLOCK B(u; y)\n  y = min(sqrt(u), top) + held\n"
      "  every period\n    held = t\n    end\n  end\n");
  EXPECT_THAT(fmu.description,
              AllOf(HasSubstr(R"(start="INF")"), HasSubstr(R"(<Category name="logStatusError")")));
  const Unit stranger(fmu, "0123");
  EXPECT_EQ(stranger.instance, nullptr);
  EXPECT_THAT(stranger.log, ElementsAre(StartsWith("unit logStatusError the GUID")));

  Unit unit(fmu);
  EXPECT_EQ(unit.step(1), kError);
  ASSERT_EQ(unit.initialise(2, 5), kOk);
  EXPECT_EQ(unit.call("fmi2EnterInitializationMode"), kError);
  EXPECT_EQ(unit.call("fmi2FreeFMUstate", nullptr), kOk);
  double value = 0;
  for (const unsigned reference : {unit.reference("y"), 99U})
    EXPECT_EQ(unit.call("fmi2SetReal", &reference, std::size_t{1}, &value), kError);
  // Not forwards, not from the present time, and past the stop time.
  for (const auto [time, span] : {std::array{2.0, 0.0}, {3.0, 1.0}, {2.0, 4.0}})
    EXPECT_EQ(unit.call("fmi2DoStep", time, span, 1), kError);

  unit.log.clear();
  for (const char* query : {"fmi2GetStatus", "fmi2GetRealStatus", "fmi2GetIntegerStatus",
                            "fmi2GetBooleanStatus", "fmi2GetStringStatus"})
    EXPECT_EQ(unit.call(query, 0, &value), kDiscard);
  EXPECT_THAT(unit.log, IsEmpty());
  for (const char* category : {"logStatusDiscard", "logNothing"})
    unit.call("fmi2SetDebugLogging", 1, std::size_t{1}, &category);
  unit.call("fmi2GetStatus", 0, &value);
  EXPECT_THAT(unit.log,
              ElementsAre(HasSubstr("no log category 'logNothing'"), StartsWith("unit logStatusDiscard")));

  unit.set("u", -1);
  EXPECT_EQ(unit.step(1.5), kWarning);
  unit.set("u", 0);
  EXPECT_EQ(unit.get("y"), 3);
  unit.set("period", 0);
  EXPECT_EQ(unit.step(1), kError);
  EXPECT_THAT(unit.log.back(), AllOf(HasSubstr("p.src:4:"), HasSubstr("the period must be positive")));

  EXPECT_EQ(unit.call("fmi2Reset"), kOk);
  ASSERT_EQ(unit.initialise(), kOk);
  EXPECT_EQ(unit.get("period"), 1);
  EXPECT_EQ(unit.step(2.5), kOk);
  EXPECT_EQ(unit.call("fmi2Terminate"), kOk);
  EXPECT_EQ(unit.get("y"), 2);
  EXPECT_EQ(unit.step(1), kError);
}

}  // namespace
}  // namespace orrery::testing
