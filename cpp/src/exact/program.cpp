#include "exact/program.hpp"

#include <algorithm>
#include <optional>

#include "exact/code.hpp"
#include "exact/schedule.hpp"
#include "model/names.hpp"
#include "sepset/errors.hpp"
#include "support/machine.hpp"

namespace sepset::exact {
namespace {

// No machine finishes more than this; the plan is reported but not compiled.
constexpr double hopeless_cost = 1e17;

bool is_reused(const PlanOptions& options) { return options.runs > 2; }

// Tables nested like the model's can be read where they lie. Those nested by the order of elimination stream
// better, which wins in a program that is reused, or long beside its factors.
bool nests_like_model(const graph::Hypergraph& graph, double clique_size, const PlanOptions& options) {
  constexpr double short_run = 1.2e6;
  if (is_reused(options)) return false;
  if (clique_size < short_run) return true;
  double factor_entries = 0;
  for (std::size_t i = 0; i < graph.scope_count(); ++i) {
    double entries = 1;
    for (VariableId v : graph.scope(i)) entries *= graph.state_counts[v];
    factor_entries += entries;
  }
  return clique_size < 3 * factor_entries;
}

Passes passes_of(const Problem& problem, const PlanOptions& options) {
  const auto any_wanted = [](const auto& items) {
    return std::any_of(items.begin(), items.end(), [](const auto& item) { return item.wanted; });
  };
  return {any_wanted(problem.variables) || any_wanted(problem.factors), options.picks};
}

// The kept variables meet in the output, which orders must see as one more scope.
template <class Search>
graph::Elimination with_output_scope(graph::Hypergraph& graph, Search&& search) {
  const std::size_t members = graph.members.size();
  for (VariableId v = 0; v < graph.variable_count(); ++v) {
    if (!graph.stages.empty() && graph.stages[v] == 2) graph.members.push_back(v);
  }
  graph.close_scope();
  graph::Elimination elimination = search();
  graph.members.resize(members);
  graph.starts.pop_back();
  return elimination;
}

// Searching is worth about a third of the time that the runs will take, at roughly 1 ns for a clique entry.
// An order too slow for the time limit gets longer and longer searches, while one might still close the gap.
graph::Elimination search(const graph::Hypergraph& graph, graph::Elimination best, const PlanOptions& options,
                          Job& job) {
  constexpr double nanoseconds_per_entry = 1;
  // Searches of a few milliseconds seldom repay a single run.
  const double damping = is_reused(options) ? 1 : std::clamp(best.size / 1e8, 0.1, 1.0);
  const double steps_per_entry =
      0.3 * damping * nanoseconds_per_entry * options.runs * static_cast<double>(options.cases);
  const double most_steps = 1e9 * std::min(options.search_seconds, options.time_limit / 3);
  const double entries_in_time = 1e9 * options.time_limit / nanoseconds_per_entry;
  for (const auto& [steps, gain_left] : {std::pair(3e7, 1e5), std::pair(2e8, 1e3), std::pair(1.5e9, 30.0)}) {
    if (best.size <= entries_in_time || steps > most_steps) break;
    best = graph::improve_order(graph, std::move(best), {steps_per_entry, steps}, job);
    if (best.size > gain_left * entries_in_time) return best;
  }
  if (most_steps == 0) return best;
  return graph::improve_order(graph, std::move(best), {steps_per_entry, most_steps}, job);
}

void add_ones(Problem& problem, std::optional<VariableId> variable) {
  static constexpr double one = 1;
  Factor& factor = problem.factors.emplace_back();
  factor.values = &one;
  if (!variable) return;
  factor.first_axis = static_cast<std::uint32_t>(problem.axes.size());
  factor.axis_count = 1;
  problem.axes.push_back({*variable});
}

}  // namespace

Shape::Shape(Problem& problem, Job& job) {
  const std::size_t count = problem.variables.size();
  std::vector<char> mentioned(count);
  for (const Factor& factor : problem.factors) {
    for (const Axis& axis : problem.axes_of(factor)) mentioned[axis.variable] = 1;
  }
  graph.state_counts.assign(count, 1);
  graph.stages.resize(count);
  bool staged = false;
  for (VariableId v = 0; v < static_cast<VariableId>(count); ++v) {
    const Variable& variable = problem.variables[v];
    if (variable.is_fixed()) continue;
    graph.state_counts[v] = variable.state_count;
    graph.stages[v] = static_cast<std::uint8_t>(variable.role);
    staged |= variable.role != Role::summed;
    if (!mentioned[v]) add_ones(problem, v);
  }
  if (!staged) graph.stages.clear();
  if (problem.factors.empty()) add_ones(problem, std::nullopt);
  graph.members.reserve(problem.axes.size());
  graph.starts.reserve(problem.factors.size() + 2);
  for (const Factor& factor : problem.factors) {
    for (const Axis& axis : problem.axes_of(factor)) {
      if (graph.state_counts[axis.variable] > 1) graph.members.push_back(axis.variable);
    }
    graph.close_scope();
  }
  elimination = with_output_scope(graph, [&] { return graph::quick_order(graph, job); });
}

struct Program::Data {
  Problem problem;
  graph::Elimination elimination;
  graph::Dtree tree;
  std::optional<Code> code;
  double operations = 0, cost = 0, peak_bytes = 0, working_bytes = 0;

  void fit(const graph::Hypergraph& graph, const PlanOptions& options, Job& job);
};

// The schedule only estimates memory, so it is asked for less until the compiled program really fits.
void Program::Data::fit(const graph::Hypergraph& graph, const PlanOptions& options, Job& job) {
  const Passes passes = passes_of(problem, options);
  const auto cases = static_cast<double>(options.cases);
  const double entry_bytes = cases * static_cast<double>(options.number_bytes);
  auto budget = static_cast<double>(options.memory);
  if (options.memory == PlanOptions::default_memory) {
    double all_tables = 0;
    for (const graph::Dtree::Node& node : tree.nodes) all_tables += 2 * node.context_entries * entry_bytes;
    if (all_tables > always_available) budget = static_cast<double>(memory_budget(std::nullopt));
  }
  // The output is the caller's result, and the root's table is as large.
  const double output_entries = tree.nodes.back().context_entries;
  const double root_bytes = output_entries > 1 ? output_entries * entry_bytes : 0;
  // Space linear in the problem. Going below it saves nothing that counts, so it must not cost much either.
  constexpr double many_nodes = 4096, dear = 1e13;
  const auto node_count = static_cast<double>(tree.nodes.size());
  double largest_leaf = 0;
  for (const graph::Dtree::Node& node : tree.nodes)
    largest_leaf = std::max(largest_leaf, node.is_leaf() ? node.context_entries : 0);
  const double floor = 4 * node_count + std::min(4 * largest_leaf, 2e6 / entry_bytes);

  bool keep_constants = is_reused(options), on_floor = false;
  for (double target = budget / entry_bytes;;) {
    if (target < floor && (node_count > many_nodes || cost > dear)) target = floor, on_floor = true;
    const Schedule schedule = make_schedule(tree, graph, passes, cases, target, options.time_limit, job);
    operations = schedule.operations, cost = schedule.cost;
    peak_bytes = working_bytes = schedule.peak_entries * entry_bytes;
    code.reset();
    if (target < floor && cost > dear) continue;
    if (!(cost < hopeless_cost)) return;
    code = compile(problem, tree, schedule, passes, options.cases, keep_constants, options.layouts);
    peak_bytes = static_cast<double>(code->arena_size * options.number_bytes);
    working_bytes =
        static_cast<double>((code->arena_size - code->interface_size) * options.number_bytes) - root_bytes;
    if (working_bytes <= budget) return;
    if (std::exchange(keep_constants, false) && !code->prologue.empty()) continue;
    if (on_floor || schedule.peak_entries == 0) return;
    const double excess = (working_bytes - budget) / entry_bytes;
    target = std::max(
        0.0,
        std::min(0.9 * target, std::max(schedule.peak_entries - excess, 0.5 * schedule.peak_entries) - 1));
  }
}

Program::Program(Problem problem, const PlanOptions& options, Job& job) {
  Shape shape(problem, job);
  *this = Program(std::move(problem), std::move(shape), options, job);
}

Program::Program(Problem problem, Shape shape, const PlanOptions& options, Job& job) {
  auto data = std::make_shared<Data>();
  data->problem = std::move(problem);
  data->elimination = with_output_scope(
      shape.graph, [&] { return search(shape.graph, std::move(shape.elimination), options, job); });

  graph::DtreeOptions tree_options;
  tree_options.balance = options.balance;
  if (nests_like_model(shape.graph, data->elimination.size, options))
    tree_options.nesting = data->problem.nesting;
  const bool maximises = std::count(shape.graph.stages.begin(), shape.graph.stages.end(), 1) > 0;
  // Every draw walks through each cutset's joint states.
  if (options.picks && !maximises) tree_options.largest_cutset = 16;
  data->tree = graph::make_dtree(shape.graph, data->elimination.order, tree_options);
  data->fit(shape.graph, options, job);
  data_ = std::move(data);
}

const Problem& Program::problem() const { return data_->problem; }
const graph::Elimination& Program::elimination() const { return data_->elimination; }
const graph::Dtree& Program::dtree() const { return data_->tree; }
bool Program::caches_all() const { return data_->code && data_->code->routines.size() == 1; }
double Program::operations() const { return data_->operations; }
double Program::seconds() const { return data_->cost * seconds_per_operation; }

const Code& Program::code() const {
  if (data_->code) return *data_->code;
  throw TooExpensive("an exact answer needs more than " + show(hopeless_cost) +
                     " operations within this memory; ask for fewer targets, or use Auto or a sampler");
}

std::size_t Program::peak_bytes() const {
  return static_cast<std::size_t>(std::min(data_->peak_bytes, 9e18));
}

std::size_t Program::working_bytes() const {
  return static_cast<std::size_t>(std::min(data_->working_bytes, 9e18));
}

std::size_t Program::own_bytes() const {
  const Problem& problem = data_->problem;
  std::size_t bytes = problem.factors.capacity() * sizeof(Factor) + problem.axes.capacity() * sizeof(Axis) +
                      problem.offsets.capacity() * sizeof(std::int64_t) +
                      data_->tree.nodes.capacity() * sizeof(graph::Dtree::Node) +
                      data_->tree.members.capacity() * sizeof(VariableId);
  for (const std::vector<double>& table : problem.owned_tables) bytes += table.size() * sizeof(double);
  return bytes + (data_->code ? data_->code->bytes() : 0);
}

}  // namespace sepset::exact
