#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace sepset {

/// Asks for huge pages for a large block, which spares a page fault for every 4 kB on first use.
void prefer_huge_pages(void* start, std::size_t bytes);

/// For a vector that may be large and will be filled.
template <class T>
void reserve_large(std::vector<T>& items, std::size_t count) {
  items.reserve(count);
  prefer_huge_pages(items.data(), count * sizeof(T));
}

/// Uninitialised memory that starts on a cache line, on huge pages if it is large. Throws std::bad_alloc.
std::shared_ptr<void> allocate_bytes(std::size_t bytes);

template <class T>
std::shared_ptr<T[]> allocate(std::size_t count) {
  const std::shared_ptr<void> bytes = allocate_bytes(count * sizeof(T));
  return {bytes, static_cast<T*>(bytes.get())};
}

}  // namespace sepset
