#include "ir/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <memory>
#include <new>
#include <utility>

#include "ir/allowance.hpp"

namespace orrery::ir {
namespace {

constexpr std::size_t kAlignment = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

// The system promises memory that it does not have, and kills the process later. So we count.
std::atomic<std::size_t> live_bytes{0};

void prefer_huge_pages(void* start, std::size_t bytes) {
  if (bytes >= 2 * kHugePage && std::align(kHugePage, kHugePage, start, bytes) != nullptr) {
    madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
  }
}

}  // namespace

Memory::Memory(std::size_t size) : size_(size), held_(size) {
  if (size == 0) return;
  const std::size_t bytes = size * sizeof(double);
  std::size_t space = bytes + kAlignment;
  if (static_cast<double>(live_bytes + bytes) <= limit()) block_ = std::calloc(space, 1);
  if (block_ == nullptr) throw std::bad_alloc();
  live_bytes += bytes;
  void* aligned = block_;
  data_ = static_cast<double*>(std::align(kAlignment, bytes, aligned, space));
  prefer_huge_pages(data_, bytes);
}

Memory::Memory(std::size_t size, std::size_t held)
    : size_(size), held_(held), is_mapped_(true), is_partial_(true) {
  if (static_cast<double>(live_bytes + held * sizeof(double)) > limit()) throw std::bad_alloc();
  const std::size_t bytes = size * sizeof(double);
  block_ = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (block_ == MAP_FAILED) throw std::bad_alloc();
  madvise(block_, bytes, MADV_NOHUGEPAGE);  // They would reach into the rest
  live_bytes += held * sizeof(double);
  data_ = static_cast<double*>(block_);
}

bool Memory::mark_complete() {
  const std::size_t more = (size_ - held_) * sizeof(double);
  if (static_cast<double>(live_bytes + more) > limit()) return false;
  live_bytes += more;
  held_ = size_;
  is_partial_ = false;
  return true;
}

Memory::Memory(const Memory& other) : Memory(other.size_) { std::copy_n(other.data_, size_, data_); }

Memory::Memory(Memory&& other) noexcept
    : block_(std::exchange(other.block_, nullptr)),
      data_(std::exchange(other.data_, nullptr)),
      size_(std::exchange(other.size_, 0)),
      held_(std::exchange(other.held_, 0)),
      is_mapped_(std::exchange(other.is_mapped_, false)),
      is_partial_(std::exchange(other.is_partial_, false)) {}

Memory& Memory::operator=(Memory other) noexcept {
  std::swap(block_, other.block_);
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  std::swap(held_, other.held_);
  std::swap(is_mapped_, other.is_mapped_);
  std::swap(is_partial_, other.is_partial_);
  return *this;
}

Memory::~Memory() {
  live_bytes -= held_ * sizeof(double);
  if (is_mapped_) {
    munmap(block_, size_ * sizeof(double));
  } else {
    std::free(block_);
  }
}

double Memory::limit() {
  static const double bytes = memory_allowance();
  return bytes;
}

}  // namespace orrery::ir
