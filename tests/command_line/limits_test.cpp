// Input past a stated limit is refused with its place, and without needing much memory.

#include <gmock/gmock.h>

#include "process.hpp"

namespace orrery::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

const std::string kRun = "TMAX = 1 | DT = 0.1 | drun\nDYNAMIC\n";

std::string repeated(const std::string& text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

/// Definitions 1 to `height`, in which # is the number of each, and @ that of the one before.
std::string tower(int height, const std::string& form) {
  std::string all;
  for (int i = 1; i <= height; ++i) {
    for (const char c : form)
      all += c == '#' ? std::to_string(i) : c == '@' ? std::to_string(i - 1) : std::string(1, c);
    all += '\n';
  }
  return all;
}

class Limits : public ::testing::Test {
 protected:
  Outcome run(const std::string& program, const std::string& cap = kCap) const {
    folder.write("p.src", program);
    return Process(folder, {"run", "p.src", "--threads", "1"}, Process::Output::Pipe, {},
                   {"/usr/bin/prlimit", cap})
        .finish();
  }

  void expect_refusal(const std::string& program, const std::string& message,
                      const std::string& cap = kCap) const {
    const Outcome outcome = run(program, cap);
    EXPECT_EQ(outcome.status, 1) << message;
    EXPECT_THAT(outcome.errors, ContainsRegex("[a-z]:[0-9]+:[0-9]+: error: [^\n]*" + message));
  }

#ifdef ORRERY_SANITIZED
  // The sanitizers reserve more addresses than any cap allows.
  static constexpr const char* kCap = "--rss=2000000000";
#else
  static constexpr const char* kCap = "--as=2000000000";
#endif

  Folder folder;
};

TEST_F(Limits, OnTheSizeOfAProgram) {
  expect_refusal(repeated("x=1\n", 4'000'000), "more than 1000000 statements");
  expect_refusal("data " + repeated("1,", 8'000'000), "more than 4000000 names, numbers and signs");
  expect_refusal("x = " + repeated("(", 100'000), "nested more than 200 deep");
  expect_refusal("x = 1" + repeated("+1", 100'000), "more than 5000 operations");
  expect_refusal(kRun + repeated("if t\n", 301), "at most 300 guards");
}

TEST_F(Limits, OnIncludedFiles) {
  folder.write("large.src", repeated("-- " + std::string(1000, '-') + '\n', 1000));
  expect_refusal(repeated("include 'large.src'\n", 20), "past 16 MB");
  folder.write("empty.src", "");
  folder.write("many.src", repeated("include 'empty.src'\n", 1000));
  expect_refusal(repeated("include 'many.src'\n", 1000), "more than 10000 times");
  expect_refusal("include 'p.src'", "more than 16 deep");
}

TEST_F(Limits, OnFunctions) {
  const std::string first = "FUNCTION f0(x) = x" + repeated(" + x", 1000) + '\n';
  const std::string equation = kRun + "d/dt y = f60(y)";
  expect_refusal(first + tower(60, "FUNCTION f#(x) = f@(x) + f@(x + 1)") + equation, "4000000 operations");
  expect_refusal(first + tower(60, "FUNCTION f#(x) = f0(f@(x))") + equation, "chains more than 10000");
  expect_refusal(first + tower(101, "FUNCTION f#(x) = f@(x)") + kRun + "y = f101(t)", "limit of 100");
}

TEST_F(Limits, OnSubmodels) {
  const auto invoking = [](const std::string& body) {
    return "SUBMODEL s0(a) | y = a | end\n" + tower(60, "SUBMODEL s#(a) | " + body + " | end") + kRun +
           "invoke s60(t)";
  };
  expect_refusal(invoking("invoke s@(a) | invoke s@(a)"), "1000000 statements");
  expect_refusal(invoking("invoke s@(a + a)"), "4000000 operations");
  expect_refusal(invoking("invoke s@(a" + repeated(" + 1", 1000) + ")"), "chains more than 10000");
}

TEST_F(Limits, OnBlocks) {
  const std::string first = "BLOCK B0(u; y) | y = u" + repeated(" + u", 1000) + " | end\n";
  const std::string doubling = first + tower(60, "BLOCK B#(u; y) | y = B@(u) + B@(u + 1) | end") + kRun;
  expect_refusal(doubling + "y = B14(t)", "4000000 operations");
  expect_refusal(doubling + "y = B60(t)", "500000 signals");
  expect_refusal(first + tower(101, "BLOCK B#(u; y) | y = B@(u) | end") + kRun + "y = B101(t)", "100 deep");
}

TEST_F(Limits, OnTheWidthOfATable) {
  folder.write("t.csv", repeated("1,", 100'000));
  expect_refusal("TABLE 't.csv'", "at most 16384 columns");
  folder.write("t.csv", "a,b\n1,2\n1,2\n1,2\n3,4" + repeated(",", 100'000) + "5\n");
  expect_refusal("TABLE 't.csv'", "more cells than the table's 2 columns");
}

// Linux enforces the first cap. Like a container's, the second would not stop an allocation.
TEST_F(Limits, OnMemory) {
  for (const std::string cap : {kCap, "--rss=2000000000"}) {
    expect_refusal("ARRAY a[1e8], b[1e8], c[1e8]", "memory", cap);
    expect_refusal("irule rk8 | STATE a[5e7]\n" + kRun + "Vectr d/dt a = 1 - a{1}", "memory", cap);
    expect_refusal("irule 15 | STATE a[1e7]\n" + kRun + "Vectr d/dt a = 1 - a{1}", "memory", cap);
    expect_refusal("REPLICATE 1e15 | x = 1 | end", "memory", cap);
    expect_refusal("REPLICATE 2e8 | x = ran() | y = ran() | end\nwrite x[1], y[1]", "memory", cap);
  }
  expect_refusal("irule 2 | NN = 2 | DT = 1e-8 | TMAX = 9 | drun\nDYNAMIC\nd/dt x = delayed(x, 5)", "memory",
                 "--rss=20000000");
}

TEST_F(Limits, LeaveRoomForWhatIsJustWithin) {
  const Outcome outcome =
      run("FUNCTION f(x) = x" + repeated(" + x", 4990) +
          "\nirule stiff | y = 1 | TMAX = 1 | drun | write y\nDYNAMIC\n" + "d/dt y = -f(f(y))/4991^2");
  EXPECT_THAT(outcome.output, HasSubstr("0.3678")) << outcome.errors;
}

}  // namespace
}  // namespace orrery::testing
