// The upward pass fills each node's table T from its children's. The downward pass runs the same contractions
// with the roles turned, and gives each table its adjoint dT = d(root) / dT. Then T * dT is the posterior
// over the table's context, so a marginal is one more contraction at the smallest table that holds the
// variable.
#include <algorithm>
#include <utility>

#include "exact/code.hpp"
#include "exact/placement.hpp"

namespace sepset::exact {
namespace {

using graph::no_node;

class Compiler : Placement {
 public:
  Compiler(const Problem& problem, const graph::Dtree& tree, const Schedule& schedule, Passes passes,
           std::size_t cases, bool keep_constants, const std::shared_ptr<LayoutBook>& layouts)
      : Placement(problem, tree, schedule, passes, cases, keep_constants, layouts) {}

  Code finish() && {
    write_block(0, 0, code_.arena_size);
    code_.arena_size += vector_numbers;
    return std::move(code_);
  }

 private:
  void write_up(std::vector<Step>& steps, NodeId id, int depth) {
    const graph::Dtree::Node& node = tree_.nodes[id];
    if (!node.is_leaf()) {
      steps.push_back(slots_[id].up =
                          writer_.contract(table(id), table(node.left), table(node.right), tree_.cluster(id),
                                           node.stage > 0, slots_[id].depth < depth));
    } else if (slots_[id].resident) {
      return;
    } else if (slots_[id].per_case) {
      const Place source = input(node.factor, code_.input_starts[node.factor]);
      steps.push_back(writer_.contract(table(id), source, StepWriter::one, input_cluster(id), false, false));
    } else {
      steps.push_back(writer_.load(node.factor, table(id)));
    }
  }

  void write_rescale(std::vector<Step>& steps, NodeId id) {
    Rescale& rescale = code_.rescales[slots_[id].rescale];
    const Place factors{rescale.factors.start, {}, 0, slots_[id].per_case};
    const Span<const VariableId> context = tree_.context(id);
    rescale.measure = writer_.contract(factors, table(id), StepWriter::one, context, true, false).index;
    rescale.apply = writer_.contract(table(id), table(id), factors, context, false, false).index;
    if (slots_[id].needs_adjoint) {
      rescale.apply_to_adjoint =
          writer_.contract(adjoint(id), adjoint(id), factors, context, false, false).index;
    }
    steps.push_back({Step::Kind::rescale, static_cast<std::uint32_t>(slots_[id].rescale), 0});
  }

  void write_marginals(std::vector<Step>& steps, VariableId list, NodeId values, NodeId weights, int depth) {
    for (VariableId v = list; v >= 0; v = next_marginal_[v]) {
      const Place marginal{code_.marginal_starts[v], {&v, 1}, 0, true};
      steps.push_back(writer_.contract(marginal, table(values), adjoint(weights), tree_.context(values),
                                       false, depth > 0));
    }
  }

  // What follows once a table's adjoint is complete.
  void write_adjoint_done(std::vector<Step>& steps, NodeId id, int depth) {
    const Slot& slot = slots_[id];
    if (!slot.needs_adjoint) return;
    write_marginals(steps, slot.marginals, id, id, depth);
    if (slot.rescale >= 0)
      steps.push_back({Step::Kind::rescale_adjoint, static_cast<std::uint32_t>(slot.rescale), 0});
  }

  void write_down(std::vector<Step>& steps, NodeId id, int depth) {
    const graph::Dtree::Node& node = tree_.nodes[id];
    if (node.is_leaf()) {
      if (!problem_.factors[node.factor].wanted || slots_[id].resident_adjoint) return;
      const Place gradient = input(node.factor, code_.gradient_starts[node.factor]);
      steps.push_back(
          writer_.contract(gradient, adjoint(id), StepWriter::one, input_cluster(id), false, depth > 0));
      return;
    }
    write_marginals(steps, slots_[id].cluster_marginals, node.left, id, depth);
    for (const auto& [child, sibling] :
         {std::pair(node.left, node.right), std::pair(node.right, node.left)}) {
      if (child == no_node || !slots_[child].needs_adjoint) continue;
      const Slot& slot = slots_[child];
      const bool accumulate = slot.depth < depth,
                 lies_like_table = !slot.is_view && (slot.per_case || code_.cases == 1);
      steps.push_back(lies_like_table ? writer_.derive(slots_[id].up, child == node.right, slot.adjoint,
                                                       slots_[id].adjoint, accumulate)
                                      : writer_.contract(adjoint(child), adjoint(id), table(sibling),
                                                         tree_.cluster(id), false, accumulate));
    }
    for (NodeId child : {node.right, node.left}) {
      if (child != no_node && slots_[child].depth == depth) write_adjoint_done(steps, child, depth);
    }
  }

  void write_pick(std::vector<Pick>& picks, Block::Item item) {
    const graph::Dtree::Node& node = tree_.nodes[item.node];
    const Span<const VariableId> context = tree_.context(item.node);
    if (item.block < 0 && node.cluster_size == node.context_size) return;
    Pick pick = item.block < 0
                    ? writer_.pick(table(node.left), table(node.right), tree_.cluster(item.node), context)
                    : writer_.pick(table(item.node), StepWriter::one, context, context);
    pick.maximise = node.stage > 0;
    pick.routine = item.block;
    if (pick.free_axes > 0 || item.block >= 0) picks.push_back(pick);
  }

  void write_block(std::int32_t index, int depth, std::size_t base) {
    const Block& block = schedule_.blocks[index];
    Routine& routine = code_.routines[index];
    routine.variable = block.variable;
    const Span<const VariableId> top_context = tree_.context(block.items.back().node);
    routine.variable_is_known = std::count(top_context.begin(), top_context.end(), block.variable) > 0;
    if (block.variable >= 0) writer_.fix(block.variable, depth);
    std::vector<NodeId> inputs;
    std::vector<Entry> entries;
    if (schedule_.roomy) {
      place_apart();
    } else {
      entries = place_block(block, depth, base, inputs);
    }

    routine.up.reserve(block.items.size() + 8);
    for (std::size_t i = 0; i < block.items.size(); ++i) {
      const auto [id, inner] = block.items[i];
      routine.before_top = routine.up.size();
      if (inner < 0) {
        write_up(routine.up, id, depth);
      } else {
        if (slots_[id].depth == depth) routine.up.push_back(writer_.over(table(id), Step::Kind::clear));
        routine.up.push_back({Step::Kind::call_up, static_cast<std::uint32_t>(inner), 0});
        write_block(inner, depth + 1, entries[i].ceiling);
      }
      if (depth == 0 && slots_[id].rescale >= 0) write_rescale(routine.up, id);
      // A gradient may be non-zero where its factor is zero.
      if (depth > 0 && i + 1 < block.items.size() && code_.gradient_starts.empty()) {
        routine.up.push_back(writer_.over(table(id), Step::Kind::stop_if_zero));
      }
    }
    if (depth == 0) write_root(routine);

    for (std::size_t i = block.items.size(); passes_.retain_caches() && i-- > 0;) {
      const auto [id, inner] = block.items[i];
      if (passes_.picks) write_pick(routine.picks, block.items[i]);
      if (!slots_[id].needs_adjoint) continue;
      if (inner < 0) {
        write_down(routine.down, id, depth);
        continue;
      }
      const auto consumed =
          Span<const NodeId>(inputs).subspan(entries[i].first_input, entries[i].input_count);
      for (NodeId child : consumed) {
        if (slots_[child].needs_adjoint)
          routine.down.push_back(writer_.over(adjoint(child), Step::Kind::clear));
      }
      routine.down.push_back({Step::Kind::call_down, static_cast<std::uint32_t>(inner), 0});
      for (NodeId child : consumed) write_adjoint_done(routine.down, child, depth);
    }
    if (block.variable >= 0) writer_.fix(block.variable, 0);
  }

  void write_root(Routine& routine) {
    const NodeId root = tree_.root();
    routine.up.push_back(
        writer_.contract(output(code_.output), table(root), StepWriter::one, kept_, false, false));
    if (!slots_[root].needs_adjoint) return;
    routine.down.reserve(slots_.size() + problem_.variables.size());
    routine.down.push_back(writer_.contract(adjoint(root), output(code_.weights), StepWriter::one,
                                            tree_.context(root), false, false));
    write_adjoint_done(routine.down, root, 0);
  }
};

template <class... Vectors>
std::size_t bytes_of(const Vectors&... vectors) {
  return ((vectors.capacity() * sizeof(typename Vectors::value_type)) + ...);
}

}  // namespace

std::size_t Code::bytes() const {
  std::size_t total = layout_bytes + bytes_of(input_starts, gradient_starts, marginal_starts, prologue,
                                              bindings, contractions, loads, load_axes, rescales, pick_axes);
  for (const Routine& routine : routines) total += bytes_of(routine.up, routine.down, routine.picks);
  return total;
}

Code compile(const Problem& problem, const graph::Dtree& tree, const Schedule& schedule, Passes passes,
             std::size_t cases, bool keep_constants, const std::shared_ptr<LayoutBook>& layouts) {
  const std::size_t bytes_before = layouts ? layouts->bytes() : 0;
  Code code = Compiler(problem, tree, schedule, passes, cases, keep_constants, layouts).finish();
  code.layout_bytes = code.own_layouts->bytes() + (layouts ? layouts->bytes() - bytes_before : 0);
  return code;
}

}  // namespace sepset::exact
