#pragma once

#include <cstddef>
#include <cstdint>

#include "sepset/network.hpp"
#include "sepset/samples.hpp"

namespace sepset::sampling {

/// Standard errors from fewer effective samples are too unsure to rely on.
inline constexpr double least_useful_ess = 100;

/// When a run ends: a Sampler's rules, checked, with the defaults filled in.
struct StoppingRule {
  /// Throws QueryError, naming the setting, for one that makes no sense.
  explicit StoppingRule(const Sampler& sampler);

  /// The largest value of the type where there is no limit.
  std::uint64_t samples;
  /// Infinite where there is no limit.
  double seconds;
  /// Zero where there is none.
  double tolerance;

  /// The fraction done, for progress reports; `error` is the largest standard error so far, or infinite.
  double progress(std::uint64_t drawn, double elapsed, double error) const;
};

/// Room for `count` samples of variables with these state counts, not yet written.
/// Throws TooExpensive if they cannot fit in memory.
Samples blank_samples(Span<const StateId> state_counts, std::size_t count, bool weighted = false);

}  // namespace sepset::sampling
