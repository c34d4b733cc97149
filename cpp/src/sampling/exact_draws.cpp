#include "sampling/exact_draws.hpp"

#include <algorithm>

#include "exact/draws.hpp"
#include "sampling/cpt_steps.hpp"

namespace sepset::sampling {

ParticleProgram exact_draws_program(const Network& network, const Evidence& evidence, const Exact& limits,
                                    Job& job) {
  const auto posterior = std::make_shared<const exact::PosteriorDraws>(network, evidence, limits, job,
                                                                       std::vector<VariableId>{});
  const VariableId variables = network.size();
  ParticleProgram program;
  program.column_count = variables;
  program.log_scale = posterior->log_evidence();
  program.setup_seconds = job.elapsed();
  program.extra_seconds = 5e-9 * variables;
  program.serial = posterior->recomputes();
  // A call holds two states for each value. Only one that recomputes is dear enough to deserve much room.
  const std::size_t room = program.serial ? std::size_t{3} << 20 : std::size_t{1} << 20;
  const std::size_t at_once = std::max(room / (2 * sizeof(StateId) * variables), block_size / 8);
  program.steps.push_back([posterior, variables, at_once, &job](Block& block, Random& random) {
    const std::size_t most = std::min(block.count(), at_once);
    std::vector<StateId> states(variables * most);
    for (std::size_t first = 0; first < block.count(); first += most) {
      const std::size_t count = std::min(most, block.count() - first);
      posterior->draw(job, states.data(), count, [&](Span<double> uniforms) { random.uniforms(uniforms); });
      for (VariableId variable = 0; variable < variables; ++variable) {
        if (posterior->covers(variable))
          std::copy_n(&states[variable * count], count, block.column(variable) + first);
      }
    }
  });
  CptSteps steps(network, program);
  for (VariableId variable : network.topological_order()) {
    if (!posterior->covers(variable)) steps.draw(variable);
  }
  return program;
}

}  // namespace sepset::sampling
