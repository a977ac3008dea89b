// The statements that draw, and that label figures and reports.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "plot/contours.hpp"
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
    context.session.graphics.curve(xs, ys, x, ordinate, node.mark);
  }
}

std::vector<double> values_of(const Expr& expr, const Context& context) {
  if (!is_array(expr, context)) return {context.value(expr)};
  const ir::Memory values = elements_of(expr, context);
  return {values.span().begin(), values.span().end()};
}

/// That of the first matrix in it, or nothing.
std::vector<std::size_t> matrix_shape(const Expr& expr, const Context& context) {
  if (!is_array(expr, context)) return {};
  if (expr.kind == Expr::Kind::Name && context.array(expr).shape.size() == 2)
    return context.array(expr).shape;
  for (const Expr& operand : expr.operands) {
    if (std::vector<std::size_t> shape = matrix_shape(operand, context); !shape.empty()) return shape;
  }
  return {};
}

plot::Grid grid_of(const command::Contour& node, const Context& context) {
  const Expr& heights = node.arguments.back();
  plot::Grid grid{.heights = values_of(heights, context)};
  const std::vector<std::size_t> shape = matrix_shape(heights, context);
  if (node.arguments.size() == 3) {
    grid.x = values_of(node.arguments[0], context);
    grid.y = values_of(node.arguments[1], context);
  } else if (!shape.empty()) {
    for (std::size_t column = 1; column <= shape[1]; ++column) grid.x.push_back(static_cast<double>(column));
    for (std::size_t row = 1; row <= shape[0]; ++row) grid.y.push_back(static_cast<double>(row));
  }
  if (grid.x.size() < 2 || grid.y.size() < 2)
    throw Error(node.arguments[0].where, "`contour` needs a matrix of at least two rows and two columns");
  if (grid.heights.size() != grid.x.size() * grid.y.size() || (!shape.empty() && shape[0] != grid.y.size())) {
    throw Error(
        heights.where,
        fmt::format("'{}' must have {} rows of {} values", to_string(heights), grid.y.size(), grid.x.size()),
        "it has a row for each y, and a column for each x");
  }
  return grid;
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
          mark = node.mark, position = std::move(position),
          colour = arguments.size() > coordinates ? resolver.real(arguments.back()) : Real()] {
    const std::complex<double> z = position();
    graphics.point({z.real(), z.imag()}, x, y, colour_of(colour()), mark);
  };
}

void perform(const command::ErrorBars& node, const Context& context) {
  const std::vector<Expr>& arguments = node.arguments;
  std::vector<std::vector<double>> columns;
  for (const Expr& argument : arguments) {
    std::vector<double>& values = columns.emplace_back(values_of(argument, context));
    const bool is_error = columns.size() > 2;
    if (is_error && values.size() == 1) values = std::vector(columns[0].size(), values[0]);
    if (values.size() != columns[0].size()) {
      throw Error(argument.where, fmt::format("'{}' has {} elements, but '{}' has {}", to_string(argument),
                                              values.size(), to_string(arguments[0]), columns[0].size()));
    }
    if (is_error && std::ranges::any_of(values, [](double error) { return error < 0; }))
      throw Error(argument.where, "an error cannot be negative",
                  "give the distance from y to the end of its bar");
  }
  std::vector<plot::Point> points;
  std::vector<plot::Range> errors;
  for (std::size_t i = 0; i < columns[0].size(); ++i) {
    const double y = columns[1][i];
    points.push_back({columns[0][i], y});
    errors.push_back({y - columns[2][i], y + columns.back()[i]});
  }
  context.session.graphics.error_bars(points, errors, arguments[0], arguments[1]);
}

void perform(const command::Contour& node, const Context& context) {
  constexpr std::size_t kMostLevels = 100;
  const plot::Grid grid = grid_of(node, context);
  std::vector<double> levels;
  for (const Expr& level : node.levels)
    std::ranges::copy(values_of(level, context), std::back_inserter(levels));
  if (levels.size() > kMostLevels)
    throw Error(node.levels[0].where, fmt::format("`contour` draws at most {} levels", kMostLevels));
  Graphics& graphics = context.session.graphics;
  if (!graphics.on()) return;
  const Expr* x = node.arguments.size() == 3 ? node.arguments.data() : nullptr;
  const Expr* y = x != nullptr ? &node.arguments[1] : nullptr;
  plot::Figure& figure = graphics.figure_for_contours(x, y);
  if (figure.x.label.empty()) figure.x.label = x != nullptr ? to_string(*x) : "column";
  if (figure.y.label.empty()) figure.y.label = y != nullptr ? to_string(*y) : "row";
  // Rows run down the page, as for SHOW.
  if (y == nullptr && figure.empty()) figure.y.reversed = true;
  const std::string name = to_string(node.arguments.back());
  plot::add_contours(figure, grid, std::move(levels), [&](double level) {
    return graphics.entry(fmt::format("{} = {:.13g}", name, level), false);
  });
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
