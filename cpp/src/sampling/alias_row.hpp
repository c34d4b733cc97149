#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace sepset::sampling {

/// Tables for drawing hold probabilities as whole numbers of levels, in 16 bits.
inline constexpr double levels = 65536;
inline std::uint16_t rounded(double probability) {
  return static_cast<std::uint16_t>(std::min(probability * levels, levels - 1));
}

/// Walker's method for distributions over some number of states. The high half of 32 random bits chooses a
/// slot, which gives its own number if the low half is below its threshold, and its alias if that is above.
class AliasRow {
 public:
  explicit AliasRow(std::size_t states);

  unsigned slot_bits() const { return slot_bits_; }
  std::size_t slot_count() const { return std::size_t{1} << slot_bits_; }

  /// Writes each slot as alias << 16 | threshold.
  void write(const double* distribution, std::uint32_t* slots);
  /// The state for bits that equal their slot's threshold, given a uniform `fraction` of one level.
  std::uint16_t settle(const double* distribution, std::uint32_t bits, double fraction);

 private:
  void build(const double* distribution);

  std::size_t states_;
  unsigned slot_bits_ = 0;
  // Slot i gives i with probability own_[i], and otherwise alias_[i].
  std::vector<double> own_;
  std::vector<std::uint16_t> alias_, waiting_;
};

}  // namespace sepset::sampling
