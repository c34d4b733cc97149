#include "exact/placement.hpp"

#include <algorithm>
#include <deque>
#include <functional>
#include <limits>
#include <utility>

#include "support/buffer.hpp"

namespace sepset::exact {
namespace {

using graph::no_node;

// Large tables start on a cache line, with a gap after them for the vector loads that reach past their end.
bool is_large(std::size_t size) { return size >= 32; }
std::size_t aligned(std::size_t start, std::size_t size) {
  return is_large(size) ? (start + vector_numbers - 1) / vector_numbers * vector_numbers : start;
}
std::size_t end_of(Range range) {
  return range.start + range.size + (range.size >= 256 ? vector_numbers : 0);
}

// First-fit space for the tables that wait at any one time. They are few, except around a hub: then only the
// last gaps are tried, and tables leave from either end.
class Space {
 public:
  std::size_t take(std::size_t size, std::size_t floor) {
    constexpr std::size_t most_tried = 64;
    auto next = taken_.size() > most_tried ? taken_.end() - most_tried : taken_.begin();
    Range range{aligned(next == taken_.begin() ? floor : std::max(floor, end_of(next[-1])), size), size};
    for (; next != taken_.end() && next->start < end_of(range); ++next) {
      range.start = std::max(range.start, aligned(end_of(*next), size));
    }
    taken_.insert(next, range);
    return range.start;
  }
  void release(std::size_t start) {
    taken_.erase(
        std::partition_point(taken_.begin(), taken_.end(), [&](Range range) { return range.start < start; }));
  }
  std::size_t end() const { return taken_.empty() ? 0 : end_of(taken_.back()); }

 private:
  // By rising start.
  std::deque<Range> taken_;
};

}  // namespace

Placement::Placement(const Problem& problem, const graph::Dtree& tree, const Schedule& schedule,
                     Passes passes, std::size_t cases, bool keep_constants,
                     const std::shared_ptr<LayoutBook>& layouts)
    : problem_(problem), tree_(tree), schedule_(schedule), passes_(passes), writer_(problem, code_) {
  reserve_large(slots_, tree.nodes.size());
  slots_.resize(tree.nodes.size());
  code_.cases = cases;
  code_.own_layouts = std::make_shared<LayoutBook>();
  code_.shared_layouts = layouts ? layouts : code_.own_layouts;
  code_.routines.resize(schedule.blocks.size());
  reserve_large(code_.contractions, tree.nodes.size() * (passes.downward ? 2 : 1) + 8);

  place_interface();
  code_.interface_size = code_.arena_size;
  if (passes_.downward) choose_marginal_sites();
  describe_nodes(keep_constants);
}

std::size_t Placement::reserve(std::size_t size) {
  const Range range{aligned(code_.arena_size, size), size};
  code_.arena_size = end_of(range);
  return range.start;
}

std::size_t Placement::size(NodeId node, bool per_case) const {
  if (slots_[node].depth > 0) return writer_.size({0, tree_.context(node), slots_[node].depth, per_case});
  return static_cast<std::size_t>(static_cast<std::int64_t>(tree_.nodes[node].context_entries)) *
         (per_case ? code_.cases : 1);
}

Place Placement::input(FactorId factor, std::size_t start) {
  scope_.clear();
  for (const Axis& axis : problem_.axes_of(problem_.factors[factor]))
    scope_.insert(scope_.begin(), axis.variable);
  return {start, scope_, 0, true};
}

Span<const VariableId> Placement::input_cluster(NodeId leaf) {
  cluster_.assign(tree_.context(leaf).begin(), tree_.context(leaf).end());
  for (const Axis& axis : problem_.axes_of(problem_.factors[tree_.nodes[leaf].factor])) {
    if (writer_.is_given(axis.variable)) cluster_.push_back(axis.variable);
  }
  return cluster_;
}

void Placement::place_interface() {
  const auto variable_count = static_cast<VariableId>(problem_.variables.size());
  const auto factor_count = static_cast<FactorId>(problem_.factors.size());
  reserve(1);
  const auto place_inputs = [&](std::vector<std::size_t>& starts, bool gradients) {
    for (FactorId f = 0; f < factor_count; ++f) {
      const Factor& factor = problem_.factors[f];
      if (factor.source != Factor::Source::input || (gradients && !factor.wanted)) continue;
      starts.resize(factor_count);
      starts[f] = reserve(writer_.size(input(f, 0)));
    }
  };
  code_.inputs.start = code_.arena_size;
  place_inputs(code_.input_starts, false);
  code_.inputs.size = code_.arena_size - code_.inputs.start;

  for (VariableId v = variable_count; v-- > 0;) {
    if (problem_.variables[v].role == Role::kept && !writer_.is_given(v)) kept_.push_back(v);
  }
  const std::size_t output_size = writer_.size(output({}));
  code_.output = {reserve(output_size), output_size};
  if (!passes_.downward) return;
  code_.weights = {reserve(output_size), output_size};
  code_.results.start = code_.arena_size;
  code_.marginal_starts.resize(variable_count);
  for (VariableId v = 0; v < variable_count; ++v) {
    if (!problem_.variables[v].wanted) continue;
    code_.marginal_starts[v] = reserve(problem_.variables[v].state_count * code_.cases);
    if (writer_.is_given(v)) code_.fixed_wanted.push_back(v);
  }
  place_inputs(code_.gradient_starts, true);
  code_.results.size = code_.arena_size - code_.results.start;
}

// A leaf's adjoint would be computed for the marginal alone, so reading there costs its parent's cluster
// too.
void Placement::choose_marginal_sites() {
  struct Site {
    double cost = std::numeric_limits<double>::infinity();
    VariableId* list = nullptr;
  };
  std::vector<Site> sites(problem_.variables.size());
  const auto offer = [&](Span<const VariableId> variables, double cost, VariableId& list) {
    for (VariableId v : variables) {
      if (cost < sites[v].cost) sites[v] = {cost, &list};
    }
  };
  offer(tree_.context(tree_.root()), tree_.nodes.back().context_entries, slots_.back().marginals);
  for (NodeId id = 0; id <= tree_.root(); ++id) {
    const graph::Dtree::Node& node = tree_.nodes[id];
    if (node.is_leaf()) continue;
    if (node.right == no_node) offer(tree_.cluster(id), node.cluster_entries, slots_[id].cluster_marginals);
    for (NodeId child : {node.left, node.right}) {
      if (child == no_node) continue;
      const double extra = tree_.nodes[child].is_leaf() ? node.cluster_entries + step_overhead : 0;
      offer(tree_.context(child), tree_.nodes[child].context_entries + extra, slots_[child].marginals);
    }
  }
  next_marginal_.resize(sites.size());
  for (VariableId v = 0; v < static_cast<VariableId>(sites.size()); ++v) {
    if (problem_.variables[v].wanted && sites[v].list) next_marginal_[v] = std::exchange(*sites[v].list, v);
  }
}

// A copy in the tree's layout pays only if it fills the lanes better, for a step that is long enough.
bool Placement::reads_well_in_place(NodeId leaf, NodeId parent) const {
  constexpr double short_step = 100;
  constexpr std::int64_t enough_lanes = 5;
  const Factor& factor = problem_.factors[tree_.nodes[leaf].factor];
  const Span<const Axis> axes = problem_.axes_of(factor);
  if (!factor.padded ||
      (!problem_.offsets.empty() && std::any_of(axes.begin(), axes.end(), std::mem_fn(&Axis::is_listed))))
    return false;
  if (tree_.nodes[parent].cluster_entries <= short_step) return true;
  std::int64_t dense = 1;

  for (VariableId v : tree_.context(leaf)) {
    if (dense >= enough_lanes) break;
    if (std::none_of(axes.begin(), axes.end(),
                     [&](const Axis& axis) { return axis.variable == v && axis.stride == dense; }))
      return false;
    dense *= problem_.variables[v].state_count;
  }
  return true;
}

void Placement::describe_leaf(NodeId id, NodeId parent, bool keep_constants) {
  const FactorId f = tree_.nodes[id].factor;
  const Factor& factor = problem_.factors[f];
  Slot& slot = slots_[id];
  const bool flat = schedule_.blocks.size() == 1 && id != tree_.root();
  if (factor.source == Factor::Source::input) {
    slot.per_case = true;
    slot.needs_adjoint |= factor.wanted;
    const Span<const VariableId> scope = input(f, 0).variables, context = tree_.context(id);
    slot.resident = flat && std::equal(scope.begin(), scope.end(), context.begin(), context.end());
    slot.resident_adjoint = slot.resident && factor.wanted;
    if (slot.resident) slot.table = code_.input_starts[f];
    if (slot.resident_adjoint) slot.adjoint = code_.gradient_starts[f];
  } else if (flat && !keep_constants) {
    slot.resident = slot.is_view = reads_well_in_place(id, parent);
  } else if (flat) {
    const Span<const Axis> axes = problem_.axes_of(factor);
    slot.resident = std::none_of(axes.begin(), axes.end(), [&](const Axis& axis) {
      return problem_.variables[axis.variable].role == Role::given;
    });
    if (!slot.resident) return;
    slot.table = reserve(writer_.size(table(id)));
    code_.prologue.push_back(writer_.load(f, table(id)));
  }
}

// Tables of the outermost block are rescaled every few dozen factors, where they are small if possible.
// Inner blocks are not: their rounds must add up on one scale.
void Placement::describe_nodes(bool keep_constants) {
  std::vector<int> factors_since_rescale(slots_.size(), 1);
  auto outer = schedule_.blocks[0].items.begin();
  for (NodeId id = 0; id <= tree_.root(); ++id) {
    const graph::Dtree::Node& node = tree_.nodes[id];
    Slot& slot = slots_[id];
    slot.needs_adjoint = slot.marginals >= 0 || slot.cluster_marginals >= 0;
    int& factors = factors_since_rescale[id] = node.is_leaf();
    if (node.is_leaf() && id == tree_.root()) describe_leaf(id, id, keep_constants);
    for (NodeId child : {node.left, node.right}) {
      if (child == no_node) continue;
      if (tree_.nodes[child].is_leaf()) describe_leaf(child, id, keep_constants);
      slot.per_case |= slots_[child].per_case, slot.needs_adjoint |= slots_[child].needs_adjoint;
      factors += factors_since_rescale[child];
    }
    if (outer->node != id) continue;
    ++outer;
    if (id == tree_.root() || factors >= (node.context_entries <= 64 ? 32 : 64)) {
      const std::size_t lanes = slot.per_case ? code_.cases : 1;
      slot.rescale = static_cast<std::int32_t>(code_.rescales.size());
      code_.rescales.push_back({{reserve(lanes), lanes}, 0, 0, 0});
      factors = 0;
    }
  }
}

void Placement::place_apart() {
  for (NodeId id = 0; id <= tree_.root(); ++id) {
    Slot& slot = slots_[id];
    if (!slot.resident) slot.table = reserve(size(id, slot.per_case));
    if (slot.needs_adjoint && !slot.resident_adjoint) slot.adjoint = reserve(size(id, true));
  }
}

std::vector<Placement::Entry> Placement::place_block(const Block& block, int depth, std::size_t base,
                                                     std::vector<NodeId>& inputs) {
  std::vector<Entry> entries(block.items.size());
  std::vector<NodeId> waiting;
  inputs.reserve(entries.size());
  Space space;
  std::size_t top = base;
  const auto owned = [&](std::size_t i) { return depth == 0 || i + 1 < entries.size(); };
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const NodeId id = block.items[i].node;
    Slot& slot = slots_[id];
    Entry& entry = entries[i] = {static_cast<std::uint32_t>(inputs.size()), 0, top, 0};
    if (owned(i) && !slot.resident) {
      slot.depth = depth;
      const std::size_t numbers = size(id, slot.per_case);
      slot.table = passes_.retain_caches() ? aligned(top, numbers) : space.take(numbers, base);
      if (passes_.retain_caches()) top = end_of({slot.table, numbers});
    }
    entry.ceiling = std::max(top, space.end());
    for (; !waiting.empty() && waiting.back() >= tree_.nodes[id].first;
         waiting.pop_back(), ++entry.input_count) {
      inputs.push_back(waiting.back());
      if (!passes_.retain_caches() && !slots_[waiting.back()].resident)
        space.release(slots_[waiting.back()].table);
    }
    waiting.push_back(id);
  }
  // Adjoints reuse the room of the tables that the downward pass has left behind.
  const auto in_space = [&](NodeId id) { return slots_[id].needs_adjoint && !slots_[id].resident_adjoint; };
  if (depth == 0 && passes_.downward) slots_.back().adjoint = space.take(code_.output.size, top);
  for (std::size_t i = entries.size(); passes_.downward && i-- > 0;) {
    Entry& entry = entries[i];
    for (NodeId id : Span<const NodeId>(inputs).subspan(entry.first_input, entry.input_count)) {
      if (in_space(id)) slots_[id].adjoint = space.take(size(id, true), passes_.picks ? top : entry.floor);
    }
    entry.ceiling = std::max(entry.ceiling, space.end());
    if (owned(i) && in_space(block.items[i].node)) space.release(slots_[block.items[i].node].adjoint);
  }
  for (Entry& entry : entries) {
    // Picks run inner blocks again while every table of this block must stay whole.
    if (passes_.picks) entry.ceiling = std::max(entry.ceiling, top);
    code_.arena_size = std::max(code_.arena_size, entry.ceiling);
  }
  return entries;
}

}  // namespace sepset::exact
