#include "analysis/steady.hpp"

#include <fmt/format.h>

#include "script/analysis/analysis.hpp"
#include "script/analysis/results.hpp"

namespace orrery::script {
namespace {

std::string report(const analysis::SteadyState& result) {
  constexpr std::size_t kListed = 8;
  std::string text = "Steady state";
  if (result.is_stable) text += *result.is_stable ? ", stable" : ", unstable";
  if (result.totals > 0)
    text += fmt::format(", keeping {} total{}", result.totals, result.totals == 1 ? "" : "s");
  const char* separator = ": ";
  for (const auto& [name, value] : std::span(result.values).first(std::min(kListed, result.values.size())))
    text += fmt::format("{}{} = {:g}", std::exchange(separator, ", "), name, value + 0.0);
  if (result.values.size() > kListed) text += fmt::format(" and {} more", result.values.size() - kListed);
  return text + '\n';
}

}  // namespace

void make_steady(const Analysis& node, const analysis::Subject& subject, const Context& context) {
  Session& session = context.session;
  const analysis::SteadyState result = analysis::make_steady(subject);
  session.simulator.break_continuity();
  for (const syntax::Expr& name : node.results)
    std::ranges::copy(result.states, result_array(name, {result.states.size()}, context).begin());
  if (!session.is_in_trial()) session.host.print(report(result));
}

}  // namespace orrery::script
