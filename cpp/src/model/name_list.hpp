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
  void reserve(std::size_t count);

 private:
  void index(std::size_t position);

  std::vector<std::string> names_;
  // Linear probing, at most half full; empty while the list is short. A slot is 0, or a position plus 1 in
  // the bits that number the slots and its name's hash in the rest. With std::unordered_map's node for each
  // name, loading a large network waits mostly for the cache.
  std::vector<std::uint32_t> slots_;
};

}  // namespace sepset
