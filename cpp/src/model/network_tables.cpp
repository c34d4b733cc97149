// The members of Network that read conditional distributions back out.
#include <algorithm>

#include "model/names.hpp"
#include "model/targets.hpp"
#include "sepset/errors.hpp"
#include "sepset/network.hpp"

namespace sepset {
namespace {

// The distribution of the stronger of two independent draws, without subtraction:
// P(max = s) = P(a = s) P(b <= s) + P(a < s) P(b = s).
void combine_strongest(const Cpt& cpt, double* a, Span<const double> b) {
  double a_weaker = 0, b_at_most = 0;
  for (StateId rank = 0; rank < cpt.state_count; ++rank) {
    const StateId state = cpt.strongest_first ? cpt.state_count - 1 - rank : rank;
    const double before = a[state];
    b_at_most += b[state];
    a[state] = before * b_at_most + a_weaker * b[state];
    a_weaker += before;
  }
}

// The distribution of a variable where its parent on each axis is in the state state_on(axis).
template <class StateOn>
void write_row(const Network& network, VariableId variable, StateOn&& state_on, double* distribution) {
  const Cpt& own = network.cpt(variable);
  const Span<const VariableId> parents = network.parents(variable);
  std::size_t row = 0;
  if (own.kind == Cpt::Kind::noisy_max) {
    std::copy_n(own.leak().begin(), own.state_count, distribution);
    for (std::size_t axis = 0; axis < parents.size(); ++axis) {
      combine_strongest(own, distribution, own.row(row + state_on(axis)));
      row += network.state_count(parents[axis]);
    }
    return;
  }
  for (std::size_t axis = 0; axis < parents.size(); ++axis)
    row = row * network.state_count(parents[axis]) + state_on(axis);
  if (own.kind == Cpt::Kind::table) {
    std::copy_n(own.row(row).begin(), own.state_count, distribution);
  } else {
    std::fill_n(distribution, own.state_count, 0.0);
    distribution[own.outcomes[row]] = 1;
  }
}

}  // namespace

void Network::conditional(VariableId variable, const StateId* states, double* distribution) const {
  const Span<const VariableId> above = parents(variable);
  write_row(*this, variable, [&](std::size_t axis) { return states[above[axis]]; }, distribution);
}

std::vector<double> Network::table(VariableId variable) const {
  const Cpt& own = cpt(variable);
  if (own.kind == Cpt::Kind::table) return {own.values, own.values + own.rows * own.state_count};
  const Span<const VariableId> above = parents(variable);
  double entries = own.state_count;
  for (VariableId parent : above) entries *= state_count(parent);
  if (entries > static_cast<double>(max_table_entries)) {
    throw TooExpensive("the full table of " + quote(name(variable)) + " has " + show(entries) +
                       " entries, past the limit of " + std::to_string(max_table_entries) +
                       "; keep the node in its compact form");
  }
  std::vector<double> values(static_cast<std::size_t>(entries));
  std::vector<StateId> assignment(above.size());
  for (std::size_t first = 0; first < values.size(); first += own.state_count) {
    write_row(*this, variable, [&](std::size_t axis) { return assignment[axis]; }, &values[first]);
    for (std::size_t axis = above.size(); axis-- > 0;) {
      if (++assignment[axis] < state_count(above[axis])) break;
      assignment[axis] = 0;
    }
  }
  return values;
}

Node Network::node(VariableId variable) const {
  Node node{name(variable), states(variable), {}, {}};
  for (VariableId parent : parents(variable)) node.parents.push_back(name(parent));
  const Cpt& own = cpt(variable);
  if (own.kind == Cpt::Kind::table) {
    node.distribution = Table{table(variable)};
  } else if (own.kind == Cpt::Kind::noisy_max) {
    const Span<const double> leak = own.leak();
    node.distribution = NoisyMax{{own.values, leak.begin()}, {leak.begin(), leak.end()}, own.strongest_first};
  } else {
    std::vector<StateId> outcomes(own.rows);
    for (std::size_t row = 0; row < own.rows; ++row) outcomes[row] = own.outcomes[row];
    node.distribution = Deterministic{std::move(outcomes)};
  }
  return node;
}

std::vector<Node> Network::nodes() const {
  std::vector<Node> all;
  all.reserve(size());
  for (VariableId variable = 0; variable < size(); ++variable) all.push_back(node(variable));
  return all;
}

Network Network::mutilate(const std::vector<std::pair<VariableId, StateId>>& assignment) const {
  std::vector<Node> all = nodes();
  for (const auto& [variable, state] : assignment) {
    check_state(*this, variable, state);
    all[variable].parents.clear();
    all[variable].distribution = Deterministic{{state}};
  }
  return Network(all, title());
}

}  // namespace sepset
