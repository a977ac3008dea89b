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

Math math_of(const ASTNode& node, Place place);

/// A unit as people write it, such as `mmol/l`. Empty if it is not declared, or has no dimension.
std::string unit_text(const std::string& id, const Model& model);

}  // namespace orrery::sbml
