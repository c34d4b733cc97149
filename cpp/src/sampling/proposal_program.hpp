#pragma once

#include "sampling/particle_program.hpp"

namespace sepset::sampling {

/// A program, and how much of the evidence its draws take into account.
struct ProposalProgram : ParticleProgram {
  enum Sight {
    /// Likelihood weighting, which sees no finding below a variable.
    above,
    /// The user's own proposal.
    unknown,
    /// Split mini-buckets, or likelihood weighting where that measures better.
    partial,
    /// Every particle that is kept is an exact draw.
    whole,
  } sight;
};

}  // namespace sepset::sampling
