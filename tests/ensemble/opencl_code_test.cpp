// The OpenCL back end is tested here, since this is the first stage that has both it and a device.

#include "backend/opencl_code.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <limits>
#include <numbers>
#include <random>

#include "../support/device.hpp"
#include "backend/executable.hpp"
#include "ir/builder.hpp"
#include "opencl/queue.hpp"
#include "syntax/missing.hpp"

namespace orrery::backend {
namespace {

using ir::Op;
using ir::Value;
using Array = std::vector<double>;

constexpr ir::Buffer kInput{.id = 0};
constexpr ir::Buffer kOutput{.id = 1};

Array run_on_device(ir::Builder& code, std::size_t lanes, const Array& input, std::size_t outputs) {
  const auto element = [](const Element& place) {
    return fmt::format("b{}[{}{}]", place.buffer, place.index, place.plus_lane);
  };
  const ir::Module module{{code.finish()}};
  const std::string source = std::string(kOpenclPrelude) + opencl_library(module) +
                             "__kernel void entry(__global double* b0, __global double* b1)" +
                             opencl_statement(module.functions[0], "get_global_id(0)", element);
  opencl::Device& device =
      opencl::Device::open(opencl::choose(testing::test_device(), opencl::catalogue())[0]);
  opencl::Queue queue(device);
  const opencl::Buffer in = device.allocate(input.size());
  const opencl::Buffer out = device.allocate(outputs);
  queue.write(std::span(input), in);
  queue.launch(device.build(source, "entry"), lanes, in, out);
  Array output(outputs);
  queue.read(out, 0, std::span(output));
  return output;
}

/// Three columns. They start with every pair of awkward numbers, and go on with numbers of all sizes.
Array arguments(std::size_t rows) {
  using Limits = std::numeric_limits<double>;
  Array awkward = {0,   0.5, 1,   2,    3,     15,     36.8,       709.9,  710.2,
                   745, 1e6, 1e9, 1e14, 1e300, 0x1p53, 0x1p52 + 1, 1e-310, std::numbers::pi};
  awkward.insert(awkward.end(),
                 {Limits::denorm_min(), Limits::min(), Limits::max(), Limits::infinity(), NAN});
  for (std::size_t i = 0, count = awkward.size(); i < count; ++i) awkward.push_back(-awkward[i]);

  std::mt19937_64 engine(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): it must repeat
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(engine);
  };
  const auto any_number = [&] {
    switch (engine() % 6) {
      case 0: return between(-1, 1);
      case 1: return between(-40, 40);
      case 2: return std::floor(between(-20, 2000));
      case 3: return between(-1, 1) * std::pow(10, between(-3, 17));
      case 4: return between(0, 1);
      default: return std::bit_cast<double>(engine());
    }
  };
  Array columns(3 * rows);
  std::ranges::generate(columns, any_number);
  for (std::size_t row = 0; row < awkward.size() * awkward.size(); ++row) {
    columns[row] = awkward[row / awkward.size()];
    columns[rows + row] = awkward[row % awkward.size()];
  }
  return columns;
}

bool is_truth(Op op, std::size_t operand) {
  return op == Op::And || op == Op::Or || op == Op::Not || (op == Op::Select && operand == 0);
}

/// A variate's last operand is a uniform draw.
bool is_draw(Op op, std::size_t operand) {
  return op >= Op::Poisson && operand + 1 == static_cast<std::size_t>(signature(op).arity);
}

Value result_of(Op op, std::array<Value, 3> in) {
  for (std::size_t k = 0; k < in.size(); ++k) {
    if (is_truth(op, k)) in[k] = in[k] < 0.5;
    if (is_draw(op, k)) in[k] = to_real(bits(in[k]) & Value::integer(0xFFFFFFFF)) * 0x1p-32;
    if (op >= Op::IntAdd && op <= Op::FromBits && op != Op::Bits) in[k] = bits(in[k]);
  }
  const Value result = Value::apply(op, in[0], in[1], in[2]);
  if (result.type() == ir::Type::Bool) return indicator(result);
  return result.type() == ir::Type::Int ? from_bits(result) : result;
}

TEST(OpenclCode, HasTheProcessorsBitsForEveryOperation) {
  constexpr std::size_t kRows = 1 << 17;
  constexpr std::size_t kOperations = static_cast<std::size_t>(Op::Binomial) + 1;
  const auto build = [](ir::Builder& code) {
    code.lanes(kRows, [&](const Value& i) {
      const auto place = [&](std::size_t column) { return int_add(i, Value::integer(column * kRows)); };
      const std::array in = {code.load(kInput, place(0)), code.load(kInput, place(1)),
                             code.load(kInput, place(2))};
      for (std::size_t op = 0; op < kOperations; ++op)
        code.store(kOutput, place(op), result_of(static_cast<Op>(op), in));
    });
  };
  Array input = arguments(kRows);
  Array expected(kOperations * kRows);
  ir::Builder for_host("test");
  build(for_host);
  const ir::Module module{{for_host.finish()}};
  interpret(module)->run(0, std::array{input.data(), expected.data()}.data());
  ir::Builder for_device("test");
  build(for_device);
  const Array actual = run_on_device(for_device, kRows, input, expected.size());

  for (std::size_t op = 0; op < kOperations; ++op) {
    for (std::size_t row = 0; row < kRows; ++row) {
      const double a = actual[op * kRows + row];
      const double b = expected[op * kRows + row];
      if (std::bit_cast<ir::Int>(a) == std::bit_cast<ir::Int>(b) || (std::isnan(a) && std::isnan(b)))
        continue;
      ADD_FAILURE() << fmt::format("{} of {}, {}, {} is {}, not {}", signature(static_cast<Op>(op)).name,
                                   input[row], input[kRows + row], input[2 * kRows + row], a, b);
      break;
    }
  }
}

TEST(OpenclCode, KeepsProductsApartFromSumsAndMissingValuesMissing) {
  ir::Builder code("test");
  code.lanes(64, [&](const Value& i) {
    const Value x = code.load(kInput, i);
    code.store(kOutput, i, x * x - 1.0);
    code.store(kOutput, int_add(i, Value::integer(64)), 2.0 * select(x > 0.0, syntax::kMissing, x) + x);
  });
  const Array output = run_on_device(code, 64, Array(64, 1 + 0x1p-30), 128);
  EXPECT_EQ(output[0], 0x1p-29);
  EXPECT_TRUE(syntax::is_missing(output[64]));
}

}  // namespace
}  // namespace orrery::backend
