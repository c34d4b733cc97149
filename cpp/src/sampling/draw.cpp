#include "sampling/draw.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "kernels/prefetch.hpp"
#include "model/names.hpp"
#include "sampling/streamed_program.hpp"
#include "sepset/errors.hpp"

namespace sepset::sampling {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();
// Short tasks keep each result to some tens of megabytes.
constexpr double task_seconds = 0.02;

bool is_weighted(const Proposal& proposal) {
  return std::holds_alternative<LikelihoodWeighting>(proposal) ||
         std::holds_alternative<Importance>(proposal);
}

// Where make_program would give a weighting_program.
bool draws_from_own_tables(const Evidence& evidence, const Proposal& proposal) {
  return std::holds_alternative<LikelihoodWeighting>(proposal) ||
         (evidence.empty() && std::holds_alternative<ExactDraws>(proposal));
}

ParticleProgram program_for(const Network& network, std::size_t count, const Evidence& evidence,
                            const Proposal& proposal, Job& job) {
  return make_program(network, network.topological_order(), evidence, proposal, count, true, job);
}

void store(const Code* states, std::size_t count, Samples& samples, VariableId variable, std::size_t first) {
  std::uint8_t* __restrict const bytes = samples.column(variable) + (first << samples.wide);
  if (!samples.wide) return kernels::particle_kernels().narrow(states, bytes, count);
  for (std::size_t lane = 0; lane < count; ++lane) {
    bytes[2 * lane] = static_cast<std::uint8_t>(states[lane]);
    bytes[2 * lane + 1] = static_cast<std::uint8_t>(states[lane] >> 8);
  }
}

void store_weights(Block& block, double log_scale, Samples& samples, std::size_t first) {
  if (!samples.log_weights.empty()) block.log_weights(&samples.log_weights[first], log_scale);
}

void store(Block& block, double log_scale, Samples& samples, std::size_t first) {
  for (VariableId variable = 0; variable < samples.variable_count; ++variable)
    store(block.column(variable), block.count(), samples, variable, first);
  store_weights(block, log_scale, samples, first);
}

// Calls fill(block, random, first sample) for each block of the samples, with the block started.
template <class Fill>
void each_block(const ParticleProgram& program, const Samples& samples, Job& job, Fill fill) {
  const std::size_t count = (samples.count - 1) / block_size + 1, each_turn = program.serial ? count : 4;
  const std::size_t turns = (count - 1) / each_turn + 1, threads = turns > 1 ? job.threads() : 1;
  // Each thread takes a long run of turns, so that two seldom touch the same fresh page at once.
  const std::size_t runs = std::min(turns, threads), length = (turns - 1) / runs + 1;
  std::vector<std::optional<Block>> blocks(threads);
  std::size_t done = 0;
  job.parallel_for(runs * length, [&](std::size_t turn, int worker) {
    Block& block = blocks[worker] ? *blocks[worker] : blocks[worker].emplace(program.column_count);
    const std::size_t first = (turn % runs * length + turn / runs) * each_turn;
    for (std::size_t index = first; index < std::min(first + each_turn, count); ++index) {
      job.poll();
      Random random(*samples.diagnostics.seed, index);
      block.start(std::min(block_size, samples.count - index * block_size));
      fill(block, random, index * block_size);
      if (worker == 0) job.set_progress(static_cast<double>(done += threads) / static_cast<double>(count));
    }
  });
}

void draw_streamed(const Network& network, const Evidence& evidence, Samples& samples, Job& job) {
  std::optional<StreamedProgram> own;
  const StreamedProgram& streamed =
      evidence.empty() ? network.derived<StreamedProgram>() : own.emplace(network, evidence);
  if (samples.count == 0) return;
  each_block(streamed.program(), samples, job, [&](Block& block, Random& random, std::size_t first) {
    streamed.run(block, random, [&](VariableId variable, const Code* states, VariableId soon) {
      if (variable % 1024 == 1023) job.poll();
      kernels::prefetch(samples.column(soon) + (first << samples.wide), block.count() << samples.wide);
      store(states, block.count(), samples, variable, first);
    });
    store_weights(block, streamed.program().log_scale, samples, first);
  });
}

// The samples that one chunk keeps, as bytes: this header, any log weights, then codes [variable][sample].
struct PartHeader {
  std::uint64_t drawn = 0, kept = 0;
};

// Shows `take` the part of each chunk in order, until it returns false.
void each_part(const Network& network, const ParticleProgram& program, bool weighted, ParticleRun& run,
               double deadline, const std::function<bool(std::string_view)>& take) {
  std::vector<std::string> parts(run.slot_count(run.chunk_size() * network.size()));
  const auto produce = [&](std::uint64_t first, std::size_t slot, int worker) {
    Samples room = blank_samples(network.state_counts(), run.chunk_size(), weighted);
    PartHeader header;
    run.draw_chunk(first, worker, [&](Block& block, std::uint64_t, std::size_t drawn) {
      store(block, program.log_scale, room, header.kept);
      header = {header.drawn + drawn, header.kept + block.count()};
    });
    std::string& part = parts[slot].assign(reinterpret_cast<const char*>(&header), sizeof header);
    if (weighted)
      part.append(reinterpret_cast<const char*>(room.log_weights.data()), header.kept * sizeof(double));
    for (VariableId variable = 0; variable < network.size(); ++variable)
      part.append(reinterpret_cast<const char*>(room.column(variable)), header.kept << room.wide);
  };
  run.in_order(parts.size(), deadline, produce, [&](std::size_t slot) { return take(parts[slot]); });
}

// Copies as much of a part as fits after the samples `so_far`, and counts all of it.
void append_part(std::string_view part, Samples& samples, PartHeader& so_far) {
  PartHeader header;
  std::memcpy(&header, part.data(), std::min(sizeof header, part.size()));
  const std::size_t weight_bytes = samples.log_weights.empty() ? 0 : header.kept * sizeof(double);
  const std::size_t column_bytes = header.kept << samples.wide;
  if (header.kept > part.size() + block_size * 4 ||
      part.size() != sizeof header + weight_bytes + column_bytes * samples.variable_count)
    throw SepsetError("a worker's result does not fit this draw; run one version of sepset everywhere");
  const std::size_t taken = std::min<std::size_t>(header.kept, samples.count - so_far.kept);
  const char* next = part.data() + sizeof header;
  if (weight_bytes > 0) std::memcpy(&samples.log_weights[so_far.kept], next, taken * sizeof(double));
  next += weight_bytes;
  for (VariableId variable = 0; variable < samples.variable_count; ++variable, next += column_bytes)
    std::memcpy(samples.column(variable) + (so_far.kept << samples.wide), next, taken << samples.wide);
  so_far = {so_far.drawn + header.drawn, so_far.kept + header.kept};
}

// (sum w)^2 / sum w^2, or 0 where every weight is 0.
double effective_size(const std::vector<double>& log_weights) {
  const double heaviest = *std::max_element(log_weights.begin(), log_weights.end());
  if (heaviest == -never) return 0;
  double sums[2] = {};
  kernels::particle_kernels().sum_exponentials(log_weights.data(), heaviest, sums, log_weights.size());
  return sums[0] * sums[0] / sums[1];
}

// Gathers parts, from here or from `spread`, until the samples are full or a rule ends the run.
PartHeader gather_parts(const Network& network, const ParticleProgram& program, const Sampler& settings,
                        Samples& samples, Job& job, const Spread& spread) {
  const std::uint64_t most_drawn = settings.samples.value_or(std::numeric_limits<std::uint64_t>::max());
  const Share share{*samples.diagnostics.seed, 0, program.rejects ? most_drawn : samples.count};
  ParticleRun run(program, share, job);
  PartHeader so_far;
  const double deadline = program.rejects ? settings.seconds.value_or(never) : never;
  const auto take = [&](std::string_view part) {
    append_part(part, samples, so_far);
    const double drawn = static_cast<double>(so_far.drawn),
                 done = static_cast<double>(so_far.kept) / static_cast<double>(samples.count);
    job.set_progress(done);
    job.poll();
    const bool hopeless = program.rejects && !settings.samples && !settings.seconds &&
                          drawn > most_fruitless_particles(program) && drawn > done * most_particles(program);
    return so_far.kept < samples.count && !hopeless && !(spread && job.elapsed() > deadline);
  };
  spread ? spread(share, run.task_size(task_seconds), take)
         : each_part(network, program, !samples.log_weights.empty(), run, deadline, take);
  return so_far;
}

}  // namespace

Samples draw(const Network& network, std::size_t count, const Evidence& evidence, const Proposal& proposal,
             Job& job, const Spread& spread) {
  const Sampler& settings = settings_of(proposal);
  const StoppingRule checked(settings);
  const bool weighted = is_weighted(proposal), rejects = std::holds_alternative<Rejection>(proposal);
  Samples samples = blank_samples(network.state_counts(), count, weighted);
  samples.diagnostics.method = name_of(proposal);
  samples.diagnostics.seed = choose_seed(settings.seed);
  PartHeader so_far{count, count};
  if (!spread && draws_from_own_tables(evidence, proposal)) {
    draw_streamed(network, evidence, samples, job);
  } else if (const ParticleProgram program = program_for(network, count, evidence, proposal, job);
             count == 0) {
    return samples;
  } else if (spread || rejects) {
    so_far = gather_parts(network, program, settings, samples, job, spread);
  } else {
    each_block(program, samples, job, [&](Block& block, Random& random, std::size_t first) {
      program.run(block, random);
      store(block, program.log_scale, samples, first);
    });
  }
  if (count == 0) return samples;

  const double ess = weighted ? effective_size(samples.log_weights) : static_cast<double>(so_far.kept);
  if (ess == 0) give_up(network, evidence, name_of(proposal), so_far.drawn, job);
  if (so_far.kept < count) {
    throw NoEstimate("Rejection accepted " + std::to_string(so_far.kept) + " of " +
                     std::to_string(so_far.drawn) + " particles, too few to reach " + std::to_string(count) +
                     " samples. Leave out the method for exact draws, or try Importance()");
  }
  samples.diagnostics.samples = so_far.drawn;
  samples.diagnostics.ess = std::min(ess, static_cast<double>(count));
  if (rejects)
    samples.diagnostics.acceptance_rate =
        static_cast<double>(so_far.kept) / static_cast<double>(so_far.drawn);
  return samples;
}

std::vector<std::string> draw_share(const Network& network, std::size_t count, const Evidence& evidence,
                                    const Proposal& proposal, const Share& share, Job& job) {
  const ParticleProgram program = program_for(network, count, evidence, proposal, job);
  ParticleRun run(program, share, job);
  std::vector<std::string> parts;
  each_part(network, program, is_weighted(proposal), run, never, [&](std::string_view part) {
    parts.emplace_back(part);
    return true;
  });
  return parts;
}

}  // namespace sepset::sampling
