#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "factors/factor_graph.hpp"
#include "variational/message_product.hpp"

namespace sepset::variational {

/// A large table as a matrix, with its first unobserved variables along the rows and the rest along the
/// columns. Both are long enough to fill SIMD lanes, however few states each variable has.
struct DenseFamily {
  /// Nothing for a small, sparse or noisy family.
  static std::optional<DenseFamily> of(const factors::FactorGraph& graph, VariableId child);

  /// The unobserved parents, then the child unless it is observed.
  std::vector<VariableId> variables;
  /// How many of the variables, and of their states together, belong to the rows.
  std::size_t row_variables = 0, row_states = 0;
  std::size_t rows = 1, columns = 1;
  /// Indexed [row][column]. It may be the network's own table.
  std::shared_ptr<const double[]> values;
};

/// Sums a matrix, times the messages of all its variables but one, onto each variable in turn.
class DenseMessages {
 public:
  explicit DenseMessages(const Network& network)
      : by_row_(network.state_counts()), by_column_(network.state_counts()) {}

  /// `values` has the family's shape. `messages` and `results` are indexed [variable of the family][state].
  void pass(const DenseFamily& family, const double* values, const double* messages, double* results);

 private:
  MessageProduct<double> by_row_, by_column_;
};

}  // namespace sepset::variational
