#pragma once

#include <functional>
#include <memory>

#include "engines/settings.hpp"
#include "integrators/arena.hpp"

namespace orrery::implicit {

/// Takes the steps that a kernel of one lane asks the host for. See Controls.
class ImplicitRule {
 public:
  virtual ~ImplicitRule() = default;
  /// A step that takes long asks `may_go_on` now and then, if that is given. On a refusal it is cut to next
  /// to nothing, and the result is false.
  virtual bool step(const std::function<bool()>& may_go_on = {}) = 0;
  /// Whether a restart would lose more than the arena holds, such as the past steps of a multistep method.
  [[nodiscard]] virtual bool has_history() const = 0;
};

/// The arguments must outlive it.
std::unique_ptr<ImplicitRule> make_implicit_rule(model::Rule rule, integrators::Arena& arena,
                                                 const engines::Settings& settings, engines::Totals& totals);

}  // namespace orrery::implicit
