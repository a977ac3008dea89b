#include "syntax/program.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <span>

#include "syntax/limits.hpp"

namespace orrery::syntax {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Program parse(const std::string& text) { return parse_program({"p.src", text}); }

void expect_error(const std::string& text, const std::string& message) {
  EXPECT_THAT([&] { parse(text); }, ThrowsMessage<Error>(HasSubstr(message))) << text.substr(0, 80);
}

/// Its locations are not to be used.
template <class Node>
Node equation(const std::string& text) {
  return std::get<Node>(parse("drun\nDYNAMIC\n" + text).segments.at(0).body.at(0).node);
}

TEST(Program, TakesAnyEditorsText) {
  const Program program = parse(
      "\xEF\xBB\xBF"
      "a = 1\t-- \xFF it's\r\n\r\nlo_\r\nng = 2 |--note | b = 3\r\nc = 4");
  ASSERT_EQ(program.script.size(), 3);
  EXPECT_EQ(program.script[0].where.column, 1);
  const auto& joined = *program.script[1].as<command::Assign>();
  EXPECT_EQ(joined.target.name, "long");
  EXPECT_EQ(joined.value.where.line, 4);
  EXPECT_EQ(joined.value.where.column, 6);
}

TEST(Program, NumbersLines) {
  const Program program = parse("a = 1\n\n-- counted\nb = 2 | c = 3\n1000 d = 4\ne = 5\n/--\n/PIC 'p'");
  std::vector<std::pair<double, std::size_t>> lines;
  lines.reserve(5);
  for (const NumberedLine& line : std::span(program.lines).first(5))
    lines.emplace_back(line.number, line.command);
  EXPECT_THAT(lines, ElementsAre(std::pair(210, 0), std::pair(220, 1), std::pair(230, 1), std::pair(1000, 3),
                                 std::pair(1010, 4)));
}

TEST(Program, ReservesNoWord) {
  for (const Keyword& keyword : keywords()) {
    if (keyword.word == "d/dt") continue;
    const std::string word(keyword.word);
    const std::string both = word + " = 1\n" + word + "[2] = " + word + "\n";
    const Program program = parse(both + "drun\nDYNAMIC\n" + both);
    EXPECT_NE(program.script.at(1).as<command::Assign>(), nullptr) << word;
    EXPECT_EQ(std::get<Assignment>(program.segments.at(0).body.at(1).node).target.name, word);
  }
}

TEST(Program, LinksStructures) {
  const Program program = parse("for i = 1 to 2\nif i = 1 then exit | else proceed\nnext");
  std::vector<std::size_t> partners;
  partners.reserve(program.script.size());
  for (const Command& command : program.script) partners.push_back(command.partner);
  EXPECT_THAT(partners, ElementsAre(5, 3, 0, 4, 1, 0));
  expect_error("for i = 1 to 2\nif i > 1 then a = 1\nnext", "p.src:2:1: error: this `if` has no `proceed`");
  expect_error("next", "belongs to no `for`");
  expect_error("exit", "in no loop");
  expect_error("for i = 1 to 2\na = (\nnext", "p.src:2:");
  expect_error("BLOCK B(; y)\ny = 1\ndrun\nDYNAMIC", "`BLOCK` has no `end`");
}

TEST(Program, KeepsNotesWhereItNeverGoes) {
  const Program program = parse("drun\nSTOP\nit's a note\nDYNAMIC\nx = 1\nSTOP\nmore notes\nlabel spare\n?");
  EXPECT_NE(program.script.at(2).as<Invalid>(), nullptr);
  EXPECT_EQ(program.segment()->body.size(), 1);
  EXPECT_TRUE(std::holds_alternative<Invalid>(program.segment("spare")->body.at(0).node));
  expect_error("drun spare\nDYNAMIC\nlabel spare\nwhen x > 0\n?\nend", "p.src:5:1:");
}

TEST(Program, MayOmitDynamicBeforeLabelledSegments) {
  const Program program = parse("label top\ndrun model\nlabel model\nd/dt x = 1");
  EXPECT_EQ(program.script.size(), 2);
  EXPECT_EQ(program.segment("model")->body.size(), 1);
}

TEST(Program, ExplainsMistakes) {
  expect_error("wrte 1", "did you mean 'write'?");
  expect_error("d/dt x = 1", "belongs in a DYNAMIC segment");
  expect_error("drun\nDYNAMIC\nwrite x", "belongs in the script");
  expect_error("drun\nDYNAMIC\nif x > 0 then y = 1", "can only choose between two values");
  expect_error("for i = 1, 5", "the form is `for NAME = FIRST to LAST");
  expect_error("write \u2018hello\u2019", "typographic quote");
  expect_error("write 'hello", "no closing quote");
  expect_error("FUNCTION f(a, a) = a", "twice");
  expect_error("\xFF\xFEx", "UTF-16");
  expect_error(std::string(limits::kProgramBytes + 1, ' '), "past 16 MB");
}

TEST(Program, NamesWhatWasPastedFromAPdf) {
  expect_error("x = 1 \u2212 2", "1:7: error: `\u2212` is a typographic minus sign");
  expect_error("x = 1e\u22123", "typographic minus sign");
  expect_error("x = 1 \u2013 2", "typographic dash");
  expect_error("x = 1 \u2014 note", "write `--` instead");
  expect_error("x\u00A0= 1", "no-break space");
  expect_error("x = 2\u22173", "write `*` instead");
  expect_error("pro\uFB01t = 1", "write `fi` instead");
  expect_error("write \u201Chello\u201D", "typographic quote");
  expect_error("write 'caf\u00E9\u2019", "1:13: error: `\u2019` is a typographic quote");
  expect_error("drun\nDYNAMIC\nd/dt x = \u2010x", "3:10: error: `\u2010` is a typographic hyphen");
  expect_error("\u03B1 = 1", "unexpected `\u03B1`");
}

TEST(Program, NamesThemInWindows1252Too) {
  expect_error("x = 1 \x96 2", "typographic dash");
  expect_error("write \x93hello\x94", "typographic quote");
  expect_error("x =\xA0y", "no-break space");
  expect_error("x = \xE9", "unexpected byte 0xE9");
}

TEST(Program, QuotesALineFarDown) {
  expect_error(std::string(70000, '\n') + "x = oops)\ny = 1", "70001 | x = oops)\n");
}

TEST(Program, ReadsOldSpellings) {
  EXPECT_EQ(to_string(equation<Assignment>("func y=F(x").value), "func1(x, F)");
  EXPECT_EQ(to_string(equation<Assignment>("func2 f=F(x,y;X,Y").value), "func2(x, y, F, X, Y)");
  EXPECT_EQ(equation<Assignment>("MAT d/dt x=A*x").effect, Assignment::Effect::Derivative);
  EXPECT_EQ(equation<Assignment>("LEARN W=e*x").form, Assignment::Form::Matrix);
  EXPECT_EQ(equation<Delay>("tdelay y=D,x,tau").time.name, "tau");
  EXPECT_EQ(equation<Invoke>("invoke part[a,b)").arguments.size(), 2);
  EXPECT_EQ(equation<TrackHold>("trkhld y,y0=c,x").input.name, "x");

  const auto update = equation<Assignment>("delta v^=[m] a*u; low, high");
  EXPECT_TRUE(update.winner);
  EXPECT_EQ(update.mask->name, "m");
  EXPECT_EQ(update.limits.size(), 2);

  const auto learn = equation<Learn>("CLEARN v=W(x)rate,crit#");
  EXPECT_TRUE(learn.fast);
  EXPECT_EQ(to_string(learn.parameters.at(1)), "crit");
  EXPECT_EQ(to_string(equation<Learn>("CLEARN v=W(x)rate,2*crit#").parameters.at(1)), "2*crit");
}

TEST(Program, ReadsAdditions) {
  EXPECT_EQ(equation<Every>("every 0.1 from 2\nu = 1 | term\nend").body.size(), 2);
  EXPECT_EQ(equation<MultipleAssignment>("a, b[2] = Circle()").targets.size(), 2);
  const Program program = parse(
      "TABLE 'a.csv' = p, q\nGRID 'b.asc' = p\nminimize cost over k in [0, 10], x0\ndrun | end\n"
      "REPLICATE 0\nsh ls --all | wc | -- count");
  EXPECT_EQ(program.script.at(0).as<command::Table>()->names.size(), 2);
  EXPECT_TRUE(program.script.at(1).as<command::Grid>()->write);
  EXPECT_EQ(program.script.at(2).as<command::Study>()->variables.at(0).bounds.size(), 2);
  EXPECT_EQ(program.script.at(2).partner, 4);
  EXPECT_EQ(program.script.at(6).as<command::Shell>()->line, "ls --all | wc");
}

TEST(Program, IncludesFilesBesideIt) {
  const std::filesystem::path folder = testing::TempDir() + "include" + std::to_string(getpid());
  std::filesystem::create_directories(folder);
  std::ofstream(folder / "part.src") << "b = 2";
  std::ofstream(folder / "loop.src") << "include 'loop.src'";
  const auto in_folder = [&](const std::string& text, const PathFilter& filter = {}) {
    return parse_program({folder / "main.src", text}, filter);
  };
  EXPECT_EQ(in_folder("a = 1\ninclude 'part.src'\nc = 3").script.at(1).where.source->name,
            folder / "part.src");
  EXPECT_THAT([&] { in_folder("include 'loop.src'"); }, ThrowsMessage<Error>(HasSubstr("includes itself")));
  EXPECT_THAT([&] { in_folder("include 'none.src'"); },
              ThrowsMessage<Error>(HasSubstr("main.src:1:9: error: cannot read")));
  const PathFilter refuse = [](const auto& /*path*/, Location where) -> std::filesystem::path {
    throw Error(where, "refused");
  };
  EXPECT_THAT([&] { in_folder("include 'part.src'", refuse); }, ThrowsMessage<Error>(HasSubstr("refused")));
  std::filesystem::remove_all(folder);
}

TEST(Program, LocatesEveryErrorInJumbledText) {
  std::vector<std::string_view> words = {"x", "1",   "=", "(", ")",   "[",    "]",  ",", ";",
                                         "|", "'f'", "#", "-", "_\n", "then", "\n", "\n"};
  const std::size_t common = words.size();
  for (const Keyword& keyword : keywords()) words.push_back(keyword.word);
  std::mt19937 random;
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text = trial % 2 == 0 ? "drun\nDYNAMIC\n" : "";
    for (int i = 0; i < 12; ++i)
      text.append(words[random() % (i % 4 == 0 ? words.size() : common)]).append(" ");
    try {
      parse(text);
    } catch (const Error& error) {
      EXPECT_GT(error.line, 0) << text;
    }
  }
}

}  // namespace
}  // namespace orrery::syntax
