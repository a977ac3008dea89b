#pragma once

#include <sbml/SBMLTypes.h>

#include <memory>

#include "sbml/description.hpp"

/// The plug-in that reads SBML with libSBML. Its functions throw a Refusal.
namespace orrery::sbml {

inline Place place_of(const SBase& element) { return {static_cast<int>(element.getLine())}; }

/// A document with a model, and with no package that Orrery lacks.
std::unique_ptr<SBMLDocument> parse(const std::string& xml);

/// Throws the first error in the document's log that could bear on its mathematics.
void check_log(const SBMLDocument& document);

/// Puts the submodels of the `comp` package into the main model.
void flatten(SBMLDocument& document, const std::string& path, const Opener& open);

Description describe(const Model& model);

/// Whether an annotation says that it is `rateOf`, as COPASI writes that before Level 3 Version 2.
bool stands_for_rate(const FunctionDefinition& function);

Math math_of(const ASTNode& node, Place place);
/// The formula of a rule or a kinetic law of Level 1.
Math math_of(const std::string& formula, const SBase& holder);

/// The value of a text that is a decimal number with no sign, and nothing else.
std::optional<double> decimal(std::string_view text);
/// Throws at the first <cn> that is malformed. The XML must be sound.
void check_numbers(const std::string& xml);
/// libSBML's integers have only 32 bits.
std::string with_integers_as_reals(std::string xml);

/// A unit as people write it, such as `mmol/l`. Empty if it is not declared, or has no dimension.
std::string unit_text(const std::string& id, const Model& model);

}  // namespace orrery::sbml
