#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sepset {

/// Distinct names in the order of their adding, each found in constant time.
class NameList {
 public:
  const std::vector<std::string>& names() const { return names_; }
  std::size_t size() const { return names_.size(); }
  const std::string& operator[](std::size_t position) const { return names_[position]; }

  std::optional<std::int32_t> find(std::string_view name) const;
  /// False if the list has this name already.
  bool add(std::string_view name);

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::int32_t position = -1;
  };

  void place(Slot slot);

  std::vector<std::string> names_;
  // Linear probing, at most half full; empty while the list is short. With std::unordered_map's node for
  // each name, loading a large network waits mostly for the cache.
  std::vector<Slot> slots_;
};

}  // namespace sepset
