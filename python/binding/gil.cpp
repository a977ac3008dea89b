#include "gil.hpp"

namespace orrery::python {
namespace {

/// PyGILState_Ensure would look this up in an interpreter that may be gone.
thread_local PyThreadState* released = nullptr;

}  // namespace

void release_gil() {
  if (released == nullptr) released = PyEval_SaveThread();
}

bool take_gil() {
  return released != nullptr && or_sleep_at_exit([] {
           PyEval_RestoreThread(std::exchange(released, nullptr));
           return true;
         });
}

}  // namespace orrery::python

/// Takes the place of __cxa_atexit in this module, so that no static object is destroyed. A daemon thread may
/// still be running or compiling a model as the process exits, and Python never unloads an extension.
extern "C" int __wrap___cxa_atexit(void (* /*destructor*/)(void*), void* /*object*/, void* /*module*/) {
  return 0;
}
