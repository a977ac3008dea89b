#pragma once

#include <memory>

#include "engines/settings.hpp"
#include "integrators/arena.hpp"

namespace orrery::implicit {

/// Takes the steps that a kernel of one lane asks the host for. See Controls.
class ImplicitRule {
 public:
  virtual ~ImplicitRule() = default;
  virtual void step() = 0;
  /// Whether a restart would lose more than the arena holds, such as the past steps of a multistep method.
  [[nodiscard]] virtual bool has_history() const = 0;
};

/// The arguments must outlive it.
std::unique_ptr<ImplicitRule> make_implicit_rule(model::Rule rule, integrators::Arena& arena,
                                                 const engines::Settings& settings, engines::Totals& totals);

}  // namespace orrery::implicit
