// The exact engine picks its paths by cost, so a network small enough to enumerate reaches few of them.
// Padding makes it look wide, with an effect that is known in closed form: every two of some roots share a
// binary child, with P(child = 1 | a, b, s) = f(s, a) g(s, b), where s is the state of a pivot in the
// network. Given s, the roots are independent.
#pragma once

#include "random_network.hpp"

namespace sepset::testing {

class Padding {
 public:
  // Each kind is named for the step that removes it.
  enum Kind {
    none,
    zeros,      // Each root has one possible state.
    rewriting,  // The tables ignore the pivot, so they are plain products.
    branches,   // They are products only once the pivot is fixed.
    groups,     // The children are unobserved: barren, or else targets that are best answered apart.
  };

  // Appends its nodes, which then have the ids from `nodes.size()` on.
  Padding(Kind kind, VariableId pivot, std::vector<Node>& nodes, Random& random)
      : kind(kind), pivot(pivot), first_(static_cast<VariableId>(nodes.size())) {
    const std::size_t pivot_states = nodes[pivot].states.size();
    root_count_ = kind == none ? 0 : kind == branches ? 9 : 7;
    for (VariableId root = 0; root < root_count_; ++root) {
      std::vector<double> prior(width, kind == zeros ? 0 : 1.0 / width);
      if (kind == zeros) prior[random.below(width)] = 1;
      nodes.emplace_back(blank_node(nodes.size(), width, {})).distribution = Table{prior};
      weights_.emplace_back(pivot_states, std::vector<Log>(prior.begin(), prior.end()));
    }
    for (VariableId i = 0; i < root_count_; ++i) {
      for (VariableId j = 0; j < i; ++j) add_child(i, j, nodes, random);
    }
  }

  // What the findings on the children weigh for each state of the pivot, with the roots summed or maximised.
  std::vector<Log> likelihood(StateId pivot_states, bool maximised) const {
    std::vector<Log> result(pivot_states, 1.0);
    for (const auto& root : weights_) {
      for (StateId s = 0; s < pivot_states; ++s)
        result[s] =
            result[s] * (maximised ? *std::max_element(root[s].begin(), root[s].end()) : sum(root[s]));
    }
    return result;
  }

  // The weight of the roots' states in an assignment of every variable.
  Log weight(const States& states) const {
    Log product = 1.0;
    for (VariableId root = 0; root < root_count_; ++root)
      product = product * weights_[root][states[pivot]][states[first_ + root]];
    return product;
  }

  // The posterior of one of its variables, from that of the pivot.
  std::vector<Log> marginal(VariableId variable, const std::vector<Log>& of_pivot) const {
    const bool is_root = variable < first_ + root_count_;
    std::vector<Log> result(is_root ? width : 2);
    for (std::size_t s = 0; s < of_pivot.size(); ++s) {
      const std::vector<Log>& weights = weights_of(variable, s);
      const Log share = of_pivot[s] / sum(weights);
      for (std::size_t state = 0; state < result.size(); ++state)
        result[state] = result[state] + share * weights[state];
    }
    return result;
  }

  const Kind kind;
  const VariableId pivot;
  std::vector<Finding> findings;

 private:
  static constexpr StateId width = 12;

  static Log sum(const std::vector<Log>& terms) { return std::accumulate(terms.begin(), terms.end(), Log()); }

  const std::vector<Log>& weights_of(VariableId variable, std::size_t s) const {
    const VariableId index = variable - first_;
    return index < root_count_ ? weights_[index][s] : child_weights_[index - root_count_][s];
  }

  void add_child(VariableId i, VariableId j, std::vector<Node>& nodes, Random& random) {
    const bool has_pivot = kind == branches || kind == groups;
    auto& own_weights = child_weights_.emplace_back();
    std::vector<double> table, f(width), g(width);
    for (std::size_t s = 0; s < weights_[i].size(); ++s) {
      if (s == 0 || has_pivot) {
        for (StateId a = 0; a < width; ++a)
          f[a] = 0.9 - random.uniform() / 4, g[a] = 1 - random.uniform() / 4;
        for (double a : f) {
          for (double b : g) table.insert(table.end(), {1 - a * b, a * b});
        }
      }
      for (StateId a = 0; kind != groups && a < width; ++a)
        weights_[i][s][a] = weights_[i][s][a] * f[a], weights_[j][s][a] = weights_[j][s][a] * g[a];
      const auto mean = [](const auto& row) { return std::accumulate(row.begin(), row.end(), 0.0) / width; };
      const double present = kind == groups ? mean(f) * mean(g) : 1;
      own_weights.push_back({1 - present, present});
    }
    Ids parents{first_ + i, first_ + j};
    if (has_pivot) parents.insert(parents.begin(), pivot);
    if (kind != groups) findings.push_back({static_cast<VariableId>(nodes.size()), 1, {}});
    nodes.emplace_back(blank_node(nodes.size(), 2, parents)).distribution = Table{std::move(table)};
  }

  VariableId first_, root_count_;
  // Both indexed [root or child][pivot's state][own state], and in proportion to the posterior given the
  // pivot.
  std::vector<std::vector<std::vector<Log>>> weights_, child_weights_;
};

}  // namespace sepset::testing
