#include "slots.hpp"

#include "outcome.hpp"

namespace orrery::python {

namespace py = pybind11;

void translate_error(std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param)
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const py::object type = imported("orrery._errors", "Error");
    const py::object raised = call(type, decoded(error.what()), decoded(error.file), py::int_(error.line),
                                   py::int_(error.column), decoded(error.message), decoded(error.hint));
    PyErr_SetObject(type.ptr(), raised.ptr());
  }
}

void raise_current() {
  // pybind11 translates only what its own functions throw.
  const py::cpp_function rethrow([] { throw; });
  PyObject_CallNoArgs(rethrow.ptr());
}

py::object imported(const char* module, const char* name) {
  return owned(or_sleep_at_exit([&] { return PyImport_ImportModule(module); })).attr(name);
}

}  // namespace orrery::python
