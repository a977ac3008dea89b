#include "study/fiber.hpp"

#include <bit>
#include <cstdint>

// The address sanitizer defines these, and must know which stack is in use.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" [[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom,
                                                             std::size_t size);
extern "C" [[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** bottom,
                                                              std::size_t* size);
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace orrery::study {
namespace {

/// Eigen keeps temporaries of up to 128 KiB on the stack.
constexpr std::size_t kStackBytes = 1 << 20;

void announce_departure(void** saved, const void* bottom, std::size_t size) {
  if (__sanitizer_start_switch_fiber != nullptr) __sanitizer_start_switch_fiber(saved, bottom, size);
}

void announce_arrival(void* saved, const void*& last_bottom, std::size_t& last_size) {
  if (__sanitizer_finish_switch_fiber != nullptr)
    __sanitizer_finish_switch_fiber(saved, &last_bottom, &last_size);
}

}  // namespace

Fiber::Fiber(std::function<void()> body)
    : body_(std::move(body)),
      stack_(std::make_unique_for_overwrite<char[]>(kStackBytes)) {  // NOLINT(*-avoid-c-arrays)
  getcontext(&own_.context);
  own_.bottom = own_.context.uc_stack.ss_sp = stack_.get();
  own_.size = own_.context.uc_stack.ss_size = kStackBytes;
  own_.context.uc_link = &owner_.context;
  // The arguments must be ints.
  const auto address = std::bit_cast<std::uint64_t>(this);
  makecontext(&own_.context, reinterpret_cast<void (*)()>(enter), 2, static_cast<unsigned>(address >> 32U),
              static_cast<unsigned>(address));
}

void Fiber::enter(unsigned high, unsigned low) {
  Fiber& self = *std::bit_cast<Fiber*>(std::uint64_t{high} << 32U | low);
  announce_arrival(nullptr, self.owner_.bottom, self.owner_.size);
  self.body_();
  announce_departure(nullptr, self.owner_.bottom, self.owner_.size);
}

/// This is `swapcontext`, of which the sanitizer would warn.
void Fiber::pass(Side& from, Side& to) {
  void* saved = nullptr;
  volatile bool is_back = false;
  getcontext(&from.context);
  if (is_back) return announce_arrival(saved, to.bottom, to.size);
  is_back = true;
  announce_departure(&saved, to.bottom, to.size);
  setcontext(&to.context);
}

}  // namespace orrery::study
