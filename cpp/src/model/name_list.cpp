#include "model/name_list.hpp"

#include <algorithm>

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
  const std::uint32_t hash = hash_of(name), mask = static_cast<std::uint32_t>(slots_.size() - 1);
  for (std::uint32_t place = hash; slots_[place & mask] != 0; ++place) {
    const std::uint32_t slot = slots_[place & mask], position = (slot & mask) - 1;
    if ((slot ^ hash) <= mask && names_[position] == name) return static_cast<std::int32_t>(position);
  }
  return std::nullopt;
}

bool NameList::add(std::string_view name) {
  if (find(name)) return false;
  if (size() == names_.capacity()) reserve(std::max(2 * size(), most_for_linear_search));
  names_.emplace_back(name);
  if (!slots_.empty()) index(size() - 1);
  return true;
}

void NameList::reserve(std::size_t count) {
  names_.reserve(count);
  if (names_.capacity() <= most_for_linear_search) return;
  std::size_t slots = 1;
  while (slots < 2 * names_.capacity()) slots *= 2;
  slots_.assign(slots, 0);
  for (std::size_t position = 0; position < size(); ++position) index(position);
}

void NameList::index(std::size_t position) {
  const std::uint32_t hash = hash_of(names_[position]), mask = static_cast<std::uint32_t>(slots_.size() - 1);
  std::uint32_t place = hash;
  while (slots_[place & mask] != 0) ++place;
  slots_[place & mask] = (hash & ~mask) | static_cast<std::uint32_t>(position + 1);
}

}  // namespace sepset
