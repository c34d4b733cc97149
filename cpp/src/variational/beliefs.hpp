#pragma once

#include <cstdint>
#include <vector>

#include "factors/factor_graph.hpp"
#include "sepset/variational.hpp"
#include "support/job.hpp"

namespace sepset::variational {

/// What an iterative method makes of the core of a factor graph.
struct Beliefs {
  /// Indexed [variable][state].
  std::vector<double> marginals;
  double log_evidence = 0;
  std::uint64_t iterations = 0;
  bool converged = false;
};

/// Both throw ImpossibleEvidence where they prove it.
Beliefs fit(const factors::FactorGraph& graph, const LoopyBP& method, Job& job);
Beliefs fit(const factors::FactorGraph& graph, const MeanField& method, Job& job);

/// A joint state of the core that has positive probability, and high `marginals`. Throws ImpossibleEvidence
/// if there is none, and NoEstimate if a second or two of search leaves that open.
std::vector<StateId> possible_state(const factors::FactorGraph& graph, const std::vector<double>& marginals,
                                    Job& job);

/// A short run of belief propagation, to tell other methods where to start.
inline std::vector<double> rough_marginals(const factors::FactorGraph& graph, Job& job) {
  return fit(graph, LoopyBP{0.2, 1e-3, 20}, job).marginals;
}

}  // namespace sepset::variational
