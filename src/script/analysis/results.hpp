#pragma once

#include <span>
#include <vector>

#include "script/session.hpp"

/// How an analysis hands its numbers to the script.
namespace orrery::script {

void publish(const char* name, double value, const Context& context);

/// Throws unless each name is new or that of a real array, and no two are the same.
void require_results(std::span<const syntax::Expr> names, const Context& context);

/// The elements of an array of that shape, all 0. It is declared, or declared anew if its shape was another.
std::span<double> result_array(const syntax::Expr& name, std::vector<std::size_t> shape,
                               const Context& context);

/// A line about the limiters at these places, or nothing.
std::string describe_saturation(std::span<const syntax::Location> limiters);

}  // namespace orrery::script
