#include <fmt/format.h>

#include "analysis/state_space.hpp"
#include "script/analysis/analysis.hpp"
#include "script/analysis/results.hpp"

namespace orrery::script {
namespace {

constexpr std::size_t kListed = 100;
constexpr std::size_t kMostColumns = 8;

std::string rows_of(const std::string& name, std::span<const double> elements, std::size_t columns) {
  std::string text;
  for (std::size_t first = 0; first < elements.size(); first += columns) {
    text += fmt::format("{:>6} {:13.6g}\n", first == 0 ? name + " =" : "",
                        fmt::join(elements.subspan(first, columns), " "));
  }
  return text;
}

}  // namespace

void linearize(const Analysis& node, const analysis::Subject& subject, const Context& context) {
  Session& session = context.session;
  const analysis::StateSpace result = analysis::linearize(subject);
  const std::size_t count = result.states.size();
  if (count == 0) throw syntax::Error(context.where(), "this segment has no states to linearise");
  std::string text =
      fmt::format("{}: {}{}\n", result.is_discrete ? "States, from one pass to the next" : "States",
                  fmt::join(std::span(result.states).first(std::min(count, kListed)), ", "),
                  count > kListed ? fmt::format(" and {} more", count - kListed) : "");
  for (std::size_t i = 0; i < node.results.size(); ++i) {
    const auto& [rows, columns, entries] = result.matrices.at(i);
    const std::span<double> elements = result_array(node.results[i], {rows, columns}, context);
    for (const auto& [row, column, value] : entries) elements[row * columns + column] = value;
    if (std::max({count, rows, columns}) <= kMostColumns)
      text += rows_of(node.results[i].name, elements, columns);
  }
  if (result.omits_sections) {
    session.host.warn(context.where(),
                      "these matrices are of the continuous part alone, with all sampled values held; "
                      "`bode` and `stability` take the sampled sections too");
  }
  if (!session.is_in_trial()) session.host.print(text + describe_saturation(result.saturated));
}

}  // namespace orrery::script
