#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "sampling/particle_program.hpp"

namespace sepset::sampling {

/// The draws of weighting_program for every variable, bit for bit, in a block that is only as wide as the
/// network: a column is handed over as soon as it is filled, and used again once its children are drawn.
class StreamedProgram {
 public:
  explicit StreamedProgram(const Network& network, const Evidence& evidence = {});

  /// Its column_count and log_scale hold here too.
  const ParticleProgram& program() const { return program_; }

  /// Call block.start first. Calls take(variable, its states, one that will soon follow) for each variable.
  template <class Take>
  void run(Block& block, Random& random, Take take) const {
    std::size_t step = 0;
    for (std::size_t i = 0; i < handovers_.size(); ++i) {
      const Handover &next = handovers_[i], &soon = handovers_[std::min(i + 2, handovers_.size() - 1)];
      while (step < next.after_steps) program_.steps[step++](block, random);
      take(next.variable, block.column(next.column), soon.variable);
    }
  }

 private:
  struct Handover {
    std::size_t after_steps;
    VariableId variable;
    ColumnId column;
  };

  ParticleProgram program_;
  std::vector<Handover> handovers_;
};

}  // namespace sepset::sampling
