// Fits a contraction to the vector kernels. The innermost axes go into the lanes, the next ones into lists of
// offsets that stay in the first-level cache, and the rest into outer loops.
#include <algorithm>
#include <memory>
#include <utility>

#include "exact/layout.hpp"

namespace sepset::exact {
namespace {

using kernels::Offsets;
using kernels::Tile;

constexpr std::int32_t most_listed = 1024, most_summed = 32;
constexpr std::uint64_t identity = 0x0706050403020100;

Offsets operator*(Offsets x, std::int32_t n) { return {x.a * n, x.b * n, x.out * n}; }
Offsets operator+(Offsets x, Offsets y) { return {x.a + y.a, x.b + y.b, x.out + y.out}; }
bool operator==(Offsets x, Offsets y) { return x.a == y.a && x.b == y.b && x.out == y.out; }

std::uint64_t first_bytes(std::uint64_t pattern, int count) {
  return pattern & (~std::uint64_t{0} >> (64 - 8 * count));
}

// Tables that spare the layout its divisions and unpredictable loops.
struct Arithmetic {
  // Indexed [length][times]: a 1 at the start of each copy of a pattern, and in each byte the number of its
  // copy.
  std::uint64_t copies[9][9] = {}, copy_numbers[9][9] = {};
  // Indexed [dividend][divisor], where a divisor of 0 sets no limit.
  std::uint8_t quotients[9][10] = {};

  constexpr Arithmetic() {
    for (int length = 1; length <= 8; ++length) {
      for (int times = 1; times * length <= 8; ++times) {
        for (int byte = 0; byte < times * length; ++byte) {
          copies[length][times] |= std::uint64_t{byte % length == 0} << 8 * byte;
          copy_numbers[length][times] |= static_cast<std::uint64_t>(byte / length) << 8 * byte;
        }
      }
    }
    for (int dividend = 0; dividend <= 8; ++dividend) {
      for (int divisor = 0; divisor <= 9; ++divisor)
        quotients[dividend][divisor] = static_cast<std::uint8_t>(divisor ? dividend / divisor : 8);
    }
  }
};
constexpr Arithmetic arithmetic;

// The first `length` bytes of a pattern, repeated `times` with `step` added each time.
std::uint64_t repeat(std::uint64_t pattern, int length, int times, std::int32_t step) {
  return pattern * arithmetic.copies[length][times] +
         static_cast<std::uint64_t>(step) * arithmetic.copy_numbers[length][times];
}

// The axes in the lanes so far.
struct Lanes {
  // Spare lanes repeat the first one, so they never raise a floating-point flag of their own.
  Tile tile{nullptr, nullptr, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, false};
  int used = 1, a_reach = 0, b_reach = 0;

  // How many states of an axis fit: each input within one vector load, and the output without gaps.
  int room_for(const Dimension& axis, int width) const {
    const Offsets& s = axis.strides;
    if (s.out != 0 && s.out != tile.stored) return 1;
    const auto fitting = [](int room, std::int32_t stride) -> int {
      return arithmetic.quotients[room][std::min(stride, 9)];
    };
    return std::min(std::min(axis.count, fitting(width, used)),
                    1 + std::min(fitting(width - 1 - a_reach, s.a), fitting(width - 1 - b_reach, s.b)));
  }

  void take(Offsets strides, int n) {
    tile.a_lanes = repeat(tile.a_lanes, used, n, strides.a);
    tile.b_lanes = repeat(tile.b_lanes, used, n, strides.b);
    std::uint8_t& length = strides.out ? tile.stored : tile.fold_count;
    std::uint64_t& pattern = strides.out ? tile.out_lanes : tile.folds;
    pattern = repeat(pattern, length, n, used);
    length = static_cast<std::uint8_t>(length * n);
    if (!strides.out)
      tile.halvings = n == 2 ? tile.halvings + 1 : n == 4 ? tile.halvings + 2 : n == 8 ? 3 : n == 6;
    a_reach += (n - 1) * strides.a, b_reach += (n - 1) * strides.b, used *= n;
  }
};

kernels::Access access_by(std::uint64_t pattern, int width) {
  return pattern == 0                              ? kernels::broadcast
         : pattern == first_bytes(identity, width) ? kernels::direct
                                                   : kernels::permuted;
}

const kernels::TileKernel* kernels_for(const Tile& tile, kernels::Access a, kernels::Access b,
                                       kernels::Shared shared, const kernels::TableKernels& all) {
  if (tile.fourfold) return all.fourfold[b];
  if (shared != kernels::neither) return all.sharing[shared][shared == kernels::shared_a ? b : a];
  if (tile.keep_count >= 4 || tile.sum_count > 8 || tile.partial_count > 0) return all.single[a][b];
  return all.small[tile.keep_count * tile.sum_count == 1];
}

std::int32_t largest_divisor(std::int32_t count, std::int32_t limit) {
  for (limit = std::min(limit, count); limit > 1 && count % limit;) --limit;
  return std::max(limit, 1);
}

int padded(int count) { return (count + 3) / 4 * 4; }

template <class Chosen>
std::int32_t product(Span<const Dimension> axes, Chosen chosen) {
  std::int32_t count = 1;
  for (const Dimension& axis : axes) count *= chosen(axis.strides) ? axis.count : 1;
  return count;
}

// Repeats the first `count` offsets of a list for every joint state of the chosen axes.
template <class Chosen>
void spread(Offsets* list, std::int32_t count, Span<const Dimension> axes, Chosen chosen) {
  for (const Dimension axis : axes) {
    if (!chosen(axis.strides)) continue;
    for (std::int32_t i = count; i < count * axis.count; ++i) list[i] = list[i - count] + axis.strides;
    count *= axis.count;
  }
}

// Joins neighbouring axes that run on from each other in all three tables, until they fill vectors well.
Span<Dimension> merge_short(Span<Dimension> axes) {
  constexpr std::int32_t long_enough = 32;
  std::size_t count = 0;
  for (const Dimension& axis : axes) {
    Dimension& last = axes[count ? count - 1 : 0];
    if (count && last.count < long_enough && last.strides * last.count == axis.strides) {
      last.count *= axis.count;
    } else {
      axes[count++] = axis;
    }
  }
  return axes.subspan(0, count);
}

}  // namespace

// Completes a tile whose lanes are chosen. If it has partial sums, they end the first axis.
void LayoutBook::list_offsets(Tile& tile, Span<const Dimension> axes, Offsets origin,
                              Offsets partial_origin) {
  const auto sums = [](Offsets s) { return s.out == 0; };
  const auto keeps_a_still = [](Offsets s) { return s.out != 0 && s.a == 0; };
  const auto keeps_b_still = [](Offsets s) { return s.out != 0 && s.b == 0; };
  const kernels::Access a = access_by(tile.a_lanes, kernels_.lanes),
                        b = access_by(tile.b_lanes, kernels_.lanes);
  tile.sum_count = product(axes, sums);
  tile.partial_count = tile.partial_lanes ? tile.sum_count / axes[0].count : 0;

  // Reading a vector costs more than using it, so keeps that share one are grouped, and padded to fours.
  const auto saving = [&](kernels::Access access, int group) {
    return tile.fourfold || tile.sum_count + tile.partial_count < 2 || access == kernels::broadcast
               ? 0
               : 1.5 * group / padded(group);
  };
  const int a_group = product(axes, keeps_a_still), b_group = product(axes, keeps_b_still);
  const double a_saving = saving(a, a_group), b_saving = saving(b, b_group);
  const kernels::Shared shared = std::max(a_saving, b_saving) <= 1 ? kernels::neither
                                 : a_saving > b_saving             ? kernels::shared_a
                                                                   : kernels::shared_b;
  const auto grouped = [&](Offsets s) {
    return shared == kernels::shared_a ? keeps_a_still(s) : shared == kernels::shared_b && keeps_b_still(s);
  };
  const auto other_keeps = [&](Offsets s) { return !sums(s) && !grouped(s); };
  const int group = product(axes, grouped), group_size = shared == kernels::neither ? 1 : padded(group);
  tile.keep_count = group_size * product(axes, other_keeps);

  Offsets* const list = allocate<Offsets>(tile.sum_count + tile.partial_count + tile.keep_count);
  Offsets *const partials = list + tile.sum_count, *const keeps = partials + tile.partial_count;
  *list = {0, 0, 0}, *keeps = origin;
  spread(list, 1, axes, sums);
  if (tile.partial_count)
    *partials = partial_origin, spread(partials, 1, axes.subspan(1, axes.size() - 1), sums);
  spread(keeps, 1, axes, grouped);
  std::fill(keeps + group, keeps + group_size, keeps[group - 1]);
  spread(keeps, group_size, axes, other_keeps);
  tile.offsets = list;
  tile.kernels = kernels_for(tile, a, b, shared, kernels_);
}

// Shortens the axes to what the lists take, and makes loops of the remainder.
void LayoutBook::peel_loops(Layout& layout, Span<Dimension> axes, bool first_is_whole) {
  double a_size = 1, b_size = 1, out_size = 1;
  for (const Dimension& axis : axes) {
    if (axis.strides.a) a_size *= axis.count;
    if (axis.strides.b) b_size *= axis.count;
    if (axis.strides.out) out_size *= axis.count;
  }
  Dimension *const loops = allocate<Dimension>(axes.size()), *end = loops;
  std::int32_t listed = first_is_whole ? axes[0].count : 1;
  for (const bool kept : {false, true}) {
    // Where the output is short, the sums get the room that it cannot use.
    const std::int32_t limit =
        kept ? most_listed : std::max(most_summed, static_cast<std::int32_t>(most_listed / 4 / out_size));
    const std::int32_t before = !kept && first_is_whole && axes[0].strides.out ? listed : 1;
    for (std::size_t i = first_is_whole; i < axes.size(); ++i) {
      Dimension& axis = axes[i];
      if ((axis.strides.out != 0) != kept) continue;
      const bool alone = listed == before && axis.count <= 4 * most_listed;
      const std::int32_t inner = alone && (!kept || axis.count <= limit)
                                     ? axis.count
                                     : largest_divisor(axis.count, limit * before / listed);
      if (inner < axis.count) {
        *end++ = {axis.count / inner, axis.strides * inner};
        ++(kept ? layout.keep_loops : layout.sum_loops);
      }
      listed *= axis.count = inner;
    }
  }
  if (end != loops) layout.loops = loops;
  // Loops along which the larger input stands still turn first, so that it is read from memory only once.
  std::stable_partition(end - layout.keep_loops, end, [&](const Dimension& loop) {
    return (a_size > b_size ? loop.strides.a : loop.strides.b) == 0;
  });
}

void LayoutBook::lay_out(Layout& layout, Span<Dimension> dimensions) {
  const int width = kernels_.lanes;
  Span<Dimension> axes = merge_short(dimensions);
  if (!axes.empty() && axes[0].strides.a == 0) {
    layout.swapped = true;
    for (Dimension& axis : axes) std::swap(axis.strides.a, axis.strides.b);
  }

  Lanes lanes;
  int room = 1;
  while (!axes.empty() && (room = lanes.room_for(axes[0], width)) == axes[0].count) {
    lanes.take(axes[0].strides, room);
    axes = axes.subspan(1, axes.size() - 1);
  }
  std::int64_t vectors = 1;
  for (const Dimension& axis : axes) vectors *= axis.count;

  // The next axis fills the lanes that are left: evenly if that wastes little, otherwise with a tail.
  Lanes tail = lanes;
  Offsets tail_origin{};
  bool has_tail = false;
  if (!axes.empty() && room > 1) {
    Dimension& axis = axes[0];
    const std::int64_t tail_cost = axis.strides.out ? 16 : 2;
    const std::int32_t even = largest_divisor(axis.count, room), pieces = (axis.count + room - 1) / room;
    has_tail = (axis.count / even - pieces) * vectors > tail_cost * axis.count;
    const std::int32_t taken = has_tail ? room : even;
    if (has_tail) {
      tail.take(axis.strides, axis.count % taken);
      tail_origin = axis.strides * (axis.count - axis.count % taken);
      if (axis.strides.out == 0) lanes.tile.partial_lanes = static_cast<std::uint8_t>(tail.used);
    }
    lanes.take(axis.strides, taken);
    axis = {axis.count / taken, axis.strides * taken};
    vectors /= taken;
  }

  Tile& tile = layout.tile = lanes.tile;
  const kernels::Access b_access = access_by(tile.b_lanes, width);
  if (!has_tail && !axes.empty() && axes[0].count % 4 == 0 && tile.stored == width &&
      access_by(tile.a_lanes, width) == kernels::direct && b_access != kernels::permuted &&
      axes[0].strides == Offsets{width, b_access == kernels::direct ? width : 0, width}) {
    tile.fourfold = true;
    axes[0] = {axes[0].count / 4, axes[0].strides * 4};
  }
  if (vectors > most_listed) peel_loops(layout, axes, has_tail);
  list_offsets(tile, axes, {0, 0, 0}, tail_origin);
  if (has_tail && !tile.partial_lanes) {
    list_offsets(tail.tile, axes.subspan(1, axes.size() - 1), tail_origin, {});
    layout.tail = new (allocate<Tile>(1)) Tile(tail.tile);
  }
}

}  // namespace sepset::exact
