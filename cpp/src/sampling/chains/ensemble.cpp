#include "sampling/chains/ensemble.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "model/names.hpp"
#include "sampling/second_opinion.hpp"
#include "sepset/errors.hpp"
#include "support/machine.hpp"

namespace sepset::chains {
namespace {

using kernels::chain_lanes;

constexpr double never = std::numeric_limits<double>::infinity();
constexpr double converged_r_hat = 1.05;
// In shorter chains, R-hat says too little.
constexpr double least_converged_length = 16;
// However little time is left, the first group may take this much to start and burn in.
constexpr double grace_seconds = 0.25;
// On the way to a tolerance, each run is at most this many times as long as the one before.
constexpr double most_growth = 8, first_sweeps = 500;
// With no other limit, a tolerance that needs more kept sweeps than this is refused.
constexpr double most_samples = 1e11;

const ChainSampler& checked(const ChainMethod& method) {
  const ChainSampler& settings =
      std::visit([](const ChainSampler& own) -> const ChainSampler& { return own; }, method);
  const double burn_in = settings.burn_in;
  if (!(burn_in >= 0 && std::isfinite(burn_in)) || (burn_in > 1 && burn_in != std::floor(burn_in))) {
    throw QueryError("burn_in must be a number of sweeps or a share below 1, not " + show(burn_in));
  }
  if (settings.thin == 0) throw QueryError("thin must be at least 1, not 0");
  if (settings.chains && (*settings.chains == 0 || *settings.chains > max_chains)) {
    throw QueryError("chains must be from 1 to " + std::to_string(max_chains) + ", not " +
                     std::to_string(*settings.chains));
  }
  return settings;
}

const Network* proposal_of(const ChainMethod& method) {
  const auto* metropolis = std::get_if<MetropolisHastings>(&method);
  return metropolis && metropolis->proposal ? &*metropolis->proposal : nullptr;
}

double largest_error(const Answer& answer) {
  const std::vector<double>& errors = answer.standard_errors;
  return errors.empty() ? 0 : *std::max_element(errors.begin(), errors.end());
}

}  // namespace

Ensemble::Ensemble(const Network& network, const sampling::Question& question, const Evidence& evidence,
                   const ChainMethod& method, Job& job, Spread spread)
    : network_(network),
      question_(question),
      method_(method),
      settings_(checked(method)),
      rule_(settings_),
      evidence_(propagate_zeros(network, evidence)),
      job_(job),
      spread_(std::move(spread)),
      walkers_(job.threads()) {
  if (const Network* proposal = proposal_of(method)) {
    if (settings_.blocks)
      throw QueryError("blocks has no use with a proposal, which moves every variable at once");
    transition_ = independent_moves(network, question.variables, evidence, *proposal, job);
  } else {
    const bool metropolis = std::holds_alternative<MetropolisHastings>(method);
    transition_ = local_moves(network, question.variables, evidence_, settings_, metropolis, job);
  }
}

// More chains allow more threads, and longer chains forget their starts, so both grow as a square root.
Schedule Ensemble::plan(std::uint64_t samples) const {
  const double known =
      static_cast<double>(samples == std::numeric_limits<std::uint64_t>::max() ? default_samples : samples);
  std::uint64_t groups = 2;
  while (groups < 64 && static_cast<double>(groups * groups) * 20'000 < known) groups *= 2;
  return {sampling::choose_seed(settings_.seed), 0,
          std::min<std::uint64_t>(settings_.chains.value_or(groups * chain_lanes), samples), samples};
}

GroupResult Ensemble::run(const Schedule& schedule, std::size_t group, Deadlines deadlines, int worker) {
  if (group == 0) deadlines.last = std::max(deadlines.last, job_.elapsed() + grace_seconds);
  if (job_.elapsed() >= deadlines.last) return {Sums(question_.cell_count).numbers, {}};
  if (!walkers_[worker]) walkers_[worker] = transition_->walker();
  // Groups that run side by side keep pace, so the caller's own speaks for all.
  const auto report = [&](double fraction) {
    if (worker > 0) return;
    const std::size_t width = walkers_.size(), first = group / width * width;
    const double groups_done = static_cast<double>(first) +
                               fraction * static_cast<double>(std::min(width, schedule.groups() - first));
    const double done = groups_done / static_cast<double>(schedule.groups());
    const auto kept = static_cast<std::uint64_t>(done * 0.999 * static_cast<double>(schedule.samples));
    job_.set_progress(schedule.keep_samples ? done : rule_.progress(kept, job_.elapsed(), error_));
  };
  return run_group(network_, question_, settings_, schedule, group, deadlines, *walkers_[worker], report,
                   job_);
}

Sums Ensemble::run_all(const Schedule& schedule, double seconds, const Take& also) {
  Sums sums(question_.cell_count);
  const Take take = [&](const GroupResult& result) {
    sums.merge(result.sums);
    if (also) also(result);
  };
  if (spread_) return spread_(schedule, seconds, take), sums;
  // A thread holds two counts for each cell and lane, and two sums.
  const double thread_bytes =
      static_cast<double>(question_.cell_count) * (2 * chain_lanes + 6) * sizeof(double);
  std::size_t width = walkers_.size();
  if (thread_bytes > 1e7) {
    width = std::min(width, static_cast<std::size_t>(static_cast<double>(available_memory()) / thread_bytes));
    if (width == 0)
      throw TooExpensive(
          "counting so many cells in every chain needs more memory than is free; ask for fewer variables");
  }
  const double deadline = job_.elapsed() + seconds;
  for (std::size_t first = 0; first < schedule.groups(); first += width) {
    const std::size_t left = schedule.groups() - first, waves = (left - 1) / width + 1;
    const double wave_ends = job_.elapsed() + (deadline - job_.elapsed()) / static_cast<double>(waves);
    std::vector<GroupResult> results(std::min(width, left));
    job_.parallel_for(results.size(), [&](std::size_t i, int worker) {
      results[i] = run(schedule, first + i, {wave_ends, deadline}, worker);
    });
    std::for_each(results.begin(), results.end(), take);
  }
  return sums;
}

Answer Ensemble::summarise(const Sums& sums, const Schedule& schedule) const {
  if (sums.sweeps() == 0) {
    throw NoEstimate(
        "the " + show(rule_.seconds) + " seconds ended before any of the " + std::to_string(schedule.chains) +
        " chains was through its burn_in, so 0 sweeps were kept; allow more seconds, set a shorter "
        "burn_in or blocks=False, or try Importance()");
  }
  // A trap shows, if at all, as a distribution that never changed. In very short chains it does not show.
  std::vector<char> hidden;
  const auto add_distribution = [&](std::size_t cells, Span<const VariableId> variables) {
    bool frozen = !sums.shows_mixing();
    for (std::size_t cell = hidden.size(); cell < hidden.size() + cells; ++cell) frozen |= sums.always(cell);
    const auto may_trap = [&](VariableId variable) { return transition_->may_trap(variable); };
    hidden.resize(hidden.size() + cells, frozen && std::any_of(variables.begin(), variables.end(), may_trap));
  };
  if (question_.kind == sampling::Question::Kind::marginals) {
    for (const VariableId& variable : question_.variables)
      add_distribution(network_.state_count(variable), {&variable, 1});
  } else {
    add_distribution(question_.cell_count, question_.variables);
  }
  Answer answer = sums.estimate(question_.certain_cells(network_, evidence_), hidden);
  answer.variables = question_.variables;
  answer.log_evidence = std::numeric_limits<double>::quiet_NaN();
  Diagnostics& diagnostics = answer.diagnostics;
  diagnostics.method = std::holds_alternative<Gibbs>(method_) ? "Gibbs" : "MetropolisHastings";
  diagnostics.seed = schedule.seed;
  if (!std::holds_alternative<Gibbs>(method_)) diagnostics.acceptance_rate = sums.acceptance_rate();
  diagnostics.converged = *diagnostics.r_hat < converged_r_hat &&
                          *diagnostics.ess >= sampling::least_useful_ess &&
                          sums.sweeps() >= least_converged_length * sums.chains() &&
                          (rule_.tolerance == 0 || largest_error(answer) <= rule_.tolerance);
  return answer;
}

// A run that misses the tolerance only tells how long the next must be. That one starts afresh, so its
// burn-in is in proportion to it.
Answer Ensemble::estimate() {
  Schedule schedule = plan(rule_.samples);
  if (rule_.tolerance > 0)
    schedule.samples =
        std::min<std::uint64_t>(rule_.samples, schedule.chains * static_cast<std::uint64_t>(first_sweeps));
  Answer answer = summarise(run_all(schedule, rule_.seconds - job_.elapsed()), schedule);
  for (int stalls = 0; rule_.tolerance > 0 && !*answer.diagnostics.converged;) {
    const double error = error_ = largest_error(answer), samples = static_cast<double>(schedule.samples);
    const double wanted = 1.5 * std::pow(error / rule_.tolerance, 2), left = rule_.seconds - job_.elapsed();
    // Chains whose error does not fall are trapped, and no number of sweeps would help.
    if (schedule.samples == rule_.samples || left <= 0 || stalls == 3) break;
    if (!settings_.samples && !settings_.seconds && *answer.diagnostics.r_hat < converged_r_hat &&
        error * error * samples < 1e3 && samples * wanted > most_samples) {
      throw TooExpensive("a tolerance of " + show(rule_.tolerance) + " needs about " +
                         show(samples * wanted) + " sweeps; raise it, or set `samples` or `seconds` as well");
    }
    double growth = std::clamp(wanted, 2.0, most_growth);
    // If the run after this one would not end in time, this one takes all the time.
    if (wanted > most_growth && left < 4 * most_growth * job_.elapsed()) growth = wanted;
    schedule.samples = std::min(rule_.samples, static_cast<std::uint64_t>(std::min(samples * growth, 1e19)));
    ++schedule.stage;
    const Sums sums = run_all(schedule, left);
    if (sums.sweeps() < samples) break;
    answer = summarise(sums, schedule);
    stalls = largest_error(answer) > 0.9 * error ? stalls + 1 : 0;
  }
  // Local moves start from the beliefs of propagation, which so has nothing to add.
  const Span<const VariableId> all = network_.topological_order();
  const bool own_proposal = proposal_of(method_);
  if (own_proposal ||
      std::any_of(all.begin(), all.end(), [&](VariableId v) { return transition_->may_trap(v); }))
    sampling::seek_second_opinion(network_, question_, evidence_, 0, own_proposal, answer, job_);
  return answer;
}

Samples Ensemble::sample(std::size_t count) {
  Samples samples = sampling::blank_samples(network_.state_counts(), count);
  // Even no samples need evidence that is possible, and diagnostics.
  Schedule schedule = plan(std::max<std::size_t>(count, 1));
  schedule.keep_samples = count > 0;
  std::uint64_t chain = 0;
  const Sums sums = run_all(schedule, never, [&](const GroupResult& result) {
    const std::uint64_t first = schedule.first_sample(chain);
    const std::size_t bytes = (schedule.first_sample(chain += chain_lanes) - first) << samples.wide;
    for (VariableId variable = 0; count > 0 && variable < network_.size(); ++variable) {
      std::memcpy(samples.column(variable) + (first << samples.wide), &result.codes.at(variable * bytes),
                  bytes);
    }
  });
  samples.diagnostics = summarise(sums, schedule).diagnostics;
  samples.diagnostics.samples = count;
  return samples;
}

}  // namespace sepset::chains
