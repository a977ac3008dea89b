// bench_gpu DEVICE KERNEL N runs a kernel of hand_written.cl twice. Of the second time it prints the kernel's
// seconds, those with the transfers too, and the mean of z.

#include <fmt/core.h>

#include <chrono>
#include <numeric>

#include "opencl/queue.hpp"

namespace orrery::embedded {
extern const std::string_view kHandWritten;
}

int main(int argc, char** argv) {
  using namespace orrery;
  if (argc != 4) return 2;
  opencl::Device& device = opencl::Device::open(opencl::choose(argv[1], opencl::catalogue()).front());
  const opencl::Kernel kernel = device.build(std::string(embedded::kHandWritten), argv[2]);
  opencl::Queue queue(device);
  const std::size_t n = std::stoul(argv[3]);
  std::vector<double> rhos(n);
  for (std::size_t i = 0; i < n; ++i) rhos[i] = 21 * static_cast<double>(i) / static_cast<double>(n - 1);
  std::vector<double> states(3 * n);

  for (const bool is_warm : {false, true}) {
    const auto start = std::chrono::steady_clock::now();
    const opencl::Buffer in = device.allocate(rhos.size());
    const opencl::Buffer out = device.allocate(states.size());
    queue.write(std::span(rhos), in);
    queue.launch(kernel, n, n, in, out);
    queue.read(out, 0, std::span(states));
    const std::chrono::duration<double> whole = std::chrono::steady_clock::now() - start;
    const double seconds = queue.finish();
    const std::span z = std::span(states).last(n);
    if (is_warm)
      fmt::print("{} {} {}\n", seconds, whole.count(),
                 std::reduce(z.begin(), z.end()) / static_cast<double>(n));
  }
}
