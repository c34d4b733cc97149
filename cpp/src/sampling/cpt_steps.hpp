#pragma once

#include <vector>

#include "sampling/particle_program.hpp"

namespace sepset::sampling {

struct PreparedNetwork;

/// Adds to a program the steps that draw from, and weigh by, a network's distributions of all three kinds.
class CptSteps {
 public:
  /// Variable v lies in columns[v]; with no `columns`, in column v.
  CptSteps(const Network& network, ParticleProgram& program, std::vector<ColumnId> columns = {});

  /// Puts every particle in this state.
  void fix(VariableId variable, StateId state);
  /// Draws the variable given its parents.
  void draw(VariableId variable);
  /// Multiplies the weights by P(variable | parents), or divides them by it.
  void weigh(VariableId variable, bool divide = false);
  /// Multiplies the weights by a finding's likelihood.
  void weigh(const Finding& finding);
  /// Likelihood weighting's treatment of one variable; `finding` may be null.
  void draw_given(VariableId variable, const Finding* finding);

  ColumnId column(VariableId variable) const { return columns_.empty() ? variable : columns_[variable]; }

 private:
  void add_axis(TableIndex& index, VariableId variable, std::size_t stride) const;
  TableIndex row_index(VariableId variable, std::size_t row_length = 1) const;
  void draw_noisy_max(VariableId variable);
  void weigh_noisy_max(VariableId variable, bool divide);
  void draw_table_given(const Finding& finding);

  const Network& network_;
  const PreparedNetwork& prepared_;
  ParticleProgram& program_;
  std::vector<ColumnId> columns_;
  // Indexed by variable: the state that all particles share, or -1.
  std::vector<StateId> fixed_;
};

/// Whether every state is sure to be possible in every row.
bool has_no_zero(const Cpt& cpt);

/// The only state that a finding allows, or -1.
StateId only_state(const Finding& finding);

/// Every variable, parents first, and otherwise in the order of their ids: that keeps a family close
/// together.
Span<const VariableId> drawing_order(const Network& network);

/// The variables in `wanted` and their ancestors, each as late as its first use allows, and parents first.
std::vector<VariableId> ancestors_first(const Network& network, Span<const VariableId> wanted);

}  // namespace sepset::sampling
