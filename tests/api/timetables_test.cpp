// `at` sections, against the closed form of doses that decay.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "warned_run.hpp"

namespace orrery::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pointwise;

constexpr int kSubjects = 70;
constexpr double kEnd = 4;

std::vector<double> values(const Session& session, const char* name) {
  const std::span<const double> all = session.variable(name).values;
  return {all.begin(), all.end()};
}

/// Subjects' rows in turn, or mixed. Times repeat, and fall on, before and after both ends of the run.
struct Study {
  explicit Study(unsigned seed) {
    std::mt19937 random(seed);
    for (int row = 0; row < 6 * kSubjects; ++row) {
      const auto eighths = static_cast<double>(random() % 37) - 2;
      times.push_back(random() % 2 == 0 ? eighths / 8
                                        : eighths / 8 + 1e-3 * static_cast<double>(random() % 100));
      ids.push_back(static_cast<double>(1 + random() % kSubjects));
      amounts.push_back(static_cast<double>(random() % 3));
    }
    if (seed % 2 == 0) {
      std::ranges::sort(times);
      return;
    }
    std::ranges::sort(ids);
    for (auto first = ids.begin(); first != ids.end();) {
      const auto last = std::upper_bound(first, ids.end(), *first);
      std::sort(times.begin() + (first - ids.begin()), times.begin() + (last - ids.begin()));
      first = last;
    }
  }

  [[nodiscard]] std::string declarations() const {
    std::string text = fmt::format("ARRAY ID[{0}], T[{0}], AMT[{0}], level[{0}], visits[{0}]\n", ids.size());
    for (const auto* column : {&ids, &times, &amounts})
      text += fmt::format("data {}\n", fmt::join(*column, ", "));
    return text + "read ID, T, AMT\n";
  }

  /// At each row's time, after all doses of that instant. Subject n clears the drug at the rate 1 + n/100.
  [[nodiscard]] std::vector<double> levels() const {
    std::vector<double> levels(ids.size());
    for (std::size_t row = 0; row < ids.size(); ++row) {
      for (std::size_t dose = 0; dose < ids.size() && times[row] <= kEnd; ++dose) {
        if (ids[dose] != ids[row] || times[dose] < 0 || times[dose] > times[row]) continue;
        levels[row] += amounts[dose] * std::exp((1 + ids[row] / 100) * (times[dose] - times[row]));
      }
    }
    return levels;
  }
  [[nodiscard]] std::vector<double> visits() const {
    std::vector<double> counts(times.size());
    std::ranges::transform(times, counts.begin(),
                           [](double time) { return time >= 0 && time <= kEnd ? 1 : 0; });
    return counts;
  }

  std::vector<double> ids;
  std::vector<double> times;
  std::vector<double> amounts;
};

std::string equations(const std::string& subject, const std::string& rest = "") {
  return fmt::format(
      "DYNAMIC\nd/dt x = -(1 + {0}/100)*x\n"
      "at T row k where ID[k] = {0} and AMT[k] > 0\nx = x + AMT[k]\nend\n"
      "at T row k where ID = {0}\nlevel[k] = x | visits[k] = visits[k] + 1\nend\n{1}\n",
      subject, rest);
}

class Timetables : public ::testing::TestWithParam<std::string> {
 protected:
  static void expect_closed_form(const Study& study, const Session& session) {
    EXPECT_THAT(values(session, "level"), Pointwise(DoubleNear(2e-3), study.levels()));
    EXPECT_EQ(values(session, "visits"), study.visits());
  }
  static std::string start(const Study& study) {
    return fmt::format("{}{}\nREPLICATE {}\nx = 0\nend\n", study.declarations(), GetParam(), kSubjects);
  }
};

INSTANTIATE_TEST_SUITE_P(Rules, Timetables,
                         ::testing::Values("", "DT = 0.008 | NN = 2", "irule 3 | DT = 0.03 | NN = 2",
                                           "irule 4 | ERMAX = 1e-7", "irule rk8", "irule stiff",
                                           "irule 11 | ERMAX = 1e-7", "irule 15 | ERMAX = 1e-7"));

TEST_P(Timetables, GiveEachSubjectItsOwnRowsOnEveryEngine) {
  for (const unsigned seed : {0, 1}) {
    const Study study(seed);
    const std::string text = start(study) + "TMAX = 4 | drun\n" + equations("replica", "dispt x");
    Session interpreted = Session::from_text(text, {.engine = Engine::Interpret, .threads = 1});
    Session compiled = Session::from_text(text, {.engine = Engine::Compile, .threads = 3});
    for (Session* session : {&interpreted, &compiled}) session->run();
    expect_closed_form(study, interpreted);
    EXPECT_EQ(values(interpreted, "level"), values(compiled, "level"));
  }
}

TEST_P(Timetables, ChooseAgainAtEachRun) {
  const Study study(2);
  const WarnedRun run(fmt::format("{}{}\nTMAX = 4\nfor n = 1 to {}\nt = 0 | x = 0 | drun\nnext\n{}",
                                  study.declarations(), GetParam(), kSubjects, equations("n")));
  expect_closed_form(study, run.session);
}

TEST_P(Timetables, RunEachRowOnceHoweverTheRunIsCut) {
  const Study study(3);
  for (const char* runs :
       {"TMAX = 0.125\nfor i = 1 to 32\ndrun\nnext\n", "TMAX = 0.1\nfor i = 1 to 40\ndrun\nnext\n",
        "TMAX = 2 | drun | drun | reset | drun\n", "TMAX = 2 | drun\nREPLICATE 70\nother = 1\nend\ndrun\n"}) {
    SCOPED_TRACE(runs);
    expect_closed_form(study, WarnedRun(start(study) + runs + equations("replica")).session);
  }
}

TEST_P(Timetables, FollowStepsAndSnapshots) {
  const Study study(4);
  Session session = Session::from_text(start(study) + "TMAX = 4\n" + equations("replica"));
  session.start();
  session.step(1);
  const Snapshot early = session.snapshot();
  session.step(2);
  session.restore(early);
  for (int i = 0; i < 6; ++i) session.step(0.5);
  expect_closed_form(study, session);
}

TEST_P(Timetables, LeaveNoTraceOfRehearsals) {
  const Study study(5);
  const WarnedRun run(start(study) + "NN = 9 | TMAX = 4 | drun\n" +
                      equations("replica", "OUT\ngap = x - mean(x)"));
  expect_closed_form(study, run.session);
}

TEST(Where, ChoosesWhatTryingEveryRowWould) {
  using Test = std::function<bool(double id, double amount, double row, double replica)>;
  const std::vector<std::pair<const char*, Test>> conditions = {
      {"replica = ID[k]", [](double id, double, double, double n) { return id == n; }},
      {"ID[k] = twin", [](double id, double, double, double n) { return id == 71 - n; }},
      {"ID[k] = ID[replica]", nullptr},
      {"(ID = replica or ID = 3 or AMT = 2) and AMT > 0",
       [](double id, double a, double, double n) { return (id == n || id == 3 || a == 2) && a > 0; }},
      {"k > 5*replica and 5*replica + 7 >= k",
       [](double, double, double k, double n) { return k > 5 * n && k <= 5 * n + 7; }},
      {"ID < replica and replica < 9", [](double id, double, double, double n) { return id < n && n < 9; }},
      {"mod(k, replica) = 1", [](double, double, double k, double n) { return std::fmod(k, n) == 1; }},
      {"not ID <> replica", [](double id, double, double, double n) { return id == n; }},
      {"ID = max(ID) - replica", [](double id, double, double, double n) { return id == kSubjects - n; }}};
  const Study study(6);
  for (const auto& [condition, test] : conditions) {
    const WarnedRun run(
        fmt::format("{}REPLICATE {}\ntwin = 71 - replica | code = 0\nend\nt = -1 | TMAX = 6 | drun\nDYNAMIC\n"
                    "at T row k where {}\ncode = mod(31*code + k, 1000003)\nend\n",
                    study.declarations(), kSubjects, condition));
    std::vector<double> codes(kSubjects);
    for (int n = 1; n <= kSubjects; ++n) {
      for (std::size_t i = 0; i < study.ids.size(); ++i) {
        const auto row = static_cast<double>(i + 1);
        if (test ? test(study.ids[i], study.amounts[i], row, n) : study.ids[i] == study.ids[n - 1])
          codes[n - 1] = std::fmod(31 * codes[n - 1] + row, 1000003);
      }
    }
    EXPECT_EQ(run.values("code"), codes) << condition;
  }
}

TEST(Where, FollowsArraysThatTheHostChanges) {
  Session session = Session::from_text(
      "ARRAY T[2], who[2], seen[2]\ndata 1, 2, 1, 2 | read T, who\nREPLICATE 2\nend\nTMAX = 3\nDYNAMIC\n"
      "at T row k where who[k] = replica or who[k] = 0\nseen[k] = 10*replica + t\nend\n");
  session.start();
  session.step(1.5);
  EXPECT_THAT(values(session, "seen"), ElementsAre(11, 0));
  // Both replicas now assign the second element, so each needs an array of its own.
  session.set("who", std::array{1.0, 0.0});
  session.step(1.5);
  EXPECT_THAT(values(session, "seen"), ElementsAre(11, 12, 11, 22));
}

TEST(StaleLines, AreNamedOnlyIfWhatIsVariedHasNoEffect) {
  const auto warnings = [](const std::string& script, const std::string& rate) {
    return *WarnedRun("CL = 2 | V = 4 | TMAX = 1\n" + script + "\nDYNAMIC\nd/dt x = 1 - " + rate + "*x\n")
                .warnings;
  };
  const auto says = [](const char* text) { return ElementsAre(::testing::ContainsRegex(text)); };
  const std::string study = "REPLICATE 3\nCL = replica\nend\n";
  const std::string fit = "minimize (x - 0.5)^2 over CL in [0.1, 20]\nreset\n";
  EXPECT_THAT(warnings("k = CL/V\n" + study + "drun\nm = mean(CL)", "k"),
              says(":2:.*'k'.*'CL'.*move line 2 "));
  EXPECT_THAT(warnings("solve k\nk*V = CL\nend\n" + study + "drun", "k"), says("move line 2 "));
  EXPECT_THAT(warnings("a = 2*CL\nk = a/V\n" + study + "drun", "k"), says("move lines 2, 3 "));
  EXPECT_THAT(warnings("k = CL/V\n" + fit + "drun\nend", "k"),
              ::testing::Contains(::testing::HasSubstr("`minimize` on line 3 varies 'CL' to no effect")));
  EXPECT_THAT(warnings("k = CL/V\n" + study + "drun", "(k + CL)"), IsEmpty());
  EXPECT_THAT(warnings("k = CL/V\nk = 1\n" + study + "drun", "k"), IsEmpty());
  EXPECT_THAT(warnings("k = CL/V\n" + study + "Vector CL = 2*CL\ndrun", "V"), IsEmpty());
  EXPECT_THAT(warnings("k = CL/V\n" + fit + "k = CL/V\ndrun\nend", "k"), IsEmpty());
  EXPECT_THAT(warnings("PROCEDURE rates\nk = CL/V\nend\n" + fit + "call rates\ndrun\nend", "k"), IsEmpty());
  EXPECT_THAT(warnings("FUNCTION f(a) = CL/a\nk = CL/V\n" + study + "drun", "(k + f(V))"), IsEmpty());
}

TEST(EquationsWithoutRun, AreSaidNotToHaveRun) {
  const std::string text = "TMAX = 1\nDYNAMIC\nd/dt x = 1\n";
  EXPECT_THAT(*WarnedRun(text).warnings, ElementsAre(::testing::HasSubstr("nothing ran")));
  EXPECT_THAT(*WarnedRun("TMAX = 1 | stability\n" + text).warnings, IsEmpty());
  Session stepped =
      Session::from_text(text, {.callbacks = {.warn = [](std::string_view) { ADD_FAILURE(); }}});
  stepped.start();
}

}  // namespace
}  // namespace orrery::testing
