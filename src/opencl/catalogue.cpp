#include "opencl/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <ranges>

#include "opencl/library.hpp"
#include "syntax/source.hpp"

namespace orrery::opencl {
namespace {

constexpr std::string_view kAny = "opencl";
constexpr std::string_view kSome = "opencl:";

std::string text_of(cl_device_id device, cl_device_info property) {
  return text_from(std::bind_front(library()->clGetDeviceInfo, device, property));
}

/// 0 if the device does not know the property.
template <class Number>
Number number_of(cl_device_id device, cl_device_info property) {
  Number value = 0;
  library()->clGetDeviceInfo(device, property, sizeof value, &value, nullptr);
  return value;
}

std::string obstacle_of(cl_device_id device) {
  constexpr cl_device_fp_config kNeeded = CL_FP_FMA | CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN | CL_FP_DENORM;
  const auto doubles = number_of<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG);
  if (doubles == 0) return "has no double precision";
  if ((doubles & kNeeded) != kNeeded) return "does not follow IEEE 754 in double precision";
  if (number_of<cl_bool>(device, CL_DEVICE_AVAILABLE) == 0) return "is not available";
  if (number_of<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == 0) return "has no compiler";
  if (text_of(device, CL_DEVICE_OPENCL_C_VERSION) < "OpenCL C 1.2") return "is older than OpenCL 1.2";
  return {};
}

Description describe(cl_platform_id platform, cl_device_id device, std::size_t number) {
  return {.id = device,
          .number = number,
          .name = text_of(device, CL_DEVICE_NAME),
          .platform = text_from(std::bind_front(library()->clGetPlatformInfo, platform, CL_PLATFORM_NAME)),
          .is_gpu = (number_of<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
          .shares_host_memory = number_of<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
          .compute_units = std::max<cl_uint>(number_of<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS), 1),
          .memory = number_of<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
          .largest_buffer = number_of<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
          .obstacle = obstacle_of(device)};
}

int merit_of(const Description& device) { return !device.is_gpu ? 0 : device.shares_host_memory ? 1 : 2; }

/// A longer number is a part of a name, such as 4090.
bool is_named_by(const std::string& word, const Description& device) {
  if (word.size() <= 2 && word.find_first_not_of("0123456789") == std::string::npos)
    return word == std::to_string(device.number);
  const auto folded = [](unsigned char c) { return std::tolower(c); };
  const std::string names = device.name + '\n' + device.platform;
  return !std::ranges::search(names, word, {}, folded, folded).empty();
}

/// Throws if that leaves none.
std::vector<Description> usable_among(std::vector<Description> devices) {
  const Description first = devices.front();
  std::erase_if(devices, [](const Description& device) { return !device.obstacle.empty(); });
  if (!devices.empty()) return devices;
  throw syntax::Error({}, fmt::format("the device {} ({}) {}", first.choice(), first.name, first.obstacle),
                      "choose another from `orrery devices`, or run on the processor");
}

}  // namespace

std::vector<Description> catalogue() {
  std::vector<Description> devices;
  if (library() == nullptr) return devices;
  for (cl_platform_id platform : list_from<cl_platform_id, cl_uint>(library()->clGetPlatformIDs)) {
    const auto ask = std::bind_front(library()->clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL);
    for (cl_device_id device : list_from<cl_device_id, cl_uint>(ask))
      devices.push_back(describe(platform, device, devices.size()));
  }
  return devices;
}

std::vector<Description> choose(std::string_view choice, std::span<const Description> devices) {
  if (choice != kAny && (!choice.starts_with(kSome) || choice == kSome)) {
    throw syntax::Error({}, fmt::format("'{}' is not a device", choice),
                        "use cpu, opencl, or opencl:N with a number from `orrery devices`");
  }
  if (devices.empty()) {
    throw syntax::Error(
        {}, library() == nullptr ? "OpenCL is not installed" : "OpenCL has no driver with a device",
        "install your GPU's OpenCL driver, and the loader libOpenCL.so.1 (ocl-icd-libopencl1)");
  }
  if (choice == kAny) {
    std::vector<Description> best = usable_among({devices.begin(), devices.end()});
    const int merit = merit_of(std::ranges::max(best, {}, merit_of));
    std::erase_if(best, [&](const Description& device) { return merit_of(device) < merit; });
    return best;
  }
  std::vector<Description> chosen;
  for (const auto part : std::views::split(choice.substr(kSome.size()), ',')) {
    const std::string word(part.begin(), part.end());
    std::vector<Description> named;
    std::ranges::copy_if(devices, std::back_inserter(named), std::bind_front(is_named_by, word));
    if (named.empty())
      throw syntax::Error({}, fmt::format("there is no OpenCL device '{}'", word),
                          "`orrery devices` lists them");
    std::ranges::copy(usable_among(std::move(named)), std::back_inserter(chosen));
  }
  return chosen;
}

}  // namespace orrery::opencl
