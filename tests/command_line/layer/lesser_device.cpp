// A layer for OpenCL's loader that makes every device a lesser one, as the environment says:
//   LESSER_MEMORY   Its bytes. A buffer of more than a quarter is refused, as are more than all of them
//   together LESSER_FLAW     "doubles" if it has none, or "fuses" if its compiler ignores FP_CONTRACT
//   LESSER_LOG      A file that gets a line for each write, read and launch, with its bytes or work items

#include <CL/cl_layer.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <numeric>
#include <regex>
#include <string>

namespace {

cl_icd_dispatch real;
cl_icd_dispatch lesser;
std::map<cl_mem, std::size_t> buffers;

std::string setting(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : "";
}

cl_ulong memory() { return std::strtoull(setting("LESSER_MEMORY").c_str(), nullptr, 10); }

void note(const char* command, std::size_t size) {
  std::ofstream(setting("LESSER_LOG"), std::ios::app) << command << ' ' << size << '\n';
}

cl_int describe(cl_device_id device, cl_device_info property, std::size_t size, void* value,
                std::size_t* needed) {
  const cl_int status = real.clGetDeviceInfo(device, property, size, value, needed);
  const auto answer = [&](cl_ulong number) { std::memcpy(value, &number, sizeof number); };
  if (value == nullptr) return status;
  if (property == CL_DEVICE_DOUBLE_FP_CONFIG && setting("LESSER_FLAW") == "doubles") answer(0);
  if (property == CL_DEVICE_GLOBAL_MEM_SIZE && memory() > 0) answer(memory());
  if (property == CL_DEVICE_MAX_MEM_ALLOC_SIZE && memory() > 0) answer(memory() / 4);
  return status;
}

cl_mem allocate(cl_context context, cl_mem_flags flags, std::size_t size, void* host, cl_int* status) {
  const auto add = [](std::size_t sum, const auto& buffer) { return sum + buffer.second; };
  if (memory() > 0 &&
      (size > memory() / 4 || std::accumulate(buffers.begin(), buffers.end(), size, add) > memory())) {
    *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return nullptr;
  }
  return buffers.emplace(real.clCreateBuffer(context, flags, size, host, status), size).first->first;
}

cl_int release(cl_mem buffer) {
  buffers.erase(buffer);
  return real.clReleaseMemObject(buffer);
}

cl_program take_source(cl_context context, cl_uint /*count*/, const char** texts,
                       const std::size_t* /*lengths*/, cl_int* status) {
  std::string source = texts[0];
  if (setting("LESSER_FLAW") == "fuses")
    source = std::regex_replace(source, std::regex("CONTRACT OFF"), "CONTRACT ON");
  const char* text = source.c_str();
  return real.clCreateProgramWithSource(context, 1, &text, nullptr, status);
}

template <class... Rest>
cl_int write(cl_command_queue queue, cl_mem buffer, cl_bool blocks, std::size_t start, std::size_t size,
             Rest... rest) {
  note("write", size);
  return real.clEnqueueWriteBuffer(queue, buffer, blocks, start, size, rest...);
}

template <class... Rest>
cl_int read(cl_command_queue queue, cl_mem buffer, cl_bool blocks, std::size_t start, std::size_t size,
            Rest... rest) {
  note("read", size);
  return real.clEnqueueReadBuffer(queue, buffer, blocks, start, size, rest...);
}

template <class... Rest>
cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint axes, const std::size_t* start,
              const std::size_t* items, Rest... rest) {
  note("launch", *items);
  return real.clEnqueueNDRangeKernel(queue, kernel, axes, start, items, rest...);
}

}  // namespace

#pragma GCC visibility push(default)

cl_int clGetLayerInfo(cl_layer_info param_name, std::size_t /*param_value_size*/, void* param_value,
                      std::size_t* param_value_size_ret) {
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value != nullptr) *static_cast<cl_layer_api_version*>(param_value) = CL_LAYER_API_VERSION_100;
  if (param_value_size_ret != nullptr) *param_value_size_ret = sizeof(cl_layer_api_version);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint /*num_entries*/, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                   const cl_icd_dispatch** layer_dispatch_ret) {
  real = *target_dispatch;
  lesser.clGetDeviceInfo = describe;
  lesser.clCreateBuffer = allocate;
  lesser.clReleaseMemObject = release;
  lesser.clCreateProgramWithSource = take_source;
  lesser.clEnqueueWriteBuffer = write;
  lesser.clEnqueueReadBuffer = read;
  lesser.clEnqueueNDRangeKernel = launch;
  *num_entries_ret = sizeof lesser / sizeof(void*);
  *layer_dispatch_ret = &lesser;
  return CL_SUCCESS;
}

#pragma GCC visibility pop
