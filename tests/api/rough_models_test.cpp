// Long steps under error control must follow a model with switches, corners, limits and delays, just as a
// plain rule does in a great many short ones.

#include <gmock/gmock.h>

#include "random_programs.hpp"

namespace orrery::testing {
namespace {

constexpr unsigned kModels = 40;

/// Two states that decay. At most one surface slides, since the motion on several need not be unique.
class RoughModel {
 public:
  explicit RoughModel(unsigned seed) : random_(seed) {}

  std::string write() {
    const std::string limit =
        pick({"", "x = sat(x)", "x = 0.4*sat(x/0.4)", "y = lim(y)", "x = min(x, 0.3 + y)",
              "x = min(x, 0.2 + Step(#))", "y = clamp(y, -1, 0.5*sin(#*t))", "y = y*(1 - Pulse(#, #))"});
    const std::string relay = pick({"0", limit.starts_with('x') ? "x > 0" : "sgn(x - 0.1)",
                                    limit.starts_with('x') ? "0" : "sgn(x - 0.2*Triangle(3*#))",
                                    "2*(x > 0.1)", "comp(x + 0.3*sin(t), -0.5, 1)"});
    const std::string rates = fmt::format(
        "angle = mod(angle, 2*PI)\nu = {}\nd/dt angle = {}\nd/dt x = {} - x - u + {}\nd/dt y = {} - y + {}\n"
        "d/dt effort = u^2 + {}\n{}",
        relay, pick({"3*#", "-3*#"}), source(), term("y"), source(), term("x"), term("x"),
        pick({"", "every 0.7\nheld = -0.5*y\nend", "when y > 0.25\nheld = -0.3\nend"}));
    // A `when` above a limit would see the state pass it in every step.
    return numbered(random_() % 2 == 0 || rates.find("when") != std::string::npos ? limit + '\n' + rates
                                                                                  : rates + '\n' + limit);
  }

 private:
  std::string pick(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }

  std::string source() { return pick({"#*sin(#*t)", "#*Square(2*#)", "#*cos(angle)", "held + # - 0.3*t"}); }

  std::string term(const std::string& state) {
    return fmt::format(fmt::runtime(pick({"0.5*{0}", "0.5*abs({0})", "lim({0} - 0.2)", "0.5*sat(3*{0})",
                                          "0.5*delayed({0}, #)", "9*lim(sin(9*angle) - 0.9)",
                                          "lim(1 - 9*abs({0} - 0.3))*0.1", "exp(-400*sin(t - #)^2)",
                                          "comp({0}, 0, 0.3*{0}^1.5)"})),
                       state);
  }

  /// Each # becomes a number of its own.
  std::string numbered(const std::string& text) {
    std::string result;
    for (const char c : text)
      result +=
          c == '#' ? fmt::format("{}", 0.5 + static_cast<double>(random_() % 1499) / 997) : std::string(1, c);
    return result;
  }

  std::mt19937 random_;
};

std::vector<double> results(const std::string& model, const std::string& runs, Engine engine) {
  Session session =
      Session::from_text(fmt::format("NN = 2 | held = 0 | x = -0.2 | y = 0\n{}\nDYNAMIC\n{}\n", runs, model),
                         {.engine = engine});
  EXPECT_NO_THROW(session.run()) << runs;
  return {session.get("x"), session.get("y"), session.get("effort")};
}

TEST(RandomPrograms, GiveTheSameInLongStepsAsInShortOnes) {
  for (const unsigned seed : chosen_seeds(kModels)) {
    const std::string model = RoughModel(seed).write();
    SCOPED_TRACE(fmt::format("number {}:\n{}", seed, model));
    const std::vector<double> expected =
        results(model, "irule 2 | TMAX = 6 | DT = 1e-5 | drun", Engine::Auto);
    for (const char* runs : {"TMAX = 6 | drun", "TMAX = 2 | drun | drun | drun",
                             "irule rk8 | TMAX = 6 | drun", "irule stiff | TMAX = 6 | drun"}) {
      EXPECT_THAT(results(model, runs, Engine::Interpret),
                  ::testing::Pointwise(::testing::DoubleNear(2e-3), expected))
          << runs;
    }
  }
}

}  // namespace
}  // namespace orrery::testing
