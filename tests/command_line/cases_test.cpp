// Runs the programs in tests/cases, examples and docs. tests/cases/README.md explains `-- check:` lines.

#include <gmock/gmock.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <regex>
#include <sstream>

#include "../support/device.hpp"
#include "process.hpp"

namespace orrery::testing {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> programs_in(const fs::path& folder) {
  std::vector<std::string> cases;
  for (const auto& entry : fs::recursive_directory_iterator(ORRERY_SOURCE_DIR / folder)) {
    if (entry.path().extension() == ".src")
      cases.push_back(entry.path().lexically_relative(ORRERY_SOURCE_DIR));
  }
  std::ranges::sort(cases);
  return cases;
}

std::vector<std::string> split(const std::string& text, const char* separator) {
  const std::regex pattern(separator);
  return {std::sregex_token_iterator(text.begin(), text.end(), pattern, -1), {}};
}

bool matches(std::string text, std::string pattern) {
  auto options = std::regex::ECMAScript | std::regex::multiline;
  if (std::smatch flags; std::regex_search(pattern, flags, std::regex(R"(^\(\?([is]+)\))"))) {
    if (flags.str(1).find('i') != std::string::npos) options |= std::regex::icase;
    if (flags.str(1).find('s') != std::string::npos) std::ranges::replace(text, '\n', ' ');
    pattern = flags.suffix();
  }
  return std::regex_search(text, std::regex(pattern, options));
}

/// Neither the program's name nor its quoted line may stand in for the message.
std::string message_in(const std::string& errors) {
  return std::regex_replace(errors, std::regex(R"(\S*\.src[:\d]*|\n *\d* \| .*)"), "");
}

double value_of(const nlohmann::json& variables, const std::string& element) {
  const std::vector<std::string> parts = split(element, R"([\[,\]])");
  const nlohmann::json* value = &variables.at(parts.front());
  for (std::size_t i = 1; i < parts.size(); ++i) value = &value->at(std::stoul(parts[i]) - 1);
  return value->get<double>();
}

/// What a program's `-- check:` lines ask for.
struct Demands {
  explicit Demands(const fs::path& program) : arguments{"run", program.filename(), "--vars", "final.json"} {
    for (const std::string& line : split(read_file(program), "\r?\n")) {
      if (constexpr std::string_view kArguments = "-- check: args "; line.starts_with(kArguments)) {
        std::ranges::copy(split(line.substr(kArguments.size()), " +"), std::back_inserter(arguments));
      } else if (constexpr std::string_view kCheck = "-- check: "; line.starts_with(kCheck)) {
        checks.push_back(line.substr(kCheck.size()));
      }
    }
  }

  std::vector<std::string> arguments;
  std::vector<std::string> checks;
};

/// Runs a program that lies in `folder`.
void expect_checks_to_hold(const Folder& folder, const fs::path& program, const std::string& engine) {
  auto [arguments, checks] = Demands(program);
  arguments.insert(arguments.end(), {"--engine", engine});
  const Outcome outcome = Process(folder, arguments).finish();
  const bool should_fail =
      std::ranges::any_of(checks, [](auto& check) { return matches(check, "^error (at \\d+ )?/"); });
  ASSERT_EQ(outcome.status, should_fail ? 1 : 0) << outcome.errors;
  const auto variables = nlohmann::json::parse(should_fail ? "{}" : folder.read("final.json"));

  for (const std::string& check : checks) {
    SCOPED_TRACE(check);
    std::smatch parts;
    if (std::regex_search(check, parts, std::regex(R"(^(\S+) = (\S+) within (\S+))"))) {
      EXPECT_NEAR(value_of(variables, parts[1]), std::stod(parts[2]), std::stod(parts[3]));
    } else if (std::regex_search(check, parts, std::regex("^prints /(.*)/"))) {
      EXPECT_TRUE(matches(outcome.output, parts[1])) << outcome.output;
    } else if (std::regex_search(check, parts, std::regex("^warns /(.*)/"))) {
      EXPECT_TRUE(matches(message_in(outcome.errors), "warning") &&
                  matches(message_in(outcome.errors), parts[1]))
          << outcome.errors;
    } else if (std::regex_search(check, parts, std::regex(R"(^error (?:at (\d+) )?/(.*)/)"))) {
      const std::string place = program.filename().string() + ':' + parts.str(1) + ':';
      EXPECT_THAT(outcome.errors, ::testing::HasSubstr(parts[1].matched ? place : "error:"));
      EXPECT_TRUE(matches(message_in(outcome.errors), parts[2])) << outcome.errors;
    } else {
      ADD_FAILURE() << "this is no known kind of check";
    }
  }
}

using Case = ::testing::TestWithParam<std::tuple<std::string, std::string>>;

TEST_P(Case, Holds) {
  const auto& [name, engine] = GetParam();
  const fs::path program = fs::path(ORRERY_SOURCE_DIR) / name;
  ASSERT_THAT(read_file(program), ::testing::ContainsRegex("-- check: (error|prints|[^ ]+ =)"));
  const Folder folder;
  fs::copy(program.parent_path(), folder.path(), fs::copy_options::recursive);
  expect_checks_to_hold(folder, program, engine);
}

std::vector<std::string> replicated_cases() {
  std::vector<std::string> cases = programs_in("tests/cases");
  std::erase_if(cases, [](const std::string& name) {
    return read_file(fs::path(ORRERY_SOURCE_DIR) / name).find("REPLICATE") == std::string::npos;
  });
  return cases;
}

class ReplicatedCase : public Case {};

TEST_P(ReplicatedCase, HasTheSameBitsOnADevice) {
  const fs::path program = fs::path(ORRERY_SOURCE_DIR) / std::get<0>(GetParam());
  const auto run_on = [&](const std::string& device) {
    const Folder folder;
    fs::copy(program.parent_path(), folder.path(), fs::copy_options::recursive);
    std::vector<std::string> arguments = Demands(program).arguments;
    arguments.insert(arguments.end(), {"--csv", "samples.csv", "--device", device});
    Outcome outcome = Process(folder, arguments).finish();
    outcome.output += folder.read("final.json") + folder.read("samples.csv");
    return outcome;
  };
  const Outcome actual = run_on(test_device());
  if (read_file(program).find("delayed(") != std::string::npos) {
    EXPECT_THAT(actual.errors, ::testing::HasSubstr("cannot run `delayed`"));
    return;
  }
  const Outcome expected = run_on("cpu");
  EXPECT_EQ(actual.status, expected.status);
  EXPECT_TRUE(actual.output == expected.output);
  EXPECT_THAT(actual.errors, ::testing::EndsWith(expected.errors));
  EXPECT_THAT(actual.errors, ::testing::Not(::testing::HasSubstr("go on on the processor")));
}

/// A code block marked `orrery` is a whole program, which runs among the examples and their data.
TEST(Manual, ProgramsRun) {
  const fs::path root = ORRERY_SOURCE_DIR;
  const Folder folder;
  fs::copy(root / "examples", folder.path(), fs::copy_options::recursive);
  std::vector<fs::path> pages(fs::directory_iterator(root / "docs"), {});
  pages.push_back(root / "README.md");
  std::size_t count = 0;
  for (const fs::path& page : pages) {
    const std::vector<std::string> parts =
        split(page.extension() == ".md" ? read_file(page) : "", "```orrery\n");
    for (std::size_t i = 1; i < parts.size(); ++i, ++count) {
      SCOPED_TRACE(page.filename().string() + ", program " + std::to_string(i));
      folder.write("manual.src", parts[i].substr(0, parts[i].find("```")));
      expect_checks_to_hold(folder, folder / "manual.src", "auto");
    }
  }
  EXPECT_GT(count, 0U);
}

TEST(Manual, GalleryShowsEveryExample) {
  const fs::path docs = fs::path(ORRERY_SOURCE_DIR) / "docs";
  const std::string gallery = read_file(docs / "gallery.md");
  for (const fs::path example : programs_in("examples")) {
    const fs::path picture = "gallery" / example.filename().replace_extension(".png");
    EXPECT_NE(gallery.find("(" + picture.string() + ")](../" + example.string()), std::string::npos)
        << example;
    EXPECT_TRUE(fs::exists(docs / picture)) << "scripts/draw-gallery makes " << picture;
  }
}

std::string name_of(const ::testing::TestParamInfo<Case::ParamType>& info) {
  const auto& [name, engine] = info.param;
  return std::regex_replace(std::regex_replace(name, std::regex("^(tests/cases|examples)/"), ""),
                            std::regex(R"(\.src$|\W)"), "_") +
         engine;
}

INSTANTIATE_TEST_SUITE_P(cases, Case,
                         ::testing::Combine(::testing::ValuesIn(programs_in("tests/cases")),
                                            ::testing::Values("interpret", "compile")),
                         name_of);
INSTANTIATE_TEST_SUITE_P(replicated, ReplicatedCase,
                         ::testing::Combine(::testing::ValuesIn(replicated_cases()),
                                            ::testing::Values("opencl")),
                         name_of);
INSTANTIATE_TEST_SUITE_P(examples, Case,
                         ::testing::Combine(::testing::ValuesIn(programs_in("examples")),
                                            ::testing::Values("auto")),
                         name_of);

}  // namespace
}  // namespace orrery::testing
