#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sepset/cpt.hpp"
#include "sepset/ids.hpp"
#include "sepset/span.hpp"

namespace sepset::exact {

using FactorId = std::int32_t;

/// What the engine does with a variable. Sums come before maxima.
enum class Role : std::uint8_t {
  summed,
  maximised,
  /// An axis of the output.
  kept,
  /// Fixed to a state that each run supplies.
  given,
};

struct Variable {
  StateId state_count = 1;
  Role role = Role::summed;
  /// Whether the downward pass computes its marginal.
  bool wanted = false;

  /// Whether its state is known before a run starts, so that no table needs an axis for it.
  bool is_fixed() const { return role == Role::given || state_count == 1; }
};

/// One variable of a factor: its state s adds s * stride to the factor's position, or, if the axis is listed,
/// Problem::offsets[first_offset + s]. Lists let a factor drop, merge or reorder states without copying its
/// table.
struct Axis {
  static constexpr std::uint32_t unlisted = ~0u;

  VariableId variable = 0;
  std::uint32_t first_offset = unlisted;
  std::int64_t stride = 0;

  bool is_listed() const { return first_offset != unlisted; }
};

/// A view of a table. An entry's position is `base` plus its axes' offsets.
struct Factor {
  enum class Source : std::uint8_t {
    /// The entry is values[position].
    values,
    /// The entry is 1 if outcomes[position % outcome_stride] == position / outcome_stride, and 0 otherwise.
    outcomes,
    /// The entries are written before each run, for each case.
    input,
  };
  static constexpr std::int64_t outcome_stride = std::int64_t{1} << 40;

  Source source = Source::values;
  /// For an input: whether the downward pass computes the gradient with respect to it.
  bool wanted = false;
  /// Whether a vector load may reach past the end of `values`, so that kernels can read them where they lie.
  bool padded = false;
  /// Whether it is known to have no zero.
  bool positive = false;
  std::uint32_t first_axis = 0, axis_count = 0;
  std::int64_t base = 0;
  const double* values = nullptr;
  StateCodes outcomes;
  /// Optional, for a table as it was added: for each row, the states of the last axis whose entries are not
  /// zero.
  const std::uint64_t* row_masks = nullptr;

  double outcome_at(std::int64_t position) const {
    return outcomes[static_cast<std::size_t>(position & (outcome_stride - 1))] == position >> 40;
  }
  /// Not for an input.
  double at(std::int64_t position) const {
    return source == Source::values ? values[position] : outcome_at(position);
  }
};

/// A product of factors, and what to do with each variable: the input of the exact engine.
/// It only points to tables, which must outlive it and any Program made from it.
struct Problem {
  std::vector<Variable> variables;
  std::vector<Factor> factors;
  std::vector<Axis> axes;
  std::vector<std::int64_t> offsets;
  /// Small tables that the problem made itself. Inner vectors never move their data, but a copy would.
  std::vector<std::vector<double>> owned_tables;

  /// Optional: the first variables in the order in which most tables nest them, outermost first.
  std::vector<VariableId> nesting;

  Problem() = default;
  Problem(Problem&&) = default;
  Problem& operator=(Problem&&) = default;

  VariableId add_variable(StateId state_count, Role role = Role::summed, bool wanted = false);
  /// A constant table, indexed [scope[0]]...[scope.back()].
  FactorId add_table(Span<const VariableId> scope, const double* values);
  /// A table with the same indexing whose entries each run supplies.
  FactorId add_input(Span<const VariableId> scope, bool gradient_wanted = false);
  /// A distribution of any kind. A noisy-MAX becomes a chain of small factors over new summed variables.
  void add_cpt(const Cpt& cpt, Span<const VariableId> parents, VariableId child);

  /// An axis whose states have these offsets, strided if they are evenly spaced. May move the factor's base.
  Axis make_axis(Factor& factor, VariableId variable, Span<const std::int64_t> state_offsets);

  std::int64_t offset(const Axis& axis, StateId state) const {
    return axis.is_listed() ? offsets[axis.first_offset + state] : state * axis.stride;
  }
  Span<const Axis> axes_of(const Factor& factor) const {
    return {axes.data() + factor.first_axis, factor.axis_count};
  }
};

}  // namespace sepset::exact
