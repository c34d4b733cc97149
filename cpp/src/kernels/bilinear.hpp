#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"

namespace sepset::kernels {

struct BilinearKernels {
  /// Both products of a matrix with a vector, in one pass: by_row = table * columns, and
  /// by_column = rows * table. The results are the same, bit for bit, on every instruction set.
  void (*both_products)(const double* table, std::size_t row_count, std::size_t column_count,
                        const double* rows, const double* columns, double* by_row, double* by_column);
};

SEPSET_KERNELS(BilinearKernels, bilinear_kernels)

}  // namespace sepset::kernels
