#include "exact/question.hpp"

#include "exact/possible_states.hpp"
#include "support/buffer.hpp"

namespace sepset::exact {

void Pattern::close_upward(const Network& network) {
  const Span<const VariableId> order = network.topological_order();
  for (std::size_t i = order.size(); i-- > 0;) {
    if (parts[order[i]] == 0) continue;
    parts[order[i]] |= relevant;
    for (VariableId parent : network.parents(order[i])) parts[parent] |= relevant;
  }
}

Question::Question(const Network& network, Task task, Span<const VariableId> targets,
                   const Evidence& evidence)
    : network(network),
      evidence(evidence),
      findings(evidence.by_variable(network)),
      pattern{task, std::vector<std::uint8_t>(findings.size())} {
  for (VariableId target : targets) pattern.parts[target] = Pattern::target | Pattern::relevant;
  for (const Finding& finding : evidence.findings()) {
    std::uint8_t& part = pattern.parts[finding.variable];
    part = Pattern::relevant | (finding.is_hard() ? int{Pattern::observed} : part | Pattern::weighted);
  }
  if (targets.size() < findings.size()) pattern.close_upward(network);
}

Reduced reduce(const Network& network, const Pattern& pattern, const std::vector<const Finding*>* findings) {
  Reduced reduced;
  Problem& problem = reduced.problem;
  const VariableId count = network.size();
  const Span<const StateId> state_counts = network.state_counts();
  const Role target_role = pattern.task == Task::joint         ? Role::kept
                           : pattern.task == Task::explanation ? Role::maximised
                                                               : Role::summed;
  problem.variables.resize(count);
  for (VariableId v = 0; v < count; ++v) {
    const std::uint8_t part = pattern.parts[v];
    if (!(part & Pattern::relevant)) continue;
    const bool target = part & Pattern::target;
    problem.variables[v] = {state_counts[v],
                            part & Pattern::observed ? Role::given
                            : target                 ? target_role
                                                     : Role::summed,
                            target && pattern.task == Task::marginals};
  }
  const Span<const VariableId> order = network.topological_order();
  problem.nesting.assign(order.begin(), order.end());
  reserve_large(problem.factors, count + 4), reserve_large(problem.axes, 3 * count);
  if (!findings) reduced.weights.assign(count, -1);
  const ZeroIndex* const zeros = findings ? &network.derived<ZeroIndex>() : nullptr;
  for (VariableId v = 0; v < count; ++v) {
    if (!(pattern.parts[v] & Pattern::relevant)) continue;
    problem.add_cpt(network.cpt(v), network.parents(v), v);
    if (zeros) zeros->describe(v, problem.factors.back());
    if (pattern.parts[v] & Pattern::weighted) {
      if (findings) {
        problem.add_table({&v, 1}, problem.owned_tables.emplace_back((*findings)[v]->likelihood).data());
      } else {
        reduced.weights[v] = problem.add_input({&v, 1});
      }
    }
    while (!findings && reduced.owners.size() < problem.factors.size()) reduced.owners.push_back(v);
  }
  return reduced;
}

}  // namespace sepset::exact
