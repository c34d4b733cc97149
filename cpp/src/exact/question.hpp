#pragma once

#include <cstdint>
#include <vector>

#include "exact/problem.hpp"
#include "sepset/evidence.hpp"
#include "sepset/network.hpp"

namespace sepset::exact {

enum class Task : std::uint8_t { marginals, joint, explanation, draws };

/// A query without its values: what part each variable plays. Queries with one pattern can share a plan.
struct Pattern {
  /// A variable that is not `relevant` is barren. Each run gives the state of an `observed` variable,
  /// and the weights of a `weighted` one.
  enum Part : std::uint8_t { relevant = 1, target = 2, observed = 4, weighted = 8 };

  Task task = Task::marginals;
  /// Indexed by variable.
  std::vector<std::uint8_t> parts;

  /// Marks the ancestors of every variable that has a part as relevant.
  void close_upward(const Network& network);
  bool operator==(const Pattern& other) const { return task == other.task && parts == other.parts; }
};

/// A checked query on a network. It refers to the network and the evidence.
struct Question {
  Question(const Network& network, Task task, Span<const VariableId> targets, const Evidence& evidence);

  const Network& network;
  const Evidence& evidence;
  /// Indexed by variable.
  std::vector<const Finding*> findings;
  Pattern pattern;
};

/// A pattern's problem. The network's variables keep their ids; those of noisy-MAX chains come after them.
struct Reduced {
  Problem problem;
  /// Indexed by variable: the input that takes its weights, or -1.
  std::vector<FactorId> weights;
  /// The variable that each factor comes from.
  std::vector<VariableId> owners;
};

/// Drops the barren variables. With `findings`, the problem alone is made, to be simplified: weights become
/// constant factors and not inputs.
Reduced reduce(const Network& network, const Pattern& pattern,
               const std::vector<const Finding*>* findings = nullptr);

}  // namespace sepset::exact
