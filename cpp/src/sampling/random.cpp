#include "sampling/random.hpp"

#include <cstring>
#include <iterator>

#include "support/machine.hpp"

namespace sepset::sampling {
namespace {

constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;

// The bijection that SplitMix64 applies to its counter.
std::uint64_t mix(std::uint64_t word) {
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
  word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
  return word ^ (word >> 31);
}

}  // namespace

std::uint64_t choose_seed(std::optional<std::uint64_t> seed) {
  // 53 bits, so that the seed survives a trip through JSON.
  return seed ? *seed : fresh_bits() >> 11;
}

Random::Random(std::uint64_t seed, std::uint64_t block, std::uint64_t stage) {
  std::uint64_t counter = mix(mix(mix(seed + golden_ratio) + block) + stage);
  for (auto& row : lanes_.state) {
    for (std::uint64_t& word : row) word = mix(counter += golden_ratio);
  }
}

void Random::refill() {
  kernels::random_kernels().fill(lanes_, spare_, spare_rounds);
  spare_count_ = std::size(spare_);
}

void Random::fill(void* bytes, std::size_t size) {
  constexpr std::size_t round = kernels::RandomLanes::round_bytes;
  kernels::random_kernels().fill(lanes_, bytes, size / round);
  if (const std::size_t rest = size % round) {
    std::uint64_t last[kernels::RandomLanes::lanes];
    kernels::random_kernels().fill(lanes_, last, 1);
    std::memcpy(static_cast<char*>(bytes) + size - rest, last, rest);
  }
}

void Random::uniforms(Span<double> values) {
  fill(values.data(), values.size() * sizeof(double));
  for (double& value : values) {
    std::uint64_t word;
    std::memcpy(&word, &value, sizeof word);
    value = to_uniform(word);
  }
}

}  // namespace sepset::sampling
