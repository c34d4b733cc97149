#include "model/builder.hpp"
#include "model/names.hpp"
#include "sepset/dynamic_network.hpp"
#include "sepset/errors.hpp"
#include "support/machine.hpp"

namespace sepset {
namespace {

void check_unrolled_size(const DynamicNetwork& model, std::size_t steps) {
  // For its name and links.
  constexpr double bytes_per_variable = 400;
  const Network& slice = model.slice(steps - 1);
  double entries = 0;
  for (VariableId variable = 0; variable < model.slice_size(); ++variable) {
    const Cpt& cpt = slice.cpt(variable);
    entries += static_cast<double>(cpt.rows) * (cpt.kind == Cpt::Kind::deterministic ? 1 : cpt.state_count);
  }
  const auto count = static_cast<double>(steps);
  const double bytes = count * (bytes_per_variable * model.slice_size() + sizeof(double) * entries);
  if (count * model.slice_size() > max_unrolled_variables || count * entries > max_table_entries ||
      !fits_in_memory(bytes)) {
    throw TooExpensive("unrolling " + std::to_string(steps) + " steps would make " +
                       show(count * model.slice_size()) + " variables in about " + show(bytes) +
                       " bytes; filter and smooth need no unrolling");
  }
}

}  // namespace

Network DynamicNetwork::unroll(std::size_t steps, const Control& control) const {
  if (steps == 0) throw QueryError("steps must be at least 1");
  check_unrolled_size(*this, steps);
  Job job(control);
  NetworkBuilder builder(job);
  for (std::size_t step = 0; step < steps; ++step) {
    const std::string suffix = "[" + std::to_string(step) + "]";
    for (VariableId variable = 0; variable < slice_size(); ++variable)
      builder.declare(variables().name(variable) + suffix, variables().states(variable));
  }
  const std::vector<Node> statics = static_nodes();
  const VariableId first_static = builder.size();
  for (const Node& node : statics) builder.declare(node.name, node.states);

  std::vector<Node> pattern;
  std::vector<VariableId> parent_ids;
  for (std::size_t step = 0; step < steps; ++step) {
    const auto id_of = [&](Lagged at) {
      return is_static(at.variable) ? first_static + at.variable - slice_size()
                                    : static_cast<VariableId>(step - at.lag) * slice_size() + at.variable;
    };
    if (step <= initial_count()) pattern = nodes(step);
    for (VariableId variable = 0; variable < slice_size(); ++variable) {
      parent_ids.clear();
      for (VariableId parent : slice(step).parents(variable))
        parent_ids.push_back(id_of(origin(step, parent)));
      const VariableId id = id_of({variable, 0});
      builder.link(id, parent_ids);
      std::visit([&](const auto& own) { builder.define(id, own); }, pattern[variable].distribution);
    }
    job.set_progress(static_cast<double>(step) / static_cast<double>(steps));
  }
  for (VariableId id = first_static; id < builder.size(); ++id)
    builder.define(id, statics[id - first_static]);
  return builder.finish(title());
}

}  // namespace sepset
