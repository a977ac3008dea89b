// The thread sanitizer cannot see inside oneTBB's library. These stand in for its entry points, and show the
// only order that it promises: a task starts after it is spawned, and ends before the wait for it does.
// Nothing is suppressed, so a race between two tasks is still reported.

#include <dlfcn.h>
#include <tbb/task_group.h>

#include <atomic>
#include <new>

namespace tbb::detail::r1 {
namespace {

constexpr std::align_val_t kTaskAlignment{d1::task_alignment};

template <class... Arguments>
void call_library(const char* symbol, Arguments&... arguments) {
  reinterpret_cast<void (*)(Arguments & ...)>(dlsym(RTLD_NEXT, symbol))(arguments...);
}

/// Passes a task to its thread through an atomic variable.
class Handover final : public d1::task {
 public:
  explicit Handover(d1::task& work) { work_ = &work; }

 private:
  d1::task* execute(d1::execution_data& data) override { return take()->execute(data); }
  d1::task* cancel(d1::execution_data& data) override { return take()->cancel(data); }

  d1::task* take() {
    d1::task* const work = work_;
    delete this;
    return work;
  }

  std::atomic<d1::task*> work_;
};

/// Each task counts this down as it ends, so reading the count comes after them all.
void follow_tasks(d1::wait_context& count) { count.reserve(0); }

}  // namespace

void spawn(d1::task& t, d1::task_group_context& ctx) {
  call_library("_ZN3tbb6detail2r15spawnERNS0_2d14taskERNS2_18task_group_contextE",
               *static_cast<d1::task*>(new Handover(t)), ctx);
}

void wait(d1::wait_context& count, d1::task_group_context& ctx) {
  call_library("_ZN3tbb6detail2r14waitERNS0_2d112wait_contextERNS2_18task_group_contextE", count, ctx);
  follow_tasks(count);
}

void execute_and_wait(d1::task& t, d1::task_group_context& t_ctx, d1::wait_context& count,
                      d1::task_group_context& w_ctx) {
  call_library(
      "_ZN3tbb6detail2r116execute_and_waitERNS0_2d14taskERNS2_18task_group_contextERNS2_12wait_contextES6_",
      t, t_ctx, count, w_ctx);
  follow_tasks(count);
}

// The library's pool would pass a task's memory from thread to thread unseen.

void* allocate(d1::small_object_pool*& pool, std::size_t number_of_bytes) {
  void* const ptr = operator new(number_of_bytes, kTaskAlignment);
  pool = static_cast<d1::small_object_pool*>(ptr);  // It is only checked for null
  return ptr;
}

void* allocate(d1::small_object_pool*& pool, std::size_t number_of_bytes,
               const d1::execution_data& /*data*/) {
  return allocate(pool, number_of_bytes);
}

void deallocate(d1::small_object_pool& /*pool*/, void* ptr, std::size_t /*number_of_bytes*/) {
  operator delete(ptr, kTaskAlignment);
}

void deallocate(d1::small_object_pool& pool, void* ptr, std::size_t number_of_bytes,
                const d1::execution_data& /*data*/) {
  deallocate(pool, ptr, number_of_bytes);
}

}  // namespace tbb::detail::r1
