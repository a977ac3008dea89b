#pragma once

#include <memory>

#include "runtime/runner.hpp"

namespace orrery::runtime {

/// Wraps the runner of a model whose time has been reversed, so that the script and the observer see t.
std::unique_ptr<Runner> make_backward_run(std::unique_ptr<Runner> reversed, model::Store& store);

}  // namespace orrery::runtime
