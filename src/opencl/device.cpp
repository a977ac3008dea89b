#include "opencl/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "opencl/library.hpp"
#include "syntax/source.hpp"

namespace orrery::opencl {

void Release::operator()(cl_mem buffer) const { library()->clReleaseMemObject(buffer); }
void Release::operator()(cl_kernel kernel) const { library()->clReleaseKernel(kernel); }
void Release::operator()(cl_program program) const { library()->clReleaseProgram(program); }
void Release::operator()(cl_command_queue queue) const { library()->clReleaseCommandQueue(queue); }
void Release::operator()(cl_event event) const { library()->clReleaseEvent(event); }

Device& Device::open(const Description& description) {
  static std::mutex mutex;
  // Never destroyed: at exit the driver may have gone first.
  static auto& devices = *new std::map<cl_device_id, Device*>();
  const std::scoped_lock lock(mutex);
  Device*& device = devices[description.id];
  if (device == nullptr) device = new Device(description);
  return *device;
}

Device::Device(Description description) : description_(std::move(description)) {
  cl_int status = CL_SUCCESS;
  context_ = library()->clCreateContext(nullptr, 1, &description_.id, nullptr, nullptr, &status);
  check(status, "open " + description_.name);
}

Buffer Device::allocate(std::size_t count) const {
  const std::size_t bytes = std::max<std::size_t>(count, 1) * sizeof(double);
  cl_int status = CL_SUCCESS;
  Buffer buffer(library()->clCreateBuffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, &status));
  check(status, fmt::format("allocate {} bytes on {}", bytes, description_.name));
  return buffer;
}

Owned<cl_program> Device::compile(const std::string& source) const {
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  Owned<cl_program> program(library()->clCreateProgramWithSource(context_, 1, &text, nullptr, &status));
  check(status, "take a program");
  status =
      library()->clBuildProgram(program.get(), 1, &description_.id, "-cl-std=CL1.2 -w", nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    const auto ask = std::bind_front(library()->clGetProgramBuildInfo, program.get(), description_.id,
                                     CL_PROGRAM_BUILD_LOG);
    throw syntax::Error(
        {}, fmt::format("the compiler of {} has failed:\n{:.2000}", description_.name, text_from(ask)),
        "please report it; the processor can run the program meanwhile");
  }
  check(status, "build a program");
  return program;
}

Kernel Device::build(const std::string& source, const char* name) {
  constexpr std::size_t kMostKept = 32;
  const std::scoped_lock lock(mutex_);
  if (!programs_.contains(source)) {
    // A kernel keeps its own program alive.
    if (programs_.size() == kMostKept) programs_.clear();
    programs_.emplace(source, compile(source));
  }
  cl_int status = CL_SUCCESS;
  Kernel kernel(library()->clCreateKernel(programs_.at(source).get(), name, &status));
  check(status, "make a kernel");
  return kernel;
}

}  // namespace orrery::opencl
