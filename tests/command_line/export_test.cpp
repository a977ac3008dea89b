// `orrery export` and `orrery diagram`.

#include <dlfcn.h>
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

/// An FMU as its importer sees it.
class Unit {
 public:
  explicit Unit(const std::filesystem::path& binary)
      : library_(dlopen(binary.c_str(), RTLD_NOW)),
        instance_(call<void*>("fmi2Instantiate", "unit", 1, "", "", nullptr, 0, 0)) {}
  Unit(const Unit&) = delete;
  Unit& operator=(const Unit&) = delete;
  ~Unit() { call<void>("fmi2FreeInstance", instance_); }

  void set(unsigned reference, double value) {
    EXPECT_EQ(call("fmi2SetReal", instance_, &reference, std::size_t{1}, &value), 0);
  }
  double get(unsigned reference) {
    double value = 0;
    EXPECT_EQ(call("fmi2GetReal", instance_, &reference, std::size_t{1}, &value), 0);
    return value;
  }
  void advance(double step) {
    EXPECT_EQ(call("fmi2DoStep", instance_, time_, step, 1), 0);
    time_ += step;
  }

 private:
  template <class Result = int, class... Arguments>
  Result call(const char* name, Arguments... arguments) {
    return reinterpret_cast<Result (*)(Arguments...)>(dlsym(library_, name))(arguments...);
  }

  void* library_;
  void* instance_;
  double time_ = 0;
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

TEST_F(Export, AUnitTakesJumpsAtTheirCommunicationPoint) {
  folder.write("p.src",
               "k = 1\nBLOCK Lag(u; y)\n  y = LowPassStep(u, k, 0)\n  end\n"
               "BLOCK Plant(u; y)\n  y = Integral(k*(u - y), 0)\n  end\n");
  const auto output_of = [&](const std::string& block) {
    EXPECT_EQ(orrery({"export", "p.src", "--block", block, "--fmu"}).errors, "");
    EXPECT_TRUE(shell("cmake -E tar xf " + block + ".fmu"));
    EXPECT_THAT(folder.read("modelDescription.xml"),
                HasSubstr(R"(name="k" valueReference="2" causality="parameter")"));
    Unit unit(folder / ("binaries/linux64/" + block + ".so"));
    unit.set(2, 2);
    unit.advance(0.5);
    unit.set(0, 5);
    unit.advance(0.25);
    if (block == "Plant") unit.set(2, 4);
    unit.advance(0.5);
    return unit.get(1);
  };
  EXPECT_NEAR(output_of("Lag"), 5 * (1 - std::exp(-2 * 0.75)), 1e-14);
  EXPECT_NEAR(output_of("Plant"), 5 * (1 - std::exp(-2 * 0.25 - 4 * 0.5)), 1e-8);
}

TEST_F(Export, NamesAndCommentsStayText) {
  const std::string file = "<a>\"&\n#error\\.src";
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
