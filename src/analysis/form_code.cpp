#include "analysis/form_code.hpp"

#include <algorithm>
#include <map>

#include "integrators/pieces.hpp"
#include "passes/marks.hpp"
#include "passes/writer.hpp"

namespace orrery::analysis {
namespace {

using ir::Expr;
using Lifetime = model::Variable::Lifetime;

passes::Slice slice_of(const std::vector<ir::Assignment>& equations) {
  passes::Slice slice;
  for (const ir::Assignment& equation : equations) slice.push_back(&equation);
  return slice;
}

/// For each variable, the number of its loop of feedback. Only the variables of one loop share a number.
std::vector<std::size_t> loop_numbers(const StateForm& form) {
  std::vector<std::vector<std::size_t>> sources(form.model.variables.size());
  for (const model::Equation& equation : form.model.equations)
    equation.for_each_read(
        [&](const ir::Node& node) { sources[equation.variable()].push_back(node.access.variable); });
  for (const model::State& state : form.model.states) sources[state.variable].push_back(state.rate);
  for (const model::TransportDelay& delay : form.model.delays) sources[delay.output].push_back(delay.input);
  std::vector<std::size_t> numbers(sources.size());
  for (const std::vector<std::size_t>& loop : passes::strong_components(sources)) {
    for (const std::size_t variable : loop) numbers[variable] = loop[0];
  }
  return numbers;
}

/// Whether some Min, Max or Select on the way to `value` takes a constant, though its other operand is a
/// signal. A dead zone, which is a signal less its limited self, passes the signal on just then.
Expr is_saturated(const Expr& value, const std::function<bool(int variable)>& is_signal) {
  std::map<const ir::Node*, Expr> signals;  // Each with whether a limiter holds it
  const auto has_signal = [&](const Expr& expr) { return signals.contains(&expr.node()); };
  const auto is_held = [&](const Expr& expr) {
    return has_signal(expr) ? signals[&expr.node()] : Expr::truth(false);
  };
  const auto is_limit = [](const Expr& expr) { return passes::applies(expr, {ir::Op::Min, ir::Op::Max}); };
  const auto is_dead_zone = [&](const Expr& expr) {
    if (!passes::applies(expr, {ir::Op::Subtract})) return false;
    const Expr* inner = &expr->operands[1];
    while (is_limit(*inner)) inner = &(*inner)->operands[has_signal((*inner)->operands[0]) ? 0 : 1];
    return passes::are_same(*inner, expr->operands[0]);
  };
  visit(value, [&](const Expr& expr) {
    const ir::Operands& operands = expr->operands;
    if (!(expr->reads_memory() && is_signal(expr->access.variable)) &&
        std::ranges::none_of(operands, has_signal))
      return;
    Expr held = Expr::truth(false);
    if (expr->type == ir::Type::Real && (is_limit(expr) || passes::applies(expr, {ir::Op::Select}))) {
      const Expr& a = operands[operands.size() - 2];
      const Expr& b = operands[operands.size() - 1];
      const bool is_limiter = (has_signal(a) || has_signal(b)) && (is_limit(expr) || has_signal(operands[0]));
      const auto passes_on = [&](const Expr& side) {
        return equal(expr, side) && (has_signal(side) ? !is_held(side) : Expr::truth(!is_limiter));
      };
      if (is_limiter || is_held(a)->kind != ir::Node::Kind::Constant ||
          is_held(b)->kind != ir::Node::Kind::Constant)
        held = !(passes_on(a) || passes_on(b));
    } else if (expr->type == ir::Type::Real && !is_dead_zone(expr)) {
      for (const Expr& operand : operands) held = held || is_held(operand);
    }
    signals[&expr.node()] = held;
  });
  return is_held(value);
}

}  // namespace

FormCode::FormCode(const StateForm& form, const runtime::Context& context) {
  model::Model model = form.model;
  const passes::Slice pass = passes::pointers_to(form.model.equations);
  const auto differentiate = [&](passes::Propagation propagation, Companion& companion) {
    const auto declare = [&](int variable) { return passes::add_like(model, variable); };
    passes::Tangents seeds(form.model.variables.size(), passes::kConstant);
    companion.of_point = seeds[form.point] = declare(form.point);
    companion.of_results = seeds[form.results] = declare(form.results);
    return passes::differentiate(model, pass, std::move(seeds), declare, propagation);
  };
  const passes::TangentSlice with_tangents = differentiate(passes::Propagation::Tangent, tangents);
  const passes::TangentSlice with_terms = differentiate(passes::Propagation::Bound, terms);
  const passes::TangentSlice with_bounds = differentiate(passes::Propagation::Rounding, bounds);
  model.states = {{.variable = form.point, .size = model.variables[form.point].size, .rate = form.results}};
  sparsity.emplace(model, with_tangents);

  passes::Marks moving;
  moving.add(form.point);
  moving = moving.forward(model, form.model.equations);
  std::vector<ir::Assignment> with_flags;
  const std::vector<std::size_t> loops = loop_numbers(form);
  std::vector<char> has_state(loops.size());
  for (const State& state : form.states) has_state[loops[state.element.variable]] = 1;
  for (const model::Equation& equation : form.model.equations) {
    for (const bool opens_loop : {true, false}) {
      if (equation.timing == model::Equation::Timing::Latched ||
          (opens_loop && has_state[loops[equation.variable()]] == 0))
        continue;
      const Expr holds = is_saturated(equation.value, [&](int variable) {
        return moving.has(variable) && (!opens_loop || loops[variable] == loops[equation.variable()]);
      });
      if (!equation.is_watched || holds->kind == ir::Node::Kind::Constant || equation.extents[1] > 1)
        continue;
      const int flag = model.add("saturated", Lifetime::Run);
      limiters.push_back({{equation.where, opens_loop}, flag});
      with_flags.push_back({Expr::read(flag), indicator(holds), equation.guard, equation.extents});
      if (!equation.is_scalar()) with_flags.back().reduction = ir::Op::Max;
    }
    with_flags.push_back(equation);
  }

  const int table = model.add("table", Lifetime::Run, 1);
  std::vector<ir::Storage> storage;
  storage.reserve(model.variables.size());
  for (const model::Variable& variable : model.variables)
    storage.push_back({.size = variable.size, .written = true, .in_memory = true});
  integrators::Pieces pieces(module_, storage, table);
  const auto add_function = [&](const char* name, const std::vector<ir::Assignment>& equations) {
    ir::Builder code(name);
    pieces.call(code, slice_of(equations));
    module_.functions.push_back(code.finish());
    return static_cast<int>(module_.functions.size()) - 1;
  };
  values = add_function("values", with_flags);
  tangents.function = add_function("tangents", with_tangents.equations);
  terms.function = add_function("terms", with_terms.equations);
  bounds.function = add_function("bounds", with_bounds.equations);
  model.variables[table].table = pieces.table();
  model.variables[table].size = pieces.table().size();

  is_written_.resize(model.variables.size());
  for (const model::Equation& equation : form.model.equations) {
    const int target = equation.variable();
    if (std::exchange(is_written_[target], 1) == 0 && model.variables[target].lifetime != Lifetime::Scratch)
      restored_.push_back(target);
  }
  allocate(model);
  tiers_.emplace(module_, context.settings, context.totals);
}

/// As ir::Frame lays variables out: first a place for each as a scalar, and then the arrays.
void FormCode::allocate(const model::Model& model) {
  constexpr std::size_t kLine = 8;
  const auto padded = [](std::size_t size) { return (size + 2 * kLine - 1) / kLine * kLine; };
  std::size_t end = padded(model.variables.size());
  for (const model::Variable& variable : model.variables) {
    starts_.push_back(variable.size > 0 ? std::exchange(end, end + padded(variable.size)) : starts_.size());
    sizes_.push_back(variable.size);
  }
  memory_ = ir::Memory(end);
  initial_ = ir::Memory(end);
  buffers_.push_back(memory_.data());
  for (int i = 0; i < std::ssize(starts_); ++i) {
    buffers_.push_back(now(i).data());
    std::ranges::copy(model.variables[i].table, buffers_.back());
  }
}

void FormCode::run(int function) {
  for (const int variable : restored_) std::ranges::copy(initial(variable), now(variable).begin());
  const engines::Stopwatch stopwatch;
  tiers_->current().run(function, buffers_.data());
  if (!tiers_->is_final()) tiers_->note(stopwatch.seconds(), 0);
}

}  // namespace orrery::analysis
