#pragma once

#include <cstdint>

#include "kernels/dispatch.hpp"

namespace sepset::kernels {

/// Positions in the two inputs and the output of a contraction.
struct Offsets {
  std::int32_t a, b, out;
};

/// How an input reaches the lanes: as it lies, one value for all, or by a pattern.
enum Access : std::uint8_t { direct, broadcast, permuted };

/// The input that each four keeps in a row have in common, so that it is read once for them all.
enum Shared : std::uint8_t { shared_a, shared_b, neither };

struct Tile;
using TileKernel = void (*)(const Tile& tile, const double* a, const double* b, double* out, bool accumulate);

/// The innermost part of a contraction. For each keep k, with one vector:
///   out[k] = fold(sum over s of lanes(a + k + s) * lanes(b + k + s)).
/// A pattern holds one byte for each lane. Inputs are read a whole vector at a time, so one vector's worth of
/// memory past their end must be readable.
struct Tile {
  /// Those that fit this tile, indexed [maximise].
  const TileKernel* kernels;
  /// The sums, the partial sums, then the keeps. Within a group of four, a keep may repeat the one before it.
  const Offsets* offsets;
  std::uint32_t keep_count, sum_count, partial_count;
  /// A partial sum has only this many lanes.
  std::uint8_t partial_lanes;
  /// The element that each lane takes from a and from b.
  std::uint64_t a_lanes, b_lanes;
  /// Output element i combines the lanes out_lanes[i] + folds[j], for i < stored and j < fold_count.
  std::uint64_t out_lanes, folds;
  std::uint8_t stored, fold_count;
  /// How many times over the upper half of `folds` is its lower half plus a constant.
  std::uint8_t halvings;

  /// Each keep stands for four whole vectors in a row. Then a is direct and b is not permuted.
  bool fourfold;
};

struct TableKernels {
  int lanes;
  /// For any tile without partial sums. Indexed [it has one sum and one keep][maximise].
  TileKernel small[2][2];
  /// Indexed [access to a][access to b][maximise].
  TileKernel single[3][3][2];
  /// Indexed [shared input][access to the other][maximise].
  TileKernel sharing[2][3][2];
  /// Indexed [access to b][maximise].
  TileKernel fourfold[2][2];
};

SEPSET_KERNELS(TableKernels, table_kernels)

}  // namespace sepset::kernels
