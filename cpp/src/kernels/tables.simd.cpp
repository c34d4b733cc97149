#include "kernels/tables.hpp"

#include <xsimd/xsimd.hpp>

#if defined(__GNUC__) && !defined(__clang__)
// GCC 12 warns about the deliberately undefined operand inside its own AVX-512 intrinsics.
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Wuninitialized"
#endif

namespace sepset::kernels::SEPSET_ISA {
namespace {

using Vector = xsimd::batch<double>;
using Indices = xsimd::batch<std::uint64_t>;
constexpr int width = Vector::size;
static_assert(width <= 8, "a pattern has eight bytes");

// xsimd has no masks chosen at run time, so Prefix, the first `count` lanes, is written for each width.
#if defined(__AVX512F__)
struct Prefix {
  __mmask8 mask;
  explicit Prefix(int count) : mask(static_cast<__mmask8>((1u << count) - 1)) {}
  Vector load(const double* from) const { return _mm512_maskz_loadu_pd(mask, from); }
  void store(double* to, Vector value) const { _mm512_mask_storeu_pd(to, mask, value); }
};
struct Pattern {
  Indices indices;
  explicit Pattern(std::uint64_t bytes)
      : indices(_mm512_cvtepu8_epi64(_mm_cvtsi64_si128(static_cast<long long>(bytes)))) {}
  Vector operator()(Vector value) const { return xsimd::swizzle(value, indices); }
};
#elif defined(__AVX2__)
struct Prefix {
  __m256i mask;
  bool whole;
  explicit Prefix(int count)
      : mask(_mm256_cmpgt_epi64(_mm256_set1_epi64x(count), _mm256_setr_epi64x(0, 1, 2, 3))),
        whole(count == width) {}
  Vector load(const double* from) const { return _mm256_maskload_pd(from, mask); }
  void store(double* to, Vector value) const {
    whole ? value.store_unaligned(to) : _mm256_maskstore_pd(to, mask, value);
  }
};
// AVX2 permutes only floats across the whole register, so each double moves as two of them.
struct Pattern {
  Indices halves;
  explicit Pattern(std::uint64_t bytes) {
    const Indices low = Indices(_mm256_cvtepu8_epi64(_mm_cvtsi32_si128(static_cast<int>(bytes)))) << 1;
    halves = low | ((low + 1) << 32);
  }
  Vector operator()(Vector value) const {
    return _mm256_castps_pd(_mm256_permutevar8x32_ps(_mm256_castpd_ps(value), halves));
  }
};
#else
struct Prefix {
  int count;
  explicit Prefix(int lanes) : count(lanes) {}
  Vector load(const double* from) const {
    double lanes[width] = {};
    for (int i = 0; i < width; ++i) lanes[i] = from[i < count ? i : 0];
    return Vector::load_unaligned(lanes);
  }
  void store(double* to, Vector value) const {
    if (count == width) return value.store_unaligned(to);
    for (int i = 0; i < count; ++i) to[i] = value.get(i);
  }
};
struct Pattern {
  std::uint64_t bytes;
  explicit Pattern(std::uint64_t pattern) : bytes(pattern) {}
  Vector operator()(Vector value) const {
    double from[width], to[width];
    value.store_unaligned(from);
    for (int i = 0; i < width; ++i) to[i] = from[bytes >> 8 * i & (width - 1)];
    return Vector::load_unaligned(to);
  }
};
#endif

template <bool maximise>
Vector combine(Vector x, Vector y) {
  return maximise ? xsimd::max(x, y) : x + y;
}

template <bool maximise>
Vector add_product(Vector total, Vector x, Vector y) {
  return maximise ? xsimd::max(total, x * y) : xsimd::fma(x, y, total);
}

template <Access access>
Vector read(const double* from, const Pattern& pattern) {
  if (access == broadcast) return Vector(*from);
  return access == direct ? Vector::load_unaligned(from) : pattern(Vector::load_unaligned(from));
}

// Combines the lanes that belong to one output element, in several vectors at once so that they share
// patterns.
template <bool maximise, int count>
XSIMD_INLINE void fold(const Tile& tile, Vector (&totals)[count]) {
  constexpr std::uint64_t every_byte = 0x0101010101010101, identity = 0x0706050403020100;
  const auto shifted = [&](std::uint64_t lanes, int j) {
    return Pattern(lanes + (tile.folds >> 8 * j & 255) * every_byte);
  };
  int left = tile.fold_count;
  for (int halving = 0; halving < tile.halvings; ++halving) {
    const Pattern upper_half = shifted(identity, left /= 2);
    for (Vector& total : totals) total = combine<maximise>(total, upper_half(total));
  }
  Vector lanes[count];
  const Pattern first(tile.out_lanes);
  for (int i = 0; i < count; ++i) totals[i] = first(lanes[i] = totals[i]);
  for (int j = 1; j < left; ++j) {
    const Pattern next = shifted(tile.out_lanes, j);
    for (int i = 0; i < count; ++i) totals[i] = combine<maximise>(totals[i], next(lanes[i]));
  }
}

template <bool maximise, Access a_access, Access b_access, bool four_keeps_at_once = true>
void contract(const Tile& tile, const double* a, const double* b, double* out, bool accumulate) {
  const Pattern a_lanes(tile.a_lanes), b_lanes(tile.b_lanes);
  const Prefix stored(tile.stored);
  const bool folds = tile.fold_count > 1;
  const Offsets *const sums = tile.offsets, *const sums_end = sums + tile.sum_count;
  const Offsets *keep = sums_end, *const keeps_end = keep + tile.keep_count;

  const auto term = [&](Vector total, const double* x, const double* y) {
    return add_product<maximise>(total, read<a_access>(x, a_lanes), read<b_access>(y, b_lanes));
  };
  const auto write = [&](Vector total, double* to) {
    stored.store(to, accumulate ? combine<maximise>(total, stored.load(to)) : total);
  };

  for (; four_keeps_at_once && keeps_end - keep >= 4; keep += 4) {
    Vector totals[4];
    const double *x[4], *y[4];
    for (int i = 0; i < 4; ++i) totals[i] = Vector(0.0), x[i] = a + keep[i].a, y[i] = b + keep[i].b;
    const Offsets* sum = sums;
    do {
      for (int i = 0; i < 4; ++i) totals[i] = term(totals[i], x[i] + sum->a, y[i] + sum->b);
    } while (++sum != sums_end);
    if (folds) fold<maximise>(tile, totals);
    for (int i = 0; i < 4; ++i) write(totals[i], out + keep[i].out);
  }
  for (; keep != keeps_end; ++keep) {
    const double *const x = a + keep->a, *const y = b + keep->b;
    Vector even(0.0), odd(0.0);
    const Offsets* sum = sums;
    for (; sums_end - sum >= 2; sum += 2) {
      even = term(even, x + sum[0].a, y + sum[0].b), odd = term(odd, x + sum[1].a, y + sum[1].b);
    }
    if (sum != sums_end) even = term(even, x + sum->a, y + sum->b);
    Vector total[1] = {combine<maximise>(even, odd)};
    if (folds) fold<maximise>(tile, total);
    write(total[0], out + keep->out);
  }
}

template <bool maximise, Access b_access>
void contract_fourfold(const Tile& tile, const double* a, const double* b, double* out, bool accumulate) {
  const Offsets *const sums = tile.offsets, *const sums_end = sums + tile.sum_count;
  const Offsets *keep = sums_end, *const keeps_end = keep + tile.keep_count;
  for (; keep != keeps_end; ++keep) {
    const double *const a_row = a + keep->a, *const b_row = b + keep->b;
    double* const to = out + keep->out;
    Vector totals[4];
    for (int i = 0; i < 4; ++i) totals[i] = accumulate ? Vector::load_unaligned(to + i * width) : Vector(0.0);
    const Offsets* sum = sums;
    do {
      const double *const x = a_row + sum->a, *const y = b_row + sum->b;
      for (int i = 0; i < 4; ++i) {
        totals[i] =
            add_product<maximise>(totals[i], Vector::load_unaligned(x + i * width),
                                  b_access == direct ? Vector::load_unaligned(y + i * width) : Vector(*y));
      }
    } while (++sum != sums_end);
    for (int i = 0; i < 4; ++i) totals[i].store_unaligned(to + i * width);
  }
}

}  // namespace

#define SEPSET_PAIR(kernel, ...) {kernel<false, __VA_ARGS__>, kernel<true, __VA_ARGS__>}
#define SEPSET_ROW(a) \
  {SEPSET_PAIR(contract, a, direct), SEPSET_PAIR(contract, a, broadcast), SEPSET_PAIR(contract, a, permuted)}

const TableKernels table_kernels = {
    width,
    SEPSET_PAIR(contract, permuted, permuted, false),
    {SEPSET_ROW(direct), SEPSET_ROW(broadcast), SEPSET_ROW(permuted)},
    {SEPSET_PAIR(contract_fourfold, direct), SEPSET_PAIR(contract_fourfold, broadcast)}};

}  // namespace sepset::kernels::SEPSET_ISA
