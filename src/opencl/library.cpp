#include "opencl/library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <optional>

#include "syntax/source.hpp"

namespace orrery::opencl {
namespace {

std::optional<Library> load() {
  void* loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  if (loader == nullptr) return std::nullopt;
  Library functions;
#define ORRERY_FIND(name)                                                            \
  functions.name = reinterpret_cast<decltype(functions.name)>(dlsym(loader, #name)); \
  if (functions.name == nullptr) return std::nullopt;
  ORRERY_OPENCL_FUNCTIONS(ORRERY_FIND)
#undef ORRERY_FIND
  return functions;
}

}  // namespace

const Library* library() {
  static const std::optional<Library> functions = load();
  return functions ? &*functions : nullptr;
}

void check(cl_int status, std::string_view action) {
  if (status == CL_SUCCESS) return;
  const bool lacks_memory = status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
                            status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE;
  throw syntax::Error({}, fmt::format("OpenCL cannot {} (error {})", action, status),
                      lacks_memory ? "the device may be short of memory; end other programs that use it"
                                   : "see whether `clinfo` works, or run on the processor");
}

}  // namespace orrery::opencl
