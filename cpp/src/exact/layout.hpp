#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <vector>

#include "kernels/tables.hpp"
#include "sepset/span.hpp"

namespace sepset::exact {

/// One axis of a contraction, with its stride in each table. A stride of 0 in the output means a sum.
struct Dimension {
  std::int32_t count;
  kernels::Offsets strides;
};

/// The strides once the output and one input have changed places: what was the output is input a, and the
/// remaining input is b.
inline kernels::Offsets turned(kernels::Offsets strides, bool output_is_b) {
  return {strides.out, output_is_b ? strides.a : strides.b, output_is_b ? strides.b : strides.a};
}

/// How a contraction of one shape runs: outer loops around a tile, and perhaps a second tile for what is left
/// of a kept axis.
struct Layout {
  kernels::Tile tile;
  const kernels::Tile* tail;
  /// The loops that sum come first, and turn fastest.
  const Dimension* loops;
  std::uint8_t sum_loops, keep_loops;
  /// Whether the tiles and loops take the two inputs in the other order.
  bool swapped;
};

/// Keeps the Layout of each shape that it is asked for. Shapes recur, within a program and from one program
/// to the next, and finding a layout costs less than making one.
/// One thread at a time may ask, while any number run the layouts that it gave out before.
class LayoutBook {
 public:
  /// `dimensions` runs from innermost to outermost.
  const Layout& find(Span<const Dimension> dimensions);
  /// For one of this book's layouts, that of the shape with every stride `turned`.
  const Layout& turn(const Layout& layout, bool output_is_b) {
    const Layout*& known = static_cast<const Page&>(layout).turns[output_is_b];
    return *(known ? known : known = &find_turned(layout, output_is_b));
  }
  std::size_t bytes() const { return bytes_; }

 private:
  struct Page : Layout {
    mutable const Layout* turns[2];
    std::uint64_t hash;
    Span<const Dimension> shape;
  };

  template <class T>
  T* allocate(std::size_t count) {
    bytes_ += count * sizeof(T);
    return static_cast<T*>(memory_.allocate(count * sizeof(T), alignof(T)));
  }
  const Page*& slot(std::uint64_t hash, Span<const Dimension> shape);
  const Layout& add(std::uint64_t hash, Span<const Dimension> shape);
  const Layout& find_turned(const Layout& layout, bool output_is_b);
  void lay_out(Layout& layout, Span<Dimension> dimensions);
  void list_offsets(kernels::Tile& tile, Span<const Dimension> dimensions, kernels::Offsets origin,
                    kernels::Offsets partial_origin);
  void peel_loops(Layout& layout, Span<Dimension> dimensions, bool first_is_whole);

  std::pmr::monotonic_buffer_resource memory_{4096};
  // Open addressing, at most half full, indexed by the hash's top bits.
  std::vector<const Page*> slots_ = std::vector<const Page*>(64);
  int shift_ = 64 - 6;
  std::size_t pages_ = 0, bytes_ = 0;
  std::vector<Dimension> scratch_, turned_shape_;
  const kernels::TableKernels& kernels_ = kernels::table_kernels();
};

}  // namespace sepset::exact
