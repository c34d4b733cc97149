#include "sampling/proposals.hpp"

#include <algorithm>
#include <cmath>

#include "exact/query_plan.hpp"
#include "model/targets.hpp"
#include "sampling/deadline.hpp"
#include "sampling/exact_draws.hpp"
#include "sampling/given_proposal.hpp"
#include "sampling/mini_buckets/proposal.hpp"
#include "sampling/sampler.hpp"
#include "sampling/second_opinion.hpp"
#include "sepset/errors.hpp"

namespace sepset::sampling {
namespace {

// A proposal gets about as much time as its particles will take, within these bounds.
constexpr double seconds_per_value = 1e-9, least_seconds = 0.5, most_seconds = 30;
// Error bars of resampled particles come from the spread between blocks, which takes this many.
constexpr std::uint64_t least_resampled_blocks = 32;
// A proposal may take this share of the time that is left, or until the job is this old.
constexpr double preparing_share = 0.75, least_preparing_seconds = 0.1;
// Up to this many particles do not repay tables made for drawing. The exact engine draws them from its own,
// and serves Importance too if that takes no more than these seconds.
constexpr double few_particles = block_size, brief_seconds = 0.05;

// Buckets that need no split give exact draws in SIMD lanes. The exact engine is slower, but fits any memory.
ProposalProgram posterior_program(const Network& network, const Evidence& evidence,
                                  const std::vector<char>& duties, const Exact& limits,
                                  MiniBucketOptions options, bool few, Job& job) {
  job.set_time_limit(exact::Limits(limits).options.time_limit);
  options.memory = limits.memory;
  options.seconds = std::min(options.seconds, limits.time_limit / 4);
  options.exact = true;
  if (auto program = few ? std::nullopt : mini_bucket_program(network, evidence, duties, options, job))
    return std::move(*program);
  return {exact_draws_program(network, evidence, limits, job), ProposalProgram::whole};
}

}  // namespace

Proposal to_proposal(const ParticleMethod& method) {
  if (const auto* rejection = std::get_if<Rejection>(&method)) return *rejection;
  if (const auto* weighting = std::get_if<LikelihoodWeighting>(&method)) return *weighting;
  if (const auto* importance = std::get_if<Importance>(&method)) return *importance;
  const Auto& budget = std::get<Auto>(method);
  return Importance{{{}, budget.seed, budget.seconds, {}}, {}, budget.memory};
}

const Sampler& settings_of(const Proposal& proposal) {
  return std::visit([](const Sampler& settings) -> const Sampler& { return settings; }, proposal);
}

std::string name_of(const Proposal& proposal) {
  constexpr const char* names[] = {"Rejection", "LikelihoodWeighting", "Importance", "Exact"};
  return names[proposal.index()];
}

ProposalProgram make_program(const Network& network, Span<const VariableId> wanted, const Evidence& evidence,
                             const Proposal& proposal, std::uint64_t planned, bool independent, Job& job,
                             bool may_hurry) {
  evidence.by_variable(network);
  const std::vector<char> duties = relevant_variables(network, wanted, evidence);
  const auto weighting = [&] {
    return ProposalProgram{weighting_program(network, evidence, duties),
                           evidence.empty() ? ProposalProgram::whole : ProposalProgram::above};
  };
  if (std::holds_alternative<Rejection>(proposal))
    return {rejection_program(network, evidence, duties), ProposalProgram::whole};
  const auto* importance = std::get_if<Importance>(&proposal);
  if (importance && importance->proposal)
    return {given_proposal_program(network, wanted, evidence, *importance, job), ProposalProgram::unknown};
  if (evidence.empty() || std::holds_alternative<LikelihoodWeighting>(proposal)) return weighting();

  const StoppingRule rule(settings_of(proposal));
  // An error of `tolerance` at probability one half takes 1 / (4 tolerance^2) effective samples.
  const double particles =
      std::min(static_cast<double>(planned), rule.tolerance > 0 ? std::pow(rule.tolerance, -2) : HUGE_VAL);
  MiniBucketOptions options;
  options.seconds = std::clamp(particles * network.size() * seconds_per_value, least_seconds, most_seconds);
  const bool few = particles <= few_particles;
  if (!importance)
    return posterior_program(network, evidence, duties, std::get<ExactDraws>(proposal).limits, options, few,
                             job);

  const double now = job.elapsed();
  options.memory = importance->memory;
  options.seconds = std::min(options.seconds, rule.seconds / 2);
  options.deadline = (now + rule.seconds) / 2;
  options.resample = !independent && planned >= least_resampled_blocks * block_size;
  const double too_late = std::max(least_preparing_seconds, now + preparing_share * (rule.seconds - now));
  std::optional<ProposalProgram> program;
  const auto draw_exactly_within = [&](double seconds) {
    if (is_exact_within(seconds, {network, exact::Task::draws, {}, evidence}, job))
      program = {exact_draws_program(network, evidence, Exact{options.memory}, job), ProposalProgram::whole};
  };
  attempt_until(may_hurry ? too_late : HUGE_VAL, job, [&] {
    if (few && !options.memory) draw_exactly_within(std::min(brief_seconds, options.seconds));
    if (!program) program = mini_bucket_program(network, evidence, duties, options, job);
    // The exact engine copies no table, and has no limit of range.
    if (!program) draw_exactly_within(options.seconds);
  });
  return program ? std::move(*program) : weighting();
}

}  // namespace sepset::sampling
