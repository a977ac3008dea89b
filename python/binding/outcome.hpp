#pragma once

#include <pybind11/pybind11.h>

#include <optional>
#include <variant>

#include "orrery/session.hpp"

namespace orrery::python {

/// Numbers that NumPy can view through the buffer protocol, which ties the module to no version of NumPy.
struct Array {
  explicit Array(const Variable& variable)
      : values(variable.values.begin(), variable.values.end()),
        shape(variable.shape),
        is_complex(variable.is_complex),
        is_replicated(variable.is_replicated) {}
  explicit Array(std::vector<double> column) : values(std::move(column)), shape{values.size()} {}

  std::vector<double> values;
  std::vector<std::size_t> shape;
  bool is_complex = false;
  bool is_replicated = false;
};

/// A plain number needs no memory of its own.
using Value = std::variant<double, Array>;
Value value_of(const Variable& variable);

/// What a run has produced, copied so that it outlasts the next. Python objects are made only on demand.
struct Outcome {
  explicit Outcome(const Session& session);
  /// As `Session::find_number`.
  [[nodiscard]] std::optional<double> find_number(std::string_view name) const;

  std::vector<std::pair<std::string, Value>> variables;
  std::vector<std::vector<std::pair<std::string, Array>>> histories;
  std::vector<Figure> figures;
  std::string output;
  Statistics statistics;
};

/// A program may print bytes that are not UTF-8.
pybind11::str decoded(std::string_view text);

void bind_outcome(pybind11::module_& module);

}  // namespace orrery::python
