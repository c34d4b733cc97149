// The public calls of both variational methods.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/names.hpp"
#include "model/targets.hpp"
#include "sepset/errors.hpp"
#include "variational/beliefs.hpp"
#include "variational/family_messages.hpp"

namespace sepset {
namespace {

constexpr std::size_t most_joint_runs = 65536;

void check_stopping(double tolerance, std::uint64_t max_iterations) {
  if (!(tolerance > 0) || std::isinf(tolerance)) {
    throw QueryError("tolerance must be a positive number, not " + show(tolerance));
  }
  if (max_iterations == 0) throw QueryError("max_iterations must be at least 1");
}

void check(const MeanField& method) { check_stopping(method.tolerance, method.max_iterations); }

void check(const LoopyBP& method) {
  check_stopping(method.tolerance, method.max_iterations);
  if (method.damping && !(*method.damping >= 0 && *method.damping < 1)) {
    throw QueryError("damping must be at least 0 and below 1, not " + show(*method.damping));
  }
}

// Each barren variable takes its parents to be independent, which is also the fixed point of propagation.
void extend_to_barren(const factors::FactorGraph& graph, std::vector<double>& marginals) {
  variational::FamilyMessages<double> rules(graph);
  std::vector<double> from_parents, unused;
  for (VariableId variable : graph.barren) {
    from_parents.clear();
    for (VariableId parent : graph.families[variable].parents) {
      const double* marginal = &marginals[graph.offsets[parent]];
      from_parents.insert(from_parents.end(), marginal, marginal + graph.state_count(parent));
    }
    unused.resize(from_parents.size());
    double *first = &marginals[graph.offsets[variable]], *end = first + graph.state_count(variable);
    rules.pass(graph.families[variable], from_parents.data(), graph.weights_of(variable), first,
               unused.data());
    const double total = std::accumulate(first, end, 0.0);
    std::for_each(first, end, [&](double& probability) { probability /= total; });
  }
}

template <class Method>
Posterior marginals(const Network& network, const Targets& targets, const Evidence& evidence,
                    const Method& method, Job& job) {
  check(method);
  Posterior posterior = blank_posterior(network, targets);
  const factors::FactorGraph graph(network, posterior.variables, evidence);
  variational::Beliefs beliefs = variational::fit(graph, method, job);
  constexpr bool is_mean_field = std::is_same_v<Method, MeanField>;
  try {
    // Around a loop, messages can settle although the evidence is impossible.
    if (!is_mean_field) variational::possible_state(graph, beliefs.marginals, job);
  } catch (const NoEstimate&) {
    beliefs.converged = false;
  }
  extend_to_barren(graph, beliefs.marginals);
  for (std::size_t i = 0; i < posterior.variables.size(); ++i) {
    const VariableId variable = posterior.variables[i];
    std::copy_n(&beliefs.marginals[graph.offsets[variable]], graph.state_count(variable),
                &posterior.probabilities[posterior.offsets[i]]);
  }
  posterior.log_evidence = beliefs.log_evidence;
  posterior.diagnostics.method = is_mean_field ? "MeanField" : "LoopyBP";
  posterior.diagnostics.iterations = beliefs.iterations;
  posterior.diagnostics.converged = beliefs.converged;
  if (is_mean_field) posterior.diagnostics.lower_bound = beliefs.log_evidence;
  return posterior;
}

// The evidence with one more finding, which multiplies any that the variable has already.
Evidence narrowed(const Network& network, const Evidence& evidence, const Finding& extra) {
  const StateId count = network.state_count(extra.variable);
  std::vector<double> weights(count);
  for (StateId state = 0; state < count; ++state) weights[state] = extra.weight(state);
  Evidence result;
  for (const Finding& finding : evidence.findings()) {
    if (finding.variable == extra.variable) {
      for (StateId state = 0; state < count; ++state) weights[state] *= finding.weight(state);
    } else if (finding.is_hard()) {
      result.observe(network, finding.variable, finding.state);
    } else {
      result.weigh(network, finding.variable, finding.likelihood);
    }
  }
  return result.weigh(network, extra.variable, std::move(weights));
}

// The marginal of one variable, or nothing where conditioning shows that the last step was impossible.
template <class Method>
std::optional<Posterior> next_factor(const Network& network, VariableId variable, const Evidence& evidence,
                                     const Method& method, Job& job) {
  try {
    return marginals(network, std::vector{variable}, evidence, method, job);
  } catch (const ImpossibleEvidence&) {
    return std::nullopt;
  }
}

template <class Method>
Joint chain_joint(const Network& network, const std::vector<VariableId>& targets, const Evidence& evidence,
                  const Method& method, Job& job) {
  check_distinct(network, targets);
  double runs = 1;
  for (std::size_t i = 0; i + 1 < targets.size(); ++i) runs *= network.state_count(targets[i]);
  if (runs > most_joint_runs) {
    throw TooExpensive("this joint table would take " + show(runs) +
                       " runs of the method, past the limit of " + std::to_string(most_joint_runs) +
                       "; ask for fewer variables, or use a sampler");
  }
  Joint joint = blank_joint(network, targets);
  const Posterior whole = marginals(network, std::vector<VariableId>(), evidence, method, job);
  joint.log_evidence = whole.log_evidence;
  joint.diagnostics = whole.diagnostics;
  joint.probabilities = {1.0};
  std::atomic<bool> converged{*whole.diagnostics.converged};
  for (std::size_t depth = 0; depth < targets.size(); ++depth) {
    const std::size_t count = network.state_count(targets[depth]);
    std::vector<double> extended(joint.probabilities.size() * count);
    job.parallel_for(joint.probabilities.size(), [&](std::size_t row, int) {
      if (joint.probabilities[row] == 0) return;
      Evidence given = evidence;
      for (std::size_t axis = depth, rest = row; axis-- > 0; rest /= network.state_count(targets[axis])) {
        const auto state = static_cast<StateId>(rest % network.state_count(targets[axis]));
        given = narrowed(network, given, {targets[axis], state, {}});
      }
      const auto factor = next_factor(network, targets[depth], given, method, job);
      if (!factor) return;
      if (!*factor->diagnostics.converged) converged = false;
      for (std::size_t s = 0; s < count; ++s) {
        extended[row * count + s] = joint.probabilities[row] * factor->probabilities[s];
      }
    });
    joint.probabilities = std::move(extended);
  }
  const double total = std::accumulate(joint.probabilities.begin(), joint.probabilities.end(), 0.0);
  if (total == 0) throw NoEstimate("every joint state that the method proposed is impossible; try Exact()");
  for (double& probability : joint.probabilities) probability /= total;
  joint.diagnostics.converged = converged;
  return joint;
}

template <class Method>
double chain_probability(const Network& network, const Evidence& event, Evidence given, const Method& method,
                         Job& job) {
  check_event(network, event);
  marginals(network, std::vector<VariableId>(), given, method, job);
  double product = 1;
  for (const Finding& finding : event.findings()) {
    const auto factor = next_factor(network, finding.variable, given, method, job);
    if (factor && !*factor->diagnostics.converged) {
      throw NoEstimate(
          factor->diagnostics.method + " did not converge in " +
          std::to_string(*factor->diagnostics.iterations) +
          " iterations; raise max_iterations or tolerance, or use `joint`, whose result can say so");
    }
    double share = 0;
    for (StateId state = 0; factor && state < network.state_count(finding.variable); ++state) {
      share += finding.weight(state) * factor->probabilities[state];
    }
    if (share == 0) return 0;
    product *= std::min(share, 1.0);
    given = narrowed(network, given, finding);
  }
  return product;
}

}  // namespace

Posterior query(const Network& network, const Targets& targets, const Evidence& evidence,
                const LoopyBP& method, const Control& control) {
  Job job(control);
  return marginals(network, targets, evidence, method, job);
}

Posterior query(const Network& network, const Targets& targets, const Evidence& evidence,
                const MeanField& method, const Control& control) {
  Job job(control);
  return marginals(network, targets, evidence, method, job);
}

Joint joint(const Network& network, const std::vector<VariableId>& targets, const Evidence& evidence,
            const LoopyBP& method, const Control& control) {
  Job job(control);
  return chain_joint(network, targets, evidence, method, job);
}

Joint joint(const Network& network, const std::vector<VariableId>& targets, const Evidence& evidence,
            const MeanField& method, const Control& control) {
  Job job(control);
  return chain_joint(network, targets, evidence, method, job);
}

double probability(const Network& network, const Evidence& event, const Evidence& evidence,
                   const LoopyBP& method, const Control& control) {
  Job job(control);
  return chain_probability(network, event, evidence, method, job);
}

double probability(const Network& network, const Evidence& event, const Evidence& evidence,
                   const MeanField& method, const Control& control) {
  Job job(control);
  return chain_probability(network, event, evidence, method, job);
}

}  // namespace sepset
