// Seeded random networks and findings, with their joint distribution enumerated in logarithms.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <string>
#include <vector>

#include "graph/random.hpp"
#include "sepset/evidence.hpp"

namespace sepset::testing {

using graph::Random;
using Ids = std::vector<VariableId>;
using States = std::vector<StateId>;

// A number kept as its logarithm, so that no product leaves its range.
struct Log {
  double ln = -std::numeric_limits<double>::infinity();

  Log() = default;
  Log(double value) : ln(std::log(value)) {}
  static Log from(double ln) {
    Log number;
    number.ln = ln;
    return number;
  }
  bool is_zero() const { return std::isinf(ln); }
  double value() const { return std::exp(ln); }
  Log operator*(Log other) const { return from(ln + other.ln); }
  Log operator/(Log other) const { return from(ln - other.ln); }
  bool operator<(Log other) const { return ln < other.ln; }
  Log operator+(Log other) const {
    const double high = std::max(ln, other.ln), gap = std::min(ln, other.ln) - high;
    return from(gap > -45 ? high + std::log1p(std::exp(gap)) : high);
  }
};

template <class Item>
Item one_of(Random& random, std::initializer_list<Item> items) {
  return items.begin()[random.below(items.size())];
}

// Up to `most` distinct numbers below `count`, in any order.
inline Ids some_of(Random& random, std::size_t count, std::size_t most) {
  Ids ids(count);
  std::iota(ids.begin(), ids.end(), 0);
  for (std::size_t i = count; i > 1; --i) std::swap(ids[i - 1], ids[random.below(i)]);
  ids.resize(std::min(count, most));
  return ids;
}

// Visits every joint state, the last one running fastest.
template <class Visit>
void for_each_assignment(const States& counts, Visit visit) {
  for (States states(counts.size());;) {
    visit(states);
    std::size_t i = counts.size();
    while (i > 0 && ++states[i - 1] == counts[i - 1]) states[--i] = 0;
    if (i == 0) return;
  }
}

inline Node blank_node(std::size_t id, StateId state_count, const Ids& parents) {
  Node node{"v" + std::to_string(id), {}, {}, {}};
  for (StateId state = 0; state < state_count; ++state) node.states.push_back(std::to_string(state));
  for (VariableId parent : parents) node.parents.push_back("v" + std::to_string(parent));
  return node;
}

// The full table of a noisy-MAX, from its definition.
template <class Number>
std::vector<Number> expand(const NoisyMax& noisy, const States& parent_counts) {
  const std::size_t width = noisy.leak.size();
  std::vector<Number> table;
  for_each_assignment(parent_counts, [&](const States& states) {
    std::vector<Number> row(noisy.leak.begin(), noisy.leak.end());
    for (std::size_t i = 0, first = 0; i < states.size(); first += parent_counts[i++]) {
      std::vector<Number> next(width);
      for (std::size_t a = 0; a < width; ++a) {
        for (std::size_t b = 0; b < width; ++b) {
          Number& stronger = next[noisy.strongest_first ? std::min(a, b) : std::max(a, b)];
          stronger = stronger + row[a] * Number(noisy.effects[(first + states[i]) * width + b]);
        }
      }
      row = next;
    }
    table.insert(table.end(), row.begin(), row.end());
  });
  return table;
}

class RandomNetwork {
 public:
  explicit RandomNetwork(Random& random) : random_(random) {
    const auto most_states = one_of<std::size_t>(random, {2, 2, 2, 3, 3, 4, 6, 13, 40, 300});
    const auto most_cells = one_of<std::size_t>(random, {64, 256, 512, 1024, 1024, 4096});
    const auto most_parents = one_of<std::size_t>(random, {1, 2, 3, 4, 6});
    for (std::size_t cells = 1; counts.size() < 14 && 2 * cells <= most_cells; cells *= counts.back()) {
      const std::size_t most = std::min(most_states, most_cells / cells);
      counts.push_back(static_cast<StateId>(random.below(16) ? 2 + random.below(most - 1) : 1));
    }
    nodes.resize(counts.size());
    joint.assign(cells_of(all()), 1.0);
    const Ids order = some_of(random, counts.size(), counts.size());
    for (std::size_t i = 0; i < order.size(); ++i) {
      Ids parents = some_of(random, i, random.below(2) ? most_parents : random.below(most_parents + 1));
      for (VariableId& parent : parents) parent = order[parent];
      nodes[order[i]] = blank_node(order[i], counts[order[i]], parents);
      const std::vector<Log> table = fill(nodes[order[i]], counts_of(parents));
      parents.push_back(order[i]);
      multiply(joint, parents, table);
    }
  }

  // A state, a set of states, or weights of any scale.
  Finding finding(VariableId variable, bool allow_weights = true) {
    Finding finding{variable, static_cast<StateId>(random_.below(counts[variable])), {}};
    const auto kind = random_.below(allow_weights ? 5 : 4);
    if (kind < 3) return finding;
    const double scale = tiny_ > 0 ? one_of(random_, {1.0, 1e-200, 1e200, 1e-305, 1e305}) : 3;
    for (double weight : distribution(counts[variable]))
      finding.likelihood.push_back(kind == 3 ? random_.below(2) : scale * weight);
    if (finding.weight(finding.state) == 0) finding.likelihood[finding.state] = kind == 3 ? 1 : scale;
    return finding;
  }

  // Multiplies a table like `joint` by findings.
  std::vector<Log> weigh(std::vector<Log> table, const std::vector<Finding>& findings) const {
    for (const Finding& finding : findings) {
      std::vector<Log> weights;
      for (StateId state = 0; state < counts[finding.variable]; ++state)
        weights.push_back(finding.weight(state));
      multiply(table, {finding.variable}, weights);
    }
    return table;
  }

  void multiply(std::vector<Log>& table, const Ids& scope, const std::vector<Log>& factor) const {
    const std::vector<std::size_t> positions = locate(scope);
    for (std::size_t i = 0; i < table.size(); ++i) table[i] = table[i] * factor[positions[i]];
  }

  // Sums a table like `joint` down to these axes.
  std::vector<Log> project(const std::vector<Log>& table, const Ids& scope) const {
    const std::vector<std::size_t> positions = locate(scope);
    std::vector<Log> sums(cells_of(scope));
    for (std::size_t i = 0; i < table.size(); ++i) sums[positions[i]] = sums[positions[i]] + table[i];
    return sums;
  }

  template <class StateAt>
  std::size_t position(const Ids& scope, StateAt state_at) const {
    std::size_t position = 0;
    for (std::size_t i = 0; i < scope.size(); ++i) position = position * counts[scope[i]] + state_at(i);
    return position;
  }

  bool has_tiny_entries() const { return tiny_ > 0; }

  Ids all() const {
    Ids ids(counts.size());
    std::iota(ids.begin(), ids.end(), 0);
    return ids;
  }

  std::vector<Node> nodes;
  States counts;
  // Indexed [state of variable 0]...[state of the last variable].
  std::vector<Log> joint;

 private:
  States counts_of(const Ids& scope) const {
    States some;
    for (VariableId v : scope) some.push_back(counts[v]);
    return some;
  }

  std::size_t cells_of(const Ids& scope) const {
    return position(scope, [&](std::size_t i) { return counts[scope[i]] - 1; }) + 1;
  }

  // Where each entry of `joint` falls in a table over `scope`.
  std::vector<std::size_t> locate(const Ids& scope) const {
    std::vector<std::size_t> positions{0};
    positions.reserve(joint.size());
    for (auto v = static_cast<VariableId>(counts.size()); v-- > 0;) {
      const std::size_t stride = position(scope, [&](std::size_t i) { return scope[i] == v; });
      for (std::size_t i = 0, added = positions.size() * (counts[v] - 1); i < added; ++i)
        positions.push_back(positions[i] + stride);
    }
    return positions;
  }

  std::vector<double> distribution(std::size_t width) {
    std::vector<double> row(width);
    for (double& entry : row) {
      entry = random_.uniform() < zeros_ ? 0 : 0.01 + random_.uniform();
      if (random_.uniform() < tiny_) entry *= std::pow(10, -decades_ * std::sqrt(random_.uniform()));
    }
    row[random_.below(width)] = 0.01 + random_.uniform();
    const double total = std::accumulate(row.begin(), row.end(), 0.0);
    for (double& entry : row) entry /= total;
    return row;
  }

  NoisyMax noisy_max(std::size_t width, const States& parent_counts) {
    NoisyMax noisy{{}, distribution(width), random_.below(3) == 0};
    std::vector<double> no_effect(width);
    no_effect[noisy.strongest_first ? width - 1 : 0] = 1;
    for (int row = std::accumulate(parent_counts.begin(), parent_counts.end(), 0); row-- > 0;) {
      for (double entry : random_.below(3) ? distribution(width) : no_effect) noisy.effects.push_back(entry);
    }
    return noisy;
  }

  // A random function, a copy of the first parent, a sum (XOR) or a maximum (OR).
  Deterministic function(StateId width, const States& parent_counts) {
    Deterministic result;
    const auto kind = parent_counts.empty() ? 0 : random_.below(4);
    for_each_assignment(parent_counts, [&](const States& states) {
      const StateId value = kind == 0   ? static_cast<StateId>(random_.below(width))
                            : kind == 1 ? states[0] + 1
                            : kind == 2 ? std::accumulate(states.begin(), states.end(), 0)
                                        : *std::max_element(states.begin(), states.end());
      result.outcomes.push_back(value % width);
    });
    return result;
  }

  // Gives the node a distribution: compact, or a plain table that may hide the same structure.
  std::vector<Log> fill(Node& node, const States& parent_counts) {
    const auto width = static_cast<StateId>(node.states.size());
    const bool compact = random_.below(2);
    const double kind = random_.uniform() / structured_;
    std::vector<double> table;
    if (kind < 0.5 && width < 14) {
      const NoisyMax noisy = noisy_max(width, parent_counts);
      node.distribution = noisy;
      if (compact) return expand<Log>(noisy, parent_counts);
      table = expand<double>(noisy, parent_counts);
    } else if (kind < 1) {
      const Deterministic outcomes = function(width, parent_counts);
      node.distribution = outcomes;
      for (StateId outcome : outcomes.outcomes) {
        for (StateId state = 0; state < width; ++state) table.push_back(state == outcome);
      }
      if (compact) return {table.begin(), table.end()};
    } else {
      std::vector<double> row;
      const bool last_parent_is_idle = !parent_counts.empty() && random_.below(6) == 0;
      for_each_assignment(parent_counts, [&](const States& states) {
        if (!last_parent_is_idle || states.back() == 0) row = distribution(width);
        table.insert(table.end(), row.begin(), row.end());
      });
    }
    node.distribution = Table{table};
    return {table.begin(), table.end()};
  }

  Random& random_;
  // The shares of entries that are zero or tiny, and of nodes with structure.
  double zeros_ = one_of(random_, {0.0, 0.03, 0.2, 0.6}), tiny_ = one_of(random_, {0.0, 0.0, 0.05, 0.3, 0.9});
  double structured_ = one_of(random_, {0.1, 0.4, 0.9}),
         decades_ = one_of(random_, {15.0, 90.0, 300.0, 300.0});
};

}  // namespace sepset::testing
