#pragma once

#include "exact/question.hpp"
#include "sampling/question.hpp"
#include "support/job.hpp"

namespace sepset::sampling {

/// Whether the exact engine would plan and run a question in about `seconds`, by counts and not by a clock.
bool is_exact_within(double seconds, const exact::Question& question, Job& job);

/// Samples say nothing of a mode that none of them reached: weights look even, and chains agree. So this
/// compares an estimate with the exact answer, where that costs little beside a run of `run_seconds`, or
/// else, if `or_propagation`, with loopy belief propagation. A gap that neither chance nor loops explain is a
/// share of the posterior that the samples missed. It widens every error that is not 0, lowers `ess` and
/// clears `converged`. No probability changes. `run_seconds` must come from counts and not from a clock.
void seek_second_opinion(const Network& network, const Question& question, const Evidence& evidence,
                         double run_seconds, bool or_propagation, Answer& answer, Job& job);

/// The probability of an event, for a caller that will see no error bar. Throws NoEstimate where many samples
/// are worth very few.
double bare_probability(const Answer& answer);

}  // namespace sepset::sampling
