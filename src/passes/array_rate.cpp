#include "passes/array_rate.hpp"

#include <algorithm>
#include <ranges>

#include "ir/flatten.hpp"

namespace orrery::passes {
namespace {

constexpr std::size_t kMostBoundaries = 4;
constexpr std::int64_t kNear = 8;

/// An expression for one element, with its neighbours named as a stencil would name them. A loop then reads
/// nothing that is far from its own place.
Expr as_stencil(const Model& model, const Expr& value, std::int64_t element, std::size_t size) {
  return ir::Rewriter([&](const Expr& expr) {
    const int variable = expr->access.variable;
    const std::int64_t shift = expr->access.offset - element;
    if (expr->kind != ir::Node::Kind::Read || !expr->operands.empty() || expr->access.is_shifted() ||
        model.variables[variable].size != size || std::abs(shift) >= kNear)
      return expr;
    ir::Access access{.variable = variable, .offset = shift, .strides = {1, 0}};
    if (shift < 0) access.begin = -shift;
    if (shift > 0) access.end = static_cast<std::int64_t>(size) - shift;
    return Expr::read(access);
  })(value);
}

/// Evaluating it for every element must be cheap, and read nothing out of bounds.
bool is_plain(const ir::Assignment& equation) {
  bool looks_up = !equation.target->operands.empty();
  equation.for_each_read([&](const ir::Node& node) { looks_up = looks_up || !node.operands.empty(); });
  return equation.is_scalar() && !looks_up && !equation.repeat_while && equation.value->axes == 0;
}

}  // namespace

std::optional<Expr> rate_as_expression(const Model& model, const Slice& pass, const model::State& state,
                                       bool takes_boundaries) {
  if (state.size == 0) return std::nullopt;
  Slice writers;
  std::vector<char> written_later(model.variables.size());
  for (const ir::Assignment* later : std::views::reverse(pass)) {
    const ir::Assignment& equation = *later;
    if (equation.variable() != state.rate) {
      written_later[equation.variable()] = 1;
      continue;
    }
    if (!equation.guard.is_true() || equation.reduction || reads_any(equation.value, written_later))
      return std::nullopt;
    writers.insert(writers.begin(), &equation);
  }
  if (writers.empty() || writers.size() > (takes_boundaries ? 1 + kMostBoundaries : 1) ||
      std::ranges::count(model.equations, state.rate, &Equation::variable) != std::ssize(writers))
    return std::nullopt;
  const ir::Assignment whole = ir::flattened(*writers[0]).value_or(*writers[0]);
  if (whole.extents[0] != static_cast<std::int64_t>(state.size)) return std::nullopt;

  Expr rate = whole.value;
  for (const ir::Assignment* boundary : std::span(writers).subspan(1)) {
    if (!is_plain(*boundary)) return std::nullopt;
    const std::int64_t element = boundary->target->access.offset;
    const Expr place = Expr::integer(element);
    const Expr is_elsewhere = Expr::apply<ir::Op::IntLess>(Expr::index(0), place) ||
                              Expr::apply<ir::Op::IntLess>(place, Expr::index(0));
    rate = select(is_elsewhere, rate, as_stencil(model, boundary->value, element, state.size));
  }
  return rate;
}

}  // namespace orrery::passes
