#include "outcome.hpp"

#include <pybind11/stl.h>

#include <algorithm>
#include <numeric>

#include "gil.hpp"

namespace orrery::python {
namespace {

namespace py = pybind11;
using namespace py::literals;

py::buffer_info buffer_of(Array& array) {
  std::vector<std::size_t> strides(array.shape.size());
  std::exclusive_scan(array.shape.rbegin(), array.shape.rend(), strides.rbegin(), sizeof(double),
                      std::multiplies());
  return {array.values.data(), array.shape, strides};
}

const Value* find_value(const Outcome& outcome, std::string_view name) {
  const auto found = std::ranges::find(outcome.variables, name, &std::pair<std::string, Value>::first);
  return found == outcome.variables.end() ? nullptr : &found->second;
}

const Value& variable_of(const Outcome& outcome, const std::string& name) {
  const Value* value = find_value(outcome, name);
  if (value == nullptr) throw py::key_error(name);
  return *value;
}

py::dict statistics_of(const Outcome& outcome) {
  const Statistics& s = outcome.statistics;
  return py::dict("runs"_a = s.runs, "steps"_a = s.steps, "rejected_steps"_a = s.rejected_steps,
                  "events"_a = s.events, "build_seconds"_a = s.build_seconds,
                  "compile_seconds"_a = s.compile_seconds, "run_seconds"_a = s.run_seconds,
                  "native"_a = s.native, "vector_width"_a = s.vector_width, "threads"_a = s.threads,
                  "busy_lanes"_a = s.busy_lanes, "rule"_a = s.rule, "reason"_a = s.reason,
                  "device"_a = s.device, "device_seconds"_a = s.device_seconds);
}

}  // namespace

Outcome::Outcome(const Session& session)
    : figures(session.figures()), output(session.output()), statistics(session.statistics()) {
  const std::vector<Variable> all = session.variables();
  variables.reserve(all.size());
  for (const Variable& variable : all) variables.emplace_back(variable.name, value_of(variable));
  for (History& history : session.copy_histories()) {
    auto& columns = histories.emplace_back();
    for (std::size_t i = 0; i < history.names.size(); ++i)
      columns.emplace_back(history.names[i], Array(std::move(history.columns[i])));
  }
}

std::optional<double> Outcome::find_number(std::string_view name) const {
  const double* number = std::get_if<double>(find_value(*this, name));
  return number != nullptr ? std::optional(*number) : std::nullopt;
}

Value value_of(const Variable& variable) {
  if (variable.shape.empty()) return variable.values[0];
  return Array(variable);
}

py::str decoded(std::string_view text) {
  return owned(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

void bind_outcome(py::module_& module) {
  py::class_<Array>(module, "Array", py::buffer_protocol())
      .def_buffer(&buffer_of)
      .def_readonly("is_complex", &Array::is_complex)
      .def_readonly("is_replicated", &Array::is_replicated);

  const py::class_<Figure> figure(module, "Figure");

  py::class_<Outcome, std::shared_ptr<Outcome>>(module, "Outcome")
      .def("variable", &variable_of, py::return_value_policy::reference_internal)
      .def_readonly("variables", &Outcome::variables)
      .def_readonly("histories", &Outcome::histories)
      .def_readonly("figures", &Outcome::figures)
      .def_property_readonly("output", [](const Outcome& outcome) { return decoded(outcome.output); })
      .def_property_readonly("statistics", &statistics_of);
}

}  // namespace orrery::python
