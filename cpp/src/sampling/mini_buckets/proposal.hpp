#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

#include "sampling/proposal_program.hpp"
#include "support/job.hpp"

namespace sepset::sampling {

struct MiniBucketOptions {
  /// Bytes for the messages and the work on them.
  std::optional<std::size_t> memory;
  /// About how long the particles will take. Preparing takes at most a like time, counted in steps.
  double seconds = 1;
  /// On the job's clock, when tuning should stop in any case. A finite one makes the program unrepeatable.
  double deadline = std::numeric_limits<double>::infinity();
  /// Whether a block may be resampled on the way, which makes its particles depend on each other.
  bool resample = false;
  /// Accept no split bucket, so that the draws are exact.
  bool exact = false;
};

/// Importance sampling from weighted mini-buckets over the evidence and its ancestors; the other variables
/// with a duty are drawn forward. Gives nothing where the tables are too large to copy, or their entries too
/// far apart for doubles. Throws ImpossibleEvidence where the mini-buckets prove it.
std::optional<ProposalProgram> mini_bucket_program(const Network& network, const Evidence& evidence,
                                                   const std::vector<char>& duties,
                                                   const MiniBucketOptions& options, Job& job);

}  // namespace sepset::sampling
