#include "analysis/steady.hpp"

#include <algorithm>

#include "analysis/steady_modes.hpp"
#include "analysis/steady_search.hpp"

namespace orrery::analysis {

SteadyState make_steady(const Subject& subject) {
  Linearisation model(subject, Loop::Closed, Sums::Apart);
  require_parameters(model, "adjusted");
  const std::size_t states = model.states().size();
  require_states(model);
  model.require_finite(model.present());
  Balance balance(model);
  const Rest rest = find_rest(balance);
  const Vector point = balance.limited(rest.point);

  SteadyState result{.totals = static_cast<std::size_t>(balance.totals())};
  if (rest.is_root && has_modes(model) && has_all_modes(balance)) {
    const Spectrum modes = modes_at(balance, rest.point);
    const bool decays = std::ranges::all_of(modes, [](auto mode) { return grows(-mode); });
    if (!modes.empty() && (decays || grows(modes[0]))) result.is_stable = decays;
  }
  result.states.assign(point.begin(),
                       point.begin() + static_cast<Eigen::Index>(states - model.count(State::Kind::Delayed)));
  for (std::size_t i = states; i < states + model.inputs().size(); ++i)
    result.values.emplace_back(model.name_of(i), point[static_cast<Eigen::Index>(i)]);
  for (std::size_t i = 0; i < result.states.size(); ++i) {
    const auto variable = static_cast<std::size_t>(model.states()[i].element.variable);
    if (subject.model.variables[variable].is_named())
      result.values.emplace_back(model.name_of(i), point[static_cast<Eigen::Index>(i)]);
  }
  model.store(point);
  return result;
}

}  // namespace orrery::analysis
