#include <gmock/gmock.h>

#include <stdexcept>

#include "backend/executable.hpp"

namespace orrery::backend {
namespace {

#ifdef __x86_64__

void expect_refusal(const std::string& cpu, const std::string& reason) {
  EXPECT_THAT([&] { check_processor(cpu); },
              testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(reason)));
}

// No processor has both AMD's XOP and AVX-512, so every machine refuses one of these.
TEST(Processor, IsRefusedForAnyFeatureThatThisOneLacks) {
  ASSERT_FALSE(__builtin_cpu_supports("xop") && __builtin_cpu_supports("avx512f"));
  if (!__builtin_cpu_supports("xop")) expect_refusal("bdver4", "xop");
  if (!__builtin_cpu_supports("fma4")) expect_refusal("bdver4", "fma4");
  if (!__builtin_cpu_supports("sse4a")) expect_refusal("znver1", "sse4a");
  if (!__builtin_cpu_supports("gfni")) expect_refusal("alderlake", "gfni");
  if (!__builtin_cpu_supports("avx512f")) expect_refusal("x86-64-v4", "avx512f");
}

TEST(Processor, MustHaveAvx2) {
  EXPECT_NO_THROW(check_processor("x86-64-v3"));
  expect_refusal("x86-64-v2", "AVX2");
}

#endif

}  // namespace
}  // namespace orrery::backend
