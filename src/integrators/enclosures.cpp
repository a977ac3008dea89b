#include "integrators/enclosures.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "passes/marks.hpp"
#include "passes/writer.hpp"

namespace orrery::integrators {
namespace {

using ir::Enclosure;
using ir::Expr;
using ir::Node;
using passes::Equations;
using passes::variable_of;
using passes::with_variable;
using Lifetime = Emitter::Lifetime;

/// A polynomial of degree 4 or 5 passes its samples at Chebyshev points by at most this share of their
/// spread, which is (Lebesgue's constant - 1)/2.
constexpr double kOvershoot = 0.5;

constexpr std::array kParts = {&Enclosure::low, &Enclosure::high, &Enclosure::remainder};

/// A condition on each element of an equation.
struct Finding {
  std::array<std::int64_t, 2> extents;
  Expr condition;
};

/// Adds equations that reduce each finding to an element of a new array, so that those of one pattern can be
/// rolled into a loop. Returns that array, and the part of the equations which it needs.
std::pair<int, passes::Slice> tally(Emitter& e, Equations equations, std::span<const Finding> findings,
                                    ir::Op reduction) {
  const int results = e.data(Lifetime::Scratch, std::max<std::size_t>(findings.size(), 1));
  for (std::int64_t k = 0; const auto& [extents, condition] : findings) {
    model::Equation result = model::equation(Expr::read({.variable = results, .offset = k++}),
                                             indicator(condition), 0, model::Equation::Timing::Continuous);
    if (extents[1] > 1) {
      const int columns = e.data(Lifetime::Scratch, extents[1]);
      model::Equation& inner = equations.emplace_back(result);
      inner.target = Expr::read({.variable = columns, .strides = {0, 1}});
      inner.extents = extents;
      inner.reduction = reduction;
      result.value = e.model.whole(columns);
    }
    result.extents[0] = extents[extents[1] > 1 ? 1 : 0];
    if (result.extents[0] > 1) result.reduction = reduction;
    equations.push_back(result);
  }
  passes::Marks wanted;
  wanted.add(results);
  return {results, e.keep(std::move(equations), wanted)};
}

}  // namespace

/// Writes the enclosure of each equation of a slice.
class Enclosures::Pass {
 public:
  Pass(Enclosures& owner, double corner_weight, bool uses_samples)
      : owner_(owner), e_(owner.e_), uses_samples_(uses_samples) {
    context_ = {[this](const Expr& argument, const Enclosure& plain) { return narrow(argument, plain); },
                [this](const Expr& is_smooth) { is_smooth_ = is_smooth_ && is_smooth; }, corner_weight};
    for (const auto& [variable, ends] : owner.inputs_) homes_[variable] = {ends[0], ends[1], -1};
  }

  void add(const model::Equation& equation) {
    equation_ = &equation;
    is_smooth_ = Expr::truth(true);
    if (!equation.is_correction && e_.slices.recursive[equation.variable()] == 0) enclose_equation();
    if (uses_samples_) sampling.push_back(equation);
    if (!is_smooth_.is_true()) doubts.push_back({equation.extents, !is_smooth_ && equation.guard});
  }

  [[nodiscard]] Enclosure of_variable(int variable) const { return read(e_.model.whole(variable)); }

  Equations equations;
  Equations resets;
  Equations sampling;
  std::vector<Finding> doubts;
  std::vector<Finding> negative_divisors;

 private:
  /// A new variable with an element for each pass of the present equation.
  [[nodiscard]] Expr temporary(bool varies) const {
    const auto [rows, columns] = varies ? equation_->extents : std::array<std::int64_t, 2>{1, 1};
    const int variable = e_.data(Lifetime::Scratch, rows * columns > 1 ? rows * columns : 0);
    return Expr::read({.variable = variable, .strides = {rows > 1 ? columns : 0, columns > 1 ? 1 : 0}});
  }

  void assign(Equations& list, const Expr& target, const Expr& value, bool is_guarded = true) const {
    model::Equation& added = list.emplace_back();
    added.target = target;
    added.value = value;
    if (is_guarded) added.guard = equation_->guard;
    if (target->axes != 0) added.extents = equation_->extents;
  }

  ir::CriticalArgument narrow(const Expr& argument, const Enclosure& plain) {
    if (!uses_samples_) return {plain, plain.low <= 0.0 && plain.high >= 0.0};
    const auto [least, most] = owner_.extremes_.emplace_back(
        std::array{temporary(argument->axes != 0), temporary(argument->axes != 0)});
    assign(resets, least, 1e300, false);
    assign(resets, most, -1e300, false);
    assign(sampling, least, min(argument, least));
    assign(sampling, most, max(argument, most));
    // The range of what is unbounded is finite too. Samples beyond it, as of K/x at 0, are all alike.
    const Expr low = min(least, plain.high);
    const Expr high = max(most, plain.low);
    const Expr margin = fma(min(high, plain.high) - max(low, plain.low), kOvershoot, plain.remainder);
    return {{max(low - margin, plain.low), min(high + margin, plain.high), plain.remainder},
            least <= 0.0 && most >= 0.0};
  }

  [[nodiscard]] Enclosure read(const Expr& expr) const {
    const auto home = homes_.find(variable_of(expr));
    if (home == homes_.end()) return Enclosure::point(expr);
    if (home->second[0] < 0) return Enclosure::unknown();
    Enclosure result;
    for (std::size_t k = 0; k < kParts.size(); ++k) {
      if (home->second[k] >= 0) result.*kParts[k] = with_variable(expr, home->second[k]);
    }
    return result;
  }

  void note_divisor(const Expr& operation, std::span<const Enclosure> in) {
    const bool is_quotient = operation->op == ir::Op::Divide;
    if (!is_quotient && !(operation->op == ir::Op::Pow && operation->operands[1].number().value_or(0) < 0))
      return;
    if (const std::size_t k = is_quotient ? 1 : 0; !in[k].is_point())
      negative_divisors.push_back({equation_->extents, operation->operands[k] < 0.0 && equation_->guard});
  }

  Enclosure enclosure_of(const Expr& value) {
    ir::FlatMap<const Node*, std::size_t> places;
    std::vector<Enclosure> known;
    std::vector<Enclosure> in;
    visit(value, [&](const Expr& expr) {
      in.clear();
      for (const Expr& operand : expr->operands) in.push_back(known[places[&operand.node()]]);
      places[&expr.node()] = known.size();
      if (std::ranges::all_of(in, &Enclosure::is_point)) {
        known.push_back(expr->kind == Node::Kind::Read ? read(expr) : Enclosure::point(expr));
      } else if (expr->kind == Node::Kind::Apply && expr->type == ir::Type::Real) {
        known.push_back(ir::enclose(expr, in, context_));
        note_divisor(expr, in);
      } else {
        known.push_back(Enclosure::unknown());
      }
    });
    return known.back();
  }

  [[nodiscard]] bool reads_moving(const model::Equation& equation, int only = -1) const {
    bool found = false;
    equation.for_each_read([&](const Node& node) {
      found = found || (homes_.contains(node.access.variable) && (only < 0 || node.access.variable == only));
    });
    return found;
  }

  void enclose_equation() {
    const model::Equation& equation = *equation_;
    const int target = equation.variable();
    if (!reads_moving(equation) && !homes_.contains(target)) return equations.push_back(equation);
    const auto moves = [&](const Expr& expr) { return reads_moving({{.value = expr}}); };
    const bool is_unknown = homes_.contains(target) && homes_[target][0] < 0 && !overwrites_all(equation);
    if (!equation.is_watched || equation.in_order || moves(equation.guard) ||
        (!equation.target->operands.empty() &&
         (moves(equation.target->operands[0]) || reads_moving(equation, target))) ||
        is_unknown) {
      homes_[target] = {-1, -1, -1};
      return;
    }

    // Each equation has variables of its own, so that what was written before stays as it was.
    const Enclosure before = of_variable(target);
    const Enclosure value = enclosure_of(equation.value);
    const bool fills_in = !overwrites_all(equation) && is_own_.has(target) &&
                          !reads_moving(equation, target) && is_smooth_.is_true();
    std::array<int, 3> homes = fills_in ? homes_[target] : std::array{-1, -1, -1};
    for (std::size_t k = 0; k < kParts.size(); ++k) {
      if (k == 2 && overwrites_all(equation) && value.remainder.number() == 0) continue;
      if (homes[k] < 0) {
        homes[k] = e_.data(Lifetime::Scratch, e_.model.variables[target].size);
        if (!overwrites_all(equation))
          equations.push_back(model::equation(e_.model.whole(homes[k]), before.*kParts[k],
                                              e_.model.variables[target].size, equation.timing));
      }
      model::Equation& part = equations.emplace_back(equation);
      part.target = with_variable(equation.target, homes[k]);
      part.value = value.*kParts[k];
    }
    homes_[target] = homes;
    is_own_.add(target);
  }

  [[nodiscard]] bool overwrites_all(const model::Equation& equation) const {
    return passes::overwrites(e_.model, equation);
  }

  Enclosures& owner_;
  Emitter& e_;
  bool uses_samples_;
  ir::EnclosureContext context_;
  /// The variables of the parts of each enclosure. Without the first it is unknown, and without the last
  /// exact.
  std::unordered_map<int, std::array<int, 3>> homes_;
  passes::Marks is_own_;
  const model::Equation* equation_ = nullptr;
  Expr is_smooth_;
};

Enclosures::Enclosures(Emitter& emitter, const passes::Slice& slice, std::span<const int> wanted,
                       double corner_weight)
    : e_(emitter) {
  passes::Marks is_read;
  for (const int variable : wanted) is_read.add(variable);
  for (const ir::Assignment* equation : slice)
    equation->for_each_read([&](const Node& node) { is_read.add(node.access.variable); });
  Field inputs = e_.state;
  inputs.push_back(e_.signals.time);
  for (const int variable : inputs) {
    const std::size_t size = e_.model.variables[variable].size;
    if (is_read.has(variable))
      inputs_[variable] = {e_.data(Lifetime::Scratch, size), e_.data(Lifetime::Scratch, size)};
  }

  Pass plain(*this, corner_weight, false);
  Pass narrowed(*this, corner_weight, true);
  for (const ir::Assignment* equation : slice) {
    for (Pass* pass : {&plain, &narrowed}) pass->add(static_cast<const model::Equation&>(*equation));
  }

  passes::Marks ends;
  passes::Marks remainders;
  for (const int variable : wanted) {
    const Enclosure& range = plain_[variable] = plain.of_variable(variable);
    for (const Expr& end : {range.low, range.high}) ends.add_reads(end);
    remainders.add_reads((narrowed_[variable] = narrowed.of_variable(variable)).remainder);
  }
  ranges_ = e_.keep(plain.equations, ends);
  remainders_ = e_.keep(narrowed.equations, remainders);

  // Samples are taken of all that is wanted, and of the arguments that the remainders need.
  passes::Marks sampled = remainders.backward(e_.model, narrowed.equations);
  std::erase_if(extremes_, [&](const auto& extremes) { return !sampled.has(variable_of(extremes[0])); });
  sampled = {};
  for (const auto& extremes : extremes_)
    std::ranges::for_each(extremes, [&](const Expr& x) { sampled.add_reads(x); });
  resets_ = e_.keep(narrowed.resets, sampled);
  for (const int variable : wanted) sampled.add(variable);
  sampling_ = e_.keep(narrowed.sampling, sampled);

  std::tie(doubt_, doubts_) = tally(e_, std::move(plain.equations), plain.doubts, ir::Op::Max);
  divisor_count_ = plain.negative_divisors.size();
  if (divisor_count_ > 0) std::tie(negatives_, signs_) = tally(e_, {}, plain.negative_divisors, ir::Op::Add);
}

void Enclosures::set_ranges(
    const Value& from, const Value& to,
    const std::function<std::pair<Value, Value>(const Emitter::Element&)>& range_of) const {
  for (const auto& [variable, ends] : inputs_) {
    const auto state = std::ranges::find(e_.model.states, variable, &model::State::variable);
    const std::size_t size = e_.model.variables[variable].size;
    if (state == e_.model.states.end()) {
      e_.set(ends[0], from);
      e_.set(ends[1], to);
      continue;
    }
    const auto set = [&](const Value& i, const std::pair<Value, Value>& range) {
      e_.frame->set(ends[0], range.first, i);
      e_.frame->set(ends[1], range.second, i);
    };
    if (state->size != size)
      e_.code().lanes(size, [&](const Value& i) {
        set(i, {e_.frame->get(variable, i), e_.frame->get(variable, i)});
      });
    const auto block = static_cast<std::size_t>(state - e_.model.states.begin());
    e_.code().lanes(std::max<std::size_t>(state->size, 1), [&](const Value& i) {
      set(int_add(i, Value::integer(state->offset)), range_of({block, i}));
    });
  }
}

Value Enclosures::is_smooth() const {
  e_.run(doubts_);
  return e_.code().reduce(ir::Op::Max, e_.model.variables[doubt_].size,
                          [&](const Value& i) { return e_.frame->get(doubt_, i); }) <= 0.0;
}

}  // namespace orrery::integrators
