#include "script/studies/search.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace orrery::script {
namespace {

using study::Outcome;
using syntax::Error;

constexpr std::size_t kMostUnknowns = 200;

study::Unknown bounds_of(const Study::Node::Variable& variable, const Context& context) {
  if (variable.bounds.empty()) return {};
  const double low = context.value(variable.bounds[0]);
  const double high = context.value(variable.bounds[1]);
  if (low < high)
    return {.start = std::isfinite(high - low) ? (low + high) / 2 : 0, .low = low, .high = high};
  throw Error(variable.bounds[0].where, fmt::format("the bounds {:g} and {:g} leave no room", low, high),
              "give the lower bound first");
}

std::string subscripts_of(std::size_t element, std::span<const std::size_t> shape) {
  if (shape.size() == 1) return std::to_string(element + 1);
  return fmt::format("{}, {}", subscripts_of(element / shape.back(), shape.first(shape.size() - 1)),
                     element % shape.back() + 1);
}

}  // namespace

Search::Search(const Node& node, const Context& context, std::string cost)
    : Study(node, context), cost_(std::move(cost)) {
  for (const Node::Variable& variable : node.variables) add_unknowns(variable, context);
}

void Search::add_unknowns(const Node::Variable& variable, const Context& context) {
  const syntax::Expr& name = variable.name;
  const Variable found = context.variable(name.name);
  if (found.type != Variable::Type::Real || found.symbol->replicated) {
    throw Error(name.where, fmt::format("`{}` cannot vary '{}'", node.word(), name.name),
                "it varies real numbers that all replicas share");
  }
  const study::Unknown bounds = bounds_of(variable, context);
  const auto add = [&](double start, std::string text) {
    if (!std::isfinite(start)) throw Error(name.where, fmt::format("'{}' starts at {:g}", name.name, start));
    if (unknowns_.size() == kMostUnknowns)
      throw Error(name.where, fmt::format("`{}` varies at most {} numbers", node.word(), kMostUnknowns));
    unknowns_.push_back({std::clamp(start, bounds.low, bounds.high), bounds.low, bounds.high});
    names_.push_back(std::move(text));
  };
  const std::span<const double> elements = elements_of(name, context);
  for (std::size_t i = 0; i < elements.size(); ++i)
    add(elements[i], fmt::format("{}[{}]", name.name, subscripts_of(i, found.symbol->shape)));
  if (elements.empty()) add(found.symbol->defined() ? context.value(name) : bounds.start, to_string(name));
}

std::string Search::progress() const {
  return fmt::format("pass {}, least {} = {:g}", trials().count() + 1, cost_, least_);
}

void Search::note_cost(double cost) {
  if (!std::isfinite(cost)) return;
  least_ = std::min(least_, cost);
  if (!first_) first_ = cost;
}

std::string Search::doubt(double repeated) const {
  const double least = minimum().cost;
  if (!(std::abs(repeated - least) <= 1e-12 * std::abs(first_cost() - least) + 1e-6 * std::abs(least))) {
    return fmt::format(
        "{} was {:.9g} and then {:.9g} at the same point; each pass must start afresh, with `reset` and its "
        "sums at 0",
        cost_, least, repeated);
  }
  switch (minimum().outcome) {
    case Outcome::Flat:
      return fmt::format("{} was the same in every pass; if it comes from a run, the body is `reset | drun`",
                         cost_);
    case Outcome::Unbounded: return fmt::format("{} falls without end; give the variables bounds", cost_);
    case Outcome::OutOfTrials:
      return fmt::format("{} was still falling after {} passes", cost_, trials().count());
    default: return {};
  }
}

bool Search::check_convergence(double repeated, const Context& context) const {
  const syntax::Location where = node.objective.where;
  if (minimum().outcome == Outcome::Undefined) {
    throw Error(where, fmt::format("{} was not finite at any point that `{}` tried", cost_, node.word()),
                "start from other values");
  }
  Host& host = context.session.host;
  if (const std::string reason = doubt(repeated); !reason.empty()) {
    host.warn(where, fmt::format("`{}` did not converge: {}", node.word(), reason));
    return false;
  }
  if (const std::vector<std::size_t>& idle = minimum().idle; !idle.empty()) {
    host.warn(where, fmt::format("{} {} no effect on {} where `{}` ended", list_of(idle),
                                 idle.size() > 1 ? "have" : "has", to_string(node.objective), node.word()));
  }
  return true;
}

std::string Search::headline() const {
  return fmt::format("{} = {:g} after {} passes{}", cost_, minimum().cost, trials().count(),
                     failures() > 0 ? fmt::format(" ({} failed)", failures()) : "");
}

bool Search::is_on_bound(std::size_t unknown) const {
  return point()[unknown] == unknowns_[unknown].low || point()[unknown] == unknowns_[unknown].high;
}

std::string Search::list_of(std::span<const std::size_t> unknowns) const {
  std::string text;
  for (std::size_t i = 0; i < unknowns.size(); ++i)
    text +=
        fmt::format("{}'{}'", i == 0 ? "" : (i + 1 < unknowns.size() ? ", " : " and "), names_[unknowns[i]]);
  return text;
}

}  // namespace orrery::script
