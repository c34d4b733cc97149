#include "kernels/bilinear.hpp"

#include "kernels/lanes.hpp"

namespace sepset::kernels::SEPSET_ISA {
namespace {

using Doubles = xsimd::batch<double>;

// Column j always adds into partial sum j % 8, and nothing is fused, so the register width changes no bit.
constexpr std::size_t partials = 8, vectors = partials / Doubles::size, rows_at_once = vectors == 1 ? 4 : 2;

template <std::size_t count>
void add_rows(const double* table, std::size_t width, const double* rows, const double* columns,
              double* by_row, double* by_column) {
  Doubles totals[count][vectors], weights[count];
  for (std::size_t i = 0; i < count; ++i) {
    weights[i] = rows[i];
    for (Doubles& total : totals[i]) total = 0;
  }
  const std::size_t whole = width / partials * partials;
  for (std::size_t first = 0; first < whole; first += partials) {
    for (std::size_t v = 0, j = first; v < vectors; ++v, j += Doubles::size) {
      const Doubles other = Doubles::load_unaligned(columns + j);
      Doubles sum = Doubles::load_unaligned(by_column + j);
      for (std::size_t i = 0; i < count; ++i) {
        const Doubles entries = Doubles::load_unaligned(table + i * width + j);
        sum += weights[i] * entries;
        totals[i][v] += other * entries;
      }
      sum.store_unaligned(by_column + j);
    }
  }
  double rest[count] = {};
  for (std::size_t j = whole; j < width; ++j) {
    double sum = by_column[j];
    for (std::size_t i = 0; i < count; ++i) {
      sum += rows[i] * table[i * width + j];
      rest[i] += columns[j] * table[i * width + j];
    }
    by_column[j] = sum;
  }
  for (std::size_t i = 0; i < count; ++i) {
    alignas(64) double t[partials];
    for (std::size_t v = 0; v < vectors; ++v) totals[i][v].store_aligned(t + v * Doubles::size);
    by_row[i] = ((t[0] + t[4]) + (t[2] + t[6])) + ((t[1] + t[5]) + (t[3] + t[7])) + rest[i];
  }
}

void both_products(const double* table, std::size_t row_count, std::size_t width, const double* rows,
                   const double* columns, double* by_row, double* by_column) {
  for (std::size_t j = 0; j < width; ++j) by_column[j] = 0;
  std::size_t i = 0;
  for (; i + rows_at_once <= row_count; i += rows_at_once)
    add_rows<rows_at_once>(table + i * width, width, rows + i, columns, by_row + i, by_column);
  for (; i < row_count; ++i) add_rows<1>(table + i * width, width, rows + i, columns, by_row + i, by_column);
}

}  // namespace

const BilinearKernels bilinear_kernels = {both_products};

}  // namespace sepset::kernels::SEPSET_ISA
