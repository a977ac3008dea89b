#include "passes/slices.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <span>
#include <utility>

namespace orrery::passes {
namespace {

using Timing = Equation::Timing;
using Graph = std::vector<std::vector<std::size_t>>;

/// The equations of a slice that may write what a read touches, in order.
class Writers {
 public:
  Writers(const Slice& pass, std::size_t variables) : by_variable_(variables), has_ranges_(variables) {
    for (std::size_t i = 0; i < pass.size(); ++i) by_variable_[pass[i]->variable()].push_back(i);
    for (std::size_t i = 0; i < pass.size(); ++i) {
      const ir::Footprint written(pass[i]->target.node(), pass[i]->extents);
      if (written.end - written.begin != 1) {
        has_ranges_[written.variable] = 1;
      } else if (is_crowded(written.variable)) {
        by_element_[{written.variable, written.begin}].push_back(i);
      }
    }
  }

  [[nodiscard]] std::span<const std::size_t> of(const ir::Footprint& read) const {
    if (!is_crowded(read.variable) || has_ranges_[read.variable] != 0 || read.end - read.begin != 1)
      return by_variable_[read.variable];
    const auto found = by_element_.find({read.variable, read.begin});
    return found != by_element_.end() ? found->second : std::span<const std::size_t>();
  }

 private:
  /// As is the array into which many scalar states are packed.
  [[nodiscard]] bool is_crowded(int variable) const { return by_variable_[variable].size() > 8; }

  Graph by_variable_;
  std::vector<char> has_ranges_;
  std::map<std::pair<int, std::int64_t>, std::vector<std::size_t>> by_element_;
};

/// For each equation of a slice that repeats, the equations whose results it may read.
Graph dependencies(const Slice& pass, std::size_t variables) {
  const Writers writers(pass, variables);
  Graph graph(pass.size());
  for (std::size_t i = 0; i < pass.size(); ++i) {
    pass[i]->for_each_read([&](const ir::Node& node) {
      const ir::Footprint read(node, pass[i]->extents);
      const std::span<const std::size_t> candidates = writers.of(read);
      const auto earlier =
          static_cast<std::size_t>(std::ranges::lower_bound(candidates, i) - candidates.begin());
      for (std::size_t back = 1; back <= candidates.size(); ++back) {
        const std::size_t j = candidates[(earlier + candidates.size() - back) % candidates.size()];
        const ir::Footprint written(pass[j]->target.node(), pass[j]->extents);
        if (!written.overlaps(read) || (i == j && pass[i]->in_order)) continue;
        graph[i].push_back(j);
        if (written.covers(read) &&
            (pass[j]->guard.is_true() || (j < i && pass[j]->guard.is(pass[i]->guard))))
          break;
      }
    });
  }
  return graph;
}

/// Appends the unseen nodes that `start` reaches, each after those that it leads to.
void depth_first(const Graph& graph, std::size_t start, std::vector<char>& seen,
                 std::vector<std::size_t>& order) {
  if (std::exchange(seen[start], 1) != 0) return;
  std::vector<std::pair<std::size_t, std::size_t>> path = {{start, 0}};
  while (!path.empty()) {
    auto& [node, edge] = path.back();
    if (edge == graph[node].size()) {
      order.push_back(node);
      path.pop_back();
    } else if (const std::size_t next = graph[node][edge++]; std::exchange(seen[next], 1) == 0) {
      path.emplace_back(next, 0);
    }
  }
}

/// The variables that an equation computes from its own earlier result.
std::vector<char> recursive_variables(const Slice& pass, Graph graph, const std::vector<char>& is_state) {
  // A state is set anew before each evaluation, so an assignment to it does not reach the next.
  for (std::size_t i = 0; i < graph.size(); ++i)
    std::erase_if(graph[i],
                  [&](std::size_t writer) { return writer >= i && is_state[pass[writer]->variable()] != 0; });
  std::vector<char> recursive(is_state.size());
  for (const std::vector<std::size_t>& component : strong_components(graph)) {
    if (component.size() == 1 && std::ranges::count(graph[component[0]], component[0]) == 0) continue;
    for (const std::size_t i : component)
      recursive[pass[i]->variable()] = static_cast<char>(is_state[pass[i]->variable()] == 0);
  }
  return recursive;
}

/// A guard without its tests of positions, which may have moved on by the end of the instant.
Expr lasting_part(const Expr& guard) {
  if (guard->kind != ir::Node::Kind::Apply) return guard;
  if (guard->op == ir::Op::And) return lasting_part(guard->operands[0]) && lasting_part(guard->operands[1]);
  return guard->op == ir::Op::Less && guard->operands[0].number() == 0 ? guard : Expr::truth(true);
}

template <class Predicate>
Slice select_equations(const Model& model, Predicate predicate) {
  Slice pass;
  for (const Equation& equation : model.equations) {
    if (predicate(equation)) pass.push_back(&equation);
  }
  return pass;
}

}  // namespace

std::vector<std::vector<std::size_t>> strong_components(const Graph& graph) {
  Graph reversed(graph.size());
  for (std::size_t node = 0; node < graph.size(); ++node) {
    for (const std::size_t next : graph[node]) reversed[next].push_back(node);
  }
  std::vector<char> seen(graph.size());
  std::vector<std::size_t> order;
  for (std::size_t node = graph.size(); node-- > 0;) depth_first(reversed, node, seen, order);
  seen.assign(graph.size(), 0);
  Graph components;
  for (const std::size_t node : std::views::reverse(order)) {
    if (seen[node] == 0) depth_first(graph, node, seen, components.emplace_back());
  }
  return components;
}

Slice slice(const Slice& candidates, std::vector<char>& wanted) {
  // Each variable's writers, as a linked list of positions among the candidates.
  std::vector<int> last_writer(wanted.size(), -1);
  std::vector<int> earlier_writer(candidates.size());
  for (int i = 0; i < std::ssize(candidates); ++i)
    earlier_writer[i] = std::exchange(last_writer[candidates[i]->variable()], i);
  std::vector<int> open;
  for (int variable = 0; variable < std::ssize(wanted); ++variable) {
    if (wanted[variable] != 0) open.push_back(variable);
  }
  while (!open.empty()) {
    const int variable = open.back();
    open.pop_back();
    for (int i = last_writer[variable]; i >= 0; i = earlier_writer[i]) {
      candidates[i]->for_each_read([&](const ir::Node& node) {
        if (std::exchange(wanted[node.access.variable], 1) == 0) open.push_back(node.access.variable);
      });
    }
  }
  Slice pass;
  std::ranges::copy_if(candidates, std::back_inserter(pass),
                       [&](const ir::Assignment* equation) { return wanted[equation->variable()] != 0; });
  return pass;
}

void spread(const std::vector<Equation>& equations, std::vector<char>& marked) {
  Graph readers(marked.size());
  for (const Equation& equation : equations) {
    equation.for_each_read(
        [&](const ir::Node& node) { readers[node.access.variable].push_back(equation.variable()); });
  }
  std::vector<char> reached(marked.size());
  std::vector<std::size_t> order;
  for (std::size_t variable = 0; variable < marked.size(); ++variable) {
    if (marked[variable] != 0) depth_first(readers, variable, reached, order);
  }
  marked = std::move(reached);
}

bool reads_any(const Expr& expr, const std::vector<char>& marked) {
  bool found = false;
  visit(expr, [&](const Expr& node) {
    found = found || (node->reads_memory() && marked[node->access.variable] != 0);
  });
  return found;
}

bool has_multiplicative_noise(const Model& model) {
  std::vector<char> noisy(model.variables.size());
  std::vector<char> stateful = noisy;
  for (const int noise : model.noises) noisy[noise] = 1;
  for (const model::State& state : model.states) stateful[state.variable] = 1;
  std::vector<Equation> continuous = model.equations;
  std::erase_if(continuous, [](const Equation& equation) { return equation.timing != Timing::Continuous; });
  spread(continuous, noisy);
  spread(continuous, stateful);
  bool found = false;
  for (const Equation& equation : continuous) {
    visit(equation.value, [&](const Expr& expr) {
      const bool is_product =
          expr->op == ir::Op::Multiply || expr->op == ir::Op::Divide || expr->op == ir::Op::Fma;
      if (expr->kind != ir::Node::Kind::Apply || !is_product) return;
      for (const int side : {0, 1}) {
        found = found ||
                (reads_any(expr->operands[side], noisy) && reads_any(expr->operands[1 - side], stateful));
      }
    });
  }
  return found;
}

Slices::Slices(const Model& model) {
  const std::size_t count = model.variables.size();
  instant = select_equations(model, [](const Equation& e) { return e.timing < Timing::Discrete; });
  const auto with_timing = [&](Timing timing) {
    return select_equations(model, [timing](const Equation& e) { return e.timing == timing; });
  };
  review = with_timing(Timing::Review);
  discrete = with_timing(Timing::Discrete);
  start = with_timing(Timing::Start);
  arrival = with_timing(Timing::Arrival);
  departure = with_timing(Timing::Departure);

  const Slice continuous = with_timing(Timing::Continuous);
  std::vector<char> is_state(count);
  for (const model::State& state : model.states) is_state[state.variable] = 1;
  Slice written = continuous;
  std::erase_if(written, [](const ir::Assignment* equation) { return equation->is_correction; });
  const Graph graph = dependencies(written, count);
  recursive = recursive_variables(written, graph, is_state);
  if (model.states.empty() && model.conditions.empty() && model.delays.empty()) return;
  std::vector<char> rates(count);
  for (const model::State& state : model.states) rates[state.rate] = rates[state.variable] = 1;
  has_recursion = std::ranges::count(recursive, 1) > 0;

  std::vector<char> wanted(count);
  std::ranges::transform(rates, recursive, wanted.begin(), [](char a, char b) { return a | b; });
  stage = slice(continuous, wanted);
  is_pure =
      written.size() == continuous.size() && std::ranges::all_of(model.equations, [&](const Equation& e) {
        return rates[e.variable()] == 0 || e.timing == Timing::Continuous || is_state[e.variable()] != 0;
      });
  for (std::size_t i = 0; i < written.size(); ++i) {
    const bool reads_ahead = std::ranges::any_of(graph[i], [&](std::size_t writer) { return writer >= i; });
    if (reads_ahead || !written[i]->guard.is_true()) is_pure = false;
  }

  wanted.assign(count, 0);
  for (const model::ZeroCrossing& crossing : model.zero_crossings) wanted[crossing.value] = 1;
  for (const model::TransportDelay& delay : model.delays) wanted[delay.input] = wanted[delay.duration] = 1;
  repeatable = select_equations(model, [&](const Equation& e) {
    return e.timing == Timing::Continuous && recursive[e.variable()] == 0;
  });
  monitored = slice(repeatable, wanted);

  wanted.assign(count, 0);
  for (const ir::Assignment* equation : written) {
    const int target = equation->variable();
    const Variable& variable = model.variables[target];
    const bool is_tangent = model.is_shifted >= 0 && variable.lifetime == Variable::Lifetime::Restarted;
    const bool may_be_skipped =
        !equation->guard.is_true() && (variable.is_named() || is_tangent || rates[target] != 0);
    if (!model.zero_crossings.empty() && (may_be_skipped || is_state[target] != 0)) wanted[target] = 1;
  }
  approach = slice(repeatable, wanted);

  // The stepper rewinds the stream, so that the same draws come again.
  const auto repeats = [&](const Equation& e) {
    return recursive[e.variable()] == 0 || e.variable() == model.signals.stream;
  };
  for (const model::ZeroCrossing& crossing : model.zero_crossings)
    rates[crossing.value] = rates[crossing.lower] = rates[crossing.upper] = 1;
  for (const model::TransportDelay& delay : model.delays) rates[delay.input] = 1;
  rates[model.signals.pending] = rates[model.signals.sliding] = 1;
  for (const ir::Assignment* equation : review)
    equation->for_each_read([&](const ir::Node& node) { rates[node.access.variable] = 1; });
  refresh = slice(select_equations(model,
                                   [&](const Equation& e) {
                                     return (e.timing == Timing::Continuous && repeats(e)) ||
                                            e.timing == Timing::Latched;
                                   }),
                  rates);

  rates[model.signals.stream] = 0;
  std::vector<char> sampling(count);
  sampling[model.signals.sampled] = 1;
  std::vector<char> occasions = sampling;
  for (const model::Clock& clock : model.clocks) occasions[clock.due] = 1;
  const Expr* last_guard = nullptr;
  for (const Equation& equation : model.equations) {
    if (equation.timing != Timing::Once && equation.timing != Timing::Discrete) continue;
    const bool runs_each_step = !reads_any(equation.guard, occasions);
    acts_each_step = acts_each_step || runs_each_step;
    if (rates[equation.variable()] == 0) continue;
    steps_disturb = steps_disturb || runs_each_step;
    samples_disturb = samples_disturb || reads_any(equation.guard, sampling);
    if (equation.timing == Timing::Once || (last_guard != nullptr && last_guard->is(equation.guard)))
      continue;
    disturbed = disturbed || lasting_part(equation.guard);
    may_disturb = true;
    last_guard = &equation.guard;
  }
}

}  // namespace orrery::passes
