#include "variational/dense_log.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/particles.hpp"
#include "support/buffer.hpp"

namespace sepset::variational {

DenseLog::DenseLog(const factors::FactorGraph& graph, DenseFamily family, Job& job)
    : graph_(graph), family_(std::move(family)), rules_(graph.network) {
  constexpr std::size_t run = kernels::block_lanes, multiple = kernels::lane_multiple;
  const std::size_t size = family_.rows * family_.columns;
  const double* const values = family_.values.get();
  logs_ = allocate<double>(size);
  double mantissas[run] = {};
  for (std::size_t first = 0; first < size; first += run) {
    if (first % (256 * run) == 0) job.poll();
    const std::size_t count = std::min(run, size - first);
    std::int64_t exponents[run] = {};
    std::transform(values + first, values + first + count, mantissas, [](double p) { return p > 0 ? p : 1; });
    kernels::particle_kernels().normalise(mantissas, exponents, (count + multiple - 1) / multiple * multiple);
    kernels::particle_kernels().log_weights(mantissas, exponents, 0, &logs_[first], count);
  }
  if (std::find(values, values + size, 0.0) != values + size) {
    zeros_ = allocate<double>(size);
    std::transform(values, values + size, zeros_.get(), [](double p) { return p > 0 ? 0.0 : 1.0; });
  }
  family_.values.reset();
}

void DenseLog::score(std::size_t position, const double* marginals, double* scores) {
  const bool is_whole = position == family_.variables.size();
  const std::size_t own = is_whole ? 0 : position, count = graph_.state_count(family_.variables[own]);
  std::size_t first = 0;
  messages_.clear();
  for (std::size_t i = 0; i < family_.variables.size(); ++i) {
    if (i == own) first = messages_.size();
    const VariableId variable = family_.variables[i];
    messages_.insert(messages_.end(), marginals + graph_.offsets[variable],
                     marginals + graph_.offsets[variable + 1]);
  }
  expected_.resize(messages_.size()), conflicts_.resize(messages_.size());
  rules_.pass(family_, logs_.get(), messages_.data(), expected_.data());
  if (zeros_) {
    // Counts, unlike products of probabilities, cannot underflow.
    for (double& message : messages_) message = message > 0;
    rules_.pass(family_, zeros_.get(), messages_.data(), conflicts_.data());
  }
  const double* const marginal = marginals + graph_.offsets[family_.variables[own]];
  for (std::size_t s = 0; s < count; ++s) {
    const double score = conflicts_[first + s] > 0 ? -HUGE_VAL : expected_[first + s];
    if (!is_whole) scores[s] += score;
    if (is_whole && marginal[s] > 0) scores[0] += marginal[s] * score;
  }
}

}  // namespace sepset::variational
