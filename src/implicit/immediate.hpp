#pragma once

#include <cstddef>

#include "ir/builder.hpp"
#include "ir/word.hpp"

/// What lets one template either emit code, with ir::Builder and ir::Value, or run on the host, with
/// Immediate and ir::Word.
namespace orrery::implicit {

/// Runs at once the control flow that an ir::Builder would emit for one lane.
struct Immediate {
  struct Local {
    [[nodiscard]] ir::Word get() const { return value; }
    void set(const ir::Word& next) const { value = next; }

    mutable ir::Word value;
  };

  static Local local(const ir::Word& initial, bool /*uniform*/ = false) { return {initial}; }
  static ir::Word share(const ir::Word& condition) { return indicator(condition); }

  static void when(const ir::Word& condition, const auto& body) {
    if (condition.raw != 0) body();
  }
  static void repeat(const auto& body) {
    while (body().raw != 0) {
    }
  }
  static void repeat_together(const auto& body) { repeat(body); }
  static void count(std::size_t passes, const auto& body) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < passes; ++i) body(ir::Word::integer(i));
  }
  static void lanes(std::size_t passes, const auto& body) {
#pragma GCC ivdep
    for (std::size_t i = 0; i < passes; ++i) body(ir::Word::integer(i));
  }
};

/// Numbers in the host's memory, which it does not own.
struct HostVector {
  [[nodiscard]] ir::Word get(const ir::Word& i) const { return data[i.raw]; }
  void set(const ir::Word& i, const ir::Word& value) const { data[i.raw] = value.real(); }

  double* data = nullptr;
};

template <class Number>
Number truth(bool value) {
  return Number(value ? 1.0 : 0.0) > 0.0;
}

template <class Number>
Number int_less(const Number& a, const Number& b) {
  return Number::template apply<ir::Op::IntLess>(a, b);
}

/// A loop over [begin, end). No pass may touch memory that another writes.
void for_range(const Immediate& /*code*/, const ir::Word& begin, const ir::Word& end, const auto& body) {
#pragma GCC ivdep
  for (ir::Int i = begin.raw; i < end.raw; ++i) body(ir::Word::integer(i));
}

void for_range(ir::Builder& code, const ir::Value& begin, const ir::Value& end, const auto& body) {
  code.when(int_less(begin, end), [&] {
    const ir::Local i = code.local(begin, true);
    code.repeat_together([&] {
      body(i.get());
      i.set(int_add(i.get(), ir::Value::integer(1)));
      return int_less(i.get(), end);
    });
  });
}

}  // namespace orrery::implicit
