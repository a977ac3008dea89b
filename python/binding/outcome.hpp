#pragma once

#include <pybind11/pybind11.h>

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

/// What a run has produced, copied so that it outlasts the next. Python objects are made only on demand.
struct Outcome {
  explicit Outcome(const Session& session);

  std::vector<std::pair<std::string, Array>> variables;
  std::vector<std::vector<std::pair<std::string, Array>>> histories;
  std::vector<Figure> figures;
  std::string output;
  Statistics statistics;
};

/// Plain numbers, which loops ask for, skip the making of an Array.
pybind11::object number_or_array(const Variable& variable);

/// A program may print bytes that are not UTF-8.
pybind11::str decoded(std::string_view text);

void bind_outcome(pybind11::module_& module);

}  // namespace orrery::python
