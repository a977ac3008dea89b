#include "analysis/state_space.hpp"

#include <algorithm>
#include <numeric>

#include "analysis/operating_point.hpp"

namespace orrery::analysis {
namespace {

using Places = std::vector<std::size_t>;

Places counting(std::size_t first, std::size_t count) {
  Places places(count);
  std::iota(places.begin(), places.end(), first);
  return places;
}

/// The rows must follow each other.
StateSpace::Matrix part_of(const Sparse& jacobian, const Places& rows, const Places& columns) {
  StateSpace::Matrix part{rows.size(), columns.size()};
  for (std::size_t j = 0; j < columns.size() && !rows.empty(); ++j) {
    for (Sparse::InnerIterator entry(jacobian, static_cast<Eigen::Index>(columns[j])); entry; ++entry) {
      const std::size_t i = entry.row() - rows[0];
      if (i < rows.size()) part.entries.push_back({i, j, entry.value()});
    }
  }
  return part;
}

void refuse_delays(const Linearisation& model, const Sparse& jacobian) {
  const auto refuse = [](syntax::Location where) {
    throw syntax::Error(where, "no matrices A, B, C and D describe a delay", "`bode` takes delays exactly");
  };
  for (int i = 0; i < std::ssize(model.states()); ++i) {
    if (model.states()[i].kind == State::Kind::Delayed && jacobian.col(i).nonZeros() > 0)
      refuse(model.states()[i].where);
  }
  if (!model.subject().model.rings.empty()) refuse(model.subject().where);
}

}  // namespace

StateSpace linearize(const Subject& subject) {
  Linearisation model(subject);
  const std::vector<State>& all = model.states();
  StateSpace result{.is_discrete = model.count(State::Kind::Integrated) == 0,
                    .saturated = opened_loops(model)};
  if (result.is_discrete && (!subject.model.clocks.empty() ||
                             std::ranges::any_of(subject.model.sample_counts, [](const ir::Expr& count) {
                               return count.number() != 1;
                             }))) {
    throw syntax::Error(subject.where,
                        "without d/dt, `linearize` takes only equations that run at every sampling point",
                        "`bode` and `stability` take `every` and SAMPLE");
  }
  const Sparse jacobian = present_jacobian(model);
  refuse_delays(model, jacobian);

  const Places states =
      counting(0, model.count(result.is_discrete ? State::Kind::Held : State::Kind::Integrated));
  const Places outputs = counting(all.size(), model.outputs());
  Places inputs = counting(all.size(), model.inputs().size());
  // A change of a held signal acts at once, as it would if it were added after the hold.
  for (std::size_t i = 0; i < inputs.size() && !result.is_discrete; ++i) {
    const auto held = std::ranges::find(all, model.inputs()[i].element, &State::element);
    if (held != all.end() && held->kind == State::Kind::Held && !held->is_iterated)
      inputs[i] = held - all.begin();
  }
  for (int i = static_cast<int>(states.size()); i < std::ssize(all); ++i) {
    if (all[i].kind == State::Kind::Held && (!all[i].is_iterated || jacobian.col(i).nonZeros() > 0))
      result.omits_sections = true;
  }
  result.matrices = {part_of(jacobian, states, states), part_of(jacobian, states, inputs),
                     part_of(jacobian, outputs, states), part_of(jacobian, outputs, inputs)};
  for (const std::size_t state : states) result.states.push_back(model.name_of(state));
  return result;
}

}  // namespace orrery::analysis
