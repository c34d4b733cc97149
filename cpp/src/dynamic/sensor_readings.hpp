#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "dynamic/hidden_markov.hpp"

namespace sepset::dynamic {

/// Rows (skipped, rows] of a table, whose row 1 holds the step `first` and later rows go in this direction.
struct Block {
  std::int64_t first, direction;
  std::size_t rows, skipped = 0;

  std::int64_t step(std::size_t row) const { return first + direction * static_cast<std::int64_t>(row - 1); }
  Block part(std::size_t after, std::size_t last) const { return {first, direction, last, after}; }
};

/// What the findings on a hidden Markov model's sensors say of its chain, and the chain of its sensors.
template <class Number>
class SensorReadings {
 public:
  using Sensor = typename HiddenMarkov<Number>::Sensor;

  SensorReadings(const HiddenMarkov<Number>& hmm, const Findings& findings, std::size_t most_rows);

  void load(const Sequence& sequence, Block block);
  /// Indexed [row][state]: the probability of each step's findings, for the block last loaded.
  const Number* const* emissions() const { return emissions_.data(); }

  /// From the chain's marginal at a step, the sensor's.
  void write_marginal(const Sensor& sensor, const Cursor& cursor, std::int64_t step, const double* chain,
                      double* marginal);
  /// From the chain's best states, the sensor's.
  void write_best_states(const Sensor& sensor, const Sequence& sequence, const StateId* chain,
                         StateId* states) const;

 private:
  std::int32_t code(const Sensor& sensor, const Cursor& cursor) const;
  const Number* emission(const Sensor& sensor, std::int64_t step, std::int32_t code);

  const HiddenMarkov<Number>& hmm_;
  const Findings& findings_;
  std::vector<const Number*> emissions_;
  // Indexed [row][state].
  std::vector<Number> products_;
  std::vector<Number> mixture_;
};

template <>
void SensorReadings<double>::write_marginal(const Sensor&, const Cursor&, std::int64_t, const double*,
                                            double*);
template <>
void SensorReadings<LogMax>::write_best_states(const Sensor&, const Sequence&, const StateId*,
                                               StateId*) const;

}  // namespace sepset::dynamic
