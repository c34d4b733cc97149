#include "kernels/trellis.hpp"

#include <cmath>

#include "kernels/lanes.hpp"

namespace sepset::kernels::SEPSET_ISA {
namespace {

using Doubles = xsimd::batch<double>;
constexpr std::size_t lanes = Doubles::size;
constexpr double lowest = 0x1p-128, highest = 0x1p128, least_drifted = 0x1p-300, most_drifted = 0x1p300;
static_assert(drift_range == 300);

template <bool logarithms>
Doubles product(Doubles a, Doubles b) {
  return logarithms ? a + b : a * b;
}

// A sum of terms, or their largest and where it came from.
template <bool maximise>
struct Total {
  Doubles value, origin;

  void add(const Total& other) {
    if constexpr (maximise) origin = xsimd::select(other.value > value, other.origin, origin);
    value = maximise ? xsimd::max(value, other.value) : value + other.value;
  }
  void add_product(Doubles a, Doubles b, Doubles from) {
    if constexpr (maximise) return add({a + b, from});
    value = xsimd::fma(a, b, value);
  }
};

// One step for `vectors` vectors of states from `column` on. Returns the largest entries of `after`, or
// infinity where a bounded sum leaves its range. Each step waits for the last, so few columns are summed in
// several `ways` at once. That may take in some rows of padding.
template <Walk walk, std::size_t vectors, std::size_t ways>
[[gnu::always_inline]] inline Doubles take_columns(const Trellis& trellis, std::size_t rows, std::size_t step,
                                                   std::size_t column) {
  constexpr bool maximise = walk == Walk::best;
  const std::size_t width = trellis.width, at = step * width + column;
  const double* const message = trellis.after + (step - 1) * width;
  const auto entries = [&](std::size_t row, std::size_t v) {
    return Doubles::load_unaligned(trellis.matrix + row * width + column + v * lanes);
  };
  Total<maximise> totals[ways][vectors];
  Doubles from = 0;
  for (std::size_t way = 0; way < ways; ++way, from += 1) {
    for (std::size_t v = 0; v < vectors; ++v)
      totals[way][v] = {product<maximise>(message[way], entries(way, v)), from};
  }
  for (std::size_t row = ways; row < rows; row += ways) {
    for (std::size_t way = 0; way < ways; ++way, from += 1) {
      for (std::size_t v = 0; v < vectors; ++v)
        totals[way][v].add_product(message[row + way], entries(row + way, v), from);
    }
  }
  Doubles largest = 0;
  for (std::size_t v = 0; v < vectors; ++v) {
    Total<maximise>& total = totals[0][v];
    if constexpr (ways > 1) total.add(totals[1][v]);
    if constexpr (ways > 3) totals[2][v].add(totals[3][v]);
    if constexpr (ways > 2) total.add(totals[2][v]);
    const Doubles emission = Doubles::load_unaligned(trellis.emissions[step] + column + v * lanes);
    const Doubles after = product<maximise>(total.value, emission);
    after.store_unaligned(trellis.after + at + v * lanes);
    largest = v == 0 ? after : xsimd::max(largest, after);
    if constexpr (walk == Walk::bounded_sum) {
      const auto strays =
          xsimd::min(total.value, after) < least_drifted || xsimd::max(total.value, after) > most_drifted;
      largest = xsimd::select(strays && xsimd::min(total.value, emission) > 0.0, Doubles(HUGE_VAL), largest);
    }
    if constexpr (maximise) {
      double origins[lanes];
      total.origin.store_unaligned(origins);
      std::uint16_t* const out = trellis.origins + step * trellis.states + column + v * lanes;
      for (std::size_t i = 0; i < lanes; ++i)
        out[i] = static_cast<std::uint16_t>(static_cast<int>(origins[i]));
    } else {
      total.value.store_unaligned(trellis.before + at + v * lanes);
    }
  }
  return largest;
}

// `few` is the number of states where that is known and they fit in one vector, and otherwise 0.
template <Walk walk, std::size_t few>
std::size_t walk_as(const Trellis trellis, std::size_t step, std::size_t end) {
  constexpr bool maximise = walk == Walk::best;
  const std::size_t states = trellis.states, columns = (states + lanes - 1) / lanes * lanes;
  while (step < end) {
    Doubles largest = maximise ? -HUGE_VAL : 0;
    if constexpr (few > 0) {
      largest = take_columns<walk, 1, few>(trellis, few, step, 0);
    } else {
      std::size_t column = 0;
      for (; column + 4 * lanes <= columns; column += 4 * lanes)
        largest = xsimd::max(largest, take_columns<walk, 4, 2>(trellis, states, step, column));
      for (; column + 2 * lanes <= columns; column += 2 * lanes)
        largest = xsimd::max(largest, take_columns<walk, 2, 4>(trellis, states, step, column));
      if (column < columns)
        largest = xsimd::max(largest, take_columns<walk, 1, 4>(trellis, states, step, column));
    }
    if constexpr (walk == Walk::bounded_sum) {
      if (xsimd::none(largest > 0.0) || xsimd::any(largest > most_drifted)) break;
    }
    ++step;
    if (walk != Walk::bounded_sum &&
        (maximise ? xsimd::none(largest > -HUGE_VAL)
                  : xsimd::none(largest >= lowest) || xsimd::any(largest > highest)))
      break;
  }
  return step;
}

template <Walk walk>
std::size_t walk_by(const Trellis& trellis, std::size_t first, std::size_t end) {
  if (trellis.states > 4 || trellis.states > lanes) return walk_as<walk, 0>(trellis, first, end);
  if (trellis.states == 4) return walk_as<walk, 4>(trellis, first, end);
  return trellis.states == 3 ? walk_as<walk, 3>(trellis, first, end) : walk_as<walk, 2>(trellis, first, end);
}

std::size_t walk(const Trellis& trellis, std::size_t first, std::size_t end) {
  if (trellis.walk == Walk::best) return walk_by<Walk::best>(trellis, first, end);
  return trellis.walk == Walk::sum ? walk_by<Walk::sum>(trellis, first, end)
                                   : walk_by<Walk::bounded_sum>(trellis, first, end);
}

}  // namespace

const TrellisKernels trellis_kernels = {walk};

}  // namespace sepset::kernels::SEPSET_ISA
