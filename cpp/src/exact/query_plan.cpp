#include "exact/query_plan.hpp"

#include <atomic>
#include <cmath>
#include <limits>

#include "exact/possible_states.hpp"
#include "model/names.hpp"
#include "sepset/errors.hpp"
#include "support/fork_safe_mutex.hpp"

namespace sepset::exact {
namespace {

// The cost model, in nanoseconds.
constexpr double planning_at_all = 20000, planning_a_factor = 1200, scanning_an_entry = 0.6;
constexpr double running_a_factor = 70, running_an_entry = 1;

// What it takes to answer any question with every variable weighted.
struct WholeNetwork {
  explicit WholeNetwork(const Network& network) : zeros(network.derived<ZeroIndex>()) {
    const std::vector<std::uint8_t> parts(network.size(),
                                          Pattern::relevant | Pattern::target | Pattern::weighted);
    marginals = {Task::marginals, parts}, explanation = {Task::explanation, parts};
    for (VariableId v = 0; v < network.size(); ++v) {
      const Cpt& cpt = network.cpt(v);
      entries += static_cast<double>(cpt.rows) * cpt.state_count;
      has_noisy_max |= cpt.kind == Cpt::Kind::noisy_max;
    }
    least_nanoseconds = running_a_factor * network.size() + running_an_entry * entries;
  }

  double nanoseconds(const Network& network, Job& job) {
    if (const double known = estimate.load(); known > 0) return known;
    Reduced reduced =
        reduce(network, {Task::marginals, std::vector<std::uint8_t>(network.size(), Pattern::relevant)});
    // A search usually finds an order this much better than the quick one.
    constexpr double improvement = 0.6;
    return estimate = running_a_factor * static_cast<double>(reduced.problem.factors.size()) +
                      running_an_entry * improvement * Shape(reduced.problem, job).elimination.size;
  }

  const ZeroIndex& zeros;
  Pattern marginals, explanation;
  double entries = 0, least_nanoseconds = 0;
  bool has_noisy_max = false;
  std::atomic<double> estimate{0};
};

// What the counts of a pattern foretell, before any order is found.
class Outlook {
 public:
  Outlook(const Question& question, Job& job) : variables_(question.network.size()) {
    for (int part : question.pattern.parts) {
      relevant_ += part & Pattern::relevant;
      observed_ += (part & Pattern::observed) != 0;
      covered_ += (part & (Pattern::target | Pattern::observed)) != 0;
    }
    const Network& network = question.network;
    planning_ = planning_at_all + planning_a_factor * relevant_;
    if (planning_ < running_a_factor * variables_) return;
    WholeNetwork& whole = network.derived<WholeNetwork>();
    // Zeros and evidence together fix many variables, and those need no planning.
    sparsity_ = has_much_evidence() ? whole.zeros.sparsity() : 0;
    planning_ =
        planning_ * (1 - 0.6 * sparsity_) + scanning_an_entry * whole.entries * relevant_ / variables_;
    // Where little is pruned or observed, a plan of its own runs about as long as the network's.
    if (!has_much_evidence() && relevant_ == variables_) planning_ *= 2;
    whole_ = whole.least_nanoseconds > planning_ ? whole.least_nanoseconds : whole.nanoseconds(network, job);
  }

  bool favours_whole_network() const { return whole_ <= planning_; }
  bool favours_simplifying() const {
    return !favours_whole_network() && sparsity_ > 0.25 && 2 * relevant_ > variables_;
  }
  bool covers_all() const { return covered_ == variables_; }

 private:
  bool has_much_evidence() const { return 20.0 * observed_ >= relevant_; }

  VariableId variables_, relevant_ = 0, observed_ = 0, covered_ = 0;
  double planning_, sparsity_ = 0, whole_ = std::numeric_limits<double>::infinity();
};

SharedPlan plan_whole(const Question& question, const Outlook& outlook, const Limits& limits, Job& job) {
  const Pattern& asked = question.pattern;
  if ((asked.task != Task::marginals && asked.task != Task::explanation) || !outlook.favours_whole_network())
    return nullptr;
  const Network& network = question.network;
  const WholeNetwork& whole = network.derived<WholeNetwork>();
  if (asked.task == Task::explanation && (whole.has_noisy_max || !outlook.covers_all())) return nullptr;
  const Pattern& pattern = asked.task == Task::marginals ? whole.marginals : whole.explanation;
  return network.derived<PlanCache>().get(pattern, limits.options, false, [&]() -> SharedPlan {
    PlanOptions options = limits.options;
    options.picks = asked.task == Task::explanation;
    options.runs = 30;
    options.search_seconds = 1.5e-3;
    Reduced reduced = reduce(network, pattern);
    Program program(std::move(reduced.problem), options, job);
    if (!program.caches_all() || program.peak_bytes() > options.memory) return nullptr;
    return std::make_shared<QueryPlan>(std::move(program), std::move(reduced.weights));
  });
}

double planning_nanoseconds(const Problem& problem) {
  double entries = 0;
  for (const Factor& factor : problem.factors) {
    double size = 1;
    for (const Axis& axis : problem.axes_of(factor)) {
      size *= problem.variables[axis.variable].is_fixed() ? 1 : problem.variables[axis.variable].state_count;
    }
    entries += size;
  }
  return planning_a_factor * static_cast<double>(problem.factors.size()) + scanning_an_entry * entries;
}

// Without zeros, only rewriting and division can gain, and they start from longer runs.
bool worth_simplifying(const Network& network, const Problem& problem, double clique_size) {
  const double running = running_an_entry * clique_size,
               planning = planning_a_factor * static_cast<double>(problem.factors.size());
  if (running <= 2 * planning || running <= 2 * planning_nanoseconds(problem)) return false;
  return running > 25 * planning || network.derived<ZeroIndex>().sparsity() > 0;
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

std::optional<Shaped> shape_for_pattern(const Question& question, Job& job) {
  if (Outlook(question, job).favours_simplifying()) return std::nullopt;
  Reduced reduced = reduce(question.network, question.pattern);
  Shape shape(reduced.problem, job);
  if (worth_simplifying(question.network, reduced.problem, shape.elimination.size)) return std::nullopt;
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
  if (SharedPlan whole = plan_whole(question, outlook, limits, job)) return whole;
  PlanCache& cache = question.network.derived<PlanCache>();
  PlanOptions options = limits.options;
  options.picks = question.pattern.task == Task::explanation || question.pattern.task == Task::draws;
  const auto plan_pattern = [&]() -> SharedPlan {
    std::optional<Shaped> shaped = shape_for_pattern(question, job);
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
    // One case alone costs its planning and a smaller run; in the lanes an entry costs about half as much.
    if (running_an_entry * shape.elimination.size > 8 * planning_nanoseconds(reduced.problem)) return nullptr;
    PlanOptions options = limits.options;
    options.runs = 16;
    options.search_seconds = 0.02;
    Program program(std::move(reduced.problem), std::move(shape), options, job);
    if (!program.caches_all() || program.peak_bytes() > options.memory) return nullptr;
    return std::make_shared<QueryPlan>(std::move(program), std::move(reduced.weights));
  });
}

}  // namespace sepset::exact
