#include "markov/paths.hpp"

#include <algorithm>
#include <memory>

#include "markov/matrices.hpp"

namespace sepset::markov {
namespace {

// A row's alias table costs as much as some fifty searches of it, so a path's first steps do without.
constexpr std::size_t searched_steps = 32;

// The state at `point` on the cumulative distribution, or the last possible one if rounding leaves it short.
StateId search(const double* distribution, std::size_t size, double point) {
  constexpr std::size_t stride = 32;
  std::size_t state = 0;
  for (double sum; state + stride <= size && (sum = sum_of(distribution + state, stride)) <= point;)
    point -= sum, state += stride;
  while (state + 1 < size && (point -= distribution[state]) >= 0) ++state;
  while (state == size || distribution[state] == 0) --state;
  return static_cast<StateId>(state);
}

}  // namespace

Paths::Paths(const Network& step) : transition_(step.cpt(1).values), slots_(step.state_count(1)) {}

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
  for (std::size_t step = 0; step < searched; ++step)
    path[step] = search(step == 0 ? start : transition_ + path[step - 1] * size, size, random.uniform());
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
