#include "passes/partials.hpp"

#include <algorithm>
#include <map>

#include "ir/flat_map.hpp"
#include "passes/differentiate.hpp"
#include "passes/marks.hpp"

namespace orrery::passes {
namespace {

class GraphWriter {
 public:
  explicit GraphWriter(int variable) : variable_(variable) {}

  void add_node(const ir::Access& place) {
    moving_.add(place.variable);
    nodes_[{place.variable, place.offset}] = result.node_count++;
  }

  [[nodiscard]] int node_at(const ir::Access& place) const {
    const auto found = nodes_.find({place.variable, place.offset});
    return found != nodes_.end() ? found->second : -1;
  }

  /// False if the equation has no place in such a graph.
  bool add(const ir::Assignment& equation) {
    bool moves = moving_.has(equation.variable());
    bool is_plain = equation.is_scalar() && equation.guard.is_true() && !equation.repeat_while &&
                    equation.target->operands.empty();
    equation.for_each_read([&](const ir::Node& read) {
      if (!moving_.has(read.access.variable)) return;
      moves = true;
      is_plain = is_plain && read.operands.empty() && !read.access.is_shifted();
    });
    if (moves && !is_plain) return false;
    if (!moves) return result.equations.push_back(equation), true;
    ir::Assignment rest = equation;
    rest.value = cut_short(equation.value);
    add_with_edges(rest);
    return true;
  }

  Partials result;

 private:
  Expr new_element(double value = 0) {
    result.constants.push_back(value);
    return Expr::read({.variable = variable_, .offset = std::ssize(result.constants) - 1});
  }

  /// Gives large parts equations of their own, since each derivative repeats much of its expression.
  Expr cut_short(const Expr& value) {
    constexpr int kMostOperations = 6;
    ir::FlatMap<const ir::Node*, int> sizes;
    return ir::Rewriter([&](const Expr& expr) {
      const bool is_sum = expr->op == ir::Op::Add || expr->op == ir::Op::Subtract;
      int size = expr->operands.empty() || is_sum ? 0 : 1;
      for (const Expr& operand : expr->operands) size += sizes[&operand.node()];
      const bool is_cut = size > kMostOperations && expr->type == ir::Type::Real;
      const Expr part = is_cut ? new_element() : expr;
      if (is_cut) add_with_edges({part, expr});
      sizes[&part.node()] = is_cut ? 0 : std::min(size, kMostOperations + 1);
      return part;
    })(value);
  }

  void add_with_edges(const ir::Assignment& equation) {
    std::map<int, Expr> slopes;
    const auto is_input = [&](const Expr& read) { return node_at(read->access) >= 0; };
    for (const auto& [read, slope] : gradient_of(equation.value, is_input)) {
      const auto [entry, is_new] = slopes.try_emplace(node_at(read->access), slope);
      if (!is_new) entry->second = entry->second + slope;
    }
    for (const auto& [source, slope] : slopes) {
      const Expr element = new_element(slope.number().value_or(0));
      if (!slope.number()) result.equations.push_back({element, slope});
      result.edges.push_back({source, result.node_count, static_cast<int>(element->access.offset)});
    }
    result.equations.push_back(equation);
    add_node(equation.target->access);
  }

  int variable_;
  Marks moving_;
  std::map<std::pair<int, std::int64_t>, int> nodes_;  ///< The latest for each element of a variable
};

}  // namespace

std::optional<Partials> Partials::find(const Model& model, const Slice& pass, int variable) {
  const auto for_each_state = [&](const auto& body) {
    for (const model::State& state : model.states) {
      for (std::int64_t i = 0; i < std::max<std::int64_t>(static_cast<std::int64_t>(state.size), 1); ++i)
        body(state, i);
    }
  };
  if (std::ranges::any_of(model.states, [&](const model::State& state) { return state.size > pass.size(); }))
    return std::nullopt;
  GraphWriter graph(variable);
  for_each_state([&](const model::State& state, std::int64_t i) {
    graph.add_node({.variable = state.variable, .offset = static_cast<std::int64_t>(state.offset) + i});
  });
  graph.add_node({.variable = model.signals.time});
  for (const ir::Assignment* equation : pass) {
    if (!graph.add(*equation)) return std::nullopt;
  }
  for_each_state([&](const model::State& state, std::int64_t i) {
    graph.result.rates.push_back(graph.node_at({.variable = state.rate, .offset = i}));
  });
  return std::move(graph.result);
}

}  // namespace orrery::passes
