#pragma once

#include <cstdint>
#include <vector>

#include "exact/program.hpp"
#include "support/job.hpp"

namespace sepset::exact {

/// Each variable of the original problem as a function of one variable of the simplified problem: its image.
struct Recovery {
  /// Both indexed by original variable.
  std::vector<VariableId> images;
  std::vector<std::uint32_t> first_state;
  /// states[first_state[v] + t] is the state of v when its image is in state t.
  std::vector<StateId> states;
};

/// An equivalent problem: the same total, and the same marginals, output, best states and draws once they are
/// read through `recovery`. The image of a wanted variable is wanted; kept variables keep their role and
/// order, and have distinct images. The variables that `purpose` lets go may have a meaningless image.
struct Simplified {
  Problem problem;
  Recovery recovery;
  /// That of `problem`, ready for planning.
  Shape shape;
};

enum class Purpose {
  /// The total, the output, and the wanted, kept and maximised variables.
  answers,
  /// Every variable, for drawing.
  assignments,
};

/// Drops the states that the zeros of the factors rule out, and if a run would still take long, applies
/// `rewrite`. The arguments are those of possible_states, which may throw ImpossibleEvidence.
Simplified simplify(Problem problem, Span<const StateId> given, Purpose purpose, Job& job);

}  // namespace sepset::exact
