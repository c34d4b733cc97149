#include "sampling/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sepset::sampling {
namespace {

// Systematic resampling, once fewer than half of the particles count. Each survivor gets the mean weight, so
// the block's total stays an unbiased estimate.
void resample(Block& block, Random& random, std::size_t stage, Span<const ColumnId> live) {
  const std::size_t count = block.count();
  double* weights = block.scratch().numbers;
  const std::int64_t exponent = block.relative_weights(weights);
  double sums[2];
  block.sum_powers(weights, sums);
  if (sums[0] == 0) return block.select({}, {});
  const double mean = sums[0] / static_cast<double>(count);
  if (sums[0] * mean >= 0.5 * sums[1]) return;

  Block::Generation& generation = block.generations.emplace_back();
  generation.stage = stage;
  std::uint16_t* parents = generation.parents;
  std::size_t taken = 0;
  double ahead = random.uniform() * mean;
  for (std::size_t lane = 0; lane < count; ++lane) {
    for (ahead -= weights[lane]; ahead < 0 && taken < count; ahead += mean)
      parents[taken++] = static_cast<std::uint16_t>(lane);
  }
  // Rounding may leave the last place open.
  std::fill(parents + taken, parents + count, parents[taken - 1]);
  block.select({parents, count}, live, mean, exponent);
}

// Leaves in each generation, in place of the parents, the ancestors of the final particles.
void trace_back(Block& block, const std::vector<std::vector<ColumnId>>& retired) {
  const std::size_t count = block.count();
  const std::uint16_t* ancestors = nullptr;
  auto generation = block.generations.rbegin();
  for (std::size_t stage = retired.size(); stage-- > 0;) {
    if (generation != block.generations.rend() && generation->stage == stage) {
      if (ancestors) block.move(generation->parents, {ancestors, count});
      ancestors = generation++->parents;
    }
    if (!ancestors) continue;
    for (ColumnId column : retired[stage]) block.move(block.column(column), {ancestors, count});
  }
}

}  // namespace

void Resampler::retire(ColumnId column) {
  live_.erase(std::find(live_.begin(), live_.end(), column));
  retired_.back().push_back(column);
}

void Resampler::add_resampling() {
  program_.resamples = true;
  program_.steps.push_back([stage = retired_.size() - 1, live = live_](Block& block, Random& random) {
    resample(block, random, stage, live);
  });
  retired_.emplace_back();
}

void Resampler::finish() {
  if (retired_.size() == 1) return;
  program_.steps.push_back(
      [retired = std::move(retired_)](Block& block, Random&) { trace_back(block, retired); });
}

Pilot run_pilot(const ParticleProgram& program) {
  // A stream that no estimate uses, so that the choice of a proposal does not bias its result.
  Random random(0, 0, 1);
  Block block(program.column_count);
  block.start(block_size);
  program.run(block, random);
  double* weights = block.scratch().numbers;
  const auto exponent = static_cast<double>(block.relative_weights(weights));
  std::vector<double> by_origin(block_size);
  for (std::size_t lane = 0; lane < block.count(); ++lane)
    by_origin[block.generations.empty() ? lane : block.generations.front().parents[lane]] += weights[lane];
  const double total = std::accumulate(by_origin.begin(), by_origin.end(), 0.0);
  if (total == 0) return {};
  return {total * total / std::inner_product(by_origin.begin(), by_origin.end(), by_origin.begin(), 0.0),
          std::log(total) + exponent * std::log(2.0) + program.log_scale};
}

}  // namespace sepset::sampling
