// What is kept from one run for the next must never show in the results.

#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "orrery/session.hpp"

namespace orrery {
namespace {

constexpr const char* kModel =
    "DYNAMIC\n"
    "d/dt x = v\n"
    "d/dt v = u - gain[choice]*x - 0.1*v\n"
    "every period\n"
    "  u = -0.5*v\n"
    "  end\n"
    "OUT\n"
    "samples = samples + 1\n";

using Settings = std::map<std::string, std::string>;

std::string lines_of(const Settings& settings) {
  std::string text;
  for (const auto& [name, statement] : settings) text += statement + '\n';
  return text;
}

TEST(Reuse, ARunAfterAnyChangeOfSettingsEqualsAFirstRun) {
  const std::map<std::string, std::vector<std::string>> choices = {
      {"TMAX", {"TMAX = 1", "TMAX = 2"}},
      {"NN", {"NN = 3", "NN = 11"}},
      {"DT", {"DT = 0.01", "DT = 0.025"}},
      {"ERMAX", {"ERMAX = 1e-4", "ERMAX = 1e-7"}},
      {"ERABS", {"ERABS = 1e-3", "ERABS = 1e-9"}},
      {"DTMAX", {"DTMAX = 0.02", "DTMAX = 1"}},
      {"rule", {"irule 2", "irule 3", "irule 4", "irule auto", "irule stiff", "irule 15"}},
      {"choice", {"choice = 1", "choice = 2"}},
      {"gain", {"gain[1] = 4", "gain[1] = 9"}},
      {"period", {"period = 0.1", "period = 0.3"}},
  };
  const std::string declarations = "ARRAY gain[2] | gain[2] = 1\n";
  const std::string start = "t = 0 | x = 1 | v = 0 | u = 0 | samples = 0 | drun";
  Settings settings;
  for (const auto& [name, statements] : choices) {
    if (name != "ERABS" && name != "DTMAX") settings[name] = statements[0];
  }
  const auto first_run = [&] {
    Session session = Session::from_text(declarations + lines_of(settings) + start + '\n' + kModel,
                                         {.engine = Engine::Interpret});
    session.run();
    return session;
  };

  Session used = first_run();
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int trial = 0; trial < 60; ++trial) {
    const auto& [name, statements] = *std::next(choices.begin(), random() % choices.size());
    used.execute("reset");
    used.execute(settings[name] = statements[random() % statements.size()]);
    used.execute(start);
    const Session fresh = first_run();
    for (const char* result : {"x", "v", "u", "samples", "t"})
      ASSERT_EQ(used.get(result), fresh.get(result)) << result << " with\n" << lines_of(settings);
  }
}

TEST(Reuse, ScalarsPastTheFlatArrayWorkLikeTheRest) {
  std::string text;
  for (int i = 0; i < 9000; ++i) text += "unused" + std::to_string(i) + " = 0\n";
  Session session = Session::from_text(text + "k = 2 | x = 1 | ERMAX = 1e-10\nDYNAMIC\nd/dt x = -k*x\n");
  session.step(0.5);
  session.set("k", 1);
  session.step(0.5);
  EXPECT_NEAR(session.get("x"), std::exp(-1.5), 1e-9);
}

/// x follows cos(t) closely, with n copies of the state.
Session stiff_tracker(int states) {
  Session session = Session::from_text("STATE x[" + std::to_string(states) +
                                       "] | level = 0 | Vector x = 1 | TMAX = 10 | NN = 2\nDYNAMIC\n"
                                       "Vectr d/dt x = -1e5*(x - level - cos(t)) - sin(t)\n");
  session.start();
  return session;
}

class StiffSteps : public ::testing::TestWithParam<int> {};

TEST_P(StiffSteps, FollowAJumpOfTheInput) {
  Session session = stiff_tracker(GetParam());
  for (int i = 0; i < 20; ++i) {
    const double level = std::floor(i / 5.0);
    session.set("level", level);
    session.step(0.1);
    ASSERT_NEAR(session.variable("x").values[0], level + std::cos(session.get("t")), 1e-4);
  }
}

TEST_P(StiffSteps, GiveTheSameBitsAfterARestore) {
  Session original = stiff_tracker(GetParam());
  for (int i = 0; i < 5; ++i) original.step(0.1);
  const Snapshot snapshot = original.snapshot();
  const auto go_on = [](Session& session) {
    for (int i = 0; i < 5; ++i) session.step(0.1);
    return session.variable("x").values[0];
  };
  const double expected = go_on(original);
  Session copy = stiff_tracker(GetParam());
  for (Session* session : {&original, &copy}) {
    session->restore(snapshot);
    EXPECT_EQ(go_on(*session), expected);
  }
}

INSTANTIATE_TEST_SUITE_P(OfEachSolver, StiffSteps, ::testing::Values(2, 30, 60));

TEST(ShowIr, NamesEachStageOnceForManyRuns) {
  std::vector<std::string> stages;
  std::string equations;
  Options options;
  options.callbacks.show_ir = [&](std::string_view stage, std::string_view text) {
    if (stages.empty()) equations = text;
    stages.emplace_back(stage);
  };
  Session session = Session::from_text(
      "k = 2 | x = 1 | TMAX = 1 | irule 3 | drun | drun\nDYNAMIC\nd/dt x = k*x\n", options);
  session.run();
  session.set_parameter("k", 3);
  session.run();
  EXPECT_THAT(stages, ::testing::ElementsAre("frontend", "passes", "code"));
  EXPECT_THAT(equations, ::testing::HasSubstr(" = Multiply(k, x)\n"));
}

}  // namespace
}  // namespace orrery
