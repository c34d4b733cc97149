#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "support/job.hpp"
#include "variational/dense_family.hpp"

namespace sepset::variational {

/// ExpectedLog for a dense family. Copies share their tables.
class DenseLog {
 public:
  DenseLog(const factors::FactorGraph& graph, DenseFamily family, Job& job);

  /// Adds the expectation given each state of the family's variable at `position` to scores[state].
  /// Past the last position, adds the whole expectation to scores[0].
  void score(std::size_t position, const double* marginals, double* scores);

 private:
  const factors::FactorGraph& graph_;
  DenseFamily family_;
  // Like the family's values: their logarithms but 0 for a zero, and 1 for a zero. The latter may be null.
  std::shared_ptr<double[]> logs_, zeros_;
  DenseMessages rules_;
  std::vector<double> messages_, expected_, conflicts_;
};

}  // namespace sepset::variational
