#pragma once

#include <cstddef>

namespace sepset::kernels {

/// Asks for memory that will soon be written. It is static, so that each instruction set keeps its own copy.
[[gnu::always_inline]] static inline void prefetch([[maybe_unused]] const void* start,
                                                   [[maybe_unused]] std::size_t bytes) {
#if defined(__GNUC__)
  for (std::size_t end = 64; end <= bytes; end += 64)
    __builtin_prefetch(static_cast<const char*>(start) + end - 1, 1, 2);
#endif
}

}  // namespace sepset::kernels
