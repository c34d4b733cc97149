#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "sampling/alias_row.hpp"
#include "sampling/random.hpp"
#include "sepset/network.hpp"
#include "support/job.hpp"

namespace sepset::markov {

/// Draws paths from the table of a network's variable 1, making an alias table for each row that a long one
/// reaches. Threads may share it.
class Paths {
 public:
  explicit Paths(const Network& step);
  Paths(const Paths&) = delete;
  ~Paths();

  /// Fills the path, whose first state follows the distribution `start`.
  void draw(const double* start, std::vector<StateId>& path, sampling::Random& random, Job& job);

 private:
  void extend(std::vector<StateId>& path, std::size_t filled, sampling::Random& random, Job& job);
  const std::uint32_t* slots_of(std::size_t state, sampling::AliasRow& aliases);

  const double* transition_;
  // Indexed [state]; null until a path reaches it.
  std::vector<std::atomic<const std::uint32_t*>> slots_;
  // Indexed [state][run of next states]: their probability.
  std::vector<double> sums_;
};

}  // namespace sepset::markov
