#pragma once

#include <cstdint>
#include <vector>

#include "graph/dtree.hpp"
#include "support/job.hpp"

namespace sepset::exact {

/// The cost model counts multiply-adds. Starting a step costs as much as this many, and each takes this long.
inline constexpr double step_overhead = 40, seconds_per_operation = 0.25e-9;

/// Which passes a program makes after the upward one; either needs the caches to outlive it.
struct Passes {
  bool downward = false, picks = false;
  bool retain_caches() const { return downward || picks; }
};

/// A connected part of the dtree that runs once for each state of `variable`, or just once if that is -1.
/// Its tables lack the variables of the enclosing blocks and live only while it runs, so later passes
/// recompute them. The last item's table is the exception: it belongs to the enclosing block, and gathers
/// every round.
struct Block {
  struct Item {
    graph::NodeId node;
    /// The block that computes this node's table, or -1 if it is one step from its children's tables.
    std::int32_t block = -1;
  };
  VariableId variable = -1;
  std::vector<Item> items;
};

/// Where a dtree caches and where it enumerates. Block 0 is the whole tree.
struct Schedule {
  std::vector<Block> blocks;
  /// An estimate of the table entries alive at once.
  double peak_entries = 0;
  /// Multiply-adds, and those plus the overhead of each step; infinite if no schedule was found.
  double operations = 0, cost = 0;
  /// Whether it is one block whose tables are so few and small that none need share its place with another.
  bool roomy = false;
};

/// A cheap schedule within `entries` for each case. Tables of one entry are not counted, so one always exists
/// unless it is hopelessly slow. The search counts its steps, and is therefore repeatable.
/// It ends early if no schedule could run within `time_limit` seconds.
Schedule make_schedule(const graph::Dtree& tree, const graph::Hypergraph& graph, Passes passes, double cases,
                       double entries, double time_limit, Job& job);

}  // namespace sepset::exact
