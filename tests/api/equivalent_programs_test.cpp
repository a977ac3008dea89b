// Two forms of one random program, which take different ways through the compiler, give the same results.
// That finds faults which all engines share.

#include <gmock/gmock.h>

#include <cmath>
#include <regex>

#include "orrery/session.hpp"
#include "random_programs.hpp"

namespace orrery::testing {
namespace {

using Style = ProgramWriter::Style;
using Values = std::map<std::string, std::vector<double>>;

constexpr unsigned kPrograms = 25;
constexpr std::size_t kReplicas = 5;
constexpr std::size_t kChosen = 4;

std::string replaced(const std::string& text, const char* pattern, const std::string& replacement) {
  return std::regex_replace(text, std::regex(pattern), replacement);
}

void for_each_program(Style style, const std::function<void(const std::string&)>& check) {
  for (const unsigned number : chosen_seeds(kPrograms)) {
    const unsigned seed = number * static_cast<unsigned>(Style::Count) + static_cast<unsigned>(style);
    const std::string program = ProgramWriter(seed).write();
    SCOPED_TRACE(fmt::format("number {}:\n{}", number, program));
    check(program);
  }
}

Values final_values(const std::string& program) {
  const Folder folder;
  const Session session = run_in(folder, program, {.engine = Engine::Interpret, .threads = 1});
  Values found;
  for (const Variable& variable : session.variables())
    found[variable.name].assign(variable.values.begin(), variable.values.end());
  return found;
}

void expect_near(const std::vector<double>& found, const std::vector<double>& expected, double tolerance,
                 const std::string& name) {
  EXPECT_THAT(found, ::testing::Pointwise(::testing::DoubleNear(tolerance), expected)) << name;
}

TEST(RandomPrograms, GiveTheSameWhetherTiledOrNot) {
  for_each_program(Style::Independent, [](std::string program) {
    // Tiles divide a step for each element, and a single run for all at once.
    if (program.find("irule") == std::string::npos) program = replaced(program, "TMAX = 2", "irule 1 | $&");
    // An element that reads its neighbour prevents tiling.
    Values untiled = final_values(
        replaced(replaced(program, "STATE", "ARRAY spare[n] | STATE"), "DYNAMIC", "$&\nVector spare = u{1}"));
    for (const auto& [name, values] : final_values(program)) expect_near(values, untiled[name], 1e-9, name);
  });
}

TEST(RandomPrograms, GiveAReplicaWhatASingleRunGives) {
  for_each_program(Style::Replicated, [](std::string program) {
    // A replica has its own noise, and a single run no statistics. Nor do they end at the same time.
    program = replaced(program, R"((ran|gauss|white)\(\)|(poisson|binomial)\([^)]*\))", "sin(7*t + 1)");
    program = replaced(program, R"(\n.*(mean\(|quantile\(|term t).*)", "");
    program = replaced(program, "irule (auto|stiff|9|15)", "irule rk5");
    program = replaced(program, "t > 3.7", "t > 3.73");  // Not within rounding of a sampling point
    // A single run would go on with its last step.
    program = replaced(program, R"(\| drun)", "| DT = 0.02 $&");
    const auto with = [&](const std::string& before, const std::string& number, const std::string& after) {
      return final_values(replaced(program, "REPLICATE.*\n.*\nend",
                                   fmt::format("{0}\np = {1}/5 | x = cos({1})\n{2}", before, number, after)));
    };
    Values all = with(fmt::format("REPLICATE {}", kReplicas), "replica", "end");
    for (const auto& [name, values] : with("", std::to_string(kChosen), "")) {
      std::vector<double>& own = all[name];
      if (own.size() == kReplicas * values.size())
        own = {own.begin() + (kChosen - 1) * values.size(), own.begin() + kChosen * values.size()};
      if (name != "DT") expect_near(own, values, 1e-9, name);
    }
  });
}

}  // namespace
}  // namespace orrery::testing
