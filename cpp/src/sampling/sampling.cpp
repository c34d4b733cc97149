#include "sepset/sampling.hpp"

#include <algorithm>
#include <numeric>

#include "model/targets.hpp"
#include "sampling/chains/ensemble.hpp"
#include "sampling/cpt_steps.hpp"
#include "sampling/draw.hpp"
#include "sampling/estimate.hpp"
#include "sampling/second_opinion.hpp"
#include "sepset/errors.hpp"

namespace sepset {
namespace {

using sampling::Question;

// The part of Auto's time that an exact attempt may take. A hopeless one is refused at once.
constexpr double exact_share = 0.5;
// Where the budget has bought nothing useful, Gibbs gets at least this share of it, even if that runs over.
constexpr double least_chain_share = 0.1;

// exactly(Exact) if the method is Auto and that fits its budget; otherwise sampled(Job). The job's
// clock starts before the attempt, so the sampler has the time that is left.
template <class Exactly, class Sampled>
auto answer(const ParticleMethod& method, const Control& control, Exactly exactly, Sampled sampled) {
  Job job(control);
  const sampling::StoppingRule checked(sampling::settings_of(sampling::to_proposal(method)));
  if (const auto* budget = std::get_if<Auto>(&method)) {
    try {
      return exactly(Exact{budget->memory, checked.seconds * exact_share});
    } catch (const TooExpensive&) {
      // An estimate it is, and the result says so.
    }
  }
  return sampled(job);
}

double total_error(const Answer& answer) {
  return std::accumulate(answer.standard_errors.begin(), answer.standard_errors.end(), 0.0);
}

// Where many findings share many causes, no proposal comes near the posterior, yet chains often mix well. So
// if importance sampling starts poorly, Auto gives the rest of its time to Gibbs, and keeps the smaller
// errors.
Answer best_estimate(const Network& network, const Question& question, const Evidence& evidence,
                     const ParticleMethod& method, Job& job, const sampling::Spread& spread = {}) {
  const sampling::Proposal proposal = sampling::to_proposal(method);
  if (!std::holds_alternative<Auto>(method) || question.cell_count == 0)
    return estimate(network, question, evidence, proposal, job, spread);
  const Sampler& settings = sampling::settings_of(proposal);
  std::optional<Answer> weighted;
  try {
    weighted = estimate(network, question, evidence, proposal, job, spread, true);
    if (*weighted->diagnostics.ess >= sampling::least_useful_ess) return *weighted;
  } catch (const NoEstimate&) {
    // Gibbs finds its start by search.
  }
  try {
    Gibbs gibbs;
    static_cast<Sampler&>(gibbs) = settings;
    const double spent = job.elapsed(), left = *settings.seconds - spent;
    gibbs.seconds = spent + std::max(left, least_chain_share * *settings.seconds);
    // On networks this dense, blocks take about as long to plan as the attempts so far, and without zeros a
    // chain reaches every state unaided.
    const Span<const VariableId> all = network.topological_order();
    const auto has_no_zero = [&](VariableId v) { return sampling::has_no_zero(network.cpt(v)); };
    if (left < spent / 4 || std::all_of(all.begin(), all.end(), has_no_zero)) gibbs.blocks.emplace();
    const ChainMethod chain = gibbs;
    Answer chained = chains::Ensemble(network, question, evidence, chain, job).estimate();
    if (!weighted || total_error(chained) < total_error(*weighted)) return chained;
  } catch (const NoEstimate&) {
    if (!weighted) throw;
  } catch (const TooExpensive&) {
    if (!weighted) throw;
  }
  return *weighted;
}

}  // namespace

Posterior query(const Network& network, const Targets& targets, const Evidence& evidence,
                const ParticleMethod& method, const Control& control) {
  return sampling::spread_query(network, targets, evidence, method, control, {});
}

Posterior sampling::spread_query(const Network& network, const Targets& targets, const Evidence& evidence,
                                 const ParticleMethod& method, const Control& control, const Spread& spread) {
  const auto exactly = [&](const Exact& exact) { return query(network, targets, evidence, exact, control); };
  return answer(method, control, exactly, [&](Job& job) {
    return Posterior{
        best_estimate(network, Question::marginals(network, targets), evidence, method, job, spread),
        blank_posterior(network, targets).offsets};
  });
}

Joint joint(const Network& network, const std::vector<VariableId>& targets, const Evidence& evidence,
            const ParticleMethod& method, const Control& control) {
  const auto exactly = [&](const Exact& exact) { return joint(network, targets, evidence, exact, control); };
  return answer(method, control, exactly, [&](Job& job) {
    return Joint{best_estimate(network, Question::joint(network, targets), evidence, method, job)};
  });
}

double probability(const Network& network, const Evidence& event, const Evidence& evidence,
                   const ParticleMethod& method, const Control& control) {
  const auto exactly = [&](const Exact& exact) {
    return probability(network, event, evidence, exact, control);
  };
  return answer(method, control, exactly, [&](Job& job) {
    return sampling::bare_probability(
        best_estimate(network, Question::of_event(network, event), evidence, method, job));
  });
}

Samples sample(const Network& network, std::size_t count, const Evidence& evidence,
               const ParticleMethod& method, const Control& control) {
  return sampling::spread_sample(network, count, evidence, method, control, {});
}

Samples sampling::spread_sample(const Network& network, std::size_t count, const Evidence& evidence,
                                const ParticleMethod& method, const Control& control, const Spread& spread) {
  const auto exactly = [&](const Exact& exact) {
    return sample(network, count, evidence, std::get<Auto>(method).seed, exact, control);
  };
  return answer(method, control, exactly,
                [&](Job& job) { return draw(network, count, evidence, to_proposal(method), job, spread); });
}

Samples sample(const Network& network, std::size_t count, const Evidence& evidence,
               std::optional<std::uint64_t> seed, const Exact& method, const Control& control) {
  Job job(control);
  return sampling::draw(network, count, evidence, sampling::ExactDraws{{{}, seed, {}, {}}, method}, job);
}

}  // namespace sepset
