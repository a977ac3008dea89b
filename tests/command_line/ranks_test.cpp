// Real ranks on this machine, which talk through shared memory.

#ifdef ORRERY_MPIEXEC

#include <gmock/gmock.h>

#include "process.hpp"

namespace orrery::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kStudy = R"(n = 1000 | TMAX = 3 | NN = 81 | irule auto | u = 0
STATE p[1] + q[2] = s
REPLICATE n
  k = 1 + 0.5*ran() | x = 1 + replica/n
  end
x[n] = 5 | v = 0.25 | q[2] = 1
drun
write mean(x), sd(x), quantile(x, 0.3), x[n], q[n, 2], max(x), size(x), histogram(x, -1, 0)
a = covariance(x, k) | b = mean(x*k) | c = sum((x - mean(x))^2) | d = density(x, 0) | e = quantile(k^2, 0.9)
reset
f = sum(x)
Vector v = x/10
drun
write TABLE 'final.csv' = k, x
TABLE 'final.csv' = k2, x2
g = covariance(x2, x)
histogram x
DYNAMIC
d/dt x = v | d/dt v = u - k*x
Vectr d/dt s = -k*s
when x < -1.7
  term
  end
OUT
m = mean(x) | u = 0.1*(m - x) + 0.01*gauss() | top = quantile(x, 0.9)
dispt x, top
)";

class Ranks : public ::testing::Test {
 protected:
  Outcome launch(int ranks, std::vector<std::string> options = {}, const std::string& input = {}) {
    options.insert(options.begin(), {"run", "p.src"});
    return Process(folder, options, Process::Output::Pipe, input,
                   ranks > 1 ? mpi_launcher(ranks) : std::vector<std::string>())
        .finish();
  }

  std::vector<std::string> results(int ranks, const std::string& threads, const std::string& replicas) {
    const Outcome outcome =
        launch(ranks, {"--threads", threads, "--set", "n=" + replicas, "--vars", "v.json", "--csv", "h.csv"});
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    std::vector<std::string> texts = {outcome.output};
    for (const char* name : {"v.json", "h.csv", "final.csv"}) {
      texts.push_back(folder.read(name));
      EXPECT_TRUE(std::filesystem::remove(folder / name)) << name;
    }
    return texts;
  }

  /// The same error as in one process, and only once.
  void expect_error(const std::string& program, const std::string& message) {
    folder.write("p.src", program);
    const Outcome outcome = launch(3);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors, HasSubstr(message));
    EXPECT_THAT(outcome.errors, HasSubstr(launch(1).errors));
    EXPECT_EQ(outcome.errors.find(message), outcome.errors.rfind(message));
  }

  Folder folder;
};

TEST_F(Ranks, GiveTheSameBits) {
  folder.write("p.src", kStudy);
  const std::vector<std::string> expected = results(1, "1", "1000");
  EXPECT_TRUE(results(1, "2", "1000") == expected);
  EXPECT_TRUE(results(1, "5", "1000") == expected);
  EXPECT_TRUE(results(2, "1", "1000") == expected);
  EXPECT_TRUE(results(3, "2", "1000") == expected);
}

TEST_F(Ranks, CollectTheRowsOfOneTable) {
  folder.write("p.src", R"(n = 300 | TMAX = 3
ARRAY ID[2*n], T[2*n], seen[2*n]
for i = 1 to 2*n | ID[i] = mod(i, n) + 1 | T[i] = i/n | next
REPLICATE n
  subject = n + 1 - replica | x = replica
  end
drun
write TABLE 'final.csv' = seen
DYNAMIC
d/dt x = -x
at T row k where ID[k] = subject
  seen[k] = x
  end
dispt x
)");
  EXPECT_TRUE(results(3, "2", "300") == results(1, "1", "300"));
}

TEST_F(Ranks, MayOutnumberTheReplicas) {
  folder.write("p.src", kStudy);
  EXPECT_EQ(results(3, "1", "2"), results(1, "1", "2"));
}

TEST_F(Ranks, NameTheFirstReplicaThatFails) {
  expect_error(
      "TMAX = 1\nREPLICATE 400\nx = 2*(replica = 70 or replica = 200)\nend\ndrun\nDYNAMIC\nd/dt x = x^2",
      "in replica 70");
}

TEST_F(Ranks, AllEndWhenOneFailsAlone) {
  expect_error("REPLICATE 400\nx = replica\nend\ny = mean(1/(x - 70))", "is not finite");
  expect_error("REPLICATE 400\nx = replica\nend\nconnect 'no/such.dat' as output 2\ny = mean(x)",
               "create the folder");
}

TEST_F(Ranks, LeaveTheKeyboardAndTheShellToTheFirst) {
  folder.write("p.src", "input n\nREPLICATE n\nx = replica\nend\nsh echo once >> log\nwrite sum(x)");
  EXPECT_EQ(launch(2, {"--allow-shell"}, "200\n").output, "20100\n");
  EXPECT_EQ(folder.read("log"), "once\n");
}

}  // namespace
}  // namespace orrery::testing

#endif
