#pragma once

#include "guarded_session.hpp"

/// The parts of Model and Result that a host's loop calls. They serve plain numbers themselves, and leave all
/// else to private methods of those classes.
namespace orrery::python {

/// A Python `_core.Session`, and the C++ object in it.
struct SessionReference {
  pybind11::object object;
  GuardedSession* pointer = nullptr;

  [[nodiscard]] const SessionReference& checked() const {
    if (pointer == nullptr) throw pybind11::type_error("this object has not been initialised");
    return *this;
  }
  GuardedSession* operator->() const { return checked().pointer; }
};

/// A Result that has yet to be given its session.
pybind11::object new_result();
/// Makes a `new_result` that of the session as it now is.
void fill_result(pybind11::handle result, SessionReference session, bool stopped);

void add_model_base(pybind11::module_& module);
void add_result_base(pybind11::module_& module);

}  // namespace orrery::python
