// A replica must do what the same model does in a single run.

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "../support/folder.hpp"
#include "orrery/session.hpp"

namespace orrery {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;

const std::filesystem::path kModels = ORRERY_SOURCE_DIR "/tests/api/replicas";

Session run(const std::string& text, Options options = {}) {
  Session session = Session::from_text(text, std::move(options));
  EXPECT_EQ(session.run(), Status::Finished);
  return session;
}

std::vector<double> values(const Session& session, const std::string& name) {
  const std::span<const double> all = session.variable(name).values;
  return {all.begin(), all.end()};
}

std::vector<std::string> model_names() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(kModels)) names.push_back(file.path().stem());
  std::ranges::sort(names);
  return names;
}

/// Each model has a line `k = 1`, which the test replaces.
class EachFeature : public ::testing::TestWithParam<std::string> {
 protected:
  static std::string with(const std::string& line) {
    std::string text = testing::read_file(kModels / (GetParam() + ".src"));
    return text.replace(text.find("\nk = 1\n") + 1, 5, line);
  }

  const std::string ensemble = with("REPLICATE 200\nk = 1 + replica/200\nend");
};

TEST_P(EachFeature, ReplicasEqualSingleRuns) {
  // For a single run, `auto` may choose another explicit rule.
  const double tolerance = ensemble.starts_with("irule auto") ? 1e-5 : 0;
  const Session all = run(ensemble);
  for (const std::size_t replica : {1, 70, 200}) {
    const Session single = run(with("k = 1 + " + std::to_string(replica) + "/200"));
    for (const Variable& expected : single.variables()) {
      if (expected.name == "t" || expected.name == "DT") continue;
      const Variable found = all.variable(expected.name);
      const std::size_t size = expected.values.size();
      const auto own = found.values.subspan(found.values.size() > size ? (replica - 1) * size : 0, size);
      EXPECT_THAT(std::vector(own.begin(), own.end()),
                  Pointwise(DoubleNear(tolerance), values(single, expected.name)))
          << expected.name << replica;
    }
  }
}

TEST_P(EachFeature, ThreadsLeaveNoTrace) {
  const Session alone = run(ensemble, {.threads = 1});
  const Session shared = run(ensemble, {.threads = 5});
  for (const Variable& variable : alone.variables())
    EXPECT_EQ(values(shared, variable.name), values(alone, variable.name)) << variable.name;
}

INSTANTIATE_TEST_SUITE_P(Replication, EachFeature, ::testing::ValuesIn(model_names()), [](const auto& test) {
  std::string name = test.param;
  std::ranges::replace(name, '-', '_');
  return name;
});

TEST(Replication, KeepsHistoriesOverManyLegsWhileReplicasEnd) {
  // Replica i follows x = t until x = i/100.
  const Session session =
      run("irule rk5 | TMAX = 4 | NN = 401\nREPLICATE 300\nlast = replica/100 - 0.005\nend\ndrun\n"
          "DYNAMIC\nd/dt x = 1\nterm x - last\nOUT\nm = mean(x) | q = quantile(x, 0.5) | low = min(x)\ndispt "
          "m, q, low",
          {.histories = true});
  const History& history = session.histories().at(0);
  ASSERT_GE(history["t"].size(), 300);
  for (std::size_t row = 0; row < history["t"].size(); ++row) {
    const double t = history["t"][row];
    double total = 0;
    for (int i = 1; i <= 300; ++i) total += std::min(t, i / 100.0 - 0.005);
    EXPECT_NEAR(history["m"][row], total / 300, 1e-9) << t;
    EXPECT_NEAR(history["q"][row], (std::min(t, 1.495) + std::min(t, 1.505)) / 2, 1e-9) << t;
    EXPECT_NEAR(history["low"][row], std::min(t, 0.005), 1e-9) << t;
  }
  EXPECT_NEAR(session.get("t"), 2.995, 1e-9);
}

TEST(Replication, FeedsChainedStatisticsBack) {
  const Session session =
      run("NN = 5\nREPLICATE 150\nx = replica^2\nend\ndrun\n"
          "DYNAMIC\nOUT\nd = x - mean(x)\nz = d/sqrt(mean(d^2))\nx = z^2 + max(z)");
  std::vector<double> x(150);
  std::iota(x.begin(), x.end(), 1.0);
  for (double& value : x) value *= value;
  for (int pass = 0; pass < 5; ++pass) {
    const double mean = std::reduce(x.begin(), x.end()) / 150;
    for (double& value : x) value -= mean;
    const double spread = std::sqrt(std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / 150);
    const double top = std::ranges::max(x) / spread;
    for (double& value : x) value = std::pow(value / spread, 2) + top;
  }
  EXPECT_THAT(values(session, "x"), Pointwise(DoubleNear(1e-9), x));
}

TEST(Replication, GivesAReplicaTheSameNoiseInAnyEnsemble) {
  const auto first = [](const std::string& count) {
    std::vector<double> x = values(run("irule 2 | DT = 0.01 | TMAX = 1 | NN = 11\nREPLICATE " + count +
                                       "\nx = gauss()\nend\ndrun\nDYNAMIC\nd/dt x = white() - x"),
                                   "x");
    x.resize(3);
    return x;
  };
  EXPECT_EQ(first("3"), first("1000"));
  EXPECT_NE(first("3")[0], first("3")[1]);
}

TEST(Replication, ChangesItsCount) {
  const std::string start = "irule 2 | DT = 0.5 | TMAX = 1 | NN = 3\nREPLICATE 3\nx = replica\nend\ndrun\n";
  const std::string ramp = "\nDYNAMIC\nd/dt x = 10";
  EXPECT_EQ(run(start + "REPLICATE 0\nend\ndrun" + ramp).get("x"), 21);
  EXPECT_THAT(values(run(start + "REPLICATE 2\nx = x + replica\nend\ndrun" + ramp), "x"),
              ElementsAre(22, 23));
  EXPECT_THAT(values(run(start + "reset" + ramp), "x"), ElementsAre(1, 2, 3));
  EXPECT_THAT(values(run(start + "REPLICATE 5\nend\nreset" + ramp), "x"), Each(1));
}

TEST(Replication, ResumesAPausedRun) {
  const std::string text =
      "irule rk5 | TMAX = 20 | NN = 501\nREPLICATE 200\nx = replica/100\nend\ndrun\n"
      "DYNAMIC\nd/dt x = v | d/dt v = -sin(x)\ndispt x";
  int pauses = 0;
  std::optional<Session> session;
  const auto pause = [&](double /*time*/, double /*done*/) { session->interrupt(); };
  session = Session::from_text(text, {.histories = true, .callbacks = {.progress = pause}});
  for (Status status = session->run(); status == Status::Paused; status = session->go()) ++pauses;
  const Session whole = run(text, {.histories = true});
  EXPECT_GE(pauses, 7);
  EXPECT_EQ(values(*session, "x"), values(whole, "x"));
  EXPECT_EQ(session->histories().at(0).columns, whole.histories().at(0).columns);
}

TEST(Replication, ResumesReplicasThatWerePausedWhileSteppedAlone) {
  std::optional<Session> session;
  const auto pause = [&](double /*time*/, double /*done*/) { session->interrupt(); };
  session = Session::from_text(
      "TMAX = 10\nREPLICATE 20\nx = 0.5\nend\ndrun\nDYNAMIC\ng = 0.5 - swtch(x^2 + y^2 - 1)\n"
      "d/dt x = g*x - y | d/dt y = g*y + x",
      {.threads = 1, .callbacks = {.progress = pause}});
  for (Status status = session->run(); status == Status::Paused;) status = session->go();
  EXPECT_THAT(values(*session, "x"), Each(::testing::DoubleNear(std::cos(10), 1e-4)));
}

TEST(Replication, KeepsLanesBusyWhenReplicasDiffer) {
  const Session session =
      run("irule rk5 | TMAX = 1 | NN = 11\nREPLICATE 4000\nw = 2*100^((ran() + 1)/2) | x = 1\nend\ndrun\n"
          "DYNAMIC\nd/dt x = w*v | d/dt v = -w*x\ndispt x",
          {.threads = 1});
  EXPECT_GT(session.statistics().busy_lanes, 0.8);
}

TEST(Replication, ExplainsWhatCannotDiffer) {
  EXPECT_THAT([] { run("REPLICATE 2\nDT = 0.1/replica\nend"); },
              ThrowsMessage<Error>(HasSubstr("the same DT")));
}

// Higher replicas blow up sooner, and those below `first` never do. From x = 1, the rule overflows in 103
// steps.
TEST(Replication, NamesTheLowestReplicaThatFailsAndItsOwnTime) {
  const auto message_of = [](const std::string& setup, Engine engine) -> std::string {
    try {
      run("irule 3 | TMAX = 2 | NN = 3 | DT = 0.01\n" + setup + "\ndrun\nDYNAMIC\nd/dt x = x*x",
          {.engine = engine});
    } catch (const Error& error) {
      const std::string text = error.what();
      const std::size_t start = text.find("at t = ");
      return text.substr(start, text.find_first_of(",\n", start) - start);
    }
    return "";
  };
  for (const int first : {1, 2, 13, 64, 70}) {
    const std::string number = std::to_string(first);
    const std::string setup =
        "REPLICATE 100\nx = (replica >= " + number + ")*(1 + replica - " + number + ")\nend";
    for (const Engine engine : {Engine::Interpret, Engine::Auto})
      EXPECT_EQ(message_of(setup, engine), "at t = 1.03 in replica " + number);
  }
}

TEST(Replication, WarnsOfAValueThatIsNotFinite) {
  std::string warnings;
  run("NN = 2\nREPLICATE 100\nk = replica - 70\nend\ndrun\nDYNAMIC\ny = 1/k",
      {.callbacks = {.warn = [&](std::string_view text) { warnings += text; }}});
  EXPECT_THAT(warnings, HasSubstr("'y' is not finite"));
}

}  // namespace
}  // namespace orrery
