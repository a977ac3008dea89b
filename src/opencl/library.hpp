#pragma once

#include <CL/cl.h>

#include <algorithm>
#include <string>
#include <vector>

namespace orrery::opencl {

// clang-format off
#define ORRERY_OPENCL_FUNCTIONS(X)                                                                         \
  X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext)         \
  X(clCreateProgramWithSource) X(clBuildProgram) X(clGetProgramBuildInfo) X(clReleaseProgram)              \
  X(clCreateKernel) X(clSetKernelArg) X(clReleaseKernel) X(clCreateBuffer) X(clReleaseMemObject)           \
  X(clCreateCommandQueue) X(clReleaseCommandQueue) X(clFlush) X(clFinish) X(clEnqueueNDRangeKernel)        \
  X(clEnqueueWriteBuffer) X(clEnqueueReadBuffer) X(clEnqueueReadBufferRect) X(clGetEventProfilingInfo)     \
  X(clReleaseEvent)
// clang-format on

/// The functions of OpenCL's ICD loader, which passes each call on to a vendor's driver.
struct Library {
#define ORRERY_POINTER(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  ORRERY_OPENCL_FUNCTIONS(ORRERY_POINTER)
#undef ORRERY_POINTER
};

/// Loads it on first use. Null if it is not installed.
const Library* library();

/// Throws unless `status` is CL_SUCCESS. `action` follows "cannot".
void check(cl_int status, std::string_view action);

/// OpenCL is asked twice for a list: for its length, and then for its items. A failure leaves it empty.
template <class Item, class Count, class Ask>
std::vector<Item> list_from(Ask ask) {
  Count count = 0;
  if (ask(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Item> items(count);
  return ask(count, items.data(), nullptr) == CL_SUCCESS ? items : std::vector<Item>();
}

/// The same for a text, which some drivers pad with spaces.
template <class Ask>
std::string text_from(Ask ask) {
  const std::vector<char> bytes = list_from<char, std::size_t>(ask);
  std::string text(bytes.begin(), std::ranges::find(bytes, '\0'));
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

}  // namespace orrery::opencl
