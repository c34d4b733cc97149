#include "markov/paths.hpp"

#include <algorithm>
#include <memory>

#include "markov/matrices.hpp"

namespace sepset::markov {
namespace {

// An alias table costs far more than a search of its row, so a path's first steps do without.
constexpr std::size_t searched_steps = 32;
// A search passes over this many states at a time.
constexpr std::size_t stride = 32;

// Indexed [row][whole stride]: the probability of its states.
std::vector<double> stride_sums(const double* distributions, std::size_t rows, std::size_t size) {
  std::vector<double> sums;
  sums.reserve(rows * (size / stride));
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t first = 0; first + stride <= size; first += stride)
      sums.push_back(sum_of(distributions + row * size + first, stride));
  }
  return sums;
}

// The state at `point` on the cumulative distribution, or the last possible one if rounding leaves it short.
StateId search(const double* distribution, const double* sums, std::size_t size, double point) {
  std::size_t state = 0;
  for (; state + stride <= size && *sums <= point; state += stride) point -= *sums++;
  while (state + 1 < size && (point -= distribution[state]) >= 0) ++state;
  while (state == size || distribution[state] == 0) --state;
  return static_cast<StateId>(state);
}

}  // namespace

Paths::Paths(const Network& step)
    : transition_(step.cpt(1).values),
      slots_(step.state_count(1)),
      sums_(stride_sums(transition_, slots_.size(), slots_.size())) {}

Paths::~Paths() {
  for (const auto& row : slots_) delete[] row.load();
}

const std::uint32_t* Paths::slots_of(std::size_t state, sampling::AliasRow& aliases) {
  const std::uint32_t* slots = slots_[state].load();
  if (slots) return slots;
  auto built = std::make_unique<std::uint32_t[]>(aliases.slot_count());
  aliases.write(transition_ + state * slots_.size(), built.get());
  return slots_[state].compare_exchange_strong(slots, built.get()) ? built.release() : slots;
}

void Paths::draw(const double* start, std::vector<StateId>& path, sampling::Random& random, Job& job) {
  const std::size_t size = slots_.size(), searched = std::min(path.size(), searched_steps);
  if (path.empty()) return;
  path[0] = search(start, stride_sums(start, 1, size).data(), size, random.uniform());
  for (std::size_t step = 1; step < searched; ++step) {
    const std::size_t from = path[step - 1];
    path[step] =
        search(transition_ + from * size, sums_.data() + from * (size / stride), size, random.uniform());
  }
  if (searched < path.size()) extend(path, searched, random, job);
}

// Each state's successor is drawn one visit ahead, so that no step waits for a read from a large table.
void Paths::extend(std::vector<StateId>& path, std::size_t filled, sampling::Random& random, Job& job) {
  constexpr std::size_t run = 1024;
  const std::size_t size = slots_.size();
  sampling::AliasRow aliases(size);
  const auto slot_mask = static_cast<std::uint32_t>(aliases.slot_count() - 1);
  const auto draw = [&](StateId from, const std::uint32_t* slots, std::uint32_t bits) -> StateId {
    const std::uint32_t slot = bits >> 16 & slot_mask, level = bits & 0xffff, entry = slots[slot];
    if (level == (entry & 0xffff)) return aliases.settle(transition_ + from * size, bits, random.uniform());
    // Arithmetic, since a branch here could not be predicted.
    return slot ^ ((slot ^ entry >> 16) & (0u - (level > (entry & 0xffff))));
  };
  std::vector<StateId> successors(size, -1);
  std::uint32_t bits[run];
  StateId state = path[filled - 1];
  for (std::size_t first = filled; first < path.size(); first += run) {
    job.poll();
    random.fill(bits, sizeof bits);
    for (std::size_t i = 0, count = std::min(run, path.size() - first); i < count; ++i) {
      StateId next = successors[state];
      if (next < 0) next = draw(state, slots_of(state, aliases), static_cast<std::uint32_t>(random.bits()));
      successors[state] = draw(state, slots_[state].load(std::memory_order_relaxed), bits[i]);
      path[first + i] = state = next;
    }
  }
}

}  // namespace sepset::markov
