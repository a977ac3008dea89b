// Calls of users' functions, and of the built-in ones that are more than a formula.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "blocks/library.hpp"
#include "frontend/builtins.hpp"
#include "frontend/distributions.hpp"
#include "frontend/missing.hpp"
#include "frontend/translator.hpp"
#include "model/formulas.hpp"

namespace orrery::frontend {
namespace {

using ir::Op;
using syntax::Error;

constexpr std::size_t kDeepestCall = 100;

constexpr std::array<std::pair<std::string_view, model::Statistic>, 8> kStatistics = {{
    {"sum", model::Statistic::Sum},
    {"mean", model::Statistic::Mean},
    {"variance", model::Statistic::Variance},
    {"sd", model::Statistic::Variance},
    {"min", model::Statistic::Minimum},
    {"max", model::Statistic::Maximum},
    {"quantile", model::Statistic::Quantile},
    {"covariance", model::Statistic::Covariance},
}};

const auto* find_statistic(std::string_view name) {
  return std::ranges::find(kStatistics, name, &std::pair<std::string_view, model::Statistic>::first);
}

void check_arity(const syntax::Expr& call, std::size_t fewest, std::size_t most) {
  if (call.operands.size() >= fewest && call.operands.size() <= most) return;
  throw Error(call.where,
              fmt::format("{} takes {} argument{}, not {}", call.name,
                          fewest == most ? fmt::format("{}", most) : fmt::format("{} or {}", fewest, most),
                          most == 1 ? "" : "s", call.operands.size()));
}

}  // namespace

std::vector<std::string> special_function_names() {
  std::vector<std::string> names = {"ran",   "gauss",   "white", "size",  "func1",    "interp",
                                    "func2", "delayed", "slice", "Delay", "Integral", "sensitivity"};
  for (const auto& [name, statistic] : kStatistics) names.emplace_back(name);
  return names;
}

Operand Translator::call(const syntax::Expr& expr) {
  const std::string& name = expr.name;
  if (!is_in_library()) {
    if (const auto own = workspace_.functions.find(name); own != workspace_.functions.end())
      return call_function(*own->second, expr);
    if (workspace_.blocks.contains(name)) return call_block(expr);
  }
  const Builtin* builtin = find_builtin(name);
  if (find_statistic(name) != kStatistics.end() && (builtin == nullptr || expr.operands.size() == 1))
    return statistic(expr);
  if (builtin != nullptr) {
    const std::vector<Operand> operands = arguments_of(expr, builtin->arity, builtin->arity);
    std::vector<Expr> values;
    std::ranges::transform(operands, std::back_inserter(values), &Operand::value);
    if (builtin->draws) values.push_back(draw());
    // The passes know the switches of differential equations by their form, and a block stays fit for export.
    if (workspace_.has_missing && flattener_ == nullptr &&
        (section_.timing == Timing::Discrete || model_.states.empty()))
      builtin = &keeping_missing(*builtin);
    return common_shape(operands, expr.where).with(builtin->expand(values.data()));
  }
  if (name == "ran" || name == "gauss") return random(expr);
  if (name == "white") return white_noise(expr);
  if (name == "histogram" || name == "density") return operand(as_moment(expr));
  if (name == "size") return size_of(expr);
  if (name == "func1" || name == "interp" || name == "func2") {
    const std::size_t arity = name == "func1" ? 2 : name == "interp" ? 3 : 5;
    check_arity(expr, arity, arity);
    return name == "func2" ? table_lookup_2d(expr) : table_lookup(expr);
  }
  if (name == "delayed") return delayed(expr);
  if (name == "sensitivity") return sensitivity(expr);
  if (name == "slice") return slice_of(expr);
  if (name == "require" && is_in_library()) return requirement(expr);
  if (name == "Delay" || name == "Integral" || find_block(name) != nullptr) return call_block(expr);

  std::vector<std::string> known = special_function_names();
  for (const Builtin& other : builtins()) known.emplace_back(other.name);
  for (const auto& [other, function] : workspace_.functions) known.push_back(other);
  for (const auto& [other, block] : workspace_.blocks) known.push_back(other);
  for (const syntax::Block* block : blocks::library_blocks()) known.push_back(block->name);
  const model::Symbol* symbol = workspace_.find(name);
  throw Error(expr.where, fmt::format("'{}' is not a function that a segment can use", name),
              symbol != nullptr && symbol->kind == model::Symbol::Kind::Array
                  ? "subscripts go in square brackets"
                  : syntax::suggest(name, known));
}

std::vector<Operand> Translator::arguments_of(const syntax::Expr& expr, std::size_t fewest,
                                              std::size_t most) {
  check_arity(expr, fewest, most);
  std::vector<Operand> operands;
  operands.reserve(expr.operands.size());
  for (const syntax::Expr& argument : expr.operands) operands.push_back(operand(argument));
  return operands;
}

Operand Translator::call_function(const syntax::Function& function, const syntax::Expr& expr) {
  const int neighbours = std::exchange(called_height_, 0);
  const std::vector<Operand> operands =
      arguments_of(expr, function.parameters.size(), function.parameters.size());
  if (std::ranges::count(calls_, &function) > 0)
    throw Error(expr.where, fmt::format("'{}' calls itself", function.name));
  if (calls_.size() >= kDeepestCall)
    throw Error(expr.where, fmt::format("functions nest past the limit of {}", kDeepestCall));
  Extent extent = extent_of(function.body);
  extent.height += std::exchange(called_height_, 0);
  auto outer = std::exchange(arguments_, {});
  for (std::size_t i = 0; i < operands.size(); ++i) arguments_[function.parameters[i]] = operands[i];
  calls_.push_back(&function);
  Operand result = operand(function.body);
  calls_.pop_back();
  extent.height += called_height_;
  expansion_.add(extent, expr.where);
  called_height_ = std::max(neighbours, extent.height);
  arguments_ = std::move(outer);
  return result;
}

Expr Translator::draw() { return Expr(ir::Node{.kind = ir::Node::Kind::Draw, .detail = draws_++}); }

Operand Translator::random(const syntax::Expr& expr) {
  check_arity(expr, 0, 1);
  const Expr first = draw();
  return {expr.name == "ran" ? model::formulas::symmetric(first) : model::formulas::normal(first, draw())};
}

Expr Translator::keeps_noise() {
  if (model_.keeps_noise < 0) model_.keeps_noise = hidden("keeps_noise", Lifetime::Run);
  return model::is_set(model_.keeps_noise);
}

/// One normal draw per step, held through its stages and across its events. Ordinary rules then converge to
/// Stratonovich's solution.
Operand Translator::white_noise(const syntax::Expr& expr) {
  check_arity(expr, 0, 0);
  if (section_.timing != Timing::Continuous)
    throw Error(expr.where, "white() belongs in the continuous part", "use gauss() for sampled noise");
  const Operand held = new_temporary(noise_shape_, Lifetime::Run);
  once_if(!keeps_noise(), [&] {
    const Expr first = draw();
    assign(held, model::formulas::normal(first, draw()));
  });
  model_.noises.push_back(held.value->access.variable);
  model_.noise_place = expr.where;
  model_.counts_steps = true;
  return held.with(held.value * (1.0 / sqrt(Expr::read(model_.signals.stride))));
}

Operand Translator::size_of(const syntax::Expr& expr) {
  return {static_cast<double>(std::max<std::size_t>(1, arguments_of(expr, 1, 1)[0].size()))};
}

Operand Translator::statistic(const syntax::Expr& expr) {
  const model::Statistic kind = find_statistic(expr.name)->second;
  const std::size_t arity =
      kind == model::Statistic::Quantile || kind == model::Statistic::Covariance ? 2 : 1;
  std::vector<Operand> operands = arguments_of(expr, arity, arity);
  const bool has_gaps = workspace_.has_missing;
  for (std::size_t i = 0; has_gaps && i < (kind == model::Statistic::Covariance ? 2 : 1); ++i)
    operands[i].value = as_observation(operands[i].value);
  const auto finished = [&](const Expr& value) { return Operand{expr.name == "sd" ? sqrt(value) : value}; };

  if (operands[0].rank == 0) {
    if (!options_.replicated)
      throw Error(expr.where, fmt::format("{} needs an array, or a replicated model", expr.name));
    if (!section_.is_sampled) {
      throw Error(expr.where, "a statistic over replicas belongs in the script or a sampled section",
                  "put OUT before it");
    }
    std::vector<Expr> values = {stored(operands[0]).value};
    if (arity == 2)
      values.push_back((kind == model::Statistic::Quantile ? operands[1] : stored(operands[1])).value);
    return finished(stored(model::statistic_of(kind, values)));
  }

  const Operand shape = common_shape(operands, expr.where);
  Expr is_present = Expr::truth(true);
  const auto total = [&](Op op, const Expr& terms) {
    const Operand columns =
        reduce(op, shape.with(has_gaps ? select(is_present, terms, op == Op::Add ? 0 : -HUGE_VAL) : terms));
    return (shape.rank == 2 ? reduce(op, columns) : columns).value;
  };
  Expr count = static_cast<double>(shape.size());
  if (has_gaps) {
    for (Operand& values : operands) {
      if (values.value->kind != ir::Node::Kind::Read) values = stored(values);
      is_present = is_present && !is_missing(values.value);
    }
    if (kind != model::Statistic::Sum) count = total(Op::Add, 1.0);
  }
  const auto unless_empty = [&](const Expr& value) {
    return has_gaps ? select(count > 0.0, value, syntax::kMissing) : value;
  };
  const auto centred = [&](const Operand& values) {
    const Expr fixed = stored(values).value;
    return fixed - total(Op::Add, fixed) / count;
  };
  const Expr& x = operands[0].value;
  switch (kind) {
    case model::Statistic::Sum: return {total(Op::Add, x)};
    case model::Statistic::Mean: return {unless_empty(total(Op::Add, x) / count)};
    case model::Statistic::Maximum: return {unless_empty(total(Op::Max, x))};
    case model::Statistic::Minimum: return {unless_empty(-total(Op::Max, -x))};
    case model::Statistic::Quantile:
      throw Error(expr.where, "the quantile of an array belongs in the script, outside any other statistic",
                  "find it first, as in `middle = quantile(x, 0.5)`");
    default: {
      const Expr first = centred(operands[0]);
      const Expr products = total(Op::Add, first * (arity == 2 ? centred(operands[1]) : first));
      return finished(unless_empty(products / (count - 1.0)));
    }
  }
}

}  // namespace orrery::frontend
