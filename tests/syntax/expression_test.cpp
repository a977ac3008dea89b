#include <gmock/gmock.h>

#include "syntax/limits.hpp"
#include "syntax/program.hpp"

namespace orrery::syntax {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

void bracket_operations(Expr& expr) {
  expr.parenthesized = expr.name.empty() && expr.kind != Expr::Kind::Number;
  for (Expr& operand : expr.operands) bracket_operations(operand);
}

std::string grouping(const std::string& text) {
  const Source source{"test", text};
  Expr expr = parse_expression(source);
  bracket_operations(expr);
  return to_string(expr);
}

std::string repeated(const std::string& text, int count) {
  std::string result;
  for (int i = 0; i < count; ++i) result += text;
  return result;
}

void expect_error(const std::string& text, const std::string& message) {
  EXPECT_THAT([&] { grouping(text); }, ThrowsMessage<Error>(HasSubstr(message)));
}

TEST(Expression, GroupsAsFortranDoes) {
  EXPECT_EQ(grouping("a - b - c*d/e"), "((a - b) - ((c*d)/e))");
  EXPECT_EQ(grouping("2^2^3"), "(2^(2^3))");
  EXPECT_EQ(grouping("-2^2"), "(-(2^2))");
  EXPECT_EQ(grouping("-A*x + b"), "((-(A*x)) + b)");
  EXPECT_EQ(grouping("a/-b*c"), "((a/(-b))*c)");
  EXPECT_EQ(grouping("a^-b*c"), "((a^(-b))*c)");
  EXPECT_EQ(grouping("a--b"), "(a - (-b))");
  EXPECT_EQ(grouping("not a < b or c = d and e <> f"), "((not (a < b)) or ((c = d) and (e <> f)))");
}

TEST(Expression, ReadsArrayNotation) {
  EXPECT_EQ(grouping("W%*x{-1} + P#"), "((W%*x{(-1)}) + P#)");
  EXPECT_EQ(grouping("func1(A[1,2]; F)"), "func1(A[1, 2], F)");
  EXPECT_EQ(grouping("$In(a$) & $v"), "($In(a$) & $v)");
}

TEST(Expression, ReadsEveryKindOfNumber) {
  EXPECT_EQ(grouping("f(1.2E-07, 1e3, .5, 5., &17, &&FC2)"), "f(1.2e-07, 1000, 0.5, 5, 15, 4034)");
  expect_error("&19", "no octal");
  expect_error("1e999", "out of range");
}

TEST(Expression, NamesLookalikes) {
  expect_error("a \u2212 b", "typographic minus");
  expect_error("a ** b", "write `^`");
  expect_error("a == b", "write `=`");
  expect_error("2 x", "a product needs `*`");
  expect_error("a < b < c", "do not chain");
}

TEST(Expression, ReportsAnOpenBracketAtItsOpener) {
  expect_error("(a + 2*(3 - a)", "test:1:1: error: this `(` has no matching `)`");
  expect_error("x[1)", "to close the `[` in column 2");
}

TEST(Expression, BoundsTheHeightOfTheTree) {
  const Source sum{"test", "x" + repeated(" + x", 4000)};
  EXPECT_EQ(to_string(parse_expression(sum)), sum.text);
  expect_error("x" + repeated("+x", limits::kExpressionHeight), "chains more than");
  expect_error("((x" + repeated(repeated("+x", 3000) + ")", 2), "chains more than");
  for (const char* opener : {"(", "- ", "f(", "x^", "not "})
    expect_error(repeated(opener, 100000) + "x", "nested more than");
}

TEST(Message, PutsTheCaretUnderItsColumn) {
  const Source source{"a.src", "first\r\n\t'\u00E9' + oops\r\n"};
  EXPECT_EQ(describe({&source, 2, 9}, "warning", "odd", "mend it"),
            "a.src:2:9: warning: odd\n"
            "    2 |  '\u00E9' + oops\n"
            "      |        ^\n"
            "hint: mend it");
}

TEST(Message, SuggestsOnlyLikelyNames) {
  EXPECT_EQ(suggest("gian", {"mass", "gain"}), "did you mean 'gain'?");
  EXPECT_EQ(suggest("tmax", {"TMAX"}), "did you mean 'TMAX'?");
  EXPECT_EQ(suggest("x", {"y"}), "");
}

}  // namespace
}  // namespace orrery::syntax
