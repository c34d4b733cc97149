#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "exact/code.hpp"
#include "exact/program.hpp"
#include "exact/wide.hpp"

namespace sepset::exact {

/// Fills a span with independent draws from [0, 1).
using Uniforms = std::function<void(Span<double>)>;

/// The working tables of one Program, reusable for any number of runs on one thread at a time.
/// Number is double or Wide: work in doubles under a RangeWatch, and redo in Wide what loses range.
template <class Number>
class Run {
 public:
  explicit Run(const Program& program);
  Run(Run&&) = default;
  Run& operator=(Run&&) = default;

  /// Indexed [scope...][case]. Entries start as 1, and stay as written from run to run.
  Number* input(FactorId factor) { return &arena_[code_->input_starts[factor]]; }
  void give(VariableId variable, StateId state) { states_[variable] = state; }
  /// Makes the passes report to their job's progress, which they move from `from` to `to`.
  void report_progress(double from, double to) { progress_from_ = from, progress_span_ = to - from; }

  /// Sums and maximises out every variable that is not kept.
  void upward(Job& job);
  /// Indexed [kept variables by rising id...][case], and in units of exp(log_scale(case)).
  Span<const Number> output() const { return {&arena_[code_->output.start], code_->output.size}; }
  double log_scale(std::size_t which_case = 0) const {
    return static_cast<double>(exponents_[which_case]) * ln2;
  }

  /// Once after each upward: the marginals and gradients of sum(weights * output), each case up to a factor
  /// of its own. `weights` is indexed like the output; null stands for ones. Only where nothing is maximised.
  void downward(Job& job, const Number* weights = nullptr);
  /// Indexed [state][case].
  const Number* marginal(VariableId variable) const { return &arena_[code_->marginal_starts[variable]]; }
  /// Indexed like the input.
  const Number* gradient(FactorId factor) const { return &arena_[code_->gradient_starts[factor]]; }

  /// After upward: chooses `count` assignments, indexed [variable][assignment]; assignment i belongs to case
  /// i % cases. The caller fills in the kept variables. Maximised variables get their best states. If
  /// `uniforms` is set, summed variables are drawn exactly. In a case of probability zero the states mean
  /// nothing.
  void pick(Job& job, StateId* states, std::size_t count, const Uniforms& uniforms);

 private:
  class Picker;

  // False if it stopped at a table of zeros.
  bool execute(Span<const Step> steps, Job& job);
  void load(const Load& load);
  void rescale(const Rescale& rescale, std::size_t index, Job& job);
  void contract(std::uint32_t index, Job& job) {
    code_->contractions[index].run(arena_.get(), code_->bindings.data(), states_.data(), job);
  }
  StateId rounds(const Routine& routine) const {
    return routine.variable < 0 ? 1 : program_.problem().variables[routine.variable].state_count;
  }
  void begin_round(const Routine& routine, StateId round) {
    if (routine.variable >= 0) states_[routine.variable] = round;
  }

  Program program_;
  const Code* code_;
  std::shared_ptr<Number[]> arena_;
  // Indexed by variable: the states of the given and the enumerated ones.
  std::vector<StateId> states_;
  // Indexed by case: the power of two taken out of the output.
  std::vector<std::int64_t> exponents_;
  // Indexed like Code::rescales: whether it changed its table.
  std::vector<char> rescaled_;
  // Picking through inner blocks overwrites their top tables.
  bool caches_spoiled_ = false;
  double operations_done_ = 0, next_poll_ = 0, progress_from_ = 0, progress_span_ = 0;
};

}  // namespace sepset::exact
