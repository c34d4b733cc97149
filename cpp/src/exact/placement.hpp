#pragma once

#include <vector>

#include "exact/code.hpp"
#include "exact/step_writer.hpp"

namespace sepset::exact {

/// Vector loads reach this far past the end of a table.
inline constexpr std::size_t vector_numbers = 8;

/// Decides which tables a program needs and where in the arena each lies. The compiler builds on it.
class Placement {
 protected:
  using NodeId = graph::NodeId;

  struct Slot {
    std::size_t table = 0, adjoint = 0;
    int depth = 0;
    std::int32_t rescale = -1;
    // Lists, linked by next_marginal_, of the marginals read from this table and from this node's cluster.
    VariableId marginals = -1, cluster_marginals = -1;
    bool per_case = false, needs_adjoint = false;
    // Resident tables lie outside every block and need no step; so may an input's adjoint.
    bool resident = false, resident_adjoint = false;
    // A leaf that is read where the model has it. It counts as resident.
    bool is_view = false;
    // What fills the table of an inner node.
    Step up;
  };
  // An item's inputs: the tables of this block that it consumes.
  struct Entry {
    std::uint32_t first_input = 0, input_count = 0;
    // Where the tables that are still needed end, and where an inner block may start.
    std::size_t floor = 0, ceiling = 0;
  };

  /// Places the inputs, results and resident tables.
  Placement(const Problem& problem, const graph::Dtree& tree, const Schedule& schedule, Passes passes,
            std::size_t cases, bool keep_constants, const std::shared_ptr<LayoutBook>& layouts);

  /// Places the tables of a block from `base` up, while the variables of the blocks around it are fixed.
  std::vector<Entry> place_block(const Block& block, int depth, std::size_t base,
                                 std::vector<NodeId>& inputs);

  /// Gives each table and adjoint a place of its own.
  void place_apart();

  Place table(NodeId node) const {
    if (node == graph::no_node) return StepWriter::one;
    const Slot& slot = slots_[node];
    return {slot.table, tree_.context(node), slot.depth, slot.per_case,
            slot.is_view ? &problem_.factors[tree_.nodes[node].factor] : nullptr};
  }
  Place adjoint(NodeId node) const {
    return {slots_[node].adjoint, tree_.context(node), slots_[node].depth, true};
  }
  Place output(Range range) const { return {range.start, kept_, 0, true}; }
  /// An input in the caller's layout. The scratch list behind it lasts until the next call.
  Place input(FactorId factor, std::size_t start);
  /// The cluster for copying between an input and its leaf: the leaf's order, then the variables it lacks.
  Span<const VariableId> input_cluster(NodeId leaf);

  const Problem& problem_;
  const graph::Dtree& tree_;
  const Schedule& schedule_;
  const Passes passes_;
  Code code_;
  StepWriter writer_;
  // Indexed by node.
  std::vector<Slot> slots_;
  std::vector<VariableId> kept_, next_marginal_;

 private:
  std::size_t reserve(std::size_t size);
  std::size_t size(NodeId node, bool per_case) const;
  void place_interface();
  void choose_marginal_sites();
  bool reads_well_in_place(NodeId leaf, NodeId parent) const;
  void describe_leaf(NodeId id, NodeId parent, bool keep_constants);
  void describe_nodes(bool keep_constants);

  std::vector<VariableId> scope_, cluster_;
};

}  // namespace sepset::exact
