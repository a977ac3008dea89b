// `histogram` and `density`, as statements and as functions.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "ensemble/pooling.hpp"
#include "script/expressions/resolver.hpp"
#include "script/expressions/sample.hpp"
#include "script/statements.hpp"
#include "study/distribution.hpp"
#include "syntax/missing.hpp"

namespace orrery::script {
namespace {

using syntax::Error;
using syntax::Expr;

constexpr std::int64_t kMostBins = 10'000;

/// Those that are not missing. They are valid while `storage` is.
std::span<const double> finite_values(const Sample& sample, const Expr& expr, ir::Memory& storage) {
  std::span<const double> values = sample.values(storage);
  constexpr double kModest = 1e299;
  if (study::count_within(values, -kModest, kModest) == values.size()) return values;
  if (const auto gaps = static_cast<std::size_t>(std::ranges::count_if(values, syntax::is_missing));
      gaps > 0) {
    if (gaps == values.size())
      throw Error(expr.where, fmt::format("all values of {} are missing", to_string(expr)));
    ir::Memory present(values.size() - gaps);
    std::ranges::remove_copy_if(values, present.data(), syntax::is_missing);
    values = (storage = std::move(present)).span();
  }
  const auto faults = std::ranges::count_if(values, [](double x) { return !std::isfinite(x); });
  if (faults > 0)
    throw Error(expr.where, fmt::format("{} values of {} are not finite", faults, to_string(expr)));
  const auto [low, high] = std::ranges::minmax(values);
  if (high - low > 1e300)
    throw Error(expr.where, fmt::format("the values of {} lie too far apart", to_string(expr)));
  return values;
}

double checked_width(double width, const Expr& expr) {
  if (width > 0 && std::isfinite(width)) return width;
  throw Error(expr.where, fmt::format("a window's width must be positive, but this is {:g}", width));
}

}  // namespace

void perform(const command::Distribution& node, const Context& context) {
  Session& session = context.session;
  ir::Memory storage;
  const std::span<const double> values =
      finite_values(Sample(node.sample, session, context.frame.scope), node.sample, storage);
  if (node.is_smooth) {
    const double width = node.resolution ? checked_width(context.value(*node.resolution), *node.resolution)
                                         : study::window_width(values);
    const study::DensityCurve curve = study::density_curve(values, width);
    return session.graphics.density(node.sample, curve.x, curve.densities);
  }
  const std::int64_t bins = node.resolution ? context.whole(*node.resolution, 1, "a number of bins") : 0;
  if (bins > kMostBins)
    throw Error(node.resolution->where, fmt::format("a histogram has at most {} bins", kMostBins));
  study::Histogram histogram = study::histogram(values, bins);
  session.graphics.histogram(
      node.sample, {.edges = std::move(histogram.edges), .heights = std::move(histogram.densities)});
}

std::optional<Real> Resolver::distribution(const Expr& call) {
  if (call.name != "histogram" && call.name != "density") return std::nullopt;
  const bool chooses_width = call.name == "density" && call.operands.size() < 3;
  require_arguments(call, chooses_width ? 2 : 3);
  Sample sample(call.operands[0], session_, *scope_);
  const Real first = real(call.operands[1]);
  const Real last = chooses_width ? Real() : real(call.operands[2]);
  if (call.name == "histogram") {
    return Real([sample, first, last] {
      const Sample::Portion own = sample.portion();
      const double low = first();
      return static_cast<double>(
          ensemble::pooled_count(own.share.ranks(), study::count_within(own.values, low, last())));
    });
  }
  return Real([&call, sample, first, last, chooses_width] {
    ir::Memory storage;
    const std::span<const double> values = finite_values(sample, call.operands[0], storage);
    const double x = first();
    return study::density(
        values, x, chooses_width ? study::window_width(values) : checked_width(last(), call.operands[2]));
  });
}

}  // namespace orrery::script
