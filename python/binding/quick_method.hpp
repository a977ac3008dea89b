#pragma once

#include <pybind11/pybind11.h>

#include <cstddef>
#include <string>
#include <utility>

namespace orrery::python {
namespace detail {

/// Makes the exception in flight Python's, as pybind11 would. It translates only what its own functions
/// throw.
inline PyObject* raise_current() {
  const pybind11::cpp_function rethrow([] { throw; });
  return PyObject_CallNoArgs(rethrow.ptr());
}

template <class Value>
auto converted(PyObject* argument) {
  pybind11::detail::make_caster<Value> caster;
  if (!caster.load(argument, true))
    throw pybind11::type_error(std::string("an argument must not be of type ") + Py_TYPE(argument)->tp_name);
  return pybind11::detail::cast_op<Value>(std::move(caster));
}

template <class Result, class Self, class... Arguments>
pybind11::object call(Result (*function)(Self&, Arguments...), PyObject* self, PyObject* const* arguments,
                      Py_ssize_t count) {
  if (count != sizeof...(Arguments)) throw pybind11::type_error("the number of arguments is wrong");
  return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    return function(pybind11::handle(self).cast<Self&>(),
                    converted<std::remove_cvref_t<Arguments>>(arguments[kIndex])...);
  }
  (std::index_sequence_for<Arguments...>());
}

}  // namespace detail

/// Adds a method that a host's loop calls, since pybind11's dispatch takes as long as a short step does.
/// `kFunction` takes the object and plain values, and returns a Python object.
template <auto kFunction>
void def_quick(const pybind11::object& type, const char* name) {
  static constexpr auto kEntry = +[](PyObject* self, PyObject* const* arguments, Py_ssize_t count) {
    try {
      return detail::call(kFunction, self, arguments, count).release().ptr();
    } catch (const std::exception&) {
      return detail::raise_current();
    }
  };
  static PyMethodDef definition{name, reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(kEntry)),
                                METH_FASTCALL};
  type.attr(name) = pybind11::reinterpret_steal<pybind11::object>(
      PyDescr_NewMethod(reinterpret_cast<PyTypeObject*>(type.ptr()), &definition));
}

}  // namespace orrery::python
