#include "blocks/loop_writer.hpp"

#include <utility>

namespace orrery::blocks {
namespace {

using Timing = Equation::Timing;

constexpr std::size_t kMostEquations = 300'000;

}  // namespace

void LoopWriter::assign(const Expr& target, const Expr& value, bool is_watched) {
  if (equations.size() >= kMostEquations) throw too_large();
  Equation& added =
      equations.emplace_back(model::equation(target, value, target->axes != 0 ? size : 0, timing_));
  added.where = where_;
  added.repeat_while = repeat_while;
  added.is_watched = is_watched;
}

void LoopWriter::assign_once(const Expr& target, const Expr& value) {
  assign(target, value);
  if (timing_ == Timing::Continuous) equations.back().timing = Timing::Once;
}

Expr LoopWriter::memory(const std::string& purpose, Variable::Lifetime lifetime) {
  return model_.whole(model_.add(purpose, lifetime, size));
}

Expr LoopWriter::variable(const std::string& purpose, const Expr& value) {
  Expr added = memory(purpose, Variable::Lifetime::Scratch);
  assign(added, value);
  return added;
}

void LoopWriter::assign_greatest(const Expr& result, const Expr& value) {
  assign(result, value);
  if (size == 0) return;
  equations.back().extents[0] = static_cast<std::int64_t>(size);
  equations.back().reduction = ir::Op::Max;
}

LinearSolution LoopWriter::solution_of(std::vector<LinearEquation> rows) {
  return eliminate(std::move(rows), [this](const Expr& value) { return stored(value); });
}

void LoopWriter::fail_if(const Expr& condition, const std::string& problem, const std::string& hint) {
  if (condition.is_true()) throw error(problem, hint);
  if (condition->kind == ir::Node::Kind::Constant) return;
  Expr fails = condition;
  if (size > 0) {
    const Expr anywhere = scalar("fails");
    assign_greatest(anywhere, indicator(condition));
    fails = anywhere > 0.0;
  }
  model_.faults.push_back({where_, subject_ + problem, hint});
  const Expr fault = Expr::read(model_.signals.fault);
  // What follows a failure fails too, so the first is reported.
  assign_once(fault, select(fails && equal(fault, 0.0), static_cast<double>(model_.faults.size()), fault));
}

syntax::Error LoopWriter::too_large() const {
  return error(" is too large to solve", "break it with a Delay or an Integral");
}

}  // namespace orrery::blocks
