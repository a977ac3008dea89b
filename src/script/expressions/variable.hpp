#pragma once

#include <complex>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "frontend/workspace.hpp"

namespace orrery::script {

/// What a name means to the script.
struct Variable {
  enum class Type { Real, Integer, Complex };

  /// A variable that segments do not see: a dummy argument, or anything complex.
  static Variable local(std::string name, Type type, std::vector<std::size_t> shape = {},
                        syntax::Location where = {});

  [[nodiscard]] bool is_array() const { return symbol->kind == model::Symbol::Kind::Array; }
  [[nodiscard]] std::span<std::complex<double>> complex_elements() const;
  /// `value` as this variable would hold it.
  [[nodiscard]] double convert(double value) const {
    return type == Type::Integer ? std::round(value) : value;
  }

  model::Symbol* symbol = nullptr;
  Type type = Type::Real;
  std::shared_ptr<model::Symbol> owned;  ///< Set unless the symbol is the workspace's
};

using Scope = std::map<std::string, Variable, std::less<>>;

/// `A[2,3]`
std::string declaration_of(const model::Symbol& array);

}  // namespace orrery::script
