#include "analysis/steady.hpp"

#include <algorithm>

#include "analysis/steady_search.hpp"

namespace orrery::analysis {

SteadyState make_steady(const Subject& subject) {
  Linearisation model(subject);
  require_parameters(model, "adjusted");
  const std::size_t states = model.states().size();
  if (states + model.inputs().size() == 0)
    throw syntax::Error(subject.where, "this segment has no states",
                        "`steady` needs d/dt or a difference equation");
  model.require_finite(model.present());
  Balance balance(model);
  const Rest rest = find_rest(balance);
  const Vector point = balance.limited(rest.point);

  SteadyState result{.totals = static_cast<std::size_t>(balance.totals())};
  if (rest.is_root && model.count(State::Kind::Integrated) == states) {
    for (const std::complex<double> mode : balance.modes(rest.point))
      result.growth = std::max(result.growth.value_or(-HUGE_VAL), mode.real());
  }
  for (std::size_t i = states; i < states + model.inputs().size(); ++i)
    result.values.emplace_back(model.name_of(i), point[static_cast<Eigen::Index>(i)]);
  for (std::size_t i = 0; i < states; ++i) {
    if (subject.model.variables[model.states()[i].element.variable].is_named())
      result.values.emplace_back(model.name_of(i), point[static_cast<Eigen::Index>(i)]);
  }
  model.store(point);
  return result;
}

}  // namespace orrery::analysis
