// Adds equations to the model, with the temporaries and random draws that they need.

#include <algorithm>
#include <bit>
#include <utility>

#include "frontend/translator.hpp"
#include "model/formulas.hpp"

namespace orrery::frontend {
namespace {

using ir::Node;

/// Whether a pass reads an element that another pass writes.
bool reads_other_passes(const Equation& equation) {
  if (equation.is_scalar() || equation.in_order) return false;
  const ir::Footprint written(equation.target.node(), equation.extents);
  bool found = false;
  equation.for_each_read([&](const Node& node) {
    found = found || (node.axes != 0 && written.overlaps({node, equation.extents}) &&
                      !same_element(node, equation.target.node()));
  });
  return found;
}

}  // namespace

void Translator::append(Equation equation) {
  Variable& target = model_.variables[equation.variable()];
  if (target.is_named() && section_.phase != Section::Phase::Rest && !is_logging_)
    target.lifetime = Lifetime::Rewound;
  equation.loop = section_.loop;
  auto& list =
      equation.timing == Timing::Discrete ? discrete_[static_cast<int>(section_.phase)] : model_.equations;
  (collector_ != nullptr ? *collector_ : list).push_back(std::move(equation));
}

void Translator::emit(Equation equation) {
  equation.guard = section_.guard;
  equation.timing = section_.timing;
  equation.where = where_;
  const std::uint64_t draws = place_draws(equation);
  append(std::move(equation));
  if (draws == 0) return;
  const Expr stream = Expr::read(model_.signals.stream);
  assign(stream, from_bits(model::formulas::jumped(bits(stream),
                                                   model::Jump::over(workspace_.random.generator, draws))));
}

/// Draws go from the last element to the first, and left to right within one. Each element jumps to its own
/// place in the stream, so that all can be computed at once.
std::uint64_t Translator::place_draws(Equation& equation) {
  std::vector<ir::Int> order;
  visit(equation.value, [&](const Expr& expr) {
    if (expr->kind == Node::Kind::Draw) order.push_back(expr->detail);
  });
  if (order.empty()) return 0;
  std::ranges::sort(order);

  const model::Generator generator = workspace_.random.generator;
  const Operand shape{0.0, equation.extents[1] > 1 ? 2 : 1, equation.extents};
  const std::size_t elements = shape.size();
  const model::Jump per_element = model::Jump::over(generator, order.size());
  Expr state = bits(Expr::read(model_.signals.stream));
  if (elements > 1 && per_element.factor == 1) {
    Expr position = Expr::index(0);
    if (shape.rank == 2)
      position = int_add(int_times(position, Expr::integer(shape.extents[1])), Expr::index(1));
    state =
        int_add(model::formulas::jumped(state, model::Jump::over(generator, order.size() * (elements - 1))),
                int_times(position, Expr::integer(-per_element.offset)));
  } else if (elements > 1) {
    const int factors = hidden("jump", Lifetime::Run, elements);
    const int offsets = hidden("jump", Lifetime::Run, elements);
    for (const int table : {factors, offsets}) model_.variables[table].table.resize(elements);
    model::Jump jump;
    for (std::size_t element = elements; element-- > 0; jump = jump.then(per_element)) {
      model_.variables[factors].table[element] = std::bit_cast<double>(jump.factor);
      model_.variables[offsets].table[element] = std::bit_cast<double>(jump.offset);
    }
    state = int_add(int_times(state, bits(Expr::read(shape.dense(factors)))),
                    bits(Expr::read(shape.dense(offsets))));
  }
  equation.value = ir::Rewriter([&](const Expr& expr) {
    if (expr->kind != Node::Kind::Draw) return expr;
    const auto earlier =
        static_cast<std::uint64_t>(std::ranges::lower_bound(order, expr->detail) - order.begin());
    return model::formulas::uniform(
        generator, model::formulas::jumped(state, model::Jump::over(generator, earlier + 1)));
  })(equation.value);
  return order.size() * elements;
}

void Translator::assign(const Operand& target, const Expr& value) {
  Equation equation;
  equation.target = target.value;
  equation.value = value;
  equation.extents = target.extents;
  // The right side is read whole before anything is stored.
  if (reads_other_passes(equation)) equation.value = stored(target.with(value)).value;
  emit(std::move(equation));
}

Operand Translator::new_temporary(const Operand& shape, Lifetime lifetime) {
  return shape.with(Expr::read(shape.dense(hidden("temporary", lifetime, shape.size()))));
}

Operand Translator::stored(const Operand& operand) {
  Operand temporary = new_temporary(operand);
  assign(temporary, operand.value);
  return temporary;
}

Operand Translator::reduce(ir::Op op, const Operand& terms) {
  Operand result = new_temporary({0.0, terms.rank - 1, {terms.extents[1], 1}});
  Equation equation;
  equation.target = with_axes_swapped(result.value);
  equation.value = terms.value;
  equation.extents = terms.extents;
  equation.reduction = op;
  emit(std::move(equation));
  return result;
}

Expr Translator::best_index(const Operand& scores) {
  const Expr best = reduce(ir::Op::Max, scores).value;
  return reduce(ir::Op::Max, scores.with(select(equal(scores.value, best), to_real(Expr::index(0)), 0.0)))
      .value;
}

void Translator::fail_if(const Expr& condition, const std::string& message, const std::string& hint) {
  model_.faults.push_back({where_, message, hint});
  const Expr fault = Expr::read(model_.signals.fault);
  once_if(Expr::truth(true),
          [&] { assign(fault, select(condition, static_cast<double>(model_.faults.size()), fault)); });
}

void Translator::once_if(const Expr& condition, const std::function<void()>& body) {
  const Section outer = section_;
  if (section_.timing != Timing::Discrete) section_.timing = Timing::Once;
  section_.guard = section_.guard && condition;
  body();
  section_ = outer;
}

}  // namespace orrery::frontend
