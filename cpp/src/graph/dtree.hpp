#pragma once

#include <cstdint>
#include <vector>

#include "graph/hypergraph.hpp"

namespace sepset::graph {

using NodeId = std::int32_t;
inline constexpr NodeId no_node = -1;

/// A decomposition tree. A leaf is a factor; an inner node multiplies its one or two children and eliminates
/// its cutset, which leaves a table over its context. Variables of stage 2 are never eliminated, and no
/// cutset mixes stages.
struct Dtree {
  struct Node {
    NodeId left = no_node, right = no_node;
    /// The subtree is the nodes from here to this node.
    NodeId first = 0;
    /// At a leaf, the index of its scope.
    std::int32_t factor = -1;
    std::uint32_t cluster_start = 0, cluster_size = 0, context_start = 0, context_size = 0;
    /// Products of the state counts over the cluster and the context.
    double cluster_entries = 1, context_entries = 1;
    /// The highest stage eliminated in the subtree.
    std::uint8_t stage = 0;

    bool is_leaf() const { return left == no_node; }
  };

  /// In post-order, the larger subtree first, so few tables wait for their parents at any time.
  std::vector<Node> nodes;
  std::vector<VariableId> members;

  NodeId root() const { return static_cast<NodeId>(nodes.size()) - 1; }
  /// Cutset and context together. Both lists run from the innermost variable to the outermost.
  Span<const VariableId> cluster(NodeId node) const {
    return {members.data() + nodes[node].cluster_start, nodes[node].cluster_size};
  }
  Span<const VariableId> context(NodeId node) const {
    return {members.data() + nodes[node].context_start, nodes[node].context_size};
  }
  std::vector<VariableId> cutset(NodeId node) const;
};

struct DtreeOptions {
  /// A cutset of several variables with more joint states than this is spread over a chain of nodes.
  double largest_cutset = 4096;
  /// Rebuild the tree with logarithmic height, which at most doubles the variables in a context.
  bool balance = false;
  /// The first variables, or none, in the order in which tables are to nest them, outermost first. With none,
  /// the order of elimination.
  Span<const VariableId> nesting;
};

/// The tree that an elimination order induces. The graph needs at least one scope.
Dtree make_dtree(const Hypergraph& graph, const std::vector<VariableId>& order, const DtreeOptions& options);

}  // namespace sepset::graph
