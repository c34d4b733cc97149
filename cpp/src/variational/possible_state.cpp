#include "factors/search.hpp"
#include "variational/beliefs.hpp"

namespace sepset::variational {
namespace {

// Gives each variable in turn the likeliest state that its parents allow. Where that meets no dead end, the
// search would find the same states, after reading every table.
bool choose_greedily(const factors::FactorGraph& graph, const std::vector<double>& marginals,
                     std::vector<StateId>& states) {
  for (VariableId variable : graph.core) {
    const factors::Family& family = graph.families[variable];
    if (family.is_noisy()) return false;
    std::size_t index = 0;
    for (VariableId parent : family.parents) index = index * graph.state_count(parent) + states[parent];
    const factors::Row row = family.rows[index];
    const double* const marginal = &marginals[graph.offsets[variable]];
    StateId& best = states[variable] = -1;
    for (StateId state = row.first; state < row.first + row.count; ++state) {
      const bool allowed = row.values[state - row.first] > 0 && graph.weights_of(variable)[state] > 0;
      if (allowed && (best < 0 || marginal[state] > marginal[best])) best = state;
    }
    if (best < 0) return false;
  }
  return true;
}

}  // namespace

std::vector<StateId> possible_state(const factors::FactorGraph& graph, const std::vector<double>& marginals,
                                    Job& job) {
  std::vector<StateId> states(graph.network.size());
  if (choose_greedily(graph, marginals, states)) return states;
  factors::Search search(graph, factors::Domains(graph), graph.core);
  const auto merit = [&](VariableId variable, StateId state) {
    return marginals[graph.offsets[variable] + state];
  };
  if (!search.find(merit, states.data(), job)) search.give_up();
  return states;
}

}  // namespace sepset::variational
