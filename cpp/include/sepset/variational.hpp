#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sepset/control.hpp"
#include "sepset/evidence.hpp"
#include "sepset/network.hpp"
#include "sepset/results.hpp"

namespace sepset {

/// Loopy belief propagation on a residual schedule. Its `log_evidence` is the Bethe estimate.
/// On a polytree that and the marginals are exact.
struct LoopyBP {
  /// The share of the old message that an update keeps, in [0, 1). Unset: none, until progress stalls.
  std::optional<double> damping;
  /// It has converged once no message moves a belief by more than this.
  double tolerance = 1e-8;
  /// An iteration is as many updates as there are variables to update.
  std::uint64_t max_iterations = 1000;
};

/// Coordinate ascent on a product of marginals. Its `log_evidence` is a finite lower bound on ln P(e).
struct MeanField {
  /// It has converged once a sweep moves no probability by more than this.
  double tolerance = 1e-8;
  std::uint64_t max_iterations = 1000;
};

Posterior query(const Network& network, const Targets& targets, const Evidence& evidence,
                const LoopyBP& method, const Control& control = {});
Posterior query(const Network& network, const Targets& targets, const Evidence& evidence,
                const MeanField& method, const Control& control = {});

/// By the chain rule: one run for each joint state of the targets before the last, 65,536 at most.
Joint joint(const Network& network, const std::vector<VariableId>& targets, const Evidence& evidence,
            const LoopyBP& method, const Control& control = {});
Joint joint(const Network& network, const std::vector<VariableId>& targets, const Evidence& evidence,
            const MeanField& method, const Control& control = {});

/// By the chain rule: one run for each variable of the event. Throws NoEstimate if one does not converge.
double probability(const Network& network, const Evidence& event, const Evidence& evidence,
                   const LoopyBP& method, const Control& control = {});
double probability(const Network& network, const Evidence& event, const Evidence& evidence,
                   const MeanField& method, const Control& control = {});

}  // namespace sepset
