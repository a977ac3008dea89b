#include "backend/opencl_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "backend/cpp_text.hpp"

namespace orrery::embedded {
extern const std::string_view kCounts;
extern const std::string_view kSleefFunctions;
extern const std::string_view kSleefTrigonometry;
}  // namespace orrery::embedded

namespace orrery::backend {
namespace {

using ir::Op;

constexpr std::string_view kConversions = R"(typedef ulong Int;
static inline Int bits(double a) { return as_ulong(a); }
static inline double from_bits(Int a) { return as_double(a); }
)";

/// A NaN keeps its payload, which may mark a missing value.
std::string opencl_number(double value) {
  return std::isfinite(value) ? cpp_number(value)
                              : fmt::format("as_double({:#x}ul)", std::bit_cast<ir::Int>(value));
}

/// OpenCL's own functions may be several ulps off, and differ between drivers.
std::string sleef_for(const Operations& operations) {
  std::string text;
  if (std::ranges::any_of(operations,
                          [](const auto& use) { return library_function(use.first, 1) != nullptr; }))
    text += embedded::kSleefFunctions;
  if (operations.contains(Op::Sin) || operations.contains(Op::Cos) || operations.contains(Op::Tan))
    text += embedded::kSleefTrigonometry;
  return text;
}

Dialect opencl_dialect() {
  return {.inline_function = "static inline",
          .shared_function = "__attribute__((noinline)) static",
          .zeroed = " = 0",
          .library = "sleef_",
          .number = opencl_number};
}

}  // namespace

const std::string_view kOpenclPrelude = R"(#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
)";

std::string opencl_library(const ir::Module& module) {
  Operations operations = operations_of(module);
  const bool draws_counts = operations.contains(Op::Poisson) || operations.contains(Op::Binomial);
  if (draws_counts) operations.insert({{Op::Exp, 1}, {Op::Log, 1}});
  std::string text =
      std::string(kConversions) + sleef_for(operations) + c_helpers(operations, opencl_dialect());
  if (draws_counts) text += embedded::kCounts;
  return text;
}

std::string opencl_statement(const ir::Function& function, std::string_view lane,
                             const std::function<std::string(const Element&)>& element) {
  Dialect dialect = opencl_dialect();
  dialect.lane = lane;
  dialect.element = element;
  return c_function(function, "", {}, dialect);
}

}  // namespace orrery::backend
