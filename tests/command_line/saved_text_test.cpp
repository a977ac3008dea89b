// A program runs the same however an editor saved it.

#include <gtest/gtest.h>

#include <regex>

#include "process.hpp"

namespace orrery::testing {
namespace {

const std::string kProgram =
    "-- A cafe au lait cools\n"
    "TMAX = 2 | NN = 3 | x = 1  -- in the cafe\n"
    "include 'rate.src'\n"
    "\n"
    "go to 260\n"
    "x = 5\n"
    "drun | write x, _\n"
    "  k\n"
    "DYNAMIC\n"
    "d/dt x = -k*x\n";

void expect_same_run(const std::string& pattern, const std::string& replacement) {
  const Folder folder;
  const auto saved = [&](const std::string& text) {
    return std::regex_replace(text, std::regex(pattern), replacement);
  };
  ASSERT_NE(saved(kProgram), kProgram);
  folder.write("p.src", saved(kProgram));
  folder.write("rate.src", saved("k = 0.5  -- of the cafe\n"));
  const Outcome outcome = Process(folder, {"run", "p.src"}).finish();
  EXPECT_EQ(outcome.errors, "");
  EXPECT_TRUE(std::regex_match(outcome.output, std::regex(R"(\s*0\.367879\s+0\.5\s*)"))) << outcome.output;
}

TEST(SavedText, WithTheLineEndsOfWindows) { expect_same_run("\n", "\r\n"); }
TEST(SavedText, WithTheLineEndsOfAnOldMacintosh) { expect_same_run("\n", "\r"); }
TEST(SavedText, WithAByteOrderMark) { expect_same_run("^", "\xEF\xBB\xBF"); }
TEST(SavedText, WithTabs) { expect_same_run(" ", "\t"); }
TEST(SavedText, WithBlanksAtTheEndsOfLines) { expect_same_run("\n", " \t\n"); }
TEST(SavedText, WithAccentsInUtf8) { expect_same_run("cafe", "caf\u00E9 \u2013 \u2018noir\u2019"); }
TEST(SavedText, WithAccentsInWindows1252) { expect_same_run("cafe", "caf\xE9 \x96 \x91noir\x92"); }
TEST(SavedText, WithoutALastLineEnd) { expect_same_run("\n$", ""); }
TEST(SavedText, WithTheEndMarkOfDos) { expect_same_run("\n$", "\n\x1A"); }

}  // namespace
}  // namespace orrery::testing
