#include "fixture.hpp"

namespace orrery::script {
namespace {

using testing::ElementsAre;

TEST_F(Script, Writes) {
  EXPECT_EQ(output("write 'a = '; 1/3, 1e6; | write | write %8, %%255, $65"),
            "a = 0.333333\t1e+06\n10\tFF\tA\n");
  EXPECT_EQ(output("ARRAY A[2,2] | A[2,1] = 3 | write 1, A"), "1\t\nA[2,2]\n0\t0\n3\t0\n");
}

TEST_F(Script, ReadsBackWhatItWroteInFull) {
  run("ARRAY a[2], b[2] | a[1] = 1/3 | a[2] = -1e-300\n"
      "connect 'x' as output 3 | write ##3, a, PI | disconnect 3\n"
      "connect 'x' as input 3 | input #3, b, p");
  EXPECT_EQ(array("b"), array("a"));
  EXPECT_EQ(number("p"), number("PI"));
  EXPECT_EQ(contents("x.dat"), "0.3333333333333333\n-1e-300\n3.141592653589793\n");
}

TEST_F(Script, AppendsOnLowChannels) {
  create("log.txt", "old\n");
  run("connect 'log.txt' as output 1 | write #1, 'new'");
  EXPECT_EQ(contents("log.txt"), "old\nnew\n");
}

TEST_F(Script, LeavesAFileAloneWhenItFails) {
  create("out.dat", "earlier");
  expect_error("connect 'out' as output 2 | write #2, 1 | x = 1/0", "division by zero");
  interpreter.reset();
  EXPECT_EQ(contents("out.dat"), "earlier");
}

TEST_F(Script, ReadsAnySeparator) {
  create("in.txt",
         "\xEF\xBB\xBF"
         "1,\"2\";3\t4\r\n\r\n5 -6\n3 + 2*2");
  run("ARRAY v[7] | connect 'in.txt' as input 2 | input #2, v");
  EXPECT_THAT(array("v"), ElementsAre(1, 2, 3, 4, 5, -6, 7));
}

TEST_F(Script, NamesEntriesThatCouldMeanSomethingElse) {
  const auto warnings_on = [&](const std::string& text) {
    create("in.dat", text);
    warnings.clear();
    run("connect 'in' as input 2 | input #2, a, b, c");
    return warnings;
  };
  const auto names = [](const char* entry, const char* cause) {
    return ElementsAre(testing::AllOf(testing::HasSubstr(entry), testing::HasSubstr(cause)));
  };
  EXPECT_THAT(warnings_on("7\n(3.25)\n(1)\n"), names("`(3.25)` on line 2", "a negative number"));
  EXPECT_EQ(number("b"), 3.25);
  EXPECT_THAT(warnings_on("999.5\n1,234.5\n"), names("`1,234.5` on line 2", "thousands"));
  EXPECT_EQ(number("c"), 234.5);
  EXPECT_THAT(warnings_on("2024-01-15\t1\t2"), names("`2024-01-15`", "a date"));
  for (const char* plain : {"1,234.5\n2,12.5\n", "1,2,3", "1, 234.5, 2", "(1 + 2)*3\n(-1)\n1/3"})
    EXPECT_THAT(warnings_on(plain), testing::IsEmpty()) << plain;
}

TEST_F(Script, FindsTheEndOfAFile) {
  create("in.dat", "1\n2\n");
  const std::string connect = "connect 'in' as input 2\n";
  EXPECT_EQ(output(connect + "while not eof | input #2, x | write x; | end while"), "12");
  EXPECT_EQ(output(connect + "repeat | input #2, x | if eof then exit | proceed | write x; | until 0"), "12");
  expect_error(connect + "input #2, a, b, c", "ended while reading 'c'");
}

TEST_F(Script, ExplainsFileFaults) {
  create("bad.dat", "1\nn/a\n");
  expect_error("connect 'bad' as input 2 | input #2, a, b", "line 2 of");
  create("gap.dat", "1,,\n2,,3\n");
  expect_error("connect 'gap' as input 2 | input #2, a, b, c",
               "line 2 of '" + (folder / "gap.dat").string() + "' has an empty cell");
  expect_error("connect 'absent' as input 2", "absent.dat");
  expect_error("write #4, 1", "channel 4 is not connected for output");
  expect_error("connect 'forbidden' as output 2", "the host refuses");
}

TEST_F(Script, AsksAgainAfterABadAnswer) {
  answers = {"oops(", "2*PI/PI", "!"};
  EXPECT_EQ(output("b = 7 | input a, b | write a, b"), "2\t7\n");
  EXPECT_EQ(warnings.size(), 1);
  expect_error("input a", "--set a=VALUE");
}

}  // namespace
}  // namespace orrery::script
