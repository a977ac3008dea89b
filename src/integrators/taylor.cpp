#include "integrators/taylor.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "integrators/pieces.hpp"
#include "integrators/series.hpp"
#include "integrators/step_size.hpp"
#include "integrators/tolerances.hpp"

namespace orrery::integrators {
namespace {

using ir::Expr;
using ir::Node;

Tableau series_of_order(int order) {
  // The reach along the negative real axis grows almost linearly.
  return {
      .order = order, .dense = std::vector<Tableau::Weights>(order), .stiffness_bound = 1.3 + 0.372 * order};
}

/// Each derivative as one expression in the states, the time and what rests during a step.
std::vector<Expr> closed_rates(const model::Model& model, const passes::Slice& stage) {
  std::map<int, Expr> formulas;
  const auto closed = [&](const Expr& value) {
    return ir::Rewriter([&](const Expr& expr) {
      const auto formula =
          expr->kind == Node::Kind::Read ? formulas.find(expr->access.variable) : formulas.end();
      return formula != formulas.end() ? formula->second : expr;
    })(value);
  };
  for (const ir::Assignment* equation : stage) formulas[equation->variable()] = closed(equation->value);
  std::vector<Expr> rates;
  rates.reserve(model.states.size());
  for (const model::State& state : model.states) rates.push_back(closed(Expr::read(state.rate)));
  return rates;
}

/// The polynomial whose coefficients are every other term from `first` on, and its slope.
std::pair<Value, Value> every_other(const std::vector<Value>& terms, std::size_t first, const Value& x) {
  std::size_t k = first + (terms.size() - 1 - first) / 2 * 2;
  Value value = terms[k];
  Value slope = 0.0;
  for (; k > first; k -= 2) {
    slope = slope.is(0.0) ? value : fma(slope, x, value);
    value = fma(value, x, terms[k - 2]);
  }
  return {value, slope};
}

}  // namespace

const Tableau* series_for(double relative_tolerance) {
  static const std::array kSeries = {series_of_order(14), series_of_order(18)};
  return &kSeries[relative_tolerance < 1e-12 ? 1 : 0];
}

bool suits_series(const model::Model& model, const Tableau& series, const Tableau& rival) {
  constexpr std::size_t kMostStates = 24;
  constexpr double kMostOperations = 2500;  // Beyond this, compiling takes longer than most runs
  if (model.states.size() > kMostStates || !model.zero_crossings.empty() || !model.delays.empty() ||
      !model.clocks.empty())
    return false;
  const passes::Slices slices(model);
  std::vector<char> moves(model.variables.size());
  for (const model::State& state : model.states) moves[state.variable] = 1;
  const auto is_plain = [&](const ir::Assignment* equation) {
    return model.variables[equation->variable()].size == 0 && moves[equation->variable()] == 0 &&
           !equation->reduction && !equation->repeat_while;
  };
  if (!slices.is_pure || slices.has_recursion || slices.may_disturb || model.counts_steps ||
      weight_of(slices.stage) > kHeaviestFunction || !std::ranges::all_of(slices.stage, is_plain) ||
      std::ranges::any_of(model.states, &model::State::size))
    return false;

  moves[model.signals.time] = 1;
  std::unordered_set<const Node*> moving;
  bool is_analytic = true;
  double pairs = 0;
  double nodes = 0;
  const std::vector<Expr> rates = closed_rates(model, slices.stage);
  for (const Expr& rate : rates) {
    visit(rate, [&](const Expr& expr) {
      std::vector<char> operands;
      for (const Expr& operand : expr->operands)
        operands.push_back(static_cast<char>(moving.contains(&operand.node())));
      if (expr->kind == Node::Kind::Read && moves[expr->access.variable] != 0) moving.insert(&expr.node());
      if (std::ranges::count(operands, 1) == 0 || !moving.insert(&expr.node()).second) return;
      const auto cost = expr->kind == Node::Kind::Apply ? Series::cost_of(expr->op, operands) : std::nullopt;
      is_analytic = is_analytic && cost;
      pairs += cost.value_or(0);
      ++nodes;
    });
  }
  const auto states = static_cast<double>(model.states.size());
  const auto stages = static_cast<double>(rival.stages);
  const double own = series.order * (pairs * series.order / 2 + nodes + 3 * states);
  const double other = stages * (static_cast<double>(weight_of(slices.stage)) + states * stages * 0.7);
  const double longer_steps =
      std::pow(series.order / 12.0, 3);  // As measured at the tolerances of each order
  return is_analytic && own < kMostOperations && own < longer_steps * other;
}

TaylorSeries::TaylorSeries(Emitter& emitter)
    : e_(emitter), order_(e_.plan.tableau->order), rates_(closed_rates(e_.model, e_.slices.stage)) {}

Value TaylorSeries::expand(const Value& unit) {
  Series series(*e_.frame);
  Series::Terms& time = series.of_variable(e_.signals.time) = {e_.get(e_.signals.time), unit};
  time.resize(order_ + 1);
  for (const int state : e_.state) series.of_variable(state) = {e_.get(state)};
  for (int k = 0; k < order_; ++k) {
    std::vector<Value> slopes(rates_.size());
    std::ranges::transform(rates_, slopes.begin(), [&](const Expr& rate) { return series.term(rate, k); });
    for (std::size_t i = 0; i < slopes.size(); ++i)
      series.of_variable(e_.state[i])
          .push_back(slopes[i].is(0.0) ? 0.0 : slopes[i] * (unit * (1.0 / (k + 1))));
  }

  unit_ = unit;
  terms_.clear();
  last_term_ = term_before_ = 1e-100;
  for (std::size_t i = 0; i < e_.state.size(); ++i) {
    const Series::Terms& terms = terms_.emplace_back(series.of_variable(e_.state[i]));
    const Value size = fma(abs(terms[1]), 1e-3, abs(terms[0]));
    const Value weight =
        rough_inverse(fma(size, e_.get(e_.controls.relative_tolerance), e_.get(e_.controls.floor[i])));
    last_term_ = max(abs(terms[order_]) * weight, last_term_);
    term_before_ = max(abs(terms[order_ - 1]) * weight, term_before_);
  }
  const Value excess =
      max(rough_log2(last_term_) * (1.0 / order_), rough_log2(term_before_) * (1.0 / (order_ - 1)));
  return unit * rough_exp2(-max(excess, 0.0));
}

Value TaylorSeries::step(const Value& h, const Value& finish) {
  const Value u = fraction_ = h * (1.0 / unit_);
  std::vector<Value> slopes;
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    // The terms after the first are u (even + u odd), and two short chains finish sooner than a long one.
    const auto [even, even_slope] = every_other(terms_[i], 1, u * u);
    const auto [odd, odd_slope] = every_other(terms_[i], 2, u * u);
    const Value rise = fma(odd, u, even);
    e_.set(e_.controls.origin[i], terms_[i][0]);
    e_.set(e_.state[i], fma(rise, u, terms_[i][0]));
    slopes.push_back(fma(fma(fma(odd_slope, u, even_slope), u + u, odd), u, rise));
  }
  e_.set(e_.signals.time, finish);
  e_.run(e_.slices.stage);

  Value error = 0.0;
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    const Value defect = abs(fma(e_.get(e_.rate[i]), -h, slopes[i] * u));
    // What is not a number counts as a huge error.
    error = max(error, min(defect * rough_inverse(tolerance_of(e_, {i, Value::integer(0)})), 1e60));
  }
  return error * (1.0 / (order_ + 1));
}

void TaylorSeries::take_back() {
  e_.copy(e_.controls.origin, e_.state);
  e_.run(e_.slices.stage);
}

Value TaylorSeries::is_stiffer_than(double bound) const {
  const Value ratio = last_term_ / term_before_ * fraction_ * order_;
  return term_before_ > 1e-100 && abs(ratio) > bound;
}

void TaylorSeries::make_polynomial(const Value& h) {
  Value scale = 1.0;
  for (int k = 1; k <= order_; ++k) {
    scale = scale * (h * (1.0 / unit_));
    for (std::size_t i = 0; i < terms_.size(); ++i)
      e_.set(e_.controls.polynomial[k - 1][i], terms_[i][k] * scale);
  }
}

}  // namespace orrery::integrators
