// Engines, vector widths, thread counts and reruns give the same bits, on random programs that use every
// statement.

#include "random_programs.hpp"

#include <gmock/gmock.h>

#include <set>

#include "../support/device.hpp"
#include "../support/folder.hpp"
#include "orrery/error.hpp"
#include "orrery/session.hpp"
#include "syntax/lexer.hpp"
#include "syntax/program.hpp"

namespace orrery::testing {
namespace {

constexpr unsigned kPrograms = 70;

/// The bytes of every variable, sample and file, and of what was printed.
using Results = std::map<std::string, std::string>;

std::string bytes_of(std::span<const double> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

Results results(const std::string& program, Options options, bool again = false) {
  const Folder folder;
  options.histories = true;
  Session session = run_in(folder, program, options);
  if (again) session.run();

  Results found = {{"the output", session.output()}};
  for (const Variable& variable : session.variables()) found[variable.name] = bytes_of(variable.values);
  for (const History& history : session.histories()) {
    for (const std::string& name : history.names) found["the history of " + name] += bytes_of(history[name]);
  }
  for (const auto& file : std::filesystem::directory_iterator(folder.path()))
    found[file.path().filename()] = read_file(file);
  return found;
}

std::vector<std::string> differences(const Results& expected, Results actual) {
  std::vector<std::string> names;
  for (const auto& [name, bytes] : expected) {
    if (actual[name] != bytes) names.push_back(name);
  }
  return names;
}

TEST(RandomPrograms, GiveTheSameBitsOnEveryEngineAndThreadCount) {
  for (const unsigned seed : chosen_seeds(kPrograms)) {
    const std::string program = ProgramWriter(seed).write();
    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, program));
    Options compiled{.engine = Engine::Compile, .threads = 2};
#ifdef __x86_64__
    if (seed % 2 == 0) compiled.cpu = "x86-64-v3";
#endif
    try {
      const Results expected = results(program, {.engine = Engine::Interpret, .threads = 1});
      EXPECT_THAT(differences(expected, results(program, compiled)), ::testing::IsEmpty()) << "compiled";
      EXPECT_THAT(differences(expected, results(program, {.threads = 5})), ::testing::IsEmpty()) << "auto";
      EXPECT_THAT(differences(expected, results(program, {.figures = false})), ::testing::IsEmpty())
          << "undrawn";
      EXPECT_THAT(differences(expected, results(program, {}, /*again=*/true)), ::testing::IsEmpty())
          << "rerun";
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

TEST(RandomPrograms, GiveTheSameBitsOnADevice) {
  // PoCL takes ten seconds to compile a kernel this long, and minutes for the longest.
  struct TooLong {};
  const std::size_t longest = setting("ORRERY_LONGEST_KERNEL", 450'000);
  Options on_device{.device = test_device()};
  on_device.callbacks.show_ir = [&](std::string_view stage, std::string_view text) {
    if (stage == "opencl" && text.size() > longest) throw TooLong();
  };
  const std::vector<unsigned> seeds = chosen_seeds(3 * kPrograms);
  std::size_t compared = 0;
  for (const unsigned seed : seeds) {
    ProgramWriter writer(seed);
    if (writer.style() != ProgramWriter::Style::Replicated) continue;
    const std::string program = writer.write();
    SCOPED_TRACE(fmt::format("seed {}:\n{}", seed, program));
    try {
      const Results actual = results(program, on_device);
      EXPECT_THAT(differences(results(program, {}), actual), ::testing::IsEmpty());
      ++compared;
    } catch (const TooLong&) {
      continue;
    } catch (const Error& error) {
      EXPECT_THAT(error.message,
                  ::testing::ContainsRegex("^a device (cannot run|takes implicit steps only)"));
    }
  }
  EXPECT_GE(compared, seeds.size() / 30);
}

TEST(RandomPrograms, UseEveryStatement) {
  using Context = syntax::Keyword::Context;
  using Kind = syntax::Token::Kind;
  // The clock and the shell give no repeatable result, and an included file may stand in either context.
  std::set<std::pair<Context, std::string>> used = {
      {Context::Script, "time"}, {Context::Script, "sh"}, {Context::Segment, "include"}};
  for (unsigned seed = 0; seed < kPrograms; ++seed) {
    const syntax::Source source{"random.src", ProgramWriter(seed).write()};
    Context context = Context::Script;
    bool starts_statement = true;
    for (const syntax::Token& token : syntax::Lexer().scan(source)) {
      if (starts_statement) used.emplace(context, token.text == "d" ? "d/dt" : token.text);
      if (token.text == "DYNAMIC") context = Context::Segment;
      starts_statement = token.kind == Kind::Bar || token.kind == Kind::LineEnd || token.text == "then";
    }
  }
  for (const auto& [word, form, context] : syntax::keywords()) {
    const bool belongs_to_editor = form.empty();
    EXPECT_TRUE(belongs_to_editor || used.contains({context, std::string(word)})) << form;
  }
}

}  // namespace
}  // namespace orrery::testing
