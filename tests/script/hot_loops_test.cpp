// Loops that run as compiled code must leave just what the Evaluator would.

#include <fmt/core.h>

#include <random>

#include "frontend/builtins.hpp"
#include "hot_loops.hpp"

namespace orrery::script {
namespace {

using engines::Engine;
using testing::HasSubstr;

TEST_F(HotLoops, CountThePrimes) {
  compare_native(R"(n = 10000 | ARRAY struck[n] | primes = 0
    for i = 2 to n
      if struck[i] = 0 then
        primes = primes + 1
        for k = i*i to size(struck) step i | struck[k] = 1 | next
        proceed
      next)");
  EXPECT_EQ(number("primes"), 1229);
}

TEST_F(HotLoops, FindTheLongestCollatzChain) {
  compare_native(R"(longest = 0 | start = 0
    repeat
      start = start + 1 | x = start | length = 0
      while x > 1
        if mod(x, 2) = 0 then x = x/2 | else x = 3*x + 1 | proceed
        length = length + 1
        end while
      if length > longest then longest = length | best = start | proceed
      until start = 1000)");
  EXPECT_EQ(number("best"), 871);
  EXPECT_EQ(number("longest"), 178);
}

TEST_F(HotLoops, HaveEveryBuiltinFunction) {
  std::string body;
  for (const frontend::Builtin& builtin : frontend::builtins()) {
    if (builtin.draws) continue;
    body += fmt::format("y{0} = {0}(x{1}{2})\n", builtin.name, builtin.arity > 1 ? ", 0.3" : "",
                        builtin.arity > 2 ? ", 0.6" : "");
    body += fmt::format("s = s + y{}\n", builtin.name);
  }
  body += "s = s + poisson(30*x) + binomial(50, x)\n";
  compare_native("s = 0 | for x = 0.01 to 0.99 step 0.0007\n" + body + "next");
}

TEST_F(HotLoops, RaiseTheSameErrors) {
  const auto fails = [&](const std::string& statement) {
    return compare_native(
        "ARRAY a[1500], m[3, 1500] | FUNCTION f(x) = 1/x\ns = 0 | for i = 1 to 2000\n"
        "s = s + ran()\n" +
        statement + "\nnext");
  };
  EXPECT_THAT(fails("y = gauss() + 1/(i - 1700)"), HasSubstr("division by zero"));
  EXPECT_THAT(fails("y = f(i - 1700)"), HasSubstr("division by zero"));
  EXPECT_THAT(fails("y = sqrt(1700 - i)"), HasSubstr("sqrt(-1) has no real value"));
  EXPECT_THAT(fails("y = ln(1700 - i)"), HasSubstr("ln(0) has no real value"));
  EXPECT_THAT(fails("y = (1700 - i)^0.3"), HasSubstr("has no real value"));
  EXPECT_THAT(fails("a[i] = ran()"), HasSubstr("subscript 1501 is outside"));
  EXPECT_THAT(fails("y = m[2, 1500.5 - i*0.9 + 0.5]"), HasSubstr("subscript 0 is outside"));
  EXPECT_THAT(fails("y = m[1 + i/600, 7]"), HasSubstr("subscript 4 is outside"));
  EXPECT_THAT(fails("y = a[1 + 0*exp(i/2)]"), HasSubstr("nan is outside"));
  EXPECT_THAT(fails("for k = 1 to 2 step lim(1700 - i) | next"), HasSubstr("step must not be 0"));
  EXPECT_THAT(fails("if i > 1700 then y = unknown | proceed"), HasSubstr("'unknown' is not defined"));
}

TEST_F(HotLoops, SkipWhatAConnectiveDoesNotNeed) {
  EXPECT_THAT(compare_native(R"(ARRAY a[100] | n = 0
    for i = 1 to 3000
      if i <= 100 and a[i] = 0 then n = n + 1 | proceed
      if i = 2000 or 1/(i - 2000) > 0 and ran() > 0 then m = i | proceed
      next
    write n)"),
              testing::StartsWith("100\n"));
}

TEST_F(HotLoops, KeepTheSignOfZero) {
  compare_native("z = -0 | for i = 1 to 2000 | s = 0 | s = s + z | y = z + 0 | w = z - 0 | next");
  EXPECT_FALSE(std::signbit(number("s")));
  EXPECT_TRUE(std::signbit(number("w")));
}

TEST_F(HotLoops, SeeSubvectorsAndReferencesOverlap) {
  compare_native(R"(ARRAY u[2] + v[2] = w | INTEGER k, c[2] | s = 0
    PROCEDURE p(n; a, b, x, y)
      for i = 1 to n
        a[3] = i | b[1] = b[1] + 1 | x = x + a[3] | y = y + 1 | k = i/3 | c[2] = c[2] + k/2
        next
      end
    call p(2000; w, v, s, s)
    call p(2000; w, u, s, k))");
}

TEST_F(HotLoops, LeaveOtherStatementsToTheInterpreter) {
  compare_native(R"(COMPLEX z | s = 0
    for i = 1 to 3000
      for k = 1 to 9
        if mod(i*k, 997) = 0 then write i, k | z = z + j*k | proceed
        if k = 7 and i > 2500 then exit | proceed
        if i = 1500 then k = k + 1.5 | proceed
        if i = 2990 then go to out | proceed
        s = s + k
        next
      next
    label out | write z)");
}

TEST_F(HotLoops, KeepAnOverride) {
  options.overrides = {{"x", 3}};
  compare("s = 0 | for i = 1 to 2000 | x = 1 | s = s + x | next");
  EXPECT_EQ(number("s"), 6000);
}

TEST_F(HotLoops, FollowAChangeOfNames) {
  compare_native(R"(FUNCTION f(x) = x | s = 0
    for i = 1 to 4000
      s = s + f(i)
      if i = 2000 then
        FUNCTION f(x) = -x
        proceed
      next)");
  EXPECT_EQ(number("s"), -2000 * 2000);
}

TEST_F(HotLoops, PauseAndGoOn) {
  options.settings.engine = Engine::Compile;
  beats_to_pause = 3;
  ASSERT_EQ(run("s = 0 | d = 1 | for i = 1 to 20 | for k = 1 to 1e6 | s = s + d | next | next"),
            Status::Paused);
  const double done = number("s");
  EXPECT_GT(done, 1e4);
  EXPECT_LT(done, 1e7);
  interpreter->execute("d = 2");
  EXPECT_EQ(interpreter->run(), Status::Finished);
  EXPECT_EQ(number("s"), done + 2 * (2e7 - done));
}

/// Programs of nested loops and branches, with statements that fail or leave the compiled code now and then.
class LoopWriter {
 public:
  explicit LoopWriter(unsigned seed) : random_(seed) {}

  std::string program() {
    return "ARRAY u[20] + v[30] = w, m[4, 5] | INTEGER n | FUNCTION f(p, q) = p*q - sat(p + a)\n"
           "a = 0.5 | b = -2 | c = 0 | k1 = 1 | k2 = 2 | k3 = 3\nfor i = 1 to 1300\n" +
           block(1) + "next";
  }

 private:
  bool one_in(unsigned count) { return random_() % count == 0; }
  std::string any(std::initializer_list<std::string> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  /// Replaces each `#` with an expression.
  std::string fill(const std::string& pattern, int depth) {
    std::string text;
    for (const char c : pattern) text += c == '#' ? expression(depth) : std::string(1, c);
    return text;
  }

  std::string expression(int depth) {
    if (depth == 0)
      return any({"a", "b", "c", "n", "i", "k1", "k2", "0", "1", "0.3", "ran()", "u[3]", "w[21]"});
    if (one_in(30))
      return fill(any({"(#/(i - 1200))", "sqrt(1250 - i)", "w[1 + i/25]", "exp(i)", "sum(u)"}), 0);
    return fill(any({"(# + #)", "(# - #)", "(#*#)", "(#/(2 + sat(#)))", "(-#)", "(#^2)", "(# < #)", "(# = #)",
                     "(# and #)", "(# or #)", "(not #)", "sin(#)", "min(#, #)", "f(#, #)", "gauss()",
                     "round(#)", "v[15 + 14*sat(#)]", "m[1 + mod(i, 4), 3 + sgn(#)]"}),
                static_cast<int>(random_() % depth));
  }

  std::string structure(int depth) {
    const std::string body = block(depth + 1);
    const std::string k = "k" + std::to_string(depth);
    switch (random_() % 5) {
      case 0: return fill("if # then\n", 3) + body + "proceed";
      case 1: return fill("if # then\n", 3) + body + "else\n" + block(depth + 1) + "proceed";
      case 2: return k + " = 0 | while " + k + " < 3 | " + k + " = " + k + " + 1\n" + body + "end while";
      case 3: return k + " = 0 | repeat | " + k + " = " + k + " + 1\n" + body + "until " + k + " > 2";
      default:
        return "for " + k +
               fill(any({" = 1 to 3*sat(#)", " = 1 to 0 step -0.3", " = sgn(#) to 2 step 2 + sat(#)"}), 1) +
               '\n' + body + (one_in(4) ? k + " = " + k + "*(1 + (i = 1100)/8)\n" : "") + "next";
    }
  }

  std::string block(int depth) {
    std::string text;
    for (unsigned count = 1 + random_() % 3; count-- > 0; text += '\n') {
      if (depth <= 3 && one_in(2)) {
        text += structure(depth);
      } else if (depth > 1 && one_in(6)) {
        text += any({"if ran() > 0.999 then exit | proceed", "if ran() > 0.99 then write c | proceed"});
      } else {
        text += fill(any({"a = sat(#)", "b = 9*tanh(#)", "c = c + 1", "a = b", "n = 5*sin(#)", "d = #",
                          "w[1 + mod(i, 50)] = sat(#)", "m[2, 3 + 2*ran()] = cos(#)"}),
                     3);
      }
    }
    return text;
  }

  std::mt19937 random_;
};

TEST_F(HotLoops, AgreeOnRandomPrograms) {
  const int count = wanted_programs(25);
  int native = 0;
  for (int seed = 0; seed < count && !HasFailure(); ++seed) {
    options.generator = seed % 4 == 0 ? model::Generator::Drand48 : model::Generator::SplitMix;
    compare(LoopWriter(seed).program());
    native += interpreter->totals().native ? 1 : 0;
  }
  EXPECT_GT(native, count / 2);
}

}  // namespace
}  // namespace orrery::script
