#include "sampling/mini_buckets/potential.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "exact/run.hpp"

namespace sepset::sampling {
namespace {

constexpr double least_entry = 1e-290;

// The root of the output, normalised. Returns false if an entry is too small beside the largest.
template <class Number>
bool read_output(const exact::Program& program, double root, Potential& result, Job& job) {
  exact::Run<Number> run(program);
  run.upward(job);
  const Span<const Number> output = run.output();
  const Number largest = *std::max_element(output.begin(), output.end()), zero(0.0);
  result.values.assign(output.size(), 0.0);
  result.log_scale = 0;
  if (!(largest > zero)) return true;
  result.log_scale = (run.log_scale() + exact::log_of(largest)) / root;
  bool in_range = true;
  for (std::size_t i = 0; i < output.size(); ++i) {
    const Number ratio = output[i] / largest;
    if constexpr (std::is_same_v<Number, double>) {
      result.values[i] = root == 1 ? ratio : root == 2 ? std::sqrt(ratio) : std::pow(ratio, 1 / root);
    } else {
      result.values[i] = std::exp(exact::log_of(ratio) / root);
    }
    in_range &= result.values[i] >= least_entry || !(output[i] > zero);
  }
  return in_range;
}

bool contract_into(Potential& result, const std::vector<const Potential*>& tables,
                   Span<const StateId> state_counts, double root, Job& job) {
  const Scope& kept = result.scope;
  Scope all = kept;
  for (const Potential* table : tables) all = scope_union(all, table->scope);
  // The engine's last variable moves fastest, so its ids run against ours.
  exact::Problem problem;
  for (auto variable = all.rbegin(); variable != all.rend(); ++variable) {
    const bool keep = std::binary_search(kept.begin(), kept.end(), *variable);
    problem.add_variable(state_counts[*variable], keep ? exact::Role::kept : exact::Role::summed);
  }
  double log_scale = 0;
  std::vector<VariableId> ids;
  for (const Potential* table : tables) {
    ids.clear();
    for (auto variable = table->scope.rbegin(); variable != table->scope.rend(); ++variable)
      ids.push_back(static_cast<VariableId>(all.end() - std::upper_bound(all.begin(), all.end(), *variable)));
    problem.add_table(ids, table->values.data());
    log_scale += table->log_scale;
  }
  exact::PlanOptions options;
  options.search_seconds = 0;
  const exact::Program program(std::move(problem), options, job);
  const exact::RangeWatch watch;
  const bool in_range = (read_output<double>(program, root, result, job) && !watch.lost()) ||
                        read_output<exact::Wide>(program, root, result, job);
  result.log_scale += log_scale / root;
  return in_range;
}

}  // namespace

Scope scope_union(const Scope& a, const Scope& b) {
  Scope both;
  std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(both));
  return both;
}

double scope_size(const Scope& scope, Span<const StateId> state_counts) {
  double size = 1;
  for (VariableId variable : scope) size *= state_counts[variable];
  return size;
}

void Potential::normalise() {
  const double largest = *std::max_element(values.begin(), values.end());
  if (largest == 0) return;
  log_scale += std::log(largest);
  for (double& value : values) {
    if (value > 0 && (value /= largest) < least_entry) throw RangeLost{};
  }
}

Potential to_potential(const exact::Problem& problem, const exact::Factor& factor,
                       Span<const VariableId> rank) {
  std::vector<exact::Axis> axes(problem.axes_of(factor).begin(), problem.axes_of(factor).end());
  std::sort(axes.begin(), axes.end(),
            [&](exact::Axis a, exact::Axis b) { return rank[a.variable] < rank[b.variable]; });
  Potential table;
  std::vector<std::int64_t> positions{factor.base};
  for (const exact::Axis& axis : axes) {
    const std::size_t inner = positions.size(), states = problem.variables[axis.variable].state_count;
    if (states > 1) table.scope.push_back(rank[axis.variable]);
    positions.resize(inner * states);
    for (std::size_t state = states; state-- > 0;) {
      for (std::size_t i = 0; i < inner; ++i)
        positions[state * inner + i] = positions[i] + problem.offset(axis, static_cast<StateId>(state));
    }
  }
  table.values.reserve(positions.size());
  for (std::int64_t position : positions) table.values.push_back(factor.at(position));
  table.normalise();
  return table;
}

Potential contract(const std::vector<const Potential*>& tables, const Scope& kept,
                   Span<const StateId> state_counts, Job& job, std::size_t root) {
  Potential result{kept, {}, 0};
  if (!contract_into(result, tables, state_counts, static_cast<double>(root), job)) throw RangeLost{};
  return result;
}

Potential contract_roughly(const std::vector<const Potential*>& tables, const Scope& kept,
                           Span<const StateId> state_counts, Job& job) {
  Potential result{kept, {}, 0};
  contract_into(result, tables, state_counts, 1, job);
  return result;
}

}  // namespace sepset::sampling
