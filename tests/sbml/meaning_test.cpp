// Each construct of SBML against a closed form.

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <set>

#include "markup.hpp"
#include "orrery/sbml.hpp"
#include "orrery/session.hpp"
#include "support/folder.hpp"
#include "syntax/program.hpp"

namespace orrery::testing {
namespace {

using Values = std::map<std::string, double>;

void expect_at(double time, const Markup& model, const Values& expected, Values settings = {}) {
  settings["TMAX"] = time;
  Session session = Session::from_text(model.text(), {.parameters = settings});
  session.run();
  for (const auto& [id, value] : expected)
    EXPECT_NEAR(session.get(id), value, 1e-5 * std::abs(value) + 1e-12) << id << " in\n" << session.listing();
}

Markup decay(int version = 2) {
  return Markup(version).compartment("c", 2).species("S", 3).species("P", 0).parameter("k", 0.5).reaction(
      "J", "S", "P", "(times c k S)");
}

TEST(Sbml, ReactionsMoveAmounts) {
  expect_at(2, decay(),
            {{"S", 3 / std::numbers::e}, {"P", 3 - 3 / std::numbers::e}, {"J", 3 / std::numbers::e}});
  expect_at(1, decay(), {{"S", 5 * std::exp(-2)}}, {{"k", 2}, {"S", 5}});
}

TEST(Sbml, StoichiometriesAndConversionFactorsScaleThem) {
  expect_at(2, decay().rule("n_J", "time"), {{"S", 3 / std::numbers::e}});
  expect_at(2,
            Markup()
                .compartment("c", 2)
                .parameter("f", 3)
                .species("P", 0, "conversionFactor='f'")
                .reaction("J", "", "P", "5"),
            {{"P", 15}});
}

TEST(Sbml, ChangingCompartmentsKeepAmounts) {
  const double amount = 6 / std::numbers::e;
  expect_at(2, decay().rate("c", "1").output("r", "(rateOf S)"),
            {{"S", amount / 4}, {"r", -0.75 * amount / 4}});
  expect_at(2, decay().event({"(gt time 1)", {{"c", "8"}}}), {{"S", amount / 8}});
  expect_at(2, decay().zero("(minus c (plus time 1))"), {{"S", amount / 2 / 3}});
}

TEST(Sbml, RulesAndInitialAssignmentsHoldInAnyOrder) {
  const Markup model = Markup()
                           .output("b", "(times 2 a)")
                           .output("a", "(plus k time)")
                           .parameter("x", 0)
                           .parameter("k", 3)
                           .initial("x", "b")
                           .rate("x", "a");
  expect_at(2, model, {{"x", 6 + 6 + 2}});
  expect_at(2, model, {{"x", 2 + 2 + 2}}, {{"k", 1}});
}

TEST(Sbml, WhatIsComputedCannotBeSet) {
  const Markup model = decay().output("b", "(times 2 k)").parameter("x", 0).initial("x", "(plus b J)");
  expect_at(1, model, {{"x", 4}});
  for (const char* id : {"b", "J"}) EXPECT_THROW(expect_at(1, model, {}, {{id, 7}}), Error) << id;
}

TEST(Sbml, FirstValuesFollowAStateThatIsSet) {
  const Markup model = decay().rate("c", "1").output("b", "S").parameter("x", 0).initial("x", "(plus b S)");
  expect_at(1, model, {{"x", 10}}, {{"S_amount", 10}});
  expect_at(1, model, {{"x", 8}}, {{"S", 4}});
  expect_at(1, Markup(model).initial("c", "b"), {{"c", 4}, {"x", 6}});
}

TEST(Sbml, AlgebraicRulesFindTheirUnknowns) {
  expect_at(2,
            Markup()
                .parameter("x", 1)
                .parameter("y", 1)
                .parameter("z", 0)
                .initial("z", "x")
                .rate("z", "0")
                .zero("(minus (plus x y) 10)")
                .zero("(minus (times 2 x) (plus time 4))"),
            {{"x", 3}, {"y", 7}, {"z", 2}});
}

TEST(Sbml, FastReactionsStayAtEquilibrium) {
  // A and B share their total as 1 to 3, and only B decays.
  expect_at(2,
            Markup(1)
                .compartment("c", 1)
                .species("A", 4)
                .species("B", 0)
                .reaction("F", "A", "B", "(minus (times 3 A) B)", true)
                .reaction("J", "B", "", "B"),
            {{"A", std::exp(-1.5)}, {"B", 3 * std::exp(-1.5)}});
  expect_at(1,
            Markup(1).compartment("c", 1).species("A", 5).species("B", 2).reaction("F", "A", "B",
                                                                                   "(times A B)", true),
            {{"A", 0}, {"B", 7}});
}

TEST(Sbml, FastReactionsMayFormACycle) {
  // Each species turns into the next, so each has a share of the total that is inverse to its rate constant.
  expect_at(1,
            Markup(1)
                .compartment("c", 2)
                .species("A", 7)
                .species("B", 0)
                .species("C", 0)
                .reaction("F", "A", "B", "A", true)
                .reaction("G", "B", "C", "(times 2 B)", true)
                .reaction("H", "C", "A", "(times 4 C)", true)
                .reaction("J", "", "A", "14"),
            {{"A", 8}, {"B", 4}, {"C", 2}});
}

TEST(Sbml, ACaseThatIsNotTakenMayBeUndefined) {
  expect_at(1,
            Markup().parameter("k", 0).parameter("x", 0).initial(
                "x", "(piecewise (piece (divide (ln k) k) (gt k 0)) (otherwise 3))"),
            {{"x", 3}});
}

TEST(Sbml, DelaysReadThePastOfRules) {
  expect_at(1, Markup().output("x", "(sin time)").output("y", "(delay x 3)").output("z", "(delay x 0.5)"),
            {{"y", std::sin(-2)}, {"z", std::sin(0.5)}});
  expect_at(1, decay().output("y", "(delay S 3)").output("r", "(delay (rateOf S) 3)"), {{"y", 3}, {"r", 0}});
}

TEST(Sbml, FormulasMeanWhatMathMLSays) {
  const std::map<std::string, double> formulas = {
      {"(factorial 5)", 120},
      {"(rem -7 2)", -1},
      {"(quotient -7 2)", -3},
      {"(power -2 2)", 4},
      {"(minus 1 (minus 2 3))", 2},
      {"(divide 8 (times 2 2))", 2},
      {"(lt 1 2 2)", 0},
      {"(xor (lt 1 2) (lt 2 3) (lt 3 4))", 1},
      {"(and -1 2)", 1},
      {"(implies (lt 1 2) (lt 2 1))", 0},
      {"(arcsinh -2)", std::asinh(-2)},
      {"(max 1 5 3)", 5},
      {"(log 1000)", 3},
      {"(piecewise (piece 1 (lt 2 1)) (piece 2 (lt 1 2)) (otherwise 3))", 2},
      {"(@exp 3)", 9}};
  for (const auto& [formula, value] : formulas) {
    expect_at(1,
              Markup()
                  .function("exp", "(lambda (bvar t) (times t t))")
                  .output("y", formula)
                  .parameter("x", 0)
                  .initial("x", formula),
              {{"x", value}, {"y", value}});
  }
}

TEST(Sbml, FunctionsKeepTheirDigits) {
  const auto expect = [](const std::string& formula, double value, double tolerance) {
    Session session =
        Session::from_text(Markup().output("y", formula).parameter("x", 0).initial("x", formula).text());
    session.run();
    for (const char* id : {"x", "y"})
      EXPECT_NEAR(session.get(id), value, tolerance * std::abs(value)) << formula;
  };
  constexpr double kRounding = 2e-15;
  for (const double x : {2e-20, -1e-9, 0.3, -0.7, 1 - 1e-12}) {
    expect(fmt::format("(arcsinh {})", x), std::asinh(x), kRounding);
    expect(fmt::format("(arctanh {})", x), std::atanh(x), kRounding);
  }
  for (const double x : {1 + 1e-12, 3.0, 2e200})
    expect(fmt::format("(arccosh {})", x), std::acosh(x), kRounding);
  for (const double x : {-3.0, 1e20, -2e200}) {
    expect(fmt::format("(arcsinh {})", x), std::asinh(x), kRounding);
    expect(fmt::format("(arccsch {})", x), std::asinh(1 / x), kRounding);
    expect(fmt::format("(arccoth {})", x), std::atanh(1 / x), kRounding);
  }
  expect("(arcsech 0.25)", std::acosh(4), kRounding);
  for (const double n : {0.0, 0.5, 9.0, 170.0})
    expect(fmt::format("(factorial {})", n), std::tgamma(n + 1), kRounding);
  expect("(factorial 16)", 20'922'789'888'000, 0);
  for (const int base : {3, 4, 5, 7}) {
    for (const int n : {3, 5, 6}) {
      expect(fmt::format("(root (degree {}) {})", n, std::pow(base, n)), base, 0);
      expect(fmt::format("(log (logbase {}) {})", base, std::pow(base, n)), n, 0);
    }
  }
  expect("(root (degree 3) -8)", -2, 0);
  expect("(root (degree 3) 0)", 0, 0);
}

TEST(Sbml, TheFirstOfManyCasesHolds) {
  std::string cases;
  for (int i = 1; i <= 300; ++i) cases += fmt::format("(piece {0} (lt time {0}))", i);
  const Markup model = Markup().parameter("x", 0).rate("x", "(piecewise " + cases + " (otherwise 0))");
  expect_at(310, model, {{"x", 300 * 301 / 2}});
}

TEST(Sbml, EventsAssignAllAtOnce) {
  expect_at(2, Markup().parameter("a", 1).parameter("b", 2).event({"(gt time 1)", {{"a", "b"}, {"b", "a"}}}),
            {{"a", 2}, {"b", 1}});
}

TEST(Sbml, EventsTakeTheirValuesAtTheChosenTime) {
  for (const bool early : {true, false}) {
    expect_at(4,
              Markup().parameter("a", 0).event({"(gt time 1)", {{"a", "time"}}, "2", "", true, true, early}),
              {{"a", early ? 1 : 3}});
  }
}

TEST(Sbml, EventsLapseUnlessPersistent) {
  for (const bool persists : {true, false}) {
    expect_at(4, Markup().parameter("a", 0).event({"(lt 1 time 2)", {{"a", "1"}}, "2", "", true, persists}),
              {{"a", persists ? 1 : 0}});
  }
}

TEST(Sbml, EventsFireAtTheStartIfTheyWereFalse) {
  for (const bool was_true : {true, false}) {
    for (const char* trigger : {"(geq time 0)", "(lt 1 2)", "(geq time zero)"}) {
      expect_at(
          1, Markup().parameter("a", 0).parameter("zero", 0).event({trigger, {{"a", "1"}}, "", "", was_true}),
          {{"a", was_true ? 0 : 1}});
    }
  }
}

TEST(Sbml, EventsRunByPriority) {
  expect_at(2,
            Markup()
                .parameter("a", 1)
                .event({"(gt time 1)", {{"a", "(plus a 1)"}}, "", "1", true, true, false})
                .event({"(gt time 1)", {{"a", "(times a 10)"}}, "", "2", true, true, false}),
            {{"a", 11}});
}

TEST(Sbml, ABrokenConstraintEndsTheRun) {
  Session session = Session::from_text(decay().constraint("(gt S 1.5)").text());
  session.run();
  EXPECT_NEAR(session.get("t"), 2 * std::numbers::ln2, 1e-5);
  EXPECT_THAT(session.output(), ::testing::HasSubstr("constraint"));
}

TEST(Sbml, IdsThatClashKeepTheirNamesOutside) {
  const Markup model = Markup()
                           .parameter("t", 1)
                           .parameter("scale", 2)
                           .parameter("not", 3)
                           .parameter("x_", 4)
                           .parameter("_y", 5)
                           .parameter("TMAX", 6)
                           .parameter("end", 7)
                           .parameter("PI", 0)
                           .rate("PI", "(plus t scale not _y TMAX end x_)");
  expect_at(2, model, {{"PI", 56}});
  expect_at(2, model, {{"PI", 76}, {"scale", 7}}, {{"t", 6}, {"scale", 7}});
}

TEST(Sbml, AnyWordOfTheLanguageMayBeAnId) {
  std::set<std::string> words = {"after", "priority",   "with",    "then", "from", "to",      "d",
                                 "dt",    "j",          "e",       "exp",  "comp", "delayed", "history",
                                 "days",  "initialise", "elapsed", "INF",  "t",    "DT",      "not"};
  for (const syntax::Keyword& keyword : syntax::keywords()) words.emplace(keyword.word);
  words.erase("d/dt");
  words.erase("time");  // Markup takes these two for symbols
  words.erase("delay");
  for (const std::string& id : words) {
    const auto with_id = [&](const char* formula) { return fmt::format(fmt::runtime(formula), id); };
    expect_at(2,
              Markup()
                  .parameter(id, 0)
                  .initial(id, "(exp 0)")
                  .rate(id, "1")
                  .parameter("y", 0)
                  .parameter("z", 0)
                  .zero(with_id("(minus {} y)"))
                  .output("past", with_id("(delay {} 1)"))
                  .event({with_id("(lt 1.25 {})"),
                          {{id, with_id("(times 2 {})")}, {"z", id}},
                          with_id("(divide {} 5)"),
                          id}),
              {{"y", 4}, {"z", 1.25}, {"past", 3}});
  }
}

/// The model's program, with these lines in place of its `drun`.
Session study(const Markup& model, const std::string& lines) {
  const Folder folder;
  folder.write("model.xml", model.text());
  std::string program = import_sbml(folder / "model.xml");
  Session session = Session::from_text(program.replace(program.find("\ndrun") + 1, 4, "TMAX = 2\n" + lines));
  session.run();
  return session;
}

TEST(Sbml, AModelCanBeFitted) {
  const Session fit = study(decay().rate("c", "1"),
                            "minimize (S - 0.5)^2 over k in [0, 2]\n"
                            "reset | call initialise() | drun\nend");
  EXPECT_NEAR(fit.get("k"), std::log(3) / 2, 1e-4);
}

TEST(Sbml, AModelCanBeReplicated) {
  const Session runs = study(decay().initial("S", "y").parameter("y", 1).zero("(minus (times y y) k)"),
                             "REPLICATE 4\nk = replica/4 | call initialise()\nend\ndrun | last = S[4]");
  EXPECT_NEAR(runs.get("last"), std::exp(-2), 1e-5);
}

TEST(Sbml, AlgebraicRulesCanBeSwept) {
  Session session =
      Session::from_text(decay().parameter("y", 0).zero("(minus y (times 2 k))").initial("S", "y").text(),
                         {.parameters = {{"TMAX", 1}}, .sweep = {{"k", {1, 2}}}});
  session.run();
  EXPECT_THAT(std::vector(session.variable("S").values.begin(), session.variable("S").values.end()),
              ::testing::Pointwise(::testing::DoubleNear(1e-5), {2 * std::exp(-1), 4 * std::exp(-2)}));
}

TEST(Sbml, AModelCanBeSwept) {
  Session session =
      Session::from_text(decay().initial("S", "(times 2 k)").event({"(lt S 0.5)", {{"k", "0"}}, "1"}).text(),
                         {.sweep = {{"k", {0.5, 1, 2}}}});
  session.run();
  EXPECT_THAT(std::vector(session.variable("S").values.begin(), session.variable("S").values.end()),
              ::testing::Pointwise(::testing::DoubleNear(1e-5),
                                   {0.5 * std::exp(-0.5), 0.5 * std::exp(-1), 0.5 * std::exp(-2)}));
}

}  // namespace
}  // namespace orrery::testing
