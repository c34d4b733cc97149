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
  Vector clear_rest(Vector value) const { return _mm512_maskz_mov_pd(mask, value); }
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
  Vector clear_rest(Vector value) const { return _mm256_and_pd(_mm256_castsi256_pd(mask), value); }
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
  Vector clear_rest(Vector value) const {
    return xsimd::select(xsimd::batch_bool<double>::from_mask((1u << count) - 1), value, Vector(0.0));
  }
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

// Runs the keeps of a tile, `count` at a time, for as long as there are that many.
template <bool maximise, Access a_access, Access b_access, Shared shared, int count>
XSIMD_INLINE const Offsets* contract_keeps(const Tile& tile, const Offsets* keep, const Offsets* end,
                                           const double* a, const double* b, double* out, bool accumulate) {
  const Pattern a_lanes(tile.a_lanes), b_lanes(tile.b_lanes);
  const Prefix stored(tile.stored);
  const Offsets *const sums = tile.offsets, *const partials = sums + tile.sum_count;
  const Offsets* const partials_end = partials + tile.partial_count;
  const bool folds = tile.fold_count > 1;
  for (; end - keep >= count; keep += count) {
    Vector totals[count];
    const double *x[count], *y[count];
    for (int i = 0; i < count; ++i) {
      totals[i] = Vector(0.0);
      x[i] = a + keep[shared == shared_a ? 0 : i].a;
      y[i] = b + keep[shared == shared_b ? 0 : i].b;
    }
    const auto add = [&](Vector* to, Offsets sum, auto&& mask) {
      for (int i = 0; i < count; ++i) {
        to[i] = add_product<maximise>(to[i], mask(read<a_access>(x[i] + sum.a, a_lanes)),
                                      mask(read<b_access>(y[i] + sum.b, b_lanes)));
      }
    };
    const Offsets* sum = sums;
    const auto whole = [](Vector value) { return value; };
    if (count == 1 && tile.sum_count > 8) {
      // A second chain of additions hides their latency.
      Vector other(0.0);
      for (; partials - sum > 2; sum += 2) add(totals, sum[0], whole), add(&other, sum[1], whole);
      totals[0] = combine<maximise>(totals[0], other);
    }
    do add(totals, *sum, whole);
    while (++sum != partials);
    for (; sum != partials_end; ++sum)
      add(totals, *sum,
          [partial = Prefix(tile.partial_lanes)](Vector value) { return partial.clear_rest(value); });
    if (folds) fold<maximise>(tile, totals);
    // Every load comes before the stores: it would wait for one that it overlaps, and keeps may repeat.
    if (accumulate) {
      for (int i = 0; i < count; ++i)
        totals[i] = combine<maximise>(totals[i], stored.load(out + keep[i].out));
    }
    for (int i = 0; i < count; ++i) stored.store(out + keep[i].out, totals[i]);
  }
  return keep;
}

template <bool maximise, Access a_access, Access b_access, Shared shared>
void contract(const Tile& tile, const double* a, const double* b, double* out, bool accumulate) {
  const Offsets* keep = tile.offsets + tile.sum_count + tile.partial_count;
  const Offsets* const end = keep + tile.keep_count;
  keep = contract_keeps<maximise, a_access, b_access, shared, 4>(tile, keep, end, a, b, out, accumulate);
  if (shared == neither)
    contract_keeps<maximise, a_access, b_access, shared, 1>(tile, keep, end, a, b, out, accumulate);
}

// Most steps of a small network are a vector or two, so every instruction of setting up counts.
template <bool maximise, bool one_vector>
void contract_small(const Tile& tile, const double* a, const double* b, double* out, bool accumulate) {
  const Pattern a_lanes(tile.a_lanes), b_lanes(tile.b_lanes);
  const Prefix stored(tile.stored);
  const Offsets* const keeps = tile.offsets + (one_vector ? 1 : tile.sum_count);
  const Offsets *keep = keeps, *const end = keeps + (one_vector ? 1 : tile.keep_count);
  do {
    const double *const x = a + keep->a, *const y = b + keep->b;
    Vector total[] = {read<permuted>(x, a_lanes) * read<permuted>(y, b_lanes)};
    for (const Offsets* sum = tile.offsets + 1; sum != keeps; ++sum) {
      *total = add_product<maximise>(*total, read<permuted>(x + sum->a, a_lanes),
                                     read<permuted>(y + sum->b, b_lanes));
    }
    if (tile.fold_count > 1) fold<maximise>(tile, total);
    stored.store(out + keep->out,
                 accumulate ? combine<maximise>(*total, stored.load(out + keep->out)) : *total);
  } while (++keep != end);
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
#define SEPSET_ROW(a, shared)                                                             \
  {SEPSET_PAIR(contract, a, direct, shared), SEPSET_PAIR(contract, a, broadcast, shared), \
   SEPSET_PAIR(contract, a, permuted, shared)}

const TableKernels table_kernels = {
    width,
    {SEPSET_PAIR(contract_small, false), SEPSET_PAIR(contract_small, true)},
    {SEPSET_ROW(direct, neither), SEPSET_ROW(broadcast, neither), SEPSET_ROW(permuted, neither)},
    {SEPSET_ROW(permuted, shared_a),
     {SEPSET_PAIR(contract, direct, permuted, shared_b), SEPSET_PAIR(contract, broadcast, permuted, shared_b),
      SEPSET_PAIR(contract, permuted, permuted, shared_b)}},
    {SEPSET_PAIR(contract_fourfold, direct), SEPSET_PAIR(contract_fourfold, broadcast)}};

}  // namespace sepset::kernels::SEPSET_ISA
