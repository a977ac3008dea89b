#pragma once

#include "script/studies/study.hpp"

/// What a study has found is kept in variables with names such as `se(gain)`, which no program can assign.
namespace orrery::script {

/// The number, from 0, of the element of an array of that shape that the subscripts of `name` choose now.
std::size_t chosen_element(const syntax::Expr& name, std::span<const std::size_t> shape,
                           const Context& context);

/// Forgets `function` of every name.
void forget_findings(std::string_view function, Session& session);

/// Keeps `function` of something. It is a number if it has no `shape`.
void keep_finding(std::string_view function, std::string_view of, std::span<const double> values,
                  std::vector<std::size_t> shape, Session& session);

/// Keeps `function` of each of the study's variables, in place of the last study's. `values` has one for each
/// number that is varied, and one for all the replicas of an input.
void keep_findings(std::string_view function, const Study::Node& node, std::span<const double> values,
                   const Context& context);

}  // namespace orrery::script
