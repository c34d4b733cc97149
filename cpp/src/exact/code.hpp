#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "exact/contraction.hpp"
#include "exact/problem.hpp"
#include "exact/schedule.hpp"
#include "graph/dtree.hpp"

namespace sepset::exact {

/// A stretch of the arena, counted in numbers.
struct Range {
  std::size_t start = 0, size = 0;
};

/// Copies a factor, at the current states of its fixed variables, into the layout of its leaf.
struct Load {
  FactorId factor;
  std::size_t out;
  /// In Code::load_axes: the free axes, innermost first, then the fixed ones.
  std::uint32_t first_axis, free_axes, fixed_axes;
};

/// Brings a table's largest entry, for each case, near 1 by a power of two.
struct Rescale {
  Range factors;
  /// Contractions: the largest entries into `factors`, then the table and its adjoint times `factors`.
  std::uint32_t measure, apply, apply_to_adjoint;
};

struct Step {
  /// `stop_if_zero` ends the round of an inner block: every table in it is a factor of what the round adds.
  enum class Kind : std::uint8_t {
    contract,
    load,
    clear,
    stop_if_zero,
    rescale,
    rescale_adjoint,
    call_up,
    call_down
  };
  Kind kind;
  /// Into the array of Code that the kind names.
  std::uint32_t index;
  float operations;
};

/// Chooses the states of a cutset from the product of two tables, or has a routine do so for its part.
struct Pick {
  struct Axis {
    VariableId variable;
    std::int32_t a, b;
  };
  Operand a, b;
  bool a_per_case = false, b_per_case = false, maximise = false;
  /// In Code::pick_axes: the variables to choose, then those already known.
  std::uint32_t first_axis = 0, free_axes = 0, known_axes = 0;
  /// For a routine, `a` is its top table.
  std::int32_t routine = -1;
};

/// The steps of one Block.
struct Routine {
  VariableId variable = -1;
  /// Whether the variable is an axis of the top table, and so is not eliminated here.
  bool variable_is_known = false;
  std::vector<Step> up, down;
  /// How many of the upward steps the downward ones depend on.
  std::size_t before_top = 0;
  std::vector<Pick> picks;
};

/// Everything that a run does, with every table at a fixed place in one arena.
struct Code {
  /// The interface is the start of the arena, up to the end of `results`.
  std::size_t cases = 1, arena_size = 0, interface_size = 0;
  /// The number at the start of the arena is 1. `results` holds the marginals and gradients.
  Range inputs, output, weights, results;
  /// Indexed by factor and by variable.
  std::vector<std::size_t> input_starts, gradient_starts, marginal_starts;
  /// The wanted variables that are in no table: those given, and those with one state.
  std::vector<VariableId> fixed_wanted;

  /// Run once, before anything else.
  std::vector<Step> prologue;
  std::vector<Routine> routines;

  /// They hold the layouts of the contractions. Nothing may touch the shared one once the code is compiled.
  std::shared_ptr<LayoutBook> own_layouts, shared_layouts;
  /// By how much this code made them grow.
  std::size_t layout_bytes = 0;
  std::vector<Contraction> contractions;
  std::vector<Binding> bindings;
  std::vector<Load> loads;
  std::vector<Axis> load_axes;
  std::vector<Range> ranges;
  std::vector<Rescale> rescales;
  std::vector<Pick::Axis> pick_axes;

  std::size_t bytes() const;
};

/// `keep_constants` copies each constant leaf to a place of its own, in the layout that suits many runs.
/// `layouts` is a book to share, or null.
Code compile(const Problem& problem, const graph::Dtree& tree, const Schedule& schedule, Passes passes,
             std::size_t cases, bool keep_constants, const std::shared_ptr<LayoutBook>& layouts);

}  // namespace sepset::exact
