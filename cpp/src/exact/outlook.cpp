// Costs are in nanoseconds.
#include "exact/outlook.hpp"

#include <algorithm>
#include <atomic>

#include "exact/program.hpp"

namespace sepset::exact {
namespace {

constexpr double planning_at_all = 20000, planning_a_factor = 1200, scanning_an_entry = 0.6;
constexpr double running_a_factor = 70, running_an_entry = 1;

// From a sample of a large table: reading all of it could take longer than the query.
double share_of_zeros(const Cpt& cpt) {
  if (cpt.kind == Cpt::Kind::deterministic) return 1 - 1.0 / cpt.state_count;
  if (cpt.kind != Cpt::Kind::table) return 0;
  constexpr std::uint64_t most_read = 128, golden_ratio = 0x9e3779b9;
  const std::uint64_t entries = cpt.rows * cpt.state_count, read = std::min(entries, most_read);
  int zeros = 0;
  for (std::uint64_t i = 0; i < read; ++i)
    zeros += cpt.values[entries == read ? i : (i * golden_ratio & 0xffffffff) * entries >> 32] == 0;
  return zeros / static_cast<double>(read);
}

// What it takes to answer any question with every variable weighted.
struct WholeNetwork {
  explicit WholeNetwork(const Network& network) {
    const std::vector<std::uint8_t> parts(network.size(),
                                          Pattern::relevant | Pattern::target | Pattern::weighted);
    marginals = {Task::marginals, parts}, explanation = {Task::explanation, parts};
    for (VariableId v = 0; v < network.size(); ++v) {
      const Cpt& cpt = network.cpt(v);
      entries += static_cast<double>(cpt.rows) * cpt.state_count;
      sparsity += share_of_zeros(cpt);
      has_noisy_max |= cpt.kind == Cpt::Kind::noisy_max;
    }
    sparsity /= std::max(network.size(), 1);
  }

  bool runs_within(double limit, const Network& network, Job& job) {
    if (running_a_factor * network.size() + running_an_entry * entries > limit) return false;
    if (running.load() == 0) {
      Reduced reduced =
          reduce(network, {Task::marginals, std::vector<std::uint8_t>(network.size(), Pattern::relevant)});
      // A search usually finds an order this much better than the quick one.
      constexpr double improvement = 0.6;
      running = running_a_factor * static_cast<double>(reduced.problem.factors.size()) +
                running_an_entry * improvement * Shape(reduced.problem, job).elimination.size;
    }
    return running <= limit;
  }

  Pattern marginals, explanation;
  // `sparsity` is the mean over the variables of the share of zeros in their tables.
  double entries = 0, sparsity = 0;
  bool has_noisy_max = false;
  std::atomic<double> running{0};
};

double planning_cost(const Problem& problem) {
  double entries = 0;
  for (const Factor& factor : problem.factors) {
    double size = 1;
    for (const Axis& axis : problem.axes_of(factor)) {
      size *= problem.variables[axis.variable].is_fixed() ? 1 : problem.variables[axis.variable].state_count;
    }
    entries += size;
  }
  return planning_a_factor * static_cast<double>(problem.factors.size()) + scanning_an_entry * entries;
}

}  // namespace

Outlook::Outlook(const Question& question, Job& job) : network_(question.network) {
  const VariableId variables = network_.size();
  VariableId relevant = 0, observed = 0, covered = 0;
  for (int part : question.pattern.parts) {
    relevant += part & Pattern::relevant;
    observed += (part & Pattern::observed) != 0;
    covered += (part & (Pattern::target | Pattern::observed)) != 0;
  }
  double planning = planning_at_all + planning_a_factor * relevant;
  if (planning < running_a_factor * variables) return;

  WholeNetwork& whole = network_.derived<WholeNetwork>();
  const bool has_much_evidence = 20.0 * observed >= relevant;
  // Zeros and evidence together fix many variables, and those need no planning.
  const double sparsity = has_much_evidence ? whole.sparsity : 0;
  planning = planning * (1 - 0.6 * sparsity) + scanning_an_entry * whole.entries * relevant / variables;
  // Where little is pruned or observed, a plan of its own runs about as long as the network's.
  if (!has_much_evidence && relevant == variables) planning *= 2;

  const Task task = question.pattern.task;
  const bool explains_all = task == Task::explanation && covered == variables && !whole.has_noisy_max;
  const bool zeros_help = sparsity > 0.25 && 2 * relevant > variables;
  if (!(task == Task::marginals || explains_all || zeros_help)) return;
  if (!whole.runs_within(planning, network_, job)) {
    simplifies_ = zeros_help;
  } else if (task == Task::marginals || explains_all) {
    whole_pattern_ = explains_all ? &whole.explanation : &whole.marginals;
  }
}

// Without zeros, only rewriting and division can gain, and they start from longer runs.
bool Outlook::favours_simplifying(const Problem& problem, double clique_size) const {
  const double running = running_an_entry * clique_size,
               planning = planning_a_factor * static_cast<double>(problem.factors.size());
  if (running <= 2 * planning || running <= 2 * planning_cost(problem)) return false;
  return running > 25 * planning || network_.derived<WholeNetwork>().sparsity > 0;
}

// One case alone costs its planning and a smaller run; in the lanes an entry costs about half as much.
bool favours_lanes(const Problem& problem, double clique_size) {
  return running_an_entry * clique_size <= 8 * planning_cost(problem);
}

}  // namespace sepset::exact
