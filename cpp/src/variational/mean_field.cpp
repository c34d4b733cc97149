#include <algorithm>
#include <cmath>

#include "variational/beliefs.hpp"
#include "variational/expected_log.hpp"

namespace sepset::variational {
namespace {

using factors::FactorGraph;

class Ascent {
 public:
  Ascent(const FactorGraph& graph, const MeanField& method, Job& job)
      : graph_(graph), method_(method), job_(job), term_of_(graph.network.size()) {
    terms_.reserve(graph.core.size());
    for (VariableId variable : graph.core) {
      term_of_[variable] = terms_.size();
      terms_.emplace_back(graph, variable, job);
      job.poll();
    }
  }

  // From a start with a finite bound, every update keeps it finite and raises it.
  // From another, the result may be a bound of minus infinity.
  Beliefs climb(std::vector<double> start) {
    Beliefs beliefs{std::move(start), log_zero};
    // Only a variable whose blanket has moved can move.
    stale_.assign(graph_.network.size(), 1);
    while (!beliefs.converged && beliefs.iterations < method_.max_iterations) {
      ++beliefs.iterations;
      beliefs.converged = true;
      for (VariableId variable : graph_.core) {
        if (!graph_.is_free(variable) || !std::exchange(stale_[variable], 0)) continue;
        if (++updates_ % 16 == 0) job_.poll();
        if (update(variable, beliefs.marginals.data()) <= method_.tolerance) continue;
        beliefs.converged = false;
        mark_family(variable);
        for (const factors::Link& link : graph_.links[variable]) mark_family(link.child);
      }
    }
    beliefs.log_evidence = bound(beliefs.marginals.data());
    return beliefs;
  }

 private:
  void mark_family(VariableId child) {
    stale_[child] = 1;
    for (VariableId parent : graph_.families[child].parents) stale_[parent] = 1;
  }

  void score_own_family(VariableId variable, const double* marginals) {
    scores_.resize(graph_.state_count(variable));
    const double* weights = graph_.weights_of(variable);
    for (std::size_t s = 0; s < scores_.size(); ++s) scores_[s] = weights[s] == 1 ? 0 : std::log(weights[s]);
    terms_[term_of_[variable]].score_child(marginals, scores_.data());
  }

  // The largest change in a probability.
  double update(VariableId variable, double* marginals) {
    score_own_family(variable, marginals);
    for (const factors::Link& link : graph_.links[variable]) {
      terms_[term_of_[link.child]].score_parent(link.position, marginals, scores_.data());
    }
    const double best = *std::max_element(scores_.begin(), scores_.end());
    if (best == log_zero) return 0;
    double total = 0, change = 0;
    for (double& score : scores_) total += score = std::exp(score - best);
    double* marginal = marginals + graph_.offsets[variable];
    for (std::size_t s = 0; s < scores_.size(); ++s) {
      const double updated = scores_[s] / total;
      change = std::max(change, std::abs(updated - std::exchange(marginal[s], updated)));
    }
    return change;
  }

  // E[ln P(x, e)] plus the entropy.
  double bound(const double* marginals) {
    double total = 0;
    for (VariableId variable : graph_.core) {
      score_own_family(variable, marginals);
      const double* marginal = marginals + graph_.offsets[variable];
      for (std::size_t s = 0; s < scores_.size(); ++s) {
        if (marginal[s] > 0) total += marginal[s] * (scores_[s] - std::log(marginal[s]));
      }
    }
    return total;
  }

  const FactorGraph& graph_;
  const MeanField& method_;
  Job& job_;
  std::vector<ExpectedLog> terms_;
  std::vector<std::size_t> term_of_;
  std::vector<double> scores_;
  std::vector<char> stale_;
  std::size_t updates_ = 0;
};

}  // namespace

// Climbs from the beliefs of propagation and from one possible joint state, and keeps the higher bound.
Beliefs fit(const FactorGraph& graph, const MeanField& method, Job& job) {
  const std::vector<double> guide = rough_marginals(graph, job);
  const std::vector<StateId> states = possible_state(graph, guide, job);
  std::vector<double> corner(guide.size());
  for (VariableId variable : graph.core) corner[graph.offsets[variable] + states[variable]] = 1;

  Ascent first(graph, method, job), second = first;
  Beliefs results[2];
  job.parallel_for(2,
                   [&](std::size_t i, int) { results[i] = i ? second.climb(corner) : first.climb(guide); });
  return std::move(results[results[1].log_evidence > results[0].log_evidence]);
}

}  // namespace sepset::variational
