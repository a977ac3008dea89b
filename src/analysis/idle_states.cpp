#include "analysis/idle_states.hpp"

#include <algorithm>
#include <map>

#include "passes/marks.hpp"

namespace orrery::analysis {

std::vector<char> find_idle(const model::Model& model, const std::vector<Element>& elements) {
  passes::Marks feeding = passes::Marks::of_states(model, false);
  for (const model::State& state : model.states) feeding.add(state.rate);
  feeding = feeding.backward(model, model.equations);
  std::multimap<int, ir::Footprint> reads;
  for (const model::Equation& equation : model.equations) {
    if (!feeding.has(equation.variable())) continue;
    equation.for_each_read([&](const ir::Node& node) {
      reads.emplace(node.access.variable, ir::Footprint(node, equation.extents));
    });
  }
  std::vector<char> is_idle;
  for (const Element& element : elements) {
    const auto [first, last] = reads.equal_range(element.variable);
    const auto has_it = [&](const auto& read) {
      return element.index >= read.second.begin && element.index < read.second.end;
    };
    is_idle.push_back(std::none_of(first, last, has_it) ? 1 : 0);
  }
  return is_idle;
}

}  // namespace orrery::analysis
