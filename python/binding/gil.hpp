#pragma once

#include <pybind11/pybind11.h>
#include <unistd.h>

#include <array>
#include <utility>

namespace orrery::python {

/// Calls a C function that may wait for the GIL. Once Python is exiting, versions before 3.14 end a daemon
/// thread there with pthread_exit, whose unwinding of C++ frames aborts the process. So the thread sleeps
/// instead.
template <class Function>
auto or_sleep_at_exit(Function function) {
  struct Guard {
    bool has_returned = false;
    ~Guard() {
      while (!has_returned) pause();
    }
  } guard;
  auto result = function();
  guard.has_returned = true;
  return result;
}

/// Takes over the new reference that a C function returned, or throws its error.
inline pybind11::object owned(PyObject* result) {
  if (result == nullptr) throw pybind11::error_already_set();
  return pybind11::reinterpret_steal<pybind11::object>(result);
}

/// All Python code is called through here, since any of it may let go of the GIL.
template <class... Arguments>
pybind11::object call(pybind11::handle function, const Arguments&... arguments) {
  const std::array<PyObject*, sizeof...(Arguments)> list{pybind11::handle(arguments).ptr()...};
  return owned(or_sleep_at_exit(
      [&] { return PyObject_Vectorcall(function.ptr(), list.data(), list.size(), nullptr); }));
}

/// Does nothing if this thread has released it already.
void release_gil();
/// Undoes `release_gil`, and says whether there was anything to undo.
bool take_gil();

/// Holds the GIL during a callback, whether or not the run has released it.
class HeldGil {
 public:
  HeldGil() = default;
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;
  ~HeldGil() {
    if (was_released_) release_gil();
  }

 private:
  bool was_released_ = take_gil();
};

}  // namespace orrery::python
