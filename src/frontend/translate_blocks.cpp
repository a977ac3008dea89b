// Where a segment meets its blocks, and the time that passes between their runs.

#include <fmt/core.h>

#include <numbers>
#include <utility>

#include "blocks/library.hpp"
#include "frontend/flattening/flattener.hpp"
#include "frontend/translator.hpp"

namespace orrery::frontend {

using syntax::Error;

bool Translator::is_in_library() const { return flattener_ != nullptr && flattener_->is_in_library(); }

const syntax::Block* Translator::find_block(const std::string& name) const {
  const auto own = workspace_.blocks.find(name);
  if (own != workspace_.blocks.end() && !is_in_library()) return own->second;
  return name == "Delay" || name == "Integral" ? nullptr : blocks::find_library_block(name);
}

Operand Translator::call_block(const syntax::Expr& expr) {
  return flattener_ != nullptr ? flattener_->output_of(expr) : Flattener(*this).flatten(expr, 1)[0];
}

void Translator::add(const syntax::MultipleAssignment& assignment) {
  const auto is_array = [&](const syntax::Expr& target) {
    const model::Symbol& symbol = workspace_.symbol(target.name);
    return target.kind == syntax::Expr::Kind::Name && symbol.shape.size() > (symbol.replicated ? 1 : 0);
  };
  std::vector<Operand> targets;
  targets.reserve(assignment.targets.size());
  for (const syntax::Expr& target : assignment.targets) {
    targets.push_back(is_array(target) ? view(array_named(target)) : Operand{scalar_target(target)});
  }
  const std::vector<Operand> outputs = Flattener(*this).flatten(assignment.call, targets.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const syntax::Expr& target = assignment.targets[i];
    if (common_shape(std::array{targets[i], outputs[i]}, target.where).rank != targets[i].rank) {
      throw Error(
          target.where,
          fmt::format("'{}' is a number, but this output is {}", to_string(target), outputs[i].describe()),
          "declare it with ARRAY");
    }
    assign(targets[i], outputs[i].value);
  }
}

std::optional<Operand> Translator::block_name(const syntax::Expr& name) {
  if (flattener_ != nullptr) {
    if (auto signal = flattener_->find(name.name)) return signal;
    if (is_in_library() && name.name == "PI") return Operand{std::numbers::pi};
  }
  if (name.name != "delta_t" || (name.kind != syntax::Expr::Kind::Name) || arguments_.contains(name.name))
    return std::nullopt;
  const bool is_own = defines_delta_t() && !is_in_library();
  if (is_own && (flattener_ == nullptr || !flattener_->is_in_block())) return std::nullopt;
  if (!std::exchange(model_.uses_delta_t, true)) delta_t_place_ = where_;
  if (is_own) return std::nullopt;
  return Operand{flattener_ != nullptr ? flattener_->elapsed() : time_since_last_run()};
}

bool Translator::defines_delta_t() const {
  const model::Symbol& symbol = workspace_.symbol("delta_t");
  return symbol.defined() || assigned_.contains(&symbol);
}

Operand Translator::slice_of(const syntax::Expr& expr) {
  Operand all = arguments_of(expr, 2, 3)[0];
  const auto whole_number = [&](std::size_t i, const std::string& what, double lowest) {
    return static_cast<std::int64_t>(
        setting(expr.operands[i], what, lowest, 1e9, false).number().value_or(0));
  };
  const std::int64_t skipped = whole_number(1, "the start of the slice", -1e9) - 1;
  const bool is_vector = expr.operands.size() == 3;
  const Operand shape{
      0.0, is_vector ? 1 : 0, {is_vector ? whole_number(2, "the length of the slice", 1) : 1, 1}};
  const std::int64_t begin = std::max<std::int64_t>(0, -skipped);
  const std::int64_t end = all.extents[0] - skipped;
  if (all.rank == 2) throw Error(expr.where, "slice takes a vector or a number, not a matrix");
  if (begin >= std::min(end, shape.extents[0]) || all.value.number() == 0) return shape.with(0.0);
  if (all.rank == 0) {
    return is_vector ? shape.with(
                           select(equal(to_real(Expr::index(0)), static_cast<double>(begin)), all.value, 0.0))
                     : all;
  }
  const ir::Node& node = all.value.node();
  if (node.kind != ir::Node::Kind::Read || !node.operands.empty() || node.access.is_shifted())
    all = stored(all);
  ir::Access access = shape.dense(all.value->access.variable);
  access.offset = all.value->access.offset + skipped;
  access.begin = begin;
  if (end < shape.extents[0]) access.end = end;
  return shape.with(Expr::read(access));
}

Operand Translator::requirement(const syntax::Expr& expr) {
  if (scalar(expr.operands[0]).number() == 1) return {};
  throw Error(where_, fmt::format("this block needs {}", to_string(expr.operands[0])));
}

Translator::Pace& Translator::pace() {
  const auto [entry, is_new] = paces_.try_emplace(&section_.guard.node());
  Pace& pace = entry->second;
  if (!is_new) return pace;
  pace.section_guard = pace.advances = section_.guard;
  const Expr has_run = Expr::read(hidden("has_run", Lifetime::Rewound));
  const Expr is_first = Expr::read(hidden("is_first", Lifetime::Run));
  // A continued run repeats an instant, and so does an event that sets off another.
  Expr is_new_instant = Expr::truth(true);
  if (section_.phase == Section::Phase::Rest)
    is_new_instant = model::is_set(model_.signals.fresh) || equal(has_run, 0.0);
  if (section_.timing == Timing::Continuous)
    is_new_instant = is_new_instant && model::is_set(model_.signals.stepped);
  once_if(Expr::truth(true), [&] {
    if (!is_new_instant.is_true()) {
      const Expr advances = Expr::read(hidden("advances", Lifetime::Run));
      assign(advances, indicator(is_new_instant));
      pace.advances = pace.advances && advances > 0.0;
    }
    assign(is_first, 1.0 - has_run);
    assign(has_run, 1.0);
  });
  pace.is_first = pace.advances && is_first > 0.0;
  return pace;
}

Expr Translator::time_since_last_run() {
  Pace& pace = this->pace();
  if (pace.elapsed) return *pace.elapsed;
  const Expr time = Expr::read(model_.signals.time);
  const Expr last_run = Expr::read(hidden("last_run", Lifetime::Rewound));
  const Expr elapsed = Expr::read(hidden("delta_t", Lifetime::Kept));
  const Expr nominal = section_.period.value_or(Expr::read(model_.signals.stride));
  const Expr period = Expr::read(hidden("period", Lifetime::Run));
  const Expr rounding = Expr::read(hidden("rounding", Lifetime::Run));
  const Expr is_uneven = Expr::read(hidden("is_uneven", Lifetime::Run));
  // The difference of two times carries their rounding, which a steady period should not.
  const Expr gap = time - last_run;
  once_if(Expr::truth(true), [&] {
    section_.guard = pace.advances;
    assign(is_uneven, indicator(!(abs(gap - period) < rounding)));
    once_if(is_uneven > 0.0, [&] {
      assign(rounding, 1e-15 * max(abs(time), abs(Expr::read(model_.signals.start))));
      assign(period, select(pace.is_first || abs(gap - nominal) <= rounding || gap < 0.0, nominal, gap));
      assign(elapsed, period);
    });
    assign(last_run, time);
  });
  pace.elapsed = elapsed;
  pace.is_uneven = is_uneven > 0.0;
  return elapsed;
}

/// An Integral whose input is assigned further down would integrate the value of the evaluation before.
void Translator::check_inputs_are_current() const {
  const std::vector<Equation>& equations = model_.equations;
  std::map<int, std::size_t> first_writer;
  for (std::size_t i = 0; i < equations.size() && !integrating_calls_.empty(); ++i) {
    if (equations[i].timing == Timing::Continuous) first_writer.try_emplace(equations[i].variable(), i);
  }
  for (const auto& call : integrating_calls_) {
    for (std::size_t i = call.first; i < call.second; ++i) {
      if (equations[i].timing != Timing::Continuous) continue;
      equations[i].for_each_read([&](const ir::Node& node) {
        const Variable& input = model_.variables[node.access.variable];
        const auto writer = first_writer.find(node.access.variable);
        if (!input.is_named() || writer == first_writer.end() || writer->second < call.second ||
            states_.contains(writer->first))
          return;
        throw Error(equations[i].where,
                    fmt::format("'{}' feeds an Integral before the segment has computed it", input.name),
                    "a segment runs in order; close the feedback inside a BLOCK, whose equations are sorted");
      });
    }
  }
}

void Translator::check_blocks() const {
  check_inputs_are_current();
  if (continuous_delay_ && !model_.states.empty()) {
    throw Error(*continuous_delay_,
                "a Delay, or a block with one, cannot be in the continuous part of a model with d/dt, "
                "unless it only holds a value",
                "put it in an `every` section, or after `step` or OUT");
  }
  if (model_.uses_delta_t && model_.states.empty() && defines_delta_t()) {
    throw Error(delta_t_place_, "the program assigns delta_t, which here is the time since the last step",
                "set DT instead to choose the step");
  }
}

}  // namespace orrery::frontend
