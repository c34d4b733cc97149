#include "model/name_list.hpp"

#include <utility>

namespace sepset {
namespace {

constexpr std::size_t most_for_linear_search = 8;

std::uint32_t hash_of(std::string_view name) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(name));
}

}  // namespace

std::optional<std::int32_t> NameList::find(std::string_view name) const {
  if (slots_.empty()) {
    for (std::size_t position = 0; position < size(); ++position) {
      if (names_[position] == name) return static_cast<std::int32_t>(position);
    }
    return std::nullopt;
  }
  const std::uint32_t hash = hash_of(name);
  for (std::size_t index = hash;; ++index) {
    const Slot slot = slots_[index & (slots_.size() - 1)];
    if (slot.position < 0) return std::nullopt;
    if (slot.hash == hash && names_[slot.position] == name) return slot.position;
  }
}

bool NameList::add(std::string_view name) {
  if (find(name)) return false;
  names_.emplace_back(name);
  if (size() <= most_for_linear_search) return true;
  const std::size_t first_unplaced = slots_.empty() ? 0 : size() - 1;
  if (2 * size() > slots_.size()) {
    for (const Slot slot : std::exchange(slots_, std::vector<Slot>(4 * (size() - 1)))) {
      if (slot.position >= 0) place(slot);
    }
  }
  for (std::size_t position = first_unplaced; position < size(); ++position)
    place({hash_of(names_[position]), static_cast<std::int32_t>(position)});
  return true;
}

void NameList::place(Slot slot) {
  std::size_t index = slot.hash;
  while (slots_[index & (slots_.size() - 1)].position >= 0) ++index;
  slots_[index & (slots_.size() - 1)] = slot;
}

}  // namespace sepset
