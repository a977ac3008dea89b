#pragma once

#include <fmt/core.h>

#include <cctype>
#include <map>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

/// Writes small SBML models. Formulas are in prefix form, as in `(times k S)`.
namespace orrery::testing {

inline std::string replaced(std::string text, const std::string& old_part, const std::string& new_part) {
  return text.replace(text.find(old_part), old_part.size(), new_part);
}

inline std::string symbol(const std::string& word) {
  if (word == "time" || word == "delay" || word == "rateOf")
    return fmt::format("<csymbol definitionURL='http://www.sbml.org/sbml/symbols/{}'>s</csymbol>", word);
  return "";
}

inline std::string math(const std::string& formula) {
  std::istringstream words(std::regex_replace(formula, std::regex("[()]"), " $& "));
  std::string xml = "<math xmlns='http://www.w3.org/1998/Math/MathML'>";
  std::vector<std::string> open;
  for (std::string word; words >> word;) {
    if (word == "(") {
      words >> word;
      const bool is_container =
          std::regex_match(word, std::regex("piecewise|piece|otherwise|lambda|bvar|degree|logbase"));
      xml += '<' + open.emplace_back(is_container ? word : "apply") + '>';
      if (is_container) continue;
      xml += !symbol(word).empty() ? symbol(word)
                                   : (word[0] == '@' ? "<ci>" + word.substr(1) + "</ci>" : '<' + word + "/>");
    } else if (word == ")") {
      xml += "</" + open.back() + '>';
      open.pop_back();
    } else {
      const char* tag = std::isdigit(word[0]) != 0 || word[0] == '-' ? "cn" : "ci";
      xml += !symbol(word).empty() ? symbol(word) : fmt::format("<{0}>{1}</{0}>", tag, word);
    }
  }
  return xml + "</math>";
}

class Markup {
 public:
  struct Event {
    std::string trigger;
    std::map<std::string, std::string> assignments;
    std::string delay;
    std::string priority;
    bool was_true = true;
    bool is_persistent = true;
    bool uses_trigger_values = true;
  };

  /// Only Version 1 of Level 3 has fast reactions, and only Version 2 has `rateOf`.
  explicit Markup(int version = 2) : version_(version) {}

  Markup& add(const std::string& list, const std::string& element) {
    lists_[list] += element + '\n';
    return *this;
  }
  Markup& parameter(const std::string& id, double value) {
    return add("Parameters", fmt::format("<parameter id='{}' value='{}' constant='false'/>", id, value));
  }
  Markup& compartment(const std::string& id, double size) {
    return add("Compartments", fmt::format("<compartment id='{}' size='{}' constant='false'/>", id, size));
  }
  /// In the compartment `c`.
  Markup& species(const std::string& id, double concentration, const std::string& more = "") {
    return add("Species",
               fmt::format("<species id='{}' compartment='c' initialConcentration='{}' constant='false' "
                           "hasOnlySubstanceUnits='false' boundaryCondition='false' {}/>",
                           id, concentration, more));
  }
  /// Unless it is fast, the reactant's stoichiometry has the id `n_` + `id`.
  Markup& reaction(const std::string& id, const std::string& from, const std::string& to,
                   const std::string& rate, bool is_fast = false) {
    const auto side = [](const char* list, const std::string& species, const std::string& more) {
      return species.empty() ? ""
                             : fmt::format(
                                   "<listOf{0}><speciesReference species='{1}' stoichiometry='1' "
                                   "constant='false' {2}/></listOf{0}>",
                                   list, species, more);
    };
    return add(
        "Reactions",
        fmt::format("<reaction id='{}' reversible='true' {}>{}{}<kineticLaw>{}</kineticLaw></reaction>", id,
                    version_ == 1 ? fmt::format("fast='{}'", is_fast) : "",
                    side("Reactants", from, is_fast ? "" : "id='n_" + id + "'"), side("Products", to, ""),
                    math(rate)));
  }
  Markup& function(const std::string& id, const std::string& lambda) {
    return with_math("FunctionDefinitions", "functionDefinition", "id='" + id + "'", lambda);
  }
  Markup& initial(const std::string& id, const std::string& value) {
    return with_math("InitialAssignments", "initialAssignment", "symbol='" + id + "'", value);
  }
  Markup& rule(const std::string& id, const std::string& value) {
    return with_math("Rules", "assignmentRule", "variable='" + id + "'", value);
  }
  /// A new parameter with its rule.
  Markup& output(const std::string& id, const std::string& value) { return parameter(id, 0).rule(id, value); }
  Markup& rate(const std::string& id, const std::string& value) {
    return with_math("Rules", "rateRule", "variable='" + id + "'", value);
  }
  Markup& zero(const std::string& value) { return with_math("Rules", "algebraicRule", "", value); }
  Markup& constraint(const std::string& value) { return with_math("Constraints", "constraint", "", value); }
  Markup& event(const Event& event) {
    std::string xml = fmt::format(
        "<event useValuesFromTriggerTime='{}'><trigger initialValue='{}' persistent='{}'>{}</trigger>",
        event.uses_trigger_values, event.was_true, event.is_persistent, math(event.trigger));
    if (!event.priority.empty()) xml += "<priority>" + math(event.priority) + "</priority>";
    if (!event.delay.empty()) xml += "<delay>" + math(event.delay) + "</delay>";
    xml += "<listOfEventAssignments>";
    for (const auto& [id, value] : event.assignments)
      xml += fmt::format("<eventAssignment variable='{}'>{}</eventAssignment>", id, math(value));
    return add("Events", xml + "</listOfEventAssignments></event>");
  }

  /// The first element is on line 3.
  [[nodiscard]] std::string text() const {
    std::string xml = fmt::format(
        "<sbml xmlns='http://www.sbml.org/sbml/level3/version{0}/core' level='3' version='{0}'>\n<model>\n",
        version_);
    return xml + lists() + "</model></sbml>\n";
  }

  [[nodiscard]] std::string lists() const {
    std::string xml;
    for (const char* list : {"FunctionDefinitions", "Compartments", "Species", "Parameters",
                             "InitialAssignments", "Rules", "Constraints", "Reactions", "Events"}) {
      if (lists_.contains(list)) xml += fmt::format("<listOf{0}>{1}</listOf{0}>", list, lists_.at(list));
    }
    return xml;
  }

 private:
  Markup& with_math(const char* list, const char* tag, const std::string& attributes,
                    const std::string& formula) {
    return add(list, fmt::format("<{0} {1}>{2}</{0}>", tag, attributes, math(formula)));
  }

  int version_;
  std::map<std::string, std::string> lists_;
};

}  // namespace orrery::testing
