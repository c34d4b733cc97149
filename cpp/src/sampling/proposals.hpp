#pragma once

#include <cstdint>
#include <string>
#include <variant>

#include "sampling/proposal_program.hpp"
#include "sepset/sampling.hpp"
#include "support/job.hpp"

namespace sepset::sampling {

/// Draws from the exact posterior.
struct ExactDraws : Sampler {
  Exact limits;
};

/// Everything that turns into a ParticleProgram.
using Proposal = std::variant<Rejection, LikelihoodWeighting, Importance, ExactDraws>;

/// Auto gives what it samples with where an exact answer does not fit.
Proposal to_proposal(const ParticleMethod& method);
const Sampler& settings_of(const Proposal& proposal);
std::string name_of(const Proposal& proposal);

/// A program whose particles cover the `wanted` variables, and are `independent` if that is asked for.
/// `planned` is the most particles that the whole run may draw. Under `seconds`, likelihood weighting
/// stands in for mini-buckets that are not ready in time, if it `may_hurry`. Otherwise the same arguments
/// give the same program in every process.
ProposalProgram make_program(const Network& network, Span<const VariableId> wanted, const Evidence& evidence,
                             const Proposal& proposal, std::uint64_t planned, bool independent, Job& job,
                             bool may_hurry = true);

}  // namespace sepset::sampling
