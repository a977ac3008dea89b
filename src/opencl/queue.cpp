#include "opencl/queue.hpp"

#include <array>
#include <utility>

#include "opencl/library.hpp"

namespace orrery::opencl {
namespace {

constexpr std::size_t kDouble = sizeof(double);

cl_ulong nanoseconds_at(cl_profiling_info moment, const Owned<cl_event>& launch) {
  cl_ulong time = 0;
  check(library()->clGetEventProfilingInfo(launch.get(), moment, sizeof time, &time, nullptr),
        "finish a kernel");
  return time;
}

}  // namespace

Queue::Queue(const Device& device) {
  cl_int status = CL_SUCCESS;
  queue_.reset(library()->clCreateCommandQueue(device.context(), device.description().id,
                                               CL_QUEUE_PROFILING_ENABLE, &status));
  check(status, "make a queue");
}

void Queue::pass_bytes(const Kernel& kernel, cl_uint position, const void* value, std::size_t size) {
  check(library()->clSetKernelArg(kernel.get(), position, size, value), "pass an argument");
}

void Queue::pass(const Kernel& kernel, cl_uint position, const Buffer& buffer) {
  cl_mem handle = buffer.get();
  pass_bytes(kernel, position, static_cast<const void*>(&handle), sizeof(cl_mem));
}

void Queue::enqueue(const Kernel& kernel, std::size_t items) {
  const std::size_t padded = (items + kWorkGroup - 1) / kWorkGroup * kWorkGroup;
  cl_event launch = nullptr;
  check(library()->clEnqueueNDRangeKernel(queue_.get(), kernel.get(), 1, nullptr, &padded, &kWorkGroup, 0,
                                          nullptr, &launch),
        "launch a kernel");
  launches_.emplace_back(launch);
  check(library()->clFlush(queue_.get()), "launch a kernel");
}

double Queue::finish() {
  const std::vector<Owned<cl_event>> launches = std::exchange(launches_, {});
  check(library()->clFinish(queue_.get()), "finish a kernel");
  cl_ulong total = 0;
  for (const Owned<cl_event>& launch : launches)
    total +=
        nanoseconds_at(CL_PROFILING_COMMAND_END, launch) - nanoseconds_at(CL_PROFILING_COMMAND_START, launch);
  return 1e-9 * static_cast<double>(total);
}

void Queue::write_bytes(std::span<const std::byte> bytes, const Buffer& to, std::size_t start) {
  if (bytes.empty()) return;
  check(library()->clEnqueueWriteBuffer(queue_.get(), to.get(), CL_TRUE, start * kDouble, bytes.size(),
                                        bytes.data(), 0, nullptr, nullptr),
        "write to the device");
}

void Queue::read_bytes(const Buffer& from, std::size_t start, std::span<std::byte> bytes) {
  if (bytes.empty()) return;
  check(library()->clEnqueueReadBuffer(queue_.get(), from.get(), CL_TRUE, start * kDouble, bytes.size(),
                                       bytes.data(), 0, nullptr, nullptr),
        "read from the device");
}

void Queue::read_rows(const Buffer& from, std::size_t from_pitch, double* to, std::size_t to_pitch,
                      std::size_t width, std::size_t rows) {
  const std::array<std::size_t, 3> origin = {};
  const std::array<std::size_t, 3> region = {width * kDouble, rows, 1};
  check(library()->clEnqueueReadBufferRect(queue_.get(), from.get(), CL_TRUE, origin.data(), origin.data(),
                                           region.data(), from_pitch * kDouble, 0, to_pitch * kDouble, 0, to,
                                           0, nullptr, nullptr),
        "read from the device");
}

}  // namespace orrery::opencl
