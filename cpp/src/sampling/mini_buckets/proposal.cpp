#include "sampling/mini_buckets/proposal.hpp"

#include <algorithm>
#include <cmath>

#include "exact/query_plan.hpp"
#include "sampling/cpt_steps.hpp"
#include "sampling/mini_buckets/bucket_steps.hpp"
#include "sampling/resampling.hpp"
#include "sepset/errors.hpp"
#include "support/machine.hpp"

namespace sepset::sampling {
namespace {

// The shares of the time that go to the elimination order and to the messages, and what an entry of a message
// costs over all passes.
constexpr double order_share = 0.15, message_share = 0.3, seconds_per_entry = 150e-9;
// With no split there is one pass, so this many times the entries take no longer.
constexpr double unsplit_allowance = 20;
constexpr double most_copied_entries = 1 << 24, most_message_entries = 1 << 26;

double factor_entries(const exact::Problem& problem) {
  double entries = 0;
  for (const exact::Factor& factor : problem.factors) {
    double size = 1;
    for (const exact::Axis& axis : problem.axes_of(factor))
      size *= problem.variables[axis.variable].state_count;
    entries += size;
  }
  return entries;
}

// The problem's variables that have a choice of states, numbered in the order of elimination.
struct Ranking {
  // Indexed by the problem's variable; -1 for one that has a single state.
  std::vector<VariableId> rank;
  // Indexed by rank.
  std::vector<StateId> state_counts;

  Ranking(exact::Problem& problem, const MiniBucketOptions& options, Job& job)
      : rank(problem.variables.size(), -1) {
    exact::Shape shape(problem, job);
    const graph::SearchBudget budget{3, order_share * options.seconds * 1e9,
                                     std::max(0.0, options.deadline - job.elapsed()) / 2};
    for (VariableId variable :
         graph::improve_order(shape.graph, std::move(shape.elimination), budget, job).order) {
      if (shape.graph.state_counts[variable] == 1) continue;
      rank[variable] = static_cast<VariableId>(state_counts.size());
      state_counts.push_back(shape.graph.state_counts[variable]);
    }
  }
};

// A pilot flatters likelihood weighting, whose weights have no useful bound, so it must win clearly. It has
// missed a mode if the buckets find far more weight.
bool measures_better(const ParticleProgram& weighting, const ParticleProgram& buckets) {
  const Pilot theirs = run_pilot(buckets);
  if (theirs.ess > 0.05 * block_size) return false;
  const Pilot ours = run_pilot(weighting);
  if (theirs.ess == 0) return ours.ess > 0;
  return ours.ess > std::max(16.0, 4 * theirs.ess) && ours.log_weight > theirs.log_weight - 3;
}

ParticleProgram write_program(const Network& network, const exact::Question& question,
                              const std::vector<char>& duties, const exact::Recovery& recovery,
                              const Ranking& ranking, const Messages& messages, bool resample, Job& job) {
  const auto covered = [&](VariableId variable) { return question.pattern.parts[variable] != 0; };
  ParticleProgram program;
  program.column_count = network.size();
  // A ranked variable borrows the column of the last of the network's variables that it determines.
  std::vector<ColumnId> columns(ranking.state_counts.size(), -1);
  for (VariableId variable = 0; variable < network.size(); ++variable) {
    if (covered(variable) && ranking.rank[recovery.images[variable]] >= 0)
      columns[ranking.rank[recovery.images[variable]]] = variable;
  }
  for (ColumnId& column : columns) {
    if (column < 0) column = static_cast<ColumnId>(program.column_count++);
  }
  add_bucket_steps(messages, columns, resample, program, job);

  CptSteps steps(network, program);
  for (VariableId variable = 0; variable < network.size(); ++variable) {
    if (!covered(variable)) continue;
    const VariableId image = ranking.rank[recovery.images[variable]];
    const auto states = recovery.states.begin() + recovery.first_state[variable];
    if (image < 0) {
      steps.fix(variable, *states);
    } else {
      const TableIndex row{0, {{static_cast<std::uint32_t>(columns[image]), 1}}};
      program.steps.push_back(
          outcome_step(variable, std::vector<Code>(states, states + ranking.state_counts[image]), row));
    }
  }
  for (VariableId variable : network.topological_order()) {
    if (duties[variable] == drawn && !covered(variable)) steps.draw(variable);
  }
  return program;
}

}  // namespace

std::optional<ProposalProgram> mini_bucket_program(const Network& network, const Evidence& evidence,
                                                   const std::vector<char>& duties,
                                                   const MiniBucketOptions& options, Job& job) {
  const exact::Question question(network, exact::Task::draws, {}, evidence);
  exact::Simplified simplified = exact::simplify_question(question, job);
  exact::Problem& problem = simplified.problem;
  const double copied = factor_entries(problem);
  const double room =
      static_cast<double>(memory_budget(options.memory)) / sizeof(double) - (options.exact ? copied : 0);
  if (copied > most_copied_entries || room < 0) return std::nullopt;
  const Ranking ranking(problem, options, job);
  const double timely = message_share * options.seconds / seconds_per_entry;

  try {
    std::vector<Potential> factors;
    std::vector<Scope> scopes;
    for (const exact::Factor& factor : problem.factors)
      scopes.push_back(factors.emplace_back(to_potential(problem, factor, ranking.rank)).scope);
    const auto within = [&](double entries) {
      return partition_within(scopes, ranking.state_counts, std::min({room, entries, most_message_entries}),
                              job);
    };
    Partition partition = within(unsplit_allowance * timely);
    if (options.exact && (partition.splits() > 0 || partition.entries > room)) return std::nullopt;
    if (partition.splits() > 0 && partition.entries > timely) partition = within(timely);
    const auto messages =
        std::make_shared<Messages>(std::move(partition), std::move(factors), ranking.state_counts, job);
    if (std::isinf(messages->log_bound())) throw ImpossibleEvidence();
    messages->tighten(message_share * options.seconds, options.deadline, job);
    ParticleProgram program = write_program(network, question, duties, simplified.recovery, ranking,
                                            *messages, options.resample, job);
    program.kept_alive.push_back(messages);
    program.setup_seconds = std::min(seconds_per_entry * messages->partition().entries, options.seconds / 4);
    if (messages->partition().splits() == 0)
      return ProposalProgram{std::move(program), ProposalProgram::whole};
    ParticleProgram weighting = weighting_program(network, evidence, duties);
    return ProposalProgram{std::move(measures_better(weighting, program) ? weighting : program),
                           ProposalProgram::partial};
  } catch (const RangeLost&) {
    return std::nullopt;
  }
}

}  // namespace sepset::sampling
