#include "sepset/plan.hpp"

#include <algorithm>

#include "exact/query_plan.hpp"
#include "model/targets.hpp"

namespace sepset {
namespace exact {
namespace {

// The variables of noisy-MAX chains are numbered within the node that first mentions them.
std::vector<std::string> variable_names(const Network& network, const Reduced& reduced) {
  const Problem& problem = reduced.problem;
  std::vector<std::string> names(problem.variables.size());
  std::vector<int> links(network.size());
  for (VariableId v = 0; v < network.size(); ++v) names[v] = network.name(v);
  for (std::size_t f = 0; f < reduced.owners.size(); ++f) {
    const VariableId owner = reduced.owners[f];
    for (const Axis& axis : problem.axes_of(problem.factors[f])) {
      if (names[axis.variable].empty())
        names[axis.variable] = names[owner] + "#" + std::to_string(++links[owner]);
    }
  }
  return names;
}

std::vector<std::string> names_of_images(const std::vector<std::string>& names,
                                         const Simplified& simplified) {
  std::vector<std::string> renamed(simplified.problem.variables.size());
  for (std::size_t v = 0; v < renamed.size(); ++v) renamed[v] = "#" + std::to_string(v);
  for (std::size_t v = names.size(); v-- > 0;) renamed[simplified.recovery.images[v]] = names[v];
  return renamed;
}

std::vector<VariableId> complete_order(std::vector<VariableId> order, std::size_t variable_count) {
  std::vector<char> listed(variable_count);
  for (VariableId v : order) listed[v] = 1;
  for (std::size_t v = 0; v < variable_count; ++v) {
    if (!listed[v]) order.push_back(static_cast<VariableId>(v));
  }
  return order;
}

// Plans that run one after another; the dearest one stands for them with its order and tree.
Plan in_sequence(std::vector<Plan> parts) {
  Plan total;
  for (const Plan& part : parts) {
    total.peak_bytes = std::max(total.peak_bytes, part.peak_bytes);
    total.operations += part.operations, total.seconds += part.seconds;
  }
  Plan& dearest = *std::max_element(parts.begin(), parts.end(),
                                    [](const Plan& a, const Plan& b) { return a.seconds < b.seconds; });
  total.order = std::move(dearest.order), total.dtree = std::move(dearest.dtree);
  return total;
}

// A node with one child only sums, so users see it as part of that child.
std::vector<DtreeNode> describe(const graph::Dtree& tree, const std::vector<std::string>& names,
                                const std::vector<VariableId>& owners) {
  std::vector<DtreeNode> nodes;
  std::vector<std::size_t> positions(tree.nodes.size());
  const auto append = [&](std::vector<std::string>& list, Span<const VariableId> variables) {
    for (std::size_t i = variables.size(); i-- > 0;) list.push_back(names[variables[i]]);
  };
  for (graph::NodeId id = 0; id <= tree.root(); ++id) {
    const graph::Dtree::Node& node = tree.nodes[id];
    if (node.is_leaf()) {
      nodes.emplace_back();
      if (static_cast<std::size_t>(node.factor) < owners.size())
        nodes.back().factor = names[owners[node.factor]];
    } else if (node.right != graph::no_node) {
      const std::size_t left = positions[node.left], right = positions[node.right];
      nodes.push_back({{left, right}, {}, {}, {}, 1 + std::max(nodes[left].height, nodes[right].height)});
    }
    positions[id] = nodes.size() - 1;
    append(nodes.back().cutset, tree.cutset(id));
    nodes.back().context.clear();
    append(nodes.back().context, tree.context(id));
  }
  return nodes;
}

}  // namespace
}  // namespace exact

Plan plan(const Network& network, const Targets& targets, const Evidence& evidence, const Exact& method,
          const PlanSettings& settings, const Control& control) {
  using namespace exact;
  Job job(control);
  const Question question(network, Task::marginals, blank_posterior(network, targets).variables, evidence);
  PlanOptions options = Limits(method).options;
  options.balance = settings.balance;
  options.runs = pattern_runs;
  Reduced reduced = reduce(network, question.pattern);
  std::vector<std::string> names = variable_names(network, reduced);
  std::optional<Shaped> shaped;
  if (settings.order) {
    check_distinct(network, *settings.order);
    Shape shape(reduced.problem, job);
    shape.elimination = graph::measure_order(shape.graph, complete_order(*settings.order, names.size()));
    shaped = {std::move(reduced), std::move(shape)};
    options.search_seconds = 0;
  } else if (!(shaped = shape_for_pattern(question, Outlook(question, job), job))) {
    Simplified simplified = simplify_question(question, job);
    const auto groups = group_targets(question, simplified, method.time_limit, job);
    if (!groups.empty()) {
      std::vector<Plan> parts;
      for (const auto& group : groups)
        parts.push_back(plan(network, group, evidence, method, settings, control));
      return in_sequence(std::move(parts));
    }
    names = names_of_images(names, simplified);
    shaped = {{std::move(simplified.problem), {}, {}}, std::move(simplified.shape)};
    options.runs = 1;
  }
  const Program program(std::move(shaped->reduced.problem), std::move(shaped->shape), options, job);
  Plan result{program.working_bytes(),
              program.operations(),
              program.seconds(),
              {},
              describe(program.dtree(), names, shaped->reduced.owners)};
  for (VariableId v : program.elimination().order) {
    if (!program.problem().variables[v].is_fixed()) result.order.push_back(names[v]);
  }
  return result;
}

}  // namespace sepset
