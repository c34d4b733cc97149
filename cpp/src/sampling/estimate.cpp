#include "sampling/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/names.hpp"
#include "sampling/second_opinion.hpp"
#include "sampling/tally.hpp"
#include "sepset/errors.hpp"

namespace sepset::sampling {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();
constexpr double task_seconds = 0.25;

// The tallies of a share's chunks.
class Tallies {
 public:
  Tallies(const ParticleProgram& program, const Question& question, const Share& share, Job& job)
      : run(program, share, job,
            question.kind == Question::Kind::joint && !program.resamples ? question.cell_count : 0),
        blank(question, program.resamples, program.log_scale),
        slot_bytes_(question.cell_count * 4 * sizeof(double)) {}

  // Shows each to `take` in order, until that returns false.
  void each(double deadline, const std::function<bool(const Tally&)>& take) {
    std::vector<Tally> slots(run.slot_count(slot_bytes_), blank);
    const auto produce = [&](std::uint64_t first, std::size_t slot, int worker) {
      Tally& tally = slots[slot];
      tally.clear();
      run.draw_chunk(first, worker,
                     [&](Block& block, std::uint64_t, std::size_t count) { tally.add(block, count); });
      tally.close_group();
    };
    run.in_order(slots.size(), deadline, produce, [&](std::size_t slot) { return take(slots[slot]); });
  }

  // The estimate is looked at four times in each doubling of the work, at counts that no thread or task
  // changes.
  bool is_checkpoint(std::uint64_t drawn) const {
    std::uint64_t chunks = drawn / run.chunk_size();
    while (chunks >= 8 && chunks % 2 == 0) chunks /= 2;
    return drawn % run.chunk_size() == 0 && chunks < 8;
  }

  ParticleRun run;
  const Tally blank;

 private:
  std::size_t slot_bytes_;
};

// With no probability asked for, `tolerance` applies to ln P(e).
double largest_error(const Answer& answer) {
  const std::vector<double>& errors = answer.standard_errors;
  return errors.empty() ? *answer.diagnostics.log_evidence_stderr
                        : *std::max_element(errors.begin(), errors.end());
}

// Where a run is spread, every process must build the same kind of program, or their tallies would not fit.
ProposalProgram program_for(const Network& network, const Question& question, const Evidence& evidence,
                            const Proposal& proposal, bool is_spread, Job& job) {
  // A large joint table would cost more to clear for each block than resampling gains.
  const bool independent = question.kind == Question::Kind::joint && question.cell_count > 64 * block_size;
  return make_program(network, question.variables, evidence, proposal,
                      StoppingRule(settings_of(proposal)).samples, independent, job, !is_spread);
}

// Until there are enough of them, resampled blocks count as one sample each. If they weigh alike, that will
// pass.
bool is_promising(const ParticleProgram& program, std::uint64_t drawn, double ess) {
  const auto blocks = static_cast<double>(drawn / block_size);
  return program.resamples && blocks >= 3 && ess >= blocks / 2;
}

// Likelihood weighting can miss nothing beyond its errors if no weight could be much above the usual ones.
bool has_bounded_weights(const Network& network, const Evidence& evidence, const Answer& answer) {
  double log_largest = 0;
  for (const Finding& finding : evidence.findings()) {
    const Cpt& cpt = network.cpt(finding.variable);
    double largest = 0;
    for (double weight : finding.likelihood) largest = std::max(largest, weight);
    for (std::size_t row = 0; finding.is_hard() && row < cpt.rows; ++row)
      largest = std::max(largest, cpt.kind == Cpt::Kind::table ? cpt.row(row)[finding.state] : 1);
    log_largest += largest > 0 ? std::log(largest) : 0;
  }
  // The weight of one effective sample.
  const double log_usual = answer.log_evidence + std::log(static_cast<double>(*answer.diagnostics.samples) /
                                                          *answer.diagnostics.ess);
  return log_largest < log_usual + 1;
}

}  // namespace

Answer estimate(const Network& network, const Question& question, const Evidence& evidence,
                const Proposal& proposal, Job& job, const Spread& spread, bool on_trial) {
  const Sampler& settings = settings_of(proposal);
  const StoppingRule rule(settings);
  const ProposalProgram program = program_for(network, question, evidence, proposal, bool(spread), job);
  const Share share{choose_seed(settings.seed), 0, rule.samples};
  const bool open_ended = settings.tolerance && !settings.samples && !settings.seconds;
  Tallies tallies(program, question, share, job);
  Tally total = tallies.blank;
  double error = never, review = on_trial ? 0.75 * job.elapsed() + 0.25 * rule.seconds : never;

  const auto take = [&](const Tally& part) {
    total.merge(part);
    if (review < never && job.elapsed() > review) {
      const double ess = total.kept() == 0 ? 0 : *total.estimate().diagnostics.ess;
      if (ess >= least_useful_ess) {
        review = never;
      } else if (!is_promising(program, total.drawn(), ess)) {
        return false;
      }
    }
    const auto drawn = static_cast<double>(total.drawn());
    if (rule.tolerance > 0 && tallies.is_checkpoint(total.drawn())) {
      if (total.kept() == 0) return !open_ended || drawn < most_fruitless_particles(program);
      const Answer so_far = total.estimate();
      error = largest_error(so_far);
      if (error <= rule.tolerance && *so_far.diagnostics.ess >= least_useful_ess) return false;
      const double needed =
          drawn * std::max(std::pow(error / rule.tolerance, 2), least_useful_ess / *so_far.diagnostics.ess);
      if (open_ended && drawn >= most_fruitless_particles(program) && needed > most_particles(program)) {
        throw NoEstimate("after " + std::to_string(total.drawn()) +
                         " particles the largest standard error is " + show(error) + ", and a tolerance of " +
                         show(rule.tolerance) + " would take about " + show(needed) +
                         ". Try a wider tolerance, Auto(), or set samples or seconds as well");
      }
    }
    job.set_progress(rule.progress(total.drawn(), job.elapsed(), error));
    return true;
  };
  if (spread) {
    Tally part = tallies.blank;
    spread(share, tallies.run.task_size(std::min(task_seconds, rule.seconds / 16)),
           [&](std::string_view bytes) {
             job.poll();
             part.read(bytes);
             return take(part) && job.elapsed() < rule.seconds;
           });
  } else {
    tallies.each(rule.seconds, take);
  }
  if (total.kept() == 0 && on_trial) throw NoEstimate("no particle agrees with the evidence");
  if (total.kept() == 0) give_up(network, evidence, name_of(proposal), total.drawn(), job);

  Answer answer = total.estimate();
  answer.variables = question.variables;

  Diagnostics& diagnostics = answer.diagnostics;
  diagnostics.method = name_of(proposal);
  diagnostics.seed = share.seed;

  if (program.rejects)
    diagnostics.acceptance_rate = static_cast<double>(total.kept()) / static_cast<double>(total.drawn());
  const std::vector<char> certain = question.certain_cells(network, evidence);
  for (std::size_t cell = 0; cell < certain.size(); ++cell) {
    if (!certain[cell]) continue;
    answer.probabilities[cell] = std::round(answer.probabilities[cell]);
    answer.standard_errors[cell] = 0;
  }
  if (settings.tolerance) diagnostics.converged = largest_error(answer) <= rule.tolerance;
  const bool failed_trial = on_trial && *diagnostics.ess < least_useful_ess;
  if (!failed_trial && program.sight != ProposalProgram::whole &&
      !(program.sight == ProposalProgram::above && has_bounded_weights(network, evidence, answer))) {
    const double run_seconds = static_cast<double>(total.drawn()) * seconds_per_particle(program);
    seek_second_opinion(network, question, evidence, run_seconds, program.sight != ProposalProgram::partial,
                        answer, job);
  }
  if (evidence.empty()) answer.log_evidence = 0, diagnostics.log_evidence_stderr = 0;
  return answer;
}

std::vector<std::string> estimate_share(const Network& network, const Question& question,
                                        const Evidence& evidence, const Proposal& proposal,
                                        const Share& share, Job& job) {
  const ParticleProgram program = program_for(network, question, evidence, proposal, true, job);
  Tallies tallies(program, question, share, job);
  Tally part = tallies.blank;
  std::vector<std::string> parts;
  std::uint64_t reached = share.first;
  tallies.each(never, [&](const Tally& chunk) {
    part.merge(chunk);
    reached += chunk.drawn();
    if (reached == share.last || (settings_of(proposal).tolerance && tallies.is_checkpoint(reached))) {
      parts.push_back(part.to_bytes());
      part.clear();
    }
    return true;
  });
  return parts;
}

}  // namespace sepset::sampling
