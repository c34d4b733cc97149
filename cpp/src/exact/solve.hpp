#pragma once

#include <numeric>

#include "exact/query_plan.hpp"
#include "sepset/errors.hpp"

namespace sepset::exact {

/// The part of a job's progress that some work stands for; an empty one reports nothing.
struct Share {
  double from = 0, to = 0;

  Share part(std::size_t index, std::size_t count) const {
    const double width = (to - from) / static_cast<double>(count);
    return {from + width * static_cast<double>(index), from + width * static_cast<double>(index + 1)};
  }
};

inline constexpr Share whole_job{0, 1};

void mark_exact(Answer& answer, const Evidence& evidence, double log_total);

/// Throws TooExpensive if this much predicted work on one core cannot possibly end within the limit.
void refuse_if_hopeless(double seconds, double operations, const Exact& method, const Job& job);

/// Runs a plan upward. Returns ln P(e), or nothing if the numbers left their range.
template <class Number>
std::optional<double> run_upward(const QueryPlan& plan, Run<Number>& run, const Question& question,
                                 const RangeWatch* watch, Job& job) {
  plan.feed(run, question);
  run.upward(job);
  const Number total = std::reduce(run.output().begin(), run.output().end());
  if (watch && watch->lost()) return std::nullopt;
  if (!(total > Number())) throw ImpossibleEvidence();
  return log_of(total) + run.log_scale();
}

/// Plans a question, runs it upward, and calls read(plan, run, ln P(e)) to finish the answer. If doubles lose
/// range anywhere in that, does it all again in Wide numbers, so `read` must overwrite what it wrote before.
/// Returns a division, having read nothing, where the question is better answered in parts.
template <class Read>
[[nodiscard]] Division solve(const Question& question, const Exact& method, Job& job, Share share,
                             Read&& read) {
  const auto attempt = [&](const QueryPlan& plan, auto& run, const RangeWatch* watch) {
    run.report_progress(share.from, share.to);
    const std::optional<double> log_total = run_upward(plan, run, question, watch, job);
    if (log_total) read(plan, run, *log_total);
    return !watch || !watch->lost();
  };
  {
    Division division;
    const auto plan = plan_query(question, Limits(method), job, &division);
    if (!plan) return division;
    refuse_if_hopeless(plan->program().seconds(), plan->program().operations(), method, job);
    std::unique_ptr<Run<double>> run = plan->take_run();
    const RangeWatch watch;
    if (attempt(*plan, *run, &watch)) {
      plan->return_run(std::move(run));
      return {};
    }
  }
  const auto plan = plan_query(question, Limits(method, sizeof(Wide)), job);
  Run<Wide> run(plan->program());
  attempt(*plan, run, nullptr);
  return {};
}

/// Calls answer(evidence with the variable in one state, share) for each state, and passes over the dead
/// ones.
template <class Solve>
void for_each_branch(const Question& question, VariableId variable, Share share, Solve&& answer) {
  const StateId states = question.network.state_count(variable);
  StateId dead = 0;
  for (StateId state = 0; state < states; ++state) {
    try {
      answer(Evidence(question.evidence).observe(question.network, variable, state),
             share.part(state, states));
    } catch (const ImpossibleEvidence&) {
      if (++dead == states) throw;
    }
  }
}

/// Fills in a blank posterior.
void solve_marginals(const Network& network, const Evidence& evidence, const Exact& method, Job& job,
                     Share share, Posterior& posterior);

}  // namespace sepset::exact
