// From text to a document that is safe and supported.

#include "document.hpp"

#include <sbml/packages/fbc/extension/FbcModelPlugin.h>
#include <sbml/packages/fbc/extension/FbcReactionPlugin.h>

#include <algorithm>
#include <array>
#include <map>

#include "syntax/limits.hpp"

namespace orrery::sbml {
namespace {

constexpr std::size_t kNowhere = std::string::npos;

Place place_in(std::string_view text, std::size_t offset) {
  return {static_cast<int>(std::ranges::count(text.substr(0, offset), '\n')) + 1};
}

/// An element whose end is yet to come.
struct OpenElement {
  bool is_apply = false;
  int children = 0;
  int tallest_child = 0;

  /// libSBML turns a sum or a product into a chain of pairs.
  [[nodiscard]] int height() const { return tallest_child + (is_apply ? children : 0); }
};

/// libSBML recurses over nested elements, and entities could bring in other files or grow without bound.
void check_markup(std::string_view xml) {
  constexpr std::size_t kDeepest = 1000;
  constexpr int kTallest = syntax::limits::kExpressionHeight;
  std::vector<OpenElement> open(1);
  for (std::size_t at = xml.find('<'); at != kNowhere; at = xml.find('<', at + 1)) {
    const auto refusal = [&](const std::string& message, const char* hint = "") {
      return Refusal{place_in(xml, at), message, hint};
    };
    const std::string_view tag = xml.substr(at);
    if (tag.starts_with("<!ENTITY"))
      throw refusal("XML entities are not supported", "write their text in their place");
    const std::size_t length = tag.find(tag.starts_with("<!--")        ? "-->"
                                        : tag.starts_with("<![CDATA[") ? "]]>"
                                        : tag.starts_with("<!")        ? "!"
                                                                       : ">");
    if (length == kNowhere) return;
    if (tag[1] != '!' && tag[1] != '?') {
      if (tag[1] != '/') open.push_back({tag.substr(0, tag.find_first_of(" \t\r\n>")).ends_with("apply")});
      if (open.size() > kDeepest)
        throw refusal("elements nest past the limit of " + std::to_string(kDeepest));
      if ((tag[1] == '/' || tag[length - 1] == '/') && open.size() > 1) {
        const int height = open.back().height();
        if (height > kTallest)
          throw refusal("this formula chains more than " + std::to_string(kTallest) + " operations");
        open.pop_back();
        ++open.back().children;
        open.back().tallest_child = std::max(open.back().tallest_child, height);
      }
    }
    at += length;
  }
}

/// The text with a declaration of UTF-8 in place of its own. Its lines keep their numbers.
std::string declared_utf8(std::string xml) {
  const std::size_t start = xml.find('<');
  const std::size_t end = xml.find("?>");
  if (start != kNowhere && end != kNowhere && xml.compare(start, 6, "<?xml ") == 0) {
    std::replace_if(
        xml.data() + start, xml.data() + end + 2, [](char c) { return c != '\n'; }, ' ');
  }
  return R"(<?xml version="1.0" encoding="UTF-8"?>)" + xml;
}

bool concerns_drawing(const SBMLError& error) {
  const std::string& text = error.getMessage();
  if (text.find("Element 'listOfLayouts'") != kNowhere) return true;  // COPASI puts it in Level 2 too
  return std::ranges::any_of(std::array{"layout", "render", "groups"}, [&](const std::string& package) {
    return error.getPackage() == package || text.find("Package " + package) != kNowhere ||
           text.find("package '" + package) != kNowhere;
  });
}

/// The last line of libSBML's message says what is wrong here, and those before it quote the rule.
std::string wording_of(const SBMLError& error) {
  std::string text = error.getMessage();
  text.erase(text.find_last_not_of(" \n.") + 1);
  text.erase(0, text.find_first_not_of(' ', text.rfind('\n') + 1));
  return text.starts_with("Reference:") ? error.getShortMessage() : text;
}

void check_packages(SBMLDocument& document) {
  static const std::map<std::string, std::string> kPurposes = {
      {"arrays", "arrays"},           {"distrib", "probability distributions"},
      {"dyn", "dynamic structures"},  {"multi", "multistate species"},
      {"qual", "qualitative models"}, {"spatial", "spatial processes"}};
  const std::string stem = "http://www.sbml.org/sbml/level3/version1/";
  const XMLNamespaces& spaces = *document.getNamespaces();
  for (int i = 0; i < spaces.getLength() && document.getLevel() >= 3; ++i) {
    const std::string uri = spaces.getURI(i);
    if (!document.getPackageRequired(uri)) continue;
    const std::string name =
        uri.starts_with(stem) ? uri.substr(stem.size(), uri.find('/', stem.size()) - stem.size()) : uri;
    if (name == "comp" || uri == document.getURI()) continue;
    const auto purpose = kPurposes.find(name);
    throw Refusal{place_of(document),
                  "the SBML package '" + name + "'" +
                      (purpose != kPurposes.end() ? ", for " + purpose->second + "," : "") +
                      " is not supported"};
  }
}

/// By the package, or by COBRA's older convention of parameters in a kinetic law.
bool has_flux_bounds(const ::Reaction& reaction) {
  const auto* fbc = dynamic_cast<const FbcReactionPlugin*>(reaction.getPlugin("fbc"));
  if (fbc != nullptr && (fbc->isSetLowerFluxBound() || fbc->isSetUpperFluxBound())) return true;
  const KineticLaw* law = reaction.getKineticLaw();
  return law != nullptr && law->getParameter("LOWER_BOUND") != nullptr &&
         law->getParameter("UPPER_BOUND") != nullptr;
}

/// The package may also give just the charges and formulas of species, which do no harm.
void check_for_flux_balance(const Model& model) {
  const char* const hint = "such a model has no time course; use a tool such as COBRApy";
  const auto* fbc = dynamic_cast<const FbcModelPlugin*>(model.getPlugin("fbc"));
  if (fbc != nullptr && fbc->getNumObjectives() + fbc->getNumFluxBounds() > 0)
    throw Refusal{place_of(model), "flux balance, the SBML package 'fbc', is not supported", hint};
  for (unsigned i = 0; i < model.getNumReactions(); ++i) {
    if (const ::Reaction& reaction = *model.getReaction(i); has_flux_bounds(reaction))
      throw Refusal{place_of(reaction), "this reaction has bounds for flux balance, which is not supported",
                    hint};
  }
}

}  // namespace

void check_log(const SBMLDocument& document) {
  for (unsigned i = 0; i < document.getNumErrors(); ++i) {
    const SBMLError& error = *document.getError(i);
    if (!(error.isError() || error.isFatal()) || concerns_drawing(error)) continue;
    throw Refusal{{static_cast<int>(error.getLine())}, "this is not valid SBML: " + wording_of(error)};
  }
}

std::unique_ptr<SBMLDocument> parse(const std::string& xml) {
  check_markup(xml);
  if (xml.find("<sbml") == kNowhere && xml.find(":sbml") == kNowhere)
    throw Refusal{{1}, "this is not SBML: it has no <sbml> element"};
  const std::string text = declared_utf8(xml);
  std::unique_ptr<SBMLDocument> document(SBMLReader().readSBMLFromString(with_integers_as_reals(text)));
  if (document->getNamespaces() != nullptr) check_packages(*document);
  if (document->isSetModel()) check_for_flux_balance(*document->getModel());
  check_log(*document);
  check_numbers(text);
  if (!document->isSetModel()) throw Refusal{place_of(*document), "this SBML file holds no model"};
  return document;
}

}  // namespace orrery::sbml
