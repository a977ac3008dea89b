#pragma once

#include <optional>

namespace orrery::model {

/// What `irule` selects. DESIRE's rules have DESIRE's numbers.
enum class Rule {
  Unset = -1,
  None = 0,
  Heun = 1,
  Euler = 2,
  Rk4 = 3,
  Rk4Controlled = 4,
  HeunVariableStep = 5,
  Rk2Controlled = 7,
  Rk3Controlled = 8,
  FirstAdams = 9,
  LastAdams = 12,
  FirstBdf = 13,
  LastBdf = 16,
  // The rules that have names.
  Auto = 100,
  Rk5,
  Rk8,
  Stiff,
};

constexpr bool is_named(Rule rule) { return rule >= Rule::Auto; }
constexpr bool is_adams(Rule rule) { return rule >= Rule::FirstAdams && rule <= Rule::LastAdams; }
constexpr bool is_multistep(Rule rule) { return rule >= Rule::FirstAdams && rule <= Rule::LastBdf; }

/// The rule that DESIRE gives this whole number, if there is one.
constexpr std::optional<Rule> numbered_rule(double number) {
  if (!(number >= 0 && number <= static_cast<int>(Rule::LastBdf))) return std::nullopt;
  const auto rule = static_cast<Rule>(static_cast<int>(number));
  if (rule > Rule::HeunVariableStep && rule < Rule::Rk2Controlled) return std::nullopt;
  return rule;
}

}  // namespace orrery::model
