#pragma once

#include <ucontext.h>

#include <functional>
#include <memory>

namespace orrery::study {

/// A function on a stack of its own, which takes turns with its owner on the owner's thread.
class Fiber {
 public:
  /// `body` must not throw, and must have returned before the fiber is destroyed.
  explicit Fiber(std::function<void()> body);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  /// Runs the body until it yields or returns.
  void resume() { pass(owner_, own_); }
  /// From within the body.
  void yield() { pass(own_, owner_); }

 private:
  struct Side {
    ucontext_t context{};
    // Of its stack, for the address sanitizer.
    const void* bottom = nullptr;
    std::size_t size = 0;
  };

  static void pass(Side& from, Side& to);
  static void enter(unsigned high, unsigned low);

  std::function<void()> body_;
  std::unique_ptr<char[]> stack_;  // NOLINT(*-avoid-c-arrays): its pages are touched only as needed
  Side owner_;
  Side own_;
};

}  // namespace orrery::study
