#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <vector>

#include "dynamic/drift.hpp"
#include "dynamic/sensor_readings.hpp"
#include "dynamic/slice_run.hpp"

namespace sepset::dynamic {

/// Forward, backward and Viterbi passes over the sequences of a hidden Markov model, a block of steps at a
/// time. Smoothing keeps the forward messages in the chain's result, so that must be a target.
template <class Number>
class TrellisRun {
 public:
  /// No sequence has more than `longest` steps. With `drifts`, each state has an exponent of its own.
  /// `report` hears of the steps done, every few microseconds or more.
  TrellisRun(const HiddenMarkov<Number>& hmm, const Question& question, const Sink& sink, std::size_t longest,
             bool drifts, std::function<void(std::size_t)> report);

  /// The most working memory of one run.
  static std::size_t bytes(const HiddenMarkov<Number>& hmm, Task task, std::size_t longest, bool drifts);

  /// Writes the sequence's results. Gives nothing if doubles lost range.
  std::optional<Outcome> run(const Sequence& sequence);

 private:
  static constexpr bool maximises = std::is_same_v<Number, LogMax>;

  template <class Visit>
  Outcome walk(std::int64_t direction, Visit visit);
  template <class Visit>
  void cross(Block block, Outcome& outcome, Visit visit);
  template <class Visit>
  void cross_drifting(Block block, Outcome& outcome, Visit visit);
  std::size_t take_steps(Block block, std::size_t row);
  Drift& drift(std::int64_t direction) { return drifts_[direction < 0]; }
  bool starts(Block block, std::size_t row) const {
    return block.step(row) == (block.direction > 0 ? 0 : sequence_.steps - 1);
  }

  double* kept_forward(std::int64_t step) const;
  void keep_forward(Block block, const std::int64_t* exponents);
  double* marginal_at(Block block, std::size_t row);
  template <std::size_t fixed>
  void write_chain(Block block, const std::int64_t* exponents);
  void write_marginals(Block block, const std::int64_t* exponents);
  void write_path();

  const HiddenMarkov<Number>& hmm_;
  const Task task_;
  const Sink& sink_;
  const std::function<void(std::size_t)> report_;
  SensorReadings<Number> readings_;
  Sequence sequence_;
  bool lost_range_ = false;
  std::size_t unreported_ = 0;
  // Indexed [row][state]: the messages before and after each step's findings. Row 0 of `after_` is the
  // message into a block.
  std::shared_ptr<Number[]> before_, after_;
  // Indexed [row][state]: the chain's marginals where it is no target.
  std::vector<double> marginals_;
  // Indexed [step + 1][state], for the way back.
  std::shared_ptr<std::uint16_t[]> origins_;
  // Forward and backward, or none.
  std::vector<Drift> drifts_;
  std::vector<double> factors_;
  // For each stretch of steps whose forward messages share their exponents: those, then its first step.
  std::vector<std::int64_t> stretches_;
  std::vector<std::int64_t> zeros_;
};

}  // namespace sepset::dynamic
