#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "opencl/catalogue.hpp"

namespace orrery::opencl {

/// Releases an object of OpenCL's.
struct Release {
  void operator()(cl_mem buffer) const;
  void operator()(cl_kernel kernel) const;
  void operator()(cl_program program) const;
  void operator()(cl_command_queue queue) const;
  void operator()(cl_event event) const;
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;
using Buffer = Owned<cl_mem>;
using Kernel = Owned<cl_kernel>;

/// A device with its context. Threads may share it.
class Device {
 public:
  /// It stays open for the life of the process, since a driver may take a second to start.
  static Device& open(const Description& description);

  [[nodiscard]] const Description& description() const { return description_; }
  [[nodiscard]] cl_context context() const { return context_; }

  /// Room for `count` doubles, which are undefined.
  [[nodiscard]] Buffer allocate(std::size_t count) const;
  /// A kernel of a program in OpenCL C 1.2. The programs that were built last are kept.
  Kernel build(const std::string& source, const char* name);

 private:
  explicit Device(Description description);

  [[nodiscard]] Owned<cl_program> compile(const std::string& source) const;

  Description description_;
  cl_context context_ = nullptr;
  std::mutex mutex_;
  std::map<std::string, Owned<cl_program>> programs_;  ///< By their source
};

}  // namespace orrery::opencl
