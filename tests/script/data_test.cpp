#include <cmath>
#include <random>

#include "fixture.hpp"
#include "syntax/missing.hpp"

namespace orrery::script {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::array kEngines = {engines::Engine::Interpret, engines::Engine::Compile};

TEST_F(Script, TreatsGapsAsIfTheirRowsWereNotThere) {
  const std::string program = R"(
ARRAY r[15], inside[4]
r[1] = sum(y*x) | r[2] = mean(ln(y + x)) | r[3] = sd(y + 0*x) | r[4] = min(max(y, x)) | r[5] = max(y^1.3 - x)
r[6] = quantile(y + x, 0.3) | r[7] = covariance(x, y) | r[8] = mean(y > x) | r[9] = interp(7.3, x, y)
r[10] = density(y + x, 9, 2)
TMAX = 30 | drun
r[11] = area | r[12] = inside[1] | r[13] = inside[2] | r[14] = inside[3] | r[15] = inside[4]
DYNAMIC
d/dt area = interp(t, x, y)
OUT
inside[1] = mean(y/x) | inside[2] = min(y + x) | inside[3] = covariance(x, y) | inside[4] = variance(y - x))";
  std::mt19937 random(1);
  for (int trial = 0; trial < 4; ++trial) {
    std::string gaps = "x,y\n";
    std::string complete = gaps;
    for (int row = 1; row <= 25; ++row) {
      const std::string x = random() % 6 == 0 ? "NA" : std::to_string(row);
      const std::string y = random() % 3 == 0 ? "NA" : std::to_string(random() % 20);
      gaps += x + ',' + y + '\n';
      if (x != "NA" && y != "NA") complete += x + ',' + y + '\n';
    }
    create("gaps.csv", gaps);
    create("complete.csv", complete);
    options.settings.engine = kEngines[trial % 2];
    run("TABLE 'complete.csv'" + program);
    const std::vector<double> expected = array("r");
    run("TABLE 'gaps.csv'" + program);
    EXPECT_THAT(array("r"), Near(expected)) << gaps;
    EXPECT_THAT(warnings, IsEmpty());
  }
}

TEST_F(Script, BridgesATableHoweverItIsGiven) {
  const std::string program = R"(
ARRAY X[12] + Y[12] = both, own[12], made[12], later[12], places[4], found[4]
Vector X = x | Vector Y = y | Vector later = y
data 0, 3.5, 8, 20 | read places
BLOCK Area(P, Q; s)
  s = Integral(interp(t, P, Q), 0)
  end
REPLICATE 2
  Vector own = replica*y
  end
TMAX = 14 | drun
ARRAY errors[6]
errors[1] = max(abs(halves - plain)) | errors[2] = max(abs(block - plain))
errors[3] = scaled[2] - 2*plain[1] | errors[4] = max(abs(computed - 3*plain))
errors[5] = max(abs(assigned - 5*plain))
for i = 1 to 4 | errors[6] = errors[6] + abs(found[2, i] - 2*interp(places[i], x, y)) | next
DYNAMIC
d/dt plain = interp(t, x, y)
d/dt halves = func1(t; both)
block = Area(x, y)
d/dt scaled = interp(t, x, own)
Vector made = 3*y
d/dt computed = interp(t, x, made)
d/dt assigned = interp(t, x, later)
Vector found = interp(places, x, own)
at 0
  Vector later = 5*y
  end)";
  std::mt19937 random(2);
  for (int trial = 0; trial < 6; ++trial) {
    std::string table = "x,y\n";
    for (int row = 1; row <= 12; ++row) {
      const bool is_gap = row != 6 && random() % 2 == 0;
      table += std::to_string(row) + ',' + (is_gap ? "NA" : std::to_string(random() % 20)) + '\n';
    }
    create("gaps.csv", table);
    options.settings.engine = kEngines[trial == 0 ? 1 : 0];
    run("TABLE 'gaps.csv'" + program);
    EXPECT_THAT(array("errors"), testing::Each(testing::DoubleNear(0, 1e-6))) << table;
  }
}

TEST_F(Script, RefusesFallingAbscissasWhereverTheyAre) {
  const std::string arrays = "ARRAY X[2], Y[2] | TMAX = 1\n";
  expect_error(arrays + "REPLICATE 3\nX[2] = 2 - replica\nend\ndrun\nDYNAMIC\nd/dt s = interp(t, X, Y)",
               "in replica 3");
  expect_error(arrays + "X[2] = -1\nBLOCK B(P; y)\ny = interp(t, P, P)\nend\ndrun\nDYNAMIC\nd/dt s = B(X)",
               "must rise");
  expect_error("ARRAY A[3, 2] | a = func1(0, A)", "two columns");
  expect_error("REPLICATE 3\nk = -replica\nend\na = interp(0, k, k)", "must rise");
}

TEST_F(Script, PassesOnMissingValuesThroughFunctions) {
  create("d.csv", "x\nNA\n4\n");
  for (const engines::Engine engine : kEngines) {
    options.settings.engine = engine;
    run("TABLE 'd.csv' | ARRAY v[2], m[2], filled[2]\n"
        "Vector v = max(exp(-x)^1.7, 0) | MATRIX m = ln(x) | Vector filled = comp(missing(x), x, 7)\n"
        "for i = 1 to 3000 | n = n + missing(sgn(x[1])) + missing(2^x[1]) + missing(x[2]) | next\n"
        "share = mean(not missing(x) and x > 1) | none = max(x[1]*x)");
    EXPECT_TRUE(syntax::is_missing(array("v")[0]));
    EXPECT_TRUE(syntax::is_missing(array("m")[0]));
    EXPECT_THAT(array("filled"), ElementsAre(7, 4));
    EXPECT_EQ(number("n"), 6000);
    EXPECT_EQ(number("share"), 0.5);
    EXPECT_TRUE(syntax::is_missing(number("none")));
  }
  EXPECT_EQ(output("TABLE 'd.csv' | write x[1]"), "NA\n");
}

TEST_F(Script, TakesNoComputedNanForMissing) {
  create("d.csv", "x\nNA\n-1\n4\n");
  run("TABLE 'd.csv' | ARRAY y[3] | NN = 2 | drun\n"
      "gaps = sum(missing(y)) | a = mean(y) | b = max(y) | c = quantile(y, 1)\n"
      "DYNAMIC\nVector y = sqrt(x)");
  EXPECT_EQ(number("gaps"), 1);
  for (const char* name : {"a", "b", "c"})
    EXPECT_TRUE(std::isnan(number(name)) && !syntax::is_missing(number(name))) << name;
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("not finite")));
}

TEST_F(Script, LeavesOutReplicasWhoseValueIsMissing) {
  create("d.csv", "weight\n1\nNA\n3\n8\n");
  run("TABLE 'd.csv'\nREPLICATE 4\nw = weight[replica] | size2 = pow(w, 2)\nend\nNN = 2 | drun\n"
      "a = mean(size2)\nDYNAMIC\nOUT\nb = mean(w) | c = quantile(w, 0.5) | d = mean(w > 2) | e = "
      "variance(w)");
  EXPECT_THAT((std::vector{number("a"), number("b"), number("c"), number("d"), number("e")}),
              Near({74.0 / 3, 4, 3, 2.0 / 3, 13}));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Script, BridgesATableAsItIsAtEachRun) {
  create("d.csv", "x,y,z\n0,0,NA\n1,NA,1\n2,2,1\n");
  run("TABLE 'd.csv' | TMAX = 2\n"
      "drun | a = s | reset | y[3] = 4 | drun | b = s | reset | y[2] = 0 | drun | c = s | reset\n"
      "y[2] = z[1] | y[3] = z[1] | y[1] = 5 | drun\nDYNAMIC\nd/dt s = interp(t, x, y)");
  EXPECT_THAT((std::vector{number("a"), number("b"), number("c"), number("s")}), Near({2, 4, 2, 10}));
  create("d.csv", "x,y\n2,0\nNA,1\n1,2\n");
  expect_error("TABLE 'd.csv' | a = interp(1, x, y)", "must rise");
  create("d.csv", "x,y\n1,NA\n2,NA\n");
  expect_error("TABLE 'd.csv' | TMAX = 1 | drun\nDYNAMIC\nd/dt s = interp(t, x, y)", "no row");
  expect_error("TABLE 'd.csv' | TMAX = 1 | drun\nDYNAMIC\nd/dt s = y[1]", "depends on a missing value");
}

TEST_F(Script, WritesBackTheTableThatItRead) {
  const std::string text =
      "day,stamp,clock,x\n2024-02-29,1969-12-31 23:59:59.500,06:30:00,\nNA,NA,NA,NA\n"
      ",2024-03-01 00:00:00.000,25:00:00,0.1\n";
  create("in.csv", text);
  run("TABLE 'in.csv' | write TABLE 'out.csv' = day, stamp, clock, x | write TABLE 'one.csv' = x\n"
      "ARRAY later[3] | Vector later = day + 1 | write TABLE 'more.csv' = later, later - day, day + clock");
  EXPECT_EQ(contents("out.csv"), text);
  EXPECT_EQ(contents("one.csv"), "x\nNA\nNA\n0.1\n");
  EXPECT_THAT(contents("more.csv"), HasSubstr("\n2024-03-01,1,2024-02-29 06:30:00\n"));
}

TEST_F(Script, KeepsTheRowsAtBothEndsOfARunInHoursSinceADate) {
  std::string table = "stamp\n";
  for (int hour = 0; hour < 24; ++hour) table += "2024-03-01 " + std::to_string(hour) + ":20\n";
  create("d.csv", table);
  const std::string model = "\nDYNAMIC\nd/dt n = 0\nat 24*(stamp - stamp[1])\nn = n + 1\nend";
  const std::string runs =
      "TABLE 'd.csv' | ARRAY counts[22] | TMAX = 1\n"
      "for first = 0 to 21 | t = first | n = 0 | drun | drun | counts[first + 1] = ";
  run(runs + "n | next" + model);
  EXPECT_THAT(array("counts"), testing::Each(3));
  run("REPLICATE 3\nn = 0\nend\n" + runs + "mean(n) | next" + model);
  EXPECT_THAT(array("counts"), testing::Each(3));
}

TEST_F(Script, SaysWhatIsReadOnlyAtTheStart) {
  const std::string head =
      "ARRAY a[9] | STATE s[9] | dosing = 1 | x = 1 | TMAX = 3 | drun\nDYNAMIC\nd/dt x = 1\nVectr d/dt s = "
      "1\n";
  for (const std::string list :
       {"1, 2 where t > 0.5", "1, 2 where x > 1", "1, 2 row k where s[k] > 1", "a[1]"})
    expect_error(head + "a[1] = 2\nat " + list + "\nn = 1\nend", "before the run");
  for (const std::string lines : {"at 1, 2 where dosing\ndosing = 0\nend", "y = a[t + 1]", "y = a[x]"}) {
    warnings.clear();
    run(head + lines);
    EXPECT_THAT(warnings, ElementsAre(HasSubstr("only at the start"))) << lines;
  }
}

TEST_F(Script, WritesElapsedDaysAsNumbers) {
  create("d.csv", "date\n2024-03-01\n");
  run("TABLE 'd.csv' | data days('2024-02-01') | read start | ARRAY day[1], same[1]\n"
      "Vector day = date | day[1] = day[1] - start | Vector same = date | same[1] = 19784\n"
      "write TABLE 'out.csv' = date - start, day, same");
  EXPECT_THAT(contents("out.csv"), HasSubstr("\n29,29,2024-03-02\n"));
}

TEST_F(Script, WarnsOfDatesThatWereSavedAsNumbers) {
  create("d.csv", "date,update,end_date\n45352,45352,3\n");
  run("TABLE 'd.csv'");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'date' holds plain numbers")));
}

TEST_F(Script, NeedsNoNamesForDates) {
  create("d.csv", "t,remark,x\n01/02/2024,,5\n");
  run("TABLE 'd.csv' = y | TABLE 'd.csv' | connect 'd.csv' as input 2 | input #2, z");
  EXPECT_THAT((std::vector{array("y")[0], array("x")[0], number("z")}), ElementsAre(5, 5, 5));
  expect_error("TABLE 'd.csv' = day, x", "day and month cannot be told apart");
  expect_error("a = days('01/02/2024')", "cannot be told apart");
  expect_error("a = days('2023-02-29')", "is not a date");
  EXPECT_EQ(output("days = 2 | write days('1970-01-02 12:00')*days"), "3\n");
}

TEST_F(Script, DrawsDatesAsDates) {
  create("d.csv", "date,x\n2024-03-01,1\n2024-03-09,NA\n2024-03-19,2\n");
  plot::Document document;
  options.figures = &document;
  run("TABLE 'd.csv' | start = date[1] | TMAX = 1\n"
      "figure | plot date, x | figure | plot date - start, x | figure | histogram x\n"
      "figure | t = start | drun | figure | plot history(t), history(y) | figure | t = 0 | drun\n"
      "DYNAMIC\nd/dt y = 1\ndispt y");
  std::vector<bool> has_dates;
  for (const auto& figure : document.figures()) has_dates.push_back(figure->x.has_dates);
  EXPECT_THAT(has_dates, ElementsAre(true, false, false, true, true, false));
}

TEST_F(Script, ReadsAMatrixWithoutItsLabels) {
  for (const char* text :
       {"age,a,b\n0,1,2\n20,3,4\n", "0,1,2\n20,3,4\n", ",0,20\n0,1,2\n20,3,4\n", "1,2\n3,4\n"}) {
    create("d.csv", text);
    run("ARRAY A[2, 2] | connect 'd.csv' as input 2 | input #2, A");
    EXPECT_THAT(array("A"), ElementsAre(1, 2, 3, 4)) << text;
  }
  EXPECT_THAT(warnings, IsEmpty());
  create("d.dat", "0 1 2\n20 3 4\n");
  run("ARRAY A[2, 2] | connect 'd' as input 2 | input #2, A");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("left over")));
}

TEST_F(Script, RefusesTwoWritersOfOneFile) {
  expect_error("connect 'a' as output 2 | connect './a.dat' as output 3", "already being written");
  expect_error("ARRAY x[1] | connect 'a.csv' as output 2 | write TABLE 'a.csv' = x", "already being written");
  run("connect 'a' as output 2 | disconnect 2 | connect 'a' as output 3");
}

TEST_F(Script, ReadsTheLastRunsSamples) {
  for (const engines::Engine engine : kEngines) {
    options.settings.engine = engine;
    run("STATE v[2] | NN = 11 | TMAX = 10\n"
        "for top = 1 to 1200 | t = 0 | x = 0 | drun | total = total + size(history(x)) + max(history(t)) | "
        "next\n"
        "mid = interp(2.5, history(t), history(x)) | second = mean(history(v[2]))\n"
        "DYNAMIC\nd/dt x = 2\nOUT\nterm t > 2.5 + mod(top, 2)");
    EXPECT_NEAR(number("total"), 600 * (4 + 3 + 5 + 4), 1e-6);
    EXPECT_NEAR(number("mid"), 5, 1e-9);
    EXPECT_EQ(number("second"), 0);
  }
  run("k = 1 | NN = 3 | TMAX = 2\nminimize sum((history(x) - 3*history(t))^2) over k\nreset | drun\nend\n"
      "DYNAMIC\nd/dt x = k");
  EXPECT_NEAR(number("k"), 3, 1e-6);
  EXPECT_EQ(output("FUNCTION history(x) = 2*x\nhistory = 3 | write history(history)"), "6\n");
  expect_error("a = max(history(x))", "no run has left samples");
  for (const char* call : {"max(x)", "mean(2*x)", "sd(x)", "quantile(x, 0.5)", "sum(x)"})
    expect_error("x = 1 | a = " + std::string(call), "history(x)");
}

TEST_F(Script, StartsTheSamplesOfAContinuedRunAtItsStart) {
  run("STATE v[2] | NN = 3 | TMAX = 2 | drun | v[2] = 10 | drun | ARRAY a[3], b[3]\n"
      "Vector a = history(t) | Vector b = history(v[2]) | middle = history(v[2])[2]\nDYNAMIC\nVectr d/dt v = "
      "1");
  EXPECT_THAT(array("a"), Near({2, 3, 4}));
  EXPECT_THAT(array("b"), Near({10, 11, 12}));
  EXPECT_NEAR(number("middle"), 11, 1e-9);
  run("NN = 3 | drun | drun | count = size(history(n)) | last = max(history(n))\nDYNAMIC\nn = n + 1");
  EXPECT_EQ(number("count"), 3);
  EXPECT_EQ(number("last"), number("n"));
}

TEST_F(Script, GivesAProcedureTheSamplesOfTheCallersVariable) {
  const std::string model = "\nDYNAMIC\nd/dt c = 5\nd/dt m = 2";
  EXPECT_EQ(output("PROCEDURE peak(; c)\nwrite max(history(c))\nend\n"
                   "TMAX = 1 | drun | call peak(; m) | call peak(; c)" +
                   model),
            "2\n5\n");
  expect_error("FUNCTION peak(c) = max(history(c))\nTMAX = 1 | drun | a = peak(m)" + model,
               "passed by value");
}

}  // namespace
}  // namespace orrery::script
