#include "blocks/sorting.hpp"

#include <algorithm>
#include <unordered_map>

#include "blocks/algebraic_loop.hpp"
#include "passes/slices.hpp"

namespace orrery::blocks {
namespace {

using Timing = Equation::Timing;

class Sorter {
 public:
  Sorter(const std::unordered_set<int>& memories, Expr is_first, Model& model,
         std::vector<std::vector<std::string>>& loops, std::span<const Constraints> constraints)
      : memories_(memories),
        is_first_(std::move(is_first)),
        model_(model),
        loops_(loops),
        constraints_(constraints) {}

  void sort(std::span<const Equation> equations) {
    const std::vector<std::vector<std::size_t>> graph = dependencies(equations);
    std::vector<std::vector<std::size_t>> components = passes::strong_components(graph);
    // Initial values that need no signal share one test of the first run.
    std::ranges::stable_partition(components, [&](const std::vector<std::size_t>& component) {
      return is_initial(equations[component[0]]) && graph[component[0]].empty();
    });
    for (std::vector<std::size_t>& component : components) {
      const std::size_t head = component[0];
      if (component.size() == 1 && std::ranges::count(graph[head], head) == 0) {
        add(equations[head], is_initial(equations[head]));
        continue;
      }
      std::ranges::sort(component);
      std::vector<Equation> loop;
      loop.reserve(component.size());
      for (const std::size_t i : component) loop.push_back(equations[i]);
      solve(std::move(loop));
    }
  }

  std::vector<Equation> result;

 private:
  [[nodiscard]] bool is_initial(const Equation& equation) const {
    return memories_.contains(equation.variable());
  }

  [[nodiscard]] bool is_signal(int variable) const {
    return variable != model_.signals.stream && variable != model_.signals.fault;
  }

  [[nodiscard]] std::vector<std::vector<std::size_t>> dependencies(
      std::span<const Equation> equations) const {
    std::unordered_multimap<int, std::size_t> writers;
    for (std::size_t i = 0; i < equations.size(); ++i) {
      if (is_signal(equations[i].variable())) writers.emplace(equations[i].variable(), i);
    }
    std::vector<std::vector<std::size_t>> graph(equations.size());
    std::optional<std::size_t> last_draw;
    for (std::size_t i = 0; i < equations.size(); ++i) {
      bool draws = false;
      equations[i].for_each_read([&](const ir::Node& node) {
        draws = draws || node.access.variable == model_.signals.stream;
        const auto [first, last] = writers.equal_range(node.access.variable);
        for (auto writer = first; writer != last; ++writer) graph[i].push_back(writer->second);
      });
      // Draws keep their order, each followed by its step along the random stream.
      if (draws && last_draw) graph[i].push_back(*last_draw);
      if (draws) last_draw = i;
    }
    return graph;
  }

  void add(Equation equation, bool at_first_run) {
    if (at_first_run) {
      equation.guard = is_first_ && equation.guard;
      if (equation.timing == Timing::Continuous) equation.timing = Timing::Once;
    }
    result.push_back(std::move(equation));
  }

  /// A loop through initial values is solved for them at the first run. Without them it may fall apart.
  void solve(std::vector<Equation> loop) {
    const auto is_initial_value = [this](const Equation& equation) { return is_initial(equation); };
    const bool at_first_run = std::ranges::any_of(loop, is_initial_value);
    if (!at_first_run) loops_.push_back(signals_of(loop, model_));
    // A search for initial values leaves no last solution.
    std::vector<Constraints> initial(constraints_.begin(),
                                     at_first_run ? constraints_.end() : constraints_.begin());
    for (Constraints& one : initial) {
      for (Constraints::Unknown& unknown : one.unknowns) unknown.is_given = true;
    }
    for (Equation& equation : solve_loop(loop, model_, at_first_run ? initial : constraints_))
      add(std::move(equation), at_first_run);
    if (!at_first_run) return;
    std::erase_if(loop, is_initial_value);
    sort(loop);
  }

  const std::unordered_set<int>& memories_;
  Expr is_first_;
  Model& model_;
  std::vector<std::vector<std::string>>& loops_;
  std::span<const Constraints> constraints_;
};

}  // namespace

std::vector<Equation> sorted(std::span<const Equation> equations, const std::unordered_set<int>& memories,
                             const Expr& is_first, Model& model, std::vector<std::vector<std::string>>& loops,
                             std::span<const Constraints> constraints) {
  Sorter sorter(memories, is_first, model, loops, constraints);
  sorter.sort(equations);
  return std::move(sorter.result);
}

}  // namespace orrery::blocks
