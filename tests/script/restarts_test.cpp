// A script that starts again keeps its trees and compiled loops, yet does just what a new one would.

#include "hot_loops.hpp"

namespace orrery::script {
namespace {

using engines::Engine;

class Restarts : public HotLoops {
 protected:
  /// Runs `text` for each of these values of p in turn, and compares each result with a new interpreter's.
  void compare_reruns(const std::string& text, std::initializer_list<double> values) {
    std::vector<std::string> expected;
    for (const double value : values) {
      options.overrides = {{"p", value}};
      expected.push_back(outcome(text, Engine::Interpret));
    }
    for (const Engine engine : {Engine::Interpret, Engine::Auto, Engine::Compile}) {
      outcome(text, engine);
      auto next = expected.begin();
      for (const double value : values) {
        interpreter->restart_with({{"p", value}});
        EXPECT_EQ(outcome(), *next++) << "p = " << value << " in\n" << text;
      }
    }
  }

  std::vector<Action> trees() {
    std::vector<Action> all;
    for (const Frame::Statement& statement : interpreter->session().script.front()->statements)
      all.push_back(statement.action);
    return all;
  }
};

TEST_F(Restarts, KeepTreesAndCompiledLoops) {
  options.overrides = {{"p", 1}};
  outcome(R"(p = 0 | INTEGER n | ARRAY a[3], M[2, 2] | FUNCTION f(x) = p*x | s = 0
    PROCEDURE add(x; total) | total = total + x | end
    for i = 1 to 100 | a[2] = f(i) | s = s + a[2] | MATRIX M = M + p | next
    call add(M[1, 2]; s) | Vector a = s | n = a[1] | write n)",
          Engine::Compile);
  const std::vector<Action> first = trees();
  interpreter->execute("other = 2");
  interpreter->restart_with({{"p", 2}});
  EXPECT_THAT(outcome(), testing::StartsWith("10300\n"));
  EXPECT_TRUE(trees() == first);
  EXPECT_EQ(compiled_loops(), 1);
  EXPECT_EQ(interpreter->totals().compile_seconds, 0);
}

TEST_F(Restarts, FollowWhatNamesMean) {
  const auto with = [&](const std::string& one, const std::string& other, const std::string& use) {
    compare_reruns(fmt::format("p = 0 | s = 0\nif p = 1 then\n{}\nproceed\nif p = 2 then\n{}\nproceed\n"
                               "for i = 1 to 1500\n{}\nnext",
                               one, other, use),
                   {1, 2, 0, 2, 1, 1, 0});
  };
  with("x = 1", "ARRAY x[2]", "s = s + x");
  with("x = 1", "INTEGER x", "x = i/7 | s = s + x");
  with("COMPLEX x", "x = 2", "x = x + 1 | s = Re(x)");
  with("ARRAY x[3]", "ARRAY x[2]", "x[3] = i | s = s + size(x)");
  with("ARRAY x[2, 3]", "ARRAY x[3, 2]", "x[2, 1] = i");
  with("ARRAY y[1] + x[2] = w", "INTEGER x[2]", "x[1] = i/7");
  with("ARRAY x[2, 2]", "ARRAY x[4, 4]", "MATRIX x = x + i");
  with("FUNCTION sin(x) = x", "FUNCTION sin(x) = -x", "s = s + sin(i)");
  with("PROCEDURE q | s = s + 1 | end", "PROCEDURE q | s = s + 2 | end", "call q");
  with("x = 1", "ARRAY x[2]", "write x");
  with("eof = 3", "x = 1", "s = s + eof");
  with("ARRAY x[2] | x[2] = 1", "ARRAY x[2] | x[1] = 1", "s = interp(0.5, x, x)");
  with("x = 1", "REPLICATE 3 | x = ran() | end", "s = s + x");
}

TEST_F(Restarts, FollowAnArrayWhoseSizeIsAParameter) {
  compare_reruns("p = 1 | ARRAY a[p] | for i = 1 to 1500 | a[1 + mod(i, 3)] = a[2] + i | next",
                 {3, 3, 5, 2, 3, 70000, 70000});
}

TEST_F(Restarts, DefineWhatARareBranchAssigns) {
  compare_reruns("p = 0 | for i = 1 to 3000 | if i > p then late = i | proceed | next",
                 {10, 10, 2500, 5000, 1200, 10});
}

TEST_F(Restarts, OverrideTheFirstAssignmentThatIsReached) {
  compare_reruns(
      "s = 0 | p = 1 | go to second\nlabel first | p = 7 | s = s + p | STOP\n"
      "label second | p = p + 1 | go to first",
      {2, 3});
  options.overrides = {{"p", 1}, {"q", 5}};
  const std::string text = "p = 0 | if p = 1 then q = 1 | proceed | q = 2 | write q";
  EXPECT_EQ(output(text), "2\n");
  interpreter->restart_with({{"p", 0}});
  EXPECT_THAT(outcome(), testing::StartsWith("5\n"));
  interpreter->restart_with({{"p", 1}});
  EXPECT_THAT(outcome(), testing::StartsWith("2\n"));
}

TEST_F(Restarts, ForgetLoopsAndDataInProgress) {
  compare_reruns(
      "p = 0 | data 1, 2 | read a | if p = 2 then go to within | proceed\n"
      "for i = 1 to 3 | STOP | label within | next",
      {1, 2, 1, 2});
  compare_reruns(
      "p = 0 | PROCEDURE q | if p = 2 then go to within | proceed\n"
      "for i = 1 to 3 | STOP | label within | next | end | call q",
      {1, 2, 1, 2});
}

}  // namespace
}  // namespace orrery::script
