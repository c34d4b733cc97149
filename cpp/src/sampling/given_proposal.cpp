#include "sampling/given_proposal.hpp"

#include <algorithm>
#include <numeric>

#include "model/names.hpp"
#include "sampling/cpt_steps.hpp"
#include "sepset/errors.hpp"

namespace sepset::sampling {
namespace {

constexpr double seconds_to_check_support = 10;

Span<const double> values_of(const Cpt& cpt) {
  return {cpt.values, (cpt.rows + (cpt.kind == Cpt::Kind::noisy_max)) * cpt.state_count};
}

// A proposal's variables and states, matched to the network's by name.
class Pairing {
 public:
  Pairing(const Network& network, const Network& proposal)
      : network_(network), proposal_(proposal), twins_(network.size(), -1) {
    for (VariableId own = 0; own < proposal.size(); ++own) {
      try {
        const VariableId variable = variables_.emplace_back(network.id(proposal.name(own)));
        twins_[variable] = own;
        std::vector<Code>& states = states_.emplace_back();
        for (const std::string& state : proposal.states(own))
          states.push_back(static_cast<Code>(network.state_id(variable, state)));
        if (states.size() != network.states(variable).size())
          throw QueryError("it lacks a state of " + quote(proposal.name(own)));
      } catch (const QueryError& error) {
        throw QueryError(std::string("the proposal does not fit the network: ") + error.what());
      }
    }
  }

  // The proposal's variable of the same name, or -1; and the reverse.
  VariableId twin(VariableId variable) const { return twins_[variable]; }
  VariableId original(VariableId own) const { return variables_[own]; }
  // The network's id for each of the proposal's states.
  const std::vector<Code>& states(VariableId own) const { return states_[own]; }
  bool reordered(VariableId own) const { return !std::is_sorted(states_[own].begin(), states_[own].end()); }

  // Whether both store this distribution alike, and related(p, q) holds for every pair of entries.
  template <class Relation>
  bool entrywise(VariableId own, Relation related) const {
    const Cpt &p = network_.cpt(original(own)), &q = proposal_.cpt(own);
    const Span<const VariableId> parents = network_.parents(original(own)),
                                 own_parents = proposal_.parents(own);
    const auto same = [&](VariableId parent, VariableId own_parent) {
      return original(own_parent) == parent && !reordered(own_parent);
    };
    if (p.kind != q.kind || p.strongest_first != q.strongest_first || reordered(own) ||
        !std::equal(parents.begin(), parents.end(), own_parents.begin(), own_parents.end(), same))
      return false;
    if (p.kind != Cpt::Kind::deterministic)
      return std::equal(values_of(p).begin(), values_of(p).end(), q.values, related);
    for (std::size_t row = 0; row < p.rows; ++row) {
      if (p.outcomes[row] != q.outcomes[row]) return false;
    }
    return true;
  }

 private:
  const Network &network_, &proposal_;
  std::vector<VariableId> twins_, variables_;
  std::vector<std::vector<Code>> states_;
};

// Throws unless the posterior is 0 wherever this distribution of the proposal is. Where the tables alone do
// not show that, the exact posterior of its family does.
void check_support(const Network& network, const Evidence& evidence, const Importance& method,
                   const Pairing& pairing, VariableId own, Job& job) {
  const Network& proposal = *method.proposal;
  if (has_no_zero(proposal.cpt(own)) ||
      pairing.entrywise(own, [](double p, double q) { return q > 0 || p == 0; }))
    return;
  std::vector<VariableId> family(proposal.parents(own).begin(), proposal.parents(own).end()), originals;
  family.push_back(own);
  for (VariableId member : family) originals.push_back(pairing.original(member));
  std::vector<double> posterior, table;
  try {
    const Control control{job.threads(), [&](double) { job.poll(); }};
    posterior = joint(network, originals, evidence, Exact{method.memory, seconds_to_check_support}, control)
                    .probabilities;
    table = proposal.table(own);
  } catch (const TooExpensive&) {
    throw QueryError(
        "the proposal's table for " + quote(proposal.name(own)) +
        " has zeros, and it is too expensive to prove that the posterior has them too; give those "
        "entries a small probability");
  }
  for (std::size_t entry = 0; entry < table.size(); ++entry) {
    if (table[entry] > 0) continue;
    std::size_t position = 0;
    std::vector<std::size_t> states(family.size());
    for (std::size_t i = family.size(), rest = entry; i-- > 0; rest /= proposal.state_count(family[i]))
      states[i] = rest % proposal.state_count(family[i]);
    for (std::size_t i = 0; i < family.size(); ++i)
      position = position * proposal.state_count(family[i]) + pairing.states(family[i])[states[i]];
    if (posterior[position] == 0) continue;
    std::string shown;
    for (std::size_t i = family.size(); i-- > 0;)
      shown += quote(proposal.name(family[i])) + " = " + quote(proposal.states(family[i])[states[i]]) + ", ";
    throw QueryError("the proposal rules out " + shown + "which has posterior probability " +
                     show(posterior[position]) + "; give it a probability above 0");
  }
}

// The wanted and observed variables, with their ancestors through the arcs of either network.
std::vector<char> needed_variables(const Network& network, const Network& proposal, const Pairing& pairing,
                                   Span<const VariableId> wanted, const Evidence& evidence) {
  std::vector<char> needed(network.size());
  std::vector<VariableId> waiting(wanted.begin(), wanted.end());
  for (const Finding& finding : evidence.findings()) waiting.push_back(finding.variable);
  while (!waiting.empty()) {
    const VariableId variable = waiting.back();
    waiting.pop_back();
    if (std::exchange(needed[variable], 1)) continue;
    waiting.insert(waiting.end(), network.parents(variable).begin(), network.parents(variable).end());
    if (pairing.twin(variable) < 0) continue;
    for (VariableId parent : proposal.parents(pairing.twin(variable)))
      waiting.push_back(pairing.original(parent));
  }
  return needed;
}

}  // namespace

ParticleProgram given_proposal_program(const Network& network, Span<const VariableId> wanted,
                                       const Evidence& evidence, const Importance& method, Job& job) {
  const Network& proposal = *method.proposal;
  const Pairing pairing(network, proposal);
  const std::vector<const Finding*> findings = evidence.by_variable(network);
  const std::vector<char> needed = needed_variables(network, proposal, pairing, wanted, evidence);

  ParticleProgram program;
  program.column_count = network.size();
  std::vector<ColumnId> columns;
  for (VariableId own = 0; own < proposal.size(); ++own)
    columns.push_back(pairing.reordered(own) ? static_cast<ColumnId>(program.column_count++)
                                             : pairing.original(own));
  CptSteps target(network, program), source(proposal, program, columns);

  // The network's order where the proposal's arcs allow it, so that equal tables give equal draws.
  std::vector<VariableId> proposed, to_weigh;
  for (VariableId variable : drawing_order(network)) {
    if (needed[variable] && pairing.twin(variable) >= 0) proposed.push_back(pairing.twin(variable));
  }
  for (VariableId own : ancestors_first(proposal, proposed)) {
    job.poll();
    const VariableId variable = pairing.original(own);
    const std::vector<Code>& states = pairing.states(own);
    if (const StateId state = findings[variable] ? only_state(*findings[variable]) : -1; state >= 0) {
      target.fix(variable, state);
      source.fix(own, static_cast<StateId>(std::find(states.begin(), states.end(), state) - states.begin()));
    } else if (pairing.entrywise(own, std::equal_to<double>())) {
      target.draw_given(variable, findings[variable]);
      continue;
    } else {
      check_support(network, evidence, method, pairing, own, job);
      source.draw(own);
      source.weigh(own, true);
      if (pairing.reordered(own))
        program.steps.push_back(
            outcome_step(variable, states, {0, {{static_cast<std::uint32_t>(columns[own]), 1}}}));
    }
    to_weigh.push_back(variable);
  }
  for (VariableId variable : drawing_order(network)) {
    if (needed[variable] && pairing.twin(variable) < 0) target.draw_given(variable, findings[variable]);
  }
  for (VariableId variable : to_weigh) {
    target.weigh(variable);
    if (findings[variable]) target.weigh(*findings[variable]);
  }
  return program;
}

}  // namespace sepset::sampling
