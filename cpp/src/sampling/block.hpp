#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/particles.hpp"
#include "sepset/ids.hpp"
#include "sepset/span.hpp"

namespace sepset::sampling {

inline constexpr std::size_t block_size = kernels::block_lanes;

/// A column of a block. A network's variables have the columns of their ids.
using ColumnId = std::int32_t;
using Code = std::uint16_t;

/// Where the states in some columns point in a table: base plus the sum of state * stride.
struct TableIndex {
  std::uint32_t base = 0;
  std::vector<kernels::ColumnStride> axes;
};

/// Particles side by side: a column of states for each variable, and a weight for each particle.
/// One thread uses a block at a time, for any number of runs.
class Block {
 public:
  explicit Block(std::size_t column_count);

  /// Gives the first `count` <= block_size particles weight 1, and the others 0. Columns keep their states.
  void start(std::size_t count);
  /// The particles that may have weight.
  std::size_t count() const { return count_; }
  /// What steps work on: count(), rounded up. Every lane holds valid states, even one without weight.
  std::size_t lanes() const { return lanes_; }
  /// Indexed [lane]; all 0 in a new block.
  Code* column(ColumnId id) { return columns_.get()->codes + id * block_size; }
  const Code* column(ColumnId id) const { return columns_.get()->codes + id * block_size; }

  /// Each lane's position, valid until the next call. Short ones are for tables of up to 65,536 entries.
  const std::uint32_t* positions(const TableIndex& index);
  const std::uint16_t* short_positions(const TableIndex& index);

  /// The weights, each in a unit of its own, to be multiplied by 0 or by factors within 2^-bits ... 2^bits.
  double* weights_to_scale(double bits);
  /// Whether each of the count() particles is known to have weight 1.
  bool unweighted() const { return unweighted_; }
  /// ln of a particle's weight.
  double log_weight(std::size_t lane) const;
  /// Writes ln of each of the count() weights, plus `offset`.
  void log_weights(double* logs, double offset);
  /// Writes lanes() weights in units of 2^result, in which the largest is in [1, 2), unless all are 0.
  std::int64_t relative_weights(double* relative);

  /// Writes the squares of lanes() weights block_size places after them, and adds up both.
  void sum_powers(double* weights, double* two_sums) const;

  /// Replaces the particles by those in the `chosen` lanes, which may repeat, each with weight
  /// weight * 2^exponent. Only the `filled` columns go with them.
  void select(Span<const std::uint16_t> chosen, Span<const ColumnId> filled, double weight = 1,
              std::int64_t exponent = 0);

  /// states[i] = states[chosen[i]], all at once.
  void move(Code* states, Span<const std::uint16_t> chosen);

  /// The resamplings since start(), oldest first; see Resampler.
  struct Generation {
    std::size_t stage;
    std::uint16_t parents[block_size];
  };
  std::vector<Generation> generations;

  /// Room for one step's own use.
  struct Scratch {
    alignas(64) std::uint32_t random[block_size];
    alignas(64) std::uint16_t short_random[block_size];
    alignas(64) Code states[block_size];
    alignas(64) std::uint16_t lanes[block_size];
    alignas(64) double numbers[2 * block_size];
  };
  Scratch& scratch() { return room_->scratch; }
  double* spare_numbers(std::size_t count) {
    if (spare_.size() < count) spare_.resize(count);
    return spare_.data();
  }

 private:
  struct alignas(64) Column {
    Code codes[block_size];
  };
  struct Room {
    alignas(64) double weights[block_size];
    alignas(64) std::int64_t exponents[block_size];
    alignas(64) std::uint32_t positions[block_size];
    alignas(64) std::uint16_t short_positions[block_size];
    Scratch scratch;
  };

  void reset(std::size_t count, double weight, std::int64_t exponent);
  void normalise();

  std::unique_ptr<Column[]> columns_;
  std::unique_ptr<Room> room_;
  std::vector<double> spare_;
  std::size_t count_ = 0, lanes_ = 0;
  bool unweighted_ = true;
  // Every weight is 0 or within this many powers of two of 1.
  double drift_ = 0;
};

}  // namespace sepset::sampling
