#include "markov/matrices.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/matrix.hpp"
#include "model/names.hpp"
#include "sepset/errors.hpp"
#include "support/buffer.hpp"
#include "support/machine.hpp"

namespace sepset::markov {
namespace {

// Multiply-adds: the fewest that repay a second thread, and the most between two polls.
constexpr std::size_t least_shared = 500'000, most_unpolled = 1'000'000'000;

void normalise(double* row, std::size_t size) {
  const double factor = 1 / sum_of(row, size);
  for (std::size_t j = 0; j < size; ++j) row[j] *= factor;
}

}  // namespace

void check_room(std::size_t bytes) {
  if (bytes < (std::size_t{1} << 24) || bytes < available_memory()) return;
  throw TooExpensive("the chain needs another matrix of " + show(static_cast<double>(bytes) / 1e6) +
                     " MB, more than this process may use; merge some of its states");
}

void for_bands(std::size_t rows, std::size_t row_cost, Job& job,
               const std::function<void(std::size_t, std::size_t)>& work) {
  // Tall bands let the kernel use each strip of the other matrix many times.
  constexpr std::size_t tile = 6, tallest = 256;
  const std::size_t threads = rows * row_cost < least_shared ? 1 : job.threads();
  const std::size_t most = std::clamp(most_unpolled / row_cost, tile, tallest);
  const std::size_t bands = ((rows - 1) / (most * threads) + 1) * threads;
  const std::size_t band = ((rows - 1) / (bands * tile) + 1) * tile;
  job.parallel_for((rows - 1) / band + 1,
                   [&](std::size_t task, int) { work(task * band, std::min(band, rows - task * band)); });
}

Matrix multiply(const double* a, const double* b, std::size_t size, Job& job) {
  check_room(size * size * sizeof(double));
  const Matrix product = allocate<double>(size * size);
  for_bands(size, size * size, job, [&](std::size_t first, std::size_t rows) {
    double* const band = &product[first * size];
    std::fill_n(band, rows * size, 0.0);
    kernels::matrix_kernels().add_product({band, size}, {a + first * size, size}, {b, size}, rows, size,
                                          size);
    for (std::size_t row = 0; row < rows; ++row) normalise(band + row * size, size);
  });
  return product;
}

// The parts follow from the size alone, so threads change no bit.
std::vector<double> multiply(const std::vector<double>& distribution, const double* matrix, Job& job) {
  const std::size_t size = distribution.size(), parts = size < 320 ? 1 : 2 * (size / 1024 + 1);
  std::vector<double> sums(parts * size);
  job.parallel_for(parts, [&](std::size_t part, int) {
    const std::size_t first = size * part / parts, depth = size * (part + 1) / parts - first;
    kernels::matrix_kernels().add_product({&sums[part * size], 0}, {&distribution[first], 0},
                                          {matrix + first * size, size}, 1, depth, size);
  });
  for (std::size_t part = 1; part < parts; ++part) {
    for (std::size_t j = 0; j < size; ++j) sums[j] += sums[part * size + j];
  }
  sums.resize(size);
  normalise(sums.data(), size);
  return sums;
}

// Doeblin: a step shrinks the distance between any two distributions by the factor 1 - overlap, where the
// overlap is what all rows have in common. After one more step, entry j differs by at most that distance
// times the largest of column j, and is at least the least of it, or else has the least double as its unit.
double steps_to_forget(const double* matrix, std::size_t size) {
  std::vector<double> least(matrix, matrix + size), most = least;
  for (const double* row = matrix; row != matrix + size * size; row += size) {
    for (std::size_t j = 0; j < size; ++j)
      least[j] = std::min(least[j], row[j]), most[j] = std::max(most[j], row[j]);
  }
  const double overlap = std::min(sum_of(least.data(), size), 0.999);
  if (overlap == 0) return HUGE_VAL;
  double ratio = 1;
  for (std::size_t j = 0; j < size; ++j) {
    if (most[j] > 0)
      ratio = std::min(ratio, std::max(least[j] / most[j], std::numeric_limits<double>::min()));
  }
  return 2 + (std::log(ratio) + std::log(0x1p-54)) / std::log1p(-overlap);
}

}  // namespace sepset::markov
