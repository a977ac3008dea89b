// A submodel keeps its meaning when the models are made one.

#include <gmock/gmock.h>

#include "markup.hpp"
#include "orrery/session.hpp"

namespace orrery::testing {
namespace {

struct Part {
  Markup model;
  std::string attributes;  ///< Of the model
  std::string link;        ///< Attributes of its submodel `s`, which is the next part
  std::string deletions;
};

std::string composed(const std::vector<Part>& parts) {
  std::string xml =
      "<sbml xmlns='http://www.sbml.org/sbml/level3/version2/core' level='3' version='2' "
      "xmlns:comp='http://www.sbml.org/sbml/level3/version1/comp/version1' comp:required='true'>";
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto& [model, attributes, link, deletions] = parts[i];
    const char* tag = i == 0 ? "model" : "comp:modelDefinition";
    xml += fmt::format("<{} id='m{}' {}>{}", tag, i, attributes, model.lists());
    if (i + 1 < parts.size()) {
      xml += fmt::format(
          "<comp:listOfSubmodels><comp:submodel comp:id='s' comp:modelRef='m{}' {}>{}</comp:submodel>"
          "</comp:listOfSubmodels>",
          i + 1, link, deletions);
    }
    xml += fmt::format("</{}>{}", tag, i == 0 ? "<comp:listOfModelDefinitions>" : "");
  }
  return xml + "</comp:listOfModelDefinitions></sbml>";
}

double at_one(const std::string& id, const std::vector<Part>& parts) {
  Session session = Session::from_text(composed(parts), {.parameters = {{"TMAX", 1}}});
  session.run();
  return session.get(id);
}

/// A parameter that takes the place of something in `s`.
Markup replacing(const std::string& id, double value, const std::string& target) {
  return Markup().add(
      "Parameters",
      fmt::format(
          "<parameter metaid='outer' id='{}' value='{}' constant='false'><comp:listOfReplacedElements>"
          "<comp:replacedElement comp:submodelRef='s' {}/>"
          "</comp:listOfReplacedElements></parameter>",
          id, value, target));
}

/// A is made at this rate, where the local k is 3 and the global g is 7.
Markup source(const std::string& rate) {
  return Markup().compartment("c", 1).species("A", 0).parameter("g", 7).add(
      "Reactions",
      fmt::format("<reaction id='J' reversible='false'><listOfProducts><speciesReference species='A' "
                  "stoichiometry='1' constant='true'/></listOfProducts><kineticLaw>{}<listOfLocalParameters>"
                  "<localParameter metaid='local' id='k' value='3'/></listOfLocalParameters></kineticLaw>"
                  "</reaction>",
                  rate.empty() ? "" : math(rate)));
}

constexpr double kError = 1e-9;

TEST(SbmlSubmodels, LocalParametersHideNoOuterId) {
  const Part inner{source("(times k g)")};
  const Markup outer = Markup().parameter("k", 2);
  EXPECT_NEAR(at_one("s__A", {{replacing("k", 2, "comp:idRef='g'")}, inner}), 3 * 2, kError);
  EXPECT_NEAR(at_one("s__A", {{outer, "", "comp:extentConversionFactor='k'"}, inner}), 21 * 2, kError);
  EXPECT_NEAR(at_one("s__A", {{outer, "", "comp:timeConversionFactor='k'"}, inner}), 21.0 / 2, kError);
  const Markup scaled = replacing("h", 2, "comp:idRef='g' comp:conversionFactor='k'").parameter("k", 10);
  EXPECT_NEAR(at_one("s__A", {{scaled}, inner}), 3 * 0.2, kError);
  EXPECT_EQ(at_one("s__J_k", {{outer}, inner}), 3);
}

TEST(SbmlSubmodels, LocalParametersMayBeReplacedOrDeleted) {
  const Part inner{source("k").parameter("k", 5)};
  const std::string deletion =
      "<comp:listOfDeletions><comp:deletion comp:metaIdRef='local'/></comp:listOfDeletions>";
  EXPECT_NEAR(at_one("s__A", {{replacing("k", 2, "comp:metaIdRef='local'")}, inner}), 2, kError);
  EXPECT_NEAR(at_one("s__A", {{Markup(), "", "", deletion}, inner}), 5, kError);
}

TEST(SbmlSubmodels, ArgumentsHideNoOuterId) {
  const Markup inner = source("(@f 5 1)").function("f", "(lambda (bvar k) (bvar g) (minus k g))");
  EXPECT_NEAR(at_one("s__A", {{replacing("k", 2, "comp:idRef='g'")}, {inner}}), 4, kError);
}

TEST(SbmlSubmodels, EachModelHasItsOwnConversionFactor) {
  const Part plain{source("1")};
  const Part scaled{source("1"), "conversionFactor='g'"};
  EXPECT_NEAR(at_one("s__A", {plain, scaled}), 7, kError);
  EXPECT_NEAR(at_one("A", {plain, scaled}), 1, kError);
  EXPECT_NEAR(at_one("s__A", {scaled, plain}), 1, kError);
  EXPECT_NEAR(at_one("A", {scaled, plain}), 7, kError);
}

TEST(SbmlSubmodels, RatesAreInTheSubmodelsOwnUnits) {
  const Part inner{Markup().parameter("x", 0).rate("x", "3").output("y", "(rateOf x)")};
  const Part slow{Markup().parameter("f", 2), "", "comp:timeConversionFactor='f'"};
  const Part scaled{replacing("z", 0, "comp:idRef='x' comp:conversionFactor='f'").parameter("f", 10)};
  EXPECT_NEAR(at_one("s__y", {slow, inner}), 3, kError);
  EXPECT_NEAR(at_one("s__s__y", {slow, slow, inner}), 3, kError);
  EXPECT_NEAR(at_one("s__s__x", {slow, slow, inner}), 0.75, kError);
  EXPECT_NEAR(at_one("s__y", {scaled, inner}), 3, kError);

  const Part hidden{Markup(inner.model).function("r", "(lambda (bvar a) (rateOf a))").output("w", "(@r x)")};
  EXPECT_NEAR(at_one("s__w", {{Markup()}, hidden}), 3, kError);
  const auto run_slowly = [&] { at_one("s__s__w", {slow, {Markup()}, hidden}); };
  EXPECT_THAT(run_slowly, ::testing::ThrowsMessage<Error>(::testing::HasSubstr("timeConversionFactor")));
}

TEST(SbmlSubmodels, AKineticLawMayLackItsFormula) {
  EXPECT_EQ(at_one("s__A", {{Markup().parameter("f", 2), "", "comp:timeConversionFactor='f'"}, {source("")}}),
            0);
}

}  // namespace
}  // namespace orrery::testing
