#include "dynamic/drift.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "kernels/trellis.hpp"
#include "support/buffer.hpp"

namespace sepset::dynamic {
namespace {

using exact::Wide;

// The kernel keeps every value within 2^±range, or stops. So a link that is raised to the floor adds less
// than 2^-80 of any sum that is accepted, and one that is lowered to the ceiling makes the kernel stop.
// Neither turns into zero or infinity.
constexpr std::int64_t range = kernels::drift_range, link_floor = -2 * range - 80,
                       link_ceiling = 2 * range + 20;
// Messages mostly shrink, so they start high.
constexpr std::int64_t head_start = range - 50;
constexpr std::int64_t bias = 1023, fraction_bits = 52;

// For exponents from -1022 to 1023, and 0 for -1023.
double power_of_two(std::int64_t exponent) {
  const std::int64_t bits = (exponent + bias) << fraction_bits;
  double power;
  std::memcpy(&power, &bits, sizeof power);
  return power;
}

Wide widened(double value, std::int64_t exponent) {
  Wide result(value);
  if (value > 0) result.exponent += exponent;
  return result;
}

}  // namespace

Drift::Drift(const double* matrix, std::size_t states, std::size_t width)
    : width_(width),
      matrix_(allocate<double>(width * width)),
      exponents_(states),
      exponents_before_(states),
      message_(states),
      sums_(states) {
  std::fill_n(matrix_.get(), width * width, 0.0);
  for (std::uint32_t from = 0; from < states; ++from) {
    for (std::uint32_t to = 0; to < states; ++to) {
      if (const double weight = matrix[from * width + to]; weight > 0) links_.push_back({from, to, weight});
    }
  }
}

bool Drift::start(const double* prior, const double* emission, double* before, double* after) {
  std::copy_n(prior, sums_.size(), sums_.begin());
  return emit(emission, before, after);
}

bool Drift::step(const double* message, const double* emission, double* before, double* after) {
  std::transform(message, message + message_.size(), exponents_.begin(), message_.begin(), widened);
  std::fill(sums_.begin(), sums_.end(), Wide());
  for (const Link& link : links_) sums_[link.to] += message_[link.from] * link.weight;
  return emit(emission, before, after);
}

bool Drift::emit(const double* emission, double* before, double* after) {
  bool possible = false;
  // Any exponent will do for a zero, but one near its next value saves a stop.
  std::int64_t exponent = 0;
  for (std::size_t i = 0; i < sums_.size(); ++i) {
    const Wide sum = sums_[i], product = sum * Wide(emission[i]);
    if (sum > Wide()) exponent = (product > Wide() ? product : sum).exponent;
    before[i] = sum.mantissa, exponents_before_[i] = sum.exponent;
    after[i] = product.mantissa * power_of_two(head_start), exponents_[i] = exponent - head_start;
    possible |= product > Wide();
  }
  for (const auto& [from, to, weight] : links_) {
    const std::int64_t folded = weight.exponent + exponents_[from] - exponents_[to];
    matrix_[from * width_ + to] =
        weight.mantissa * power_of_two(std::clamp(folded, link_floor, link_ceiling));
  }
  return possible;
}

double Drift::log_total(const double* message) const {
  Wide total;
  for (std::size_t i = 0; i < exponents_.size(); ++i) total += widened(message[i], exponents_[i]);
  return log_of(total);
}

void choose_factors(Drifted a, Drifted b, std::size_t states, double* factors) {
  std::int64_t top = std::numeric_limits<std::int64_t>::min();
  for (std::size_t i = 0; i < states; ++i) {
    const double product = a.values[i] * b.values[i];
    if (product > 0) top = std::max(top, std::ilogb(product) + a.exponents[i] + b.exponents[i]);
  }
  for (std::size_t i = 0; i < states; ++i) {
    const std::int64_t shift =
        std::clamp(a.exponents[i] + b.exponents[i] - top + bias / 2, -2 * bias, 2 * bias);
    factors[i] = power_of_two(shift / 2);
    factors[states + i] = power_of_two(shift - shift / 2);
  }
}

}  // namespace sepset::dynamic
