#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>

namespace orrery::io {

/// Reserves room in huge pages, as taking small ones one by one costs more than filling them.
template <class Container>
void reserve(Container& container, std::size_t size) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  container.reserve(size);
  void* start = container.data();
  std::size_t bytes = size * sizeof(container[0]);
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr)
    madvise(start, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace orrery::io
