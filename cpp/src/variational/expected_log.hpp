#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

#include "variational/dense_log.hpp"

namespace sepset::variational {

inline constexpr double log_zero = -std::numeric_limits<double>::infinity();

/// E[ln P(child | parents)] under independent marginals, or for a noisy-MAX a lower bound on it.
/// It is minus infinity exactly where the marginals give weight to a zero of the table.
/// `marginals` is always indexed [variable][state].
class ExpectedLog {
 public:
  ExpectedLog(const factors::FactorGraph& graph, VariableId child, Job& job);

  /// Adds the expectation given each state of the child to scores[state].
  void score_child(const double* marginals, double* scores);
  /// Likewise for a parent, up to a constant.
  void score_parent(std::size_t position, const double* marginals, double* scores);

 private:
  // A noisy-MAX takes one state with probability A (1 - y): A is the product of each cause's chance to stay
  // at or below it, and y the product of their chances to then stay below it. Since 1 / (1 - y) is the
  // product of (1 + y^(2^k)) over k, Jensen gives E ln(1 - y) >= -sum ln(1 + E y^(2^k)), and that factorises
  // by cause.
  struct Series {
    std::size_t terms = 0;
    // Indexed [cause][state].
    std::vector<double> log_at_most;
    std::vector<char> produces;
    // Indexed [cause][state][k].
    std::vector<double> powers;
  };
  // A series under the marginals of all causes but one. Its moments are left in `scratch_`.
  struct Moments {
    double log_at_most = 0;
    bool surely_produced = false;
  };

  Series expand(StateId rank) const;
  Moments take_moments(const Series& series, std::size_t skipped, const double* marginals);
  void score_cause(std::size_t position, const double* marginals, double* scores);
  void weigh_rows(std::size_t skipped, const double* marginals);

  const factors::FactorGraph& graph_;
  const factors::Family& family_;
  VariableId child_;
  std::optional<DenseLog> dense_;
  // Otherwise the logarithms of the rows, one after another.
  std::vector<double> logs_;
  // Indexed [child's state]; empty for a state that the findings rule out.
  std::vector<Series> series_;
  std::vector<double> scratch_, partial_;
};

}  // namespace sepset::variational
