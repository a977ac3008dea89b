#pragma once

#include <concepts>
#include <span>
#include <vector>

#include "opencl/device.hpp"

namespace orrery::opencl {

/// Commands that a device carries out in order. Places in buffers count doubles.
class Queue {
 public:
  /// Of every launch.
  static constexpr std::size_t kWorkGroup = 64;

  explicit Queue(const Device& device);

  /// Starts at least `items` work items, and does not wait. Each whole number is passed as a `ulong`.
  template <class... Arguments>
  void launch(const Kernel& kernel, std::size_t items, const Arguments&... arguments) {
    cl_uint position = 0;
    (pass(kernel, position++, arguments), ...);
    enqueue(kernel, items);
  }
  /// Waits for all commands. Returns the seconds that kernels have taken since the last call.
  double finish();

  // These return once the host's memory is free again.
  template <class T>
  void write(std::span<T> values, const Buffer& to, std::size_t start = 0) {
    write_bytes(std::as_bytes(values), to, start);
  }
  template <class T>
  void read(const Buffer& from, std::size_t start, std::span<T> values) {
    read_bytes(from, start, std::as_writable_bytes(values));
  }
  /// Reads `rows` runs of `width` numbers, which lie `from_pitch` apart on the device and `to_pitch` here.
  void read_rows(const Buffer& from, std::size_t from_pitch, double* to, std::size_t to_pitch,
                 std::size_t width, std::size_t rows);

 private:
  static void pass_bytes(const Kernel& kernel, cl_uint position, const void* value, std::size_t size);
  static void pass(const Kernel& kernel, cl_uint position, const Buffer& buffer);
  static void pass(const Kernel& kernel, cl_uint position, double value) {
    pass_bytes(kernel, position, &value, sizeof value);
  }
  static void pass(const Kernel& kernel, cl_uint position, std::integral auto number) {
    const auto value = static_cast<cl_ulong>(number);
    pass_bytes(kernel, position, &value, sizeof value);
  }
  void enqueue(const Kernel& kernel, std::size_t items);
  void write_bytes(std::span<const std::byte> bytes, const Buffer& to, std::size_t start);
  void read_bytes(const Buffer& from, std::size_t start, std::span<std::byte> bytes);

  Owned<cl_command_queue> queue_;
  std::vector<Owned<cl_event>> launches_;
};

}  // namespace orrery::opencl
