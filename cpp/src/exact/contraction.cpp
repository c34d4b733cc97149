#include "exact/contraction.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

namespace sepset::exact {

void Contraction::run_tile(const kernels::Tile& tile, WideReader x, WideReader y, Wide* to, bool add) const {
  const auto byte = [](std::uint64_t pattern, int index) {
    return static_cast<int>(pattern >> 8 * index & 255);
  };
  const Span<const kernels::Offsets> sums(tile.offsets, tile.sum_count + tile.partial_count),
      keeps(sums.end(), tile.keep_count);
  for (const kernels::Offsets& keep : keeps) {
    if (&keep != keeps.begin() && keep.out == (&keep - 1)->out) continue;
    for (int shift = 0; shift < (tile.fourfold ? 4 : 1) * tile.stored; shift += tile.stored) {
      const int b_shift = tile.b_lanes != 0 ? shift : 0;
      for (int i = 0; i < tile.stored; ++i) {
        Wide total = add ? to[keep.out + shift + i] : Wide();
        for (int j = 0; j < tile.fold_count; ++j) {
          const int lane = byte(tile.out_lanes, i) + byte(tile.folds, j);
          const WideReader x_lane = x + (keep.a + shift + byte(tile.a_lanes, lane));
          const WideReader y_lane = y + (keep.b + b_shift + byte(tile.b_lanes, lane));
          for (const kernels::Offsets& sum :
               sums.subspan(0, lane < tile.partial_lanes ? sums.size() : tile.sum_count)) {
            const Wide term = x_lane[sum.a] * y_lane[sum.b];
            total = maximise ? std::max(total, term) : total + term;
          }
        }
        to[keep.out + shift + i] = total;
      }
    }
  }
}

// Tasks own whole parts of the output, so the result does not depend on how they fall to threads.
template <class Reader, class Number>
void Contraction::run_loops(Reader x, Reader y, Number* to, Job& job) const {
  // A shorter task loses more by moving its tables to another core than it gains.
  constexpr std::size_t least_task_vectors = 1 << 14, most_tasks = 64, calls_between_polls = 1 << 9;
  const Span<const Dimension> outer(layout->loops, layout->sum_loops + layout->keep_loops);
  std::size_t sums = 1, keeps = 1;
  for (const Dimension& loop : outer) (loop.strides.out ? keeps : sums) *= loop.count;

  const auto run_range = [&](std::size_t first_keep, std::size_t end_keep) {
    std::int32_t counters[2 * 64];
    std::ptrdiff_t at_a = 0, at_b = 0, at_out = 0;
    const auto move = [&](std::size_t loop, std::ptrdiff_t steps) {
      const kernels::Offsets& strides = outer[loop].strides;
      at_a += steps * strides.a, at_b += steps * strides.b, at_out += steps * strides.out;
    };
    for (std::size_t loop = 0, rest = first_keep * sums; loop < outer.size(); rest /= outer[loop++].count) {
      move(loop, counters[loop] = static_cast<std::int32_t>(rest % outer[loop].count));
    }
    for (std::size_t keep = first_keep, calls = 0; keep < end_keep; ++keep) {
      for (std::size_t sum = 0; sum < sums; ++sum) {
        run_tiles(x + at_a, y + at_b, to + at_out, accumulate || sum > 0);
        for (std::size_t loop = 0; loop < outer.size(); ++loop) {
          move(loop, 1);
          if (++counters[loop] < outer[loop].count) break;
          move(loop, -std::exchange(counters[loop], 0));
        }
        if (++calls % calls_between_polls == 0) job.poll();
      }
    }
  };

  const kernels::Tile& tile = layout->tile;
  const std::size_t vectors = keeps * sums * tile.keep_count * tile.sum_count * (tile.fourfold ? 4 : 1);
  const std::size_t tasks = std::min({keeps, vectors / least_task_vectors, most_tasks});
  // Vector loads reach past a task's own part, so work in place stays on one thread.
  const bool in_place = (!a.in_model && a.start == out) || (!b.in_model && b.start == out);
  if (tasks < 2 || in_place || job.threads() == 1) return run_range(0, keeps);
  std::atomic<bool> lost{false};
  job.parallel_for(tasks, [&](std::size_t task, int worker) {
    const std::size_t first = keeps * task / tasks, end = keeps * (task + 1) / tasks;
    if (worker == 0) return run_range(first, end);
    const RangeWatch watch;
    run_range(first, end);
    if (watch.lost()) lost = true;
  });
  if (lost) RangeWatch::report_loss();
}

template void Contraction::run_loops(const double*, const double*, double*, Job&) const;
template void Contraction::run_loops(WideReader, WideReader, Wide*, Job&) const;

}  // namespace sepset::exact
