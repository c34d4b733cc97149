#include <algorithm>
#include <atomic>
#include <limits>

#include "sampling/particle_program.hpp"
#include "sampling/sampler.hpp"
#include "sepset/dynamic.hpp"
#include "sepset/errors.hpp"
#include "support/job.hpp"

namespace sepset {
namespace {

using sampling::block_size;
using sampling::Code;

// Trajectories lie in the lanes but are stored one after another, so steps are written out in runs.
constexpr std::size_t steps_per_run = 32;

std::vector<sampling::ParticleProgram> slice_programs(const DynamicNetwork& model) {
  std::vector<sampling::ParticleProgram> programs;
  for (std::size_t step = 0; step <= model.initial_count(); ++step) {
    std::vector<char> duties(model.slice(step).size(), sampling::filled);
    std::fill_n(duties.begin(), step == 0 ? model.variables().size() : model.slice_size(), sampling::drawn);
    programs.push_back(sampling::weighting_program(model.slice(step), {}, duties));
  }
  return programs;
}

// The latest steps of one block of trajectories.
class History {
 public:
  History(std::size_t depth, VariableId variables, std::size_t lanes)
      : depth_(depth), variables_(variables), lanes_(lanes), codes_(depth * variables * lanes) {}

  Code* at(std::size_t step, VariableId variable) {
    return &codes_[(variable * depth_ + step % depth_) * lanes_];
  }

  // Writes the steps from the last multiple of the depth up to `last`.
  void flush(std::size_t last, Samples& samples, std::size_t first_sample, std::size_t steps) {
    const std::size_t count = last % depth_ + 1, first = last + 1 - count;
    for (VariableId variable = 0; variable < variables_; ++variable) {
      const Code* codes = at(first, variable);
      for (std::size_t lane = 0; lane < lanes_; ++lane) {
        const std::size_t sample = first_sample + lane * steps + first;
        for (std::size_t i = 0; i < count; ++i) samples.set(variable, sample + i, codes[i * lanes_ + lane]);
      }
    }
  }

 private:
  const std::size_t depth_;
  const VariableId variables_;
  const std::size_t lanes_;
  // Indexed [variable][step % depth][lane].
  std::vector<Code> codes_;
};

}  // namespace

Samples sample(const DynamicNetwork& model, std::size_t steps, std::size_t sequences,
               std::optional<std::uint64_t> seed, const Control& control) {
  Job job(control);
  if (sequences > 0 && steps > std::numeric_limits<std::size_t>::max() / sequences) {
    throw TooExpensive(std::to_string(sequences) + " trajectories of " + std::to_string(steps) +
                       " steps cannot fit in memory");
  }
  Samples samples = sampling::blank_samples(model.variables().state_counts(), steps * sequences);
  samples.diagnostics.method = "Forward";
  samples.diagnostics.samples = sequences;
  samples.diagnostics.seed = sampling::choose_seed(seed);
  if (samples.count == 0) return samples;

  const std::vector<sampling::ParticleProgram> programs = slice_programs(model);
  std::size_t columns = 0;
  for (const auto& program : programs) columns = std::max(columns, program.column_count);
  const VariableId variables = model.variables().size();
  const std::size_t depth = std::min(steps, std::max(steps_per_run, model.initial_count()));
  std::atomic<std::size_t> drawn{0};

  job.parallel_for((sequences + block_size - 1) / block_size, [&](std::size_t index, int) {
    const std::size_t lanes = std::min(block_size, sequences - index * block_size);
    sampling::Random random(*samples.diagnostics.seed, index);
    sampling::Block block(columns);
    History history(depth, variables, lanes);
    block.start(lanes);
    for (std::size_t step = 0; step < steps; ++step) {
      for (VariableId id = variables; id < model.slice(step).size(); ++id) {
        const Lagged origin = model.origin(step, id);
        std::copy_n(history.at(step - origin.lag, origin.variable), lanes, block.column(id));
        if (step <= model.initial_count())
          std::fill(block.column(id) + lanes, block.column(id) + block.lanes(), Code{0});
      }
      programs[std::min(step, programs.size() - 1)].run(block, random);
      for (VariableId id = 0; id < variables; ++id)
        std::copy_n(block.column(id), lanes, history.at(step, id));
      if ((step + 1) % depth != 0 && step + 1 < steps) continue;
      history.flush(step, samples, index * block_size * steps, steps);
      job.set_progress(static_cast<double>(drawn += depth * lanes) / static_cast<double>(samples.count));
      job.poll();
    }
  });
  return samples;
}

}  // namespace sepset
