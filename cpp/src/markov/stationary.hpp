#pragma once

#include <cstddef>
#include <vector>

#include "sepset/ids.hpp"
#include "support/job.hpp"

namespace sepset::markov {

/// The stationary distribution of the irreducible chain that `transition` makes on `members`.
/// It is indexed like the rows of `transition`, which has `size` of them.
std::vector<double> solve_stationary(const double* transition, std::size_t size,
                                     const std::vector<StateId>& members, Job& job);

}  // namespace sepset::markov
