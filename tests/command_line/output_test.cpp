// Every writer, when it cannot write.

#include <gmock/gmock.h>

#include <csignal>

#include "process.hpp"

namespace orrery::testing {
namespace {

using ::testing::HasSubstr;

using Arguments = std::vector<std::string>;

class Output : public ::testing::Test {
 protected:
  Output() {
    folder.write("map.asc", "ncols 1\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n7\n");
    folder.write("model.src",
                 "BLOCK Lag(u; y)\ny = Integral(u - y, 0)\nend\n"
                 "TMAX = 1 | write 'hello' | drun\nDYNAMIC\nx = Lag(1)\ndispt x\n");
  }

  /// Runs the program as "$@" in a line of the shell.
  Outcome in_shell(const std::string& line, const Arguments& arguments, const std::string& input = {}) {
    return Process(folder, arguments, Process::Output::Pipe, input, {"/bin/sh", "-c", line, "sh"}).finish();
  }

  void expect_kept(const std::string& file, const Arguments& arguments, const std::string& input = {}) {
    SCOPED_TRACE(arguments.back() + input);
    folder.write(file, "earlier");
    const auto files = folder.file_count();
    const Outcome outcome = in_shell(R"(ulimit -f 0; exec "$@" 2>&1)", arguments, input);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.output, HasSubstr("File too large"));
    EXPECT_EQ(folder.read(file), "earlier");
    EXPECT_EQ(folder.file_count(), files);
  }

  Folder folder;
};

TEST_F(Output, NoRoomLeavesEarlierFilesWhole) {
#ifdef ORRERY_SANITIZED
  GTEST_SKIP() << "a sanitizer needs room for files of its own";
#endif
  for (const char* option : {"--csv", "--vars", "--plot", "--report"})
    expect_kept("out.svg", {"run", "model.src", option, "out.svg"});
  for (const char* option : {"--cpp", "--fmu"}) expect_kept("out", {"export", "model.src", option, "out"});
  for (const char* file : {"out.svg", "out.dot"}) expect_kept(file, {"diagram", "model.src", "-o", file});
  for (const std::string file : {"out.svg", "out.html", "out.json"})
    expect_kept(file, {"console"}, "run model.src\nexport " + file + "\n");
  for (const char* program : {"connect 'p.TIM' as output 2 | write #2, 1", "connect 'p.TIM' as output 1",
                              "ARRAY a[2] | write TABLE 'p.TIM' = a", "GRID a = 'map.asc' | GRID 'p.TIM' = a",
                              "drun\nDYNAMIC\nx = t\nstash x"}) {
    SCOPED_TRACE(program);
    folder.write("p.src", program);
    expect_kept("p.TIM", {"run", "p.src"});
  }
}

TEST_F(Output, AFullOrClosedStandardOutputIsAnError) {
  folder.write("warns.src", "write 1 | drun\nDYNAMIC\nx = 1/(t - t)\n");
  for (const char* line : {R"(exec "$@" >/dev/full)", R"(exec "$@" >&-)"}) {
    for (const Arguments& arguments : std::vector<Arguments>{{"run", "model.src"},
                                                             {"run", "warns.src"},
                                                             {"console"},
                                                             {"export", "model.src", "--cpp"},
                                                             {"diagram", "model.src"},
                                                             {"--help"}}) {
      const Outcome outcome = in_shell(line, arguments, "write 1\n");
      EXPECT_EQ(outcome.status, 1) << line << ' ' << arguments.back();
      EXPECT_THAT(outcome.errors, HasSubstr("error: cannot write"));
    }
  }
}

TEST_F(Output, AKillLeavesEarlierFilesWhole) {
  folder.write("p.src",
               "connect 'a.dat' as output 2 | TMAX = 1e9 | NN = 1e9 | drun\n"
               "DYNAMIC\nd/dt x = 1\ntype x\ntype #2, x\n");
  for (const char* file : {"a.dat", "a.csv"}) folder.write(file, "earlier");
  const auto files = folder.file_count();
  Process process(folder, {"run", "p.src", "--csv", "a.csv"});
  ASSERT_TRUE(process.await("2.00000e+04"));
  process.signal(SIGKILL);
  EXPECT_EQ(process.finish().status, -SIGKILL);
  EXPECT_EQ(folder.read("a.dat") + folder.read("a.csv"), "earlierearlier");
  EXPECT_EQ(folder.file_count(), files);
}

}  // namespace
}  // namespace orrery::testing
