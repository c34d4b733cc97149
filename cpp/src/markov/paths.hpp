#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "sampling/alias_row.hpp"
#include "sampling/random.hpp"
#include "sepset/network.hpp"
#include "support/job.hpp"

namespace sepset::markov {

/// Draws paths from the table of a network's variable 1, making an alias table for each row that one reaches.
/// Threads may share it.
class Paths {
 public:
  explicit Paths(const Network& step);
  Paths(const Paths&) = delete;
  ~Paths();

  /// Fills the path after its first state.
  void extend(std::vector<StateId>& path, sampling::Random& random, Job& job);

 private:
  const std::uint32_t* slots_of(std::size_t state, sampling::AliasRow& aliases);

  const double* transition_;
  // Indexed [state]; null until a path reaches it.
  std::vector<std::atomic<const std::uint32_t*>> slots_;
};

}  // namespace sepset::markov
