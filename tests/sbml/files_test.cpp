// Files as they come: of each level, with submodels, and broken.

#include <gmock/gmock.h>

#include <cmath>

#include "markup.hpp"
#include "orrery/sbml.hpp"
#include "orrery/session.hpp"
#include "support/folder.hpp"

namespace orrery::testing {
namespace {

using ::testing::HasSubstr;

const std::filesystem::path kModels = std::filesystem::path(ORRERY_SOURCE_DIR) / "tests/sbml/models";

double value_at_one(const std::filesystem::path& file, const std::string& id) {
  Session session = Session::load(file, {.parameters = {{"TMAX", 1}}});
  session.run();
  return session.get(id);
}

double value_of_y(const std::string& xml) {
  Session session = Session::from_text(xml);
  session.run();
  return session.get("y");
}

/// The rule for y is on line 4.
std::string with_number(const std::string& cn) {
  return replaced(Markup().output("y", "1").text(), "<cn>1</cn>", cn);
}

/// The rule for y is on line 2, and the law of J on line 3. All the ids have the value 2.
std::string level1(const std::string& rule, const std::string& law = "0", const std::string& id = "k") {
  return fmt::format(
      "<sbml xmlns='http://www.sbml.org/sbml/level1' level='1' version='2'><model><listOfCompartments>"
      "<compartment name='c'/></listOfCompartments><listOfSpecies><species name='S' compartment='c' "
      "initialAmount='2'/></listOfSpecies><listOfParameters><parameter name='y' value='0'/>"
      "<parameter name='{}' value='2'/></listOfParameters>\n"
      "<listOfRules><parameterRule name='y' formula='{}'/></listOfRules>\n"
      "<listOfReactions><reaction name='J'><kineticLaw formula='{}'><listOfParameters>"
      "<parameter name='False' value='2'/></listOfParameters></kineticLaw></reaction></listOfReactions>"
      "</model></sbml>",
      id, rule, law);
}

void expect_refusal(const std::string& xml, int line, const std::string& words) {
  try {
    Session::from_text(xml);
    ADD_FAILURE() << "no error: " << words;
  } catch (const Error& error) {
    EXPECT_THAT(error.message, HasSubstr(words));
    EXPECT_EQ(error.line, line) << error.what();
  }
}

TEST(SbmlFiles, GiveAReadableProgram) {
  EXPECT_EQ(import_sbml(kModels / "dosing.xml"), read_file(kModels / "dosing.txt"));
}

TEST(SbmlFiles, MayBeOfLevel1) {
  EXPECT_NEAR(value_at_one(kModels / "level1.xml", "S"), 2 * std::exp(-1.5), 1e-5);
}

TEST(SbmlFiles, OfLevel1MayUseAnyId) {
  for (const char* id : {"Pi", "PI", "pi", "exponentiale", "true", "INF", "NaN", "_k", "e", "exp"})
    EXPECT_EQ(value_of_y(level1(fmt::format("1e+1*{0} + exp (0)*{0}", id), "0", id)), 22) << id;
  EXPECT_EQ(value_of_y(level1("J", "False*3")), 6);
  EXPECT_EQ(value_of_y(level1("cos(pi)*100000000000000000000")), -1e20);
}

TEST(SbmlFiles, HaveNumbersInManyForms) {
  const std::map<std::string, double> numbers = {{"<cn> +.5E1 </cn>", 5},
                                                 {"<cn base='10'>-2.</cn>", -2},
                                                 {"<cn type='integer'>3000000000</cn>", 3e9},
                                                 {"<cn type=\"integer\">2.0</cn>", 2},
                                                 {"<cn type='e-notation'>1.5 <sep/> -3</cn>", 1.5e-3},
                                                 {"<cn type='rational'>-1<sep/>4</cn>", -0.25}};
  for (const auto& [cn, value] : numbers) EXPECT_EQ(value_of_y(with_number(cn)), value) << cn;
}

TEST(SbmlFiles, NameOtherFilesByUri) {
  const Folder folder;
  folder.write("a b%20.xml", read_file(kModels / "parts/decay.xml"));
  folder.write("whole.xml", replaced(read_file(kModels / "whole.xml"), "parts/decay.xml", "a%20b%2520.xml"));
  EXPECT_NEAR(value_at_one(folder / "whole.xml", "quick__x"), std::exp(-3), 1e-5);
  folder.write("a b%20.xml", level1("1"));
  EXPECT_THAT([&] { import_sbml(folder / "whole.xml"); },
              ::testing::ThrowsMessage<Error>(HasSubstr("Level 1 Version 2 is not supported in a model of")));
}

TEST(SbmlFiles, MayHaveSubmodelsInOtherFiles) {
  EXPECT_NEAR(value_at_one(kModels / "whole.xml", "slow__x"), std::exp(-1), 1e-5);
  EXPECT_NEAR(value_at_one(kModels / "whole.xml", "quick__x"), std::exp(-3), 1e-5);
  EXPECT_THROW(import_sbml(kModels / "whole.xml", {.may_open = [](const auto&, bool) { return false; }}),
               Error);
}

TEST(SbmlFiles, MayBeInAnyCommonEncoding) {
  const Folder folder;
  const std::string xml =
      Markup().add("Parameters", "<parameter id='k' name='\xB5' value='2' constant='true'/>").text();
  std::string wide = "\xFF\xFE";
  for (const char c : "<?xml version='1.0' encoding='UTF-16'?>\r\n" + xml) wide += {c, '\0'};
  for (const std::string& bytes : {"<?xml version='1.0' encoding='ISO-8859-1'?>" + xml, wide,
                                   "\xEF\xBB\xBF\n" + replaced(xml, "\xB5", "µ")}) {
    folder.write("model.xml", bytes);
    EXPECT_THAT(import_sbml(folder / "model.xml"), HasSubstr("k = 2   -- µ\n"));
  }
}

TEST(SbmlFiles, HaveTextThatStaysText) {
  const Folder folder;
  folder.write("model.xml",
               Markup()
                   .add("Parameters", "<parameter id='a' name='x&#10;b = 5 _' value='1' constant='true'/>")
                   .parameter("c", 2)
                   .text());
  EXPECT_EQ(value_at_one(folder / "model.xml", "c"), 2);
  EXPECT_THROW(value_at_one(folder / "model.xml", "b"), Error);
}

TEST(SbmlFiles, AreToldWhatIsAssumed) {
  Session session = Session::from_text(
      Markup().add("Compartments", "<compartment id='c' constant='true'/>").output("y", "c").text());
  session.run();
  EXPECT_THAT(session.output(), HasSubstr("no value for c, so 1 is assumed"));
}

TEST(SbmlRefusals, PlaceFaultsOfTheModel) {
  expect_refusal(Markup().output("y", "z").text(), 4, "'z' is not defined");
  expect_refusal(Markup().output("a", "b").output("b", "a").text(), 5, "defined by each other");
  expect_refusal(Markup().parameter("a", 1).parameter("a", 2).text(), 4, "used twice");
  expect_refusal(Markup().output("a", "1").rate("a", "1").text(), 4, "two rules");
  expect_refusal(Markup().output("a", "1").zero("a").text(), 5, "no variable left");
  expect_refusal(Markup().function("f", "(lambda (bvar x) (@f x))").output("y", "(@f 1)").text(), 3,
                 "calls itself");
  expect_refusal(Markup().output("y", "time").output("r", "(rateOf y)").text(), 6,
                 "rateOf('y') is not supported");
  expect_refusal(
      Markup().compartment("c", 1).species("S", 1).rule("c", "time").output("r", "(rateOf S)").text(), 7,
      "the size of its compartment 'c'");
  expect_refusal(Markup().output("y", "(plus time (delay y 1))").text(), 4, "its own past");
}

TEST(SbmlRefusals, PlaceMalformedNumbers) {
  for (const char* cn : {"<cn>0,1</cn>", "<cn>1D-3</cn>", "<cn>1 000</cn>", "<cn>1.5<sep/>-3</cn>",
                         "<cn>0x10</cn>", "<cn type='integer'>0.1</cn>",
                         "<cn type='rational'>1.5<sep/>2</cn>", "<cn type='rational'>1<sep/>2.5</cn>",
                         "<cn type='e-notation'>1<sep/>0.5</cn>", "<cn type='e-notation'>1,5<sep/>2</cn>"}) {
    expect_refusal(with_number(cn), 4, "is not a number of the type");
  }
  expect_refusal(with_number("<cn type='integer' base='16'>10</cn>"), 4, "a base other than 10");
}

TEST(SbmlRefusals, PlaceFaultyFormulasOfLevel1) {
  expect_refusal(level1("2 +"), 2, "syntax error");
  expect_refusal(level1("1", "k*(S*c"), 3, "syntax error");
  expect_refusal(level1(std::string(300'000, '-') + '1'), 2, "more than 5000 operations");
  expect_refusal(level1("1e"), 2, "'1e' is not a number");
  expect_refusal(level1("1", "uui(S, 1, 2)"), 3, "'uui' is not supported");
}

TEST(SbmlRefusals, PlaceFaultsOfTheMarkup) {
  const std::string xml = Markup().parameter("a", 1).text();
  expect_refusal(replaced(xml, "</model>", "</mode>"), 4, "not valid SBML");
  expect_refusal(replaced(xml, "<parameter ", "<parametre "), 3, "not valid SBML");
  expect_refusal(replaced(xml, "value='1'", "value='one'"), 3, "not valid SBML");
  expect_refusal("<html></html>", 1, "not SBML");
  expect_refusal("<!DOCTYPE sbml [\n<!ENTITY e SYSTEM 'other.txt'>]>" + xml, 2, "entities");
  std::string deep;
  for (int i = 0; i < 2000; ++i) deep = "(abs " + (deep.empty() ? "1" : deep) + ")";
  expect_refusal(Markup().output("y", deep).text(), 4, "nest past the limit");
  std::string terms;
  for (int i = 0; i < 100'000; ++i) terms += "<cn>1</cn>";
  expect_refusal(replaced(Markup().output("y", "(plus 2)").text(), "<cn>2</cn>", terms), 4,
                 "chains more than");
}

TEST(SbmlRefusals, NameWhatIsNotSupported) {
  const std::string xml = Markup(1).parameter("a", 1).text();
  for (const std::string name : {"qual", "spatial", "distrib"}) {
    const std::string package = fmt::format(
        "xmlns:p='http://www.sbml.org/sbml/level3/version1/{}/version1' p:required='true' level=", name);
    expect_refusal(replaced(xml, "level=", package), 1, "package '" + name + "'");
  }
  expect_refusal(read_file(kModels / "flux-balance.xml"), 4, "flux balance");
  const std::string bounds =
      "<listOfLocalParameters><localParameter id='LOWER_BOUND' value='0'/>"
      "<localParameter id='UPPER_BOUND' value='9'/></listOfLocalParameters></kineticLaw>";
  expect_refusal(replaced(Markup().reaction("J", "", "", "0").text(), "</kineticLaw>", bounds), 3,
                 "flux balance");
}

TEST(SbmlRefusals, KeepSubmodelsOnThisMachineAndFinite) {
  const std::string whole = read_file(kModels / "whole.xml");
  expect_refusal(replaced(whole, "parts/decay.xml", "https://models.invalid/decay.xml"), 19, "network");
  expect_refusal(replaced(whole, "parts/decay.xml", "absent.xml"), 19, "no such file");
  expect_refusal(replaced(whole, "comp:modelRef=\"decay\"", "comp:modelRef=\"whole\""), 13,
                 "contains itself");
}

}  // namespace
}  // namespace orrery::testing
