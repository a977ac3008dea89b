#include "script/studies/fit_picture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "frontend/builtins.hpp"
#include "runtime/breakdown.hpp"
#include "runtime/statistics.hpp"
#include "syntax/history.hpp"

namespace orrery::script {
namespace {

using syntax::Expr;
using Kind = Expr::Kind;
using Style = plot::Series::Style;
using Values = std::vector<double>;

/// Or the ratio in `ln(a/b)` or `a/b - 1`.
const Expr* difference_in(const Expr& expr) {
  const bool is_relative = (expr.kind == Kind::Call && (expr.name == "ln" || expr.name == "log")) ||
                           (expr.kind == Kind::Subtract && expr.operands[1].kind == Kind::Number);
  if (is_relative && expr.operands[0].kind == Kind::Divide) return expr.operands.data();
  if (expr.kind == Kind::Subtract) return &expr;
  if (expr.kind != Kind::Multiply && expr.kind != Kind::Divide && expr.kind != Kind::Negate) return nullptr;
  const Expr* found = difference_in(expr.operands.front());
  return found == nullptr && expr.kind == Kind::Multiply ? difference_in(expr.operands.back()) : found;
}

/// Adds the first mention of each name.
void add_names(const Expr& expr, std::vector<const Expr*>& names) {
  if (expr.kind == Kind::Name && std::ranges::count(names, expr.name, &Expr::name) == 0)
    names.push_back(&expr);
  for (const Expr& operand : expr.operands) add_names(operand, names);
}

std::vector<const Expr*> names_in(const Expr& expr) {
  std::vector<const Expr*> names;
  add_names(expr, names);
  return names;
}

std::vector<const Expr*> arrays_in(const Expr& expr, const Context& context) {
  std::vector<const Expr*> names = names_in(expr);
  std::erase_if(names, [&](const Expr* name) { return !context.variable(name->name).is_array(); });
  return names;
}

Values subscripts(std::size_t count) {
  Values values(count);
  std::iota(values.begin(), values.end(), 1.0);
  return values;
}

/// A line starts again where `x` goes back, as it does from one subject to the next.
void add_series(plot::Figure& figure, std::string label, const Values& x, const Values& y, Style style,
                plot::Colour colour) {
  plot::Trace& trace =
      figure.series
          .emplace_back(plot::Series{std::move(label), plot::Trace(plot::Trace::Kind::Path), style, colour})
          .trace;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (i > 0 && x[i] < x[i - 1]) trace.lift_pen();
    if (std::isfinite(x[i]) && std::isfinite(y[i])) trace.add(x[i], y[i]);
  }
}

/// A formula of one array, at evenly spaced values of that. They take its place for the while.
std::pair<Values, Values> traced(const Expr& formula, const Expr& array, const Context& context) {
  constexpr std::size_t kPoints = 200;
  const std::span<double> elements = elements_of(array, context);
  const Values saved(elements.begin(), elements.end());
  const runtime::Moments range = runtime::moments(saved);
  const std::size_t count = (kPoints + saved.size() - 1) / saved.size() * saved.size();
  Values x;
  Values y;
  try {
    while (x.size() < count) {
      for (double& element : elements)
        element = x.emplace_back(
            std::lerp(range.min, range.max, static_cast<double>(x.size()) / static_cast<double>(count - 1)));
      std::ranges::copy(elements_in(formula, context), std::back_inserter(y));
    }
  } catch (const runtime::Breakdown&) {
    y.clear();
  }
  std::ranges::copy(saved, elements.begin());
  return {x, y};
}

/// Whether each element of the result follows from the same element of the arrays alone.
bool is_elementwise(const Expr& expr, Session& session) {
  if (expr.kind == Kind::Call && !frontend::is_elementwise(expr) &&
      !session.workspace.functions.contains(expr.name))
    return false;
  return expr.kind != Kind::Shift &&
         std::ranges::all_of(expr.operands, [&](const Expr& part) { return is_elementwise(part, session); });
}

}  // namespace

FitPicture::FitPicture(const Expr& residuals) : difference_(difference_in(residuals)) {}

void FitPicture::note_start(const Context& context) {
  if (difference_ == nullptr || !at_start_.empty()) return;
  for (const Expr& side : difference_->operands) {
    at_start_[&side] = elements_in(side, context);
    for (const Expr* array : arrays_in(side, context)) at_start_[array] = elements_in(*array, context);
  }
}

bool FitPicture::has_changed(const Expr& part, const Context& context) const {
  return !std::ranges::equal(at_start_.at(&part), elements_in(part, context),
                             [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); });
}

void FitPicture::find_sampling(const Context& context) {
  const std::vector<const Expr*> arrays = arrays_in(*difference_, context);
  int count = 0;
  for (const syntax::Segment& segment : context.session.program.segments) {
    for (const syntax::Statement& statement : segment.body) {
      const auto* at = std::get_if<syntax::At>(&statement.node);
      if (at == nullptr || at->times.size() != 1) continue;
      for (const syntax::Statement& line : at->body) {
        const auto* sample = std::get_if<syntax::Assignment>(&line.node);
        if (sample == nullptr || std::ranges::count(arrays, sample->target.name, &Expr::name) == 0) continue;
        times_ = at->times.data();
        const bool is_side = std::ranges::count(difference_->operands, sample->target.name, &Expr::name) > 0;
        const bool is_signal = std::ranges::count(names_in(sample->value), at->row, &Expr::name) == 0;
        sampled_ = ++count == 1 && is_side && is_signal && at->body.size() == 1 ? &sample->value : nullptr;
      }
    }
  }
}

void FitPicture::prepare_last_pass(const Context& context) {
  if (at_start_.empty()) return;
  Session& session = context.session;
  find_sampling(context);
  if (session.workspace.replicas > 0) sampled_ = nullptr;
  if (sampled_ == nullptr) return;
  recorded_before_ = session.options.request.histories.size();
  session.watch_histories({"", fmt::format("history(t), history({})", to_string(*sampled_))});
}

FitPicture::Curve FitPicture::recorded_curve(const Context& context) {
  if (sampled_ == nullptr) return {};
  Session& session = context.session;
  for (auto& wanted = session.options.request.histories; wanted.size() > recorded_before_; wanted.pop_back())
    std::erase(session.recorder.selection.unseen, wanted.back());
  const model::Symbol* x = session.workspace.find(syntax::history_name("t"));
  const model::Symbol* y = session.workspace.find(syntax::history_name(to_string(*sampled_)));
  if (x == nullptr || y == nullptr) return {};
  return {{x->elements().begin(), x->elements().end()}, {y->elements().begin(), y->elements().end()}};
}

const Expr* FitPicture::abscissa_of(const Expr& model, const Context& context) const {
  if (times_ != nullptr) {
    const auto is_shared = [&](const Expr* name) {
      const model::Symbol& symbol = *context.variable(name->name).symbol;
      return symbol.defined() && !symbol.replicated;
    };
    return std::ranges::all_of(names_in(*times_), is_shared) ? times_ : nullptr;
  }
  std::vector<const Expr*> arrays = arrays_in(model, context);
  std::erase_if(arrays, [&](const Expr* array) { return has_changed(*array, context); });
  return arrays.size() == 1 ? arrays[0] : nullptr;
}

void FitPicture::draw(const Values& residuals, const Context& context) {
  Session& session = context.session;
  Curve curve = recorded_curve(context);
  if (!session.graphics.on() || residuals.size() < 2) return;
  const Expr* model = nullptr;
  const Expr* data = nullptr;
  if (!at_start_.empty()) {
    model = &difference_->operands.front();
    data = &difference_->operands.back();
    if (has_changed(*data, context)) std::swap(model, data);
  }
  const Expr* abscissa = model != nullptr ? abscissa_of(*model, context) : nullptr;
  Values x = abscissa != nullptr ? elements_in(*abscissa, context) : Values();
  if (x.size() != residuals.size()) {
    abscissa = nullptr;
    x = subscripts(residuals.size());
  }
  const auto start_figure = [&](const std::string& ordinate) -> plot::Figure& {
    plot::Figure& figure = blank_figure(session.graphics);
    if (figure.x.label.empty()) figure.x.label = abscissa != nullptr ? to_string(*abscissa) : "row";
    if (figure.y.label.empty()) figure.y.label = ordinate;
    figure.x.has_dates =
        abscissa != nullptr && session.dates.quantity_of(*abscissa) == syntax::Quantity::Date;
    return figure;
  };

  if (data != nullptr && !has_changed(*data, context) && at_start_[data].size() == x.size()) {
    const bool is_formula = abscissa != nullptr && abscissa != times_ && is_elementwise(*model, session) &&
                            arrays_in(*model, context).size() == 1;
    if (is_formula) std::tie(curve.x, curve.y) = traced(*model, *abscissa, context);
    if (abscissa == nullptr || curve.y.empty()) {
      curve = {x, elements_in(*model, context)};
      curve.y.resize(x.size(), curve.y.back());
      // A run need not have filled the rows that have no data.
      for (std::size_t k = 0; k < x.size(); ++k) curve.y[k] = std::isnan(residuals[k]) ? NAN : curve.y[k];
    }
    curve.y.resize(curve.x.size(), curve.y.back());
    plot::Figure& figure = start_figure(to_string(*data));
    add_series(figure, "fit", curve.x, curve.y, Style::Line, 0);
    add_series(figure, "data", x, at_start_[data], Style::Points, 1);
  }
  plot::Figure& figure = start_figure("residual");
  const runtime::Moments range = runtime::moments(x);
  add_series(figure, "", {range.min, range.max}, {0, 0}, Style::Line, plot::kGuideColour);
  add_series(figure, "", x, residuals, Style::Points, 1);
}

}  // namespace orrery::script
