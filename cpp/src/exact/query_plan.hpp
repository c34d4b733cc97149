#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "exact/division.hpp"
#include "exact/outlook.hpp"
#include "exact/plan_cache.hpp"
#include "exact/program.hpp"
#include "exact/question.hpp"
#include "exact/run.hpp"
#include "exact/simplify.hpp"
#include "sepset/exact.hpp"

namespace sepset::exact {

/// A program that answers a question on a network, and how to feed and read it. Threads may share one.
class QueryPlan {
 public:
  /// For any question with the pattern that the program was made for, or one that it covers by weights.
  QueryPlan(Program program, std::vector<FactorId> weights)
      : program_(std::move(program)), weights_(std::move(weights)) {}
  /// For the one question whose evidence the program has built in.
  QueryPlan(Program program, Recovery recovery)
      : program_(std::move(program)), recovery_(std::move(recovery)) {}

  const Program& program() const { return program_; }
  FactorId weights(VariableId variable) const { return weights_[variable]; }
  /// The program's variable that determines this variable of the network, and how.
  VariableId image(VariableId variable) const { return recovery_ ? recovery_->images[variable] : variable; }
  StateId image_states(VariableId variable) const {
    return program_.problem().variables[image(variable)].state_count;
  }
  StateId state(VariableId variable, StateId image_state) const {
    return recovery_ ? recovery_->states[recovery_->first_state[variable] + image_state] : image_state;
  }

  template <class Number>
  void feed(Run<Number>& run, const Question& question) const {
    const Span<const StateId> state_counts = question.network.state_counts();
    for (VariableId v = 0; v < static_cast<VariableId>(weights_.size()); ++v) {
      const Finding* const finding = question.findings[v];
      if (weights_[v] >= 0) {
        Number* const weights = run.input(weights_[v]);
        for (StateId state = 0; state < state_counts[v]; ++state)
          weights[state] = finding ? finding->weight(state) : 1.0;
      } else if (finding) {
        run.give(v, finding->state);
      }
    }
  }

  /// A plan that is used again keeps one Run, so that later queries allocate and load nothing.
  std::unique_ptr<Run<double>> take_run() const;
  void return_run(std::unique_ptr<Run<double>> run) const;

 private:
  Program program_;
  std::vector<FactorId> weights_;
  std::optional<Recovery> recovery_;
  mutable std::unique_ptr<Run<double>> spare_;
  mutable int runs_ = 0;
};

/// How often a plan for one pattern is expected to run: many patterns never come back.
inline constexpr double pattern_runs = 1.5;

/// What a plan must respect, beside its question.
struct Limits {
  Limits(const Exact& method, std::size_t number_bytes = sizeof(double), std::size_t cases = 1);
  PlanOptions options;
};

/// The plan that the cost model expects to answer soonest, planning included: one for the whole network, one
/// for the question's pattern, or one for its very evidence. The choice depends on nothing but the arguments,
/// so a query gives the same bits whatever was asked before. May throw ImpossibleEvidence.
/// Given a `division`, it may fill that in and return null.
SharedPlan plan_query(const Question& question, const Limits& limits, Job& job, Division* division = nullptr);

struct Shaped {
  Reduced reduced;
  Shape shape;
};

/// The problem of a question's pattern, or nothing if its very evidence is worth simplifying for.
std::optional<Shaped> shape_for_pattern(const Question& question, const Outlook& outlook, Job& job);

/// The question's problem with its evidence built in, and simplified.
Simplified simplify_question(const Question& question, Job& job);

/// A plan that takes `limits.options.cases` cases of a pattern at once, or null if it would be slower than
/// planning for each case.
SharedPlan plan_lanes(const Network& network, const Pattern& pattern, const Limits& limits, Job& job);

}  // namespace sepset::exact
