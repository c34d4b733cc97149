#include "support/buffer.hpp"

#include <cstdlib>
#include <new>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace sepset {
namespace {

constexpr std::size_t cache_line = 64, huge_page = std::size_t{2} << 20;

}  // namespace

void prefer_huge_pages([[maybe_unused]] void* start, [[maybe_unused]] std::size_t bytes) {
#if defined(MADV_HUGEPAGE)
  if (bytes >= 2 * huge_page && std::align(huge_page, huge_page, start, bytes))
    madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

std::shared_ptr<void> allocate_bytes(std::size_t bytes) {
  const std::size_t alignment = bytes >= 2 * huge_page ? huge_page : cache_line;
  // The rest of a last huge page is cheaper to clear than its part in use is to fault in small pages.
  if (bytes >= 16 * huge_page) bytes += huge_page - bytes % huge_page;
  std::size_t room = bytes + alignment;
  const std::shared_ptr<void> block(std::malloc(room), std::free);
  void* start = block.get();
  if (!start) throw std::bad_alloc();
  std::align(alignment, bytes, start, room);
  prefer_huge_pages(start, bytes);
  return {block, start};
}

}  // namespace sepset
