#include "sampling/alias_row.hpp"

namespace sepset::sampling {

AliasRow::AliasRow(std::size_t states) : states_(states) {
  while (slot_count() < states) ++slot_bits_;
}

void AliasRow::build(const double* distribution) {
  const std::size_t slots = slot_count();
  own_.assign(slots, 0), alias_.resize(slots), waiting_.resize(slots);
  // The light slots wait in [0, light), and the heavy ones in [heavy, slots).
  std::size_t light = 0, heavy = slots;
  for (std::size_t slot = 0; slot < slots; ++slot) {
    if (slot < states_) own_[slot] = distribution[slot] * static_cast<double>(slots);
    waiting_[light] = waiting_[heavy - 1] = alias_[slot] = static_cast<std::uint16_t>(slot);
    light += own_[slot] < 1, heavy -= own_[slot] >= 1;
  }
  for (; light > 0 && heavy < slots; ++heavy) {
    const std::uint16_t giver = waiting_[heavy];
    double left = own_[giver];
    while (light > 0 && left >= 1) {
      const std::uint16_t taker = waiting_[--light];
      alias_[taker] = giver;
      left -= 1 - own_[taker];
    }
    own_[giver] = left;
    if (left < 1) waiting_[light++] = giver;
  }
  // Rounding may leave a slot without a partner; this alias is a possible state even then.
  const auto likeliest =
      light > 0 ? std::max_element(distribution, distribution + states_) - distribution : 0;
  while (light > 0) alias_[waiting_[--light]] = static_cast<std::uint16_t>(likeliest);
}

void AliasRow::write(const double* distribution, std::uint32_t* slots) {
  build(distribution);
  for (std::size_t slot = 0; slot < own_.size(); ++slot)
    slots[slot] = std::uint32_t{alias_[slot]} << 16 | rounded(own_[slot]);
}

std::uint16_t AliasRow::settle(const double* distribution, std::uint32_t bits, double fraction) {
  build(distribution);
  const std::size_t slot = (bits >> 16) % slot_count();
  return fraction < own_[slot] * levels - (bits & 0xffff) ? static_cast<std::uint16_t>(slot) : alias_[slot];
}

}  // namespace sepset::sampling
