#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>

namespace sepset {

/// The cores that this process may use, within its affinity mask and its container's quota.
int usable_cores();

/// Random bits from the operating system.
std::uint64_t fresh_bits();

/// Returns once a file's content would survive a power cut. Throws std::system_error.
void flush_to_disk(const std::filesystem::path& file);

/// The bytes that this process may still allocate, within container and address-space limits.
std::size_t available_memory();

/// Asking the system for its free memory takes longer than a small query, so this many bytes are simply used.
inline constexpr std::size_t always_available = 16'000'000;

inline bool fits_in_memory(double bytes) {
  return bytes <= always_available || bytes <= static_cast<double>(available_memory());
}

/// A method's `memory` setting in bytes: half of what is available where none is set.
inline std::size_t memory_budget(std::optional<std::size_t> memory) {
  return memory ? *memory : available_memory() / 2;
}

}  // namespace sepset
