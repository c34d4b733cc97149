#include "sampling/streamed_program.hpp"

#include "sampling/cpt_steps.hpp"

namespace sepset::sampling {
namespace {

// Indexed [variable]. Raises `count` to the number of columns.
std::vector<ColumnId> shared_columns(const Network& network, std::size_t& count) {
  std::vector<ColumnId> columns(network.size()), unused;
  std::vector<std::size_t> children_drawn(network.size());
  const auto release_if_done = [&](VariableId variable) {
    if (children_drawn[variable] == network.children(variable).size()) unused.push_back(columns[variable]);
  };
  for (VariableId variable : drawing_order(network)) {
    if (unused.empty()) unused.push_back(static_cast<ColumnId>(count++));
    columns[variable] = unused.back();
    unused.pop_back();
    release_if_done(variable);
    for (VariableId parent : network.parents(variable)) ++children_drawn[parent], release_if_done(parent);
  }
  return columns;
}

}  // namespace

StreamedProgram::StreamedProgram(const Network& network, const Evidence& evidence) {
  const std::vector<const Finding*> findings = evidence.by_variable(network);
  program_.steps.reserve(network.size() + 2 * evidence.findings().size());
  handovers_.reserve(network.size());
  CptSteps steps(network, program_, shared_columns(network, program_.column_count));
  for (VariableId variable : drawing_order(network)) {
    steps.draw_given(variable, findings[variable]);
    handovers_.push_back({program_.steps.size(), variable, steps.column(variable)});
  }
}

}  // namespace sepset::sampling
