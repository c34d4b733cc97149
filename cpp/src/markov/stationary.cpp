// Grassmann, Taksar and Heyman's elimination, a panel of states at a time. It never subtracts, so even the
// tiniest probabilities keep their digits.
#include "markov/stationary.hpp"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "exact/wide.hpp"
#include "kernels/matrix.hpp"
#include "markov/matrices.hpp"
#include "support/buffer.hpp"

namespace sepset::markov {
namespace {

using exact::Wide;
using kernels::Rows;

void add_product(Rows<double> c, Rows<const double> a, Rows<const double> b, std::size_t rows,
                 std::size_t depth, std::size_t columns) {
  kernels::matrix_kernels().add_product(c, a, b, rows, depth, columns);
}

void add_product(Rows<Wide> c, Rows<const Wide> a, Rows<const Wide> b, std::size_t rows, std::size_t depth,
                 std::size_t columns) {
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t k = 0; k < depth; ++k) {
      const Wide factor = a.first[i * a.stride + k];
      for (std::size_t j = 0; factor > Wide() && j < columns; ++j)
        c.first[i * c.stride + j] += factor * b.first[k * b.stride + j];
    }
  }
}

// Panel i holds the states from 1 + i * panel_size on. Wide numbers gain nothing from blocks.
template <class Number>
std::size_t panel_size(std::size_t size) {
  return std::is_same_v<Number, Wide> ? 1 : size < 400 ? 16 : 64;
}

// (I - Q)^-1 for the moves Q within a panel: how often the chain visits each of its states before it leaves
// for an earlier one. Gauss-Jordan, with each pivot found as the sum of the other moves and not as 1 -
// Q[k][k].
template <class Number>
std::vector<Number> expected_visits(Rows<const Number> panel, std::size_t first, std::size_t count) {
  std::vector<Number> visits(count * count), exits(count), factors(count);
  for (std::size_t i = 0; i < count; ++i) {
    exits[i] = sum_of(panel.first + i * panel.stride, first);
    std::copy_n(panel.first + i * panel.stride + first, count, &visits[i * count]);
  }
  for (std::size_t k = count; k-- > 0;) {
    Number* const pivot = &visits[k * count];
    const Number stay = Number(1) / (exits[k] + sum_of(pivot, k)), exit = exits[k] * stay;
    for (std::size_t i = 0; i < count; ++i) factors[i] = std::exchange(visits[i * count + k], Number());
    factors[k] = Number(), pivot[k] = 1;
    for (std::size_t j = 0; j < count; ++j) pivot[j] *= stay;
    for (std::size_t i = 0; i < k; ++i) exits[i] += factors[i] * exit;
    add_product({visits.data(), count}, {factors.data(), 1}, {pivot, 0}, count, 1, count);
  }
  return visits;
}

// Censors the chain to ever fewer states. Above each panel it leaves the visits to the panel's states that
// follow one visit to an earlier state. False if doubles lose range.
template <class Number>
bool eliminate(Number* matrix, std::size_t size, Job& job) {
  std::atomic<bool> lost{false};
  const auto check = [&](const exact::RangeWatch& watch) {
    if (std::is_same_v<Number, double> && watch.lost()) lost = true;
  };
  const std::size_t panel = panel_size<Number>(size);
  for (std::size_t end = size, first; end > 1 && !lost; end = first) {
    first = 1 + (end - 2) / panel * panel;
    const std::size_t count = end - first;
    const Rows<const Number> leaving{matrix + first * size, size};
    const exact::RangeWatch watch;
    const std::vector<Number> visits = expected_visits(leaving, first, count);
    check(watch);
    for_bands(first, count * end, job, [&](std::size_t top, std::size_t rows) {
      const exact::RangeWatch own_watch;
      Number* const band = matrix + top * size;
      std::vector<Number> stays(rows * count);
      add_product({stays.data(), count}, {band + first, size}, {visits.data(), count}, rows, count, count);
      add_product({band, size}, {stays.data(), count}, leaving, rows, count, first);
      for (std::size_t i = 0; i < rows; ++i) std::copy_n(&stays[i * count], count, band + i * size + first);
      check(own_watch);
    });
  }
  return !lost;
}

template <class Number>
std::optional<std::vector<Wide>> stationary_weights(const double* transition, std::size_t stride,
                                                    const std::vector<StateId>& members, Job& job) {
  const std::size_t size = members.size(), panel = panel_size<Number>(size);
  check_room(size * size * sizeof(Number));
  const std::shared_ptr<Number[]> matrix = allocate<Number>(size * size);
  for_bands(size, 8 * size, job, [&](std::size_t top, std::size_t rows) {
    for (std::size_t i = top; i < top + rows; ++i) {
      const double* const row = transition + members[i] * stride;
      for (std::size_t j = 0; j < size; ++j) matrix[i * size + j] = row[size == stride ? j : members[j]];
    }
  });
  if (!eliminate(matrix.get(), size, job)) return std::nullopt;
  const exact::RangeWatch watch;
  std::vector<Number> weights(size);
  weights[0] = 1.0;
  for (std::size_t first = 1; first < size; first += panel) {
    job.poll();
    add_product({&weights[first], 0}, {weights.data(), 0}, {&matrix[first], size}, 1, first,
                std::min(panel, size - first));
  }
  if (std::is_same_v<Number, double> && watch.lost()) return std::nullopt;
  return std::vector<Wide>(weights.begin(), weights.end());
}

}  // namespace

std::vector<double> solve_stationary(const double* transition, std::size_t size,
                                     const std::vector<StateId>& members, Job& job) {
  auto weights = stationary_weights<double>(transition, size, members, job);
  if (!weights) weights = stationary_weights<Wide>(transition, size, members, job);
  const Wide total = sum_of(weights->data(), weights->size());
  std::vector<double> distribution(size);
  for (std::size_t i = 0; i < members.size(); ++i)
    distribution[members[i]] = to_double((*weights)[i] / total);
  return distribution;
}

}  // namespace sepset::markov
