#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "support/job.hpp"

namespace sepset::markov {

/// Indexed [from][to].
using Matrix = std::shared_ptr<double[]>;

/// Throws TooExpensive unless one more matrix of this many bytes fits in memory.
void check_room(std::size_t bytes);

/// Calls work(first row, rows) for bands that cover `rows`, on threads if `row_cost` multiply-adds a row
/// repay them.
void for_bands(std::size_t rows, std::size_t row_cost, Job& job,
               const std::function<void(std::size_t, std::size_t)>& work);

/// The product of a stochastic matrix, or of a distribution, with another.
/// Each row is rescaled to sum to one, so that rounding does not grow with the power.
Matrix multiply(const double* a, const double* b, std::size_t size, Job& job);
std::vector<double> multiply(const std::vector<double>& distribution, const double* matrix, Job& job);

/// A number of steps after which further ones change no probability by a unit in its last place.
/// It may be infinite.
double steps_to_forget(const double* matrix, std::size_t size);

/// A sum in four parts, which the compiler can keep in vectors.
template <class Number>
Number sum_of(const Number* values, std::size_t count) {
  Number parts[4] = {};
  for (; count >= 4; count -= 4, values += 4) {
    for (std::size_t i = 0; i < 4; ++i) parts[i] += values[i];
  }
  while (count > 0) parts[0] += values[--count];
  return (parts[0] + parts[2]) + (parts[1] + parts[3]);
}

}  // namespace sepset::markov
