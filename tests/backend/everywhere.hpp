#pragma once

#include <gmock/gmock.h>

#include <bit>

#include "backend/executable.hpp"
#include "ir/builder.hpp"

namespace orrery::backend {

using Array = std::vector<double>;

inline constexpr ir::Buffer kInput{.id = 0};
inline constexpr ir::Buffer kOutput{.id = 1};

#ifdef __x86_64__
inline constexpr std::array kProcessors = {"", "x86-64-v3"};
#else
inline constexpr std::array kProcessors = {""};
#endif

/// Runs the code on every engine, checks that all give the same bits, and returns the output.
inline Array run_everywhere(const std::function<void(ir::Builder&)>& build, const Array& input,
                            std::size_t outputs, bool with_llvm = true) {
  ir::Builder code("test");
  build(code);
  const ir::Module module{{code.finish()}};
  const auto run = [&](const std::unique_ptr<Executable>& engine) {
    Array in = input;
    Array out(outputs);
    engine->run(0, std::array{in.data(), out.data()}.data());
    return out;
  };
  const auto same_bits = [](double a, double b) {
    return std::bit_cast<ir::Int>(a) == std::bit_cast<ir::Int>(b) || (a != a && b != b);
  };
  Array expected = run(interpret(module));
  for (const char* cpu : kProcessors) {
    EXPECT_TRUE(std::ranges::equal(run(assemble(module, cpu)), expected, same_bits)) << cpu;
    if (!with_llvm) continue;
    EXPECT_TRUE(std::ranges::equal(run(compile(module, cpu)), expected, same_bits)) << cpu;
  }
  return expected;
}

}  // namespace orrery::backend
