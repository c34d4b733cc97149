#include "sampling/particle_run.hpp"

#include <algorithm>
#include <cmath>

#include "model/names.hpp"
#include "sampling/deadline.hpp"
#include "sepset/errors.hpp"
#include "sepset/exact.hpp"

namespace sepset::sampling {
namespace {

constexpr std::size_t most_slot_bytes = std::size_t{1} << 20;
constexpr double round_seconds = 0.03;

}  // namespace

double seconds_per_particle(const ParticleProgram& program) {
  return 0.3e-9 * static_cast<double>(program.steps.size() + 10) + program.extra_seconds;
}

ParticleRun::ParticleRun(const ParticleProgram& program, const Share& share, Job& job,
                         std::size_t least_chunk)
    : program_(program), share_(share), job_(job), blocks_(job.threads()) {
  // A tally treats a chunk as one group, and error bars need many groups.
  chunk_size_ = block_size * (program.resamples ? 1 : std::max<std::size_t>(4, least_chunk / block_size));
}

std::uint64_t ParticleRun::task_size(double seconds) const {
  const double timely = std::max(seconds, 4 * program_.setup_seconds) / seconds_per_particle(program_);
  // A short run is still cut into several tasks, so that several workers share it.
  const double chunks =
      std::min(timely / static_cast<double>(chunk_size_), static_cast<double>(chunk_count()) / 8);
  return chunk_size_ * static_cast<std::uint64_t>(std::ceil(chunks));
}

void ParticleRun::draw_chunk(std::uint64_t first, int worker,
                             const std::function<void(Block&, std::uint64_t, std::size_t)>& use) {
  Block& block = blocks_[worker] ? *blocks_[worker] : blocks_[worker].emplace(program_.column_count);
  const std::uint64_t last = first + std::min(chunk_size_, share_.last - first);
  for (; first < last; first += block_size) {
    job_.poll();
    const auto count = static_cast<std::size_t>(std::min<std::uint64_t>(block_size, last - first));
    Random random(share_.seed, first / block_size);
    block.start(count);
    program_.run(block, random);
    use(block, first, count);
  }
}

std::size_t ParticleRun::slot_count(std::size_t slot_bytes) const {
  if (program_.serial) return 1;
  const std::size_t each = std::clamp<std::size_t>(most_slot_bytes / (slot_bytes + 1), 1, 64);
  return static_cast<std::size_t>(std::min<std::uint64_t>(each * job_.threads(), chunk_count()));
}

void ParticleRun::in_order(std::size_t slots, double deadline,
                           const std::function<void(std::uint64_t, std::size_t, int)>& produce,
                           const std::function<bool(std::size_t)>& consume) {
  const std::uint64_t chunks = chunk_count();
  std::vector<char> produced(slots);
  // Rounds start small and stay short, as `consume` may soon have enough.
  const double timely =
      std::ceil(round_seconds / (seconds_per_particle(program_) * static_cast<double>(chunk_size_)));
  const std::uint64_t longest =
      std::min<std::uint64_t>(slots, job_.threads() * static_cast<std::uint64_t>(timely));
  for (std::uint64_t done = 0, round; done < chunks; done += round) {
    round = std::min({longest, chunks - done, std::max<std::uint64_t>(4 * job_.threads(), done)});
    job_.parallel_for(round, [&](std::size_t slot, int worker) {
      produced[slot] = done + slot == 0 || std::isinf(deadline) || job_.elapsed() < deadline;
      if (produced[slot]) produce(share_.first + (done + slot) * chunk_size_, slot, worker);
    });
    for (std::size_t slot = 0; slot < round; ++slot) {
      if (!produced[slot] || !consume(slot)) return;
    }
  }
}

double most_particles(const ParticleProgram& program) { return 600 / seconds_per_particle(program); }

double most_fruitless_particles(const ParticleProgram& program) { return 1 / seconds_per_particle(program); }

void give_up(const Network& network, const Evidence& evidence, const std::string& method, std::uint64_t drawn,
             Job& job) {
  const Control control = nested_control(job);
  std::string known = "the evidence is impossible or very rare";
  try {
    const Exact brief{std::size_t{64} << 20, 0.5};
    const double log_evidence =
        query(network, std::vector<VariableId>{}, evidence, brief, control).log_evidence;
    known = "the evidence is possible but rare, with ln P(e) = " + show(log_evidence);
  } catch (const TooExpensive&) {
    // Without a proof either way, the message says so.
  }
  throw NoEstimate(method + " drew " + std::to_string(drawn) +
                   " particles and 0 of them agree with the evidence: " + known + ". Try " +
                   (method == "Importance" ? "more memory, Gibbs()" : "Importance(), Auto()") +
                   " or more samples");
}

}  // namespace sepset::sampling
