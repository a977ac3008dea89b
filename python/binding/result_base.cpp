#include "base_types.hpp"
#include "slots.hpp"

// This must follow Python.h.
#include <structmember.h>

namespace orrery::python {
namespace {

namespace py = pybind11;

struct Fields {
  ~Fields() {
    if (session.pointer != nullptr && !outcome) session.pointer->withdraw_promise();
  }

  SessionReference session;
  std::shared_ptr<Outcome> outcome;  ///< Null while the session itself still holds it
};

struct ResultObject {
  PyObject header;
  Fields fields;
  bool stopped;
};

Fields& fields_of(PyObject* self) { return reinterpret_cast<ResultObject*>(self)->fields; }

py::object get_item(PyObject* self, PyObject* name) {
  const Fields& fields = fields_of(self);
  const std::optional<double> number = fields.outcome ? fields.outcome->find_number(name_of(name))
                                                      : fields.session->idle().find_number(name_of(name));
  return number ? owned(PyFloat_FromDouble(*number)) : call(py::handle(self).attr("_get"), name);
}

py::object get_outcome(PyObject* self, void* /*closure*/) {
  Fields& fields = fields_of(self);
  if (!fields.outcome) fields.session->keep_promise();
  return py::cast(fields.outcome);
}

py::object get_session(PyObject* self, void* /*closure*/) { return fields_of(self).session.checked().object; }

}  // namespace

py::object new_result() {
  static py::handle result_type;  // The package derives it after this module is loaded
  if (!result_type) result_type = imported("orrery._result", "Result").release();
  auto* type = reinterpret_cast<PyTypeObject*>(result_type.ptr());
  return owned(or_sleep_at_exit([&] { return type->tp_new(type, nullptr, nullptr); }));
}

void fill_result(py::handle result, SessionReference session, bool stopped) {
  auto& object = *reinterpret_cast<ResultObject*>(result.ptr());
  session->promise_outcome(object.fields.outcome);
  object.fields.session = std::move(session);
  object.stopped = stopped;
}

void add_result_base(py::module_& module) {
  static PyMemberDef members[] = {{"stopped", T_BOOL, offsetof(ResultObject, stopped), 0,
                                   "Whether the script is at a STOP, from which `Model.go` goes on."},
                                  {}};
  static PyGetSetDef properties[] = {
      {"_outcome", entry<&get_outcome, getter>()}, {"_session", entry<&get_session, getter>()}, {}};
  add_base_type<ResultObject>(
      module, "orrery._core.ResultBase",
      {{Py_mp_subscript, entry<&get_item>()}, {Py_tp_members, members}, {Py_tp_getset, properties}});
}

}  // namespace orrery::python
