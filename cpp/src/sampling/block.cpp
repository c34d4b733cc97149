#include "sampling/block.hpp"

#include <algorithm>
#include <cmath>

#include "exact/wide.hpp"
#include "support/buffer.hpp"

namespace sepset::sampling {

using kernels::particle_kernels;

Block::Block(std::size_t column_count)
    : columns_(new Column[std::max<std::size_t>(column_count, 1)]), room_(new Room) {
  prefer_huge_pages(columns_.get(), column_count * sizeof(Column));
  std::fill_n(column(0), column_count * block_size, Code{0});
}

void Block::start(std::size_t count) {
  generations.clear();
  reset(count, 1, 0);
}

void Block::reset(std::size_t count, double weight, std::int64_t exponent) {
  constexpr std::size_t multiple = kernels::lane_multiple;
  count_ = count;
  lanes_ = (count + multiple - 1) / multiple * multiple;
  unweighted_ = weight == 1 && exponent == 0;
  drift_ = std::abs(std::ilogb(weight)) + 1;
  std::fill_n(room_->weights, count, weight);
  std::fill(room_->weights + count, room_->weights + lanes_, 0.0);
  std::fill_n(room_->exponents, lanes_, exponent);
}

const std::uint32_t* Block::positions(const TableIndex& index) {
  particle_kernels().positions({column(0), index.axes.data(), index.axes.size(), index.base},
                               room_->positions, lanes_);
  return room_->positions;
}

const std::uint16_t* Block::short_positions(const TableIndex& index) {
  if (index.axes.size() == 1 && index.axes[0].stride == 1 && index.base == 0)
    return column(index.axes[0].column);
  particle_kernels().short_positions({column(0), index.axes.data(), index.axes.size(), index.base},
                                     room_->short_positions, lanes_);
  return room_->short_positions;
}

void Block::normalise() {
  particle_kernels().normalise(room_->weights, room_->exponents, lanes_);
  drift_ = 1;
}

double* Block::weights_to_scale(double bits) {
  if (drift_ + bits > 1000) normalise();
  drift_ += bits;
  unweighted_ = false;
  return room_->weights;
}

double Block::log_weight(std::size_t lane) const {
  return std::log(room_->weights[lane]) + static_cast<double>(room_->exponents[lane]) * exact::ln2;
}

void Block::log_weights(double* logs, double offset) {
  normalise();
  particle_kernels().log_weights(room_->weights, room_->exponents, offset, logs, count_);
}

std::int64_t Block::relative_weights(double* relative) {
  normalise();
  return particle_kernels().relative_weights(room_->weights, room_->exponents, relative, lanes_);
}

void Block::sum_powers(double* weights, double* two_sums) const {
  static constexpr Code zeros[block_size] = {};
  for (std::size_t lane = 0; lane < lanes_; ++lane)
    weights[block_size + lane] = weights[lane] * weights[lane];
  particle_kernels().weigh_state(zeros, 0, weights, two_sums, lanes_);
}

void Block::move(Code* states, Span<const std::uint16_t> chosen) {
  Code* __restrict moved = room_->scratch.states;
  for (std::size_t i = 0; i < chosen.size(); ++i) moved[i] = states[chosen[i]];
  std::copy_n(moved, chosen.size(), states);
}

void Block::select(Span<const std::uint16_t> chosen, Span<const ColumnId> filled, double weight,
                   std::int64_t exponent) {
  for (ColumnId id : filled) move(column(id), chosen);
  reset(chosen.size(), weight, exponent);
}

}  // namespace sepset::sampling
