#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/dispatch.hpp"

namespace sepset::kernels {

/// Rows of a trellis are padded with zeros to a multiple of this.
inline constexpr std::size_t trellis_padding = 8;

/// In a bounded sum, a value that is not zero lies within this many powers of two of 1.
inline constexpr int drift_range = 300;

enum class Walk {
  /// Stops after a step whose `after` has drifted far from 1 as a whole.
  sum,
  /// Stops before a step whose `after` is all zeros, or in which a state that is possible leaves the
  /// drift_range, in `before` or in `after`. That step's rows are spoilt.
  bounded_sum,
  /// All numbers are logarithms, and the best term takes the place of the sum. Stops after a step whose
  /// `after` is all zeros.
  best,
};

/// Steps of a hidden Markov model: before[t] = after[t - 1] matrix, and after[t] = before[t] * emissions[t].
struct Trellis {
  Walk walk;
  std::size_t states, width;
  /// Indexed [from][to], both padded to `width`.
  const double* matrix;
  const double* const* emissions;
  /// Both indexed [step][state], with rows `width` apart.
  double *before, *after;
  /// The position of the best term, which is written in place of `before`. Indexed [step][state] with rows
  /// `states` apart, and written up to `width` entries past the last row's start.
  std::uint16_t* origins;
};

struct TrellisKernels {
  /// Takes the steps from `first`, which is above 0. Stops at `end` or as its Walk says, and returns the
  /// first step not taken.
  std::size_t (*walk)(const Trellis& trellis, std::size_t first, std::size_t end);
};

SEPSET_KERNELS(TrellisKernels, trellis_kernels)

}  // namespace sepset::kernels
