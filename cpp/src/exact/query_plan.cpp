#include "exact/query_plan.hpp"

#include "model/names.hpp"
#include "sepset/errors.hpp"
#include "support/fork_safe_mutex.hpp"

namespace sepset::exact {
namespace {

SharedPlan plan_whole(const Network& network, const Pattern& pattern, const Limits& limits, Job& job) {
  return network.derived<PlanCache>().get(pattern, limits.options, false, [&]() -> SharedPlan {
    PlanOptions options = limits.options;
    options.picks = pattern.task == Task::explanation;
    options.runs = 30;
    options.search_seconds = 1.5e-3;
    Reduced reduced = reduce(network, pattern);
    Program program(std::move(reduced.problem), options, job);
    if (!program.caches_all() || program.peak_bytes() > options.memory) return nullptr;
    return std::make_shared<QueryPlan>(std::move(program), std::move(reduced.weights));
  });
}

}  // namespace

std::unique_ptr<Run<double>> QueryPlan::take_run() const {
  std::unique_lock lock(fork_safe_mutex(this));
  if (spare_) return std::move(spare_);
  lock.unlock();
  return std::make_unique<Run<double>>(program_);
}

void QueryPlan::return_run(std::unique_ptr<Run<double>> run) const {
  const std::lock_guard lock(fork_safe_mutex(this));
  runs_ = std::min(runs_ + 1, 2);
  if (runs_ == 2 && program_.peak_bytes() <= largest_spare_run) spare_.swap(run);
}

Limits::Limits(const Exact& method, std::size_t number_bytes, std::size_t cases) {
  if (!(method.time_limit > 0))
    throw QueryError("time_limit must be a positive number, not " + show(method.time_limit));
  options.memory = method.memory.value_or(PlanOptions::default_memory);
  options.time_limit = method.time_limit;
  options.number_bytes = number_bytes;
  options.cases = cases;
}

std::optional<Shaped> shape_for_pattern(const Question& question, const Outlook& outlook, Job& job) {
  if (outlook.favours_simplifying()) return std::nullopt;
  Reduced reduced = reduce(question.network, question.pattern);
  Shape shape(reduced.problem, job);
  if (outlook.favours_simplifying(reduced.problem, shape.elimination.size)) return std::nullopt;
  return Shaped{std::move(reduced), std::move(shape)};
}

Simplified simplify_question(const Question& question, Job& job) {
  Problem problem = reduce(question.network, question.pattern, &question.findings).problem;
  std::vector<StateId> given(problem.variables.size());
  for (const Finding& finding : question.evidence.findings()) given[finding.variable] = finding.state;
  const Purpose purpose = question.pattern.task == Task::draws ? Purpose::assignments : Purpose::answers;
  return simplify(std::move(problem), given, purpose, job);
}

SharedPlan plan_query(const Question& question, const Limits& limits, Job& job, Division* division) {
  const Outlook outlook(question, job);
  if (const Pattern* pattern = outlook.whole_pattern()) {
    if (SharedPlan whole = plan_whole(question.network, *pattern, limits, job)) return whole;
  }
  PlanCache& cache = question.network.derived<PlanCache>();
  PlanOptions options = limits.options;
  options.picks = question.pattern.task == Task::explanation || question.pattern.task == Task::draws;
  const auto plan_pattern = [&]() -> SharedPlan {
    std::optional<Shaped> shaped = shape_for_pattern(question, outlook, job);
    if (!shaped) return nullptr;
    PlanOptions reusable = options;
    reusable.runs = pattern_runs;
    Program program =
        cache.plan_with_layouts(std::move(shaped->reduced.problem), std::move(shaped->shape), reusable, job);
    return std::make_shared<QueryPlan>(std::move(program), std::move(shaped->reduced.weights));
  };
  if (!outlook.favours_simplifying()) {
    if (SharedPlan plan = cache.get(question.pattern, limits.options, true, plan_pattern)) return plan;
  }
  Simplified simplified = simplify_question(question, job);
  if (division) {
    division->target_groups = group_targets(question, simplified, options.time_limit, job);
    if (!*division) division->branch = choose_branch(question, simplified, options.time_limit, job);
    if (*division) return nullptr;
  }
  Program program =
      cache.plan_with_layouts(std::move(simplified.problem), std::move(simplified.shape), options, job);
  return std::make_shared<QueryPlan>(std::move(program), std::move(simplified.recovery));
}

SharedPlan plan_lanes(const Network& network, const Pattern& pattern, const Limits& limits, Job& job) {
  return network.derived<PlanCache>().get(pattern, limits.options, false, [&]() -> SharedPlan {
    Reduced reduced = reduce(network, pattern);
    Shape shape(reduced.problem, job);
    if (!favours_lanes(reduced.problem, shape.elimination.size)) return nullptr;
    PlanOptions options = limits.options;
    options.runs = 16;
    options.search_seconds = 0.02;
    Program program(std::move(reduced.problem), std::move(shape), options, job);
    if (!program.caches_all() || program.peak_bytes() > options.memory) return nullptr;
    return std::make_shared<QueryPlan>(std::move(program), std::move(reduced.weights));
  });
}

}  // namespace sepset::exact
