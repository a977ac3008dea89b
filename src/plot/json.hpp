#pragma once

#include <string>

#include "plot/scene.hpp"

namespace orrery::plot {

/// The figure's Scene as JSON, in the form that web/plot.js documents.
std::string to_json(const Figure& figure, const View& view = {});

}  // namespace orrery::plot
