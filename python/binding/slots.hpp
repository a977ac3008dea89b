#pragma once

#include <pybind11/pybind11.h>

#include <string_view>
#include <type_traits>
#include <vector>

#include "gil.hpp"

/// Types made with Python's C interface, since pybind11's dispatch takes longer than a short step does.
namespace orrery::python {

/// Makes an Error into an orrery.Error, and throws anything else again.
void translate_error(std::exception_ptr thrown);
/// Makes the exception in flight Python's.
void raise_current();

/// `kFunction` as Python's C interface wants it. It returns a pybind11::object, or nothing.
template <auto kFunction>
struct Entry;

template <class Result, class... Arguments, Result (*kFunction)(Arguments...)>
struct Entry<kFunction> {
  static auto call(Arguments... arguments) -> std::conditional_t<std::is_void_v<Result>, int, PyObject*> {
    try {
      if constexpr (std::is_void_v<Result>) {
        kFunction(arguments...);
        return 0;
      } else {
        return kFunction(arguments...).release().ptr();
      }
    } catch (const std::exception&) {
      raise_current();
    }
    if constexpr (std::is_void_v<Result>) {
      return -1;
    } else {
      return nullptr;
    }
  }
};

template <auto kFunction, class Pointer = void*>
Pointer entry() {
  return reinterpret_cast<Pointer>(reinterpret_cast<void*>(&Entry<kFunction>::call));
}

/// Adds a type to derive from. `Object` starts with a PyObject, and has a C++ member `fields`.
template <class Object>
void add_base_type(pybind11::module_& module, const char* name, std::vector<PyType_Slot> slots) {
  const destructor destroy = [](PyObject* self) {
    PyTypeObject* type = Py_TYPE(self);
    std::destroy_at(&reinterpret_cast<Object*>(self)->fields);
    type->tp_free(self);
    Py_DECREF(type);
  };
  const newfunc create = [](PyTypeObject* type, PyObject* /*arguments*/, PyObject* /*keywords*/) {
    PyObject* self = type->tp_alloc(type, 0);
    if (self != nullptr) std::construct_at(&reinterpret_cast<Object*>(self)->fields);
    return self;
  };
  slots.insert(slots.end(), {{Py_tp_new, reinterpret_cast<void*>(create)},
                             {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                             {0, nullptr}});
  PyType_Spec spec{name, sizeof(Object), 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots.data()};
  const pybind11::object type = owned(PyType_FromSpec(&spec));
  module.attr(type.attr("__name__")) = type;
}

/// Valid as long as the string is.
inline std::string_view name_of(PyObject* string) {
  if (PyUnicode_Check(string) == 0) throw pybind11::type_error("a name must be a string");
  if (PyUnicode_IS_COMPACT_ASCII(string))
    return {static_cast<const char*>(PyUnicode_DATA(string)),
            static_cast<std::size_t>(PyUnicode_GET_LENGTH(string))};
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(string, &size);
  if (text == nullptr) throw pybind11::error_already_set();
  return {text, static_cast<std::size_t>(size)};
}

/// A member of one of the package's modules.
pybind11::object imported(const char* module, const char* name);

}  // namespace orrery::python
