#pragma once

#include <cstddef>

#include "kernels/dispatch.hpp"

namespace sepset::kernels {

/// Part of a matrix, whose rows lie `stride` apart.
template <class Number>
struct Rows {
  Number* first;
  std::size_t stride;
};

struct MatrixKernels {
  /// c += a b, where a is rows x depth and b is depth x columns. A row of c does not depend on the others.
  void (*add_product)(Rows<double> c, Rows<const double> a, Rows<const double> b, std::size_t rows,
                      std::size_t depth, std::size_t columns);
};

SEPSET_KERNELS(MatrixKernels, matrix_kernels)

}  // namespace sepset::kernels
