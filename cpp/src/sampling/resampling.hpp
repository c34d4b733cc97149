#pragma once

#include <cstddef>
#include <vector>

#include "sampling/particle_program.hpp"

namespace sepset::sampling {

/// Adds steps that resample a block when its weights have grown uneven. A resampling moves only the columns
/// that are still being read; each of the others moves once, at the end.
class Resampler {
 public:
  explicit Resampler(ParticleProgram& program) : program_(program) {}

  /// Says that a column now holds states, which steps will read until it is retired.
  void fill(ColumnId column) { live_.push_back(column); }
  void retire(ColumnId column);
  void add_resampling();
  /// After this, every column agrees with the weights again.
  void finish();

 private:
  ParticleProgram& program_;
  std::vector<ColumnId> live_;
  // Indexed by stage: the columns retired just before that resampling.
  std::vector<std::vector<ColumnId>> retired_{1};
};

/// What one trial block shows.
struct Pilot {
  /// Particles of one origin count as one.
  double ess = 0;
  /// ln of the total weight; meaningless where `ess` is 0.
  double log_weight = 0;
};

Pilot run_pilot(const ParticleProgram& program);

}  // namespace sepset::sampling
