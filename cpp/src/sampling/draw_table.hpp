#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sampling/block.hpp"
#include "sampling/random.hpp"

namespace sepset::sampling {

/// Distributions prepared for drawing in SIMD lanes: inverse-CDF thresholds if they are few, otherwise alias
/// tables. Both are rounded to 16 bits. A draw that lands on a rounded threshold is settled from the
/// probabilities themselves with 53 more bits, so no rare state is lost and no impossible one is drawn.
class DrawTable {
 public:
  /// `probabilities` is indexed [row][state], each row sums to 1, and it must outlive the table.
  DrawTable(const double* probabilities, std::size_t rows, StateId state_count);

  /// Draws each lane's state from the row that `row` points to.
  void draw(Block& block, const TableIndex& row, Random& random, Code* states) const;

 private:
  Span<const double> distribution(std::size_t row) const { return {probabilities_ + row * states_, states_}; }
  void draw_by_thresholds(Block& block, const TableIndex& row, Random& random, Code* states) const;
  void draw_by_aliases(Block& block, const TableIndex& row, Random& random, Code* states) const;

  const double* probabilities_;
  std::size_t rows_, states_;
  // Indexed [state but the last][padded row].
  std::vector<std::uint16_t> thresholds_;
  // Indexed [row][slot].
  std::vector<std::uint32_t> slots_;
};

}  // namespace sepset::sampling
