#include "sampling/chains/block.hpp"

#include <algorithm>

#include "sepset/errors.hpp"

namespace sepset::chains {
namespace {

using kernels::chain_lanes;

// Fixed, so that the plan, and with it the draws, do not depend on the machine.
constexpr std::size_t block_memory = std::size_t{256} << 20;
// The search for an order gets this share of the time allowed, and is skipped where the first order is
// hopeless.
constexpr double search_share = 0.3, hopeless_excess = 1e3;
// Roughly what the engine gets through in a second, and the steps of a search.
constexpr double entries_per_second = 1e9, most_search_steps = 1e8;
constexpr std::size_t sweeps_ahead = 16;

}  // namespace

Block::Block(const factors::FactorGraph& graph, const Potentials& potentials,
             std::vector<VariableId> variables, TermStore& terms, double seconds, Job& job)
    : variables_(std::move(variables)) {
  exact::Problem problem;
  Ids ids;
  for (VariableId variable : variables_) ids[variable] = problem.add_variable(graph.state_count(variable));
  for (std::size_t index : potentials.touching_any(variables_)) {
    const Potential& potential = potentials.all[index];
    if (potential.kind == Cpt::Kind::table) {
      add_table(problem, potential, ids, terms);
    } else {
      add_family(problem, graph, potential.child, ids);
    }
  }
  if (!stands_alone()) {
    exact::Shape shape(problem, job);
    plan(std::move(problem), std::move(shape), seconds, job);
    return;
  }
  std::vector<StateId> given(problem.variables.size());
  for (const auto& [variable, state] : std::exchange(given_, {})) given[variable] = state;
  exact::Simplified simple = exact::simplify(std::move(problem), given, exact::Purpose::assignments, job);
  recovery_ = std::move(simple.recovery);
  plan(std::move(simple.problem), std::move(simple.shape), seconds, job);
  if (!is_affordable()) return;
  solution_.solve(*this, nullptr, job);
  if (solution_.is_impossible()) throw ImpossibleEvidence();
}

void Block::plan(exact::Problem problem, exact::Shape shape, double seconds, Job& job) {
  exact::PlanOptions options;
  options.memory = block_memory;
  options.picks = true;
  options.cases = stands_alone() ? 1 : chain_lanes;
  options.runs = stands_alone() ? 1 : 1000;
  options.search_seconds = 0;
  const double largest = seconds * entries_per_second / static_cast<double>(options.cases);
  if (shape.elimination.size > hopeless_excess * largest) return;
  const graph::SearchBudget budget{options.runs,
                                   std::min(search_share * seconds * entries_per_second, most_search_steps)};
  shape.elimination = graph::improve_order(shape.graph, std::move(shape.elimination), budget, job);
  if (shape.elimination.size > largest) return;
  program_.emplace(std::move(problem), std::move(shape), options, job);
  // Without every cache, each draw would solve parts of the block again, and write to the shared tables.
  if (stands_alone() && !program_->caches_all()) program_.reset();
}

void Block::add_table(exact::Problem& problem, const Potential& potential, const Ids& ids, TermStore& terms) {
  std::vector<VariableId> inner, scope;
  for (VariableId member : potential.scope) {
    if (ids.count(member)) inner.push_back(member), scope.push_back(ids.at(member));
  }
  if (inner.size() == potential.scope.size()) {
    problem.add_table(scope, potential.values.data());
  } else {
    slices_.emplace_back(problem.add_input(scope), terms.slice(potential, inner));
  }
}

// Each member outside the block becomes a variable of its own, which an indicator ties to the chain's state.
void Block::add_family(exact::Problem& problem, const factors::FactorGraph& graph, VariableId child,
                       const Ids& ids) {
  std::vector<VariableId> family(graph.network.parents(child).begin(), graph.network.parents(child).end());
  family.push_back(child);
  for (VariableId& member : family) {
    const VariableId variable = member;
    if (ids.count(variable)) {
      member = ids.at(variable);
    } else if (graph.is_free(variable)) {
      member = problem.add_variable(graph.state_count(variable));
      indicators_.push_back({problem.add_input({&member, 1}), variable, graph.state_count(variable)});
    } else {
      member = problem.add_variable(graph.state_count(variable), exact::Role::given);
      given_.emplace_back(member, graph.observed[variable]);
    }
  }
  problem.add_cpt(graph.network.cpt(child), {family.data(), family.size() - 1}, family.back());
}

template <class Number>
void BlockTables::solve(std::optional<exact::Run<Number>>& run, const Block& block,
                        const kernels::ChainLanes* states, Job& job) {
  if (!run) {
    run.emplace(*block.program_);
    for (const auto& [variable, state] : block.given_) run->give(variable, state);
  }
  const auto slice = kernels::chain_kernels().slice;
  for (const auto& [input, table] : block.slices_) {
    if constexpr (std::is_same_v<Number, double>) {
      slice(table.term, table.offsets.data(), table.offsets.size(), states, run->input(input));
    } else {
      std::vector<double> entries(table.offsets.size() * chain_lanes);
      slice(table.term, table.offsets.data(), table.offsets.size(), states, entries.data());
      std::copy(entries.begin(), entries.end(), run->input(input));
    }
  }
  for (const auto& [input, variable, state_count] : block.indicators_) {
    Number* entry = run->input(input);
    for (StateId state = 0; state < state_count; ++state) {
      for (double own : states[variable].lane) *entry++ = own == state ? 1.0 : 0.0;
    }
  }
  run->upward(job);
}

void BlockTables::solve(const Block& block, const kernels::ChainLanes* states, Job& job) {
  if (!wide_run_) {
    const exact::RangeWatch watch;
    solve(run_, block, states, job);
    if (!watch.lost()) return;
    run_.reset();
  }
  solve(wide_run_, block, states, job);
}

void BlockTables::pick(StateId* picks, std::size_t count, sampling::Random& random, Job& job) {
  const exact::Uniforms uniforms = [&](Span<double> draws) { random.uniforms(draws); };
  run_ ? run_->pick(job, picks, count, uniforms) : wide_run_->pick(job, picks, count, uniforms);
}

BlockRun::BlockRun(const Block& block)
    : block_(block),
      ahead_(block.stands_alone() ? sweeps_ahead : 1),
      drawn_(ahead_),
      picks_(block.program_->problem().variables.size() * ahead_ * chain_lanes) {}

void BlockRun::redraw(kernels::ChainLanes* states, sampling::Random& random, Job& job) {
  const std::vector<VariableId>& variables = block_.variables_;
  if (!stands_alone()) {
    tables_.solve(block_, states, job);
    tables_.pick(picks_.data(), chain_lanes, random, job);
    for (std::size_t i = 0; i < variables.size(); ++i)
      std::copy_n(&picks_[i * chain_lanes], chain_lanes, states[variables[i]].lane);
    return;
  }
  if (drawn_ == ahead_) {
    block_.solution_.pick(picks_.data(), ahead_ * chain_lanes, random, job);
    drawn_ = 0;
  }
  const exact::Recovery& recovery = block_.recovery_;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const StateId* image = &picks_[(recovery.images[i] * ahead_ + drawn_) * chain_lanes];
    const StateId* state_of = &recovery.states[recovery.first_state[i]];
    for (double& state : states[variables[i]].lane) state = state_of[*image++];
  }
  ++drawn_;
}

}  // namespace sepset::chains
