#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "exact/layout.hpp"

namespace sepset::exact {
namespace {

struct Words {
  std::uint64_t low, high;
  explicit Words(const Dimension& dimension) {
    static_assert(sizeof dimension == sizeof *this);
    std::memcpy(static_cast<void*>(this), &dimension, sizeof dimension);
  }
};

std::uint64_t hash_of(Span<const Dimension> shape) {
  std::uint64_t hash = 0;
  for (const Dimension& dimension : shape) {
    const Words words(dimension);
    hash = ((hash << 23 | hash >> 41) + words.low + words.high * 0xd6e8feb86659fd93) * 0x9e3779b97f4a7c15;
  }
  return hash;
}

bool same(Span<const Dimension> x, Span<const Dimension> y) {
  std::uint64_t difference = x.size() ^ y.size();
  for (std::size_t i = 0; i < std::min(x.size(), y.size()); ++i)
    difference |= (Words(x[i]).low ^ Words(y[i]).low) | (Words(x[i]).high ^ Words(y[i]).high);
  return difference == 0;
}

}  // namespace

inline const LayoutBook::Page*& LayoutBook::slot(std::uint64_t hash, Span<const Dimension> shape) {
  for (std::size_t at = hash >> shift_;; at = (at + 1) & (slots_.size() - 1)) {
    const Page*& page = slots_[at];
    if (!page || (page->hash == hash && same(shape, page->shape))) return page;
  }
}

const Layout& LayoutBook::find(Span<const Dimension> dimensions) {
  const std::uint64_t hash = hash_of(dimensions);
  const Page* const page = slot(hash, dimensions);
  return page ? *page : add(hash, dimensions);
}

const Layout& LayoutBook::add(std::uint64_t hash, Span<const Dimension> shape) {
  if (2 * ++pages_ > slots_.size()) {
    const auto old = std::exchange(slots_, std::vector<const Page*>(2 * slots_.size()));
    --shift_;
    bytes_ += old.size() * sizeof(void*);
    for (const Page* page : old) {
      if (page) slot(page->hash, page->shape) = page;
    }
  }
  Page* const page = new (allocate<Page>(1)) Page{};
  Dimension* const kept = allocate<Dimension>(shape.size());
  std::uninitialized_copy(shape.begin(), shape.end(), kept);
  page->hash = hash, page->shape = {kept, shape.size()};
  scratch_.assign(shape.begin(), shape.end());
  lay_out(*page, scratch_);
  return *(slot(hash, shape) = page);
}

const Layout& LayoutBook::find_turned(const Layout& layout, bool output_is_b) {
  turned_shape_.clear();
  for (const auto& [count, strides] : static_cast<const Page&>(layout).shape)
    turned_shape_.push_back({count, turned(strides, output_is_b)});
  return find(turned_shape_);
}

}  // namespace sepset::exact
