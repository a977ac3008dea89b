#include "passes/hybrid/memories.hpp"

#include <cmath>
#include <unordered_map>

#include "model/random.hpp"
#include "passes/marks.hpp"
#include "passes/writer.hpp"

namespace orrery::passes {
namespace {

/// Runs equations on random inputs, with one number standing for all the elements of an array.
class Trial {
 public:
  /// The inputs' sizes are spread over that many decades on either side of 1.
  Trial(model::Random& random, double decades) : random_(random), decades_(decades) {}

  double& operator[](int variable) {
    const auto [entry, is_new] = values_.try_emplace(variable);
    if (is_new) entry->second = random_.symmetric() * std::pow(10.0, decades_ * random_.symmetric());
    return entry->second;
  }

  void run(const Equations& equations) {
    for (const Equation& equation : equations) {
      if (bits_of(equation.guard) != 0)
        (*this)[equation.variable()] = std::bit_cast<double>(bits_of(equation.value));
    }
  }

 private:
  ir::Int bits_of(const Expr& value) {
    std::unordered_map<const ir::Node*, ir::Int> known;
    visit(value, [&](const Expr& expr) {
      std::array<ir::Int, 3> in{};
      for (std::size_t i = 0; i < expr->operands.size(); ++i) in[i] = known[&expr->operands[i].node()];
      ir::Int& result = known[&expr.node()];
      if (expr->kind == ir::Node::Kind::Constant) result = expr->detail;
      if (expr->kind == ir::Node::Kind::Read) result = std::bit_cast<ir::Int>((*this)[variable_of(expr)]);
      if (expr->kind == ir::Node::Kind::Apply) result = ir::evaluate(expr->op, in[0], in[1], in[2]);
    });
    return known[&value.node()];
  }

  model::Random& random_;
  double decades_;
  std::unordered_map<int, double> values_;
};

/// The variables that the equations read before they have given them a value, and then assign.
std::vector<int> carried_variables(const Model& model, const Equations& equations) {
  Marks is_defined;
  Marks is_carried;
  for (const Equation& equation : equations) {
    equation.for_each_read([&](const ir::Node& node) {
      const int variable = node.access.variable;
      if (!is_defined.has(variable) && model.variables[variable].lifetime != Variable::Lifetime::Scratch)
        is_carried.add(variable);
    });
    is_defined.add(equation.variable());
  }
  std::vector<int> carried;
  for (int variable = 0; variable < std::ssize(model.variables); ++variable) {
    if (is_carried.has(variable) && is_defined.has(variable)) carried.push_back(variable);
  }
  return carried;
}

}  // namespace

/// The test is f(f(m)) = f(m) at random points, so that it does not matter how f is written.
std::vector<int> find_memories(const Model& model) {
  constexpr int kTrials = 96;
  if (model.states.empty()) return {};
  const Marks recursive(Slices(model).recursive);
  Equations equations = continuous_part(model);
  std::erase_if(equations, [&](const Equation& equation) { return !recursive.has(equation.variable()); });
  const std::vector<int> carried = carried_variables(model, equations);

  Marks counts;
  counts.add(model.signals.stream);
  for (const Equation& equation : equations) {
    if (equation.extents[1] > 1 || equation.in_order || !equation.is_watched ||
        !equation.target->operands.empty() || model.variables[equation.variable()].columns > 1)
      counts.add(equation.variable());
  }
  model::Random random;
  for (int number = 0; number < kTrials && !carried.empty(); ++number) {
    Trial trial(random, 4 * (number % 3));
    trial.run(equations);
    Trial once = trial;
    trial.run(equations);
    for (const int variable : carried) {
      if (std::abs(trial[variable] - once[variable]) > 1e-9 * std::abs(once[variable]) && number % 3 == 0)
        counts.add(variable);
      // Among sizes far apart, rounding can hide all but a change of the leading digits.
      if (std::abs(trial[variable] - once[variable]) > 0.1 * std::abs(once[variable]) + 1e-6)
        counts.add(variable);
    }
  }
  counts = counts.forward(model, equations);

  std::vector<int> memories = carried;
  std::erase_if(memories, [&](int variable) { return counts.has(variable); });
  return memories;
}

void make_memories_states(Model& model) {
  for (const int memory : find_memories(model)) {
    const int rate = add_like(model, memory, Variable::Lifetime::Run);
    Writer(model, model.equations, Equation::Timing::Continuous).assign(model.whole(rate), 0.0);
    model.states.push_back(
        {.variable = memory, .size = model.variables[memory].size, .rate = rate, .where = model.where});
  }
}

}  // namespace orrery::passes
