#include "ir/operation.hpp"

#include <array>
#include <bit>

#include "ir/word.hpp"

// Only the addresses are needed, and sleef.h hides the widths that this file is not compiled for.
#ifdef __x86_64__
#define ORRERY_WIDTHS(X, name, error)        \
  X(Sleef_finz_##name##d1_##error##purecfma) \
  X(Sleef_finz_##name##d2_##error##avx2128)  \
  X(Sleef_finz_##name##d4_##error##avx2) X(Sleef_finz_##name##d8_##error##avx512f)
#else
#define ORRERY_WIDTHS(X, name, error) \
  X(Sleef_finz_##name##d1_##error##purecfma) X(Sleef_finz_##name##d2_##error##advsimd)
#endif

#define ORRERY_DECLARE(symbol) void symbol();
#define ORRERY_DECLARE_WIDTHS(op, name, error) ORRERY_WIDTHS(ORRERY_DECLARE, name, error)
extern "C" {
#pragma GCC visibility push(default)
ORRERY_FUNCTIONS(ORRERY_DECLARE_WIDTHS)
#pragma GCC visibility pop
}

namespace orrery::ir {

const Signature& signature(Op op) {
#define ORRERY_SIGNATURE(name, ...) signature_of(#name, +Meaning<Op::name>::kFunction),
  static constexpr std::array kSignatures = {ORRERY_OPERATIONS(ORRERY_SIGNATURE)};
  return kSignatures[static_cast<std::size_t>(op)];
}

std::uint64_t evaluate(Op op, std::uint64_t a, std::uint64_t b, std::uint64_t c) {
#define ORRERY_EVALUATE(name, ...) \
  case Op::name: return apply_leading<Op::name>(Word::integer(a), Word::integer(b), Word::integer(c)).raw;
  switch (op) { ORRERY_OPERATIONS(ORRERY_EVALUATE) }
  return 0;
}

void* library_function(Op op, int width) {
  const int doublings = std::countr_zero(static_cast<unsigned>(width));
#define ORRERY_ADDRESS(symbol) reinterpret_cast<void*>(&(symbol)),
#define ORRERY_LOOK_UP(op, name, error) \
  case Op::op: return std::array{ORRERY_WIDTHS(ORRERY_ADDRESS, name, error)}.at(doublings);
  switch (op) {
    ORRERY_FUNCTIONS(ORRERY_LOOK_UP)
    default: return nullptr;
  }
}

void* variate_function(Op op) {
#define ORRERY_VARIATE(name, function) \
  case Op::name: return reinterpret_cast<void*>(&(function));
  switch (op) {
    ORRERY_VARIATES(ORRERY_VARIATE)
    default: return nullptr;
  }
}

}  // namespace orrery::ir
