#pragma once

#include "diagram/catalogue.hpp"
#include "diagram/sheet.hpp"

namespace orrery::diagram {

/// A block or segment as "svg", "png", "pdf" or "dot", with the algebraic loops that it has in `workspace`.
std::string picture_of(const Catalogue& catalogue, const std::string& name, frontend::Workspace& workspace,
                       const std::string& format);

/// A wire's line, and its arrowhead and junction, as paths of SVG.
std::string line_of(const Wire& wire);
std::string tips_of(const Wire& wire);

}  // namespace orrery::diagram
