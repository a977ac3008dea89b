// Random code with more live values than there are registers, across branches, loops and calls.

#include <random>
#include <span>

#include "everywhere.hpp"

namespace orrery::backend {
namespace {

using ir::Op;
using ir::Value;

constexpr std::size_t kLanes = 37;
constexpr std::size_t kColumns = 24;

class CodeWriter {
 public:
  CodeWriter(ir::Builder& code, unsigned seed) : code_(code), random_(seed) {}

  void write() {
    for (std::size_t i = 0; i < 20; ++i) numbers_.push_back(code_.load(kInput, Value::integer(i)));
    conditions_ = {numbers_[0] < numbers_[1]};
    block(3);
    code_.lanes(kLanes, [&](const Value& lane) {
      lane_ = lane;
      locals_.clear();
      for (std::size_t i = 0; i < 40; ++i)
        numbers_.push_back(code_.load(kInput, int_add(lane, Value::integer(i))));
      block(3);
    });
  }

 private:
  template <class T>
  T any_of(const std::vector<T>& list) {
    return list[random_() % list.size()];
  }

  Value number() { return any_of(numbers_); }
  Value condition() { return any_of(conditions_); }

  Value integer() {
    const Value a = bits(number());
    const Value b = bits(number());
    const Value mixed =
        Value::apply(any_of<Op>({Op::IntAdd, Op::IntTimes, Op::IntMin, Op::BitXor, Op::BitOr}), a, b);
    return (mixed ^ (mixed << 7)) >> 58;
  }

  Value new_number() {
    const std::array in = {number(), number(), number()};
    switch (random_() % 9) {
      case 0: return select(condition(), in[0], in[1]);
      case 1: return sin(fma(in[0], in[1], in[2]));
      case 2: return code_.load(kInput, integer());
      case 3: return Value::apply(Op::Atan2, in[0], in[1]);
      case 4: return Value::apply(any_of<Op>({Op::Negate, Op::Abs, Op::Floor, Op::Tanh}), in[0]);
      case 5: return locals_.empty() ? sqrt(abs(in[0])) : any_of(locals_).get();
      case 6: return Value::apply(Op::Poisson, abs(in[0]), 1.0 / (abs(in[1]) + 2.0));
      default:
        return Value::apply(any_of<Op>({Op::Add, Op::Subtract, Op::Multiply, Op::Min, Op::Max, Op::CopySign}),
                            in[0], in[1]);
    }
  }

  Value new_condition() {
    const std::array in = {number(), number()};
    const std::array others = {condition(), condition()};
    switch (random_() % 4) {
      case 0: return others[0] && !others[1];
      case 1: return others[0] || in[0] <= in[1];
      case 2: return Value::apply(Op::IntLess, bits(in[0]), bits(in[1]));
      default: return in[0] < in[1];
    }
  }

  /// Each lane adds to places of its own, in a run or scattered.
  void accumulate(const Value& value) {
    const std::size_t column = random_() % kColumns;
    const Value row = column % 2 == 0 ? lane_ : int_times(lane_, Value::integer(2));
    const Value place = int_add(row, Value::integer(2 * kLanes * column));
    code_.store(kOutput, place, clamp(code_.load(kOutput, place) + value, -1e6, 1e6));
  }

  void nest(int depth) {
    const auto body = [&] { block(depth - 1); };
    if (random_() % 3 > 0) return code_.when(condition(), body);
    const ir::Local passes = code_.local(floor(min(abs(number()), 2.0)));
    code_.repeat([&] {
      body();
      passes.set(passes.get() + 1.0);
      return passes.get() < 3.0;
    });
  }

  void block(int depth) {
    const std::array outside = {numbers_.size(), conditions_.size(), locals_.size()};
    for (std::size_t left = 5 + random_() % 40; left > 0; --left) {
      const unsigned choice = random_() % 20;
      if (choice < 11) numbers_.push_back(clamp(new_number(), -30.0, 30.0));
      if (choice >= 11 && choice < 15) conditions_.push_back(new_condition());
      if (choice == 15) locals_.push_back(code_.local(number()));
      if (choice == 16 && !locals_.empty()) any_of(locals_).set(number());
      if (choice == 17) accumulate(number());
      if (choice > 17 && depth > 0) nest(depth);
    }
    for (const Value& value : std::span(numbers_).subspan(outside[0])) accumulate(value);
    numbers_.resize(outside[0]);
    conditions_.resize(outside[1]);
    locals_.resize(outside[2]);
  }

  ir::Builder& code_;
  std::mt19937 random_;
  Value lane_ = Value::integer(0);
  std::vector<Value> numbers_;
  std::vector<Value> conditions_;
  std::vector<ir::Local> locals_;
};

TEST(Engines, AgreeOnRandomCode) {
  for (unsigned seed = 0; seed < 25; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Array input(128);
    std::ranges::generate(input, [&] { return std::normal_distribution(0.0, 3.0)(random); });
    const Array output = run_everywhere([&](ir::Builder& code) { CodeWriter(code, seed).write(); }, input,
                                        2 * kLanes * kColumns, /*with_llvm=*/seed == 0);
    EXPECT_THAT(output, ::testing::Contains(::testing::Ne(0)));
  }
}

}  // namespace
}  // namespace orrery::backend
