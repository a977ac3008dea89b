#include "backend/cpp_code.hpp"

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "../support/folder.hpp"
#include "backend/executable.hpp"
#include "ir/builder.hpp"

namespace orrery::backend {
namespace {

using ir::Op;
using ir::Value;
using Array = std::vector<double>;

constexpr ir::Buffer kInput{.id = 0};
constexpr ir::Buffer kOutput{.id = 1};

struct Results {
  Array interpreted;
  Array compiled;
};

Results run_both(const ir::Module& module, Array input, std::size_t outputs) {
  const std::size_t inputs = input.size();
  Array memory = input;
  memory.resize(inputs + outputs);
  Array interpreted(outputs);
  interpret(module)->run(0, std::array{input.data(), interpreted.data()}.data());

  const testing::Folder folder;
  folder.write(
      "code.cpp",
      "#include <array>\n#include <cmath>\n#include <cstdint>\n#include <cstring>\n#include <limits>\n"
      "namespace {\n" +
          cpp_functions(module, std::array<std::size_t, 2>{0, inputs}) +
          "}\nextern \"C\" void entry(double* m) { test(m); }\n");
  const std::string command =
      "cd '" + folder.path().string() +
      "' && c++ -std=c++17 -Wall -Wextra -Wshadow -Werror -shared -fPIC code.cpp -o code.so";
  EXPECT_EQ(std::system(command.c_str()), 0);  // NOLINT(concurrency-mt-unsafe)
  if (void* library = dlopen((folder / "code.so").c_str(), RTLD_NOW))
    reinterpret_cast<void (*)(double*)>(dlsym(library, "entry"))(memory.data());
  return {interpreted, {memory.begin() + static_cast<std::ptrdiff_t>(inputs), memory.end()}};
}

bool have_same_bits(double a, double b) {
  return std::bit_cast<ir::Int>(a) == std::bit_cast<ir::Int>(b) || (std::isnan(a) && std::isnan(b));
}

TEST(CppCode, HasTheInterpretersValueForEveryOperation) {
  using Limits = std::numeric_limits<double>;
  Array arguments = {
      0, -0.0, 1, 1, -1, 700, -800, 3e9, Limits::denorm_min(), -Limits::infinity(), Limits::quiet_NaN()};
  const std::size_t awkward = arguments.size();
  std::mt19937_64 engine(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): it must repeat
  while (arguments.size() < 200) arguments.push_back(std::uniform_real_distribution(0.01, 9.0)(engine));
  const std::size_t count = arguments.size() - 2;
  constexpr std::size_t kOperations = static_cast<std::size_t>(Op::Pow) + 1;

  ir::Builder code("test");
  code.lanes(count, [&](const Value& i) {
    for (std::size_t number = 0; number < kOperations; ++number) {
      const auto op = static_cast<Op>(number);
      std::array<Value, 3> in;
      for (std::size_t k = 0; k < in.size(); ++k) {
        const bool is_truth = op == Op::And || op == Op::Or || op == Op::Not || (op == Op::Select && k == 0);
        in[k] = code.load(kInput, int_add(i, Value::integer(k)));
        if (is_truth) in[k] = in[k] < 4.0;
        if (op >= Op::IntAdd && op <= Op::FromBits && op != Op::Bits) in[k] = bits(in[k]);
      }
      Value result = Value::apply(op, in[0], in[1], in[2]);
      if (result.type() == ir::Type::Bool) result = indicator(result);
      if (result.type() == ir::Type::Int) result = from_bits(result);
      code.store(kOutput, int_add(i, Value::integer(number * count)), result);
    }
  });
  const auto [interpreted, compiled] = run_both({{code.finish()}}, arguments, kOperations * count);
  for (std::size_t place = 0; place < compiled.size(); ++place) {
    const auto op = static_cast<Op>(place / count);
    const bool is_own = op < Op::Exp || ((op <= Op::Tanh || op == Op::Pow) && place % count >= awkward);
    const bool is_close =
        std::abs(compiled[place] - interpreted[place]) <= 1e-15 * std::abs(interpreted[place]) + 1e-300;
    EXPECT_TRUE(have_same_bits(compiled[place], interpreted[place]) || (!is_own && is_close))
        << signature(op).name << " of " << arguments[place % count];
  }
}

TEST(CppCode, KeepsTheOrderOfSumsAndTheMasksOfLanes) {
  constexpr std::int64_t kSize = 27;
  ir::Builder callee("collatz");
  callee.lanes(kSize, [&](const Value& i) {
    const ir::Local n = callee.local(callee.load(kInput, i));
    const ir::Local steps = callee.local(0.0);
    callee.when(n.get() > 1.0, [&] {
      callee.repeat([&] {
        const Value half = 0.5 * n.get();
        n.set(select(equal(floor(half), half), half, fma(n.get(), 3.0, 1.0)));
        steps.set(steps.get() + 1.0);
        return n.get() > 1.0;
      });
      callee.store(kOutput, i, steps.get());
    });
  });
  ir::Builder code("test");
  code.call(1);
  for (const Op op : {Op::Add, Op::Max}) {
    code.store(kOutput, Value::integer(op == Op::Add ? kSize : kSize + 1),
               code.reduce(op, kSize, [&](const Value& i) {
                 return 0.1 / code.load(kInput, i) +
                        code.load_within(kInput, int_add(i, Value::integer(-2)), i, 2, kSize - 1);
               }));
  }
  Array numbers;
  while (numbers.size() < kSize) numbers.push_back(static_cast<double>(numbers.size()) + 1);
  const auto [interpreted, compiled] = run_both({{code.finish(), callee.finish()}}, numbers, kSize + 2);
  EXPECT_EQ(compiled, interpreted);
  EXPECT_EQ(compiled[26], 111);
  EXPECT_EQ(compiled[kSize + 1], 0.1 / 26 + 24);
}

}  // namespace
}  // namespace orrery::backend
