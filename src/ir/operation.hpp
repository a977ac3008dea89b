#pragma once

#include <cmath>
#include <cstdint>
#include <string_view>

namespace orrery::ir {

enum class Type : std::uint8_t { Real, Int, Bool };

using Real = double;
using Int = std::uint64_t;  ///< Wraps around
using Bool = std::int64_t;  ///< 0 or -1, so that the interpreter's loops vectorize

// The table of operations. Each row gives a name and its meaning, which both engines reproduce bit for bit.
// Min and Max pass on a NaN in their second operand.
// clang-format off
#define ORRERY_PRIMITIVES(X)                                                                    \
  X(Add,       [](Real a, Real b) { return a + b; })                                            \
  X(Subtract,  [](Real a, Real b) { return a - b; })                                            \
  X(Multiply,  [](Real a, Real b) { return a * b; })                                            \
  X(Divide,    [](Real a, Real b) { return a / b; })                                            \
  X(Fma,       [](Real a, Real b, Real c) { return std::fma(a, b, c); })                        \
  X(Negate,    [](Real a) { return -a; })                                                       \
  X(Abs,       [](Real a) { return std::abs(a); })                                              \
  X(CopySign,  [](Real a, Real b) { return std::copysign(a, b); })                              \
  X(Min,       [](Real a, Real b) { return a < b ? a : b; })                                    \
  X(Max,       [](Real a, Real b) { return a > b ? a : b; })                                    \
  X(Sqrt,      [](Real a) { return std::sqrt(a); })                                             \
  X(Floor,     [](Real a) { return std::floor(a); })                                            \
  X(Less,      [](Real a, Real b) -> Bool { return a < b ? -1 : 0; })                           \
  X(LessEqual, [](Real a, Real b) -> Bool { return a <= b ? -1 : 0; })                          \
  X(Equal,     [](Real a, Real b) -> Bool { return a == b ? -1 : 0; })                          \
  X(And,       [](Bool a, Bool b) { return a & b; })                                            \
  X(Or,        [](Bool a, Bool b) { return a | b; })                                            \
  X(Not,       [](Bool a) { return ~a; })                                                       \
  X(Select,    [](Bool a, Real b, Real c) { return a != 0 ? b : c; })                           \
  X(IntAdd,    [](Int a, Int b) { return a + b; })                                              \
  X(IntTimes,  [](Int a, Int b) { return a * b; })                                              \
  X(IntMin,    [](Int a, Int b) { return a < b ? a : b; })                                      \
  X(IntLess,   [](Int a, Int b) -> Bool { return a < b ? -1 : 0; })                             \
  X(BitAnd,    [](Int a, Int b) { return a & b; })                                              \
  X(BitOr,     [](Int a, Int b) { return a | b; })                                              \
  X(BitXor,    [](Int a, Int b) { return a ^ b; })                                              \
  X(ShiftUp,   [](Int a, Int b) { return a << (b & 63); })                                      \
  X(ShiftDown, [](Int a, Int b) { return a >> (b & 63); })                                      \
  X(Bits,      [](Real a) { return __builtin_bit_cast(Int, a); })                               \
  X(FromBits,  [](Int a) { return __builtin_bit_cast(Real, a); })

// Hot functions, which elementary.hpp builds from primitives. The SLEEF function serves unusual arguments.
#define ORRERY_EXPANDED_FUNCTIONS(X) \
  X(Exp, exp, u10) X(Log, log, u10) X(Sin, sin, u10) X(Cos, cos, u10) X(Tanh, tanh, u10)

// SLEEF's `finz_` functions, which give the same bits at every vector width.
#define ORRERY_LIBRARY_FUNCTIONS(X)                                                  \
  X(Tan, tan, u35) X(Asin, asin, u10) X(Acos, acos, u10) X(Atan, atan, u10)          \
  X(Sinh, sinh, u10) X(Cosh, cosh, u10) X(Log10, log10, u10) X(Expm1, expm1, u10)

#define ORRERY_BINARY_LIBRARY_FUNCTIONS(X) X(Atan2, atan2, u10) X(Pow, pow, u10)

#define ORRERY_FUNCTIONS(X) \
  ORRERY_EXPANDED_FUNCTIONS(X) ORRERY_LIBRARY_FUNCTIONS(X) ORRERY_BINARY_LIBRARY_FUNCTIONS(X)

// Those of counts.hpp, which both engines call lane by lane.
#define ORRERY_VARIATES(X) X(Poisson, poisson_variate) X(Binomial, binomial_variate)

#define ORRERY_OPERATIONS(X) ORRERY_PRIMITIVES(X) ORRERY_FUNCTIONS(X) ORRERY_VARIATES(X)
// clang-format on

enum class Op : std::uint8_t {
#define ORRERY_ENUMERATOR(name, ...) name,
  ORRERY_OPERATIONS(ORRERY_ENUMERATOR)
#undef ORRERY_ENUMERATOR
};

struct Signature {
  std::string_view name;
  int arity;
  Type result;
};

const Signature& signature(Op op);

/// The bits of `op` applied to operands with the given bits.
std::uint64_t evaluate(Op op, std::uint64_t a, std::uint64_t b, std::uint64_t c);

/// The SLEEF function behind `op` for vectors of `width` doubles, or null for a primitive.
void* library_function(Op op, int width);

/// The scalar function behind one of the ORRERY_VARIATES, or null for any other operation.
void* variate_function(Op op);

}  // namespace orrery::ir
