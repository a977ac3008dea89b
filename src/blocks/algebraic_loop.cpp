// A loop is torn: a few of its signals become unknowns, from which the others follow in order.

#include "blocks/algebraic_loop.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>
#include <unordered_map>
#include <utility>

#include "blocks/elements.hpp"
#include "blocks/elimination.hpp"
#include "passes/differentiate.hpp"
#include "passes/slices.hpp"

namespace orrery::blocks {
namespace {

using ir::Node;
using ir::Op;
using syntax::Error;
using Lifetime = Variable::Lifetime;
using Timing = Equation::Timing;

constexpr std::int64_t kMostElements = 100'000;
constexpr std::size_t kMostEquations = 300'000;
constexpr double kMostIterations = 200;
/// Two more steps follow, each of which doubles the correct digits.
constexpr double kTolerance = 1e-7;
constexpr double kSmallSignal = 1e-5;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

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

class LoopSolver {
 public:
  LoopSolver(std::span<const Equation> loop, Model& model)
      : model_(model),
        timing_(loop[0].timing),
        where_(loop[0].where),
        subject_("the algebraic loop through " + names_of(loop, model)) {
    unroll(loop);
  }

  std::vector<Equation> solve() {
    // An array may depend on itself although none of its elements does.
    for (const std::vector<std::size_t>& component : passes::strong_components(graph_)) {
      tear(component);
      if (!torn_.empty()) is_linear() ? solve_directly() : iterate();
      for (const std::size_t i : chain_) assign(elements_[i].target, elements_[i].value, true);
    }
    return std::move(equations_);
  }

 private:
  struct Element {
    Expr target;
    Expr value;
  };
  using Place = std::pair<int, std::int64_t>;

  void unroll(std::span<const Equation> loop) {
    std::int64_t count = 0;
    for (const Equation& equation : loop) count += equation.extents[0] * equation.extents[1];
    if (count > kMostElements) throw too_large();
    for (const Equation& equation : loop) {
      for_each_element(equation, [&](const Expr& target, const Expr& value) {
        places_[{target->access.variable, target->access.offset}] = elements_.size();
        elements_.push_back({target, value});
      });
    }
    for (const Element& element : elements_) {
      std::vector<std::size_t>& sources = graph_.emplace_back();
      visit(element.value, [&](const Expr& expr) {
        const auto source = element_read_by(expr);
        if (!source) return;
        if (!expr->operands.empty() || expr->access.variable == model_.signals.stream) {
          throw Error(where_, subject_ + " looks up its own values, or draws arrays of random numbers",
                      "move that out of the loop");
        }
        sources.push_back(*source);
      });
    }
    marks_.resize(elements_.size());
  }

  [[nodiscard]] Error too_large() const {
    return {where_, subject_ + " is too large to solve", "break it with a Delay or an Integral"};
  }

  [[nodiscard]] std::optional<std::size_t> element_read_by(const Expr& expr) const {
    if (!expr->reads_memory()) return std::nullopt;
    const auto found = places_.find({expr->access.variable, expr->access.offset});
    return found != places_.end() ? std::optional(found->second) : std::nullopt;
  }

  /// A component lists each element after those that it reads, wherever the loop allows.
  void tear(const std::vector<std::size_t>& component) {
    for (const std::size_t i : chain_) marks_[i] = Mark::Known;
    for (const std::size_t i : torn_) marks_[i] = Mark::Known;
    chain_.clear();
    torn_.clear();
    for (const std::size_t i : component) {
      for (const std::size_t source : graph_[i]) {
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
      if (const auto source = element_read_by(expr); source && marks_[*source] != Mark::Known) degree = 1;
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

  void assign(const Expr& target, const Expr& value, bool is_watched = false) {
    if (equations_.size() >= kMostEquations) throw too_large();
    Equation& added = equations_.emplace_back(model::equation(target, value, 0, timing_));
    added.where = where_;
    added.repeat_while = repeat_while_;
    added.is_watched = is_watched;
  }

  void assign_once(const Expr& target, const Expr& value) {
    assign(target, value);
    if (timing_ == Timing::Continuous) equations_.back().timing = Timing::Once;
  }

  Expr variable(const std::string& purpose, const Expr& value) {
    Expr added = Expr::read(model_.add(purpose, Lifetime::Scratch));
    assign(added, value);
    return added;
  }

  Expr stored(const Expr& value) { return value.number() ? value : variable("loop", value); }

  void fail_if(const Expr& condition, const std::string& problem, const std::string& hint) {
    if (condition.is_true()) throw Error(where_, subject_ + problem, hint);
    if (condition->kind == Node::Kind::Constant) return;
    model_.faults.push_back({where_, subject_ + problem, hint});
    const Expr fault = Expr::read(model_.signals.fault);
    assign_once(fault, select(condition, static_cast<double>(model_.faults.size()), fault));
  }

  /// Evaluates the loop at the present unknowns, and returns the equations for Newton's step from there.
  std::vector<LinearEquation> linearise() {
    std::unordered_map<std::size_t, std::map<std::size_t, Expr>> slopes;  // By element, then by unknown
    for (std::size_t j = 0; j < torn_.size(); ++j) slopes[torn_[j]][j] = 1.0;
    const auto slopes_of = [&](std::size_t i) {
      std::map<std::size_t, Expr> result;
      for (const std::size_t source : graph_[i]) result.insert(slopes[source].begin(), slopes[source].end());
      for (auto& entry : result) {
        entry.second = stored(passes::derivative_of(elements_[i].value, [&](const Expr& read) {
          const auto source = element_read_by(read);
          return source && slopes[*source].contains(entry.first) ? slopes[*source][entry.first] : Expr(0.0);
        }));
      }
      return result;
    };
    for (const std::size_t i : chain_) {
      assign(elements_[i].target, elements_[i].value);
      slopes[i] = slopes_of(i);
    }
    std::vector<LinearEquation> rows;
    for (const std::size_t i : torn_) {
      LinearEquation row{slopes_of(i), stored(elements_[i].target - elements_[i].value)};
      Expr& diagonal = row.coefficients[rows.size()];
      diagonal = stored(difference(diagonal, 1.0));
      rows.push_back(std::move(row));
    }
    return rows;
  }

  LinearSolution solution_of(std::vector<LinearEquation> rows) {
    return eliminate(std::move(rows), [this](const Expr& value) { return stored(value); });
  }

  void solve_directly() {
    for (const std::size_t i : torn_) assign(elements_[i].target, 0.0);
    const LinearSolution solution = solution_of(linearise());
    for (std::size_t j = 0; j < torn_.size(); ++j) assign(elements_[torn_[j]].target, solution.unknowns[j]);
    fail_if(solution.is_singular, " is singular",
            "its equations have no solution, or many; a Delay or an Integral breaks a loop");
  }

  /// Newton's method. A step that does not lower the residual is halved.
  void iterate() {
    std::vector<Expr> guesses;
    std::vector<Expr> steps;
    for (const std::size_t i : torn_) {
      assign(elements_[i].target,
             guesses.emplace_back(Expr::read(model_.add("last_solution", Lifetime::Rewound))));
      // Taking half of this back moves off a start at which there is no slope.
      steps.push_back(variable("step", -1.0));
    }
    const Expr least_residual = variable("least_residual", kInfinity);
    const Expr iterations = variable("iterations", 0.0);
    const Expr unsolved = variable("unsolved", 1.0);

    repeat_while_ = unsolved > 0.0 && iterations < kMostIterations;
    std::vector<LinearEquation> rows = linearise();
    Expr residual = 0.0;
    for (const LinearEquation& row : rows) residual = stored(residual + abs(row.right));
    const std::vector<Expr> corrections = solution_of(std::move(rows)).unknowns;
    assign(unsolved, 0.0);
    for (std::size_t j = 0; j < torn_.size(); ++j) {
      assign(unsolved,
             select(abs(corrections[j]) < kTolerance * (abs(elements_[torn_[j]].target) + kSmallSignal),
                    unsolved, 1.0));
    }
    Expr length = 0.0;
    for (const Expr& correction : corrections) length = stored(length + abs(correction));
    const Expr advances = (residual < least_residual && length < kInfinity) || equal(unsolved, 0.0);
    for (std::size_t j = 0; j < torn_.size(); ++j) {
      const Expr& unknown = elements_[torn_[j]].target;
      assign(steps[j], select(advances, corrections[j], 0.5 * steps[j]));
      assign(unknown, select(advances, unknown + steps[j], unknown - steps[j]));
    }
    assign(least_residual, select(advances, residual, least_residual));
    assign(iterations, iterations + 1.0);
    repeat_while_.reset();

    // The last step is outside the iteration, so that it can be differentiated. Within an integration step
    // nothing can stop the run, but the rule does notice a NaN.
    const std::vector<Expr> last = solution_of(linearise()).unknowns;
    for (std::size_t j = 0; j < torn_.size(); ++j) {
      const Expr& unknown = elements_[torn_[j]].target;
      assign(unknown, select(unsolved > 0.0, std::numeric_limits<double>::quiet_NaN(), unknown + last[j]));
      assign_once(guesses[j], select(unsolved > 0.0, 0.0, unknown));
    }
    fail_if(unsolved > 0.0, " does not converge",
            "check that it has a solution near 0 or its last one, or break it with a Delay");
  }

  enum class Mark { Unseen, Torn, Chained, Known };

  Model& model_;
  Timing timing_;
  syntax::Location where_;
  std::string subject_;
  std::vector<Element> elements_;
  std::map<Place, std::size_t> places_;
  std::vector<std::vector<std::size_t>> graph_;
  std::vector<Mark> marks_;
  std::vector<std::size_t> torn_;
  std::vector<std::size_t> chain_;
  std::optional<Expr> repeat_while_;
  std::vector<Equation> equations_;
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

std::vector<Equation> solve_loop(std::span<const Equation> loop, Model& model) {
  return LoopSolver(loop, model).solve();
}

}  // namespace orrery::blocks
