#include "kernels/matrix.hpp"

#include <cstring>

#include "kernels/lanes.hpp"
#include "kernels/prefetch.hpp"

namespace sepset::kernels::SEPSET_ISA {
namespace {

using Doubles = xsimd::batch<double>;
using Out = Rows<double>;
using In = Rows<const double>;

// A tile of c stays in registers, a strip of b in the first-level cache, and a band of a in the second.
constexpr std::size_t lanes = Doubles::size, tile_rows = 6, tile_vectors = lanes == 8 ? 4 : 2;
constexpr std::size_t strip_columns = tile_vectors * lanes, strip_depth = 128, band_tiles = 64;

constexpr std::size_t least(std::size_t a, std::size_t b) { return a < b ? a : b; }

template <class Number>
Rows<Number> from(Rows<Number> matrix, std::size_t row, std::size_t column) {
  return {matrix.first + row * matrix.stride + column, matrix.stride};
}

// Many chains are sparse.
bool is_zero(In matrix, std::size_t rows, std::size_t columns) {
  for (const double* row = matrix.first; rows-- > 0; row += matrix.stride) {
    std::size_t j = 0;
    for (; j + lanes <= columns; j += lanes) {
      if (xsimd::any(Doubles::load_unaligned(row + j) != 0.0)) return false;
    }
    for (; j < columns; ++j) {
      if (row[j] != 0) return false;
    }
  }
  return true;
}

// For at most `strip_columns`.
void copy(Out to, In source, std::size_t rows, std::size_t columns) {
  for (std::size_t i = 0; i < rows; ++i, to.first += to.stride, source.first += source.stride) {
    if (columns == strip_columns) {
      std::memcpy(to.first, source.first, strip_columns * sizeof(double));
    } else {
      for (std::size_t j = 0; j < strip_columns; ++j) {
        if (j < columns) to.first[j] = source.first[j];
      }
    }
  }
}

template <std::size_t rows, std::size_t vectors>
void add_tile(Out c, In a, const double* strip, std::size_t depth) {
  Doubles sums[rows][vectors];
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t v = 0; v < vectors; ++v)
      sums[i][v] = Doubles::load_unaligned(from(c, i, v * lanes).first);
  }
  std::size_t k = 0;
  do {
    for (std::size_t i = 0; i < rows; ++i) {
      const Doubles factor = a.first[i * a.stride + k];
      for (std::size_t v = 0; v < vectors; ++v)
        sums[i][v] =
            xsimd::fma(factor, Doubles::load_aligned(strip + k * strip_columns + v * lanes), sums[i][v]);
    }
  } while (++k < depth);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t v = 0; v < vectors; ++v) sums[i][v].store_unaligned(from(c, i, v * lanes).first);
  }
}

template <std::size_t vectors = tile_vectors>
void add_rows(Out c, In a, const double* strip, std::size_t rows, std::size_t depth, std::size_t columns) {
  if constexpr (vectors > 1) {
    if (columns <= (vectors - 1) * lanes) return add_rows<vectors - 1>(c, a, strip, rows, depth, columns);
  }
  if (rows == tile_rows) return add_tile<tile_rows, vectors>(c, a, strip, depth);
  for (; rows >= 2; rows -= 2) add_tile<2, vectors>(from(c, rows - 2, 0), from(a, rows - 2, 0), strip, depth);
  if (rows == 1) add_tile<1, vectors>(c, a, strip, depth);
}

void add_band(Out c, In a, In b, std::size_t rows, std::size_t depth, std::size_t columns) {
  bool skipped[band_tiles], all_skipped = true;
  for (std::size_t i = 0; i < rows; i += tile_rows)
    all_skipped &= skipped[i / tile_rows] = is_zero(from(a, i, 0), least(tile_rows, rows - i), depth);
  alignas(64) double strip[strip_depth * strip_columns], edge[tile_rows * strip_columns];
  for (std::size_t j = 0; j < columns && !all_skipped; j += strip_columns) {
    const std::size_t width = least(strip_columns, columns - j);
    if (is_zero(from(b, 0, j), depth, width)) continue;
    const bool is_ragged = width % lanes != 0;
    if (is_ragged)
      std::memset(strip, 0, depth * sizeof strip / strip_depth), std::memset(edge, 0, sizeof edge);
    copy({strip, strip_columns}, from(b, 0, j), depth, width);
    for (std::size_t i = 0; i < rows; i += tile_rows) {
      if (skipped[i / tile_rows]) continue;
      const std::size_t height = least(tile_rows, rows - i);
      const Out tile = from(c, i, j), padded{edge, strip_columns};
      // The processor does not foresee a walk down a strip.
      for (std::size_t row = 0; row < height && j + 2 * strip_columns <= columns; ++row)
        prefetch(from(tile, row, strip_columns).first, strip_columns * sizeof(double));
      if (is_ragged) copy(padded, {tile.first, tile.stride}, height, width);
      add_rows(is_ragged ? padded : tile, from(a, i, 0), strip, height, depth, width);
      if (is_ragged) copy(tile, {edge, strip_columns}, height, width);
    }
  }
}

// c += a b for one row of c and a few of b, which stream by.
template <std::size_t depth>
void add_multiples(double* c, const double* a, In b, std::size_t columns) {
  if (is_zero({a, 0}, 1, depth)) return;
  Doubles factors[depth];
  for (std::size_t k = 0; k < depth; ++k) factors[k] = a[k];
  const auto sum_at = [&](std::size_t j) {
    Doubles sum = Doubles::load_unaligned(c + j);
    for (std::size_t k = 0; k < depth; ++k)
      sum = xsimd::fma(factors[k], Doubles::load_unaligned(b.first + k * b.stride + j), sum);
    return sum;
  };
  // The last vector may overlap the one before, so it is read first and written last.
  const Doubles last = sum_at(columns - lanes);
  for (std::size_t j = 0; j + lanes < columns; j += lanes) sum_at(j).store_unaligned(c + j);
  last.store_unaligned(c + columns - lanes);
}

void add_product(Out c, In a, In b, std::size_t rows, std::size_t depth, std::size_t columns) {
  if ((rows == 1 || depth == 1) && columns >= lanes) {
    for (; rows-- > 0; c = from(c, 1, 0), a = from(a, 1, 0)) {
      std::size_t k = 0;
      for (; k + 8 <= depth; k += 8) add_multiples<8>(c.first, a.first + k, from(b, k, 0), columns);
      for (; k < depth; ++k) add_multiples<1>(c.first, a.first + k, from(b, k, 0), columns);
    }
    return;
  }
  for (std::size_t i = 0; i < rows; i += band_tiles * tile_rows) {
    for (std::size_t k = 0; k < depth; k += strip_depth) {
      add_band(from(c, i, 0), from(a, i, k), from(b, k, 0), least(band_tiles * tile_rows, rows - i),
               least(strip_depth, depth - k), columns);
    }
  }
}

}  // namespace

const MatrixKernels matrix_kernels = {add_product};

}  // namespace sepset::kernels::SEPSET_ISA
