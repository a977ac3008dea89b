// Units as text for comments. SBML converts nothing by them.

#include <cmath>
#include <map>
#include <sstream>

#include "document.hpp"

namespace orrery::sbml {
namespace {

std::string text_of(double number) { return (std::ostringstream() << number).str(); }

std::string multiple_of(const std::string& kind, double factor) {
  static const std::map<std::string, std::string> kSymbols = {
      {"ampere", "A"},    {"coulomb", "C"}, {"farad", "F"},  {"gram", "g"},    {"joule", "J"},
      {"kelvin", "K"},    {"liter", "l"},   {"litre", "l"},  {"meter", "m"},   {"metre", "m"},
      {"kilogram", "kg"}, {"mole", "mol"},  {"newton", "N"}, {"pascal", "Pa"}, {"second", "s"},
      {"siemens", "S"},   {"volt", "V"},    {"watt", "W"}};
  static const std::map<std::string, std::string> kPrefixes = {{"1e-15", "f"}, {"1e-12", "p"}, {"1e-09", "n"},
                                                               {"1e-06", "µ"}, {"0.001", "m"}, {"0.01", "c"},
                                                               {"0.1", "d"},   {"1", ""},      {"1000", "k"}};
  static const std::map<std::string, std::string> kTimes = {{"60", "min"}, {"3600", "h"}, {"86400", "day"}};
  const std::string size = text_of(factor);
  if (kind == "second" && kTimes.contains(size)) return kTimes.at(size);
  const auto symbol = kSymbols.find(kind);
  if (symbol == kSymbols.end()) return size == "1" ? kind : "(" + size + " " + kind + ")";
  return kPrefixes.contains(size) ? kPrefixes.at(size) + symbol->second
                                  : "(" + size + " " + symbol->second + ")";
}

}  // namespace

std::string unit_text(const std::string& id, const Model& model) {
  const UnitDefinition* definition = model.getUnitDefinition(id);
  if (definition == nullptr) {
    const bool is_base = UnitKind_forName(id.c_str()) != UNIT_KIND_INVALID;
    return is_base && id != "dimensionless" ? multiple_of(id, 1) : "";
  }
  std::string above;
  std::string below;
  for (unsigned i = 0; i < definition->getNumUnits(); ++i) {
    const Unit& unit = *definition->getUnit(i);
    const double factor = unit.getMultiplier() * std::pow(10.0, unit.getScale());
    const double power = unit.getExponentAsDouble();
    if (power == 0 || (unit.isDimensionless() && factor == 1)) continue;
    std::string part = multiple_of(UnitKind_toString(unit.getKind()), factor);
    if (std::abs(power) != 1) part += "^" + text_of(std::abs(power));
    power < 0 ? below += "/" + part : above += (above.empty() ? "" : " ") + part;
  }
  return (above.empty() && !below.empty() ? "1" : above) + below;
}

}  // namespace orrery::sbml
