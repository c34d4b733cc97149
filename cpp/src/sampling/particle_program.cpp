#include "sampling/particle_program.hpp"

#include <algorithm>
#include <cmath>

#include "sampling/cpt_steps.hpp"

namespace sepset::sampling {

ParticleProgram weighting_program(const Network& network, const Evidence& evidence,
                                  const std::vector<char>& duties) {
  const std::vector<const Finding*> findings = evidence.by_variable(network);
  ParticleProgram program;
  program.column_count = network.size();
  program.steps.reserve(network.size() + findings.size());
  CptSteps steps(network, program);
  for (VariableId variable : drawing_order(network)) {
    if (duties[variable] == drawn) steps.draw_given(variable, findings[variable]);
  }
  return program;
}

ParticleProgram rejection_program(const Network& network, const Evidence& evidence,
                                  const std::vector<char>& duties) {
  const std::vector<const Finding*> findings = evidence.by_variable(network);
  // Each finding is checked as early as it can be, so that doomed particles cost little.
  std::vector<VariableId> wanted;
  for (bool observed : {true, false}) {
    for (VariableId variable : network.topological_order()) {
      if (duties[variable] == drawn && (findings[variable] != nullptr) == observed)
        wanted.push_back(variable);
    }
  }
  const auto order = std::make_shared<const std::vector<VariableId>>(ancestors_first(network, wanted));

  ParticleProgram program;
  const ColumnId verdict = network.size();
  program.column_count = network.size() + 1;
  program.rejects = true;
  CptSteps steps(network, program);
  for (std::size_t i = 0; i < order->size(); ++i) {
    const VariableId variable = (*order)[i];
    steps.draw(variable);
    const Finding* finding = findings[variable];
    if (!finding) continue;
    if (finding->is_hard()) {
      program.steps.push_back(reject_step(variable, finding->state, order, i + 1));
      continue;
    }
    // A likelihood is a child of the variable, observed in state 0.
    const double most = *std::max_element(finding->likelihood.begin(), finding->likelihood.end());
    std::vector<double> rows;
    for (double weight : finding->likelihood) rows.insert(rows.end(), {weight / most, 1 - weight / most});
    program.log_scale += std::log(most);
    program.steps.push_back(
        draw_step(verdict, std::move(rows), 2, {0, {{static_cast<std::uint32_t>(variable), 1}}}));
    program.steps.push_back(reject_step(verdict, 0, order, i + 1));
  }
  return program;
}

}  // namespace sepset::sampling
