#include <gmock/gmock.h>

#include <limits>
#include <numeric>
#include <span>

#include "everywhere.hpp"

namespace orrery::backend {
namespace {

using ir::Value;

Array counting(std::size_t size) {
  Array numbers(size);
  std::iota(numbers.begin(), numbers.end(), 1);
  return numbers;
}

TEST(Engines, AgreeOnEveryFunctionForAwkwardArguments) {
  using Limits = std::numeric_limits<double>;
  const Array arguments = {0,
                           -0.0,
                           0.3,
                           -0.7,
                           1,
                           -1,
                           2.5,
                           700,
                           -800,
                           3e9,
                           -1e22,
                           Limits::denorm_min(),
                           Limits::max(),
                           -Limits::infinity(),
                           Limits::quiet_NaN()};
  for (auto op = ir::Op::Exp; op <= ir::Op::Pow; op = static_cast<ir::Op>(static_cast<int>(op) + 1)) {
    SCOPED_TRACE(ir::signature(op).name);
    const auto build = [&](ir::Builder& code) {
      const auto apply = [&](const Value& i) { return Value::apply(op, code.load(kInput, i), 1.5); };
      code.lanes(arguments.size(), [&](const Value& i) { code.store(kOutput, i, apply(i)); });
      code.count(arguments.size(), [&](const Value& i) {
        code.store(kOutput, int_add(i, Value::integer(arguments.size())), apply(i));
      });
    };
    const Array results = run_everywhere(build, arguments, 2 * arguments.size());
    EXPECT_EQ(results[2], results[2 + arguments.size()]);
  }
}

TEST(Engines, ShiftAndSumArraysOfAnyLength) {
  for (const std::int64_t size : {4, 5, 8, 9, 17, 33, 64, 65, 100, 1001}) {
    const auto build = [&](ir::Builder& code) {
      const Value sum = code.reduce(ir::Op::Add, size, [&](const Value& i) {
        return code.load_within(kInput, int_add(i, Value::integer(-2)), i, 2, size) * 3.0 +
               code.load_within(kInput, int_add(i, Value::integer(1)), i, 0, size - 1);
      });
      code.store(kOutput, Value::integer(0), sum);
      code.store(kOutput, Value::integer(1),
                 code.reduce(ir::Op::Add, size, [&](const Value& i) { return 1.0 / code.load(kInput, i); }));
    };
    const std::int64_t expected = 3 * (size - 2) * (size - 1) / 2 + size * (size + 1) / 2 - 1;
    EXPECT_EQ(run_everywhere(build, counting(size), 2)[0], static_cast<double>(expected));
  }
}

TEST(Engines, LetLanesLeaveALoopOneByOne) {
  const auto collatz = [](ir::Builder& code) {
    code.lanes(27, [&](const Value& i) {
      const ir::Local n = code.local(code.load(kInput, i));
      const ir::Local steps = code.local(0.0);
      code.when(n.get() > 1.0, [&] {
        code.repeat([&] {
          const Value half = 0.5 * n.get();
          n.set(select(equal(floor(half), half), half, fma(n.get(), 3.0, 1.0)));
          steps.set(steps.get() + 1.0);
          return n.get() > 1.0;
        });
      });
      code.store(kOutput, i, steps.get());
    });
  };
  const Array steps = run_everywhere(collatz, counting(27), 27);
  EXPECT_THAT(std::span(steps).first(7), testing::ElementsAre(0, 1, 7, 2, 5, 8, 16));
  EXPECT_EQ(steps[26], 111);
}

TEST(Engines, KeepTheOrderOfLongLoopsThatTheyOverlap) {
  constexpr std::int64_t kSize = 5003;
  const auto differences = [](ir::Builder& code) {
    for (const auto& pass : {std::pair{kInput, kOutput}, {kOutput, kInput}, {kInput, kOutput}}) {
      code.lanes(kSize, [&](const Value& i) {
        const Value next = code.load_within(pass.first, int_add(i, Value::integer(1)), i, 0, kSize - 1);
        code.store(pass.second, i, next - code.load(pass.first, i));
      });
    }
  };
  Array cubes = counting(kSize);
  for (double& x : cubes) x = x * x * x;
  const Array third = run_everywhere(differences, cubes, kSize);
  EXPECT_THAT(std::span(third).first(kSize - 3), testing::Each(6));
}

}  // namespace
}  // namespace orrery::backend
