#pragma once

#include <cstddef>
#include <cstdint>

#include "sepset/ids.hpp"
#include "sepset/span.hpp"

namespace sepset {

/// State ids, each stored in one byte, or in two where the variable has more than 256 states.
struct StateCodes {
  const std::uint8_t* bytes = nullptr;
  bool wide = false;

  StateId operator[](std::size_t index) const {
    return wide ? bytes[2 * index] | bytes[2 * index + 1] << 8 : bytes[index];
  }
};

/// A view of one variable's conditional distribution, valid while its Network lives.
/// Rows are numbered [parent 1]...[parent k], and every distribution sums to 1.
struct Cpt {
  enum class Kind : std::uint8_t { table, deterministic, noisy_max };

  /// This many numbers past the end of `values` may be read, as vector loads do.
  static constexpr std::size_t padding = 8;

  Kind kind = Kind::table;
  /// noisy_max: the strongest state is the lowest id, not the highest.
  bool strongest_first = false;
  StateId state_count = 0;
  /// table and deterministic: the number of parent configurations.
  /// noisy_max: the parents' state counts added up.
  std::size_t rows = 0;
  /// table: indexed [row][own state].
  /// noisy_max: indexed [parent][parent's state][own state], followed by the leak's row.
  const double* values = nullptr;
  /// deterministic: indexed [row].
  StateCodes outcomes;

  Span<const double> row(std::size_t index) const {
    return {values + index * static_cast<std::size_t>(state_count), static_cast<std::size_t>(state_count)};
  }
  Span<const double> leak() const { return row(rows); }
  StateId stronger(StateId a, StateId b) const { return (a > b) != strongest_first ? a : b; }
};

}  // namespace sepset
