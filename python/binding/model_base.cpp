#include <algorithm>

#include "base_types.hpp"
#include "slots.hpp"

namespace orrery::python {
namespace {

namespace py = pybind11;

struct ModelObject {
  PyObject header;
  SessionReference fields;
};

/// A call that runs the model holds a copy, since a callback or another thread could replace this one.
SessionReference& session_of(PyObject* self) { return reinterpret_cast<ModelObject*>(self)->fields; }

bool is_number(PyObject* value) { return PyFloat_Check(value) || PyLong_Check(value); }

double checked(double number) {
  if (number == -1 && PyErr_Occurred() != nullptr) throw py::error_already_set();
  return number;
}

/// It runs no Python code if `is_number`.
double number_of(PyObject* value) {
  if (PyFloat_Check(value)) return PyFloat_AS_DOUBLE(value);
  if (PyLong_Check(value)) return checked(PyLong_AsDouble(value));
  return checked(or_sleep_at_exit([&] { return PyFloat_AsDouble(value); }));
}

std::span<PyObject* const> items_of(PyObject* tuple) {
  if (tuple == nullptr) return {};
  return {PySequence_Fast_ITEMS(tuple), static_cast<std::size_t>(PyTuple_GET_SIZE(tuple))};
}

py::object get_item(PyObject* self, PyObject* name) {
  const std::optional<double> number = session_of(self)->idle().find_number(name_of(name));
  return number ? owned(PyFloat_FromDouble(*number)) : call(py::handle(self).attr("_get"), name);
}

void set_item(PyObject* self, PyObject* name, PyObject* value) {
  if (value == nullptr) throw py::type_error("a variable cannot be deleted");
  if (is_number(value)) {
    const double number = number_of(value);
    session_of(self)->changing().set(name_of(name), number);
  } else {
    call(py::handle(self).attr("_set"), name, value);
  }
}

py::object step(PyObject* self, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  const std::span names = items_of(keywords);
  if (count + std::ssize(names) != 1 || (count == 0 && name_of(names[0]) != "span"))
    throw py::type_error("step() takes one argument, span");
  const double span = number_of(arguments[0]);
  const SessionReference session = session_of(self);
  return py::bool_(session->step(span) == Status::Finished);
}

void set_parameters(PyObject* self, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  if (count > 0) throw py::type_error("parameters must be given by name");
  const std::span names = items_of(keywords);
  const std::span values(arguments, names.size());
  if (std::ranges::all_of(values, is_number)) {
    const auto name = [&](std::size_t i) { return name_of(names[i]); };
    return session_of(self)->set_numbers(names.size(), name,
                                         [&](std::size_t i) { return number_of(values[i]); });
  }
  const py::dict parameters;
  for (std::size_t i = 0; i < names.size(); ++i) parameters[names[i]] = py::handle(values[i]);
  call(py::handle(self).attr("_set_parameters"), parameters);
}

py::object run(PyObject* self, PyObject* const* arguments, Py_ssize_t count, PyObject* keywords) {
  // Making it may collect garbage, and so let another thread at the model.
  py::object result = new_result();
  set_parameters(self, arguments, count, keywords);
  SessionReference session = session_of(self);
  const bool stopped = session->run() != Status::Finished;
  fill_result(result, std::move(session), stopped);
  return result;
}

py::object result_so_far(PyObject* self, PyObject* stopped) {
  py::object result = new_result();
  fill_result(result, session_of(self), stopped == Py_True);
  return result;
}

py::object get_session(PyObject* self, void* /*closure*/) { return session_of(self).checked().object; }

void set_session(PyObject* self, PyObject* session, void* /*closure*/) {
  if (session == nullptr) throw py::type_error("the session cannot be deleted");
  const py::handle given(session);
  session_of(self) = {py::reinterpret_borrow<py::object>(given), given.cast<GuardedSession*>()};
}

}  // namespace

void add_model_base(py::module_& module) {
  static PyMethodDef methods[] = {
      {"run", entry<&run, PyCFunction>(), METH_FASTCALL | METH_KEYWORDS,
       "run($self, /, **parameters)\n--\n\n"
       "Runs the script afresh. Its first assignment to each name takes the given value instead.\n\n"
       "Arrays, which must be equally long, make a sweep: each replica takes one element of each."},
      {"step", entry<&step, PyCFunction>(), METH_FASTCALL | METH_KEYWORDS,
       "step($self, /, span)\n--\n\n"
       "Advances the model by `span` of t. False if `term` has ended the step early."},
      {"_result", entry<&result_so_far, PyCFunction>(), METH_O},
      {}};
  static PyGetSetDef properties[] = {
      {"_session", entry<&get_session, getter>(), entry<&set_session, setter>()}, {}};
  add_base_type<ModelObject>(module, "orrery._core.ModelBase",
                             {{Py_mp_subscript, entry<&get_item>()},
                              {Py_mp_ass_subscript, entry<&set_item>()},
                              {Py_tp_methods, methods},
                              {Py_tp_getset, properties}});
}

}  // namespace orrery::python
