// Replicas on an OpenCL device. The replicated cases, in cases_test.cpp, cover the language.

#include <gmock/gmock.h>

#include <csignal>
#include <sstream>

#include "../support/device.hpp"
#include "process.hpp"

namespace orrery::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using Words = std::vector<std::string>;

/// Statistics of every kind, some with missing values, in several batches.
constexpr const char* kStudy = R"(n = 1000 | irule 3 | TMAX = 3 | DT = 0.01 | NN = 151 | u = 0
TABLE 'gaps.csv' = gaps
STATE s[3]
REPLICATE n
  k = 1 + 0.5*ran() | x = 1 + replica/n | seen = gaps[mod(replica, 3) + 1] | s[2] = replica
  end
drun
DYNAMIC
d/dt x = v | d/dt v = u - k*x
Vectr d/dt s = -k*s
OUT
u = 0.1*gauss() | y = x + seen
a = sum(y) | b = variance(y) | c = covariance(y, v) | d = min(y) | e = max(v) | f = quantile(y, 0.9)
dispt x, a, b, c, d, e, f
)";

/// Robertson's reactions, and so many states more.
std::string stiff_model(int more) {
  return "STATE u[" + std::to_string(more) + R"(] | TMAX = 100 | NN = 11
REPLICATE 70
  a = 1 | k = 1e4*(1 + 0.5*ran())
  end
drun
DYNAMIC
d/dt a = -0.04*a + k*b*c
d/dt b = 0.04*a - k*b*c - 3e7*b^2
d/dt c = 3e7*b^2
Vectr d/dt u = a + 0.5*u{1} - u
OUT
m = mean(b)
dispt m
)";
}

class Devices : public ::testing::Test {
 protected:
  Devices() { folder.write("gaps.csv", "gaps\n1\nNA\n3\n"); }

  Outcome orrery(const Words& arguments, const Words& environment = {}, Words launcher = {}) {
    launcher.emplace_back("/usr/bin/env");
    launcher.insert(launcher.end(), environment.begin(), environment.end());
    return Process(folder, arguments, Process::Output::Pipe, {}, launcher).finish();
  }

  Outcome run(const std::string& program, const Words& environment = {}) {
    folder.write("p.src", program);
    return orrery({"run", "p.src", "--device", test_device()}, environment);
  }

  static Words lesser(Words settings) {
    settings.emplace_back("OPENCL_LAYERS=" ORRERY_LESSER_DEVICE);
    return settings;
  }

  /// Returns what the device's run printed on standard error.
  std::string expect_same_bits(const std::string& program, const Words& options = {},
                               const Words& environment = {}, const Words& launcher = {}) {
    folder.write("p.src", program);
    std::string errors;
    const auto results = [&](const std::string& device, const Words& how) {
      Words arguments = {"run",   "p.src", "--device", device,  "--vars", "v.json",
                         "--csv", "h.csv", "--plot",   "p.svg", "--stats"};
      arguments.insert(arguments.end(), options.begin(), options.end());
      const Outcome outcome = orrery(arguments, environment, how);
      EXPECT_EQ(outcome.status, 0) << outcome.errors;
      errors = outcome.errors;
      const std::size_t counts = errors.find("rule  ");
      return Words{folder.read("v.json"), folder.read("h.csv"), folder.read("p.svg"),
                   errors.substr(counts, errors.find("build  ") - counts)};
    };
    const Words expected = results("cpu", {});
    EXPECT_TRUE(results(test_device(), launcher) == expected);
    EXPECT_THAT(errors, HasSubstr("device        opencl:"));
    return errors;
  }

  /// The sum and the largest of one command's numbers in the layer's log.
  std::pair<std::size_t, std::size_t> logged(const std::string& command) {
    std::istringstream log(folder.read("log"));
    std::pair<std::size_t, std::size_t> found;
    std::string word;
    for (std::size_t size = 0; log >> word >> size;) {
      if (word == command) found = {found.first + size, std::max(found.second, size)};
    }
    return found;
  }

  Folder folder;
};

TEST_F(Devices, AreListed) {
  EXPECT_THAT(orrery({"devices"}).output, ContainsRegex("^cpu .*\nopencl:0 .*Portable Computing Language"));
  const Outcome none = orrery({"devices"}, {"OCL_ICD_VENDORS=" + folder.path().string()});
  EXPECT_EQ(none.status, 0);
  EXPECT_THAT(none.output, AllOf(HasSubstr("cpu"), Not(HasSubstr("opencl:"))));
  EXPECT_THAT(none.errors, HasSubstr("install your GPU's OpenCL driver"));
}

TEST_F(Devices, AreNotLoadedByPlainRuns) {
  folder.write("p.src", kStudy);
  EXPECT_THAT(orrery({"run", "p.src"}, {"LD_DEBUG=files"}).errors,
              AllOf(HasSubstr("libc.so"), Not(HasSubstr("OpenCL"))));
}

TEST_F(Devices, ThatCannotServeAreErrorsBeforeTheScriptStarts) {
  const auto expect_error = [&](const Words& environment, const std::string& message) {
    const Outcome outcome = run("write 'started'\n", environment);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.output, "");
    EXPECT_THAT(outcome.errors, HasSubstr(message));
  };
  expect_error({"OCL_ICD_VENDORS=" + folder.path().string()}, "OpenCL has no driver");
  expect_error(lesser({"LESSER_FLAW=doubles"}), "has no double precision");
  EXPECT_THAT(orrery({"devices"}, lesser({"LESSER_FLAW=doubles"})).output,
              HasSubstr("has no double precision"));
  folder.write("libOpenCL.so.1", "");
  expect_error({"LD_LIBRARY_PATH=" + folder.path().string()}, "OpenCL is not installed");
}

TEST_F(Devices, ThatWouldRoundOtherwiseAreRefused) {
  EXPECT_THAT(run(kStudy, lesser({"LESSER_FLAW=fuses"})).errors, HasSubstr("fuses products and sums"));
}

TEST_F(Devices, RefuseByNameWhatTheyCannotRun) {
  const std::string start =
      "TMAX = 1 | y = 0 | STATE u[1001]\nREPLICATE 5 | x = replica | end\ndrun\nDYNAMIC\nd/dt x = -y\n";
  EXPECT_THAT(run(start + "y = delayed(x, 0.1)\n").errors, ContainsRegex("p.src:6:5: error: .*`delayed`"));
  EXPECT_THAT(run("irule 15 | " + start).errors, ContainsRegex("p.src:4:1: error: .*Adams and BDF"));
  EXPECT_THAT(run("irule stiff | " + start + "Vectr d/dt u = x - u\n").errors,
              HasSubstr("up to 1,000 states"));
}

TEST_F(Devices, SayOnceThatASingleRunIsNotTheirs) {
  const Outcome outcome = run("TMAX = 1 | drun | TMAX = 2 | drun\nDYNAMIC\nd/dt x = 1\n");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("p.src:2:1: warning: this run is on the processor"));
  EXPECT_EQ(outcome.errors.find("warning"), outcome.errors.rfind("warning"));
}

TEST_F(Devices, ReduceStatisticsAsTheProcessorDoes) {
  // A part of a tile; and groups of two tiles, which chunks cut.
  for (const char* count : {"n=1", "n=45", "n=70001"})
    expect_same_bits(kStudy, {"--set", count, "--set", "DT=0.02"});
}

TEST_F(Devices, KeepReplicasBetweenBatches) {
  const std::string program =
      "irule 2 | TMAX = 1 | DT = 0.01 | NN = 51 | u = 0\nREPLICATE 40000 | x = ran() | end\ndrun\n"
      "DYNAMIC\nd/dt x = u - x\nOUT\nu = mean(x)\ndispt u\n";
  expect_same_bits(program, {}, lesser({"LESSER_LOG=log"}));
  // Each of the 100 passes would move more than this, were the replicas or their values sent for it.
  constexpr std::size_t kBytesOfX = 40000 * 8;
  EXPECT_THAT(logged("write").first, AllOf(::testing::Ge(kBytesOfX), ::testing::Lt(5 * kBytesOfX)));
  EXPECT_LT(logged("read").first, 20 * kBytesOfX);
}

TEST_F(Devices, RunMoreReplicasThanTheyHaveMemoryFor) {
  expect_same_bits(kStudy, {"--set", "n=5000"}, lesser({"LESSER_MEMORY=4000000", "LESSER_LOG=log"}));
  EXPECT_THAT(logged("launch").second, AllOf(::testing::Gt(0), ::testing::Lt(5000)));
  EXPECT_THAT(run(kStudy, lesser({"LESSER_MEMORY=100000"})).errors, HasSubstr("too little memory"));
}

TEST_F(Devices, TakeImplicitStepsOnceAModelTurnsStiff) {
  EXPECT_THAT(expect_same_bits(stiff_model(1)), AllOf(HasSubstr("then stiff"), Not(HasSubstr("warning"))));
}

TEST_F(Devices, TakeImplicitStepsOfSparseModelsByTables) {
  EXPECT_THAT(expect_same_bits("irule stiff\n" + stiff_model(40)), Not(HasSubstr("warning")));
}

TEST_F(Devices, SayWhenTheProcessorMustTakeImplicitSteps) {
  EXPECT_THAT(expect_same_bits(stiff_model(1001)),
              HasSubstr("warning: some replicas go on on the processor"));
}

TEST_F(Devices, NameTheFirstReplicaThatFails) {
  for (const std::string rule : {"3", "stiff"}) {
    const Outcome outcome = run("irule " + rule +
                                " | TMAX = 2 | DT = 0.01\n"
                                "REPLICATE 40000 | x = 0.1 + (replica = 30001) + 5*(replica = 39000) | end\n"
                                "drun\nDYNAMIC\nd/dt x = x^2\n");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors, HasSubstr("in replica 30001"));
    EXPECT_THAT(outcome.errors, ::testing::EndsWith(orrery({"run", "p.src"}).errors));
  }
}

TEST_F(Devices, ShowProgressAndStopOnCtrlC) {
  folder.write("p.src",
               "irule 2 | TMAX = 1e12 | DT = 1 | NN = 2\nREPLICATE 100 | end\ndrun\nDYNAMIC\nd/dt x = 1\n");
  Process process(folder, {"run", "p.src", "--device", test_device()}, Process::Output::Terminal);
  ASSERT_TRUE(process.await(" left"));
  process.signal(SIGINT);
  const Outcome outcome = process.finish();
  EXPECT_EQ(outcome.status, 130);
  EXPECT_THAT(outcome.output, HasSubstr("note: interrupted"));
}

#ifdef ORRERY_MPIEXEC
TEST_F(Devices, AreDealtToTheRanks) {
  const Words two = {"POCL_DEVICES=pthread pthread"};
  // With 65 replicas the third rank has none.
  for (const char* count : {"n=1000", "n=65"})
    EXPECT_THAT(expect_same_bits(kStudy, {"--set", count}, two, mpi_launcher(3)),
                ContainsRegex("opencl:[0-9]+,[0-9]+ "));
}
#endif

}  // namespace
}  // namespace orrery::testing
