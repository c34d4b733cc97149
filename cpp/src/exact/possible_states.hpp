#pragma once

#include <cstdint>
#include <vector>

#include "exact/problem.hpp"
#include "sepset/network.hpp"
#include "support/job.hpp"

namespace sepset::exact {

/// Variable v's states are states[first[v]] ... states[first[v + 1] - 1], in rising order.
struct StateLists {
  std::vector<std::uint32_t> first;
  std::vector<StateId> states;

  Span<const StateId> of(VariableId v) const { return {&states[first[v]], first[v + 1] - first[v]}; }
};

/// Arc consistency: a state stays only while every factor has a non-zero entry with it. The factors are as
/// Problem's functions add them, and none is an input. `given` holds the state of each given variable,
/// indexed by variable. Throws ImpossibleEvidence if no state is left.
StateLists possible_states(const Problem& problem, Span<const StateId> given, Job& job);

/// Where the zeros of a network's tables lie, so that possible_states need not read the tables.
class ZeroIndex {
 public:
  explicit ZeroIndex(const Network& network);

  /// Tells the factor of a variable's table what is known of it.
  void describe(VariableId variable, Factor& factor) const {
    factor.positive = starts_[variable] == no_zero;
    if (starts_[variable] >= 0) factor.row_masks = &masks_[starts_[variable]];
  }

 private:
  static constexpr std::int32_t no_zero = -1, not_indexed = -2;

  std::vector<std::int32_t> starts_;
  std::vector<std::uint64_t> masks_;
};

}  // namespace sepset::exact
