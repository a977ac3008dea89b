#pragma once

#include <bit>
#include <type_traits>

#include "ir/arithmetic.hpp"
#include "ir/counts.hpp"
#include "ir/elementary.hpp"

namespace orrery::ir {

/// What `op` does to plain numbers: `Meaning<op>::kFunction`.
template <Op op>
struct Meaning;

/// A number that is computed at once. It holds the bits of a Real, an Int or a Bool.
struct Word : Arithmetic<Word> {
  Word(double number = 0) : raw(std::bit_cast<Int>(number)) {}  // NOLINT(google-explicit-constructor)

  static Word integer(Int value) { return std::bit_cast<double>(value); }
  [[nodiscard]] double real() const { return std::bit_cast<double>(raw); }

  template <Op op, class... Words>
  [[gnu::always_inline]] static Word apply(const Words&... operands) {
    return call<op>(+Meaning<op>::kFunction, operands...);
  }

  Int raw;

 private:
  template <Op op, class Result, class... Parameters, class... Words>
  [[gnu::always_inline]] static Word call(Result (* /*types*/)(Parameters...), const Words&... operands) {
    return std::bit_cast<double>(Meaning<op>::kFunction(std::bit_cast<Parameters>(operands.raw)...));
  }
};

#define ORRERY_PRIMITIVE_MEANING(name, ...)        \
  template <>                                      \
  struct Meaning<Op::name> {                       \
    static constexpr auto kFunction = __VA_ARGS__; \
  };
ORRERY_PRIMITIVES(ORRERY_PRIMITIVE_MEANING)
#undef ORRERY_PRIMITIVE_MEANING

template <Op op, class... Reals>
double call_library(Reals... operands) {
  static const auto function = reinterpret_cast<double (*)(Reals...)>(library_function(op, 1));
  return function(operands...);
}

template <Op op, class... Reals>
[[gnu::always_inline]] inline double call_expanded(Reals... operands) {
  if constexpr (elementary::kHasUnusualArguments<op>) {
    if (elementary::is_unusual<op>(Word(operands)...).raw != 0) return call_library<op>(operands...);
  }
  return elementary::expand<op>(Word(operands)...).real();
}

#define ORRERY_FUNCTION_MEANING(name, parameters, body)                      \
  template <>                                                                \
  struct Meaning<Op::name> {                                                 \
    [[gnu::always_inline]] static Real kFunction parameters { return body; } \
  };
#define ORRERY_EXPANDED(name, ...) ORRERY_FUNCTION_MEANING(name, (Real a), call_expanded<Op::name>(a))
#define ORRERY_UNARY(name, ...) ORRERY_FUNCTION_MEANING(name, (Real a), call_library<Op::name>(a))
ORRERY_EXPANDED_FUNCTIONS(ORRERY_EXPANDED)
ORRERY_LIBRARY_FUNCTIONS(ORRERY_UNARY)
ORRERY_FUNCTION_MEANING(Pow, (Real a, Real b), (call_expanded<Op::Pow>(a, b)))
ORRERY_FUNCTION_MEANING(Atan2, (Real a, Real b), (call_library<Op::Atan2>(a, b)))
ORRERY_FUNCTION_MEANING(Poisson, (Real a, Real b), poisson_variate(a, b))
ORRERY_FUNCTION_MEANING(Binomial, (Real a, Real b, Real c), binomial_variate(a, b, c))
#undef ORRERY_EXPANDED
#undef ORRERY_UNARY
#undef ORRERY_FUNCTION_MEANING

template <class Result, class... Parameters>
constexpr Signature signature_of(std::string_view name, Result (* /*function*/)(Parameters...)) {
  constexpr Type kOther = std::is_same_v<Result, Int> ? Type::Int : Type::Bool;
  return {name, sizeof...(Parameters), std::is_same_v<Result, Real> ? Type::Real : kOther};
}

/// Applies `op` to as many of the three operands as it takes.
template <Op op, class T>
[[gnu::always_inline]] inline T apply_leading(const T& a, [[maybe_unused]] const T& b,
                                              [[maybe_unused]] const T& c) {
  constexpr int kArity = signature_of("", +Meaning<op>::kFunction).arity;
  if constexpr (kArity == 1) return T::template apply<op>(a);
  if constexpr (kArity == 2) return T::template apply<op>(a, b);
  if constexpr (kArity == 3) return T::template apply<op>(a, b, c);
}

}  // namespace orrery::ir
