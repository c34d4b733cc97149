#include "sampling/draw_table.hpp"

#include "sampling/alias_row.hpp"

namespace sepset::sampling {
namespace {

// Past this many 32-row lookups for each draw, one read from an alias table is faster.
constexpr std::size_t most_lookups = 16;

// The state at (bits + fraction) / 65536 on the cumulative distribution.
Code settle(Span<const double> distribution, std::uint16_t bits, double fraction) {
  Code last_possible = 0;
  double cumulative = 0;
  for (std::size_t state = 0; state < distribution.size(); ++state) {
    if (distribution[state] == 0) continue;
    last_possible = static_cast<Code>(state);
    cumulative += distribution[state];
    if (fraction < cumulative * levels - bits) break;
  }
  return last_possible;
}

}  // namespace

DrawTable::DrawTable(const double* probabilities, std::size_t rows, StateId state_count)
    : probabilities_(probabilities), rows_(rows), states_(state_count) {
  const std::size_t padded = kernels::padded_rows(rows);
  if (rows <= kernels::register_rows && (padded + 31) / 32 * (states_ - 1) <= most_lookups) {
    thresholds_.resize((states_ - 1) * padded);
    for (std::size_t row = 0; row < rows; ++row) {
      double cumulative = 0;
      for (std::size_t state = 0; state + 1 < states_; ++state)
        thresholds_[state * padded + row] = rounded(cumulative += distribution(row)[state]);
    }
    return;
  }
  AliasRow aliases(states_);
  slots_.resize(rows * aliases.slot_count());
  for (std::size_t row = 0; row < rows; ++row)
    aliases.write(distribution(row).data(), &slots_[row << aliases.slot_bits()]);
}

void DrawTable::draw(Block& block, const TableIndex& row, Random& random, Code* states) const {
  slots_.empty() ? draw_by_thresholds(block, row, random, states)
                 : draw_by_aliases(block, row, random, states);
}

void DrawTable::draw_by_thresholds(Block& block, const TableIndex& row, Random& random, Code* states) const {
  std::uint16_t *bits = block.scratch().short_random, *ties = block.scratch().lanes;
  random.fill(bits, block.lanes() * sizeof *bits);
  const std::uint16_t* rows = rows_ == 1 ? nullptr : block.short_positions(row);
  const std::size_t tie_count = kernels::particle_kernels().draw_by_thresholds(
      thresholds_.data(), states_ - 1, rows_, rows ? rows : bits, bits, states, ties, block.lanes());
  for (std::size_t lane : Span<std::uint16_t>(ties, tie_count))
    states[lane] = settle(distribution(rows ? rows[lane] : 0), bits[lane], random.uniform());
}

void DrawTable::draw_by_aliases(Block& block, const TableIndex& row, Random& random, Code* states) const {
  std::uint32_t* bits = block.scratch().random;
  std::uint16_t* ties = block.scratch().lanes;
  random.fill(bits, block.lanes() * sizeof *bits);
  const std::uint32_t* rows = block.positions(row);
  AliasRow aliases(states_);
  const std::size_t tie_count = kernels::particle_kernels().draw_by_aliases(
      slots_.data(), aliases.slot_bits(), rows, bits, states, ties, block.lanes());
  for (std::size_t lane : Span<std::uint16_t>(ties, tie_count))
    states[lane] = aliases.settle(distribution(rows[lane]).data(), bits[lane], random.uniform());
}

}  // namespace sepset::sampling
