// The statements that draw, and that label figures and reports.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "script/expressions/resolver.hpp"
#include "script/expressions/sample.hpp"
#include "script/statements.hpp"

namespace orrery::script {
namespace {

using syntax::Error;
using syntax::Expr;

/// DESIRE has 16 colours.
int colour_of(double code) {
  return std::isfinite(code) ? static_cast<int>(std::fmod(std::round(code), 16)) : 0;
}

bool is_array(const Expr& expr, const Context& context) {
  if (expr.kind == Expr::Kind::Name) return context.variable(expr.name).is_array();
  if (expr.kind == Expr::Kind::Element) return false;
  // Statistics and tables make one number of an array.
  if (expr.kind == Expr::Kind::Call && context.session.function(expr.name) == nullptr &&
      !frontend::is_elementwise(expr))
    return false;
  return std::ranges::any_of(expr.operands, [&](const Expr& operand) { return is_array(operand, context); });
}

ir::Memory elements_of(const Expr& expr, const Context& context) {
  return Sample(expr, context.session, context.frame.scope).copy();
}

/// `plot y` draws an array against its subscripts, and `plot x, y, ...` draws each y against x.
void plot_arrays(const command::Plot& node, const Context& context) {
  std::span<const Expr> ordinates = node.arguments;
  for (const Expr& expr : ordinates) {
    if (is_array(expr, context)) continue;
    throw Error(expr.where, fmt::format("'{}' is not an array", to_string(expr)),
                "`plot` takes arrays of one size, or the coordinates of one point");
  }
  const ir::Memory abscissas = elements_of(ordinates[0], context);
  const std::span<double> xs = abscissas.span();
  const Expr* x = nullptr;
  if (ordinates.size() == 1) {
    std::iota(xs.begin(), xs.end(), 1.0);
  } else {
    x = ordinates.data();
    ordinates = ordinates.subspan(1);
  }
  for (const Expr& ordinate : ordinates) {
    const ir::Memory values = elements_of(ordinate, context);
    const std::span<const double> ys = values.span();
    if (ys.size() != xs.size()) {
      throw Error(ordinate.where, fmt::format("'{}' has {} elements, but '{}' has {}", to_string(ordinate),
                                              ys.size(), to_string(node.arguments[0]), xs.size()));
    }
    context.session.graphics.curve(xs, ys, x, ordinate);
  }
}

plot::Range limits_of(const command::Axis& node, const Context& context) {
  const plot::Range range{context.value(node.limits[0]), context.value(node.limits[1])};
  if (range.low < range.high && std::isfinite(range.length()) && (range.low > 0 || !node.logarithmic))
    return range;
  throw Error(node.limits[0].where,
              fmt::format("an axis cannot run from {:g} to {:g}", range.low, range.high),
              "give the lower limit first, and keep it above 0 on a log axis");
}

}  // namespace

Action resolve(const command::Plot& node, const Context& context) {
  if (std::ranges::any_of(node.arguments, [&](const Expr& expr) { return is_array(expr, context); }))
    return [&node, context] { plot_arrays(node, context); };
  Resolver resolver(context);
  const std::vector<Expr>& arguments = node.arguments;
  Scalar first = resolver.any(arguments[0]);
  const std::size_t coordinates = first.is_complex() ? 1 : 2;
  if (arguments.size() != coordinates && arguments.size() != coordinates + 1) {
    throw Error(context.where(), "`plot` takes x and y, or one complex number, and then a colour");
  }
  Complex position = std::move(first.complex);
  if (!position)
    position = [x = std::move(first.real), y = resolver.real(arguments[1])] {
      return std::complex<double>{x(), y()};
    };
  return [&graphics = context.session.graphics, &x = arguments[0], &y = arguments[coordinates - 1],
          position = std::move(position),
          colour = arguments.size() > coordinates ? resolver.real(arguments.back()) : Real()] {
    const std::complex<double> z = position();
    graphics.point({z.real(), z.imag()}, x, y, colour_of(colour()));
  };
}

void perform(const command::Caption& node, const Context& context) {
  Graphics& graphics = context.session.graphics;
  std::string text = text_of(node.text, context);
  switch (node.kind) {
    case command::Caption::Kind::Figure: return graphics.start_figure(std::move(text));
    case command::Caption::Kind::Legend: return graphics.set_legend(std::move(text));
    case command::Caption::Kind::Heading: return graphics.heading(std::move(text));
    case command::Caption::Kind::Prose: return graphics.prose(std::move(text));
  }
}

void perform(const command::Axis& node, const Context& context) {
  plot::Figure* figure = context.session.graphics.current_figure();
  if (figure == nullptr) return;
  if (node.which == command::Axis::Which::Equal) {
    figure->equal_aspect = true;
    return;
  }
  plot::Axis& axis = node.which == command::Axis::Which::X ? figure->x : figure->y;
  axis.logarithmic = axis.logarithmic || node.logarithmic;
  if (!node.limits.empty()) axis.limits = limits_of(node, context);
  if (!node.label.items.empty()) axis.label = text_of(node.label, context);
}

}  // namespace orrery::script
