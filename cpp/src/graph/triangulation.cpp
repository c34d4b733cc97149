#include "sepset/triangulation.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <mutex>
#include <string>

#include "graph/bisection.hpp"
#include "graph/elimination_tree.hpp"
#include "graph/greedy.hpp"
#include "model/names.hpp"
#include "sepset/errors.hpp"

namespace sepset {
namespace {

using graph::Elimination;
using graph::Hypergraph;
using graph::Score;

Hypergraph families(const Network& network) {
  Hypergraph graph;
  graph.state_counts.assign(network.state_counts().begin(), network.state_counts().end());
  for (VariableId v = 0; v < network.size(); ++v) {
    graph.members.insert(graph.members.end(), network.parents(v).begin(), network.parents(v).end());
    graph.members.push_back(v);
    graph.close_scope();
  }
  return graph;
}

// Trial 0 is the plain heuristic; the later ones are randomised.
Elimination apply(Heuristic heuristic, const Hypergraph& graph, std::uint64_t trial, Job& job) {
  graph::Random random(trial);
  double steps = 0;
  if (heuristic == Heuristic::bisection) {
    const int levels = trial == 0 ? 3 : 1 + static_cast<int>(random.below(6));
    return graph::bisection_order(graph, levels, random, steps, job);
  }
  const Score score = heuristic == Heuristic::min_weight   ? Score::weight
                      : heuristic == Heuristic::min_degree ? Score::degree
                      : heuristic == Heuristic::min_fill   ? Score::fill
                                                           : Score::weighted_fill;
  return graph::greedy_order(graph, {score, trial == 0 ? 0 : random.uniform(), random.next()}, steps, job);
}

Elimination restart(Heuristic heuristic, const Hypergraph& graph, double seconds, Job& job) {
  Elimination best = apply(heuristic, graph, 0, job);
  if (job.elapsed() >= seconds) return best;
  std::atomic<std::uint64_t> trials{1};
  std::mutex guard;
  job.parallel_for(job.threads(), [&](std::size_t, int) {
    for (; job.elapsed() < seconds; job.poll()) {
      Elimination found = apply(heuristic, graph, trials++, job);
      const std::lock_guard lock(guard);
      if (found.size < best.size) best = std::move(found);
    }
  });
  return best;
}

Elimination search(const Hypergraph& graph, std::optional<double> seconds, Job& job) {
  // A few greedy passes' worth, which brings most of what annealing can gain.
  constexpr double steps_per_variable = 1600;
  constexpr double unlimited = std::numeric_limits<double>::infinity();
  Elimination start = graph::quick_order(graph, job);
  const graph::SearchBudget budget =
      seconds ? graph::SearchBudget{unlimited, unlimited, *seconds - job.elapsed()}
              : graph::SearchBudget{unlimited, steps_per_variable * graph.variable_count()};
  return graph::improve_order(graph, std::move(start), budget, job);
}

Triangulation with_cliques(const Hypergraph& graph, std::vector<VariableId> order) {
  const auto tree = graph::elimination_tree(graph, order);
  if (!tree) {
    throw TooExpensive("the triangulated graph has more than " + std::to_string(graph::max_edges) +
                       " edges, too many to list its cliques");
  }
  Triangulation result{std::move(order), {}, tree->size};
  for (const VariableId v : result.order) {
    if (!tree->nodes[v].maximal) continue;
    const auto later = tree->later_neighbours(v);
    auto& clique = result.cliques.emplace_back(later.begin(), later.end());
    clique.push_back(v);
    std::sort(clique.begin(), clique.end());
  }
  return result;
}

}  // namespace

Heuristic heuristic_named(std::string_view name) {
  // In the order of the enumeration.
  const std::vector<std::string> names{"auto",     "min-weight",        "min-degree",
                                       "min-fill", "weighted-min-fill", "bisection"};
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end())
    throw QueryError("there is no heuristic " + quote(name) + "; " + suggest(name, names));
  return static_cast<Heuristic>(found - names.begin());
}

Triangulation triangulate(const Network& network, Heuristic heuristic, std::optional<double> seconds,
                          const Control& control) {
  if (seconds && !(*seconds > 0 && std::isfinite(*seconds))) {
    throw QueryError("seconds must be a positive number, not " + show(*seconds));
  }
  Control timed = control;
  Job job(timed);
  if (seconds && control.progress) {
    timed.progress = [&](double) { control.progress(std::min(job.elapsed() / *seconds, 1.0)); };
  }
  const Hypergraph graph = families(network);
  Elimination best = heuristic == Heuristic::automatic ? search(graph, seconds, job)
                                                       : restart(heuristic, graph, seconds.value_or(0), job);
  return with_cliques(graph, std::move(best.order));
}

}  // namespace sepset
