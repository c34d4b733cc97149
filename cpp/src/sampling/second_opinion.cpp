#include "sampling/second_opinion.hpp"

#include <algorithm>
#include <cmath>

#include "exact/query_plan.hpp"
#include "model/names.hpp"
#include "sampling/deadline.hpp"
#include "sampling/sampler.hpp"
#include "sepset/errors.hpp"
#include "sepset/variational.hpp"

namespace sepset::sampling {
namespace {

// An exact answer may cost a share of the run, within these bounds.
constexpr double share_of_run = 0.1, least_seconds = 0.005, most_seconds = 0.1;
constexpr std::size_t exact_memory = 4 << 20;
// What planning costs for each variable and each entry of a table, and running for each entry of a clique.
constexpr double variable_seconds = 10e-6, table_seconds = 5e-9, clique_seconds = 1e-9;
// In standard errors: how far an estimate may be off by chance, and the half-width of a 95% interval.
constexpr double chance = 5, interval = 1.96;
constexpr double rare = 0.01;

// How far loops may lift the beliefs of propagation, and its ln P(e).
constexpr double loopy_factor = 10, loopy_nats = 0.5, rounding = 1e-9;

Answer exact_opinion(const Network& network, const Question& question, const Evidence& evidence,
                     const Control& control) {
  const Exact method{exact_memory};
  if (question.kind == Question::Kind::marginals)
    return query(network, question.variables, evidence, method, control);
  if (question.kind == Question::Kind::joint)
    return joint(network, question.variables, evidence, method, control);
  Evidence event;
  for (std::size_t i = 0; i < question.variables.size(); ++i)
    event.weigh(network, question.variables[i], {question.allowed[i].begin(), question.allowed[i].end()});
  Answer answer = query(network, std::vector<VariableId>(), evidence, method, control);
  const double holds = probability(network, event, evidence, method, control);
  answer.probabilities = {holds, 1 - holds};
  return answer;
}

void allow_for(const Answer& opinion, Answer& answer) {
  Diagnostics& diagnostics = answer.diagnostics;
  const double factor = opinion.exact ? 1 : loopy_factor, nats = opinion.exact ? rounding : loopy_nats;
  const auto share_missed = [&](double p, double error, double other) {
    // A rare cell that by chance has few samples has a small error too, so scale that to the opinion's share.
    if (p < other && other < rare)
      error =
          std::max(error, std::sqrt(other * std::min(p > 0 ? error * error / p : 1, 1 / *diagnostics.ess)));
    return other > factor * (p + chance * error) + rounding ? (other - p) / (1 - p) : 0;
  };
  double missed = 0;
  for (std::size_t cell = 0; cell < opinion.probabilities.size(); ++cell) {
    const double p = answer.probabilities[cell], error = answer.standard_errors[cell],
                 other = opinion.probabilities[cell];
    missed = std::max({missed, share_missed(p, error, other), share_missed(1 - p, error, 1 - other)});
  }
  // NaN for chains. A belief that loops have made up adds nothing to P(e), while a mode that was missed does.
  const double shortfall = opinion.log_evidence - answer.log_evidence;
  if (!opinion.exact && shortfall < missed / 2) missed = 0;
  if (shortfall > nats + chance * diagnostics.log_evidence_stderr.value_or(0)) {
    missed = std::max(missed, -std::expm1(-shortfall));
    diagnostics.log_evidence_stderr = shortfall;
  }
  if (missed == 0) return;
  for (std::size_t cell = 0; cell < answer.probabilities.size(); ++cell) {
    const double p = answer.probabilities[cell];
    double& error = answer.standard_errors[cell];
    if (error > 0) error = std::hypot(error, missed * std::max(p, 1 - p) / interval);
  }
  diagnostics.ess = std::min(*diagnostics.ess, 1 / (missed * missed));
  diagnostics.converged = false;
}

}  // namespace

bool is_exact_within(double seconds, const exact::Question& question, Job& job) {
  const Network& network = question.network;
  for (VariableId variable = 0; variable < network.size(); ++variable) {
    const Cpt& cpt = network.cpt(variable);
    // The engine makes a table for each cause of a noisy-MAX, with two axes of the node's own states.
    const bool noisy = cpt.kind == Cpt::Kind::noisy_max;
    const double tables = noisy ? static_cast<double>(network.parents(variable).size()) : 1;
    const double entries = static_cast<double>(cpt.rows) * cpt.state_count * (noisy ? cpt.state_count : 1);
    if (question.pattern.parts[variable]) seconds -= variable_seconds * tables + table_seconds * entries;
  }
  return seconds > 0 &&
         clique_seconds * exact::simplify_question(question, job).shape.elimination.size < seconds;
}

void seek_second_opinion(const Network& network, const Question& question, const Evidence& evidence,
                         double run_seconds, bool or_propagation, Answer& answer, Job& job) {
  const Control control = nested_control(job);
  const exact::Task task =
      question.kind == Question::Kind::joint ? exact::Task::joint : exact::Task::marginals;
  const double seconds = std::clamp(share_of_run * run_seconds, least_seconds, most_seconds);
  if (is_exact_within(seconds, {network, task, question.variables, evidence}, job))
    return allow_for(exact_opinion(network, question, evidence, control), answer);
  if (!or_propagation) return;
  // Propagation would need a run for each cell of a joint table.
  const bool marginals = question.kind == Question::Kind::marginals;
  const Posterior opinion = query(network, marginals ? question.variables : std::vector<VariableId>(),
                                  evidence, LoopyBP{{}, 1e-3, 20}, control);
  if (*opinion.diagnostics.converged) allow_for(opinion, answer);
}

double bare_probability(const Answer& answer) {
  constexpr double least_share = 1e-3;
  const Diagnostics& figures = answer.diagnostics;
  if (*figures.ess >= std::min(least_useful_ess, least_share * static_cast<double>(*figures.samples)))
    return answer.probabilities[0];
  throw NoEstimate("the " + std::to_string(*figures.samples) + " samples of " + figures.method +
                   " are worth about " + show(std::round(*figures.ess)) + ", and give only " +
                   show(answer.probabilities[0]) + " +/- " + show(answer.standard_errors[0]) +
                   "; try Auto() or another method, or `joint`, which returns the error too");
}

}  // namespace sepset::sampling
