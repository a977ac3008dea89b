// `orrery export` and `orrery diagram`.

#include <gmock/gmock.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "process.hpp"

namespace orrery::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Export : public ::testing::Test {
 protected:
  Outcome orrery(std::vector<std::string> arguments) {
    return Process(folder, std::move(arguments)).finish();
  }

  [[nodiscard]] bool shell(const std::string& command) const {
    // NOLINTNEXTLINE(concurrency-mt-unsafe)
    return std::system(("cd '" + folder.path().string() + "' && " + command).c_str()) == 0;
  }

  Folder folder;
};

// Arrays, tables, both kinds of loop, clocks, a `when` that a tick sets off, an Integral, and names that C++
// reserves.
constexpr const char* kAwkward = R"(
ARRAY num[2], den[3], xs[3], ys[3], A[2, 2], B[2]
data 1, 0.2, 1, -0.5, 0.1, -1, 0, 2, 3, 1, 4, 0.5, 0.1, -0.2, 0.3, 1, 2 | read num, den, xs, ys, A, B
gain = 3 | TMAX = 1 | DT = 0.05 | ERMAX = 1e-11
-- A comment that ends in a backslash \
BLOCK class(int; double, dt)
  step = gain*(int - step) + MovingAverage(t, 3, 0) + interp(int, xs, ys)
  i = cos(i) + TransferFunctionDiscrete(step, num, den)
  double = IntegratorTrapezoid(i - double, 0)
  dt = StateSpaceDiscrete(-(-i) - (step - 1), A, B, B, 0, 0)/(2*gain)
  end
BLOCK Plant(u; x)
  x = Integral(push + kick - x^3, 0.5)
  every 0.07
    push = PID(u - x, gain, 1, 0.01)
    end
  when push < 1.2
    kick = 0.2
    end
  end
drun | reset | drun PLANT
DYNAMIC
a, b = class(sin(3*t))
label PLANT
x = Plant(1)
)";

TEST_F(Export, AHeaderComputesWhatTheSimulatorDoes) {
  folder.write("p.src", kAwkward);
  ASSERT_EQ(orrery({"export", "p.src", "--block", "class", "--block", "Plant", "--cpp", "p.hpp"}).errors, "");
  folder.write("main.cpp", R"(
    #include <cstdio>
    #include "p.hpp"
    int main() {
      orrery::blocks::class2 block;
      orrery::blocks::Plant plant;
      block.step(1, 1), plant.step(1, 5), plant.step(1, 5);
      block.reset(), plant.reset();
      for (int i = 0; i <= 20; ++i) {
        const auto [a, b] = block.step(0.05, std::sin(0.15 * i));
        const double x = plant.step(0.05, 1);
        if (i == 20) std::printf("[%.17g, %.17g, %.17g]", a, b, x);
      }
    })");
  ASSERT_TRUE(shell("c++ -std=c++17 -Wall -Wextra -Wshadow -Werror main.cpp && ./a.out > exported.json"));
  ASSERT_EQ(orrery({"run", "p.src", "--vars", "simulated.json"}).errors, "");
  const auto exported = nlohmann::json::parse(folder.read("exported.json"));
  const auto simulated = nlohmann::json::parse(folder.read("simulated.json"));
  EXPECT_NEAR(exported[0], simulated["a"], 1e-13);
  EXPECT_NEAR(exported[1], simulated["b"], 1e-13);
  EXPECT_NEAR(exported[2], simulated["x"], 1e-8);
}

TEST_F(Export, TheFiltersBuildWithoutTheRest) {
  folder.write("CMakeLists.txt",
               "cmake_minimum_required(VERSION 3.25)\nproject(game CXX)\n"
               "add_subdirectory(\"" ORRERY_SOURCE_DIR
               "/library\" filters)\n"
               "add_executable(game game.cpp)\ntarget_link_libraries(game PRIVATE orrery::filters)\n");
  folder.write("game.cpp",
               "#include <orrery/filters.hpp>\nint main() { return orrery::blocks::RateBound().step(0.5, 9, "
               "2, 0) != 1; }\n");
  EXPECT_TRUE(shell("cmake -B build -G Ninja > log && cmake --build build > log && build/game"));
}

TEST_F(Export, AClassLocatesEventsAndTakesInputsAtItsTicks) {
  folder.write("p.src", R"(
ERMAX = 1e-7 | level = 0.5 | m = 1 | kernel = 1
BLOCK Timer(u; crossed, twice)
  x = Integral(m*kernel - x, 0)
  twice = 2*held
  when x > level
    crossed = t
    end
  every 1
    held = u
    end
  end
BLOCK Runaway(u; x)
  x = Integral(x^2, u)
  end
)");
  ASSERT_EQ(orrery({"export", "p.src", "--block", "Timer", "--block", "Runaway", "--cpp", "p.hpp"}).errors,
            "");
  folder.write("main.cpp", R"(
    #include <cstdio>
    #include "orrery/filters.hpp"
    #include "p.hpp"
    int main() {
      orrery::blocks::Timer timer;
      timer.level = 0.75, timer.tolerance = 1e-12;
      timer.reset(10);
      timer.step(1, 1), timer.step(1, 2);
      orrery::blocks::Timer copy = timer;
      timer.step(1, 100);
      const auto [crossed, twice] = copy.step(1, 3);

      orrery::blocks::Runaway runaway;
      runaway.step(0.5, 1);
      const double before = runaway.step(0.5, 1);
      const bool has_failed = std::isnan(runaway.step(1, 1)) && std::isnan(runaway.step(0, 1));
      runaway.reset();

      orrery::blocks::PIDContinuous pid;
      pid.step(2, 1, 3, 0.25, 0, 1e7, -9, 9);
      std::printf("[%.17g, %g, %.17g, %d, %g, %.17g]", crossed, twice, before, has_failed, runaway.step(1, 4),
                  pid.step(2, 1, 3, 0.25, 0, 1e7, -9, 9));
    })");
  ASSERT_TRUE(shell("c++ -std=c++17 -Wall -Wextra -Wshadow -Werror -I'" ORRERY_SOURCE_DIR
                    "/include' main.cpp && ./a.out > exported.json"));
  const auto exported = nlohmann::json::parse(folder.read("exported.json"));
  EXPECT_NEAR(exported[0], 10 + std::log(4.0), 1e-10);
  EXPECT_EQ(exported[1], 6);
  EXPECT_NEAR(exported[2], 2, 1e-6);
  EXPECT_EQ(exported[3], 1);
  EXPECT_EQ(exported[4], 4);
  EXPECT_NEAR(exported[5], 3.5, 1e-9);
}

TEST_F(Export, WritesWhatMinimizeFinds) {
  const std::string block = "BLOCK Gain(u; y)\n  y = k*u + twice\n  end\nk = 1 | twice = 0 | TMAX = 1\n";
  // x reaches k at t = 1.
  const std::string search = "minimize (x - goal)^2 over k in [0, 9]\n  reset | drun\n  end\n";
  const std::string segment = "DYNAMIC\nd/dt x = k\n";
  const auto exported = [&](const std::string& script, const std::string& name) {
    folder.write("p.src", block + script + segment);
    const Outcome outcome = orrery({"export", "p.src", "--cpp"});
    EXPECT_EQ(outcome.errors, "");
    EXPECT_EQ(folder.file_count(), 1);
    const std::string member = "  double " + name + " = ";
    return std::stod(outcome.output.substr(outcome.output.find(member) + member.size()));
  };
  EXPECT_EQ(exported("drun | k = 2 | drun\n", "k"), 1);
  EXPECT_NEAR(exported("goal = 3\n" + search + "sh touch file\n", "k"), 3, 1e-4);
  const std::string study = "goal = 3 | drun\n" + search + "twice = 2*k | drun | k = 0 | twice = 0 | drun\n";
  EXPECT_NEAR(exported(study, "k"), 3, 1e-4);
  EXPECT_NEAR(exported(study, "twice"), 6, 1e-4);
  EXPECT_NEAR(exported("for goal = 2 to 4\n" + search + "reset | drun\nnext\n", "k"), 4, 1e-4);
  EXPECT_NEAR(exported("goal = 5 | call tune | drun | k = 0\nPROCEDURE tune\n" + search + "end\n", "k"), 5,
              1e-4);
  EXPECT_NEAR(exported("connect 'goal.dat' as output 4 | write #4, 7 | disconnect 4\n"
                       "connect 'goal.dat' as input 4 | input #4, goal | disconnect 4\n" +
                           search,
                       "k"),
              7, 1e-4);
}

TEST_F(Export, AUnitIsBuiltByTheCommandInCxx) {
  // This stands in for a cross compiler, by changing the machine in the library's header to AArch64.
  folder.write("arm cc",
               "#!/bin/sh\nc++ \"$@\" && for last; do :; done &&\n"
               "printf '\\267' | dd of=\"$last\" bs=1 seek=18 conv=notrunc\n");
  EXPECT_TRUE(shell("CXX='sh \"arm cc\" -O0' '" ORRERY_EXECUTABLE "' export --block Blend --fmu && "
                    "cmake -E tar tf Blend.fmu > files"));
  EXPECT_THAT(folder.read("files"),
              AllOf(HasSubstr("binaries/aarch64-linux/Blend.so"), Not(HasSubstr("linux64"))));
}

TEST_F(Export, NamesAndCommentsStayText) {
  const std::string file = "<a>\"&\n#error%s?\\.src";
  folder.write(file,
               "run = 1 | wait = 2 | NAN = 3\n-- */ \"quoted\"\n"
               "BLOCK Unit(a$; values)\n  values = Integral(run*wait*NAN*(a$ < 1), 0)\n  end\n");
  EXPECT_EQ(orrery({"export", file, "--fmu"}).errors, "");
  EXPECT_THAT(orrery({"diagram", file}).output, HasSubstr("a$ &lt; 1"));
}

TEST_F(Export, RefusesWhatItCannotDo) {
  const std::string program = "BLOCK Noise(; y)\n  y = ran()\n  end\n";
  folder.write("p.src", program);
  EXPECT_THAT(orrery({"export", "p.src", "--cpp"}).errors,
              AllOf(HasSubstr("p.src:2:"), HasSubstr("random numbers")));
  EXPECT_THAT(orrery({"export", "p.src", "--block", "Nois", "--cpp"}).errors,
              HasSubstr("did you mean 'Noise'"));
  EXPECT_EQ(orrery({"export", "p.src"}).status, 2);
  EXPECT_EQ(orrery({"export", "p.src", "--cpp", "p.src"}).status, 2);
  EXPECT_EQ(folder.read("p.src"), program);
  folder.write("p.src", "BLOCK A(; y)\n  y = 2*?\n  end\nBLOCK B(; y)\n  y = A()\n  end\n");
  EXPECT_THAT(orrery({"export", "p.src", "--cpp"}).errors, HasSubstr("p.src:2:9: error: this port is open"));
}

TEST_F(Export, ADiagramAndAReportKeepTheLayout) {
  folder.write("p.src", "BLOCK Lag(u; y)\n  y = Integral(u, 0)\n  -- layout: u 0 0, y 1230 450\n  end\n");
  EXPECT_THAT(orrery({"diagram", "p.src"}).output, HasSubstr("translate(1230 450)"));
  EXPECT_EQ(orrery({"run", "p.src", "--report", "p.html"}).status, 0);
  EXPECT_THAT(folder.read("p.html"), HasSubstr("translate(1230 450)"));
  for (const auto& [file, start] : {std::pair("p.png", "\x89PNG"), {"p.pdf", "%PDF"}, {"p.dot", "digraph"}}) {
    EXPECT_EQ(orrery({"diagram", "p.src", "-o", file}).errors, "");
    EXPECT_THAT(folder.read(file), ::testing::StartsWith(start));
  }
}

TEST_F(Export, EachInstanceHasItsOwnScopeAndSignals) {
  folder.write("p.src",
               "BLOCK Held(u; y)\n  every 1\n    y = u\n    end\n  e = u - y\n  dispt y, 10*u\n  end\n"
               "t = 0 | TMAX = 1.5 | NN = 4 | drun\nDYNAMIC\na = Held(t) | b = Held(-t)\n");
  EXPECT_EQ(orrery({"run", "p.src", "--csv", "p.csv"}).errors, "");
  EXPECT_THAT(folder.read("p.csv"),
              AllOf(HasSubstr("t,a.y,a.10*u,b.y,b.10*u\n"), HasSubstr("\n1,1,10,-1,-10\n")));
  EXPECT_EQ(orrery({"run", "p.src", "--csv", "p.csv", "--record", "b.e"}).errors, "");
  EXPECT_THAT(folder.read("p.csv"), HasSubstr("\n1.5,-0.5\n"));
}

TEST_F(Export, ADiagramMarksOnlyAlgebraicLoops) {
  folder.write("p.src",
               "BLOCK Late(u; y)\n  y = Integrator(u - y, 0) + (u < 1)\n  end\n"
               "BLOCK Singular(u; y)\n  y = echo + u\n  echo = y\n  end\n"
               "BLOCK Prompt(u; y)\n  y = IntegratorBackward(u - y, 0)\n  end\n");
  const auto is_marked = HasSubstr("Algebraic loops are red");
  EXPECT_THAT(orrery({"diagram", "p.src"}).output,
              AllOf(HasSubstr("<svg"), HasSubstr("IntegratorBackward"), is_marked));
  EXPECT_THAT(orrery({"diagram", "p.src", "--block", "Singular"}).output, is_marked);
  EXPECT_THAT(orrery({"diagram", "p.src", "--block", "Late"}).output,
              AllOf(HasSubstr("u &lt; 1"), Not(is_marked)));
}

}  // namespace
}  // namespace orrery::testing
