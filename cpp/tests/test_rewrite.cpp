#include <algorithm>
#include <cmath>

#include "check.hpp"
#include "exact/rewrite.hpp"
#include "graph/random.hpp"
#include "sepset/errors.hpp"

using namespace sepset;
using namespace sepset::exact;
using graph::Random;

namespace {

template <class Visit>
void for_each_assignment(const std::vector<StateId>& counts, Visit visit) {
  for (std::vector<StateId> states(counts.size());;) {
    visit(states);
    std::size_t i = counts.size();
    while (i > 0 && ++states[i - 1] == counts[i - 1]) states[--i] = 0;
    if (i == 0) return;
  }
}

// Tables of the kinds that the rules look for: plain, with zeros, functions, a MAX and a noisy-OR.
double random_entry(int kind, const std::vector<StateId>& states, StateId child_states, Random& random) {
  StateId highest = 0, sum = 0;
  double absent = 0.9;
  for (std::size_t i = 0; i + 1 < states.size(); ++i) {
    highest = std::max(highest, states[i]);
    sum += states[i];
    absent *= std::pow(0.3 + 0.1 * static_cast<double>(i), states[i]);
  }
  const StateId child = states.back();
  if (kind == 0) return random.uniform();
  if (kind == 1) return random.below(4) ? random.uniform() : 0;
  if (kind == 2) return child == (states[0] + 1) % child_states;
  if (kind == 3) return child == sum % child_states;
  if (kind == 4) return child == std::min(highest, child_states - 1);
  if (kind == 5) return (child + 1) * (states[0] + 0.5) * 1e-25;
  return child == 0 ? absent : 1 - absent;
}

Problem random_problem(std::uint64_t seed) {
  Random random(seed);
  Problem problem;
  for (VariableId v = 0; v < 8; ++v) {
    const StateId count = random.below(4) ? 2 : 1 + static_cast<StateId>(random.below(3));
    problem.add_variable(count, random.below(20) ? Role::summed : Role::kept, random.below(3) == 0);
    std::vector<VariableId> scope;
    std::vector<StateId> counts;
    for (VariableId member = 0; member <= v; ++member) {
      if (member < v && random.below(4) > seed % 3) continue;
      scope.push_back(member);
      counts.push_back(problem.variables[member].state_count);
    }
    auto& table = problem.owned_tables.emplace_back();
    const int kind = static_cast<int>(random.below(7));
    for_each_assignment(
        counts, [&](const auto& states) { table.push_back(random_entry(kind, states, count, random)); });
    problem.add_table(scope, table.data());
  }
  return problem;
}

// The total, then the weight of each state of each variable of `original` that is wanted or kept.
std::vector<double> enumerate(const Problem& original, const Problem& problem,
                              const std::vector<Alias>& aliases) {
  std::vector<StateId> counts;
  for (const Variable& variable : problem.variables) counts.push_back(variable.state_count);
  std::vector<double> sums(1 + 3 * original.variables.size());
  for_each_assignment(counts, [&](const auto& states) {
    double product = 1;
    for (const Factor& factor : problem.factors) {
      std::int64_t position = factor.base;
      for (const Axis& axis : problem.axes_of(factor))
        position += problem.offset(axis, states[axis.variable]);
      product *= factor.values[position];
    }
    sums[0] += product;
    for (std::size_t v = 0; v < original.variables.size(); ++v) {
      if (!original.variables[v].wanted && original.variables[v].role != Role::kept) continue;
      sums[1 + 3 * v + (aliases.empty() ? states[v] : aliases[v].states[states[aliases[v].variable]])] +=
          product;
    }
  });
  return sums;
}

}  // namespace

int main() {
  const Control control;
  Job job(control);
  int impossible = 0, split = 0, merged = 0;
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    const bool keep_all = seed % 5 == 0;
    Problem original = random_problem(seed);
    for (Variable& variable : original.variables) variable.wanted |= keep_all;
    const std::vector<double> expected = enumerate(original, original, {});
    try {
      const Rewritten result = rewrite(random_problem(seed), keep_all, job);
      const std::vector<double> found = enumerate(original, result.problem, result.aliases);
      for (std::size_t i = 0; i < found.size(); ++i) {
        CHECK_NEAR(found[i], expected[i], 1e-11 * expected[i]);
      }
      split += result.aliases.size() > original.variables.size();
      merged += result.aliases[1].variable == 0 || result.aliases[0].variable == 1;
    } catch (const ImpossibleEvidence&) {
      CHECK(expected[0] == 0);
      ++impossible;
    }
  }
  CHECK(impossible > 30 && split > 30 && merged > 30);
}
