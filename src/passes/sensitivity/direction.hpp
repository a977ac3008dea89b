#pragma once

#include "passes/differentiate.hpp"
#include "passes/writer.hpp"

namespace orrery::passes {

/// The derivatives by one parameter.
struct Direction {
  /// That of an expression.
  [[nodiscard]] Expr tangent_of(const Expr& value) const {
    return derivative_of(value, [this](const Expr& read) -> Expr {
      if (has_tangent(variable_of(read)))
        return lane ? Expr::read({.variable = tangents[variable_of(read)], .offset = *lane})
                    : with_variable(read, tangents[variable_of(read)]);
      return read->access == parameter->access ? 1.0 : 0.0;
    });
  }
  [[nodiscard]] bool has_tangent(int variable) const {
    return variable < std::ssize(tangents) && tangents[variable] != kConstant;
  }

  Expr parameter;  ///< If nothing assigns it, it needs no variable for its tangent
  std::string name;
  Tangents tangents;
  bool moves_events = false;
  std::optional<std::int64_t> lane;  ///< Its element of each tangent, if all directions share those
};

/// Stops the run with an error, if the condition holds for any of `size` elements.
inline void refuse_if(const Expr& condition, std::size_t size, const std::string& reason, std::string hint,
                      const Writer& out) {
  Model& model = out.model;
  model.faults.push_back(
      {model.sensitivities[0].where, "`sensitivity` cannot follow " + reason, std::move(hint)});
  const Expr fault = Expr::read(model.signals.fault);
  out.assign(fault, select(out.reduced(ir::Op::Max, indicator(condition), size) > 0.0,
                           static_cast<double>(model.faults.size()), fault));
}

}  // namespace orrery::passes
