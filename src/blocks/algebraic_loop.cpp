// A loop is torn: a few of its signals become unknowns, from which the others follow in order.

#include "blocks/algebraic_loop.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>
#include <utility>

#include "blocks/loop_elements.hpp"
#include "blocks/newton.hpp"
#include "passes/differentiate.hpp"
#include "passes/slices.hpp"

namespace orrery::blocks {
namespace {

using ir::Node;
using ir::Op;
using Lifetime = Variable::Lifetime;
using Timing = Equation::Timing;

std::string names_of(std::span<const Equation> loop, const Model& model) {
  constexpr std::size_t kMostNames = 12;
  std::vector<std::string> names = signals_of(loop, model);
  if (names.size() > kMostNames) {
    names.resize(kMostNames);
    names.emplace_back("...");
  }
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + name;
  return list;
}

std::vector<const Constraints*> constraints_in(std::span<const Equation> loop,
                                               std::span<const Constraints> all) {
  std::vector<const Constraints*> found;
  for (const Equation& equation : loop) {
    const Constraints* one = constraints_of(equation, all);
    if (one != nullptr && std::ranges::count(found, one) == 0) found.push_back(one);
  }
  return found;
}

std::string subject_of(const Constraints& constraints) {
  return constraints.residuals.size() == 1
             ? fmt::format("the equation `{}` for {}", constraints.residuals[0].text, constraints.names())
             : "the system of equations for " + constraints.names();
}

class LoopSolver {
 public:
  LoopSolver(std::span<const Equation> loop, Model& model, std::span<const Constraints> constraints)
      : model_(model),
        timing_(loop[0].timing),
        constraints_(constraints_in(loop, constraints)),
        w_(model, timing_, constraints_.empty() ? loop[0].where : constraints_[0]->where,
           constraints_.empty() ? "the algebraic loop through " + names_of(loop, model)
                                : subject_of(*constraints_[0])),
        elements_(loop, constraints_, model, w_),
        marks_(elements_.sources().size()) {
    model.solved.insert(model.solved.end(), loop.begin(), loop.end());
  }

  std::vector<Equation> solve() {
    // An array may depend on itself although none of its elements does.
    for (const std::vector<std::size_t>& component : passes::strong_components(elements_.sources())) {
      tear(component);
      if (!torn_.empty()) is_linear() ? solve_directly() : iterate();
      for (const std::size_t i : chain_) w_.assign(elements_[i].target, elements_[i].value, true);
    }
    for (const Constraints* one : constraints_) {
      if (is_remembered_) w_.assign_once(Expr::read(one->is_solved), 1.0);
    }
    return std::move(w_.equations);
  }

 private:
  enum class Mark { Unseen, Torn, Chained, Known };
  using Change = std::function<Expr(const Expr&)>;

  [[nodiscard]] bool is_unknown(std::size_t i) const { return elements_[i].unknown != nullptr; }

  /// The order of a component once the unknowns of `solve` are given.
  [[nodiscard]] std::vector<std::size_t> behind_unknowns(const std::vector<std::size_t>& component) const {
    std::unordered_map<std::size_t, std::size_t> places;
    for (const std::size_t i : component) places.try_emplace(i, places.size());
    std::vector<std::vector<std::size_t>> graph(component.size());
    for (const std::size_t i : component) {
      for (const std::size_t source : elements_.sources()[i]) {
        if (places.contains(source) && !is_unknown(source)) graph[places[i]].push_back(places[source]);
      }
    }
    std::vector<std::size_t> order;
    for (const std::vector<std::size_t>& part : passes::strong_components(graph)) {
      for (const std::size_t place : part) order.push_back(component[place]);
    }
    return order;
  }

  /// A component lists each element after those that it reads, wherever the loop allows.
  void tear(const std::vector<std::size_t>& component) {
    for (const std::size_t i : chain_) marks_[i] = Mark::Known;
    for (const std::size_t i : torn_) marks_[i] = Mark::Known;
    chain_.clear();
    torn_.clear();
    std::ranges::copy_if(component, std::back_inserter(torn_),
                         [this](std::size_t i) { return is_unknown(i); });
    std::ranges::sort(torn_);
    for (const std::size_t i : torn_) marks_[i] = Mark::Torn;
    for (const std::size_t i : torn_.empty() ? component : behind_unknowns(component)) {
      for (const std::size_t source : elements_.sources()[i]) {
        if (marks_[source] != Mark::Unseen) continue;
        marks_[source] = Mark::Torn;
        torn_.push_back(source);
      }
      if (marks_[i] == Mark::Torn) continue;
      marks_[i] = Mark::Chained;
      chain_.push_back(i);
    }
  }

  /// As a polynomial in the loop's signals, where 2 stands for anything that is not linear.
  [[nodiscard]] int degree_of(const Expr& value) const {
    std::unordered_map<const Node*, int> degrees;
    visit(value, [&](const Expr& expr) {
      std::array<int, 3> of{};
      std::ranges::transform(expr->operands, of.begin(),
                             [&](const Expr& operand) { return degrees[&operand.node()]; });
      int degree = 2 * std::ranges::max(of);
      if (const auto source = elements_.read_by(expr); source && marks_[*source] != Mark::Known) degree = 1;
      if (expr->kind == Node::Kind::Apply) {
        if (expr->op == Op::Add || expr->op == Op::Subtract || expr->op == Op::Negate)
          degree = std::max(of[0], of[1]);
        if (expr->op == Op::Multiply || expr->op == Op::Fma) degree = std::max(of[0] + of[1], of[2]);
        if (expr->op == Op::Divide) degree = of[0] + 2 * of[1];
        if (expr->op == Op::Select) degree = std::max({2 * of[0], of[1], of[2]});
      }
      degrees[&expr.node()] = std::min(degree, 2);
    });
    return degrees[&value.node()];
  }

  [[nodiscard]] bool is_linear() const {
    const auto is_linear_element = [&](std::size_t i) { return degree_of(elements_[i].value) < 2; };
    return std::ranges::all_of(chain_, is_linear_element) && std::ranges::all_of(torn_, is_linear_element);
  }

  /// Evaluates the loop at the present unknowns, with its formulas put through `change`.
  Linearisation linearise(std::span<const Expr> scales = {}, const Change& change = std::identity()) {
    std::unordered_map<std::size_t, std::map<std::size_t, Expr>> slopes;  // By element, then by unknown
    std::unordered_map<std::size_t, Expr> bounds;
    std::unordered_map<std::size_t, Expr> drifts;
    for (std::size_t j = 0; j < torn_.size(); ++j) slopes[torn_[j]][j] = 1.0;
    for (std::size_t j = 0; j < scales.size(); ++j) bounds[torn_[j]] = scales[j];
    const auto slopes_of = [&](std::size_t i, const Expr& value) {
      std::map<std::size_t, Expr> result;
      for (const std::size_t source : elements_.sources()[i])
        result.insert(slopes[source].begin(), slopes[source].end());
      for (auto& entry : result) {
        entry.second = w_.stored(passes::derivative_of(value, [&](const Expr& read) {
          const auto source = elements_.read_by(read);
          return source && slopes[*source].contains(entry.first) ? slopes[*source][entry.first] : Expr(0.0);
        }));
      }
      return result;
    };
    const auto bound_of = [&](const Expr& value) {
      const auto of_read = [&](const Expr& read) {
        const auto source = elements_.read_by(read);
        return source ? bounds[*source] : Expr(0.0);
      };
      return scales.empty() ? Expr(0.0)
                            : w_.stored(passes::derivative_of(value, of_read, passes::Propagation::Rounding));
    };
    const auto drift_of = [&](const Expr& value) {
      if (scales.empty() || inputs_.empty()) return Expr(0.0);
      return w_.stored(passes::derivative_of(value, [&](const Expr& read) {
        if (const auto source = elements_.read_by(read)) return drifts[*source];
        const auto input = input_drifts_.find(read->access.variable);
        return input != input_drifts_.end() ? input->second : Expr(0.0);
      }));
    };
    for (const std::size_t i : chain_) {
      const Expr value = change(elements_[i].value);
      w_.assign(elements_[i].target, value);
      slopes[i] = slopes_of(i, value);
      bounds[i] = bound_of(value);
      drifts[i] = drift_of(value);
    }
    Linearisation result;
    for (const std::size_t i : torn_) {
      const Expr value = change(elements_[i].value);
      const Expr right = is_unknown(i) ? -value : elements_[i].target - value;
      LinearEquation row{slopes_of(i, value), w_.stored(right)};
      if (!is_unknown(i)) {
        Expr& diagonal = row.coefficients[result.rows.size()];
        diagonal = w_.stored(difference(diagonal, 1.0));
      }
      result.rows.push_back(std::move(row));
      result.rounding.push_back(bound_of(right));
      result.drift.push_back(drift_of(right));
    }
    return result;
  }

  void solve_directly() {
    for (const std::size_t i : torn_) w_.assign(elements_[i].target, 0.0);
    const LinearSolution solution = w_.solution_of(linearise().rows);
    for (std::size_t j = 0; j < torn_.size(); ++j)
      w_.assign(elements_[torn_[j]].target, solution.unknowns[j]);
    if (constraints_.empty()) {
      return w_.fail_if(solution.is_singular, " is singular",
                        "its equations have no solution, or many; a Delay or an Integral breaks a loop");
    }
    w_.fail_if(solution.is_singular, " is singular",
               "it has no solution here, or many; in a segment, that is an index higher than 1");
    if (torn_.size() == 1) return;
    // One step of iterative refinement makes the result independent of how the rows are scaled (Skeel, 1980).
    const std::vector<Expr> refinements = w_.solution_of(linearise().rows).unknowns;
    for (std::size_t j = 0; j < torn_.size(); ++j)
      w_.assign(elements_[torn_[j]].target, elements_[torn_[j]].target + refinements[j]);
  }

  /// Gives a torn element the value to search from. Returns where to keep its solution, if anywhere.
  std::optional<Expr> start(const LoopElements::Element& element) {
    if (element.unknown != nullptr && element.unknown->is_given) {
      w_.assign(element.target, element.start);
      return std::nullopt;
    }
    if (element.unknown == nullptr) {
      Expr last = w_.memory("last_solution", Lifetime::Rewound);
      w_.assign(element.target, last);
      return last;
    }
    const int is_solved = element.constraints->is_solved;
    Expr last = w_.memory("last_solution", model_.variables[is_solved].lifetime);
    w_.assign(element.target, select(model::is_set(is_solved), last, element.start));
    is_remembered_ = true;
    return last;
  }

  /// Only the constraints of the continuous part have a branch to stay on.
  [[nodiscard]] bool has_branch() const {
    const auto is_given = [this](std::size_t i) { return is_unknown(i) && elements_[i].unknown->is_given; };
    return timing_ == Timing::Continuous && is_unknown(torn_[0]) && std::ranges::none_of(torn_, is_given);
  }

  /// A value from outside the component, on its way from what it was at the last solution.
  Expr partway(const Expr& read, const Expr& progress, Lifetime lifetime) {
    const auto source = elements_.read_by(read);
    const bool is_input = read->kind == Node::Kind::Read && read->operands.empty() &&
                          (!source || marks_[*source] == Mark::Known);
    if (!is_input) return read;
    auto input = std::ranges::find(inputs_, read->access, [](const Input& one) { return one.now->access; });
    if (input == inputs_.end()) {
      const Expr last = w_.memory("last_input", lifetime);
      input = inputs_.insert(
          input, {read, last, w_.stored(select(progress < 1.0, fma(progress, read - last, last), read))});
      input_drifts_[input->partway->access.variable] = read - last;
    }
    return input->partway;
  }

  void iterate() {
    NonlinearSystem system;
    std::vector<std::optional<Expr>> solutions;
    for (const std::size_t i : torn_) {
      solutions.push_back(start(elements_[i]));
      system.unknowns.push_back(elements_[i].target);
    }
    Lifetime lifetime = Lifetime::Rewound;
    if (has_branch()) {
      const int is_solved = elements_[torn_[0]].constraints->is_solved;
      lifetime = model_.variables[is_solved].lifetime;
      system.branch = Branch{model::is_set(is_solved), w_.memory("orientation", lifetime)};
      model_.settles_each_step = true;
    }
    system.linearise = [&](std::span<const Expr> scales, const Expr& progress) {
      if (progress.number()) return linearise(scales);
      return linearise(scales,
                       ir::Rewriter([&](const Expr& expr) { return partway(expr, progress, lifetime); }));
    };
    std::optional<Expr> failed_at;
    if (lifetime == Lifetime::Run) {
      system.note_failure = [&](const Expr& fails) {
        failed_at = Expr::read(model_.add("failed_at", lifetime));
        const Expr time = passes::without_tangent(Expr::read(model_.signals.time));
        w_.assign_greatest(*failed_at, select(fails, time, -HUGE_VAL));
        return *failed_at;
      };
    }
    const Expr fails = solve_by_newton(system, w_);
    for (std::size_t j = 0; j < torn_.size(); ++j) {
      if (solutions[j]) w_.assign_once(*solutions[j], system.unknowns[j]);
    }
    for (const Input& input : std::exchange(inputs_, {})) w_.assign_once(input.last, input.now);
    w_.fail_if(fails, " does not converge",
               constraints_.empty()
                   ? "check that it has a solution near 0 or its last one, or break it with a Delay"
               : system.branch ? "check that it has a solution, and start nearer to it; one that is followed "
                                 "through time may also end, at a fold"
                               : "check that it has a solution, and start nearer to it");
    if (failed_at) model_.faults.back().time = (*failed_at)->access.variable;
  }

  struct Input {
    Expr now;
    Expr last;
    Expr partway;
  };

  Model& model_;
  Timing timing_;
  std::vector<const Constraints*> constraints_;
  LoopWriter w_;
  LoopElements elements_;
  std::vector<Mark> marks_;
  std::vector<std::size_t> torn_;  ///< The unknowns of `solve` come first
  std::vector<std::size_t> chain_;
  std::vector<Input> inputs_;
  std::unordered_map<int, Expr> input_drifts_;  ///< By the variable of `partway`
  bool is_remembered_ = false;
};

}  // namespace

std::vector<std::string> signals_of(std::span<const Equation> loop, const Model& model) {
  std::set<std::string> names;
  for (const Equation& equation : loop) {
    const std::string& unique = model.variables[equation.variable()].name;
    if (unique.find('.') != std::string::npos) names.insert(unique.substr(0, unique.find('#')));
  }
  return {names.begin(), names.end()};
}

std::vector<Equation> solve_loop(std::span<const Equation> loop, Model& model,
                                 std::span<const Constraints> constraints) {
  return LoopSolver(loop, model, constraints).solve();
}

}  // namespace orrery::blocks
