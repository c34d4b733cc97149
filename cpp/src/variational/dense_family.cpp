#include "variational/dense_family.hpp"

#include "kernels/bilinear.hpp"
#include "support/buffer.hpp"

namespace sepset::variational {
namespace {

constexpr std::size_t least_entries = 256;
// In entries of a matrix, the time for one entry and for one row of a family that is taken row by row.
constexpr std::size_t entry_cost = 2, row_cost = 4;

std::shared_ptr<const double[]> values_of(const factors::FactorGraph& graph, VariableId child,
                                          std::size_t width) {
  const std::vector<factors::Row>& rows = graph.families[child].rows;
  const Cpt& cpt = graph.network.cpt(child);
  if (cpt.kind == Cpt::Kind::table && cpt.rows * cpt.state_count == rows.size() * width)
    return {std::shared_ptr<void>(), cpt.values};
  const std::shared_ptr<double[]> values = allocate<double>(rows.size() * width);
  std::fill_n(values.get(), rows.size() * width, 0.0);
  for (std::size_t r = 0; r < rows.size(); ++r) {
    double* const row = &values[r * width + (graph.is_free(child) ? rows[r].first : 0)];
    for (StateId i = 0; i < rows[r].count; ++i) row[i] = rows[r].values[i];
  }
  return values;
}

}  // namespace

std::optional<DenseFamily> DenseFamily::of(const factors::FactorGraph& graph, VariableId child) {
  const factors::Family& family = graph.families[child];
  const std::size_t width = graph.is_free(child) ? family.state_count : 1, size = family.rows.size() * width;
  if (size < least_entries) return std::nullopt;
  std::size_t cost = 0;
  for (auto row = family.rows.begin(); row != family.rows.end() && cost < size; ++row)
    cost += row_cost + entry_cost * row->count;
  if (cost < size) return std::nullopt;

  DenseFamily dense;
  dense.variables = family.parents;
  if (graph.is_free(child)) dense.variables.push_back(child);
  dense.columns = size;
  // A row costs more than a column, so there are fewer of them.
  for (VariableId variable : dense.variables) {
    const std::size_t count = graph.state_count(variable);
    if (dense.rows * count > dense.columns / 2) break;
    dense.rows *= count, dense.columns /= count, dense.row_states += count, ++dense.row_variables;
  }
  dense.values = values_of(graph, child, width);
  return dense;
}

void DenseMessages::pass(const DenseFamily& family, const double* values, const double* messages,
                         double* results) {
  const VariableId* const variables = family.variables.data();
  const std::size_t split = family.row_variables;
  const double* const rows = by_row_.multiply({variables, split}, messages, family.rows);
  const double* const columns = by_column_.multiply({variables + split, family.variables.size() - split},
                                                    messages + family.row_states, family.columns);
  kernels::bilinear_kernels().both_products(values, family.rows, family.columns, rows, columns,
                                            by_row_.table(), by_column_.table());
  by_row_.sum_out(results);
  by_column_.sum_out(results + family.row_states);
}

}  // namespace sepset::variational
