#include "model/evaluator.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace orrery::model {

double Evaluator::operator()(const Expr& expr, const std::string& what, syntax::Location where) {
  const auto read = [&](int number, std::int64_t element) {
    const Variable& variable = model_.variables[number];
    if (!variable.is_named() || variable.per_lane) throw std::invalid_argument("not known");
    Input& input = inputs_.emplace_back(Input{&store_[variable.slot], element});
    return input.value = input.read();
  };
  try {
    return ir::evaluate(expr, read);
  } catch (const std::invalid_argument&) {
    throw syntax::Error(where, fmt::format("{} cannot be worked out", what),
                        "it must be known before the run starts, and be the same for all replicas");
  }
}

double Evaluator::operator()(const Setting& setting) {
  const double value = whole((*this)(setting.value, setting.what, setting.where));
  if (value >= setting.lowest && value <= setting.highest) return value;
  throw syntax::Error(setting.where, fmt::format("{} is {:g}", setting.what, value),
                      fmt::format("it must be from {:g} to {:g}", setting.lowest, setting.highest));
}

}  // namespace orrery::model
